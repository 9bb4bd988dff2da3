"""Runs a function over a stream of items on several threads."""

from collections.abc import Callable, Iterable, Iterator
from contextvars import copy_context
from queue import SimpleQueue
from threading import Event, Thread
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
    done: SimpleQueue[list[R]] = SimpleQueue()
    errors: list[BaseException] = []

    def work(item: T) -> None:
        try:
            done.put([function(item)])
        except BaseException as error:
            errors.append(error)
            if stop:
                stop.set()
            done.put([])

    running = 0
    for item in items:
        while running == workers or not done.empty():
            running -= 1
            yield from done.get()
        if errors:
            break
        Thread(target=copy_context().run, args=(work, item), daemon=True).start()
        running += 1
    for _ in range(running):
        yield from done.get()
    if errors:
        raise errors[0]
