"""Tests of an extra skip without it, except in CI."""

import os
from importlib.util import find_spec

import pytest


def needs(*modules):
    """A mark. Import the modules inside the test, so that collecting it stays quick."""
    missing = [module for module in modules if not find_spec(module)]
    lenient = not os.environ.get("CAUSALARC_REQUIRE_EXTRAS")
    return pytest.mark.skipif(bool(missing) and lenient, reason=f"it needs {', '.join(missing)}")
