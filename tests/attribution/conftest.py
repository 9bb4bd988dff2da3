from tests.settings.conftest import _warm_sandbox, warm  # noqa: F401
