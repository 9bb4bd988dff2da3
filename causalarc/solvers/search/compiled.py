"""Compiles kernels with numba when their module is imported, and keeps the machine code on disk."""

import os
import re
import sys
from collections.abc import Callable
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import sigutils
from numba.extending import intrinsic

Function = TypeVar("Function", bound=Callable[..., Any])

_NUMBA: Any = numba
_PACKAGE = Path(__file__).parent
_OWN_IMPORT = re.compile(rf"^from {re.escape(__package__)}\.([\w.]+) import", re.MULTILINE)


def kernel(signature: Any, *, passed: bool = False) -> Callable[[Function], Function]:
    """Compile for this one signature. Nothing is left to compile later, on a task's time.

    A kernel is called either from Python or, if `passed`, `by_address`. Leaving out the other entry saves time.
    """
    options = {"no_cpython_wrapper": passed, "no_cfunc_wrapper": not passed, "error_model": "numpy", "nogil": True}

    def compile_now(function: Function) -> Function:
        source = Path(str(sys.modules[function.__module__].__file__))
        configured = _NUMBA.config.CACHE_DIR
        _NUMBA.config.CACHE_DIR = str(Path(configured or _cache_home()) / _fingerprint(source))
        try:
            return cast(Function, _NUMBA.njit(signature, cache=True, **options)(function))
        finally:
            _NUMBA.config.CACHE_DIR = configured

    return compile_now


def helper(function: Function) -> Function:
    """A few lines that only kernels call. They are compiled, and cached, as part of each caller."""
    return cast(Function, _NUMBA.njit(inline="always", error_model="numpy")(function))


def _cache_home() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "causalarc" / "kernels"


@cache
def _fingerprint(source: Path) -> str:
    """Numba misses a change to a callee in another file, so the folder is named after all that a module imports."""
    text = source.read_text(encoding="utf-8")
    imported = [_PACKAGE / f"{name.replace('.', '/')}.py" for name in _OWN_IMPORT.findall(text)]
    return sha256("".join([text, *map(_fingerprint, imported)]).encode()).hexdigest()[:16]


def _count_ones(context: Any, word: Any) -> Any:
    return word(word), lambda context, builder, signature, arguments: builder.ctpop(arguments[0])


count_ones: Callable[[int], int] = cast(Any, intrinsic)(_count_ones)


def with_kernel_argument(argument: str, signature: str) -> Any:
    """A signature with one more argument in front: a kernel, passed `by_address`, so one caller serves them all."""
    inner, outer = (cast(Any, sigutils).normalize_signature(text) for text in (argument, signature))
    return outer[1](_NUMBA.types.FunctionType(inner[1](*inner[0])), *outer[0])


@cache
def by_address(function: Function) -> Function:
    """A kernel in the form that is quickest to hand to another."""
    (result,) = cast(Any, function).overloads.values()
    return cast(Function, _NUMBA.types.CompileResultWAP(result))
