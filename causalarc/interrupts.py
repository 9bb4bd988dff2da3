"""Makes sure that Ctrl-C stops the work.

pydantic's compiled code drops an interrupt that lands in one of its calls back into Python. So each one is also
noted, and long loops call `check`.
"""

import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

_interrupted = threading.Event()


def check() -> None:
    """Raise an interrupt that was dropped."""
    if _interrupted.is_set() and threading.current_thread() is threading.main_thread():
        raise KeyboardInterrupt


def _interrupt(_number: int, _frame: object) -> None:
    _interrupted.set()
    raise KeyboardInterrupt


@contextmanager
def listening(*further_signals: str) -> Iterator[None]:
    """Work that is interrupted ends in KeyboardInterrupt. A signal that the caller handles or ignores is left alone."""
    in_main_thread = threading.current_thread() is threading.main_thread()
    named = [getattr(signal, name) for name in ("SIGINT", *further_signals) if in_main_thread and hasattr(signal, name)]
    free = [number for number in named if signal.getsignal(number) in (signal.SIG_DFL, signal.default_int_handler)]
    with ExitStack() as undo:
        if free:
            report = sys.unraisablehook
            undo.callback(_interrupted.clear)
            undo.callback(setattr, sys, "unraisablehook", report)
            sys.unraisablehook = lambda dropped: None if dropped.exc_type is KeyboardInterrupt else report(dropped)
        for number in free:
            undo.callback(signal.signal, number, signal.signal(number, _interrupt))
        try:
            yield
        except Exception:  # pydantic may also turn it into an error of its own
            check()
            raise
        check()


def end_with_parent() -> None:
    """Keep a worker process from outliving a parent that was killed."""
    from multiprocessing import parent_process  # every command imports this module, and few start workers

    def wait_and_exit() -> None:
        if parent := parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=wait_and_exit, daemon=True).start()
