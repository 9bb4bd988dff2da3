import pytest

import causalarc
from tests.evaluators.support import server  # noqa: F401


@pytest.fixture(scope="session")
def circuits():
    return causalarc.generate("circuit", n=2, options={"level": 3})


@pytest.fixture(scope="session")
def task(circuits):
    return circuits[0]
