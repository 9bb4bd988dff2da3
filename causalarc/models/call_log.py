"""How a model tells the run about its calls, however deep in a solver it sits."""

import logging
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

from causalarc.errors import printable
from causalarc.models.chat import Message, Model, Reply


@dataclass(frozen=True)
class Call:
    model: str
    key: str
    attempt: int
    reply: Reply
    cached: bool = False
    shared: bool = False  # the run's other problems may use it, and it is counted for this one alone
    discarded: str | None = None  # why it is no answer, though it was paid for; then it has no key and no text


class CallLog:
    """This one keeps nothing; it serves a model that is used outside any run."""

    first_draw = 0  # added to an attempt's number, so that replicates with one prompt share no seed and no cached reply
    is_dry = False  # nothing is sent, and nothing is kept

    def expect(self, reply: Reply, further: int = 0) -> None:
        """Tell a dry run the next reply, which later prompts will hold, and how many more like it there may be."""

    def has_heard(self, model: Model) -> bool:
        """Whether the run had a reply from it before it was resumed."""
        return False

    def recall(self, key: str) -> Reply | None:
        """The reply that this run has logged for the request."""
        return None

    def stand_in(self, model: Model, messages: Sequence[Message]) -> Reply | None:
        """A reply to use in place of sending anything, in a dry run."""
        return None

    def shared(self, key: str) -> Reply | None:
        """A shared reply that this run has counted already."""
        return None

    def stand_in_shared(self, model: Model, messages: Sequence[Message], key: str) -> Reply | None:
        """As `stand_in`, for a shared reply, which goes into further prompts."""
        return None

    def admit(self, model: Model) -> None:
        """Raise if no more requests may be sent."""

    def record(self, call: Call) -> None:
        """Hear of a reply."""

    def notice(self, text: str) -> None:
        logging.getLogger("causalarc").warning(printable(text))

    def sleep(self, seconds: float) -> None:
        time.sleep(seconds)


_CURRENT: ContextVar[CallLog | None] = ContextVar("call_log", default=None)


def current_log() -> CallLog:
    return _CURRENT.get() or CallLog()


@contextmanager
def logged_to(log: CallLog) -> Iterator[None]:
    """A solver that starts threads of its own must run them in `contextvars.copy_context()`."""
    token = _CURRENT.set(log)
    try:
        yield
    finally:
        _CURRENT.reset(token)
