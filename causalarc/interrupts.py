"""Makes sure that a request to stop reaches the command, as a KeyboardInterrupt.

pydantic's compiled code drops an interrupt that lands in one of its calls back into Python. So an interrupt that is
discarded while the command still runs is raised again.
"""

import _thread
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Event, Timer

_AGAIN_AFTER = 0.2  # seconds; a command that did catch it has ended by then


class _Interrupt(KeyboardInterrupt):
    def __init__(self, number: int, over: Event) -> None:
        super().__init__()
        self._number, self._over = signal.Signals(number), over

    def __del__(self) -> None:
        if not self._over.is_set():
            timer = Timer(_AGAIN_AFTER, _thread.interrupt_main, [self._number])
            timer.daemon = True
            timer.start()


@contextmanager
def listening() -> Iterator[None]:
    """For a process's one command. A polite kill gets the same clean-up as Ctrl-C, unless it is being ignored."""
    over, report = Event(), sys.unraisablehook

    def interrupt(number: int, _frame: object) -> None:
        if not over.is_set():
            raise _Interrupt(number, over)

    for name in ("SIGINT", "SIGTERM", "SIGHUP"):
        if hasattr(signal, name) and signal.getsignal(getattr(signal, name)) != signal.SIG_IGN:
            signal.signal(getattr(signal, name), interrupt)
    sys.unraisablehook = lambda dropped: None if dropped.exc_type is _Interrupt else report(dropped)
    try:
        yield
    finally:
        over.set()
