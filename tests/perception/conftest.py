import pytest

from tests.perception.support import mirror_tasks, seeing
from tests.stub_server import StubServer


@pytest.fixture
def server():
    with StubServer(seeing) as stub:
        yield stub


@pytest.fixture
def evaluate(cli, server):
    """Evaluates the stub on three tasks, which have seven pictures between them."""
    mirror_tasks(3)
    return lambda *more, out="run", model="w": cli(
        "evaluate", "tasks.jsonl", "--model", model, "--base-url", server.url, "-o", out, "--json", *more
    )
