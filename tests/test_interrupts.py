import contextlib
import signal

import pytest

import causalarc
from causalarc import interrupts


def drop_an_interrupt(number=signal.SIGINT):
    """As pydantic's compiled code may."""
    with contextlib.suppress(KeyboardInterrupt):
        signal.raise_signal(number)


@pytest.fixture(autouse=True)
def _as_in_a_script():
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    assert signal.signal(signal.SIGINT, before) is signal.default_int_handler


def test_a_script_stops_at_the_problem_that_dropped_ctrl_c(tasks):
    solved = []
    with pytest.raises(KeyboardInterrupt):
        causalarc.evaluate(tasks, lambda problem: solved.append(drop_an_interrupt()))
    assert len(solved) == 1
    assert causalarc.evaluate(tasks[0], "copy-input").summary["unfinished"] == 0


def test_an_interrupt_that_becomes_another_error_still_stops_as_one():
    def work():
        drop_an_interrupt(signal.SIGTERM)
        raise ValueError("could not serialize")

    with pytest.raises(KeyboardInterrupt), interrupts.listening("SIGTERM"):
        work()


def test_a_callers_own_handler_is_kept(tasks):
    heard = []
    usual = signal.signal(signal.SIGINT, lambda *_: heard.append(1))
    run = causalarc.evaluate(tasks[0], lambda problem: signal.raise_signal(signal.SIGINT))
    signal.signal(signal.SIGINT, usual)
    assert len(heard) == run.summary["n"]
