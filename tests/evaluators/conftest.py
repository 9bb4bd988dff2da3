from tests.evaluators.support import evaluate, server  # noqa: F401
