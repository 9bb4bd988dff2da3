"""How the core takes contributions from what is built on it, without importing any of it."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from pkgutil import resolve_name
from typing import Generic, TypeVar

T = TypeVar("T")

_plugged: defaultdict[str, list[str]] = defaultdict(list)
_resolved = cache(resolve_name)


class Hook(Generic[T]):
    """The core declares one, and loops over whatever is plugged into it. Each is imported when it is first reached."""

    def __init__(self, name: str) -> None:
        self.name = name

    def __iter__(self) -> Iterator[T]:
        return map(_resolved, _plugged[self.name])


def plug(hook: str, *targets: str) -> None:
    """A target is written as an entry point is: `module:name`."""
    _plugged[hook] += targets
