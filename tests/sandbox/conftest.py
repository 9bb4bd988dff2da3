import pytest

from causalarc.sandbox import Limits, Sandbox, processes
from tests.sandbox.support import bootstrap_with, needs_sandbox


@pytest.fixture(scope="package")
def sandbox():
    if needs_sandbox.args[0]:
        pytest.skip(needs_sandbox.kwargs["reason"])
    with Sandbox(Limits(memory_mb=256)) as started:
        yield started


@pytest.fixture
def break_platform(monkeypatch):
    return lambda fault: monkeypatch.setattr(processes, "BOOTSTRAP", bootstrap_with(fault))
