import pytest

import causalarc


@pytest.fixture(scope="session")
def ladder():
    return causalarc.generate("ladder", n=160, seed=3)


@pytest.fixture(scope="session")
def composed():
    return causalarc.generate("composed", n=24, seed=3)
