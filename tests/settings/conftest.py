import pytest

from causalarc.sandbox import Sandbox, runner
from tests.sandbox.support import needs_sandbox


@pytest.fixture(scope="package")
def _warm_sandbox():
    if needs_sandbox.args[0]:
        pytest.skip(needs_sandbox.kwargs["reason"])
    with Sandbox() as sandbox:
        yield sandbox


class _Borrowed:
    def __init__(self, sandbox):
        self._sandbox = sandbox

    def __getattr__(self, name):
        return getattr(self._sandbox, name)

    def close(self):
        """It serves the next run too."""


@pytest.fixture
def warm(_warm_sandbox, monkeypatch):
    """Runs with the default limits share one real sandbox, since starting one takes longer than most tests."""

    def make(limits, *, workers, unconfined):
        if limits == _warm_sandbox.limits and not unconfined:
            return _Borrowed(_warm_sandbox)
        return Sandbox(limits, workers=workers, unconfined=unconfined)

    monkeypatch.setattr(runner, "Sandbox", make)
    return _warm_sandbox
