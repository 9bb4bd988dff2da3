"""One scorer for each form of answer."""

from collections.abc import Callable, Mapping
from typing import Any, TypeAlias

# From what is expected and an attempt's value, to whether it is right and what else was found.
Scorer: TypeAlias = Callable[[Any, Any], tuple[bool, dict[str, Any]]]


def exact(expected: Any, value: Any) -> tuple[bool, dict[str, Any]]:
    return value == expected, {}


SCORERS: Mapping[str, Scorer] = {"grid": exact}
