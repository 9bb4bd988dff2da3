"""Lets one thread at a time work on a key."""

from collections.abc import Iterator
from contextlib import contextmanager
from threading import Lock, Semaphore
from weakref import WeakValueDictionary

_TURNS: WeakValueDictionary[str, Semaphore] = WeakValueDictionary()
_LOCK = Lock()


@contextmanager
def alone_with(key: str) -> Iterator[None]:
    with _LOCK:
        turn = _TURNS.setdefault(key, Semaphore())
    with turn:
        yield
