import os
from importlib.util import find_spec

import pytest


class _WithoutNumba(pytest.Module):
    def collect(self):
        stop = pytest.fail if os.environ.get("CAUSALARC_REQUIRE_EXTRAS") == "1" else pytest.skip
        stop("the extra `search` is not installed")


def pytest_pycollect_makemodule(module_path, parent):
    """These modules import kernels, so without numba they cannot even be collected."""
    return None if find_spec("numba") else _WithoutNumba.from_parent(parent, path=module_path)
