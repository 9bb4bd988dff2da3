"""Runs a function over a stream of items on several threads."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from queue import SimpleQueue
from threading import Thread
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")


def map_unordered(function: Callable[[T], R], items: Iterable[T], workers: int) -> Iterator[R]:
    """Results as they arrive, with at most `workers` items in flight.

    The threads are daemons, unlike an executor's, so Ctrl-C need not wait for a slow request.
    """
    if workers == 1:
        yield from map(function, items)
        return
    done: SimpleQueue[Future[R]] = SimpleQueue()

    def work(item: T) -> None:
        future: Future[R] = Future()
        try:
            future.set_result(function(item))
        except BaseException as error:
            future.set_exception(error)
        done.put(future)

    running = 0
    for item in items:
        if running == workers:
            yield done.get().result()
            running -= 1
        Thread(target=work, args=(item,), daemon=True).start()
        running += 1
    for _ in range(running):
        yield done.get().result()
