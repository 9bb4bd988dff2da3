"""Runs a function over a stream of items on several threads."""

from collections.abc import Callable, Iterable, Iterator
from contextvars import copy_context
from itertools import islice
from queue import SimpleQueue
from threading import Event, Lock, Thread
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")


def map_unordered(
    function: Callable[[T], R], items: Iterable[T], workers: int, stop: Event | None = None
) -> Iterator[R]:
    """Results as they arrive, with at most `workers` items in flight.

    When one raises, `stop` is set and no more are begun; those in flight are paid for, so their results still come,
    and then the first error. The threads are daemons, unlike an executor's, so Ctrl-C need not wait for them.
    """
    if workers == 1:
        yield from map(function, items)
        return
    left, taking, stopped = iter(items), Lock(), stop or Event()
    done: SimpleQueue[list[R]] = SimpleQueue()  # an empty list says that a thread has ended
    errors: list[BaseException] = []

    def take() -> list[T]:
        with taking:
            return [] if stopped.is_set() else list(islice(left, 1))

    # Each thread takes its own next item: one thread that hands them out would wait for the GIL at every step.
    def work() -> None:
        try:
            while taken := take():
                done.put([function(taken[0])])
        except BaseException as error:
            errors.append(error)
            stopped.set()
        done.put([])

    try:
        for _ in range(workers):
            Thread(target=copy_context().run, args=(work,), daemon=True).start()
        for _ in range(workers):
            while result := done.get():
                yield result[0]
    finally:
        stopped.set()
    if errors:
        raise errors[0]
