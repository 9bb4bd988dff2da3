"""What every call goes through: the run's log, the cache, the budget, the rate limit and the retries."""

import math
import os
import random
import time
from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from threading import Condition, Lock, Semaphore
from typing import Any
from weakref import WeakValueDictionary

import orjson
from platformdirs import user_cache_path
from pydantic import TypeAdapter, ValidationError

from causalarc.errors import InputError
from causalarc.files import atomic_write
from causalarc.models.call_log import Call, CallLog, current_log, logged_to
from causalarc.models.chat import (
    ChatError,
    CrowdedError,
    HaltError,
    Message,
    Model,
    Reply,
    TransientError,
    UnreachableError,
)

FIRST_WAIT, LONGEST_BACKOFF = 0.5, 30.0
LONGEST_WAIT = 600.0  # a server that asks for more has run out of its daily quota
MOST_UNREACHABLE = 3  # requests in a row, each with all its retries
_CACHE_FORMAT = "replies-1"
_REPLY = TypeAdapter(Reply)


@dataclass(frozen=True)
class Traffic:
    """How requests are sent. None of it changes a reply, so a run may resume with other values.

    A request that fails is made up to `retries` more times. `per_minute` limits the rate, and `timeout` is the seconds
    for a whole request.
    """

    retries: int = 3
    per_minute: float | None = None
    timeout: float = 1800.0
    cache: bool = False  # share replies with other runs that do so

    def __post_init__(self) -> None:
        if self.retries < 0:
            raise InputError("--retries must be at least 0")
        if not (self.per_minute is None or self.per_minute >= 0.01) or not 0 < self.timeout <= 1e6:
            raise InputError("--rpm must be at least 0.01, and --timeout above 0 and at most 1000000")


def request_key(model: Model, messages: Sequence[Message], attempt: int) -> str:
    request = [model.name, model.settings(), list(messages), attempt]
    return sha256(orjson.dumps(request, option=orjson.OPT_SORT_KEYS)).hexdigest()


class Cache:
    """Replies that runs share on request, one small file each, so that many processes can use it with no lock."""

    def __init__(self) -> None:
        chosen = os.environ.get("CAUSALARC_CACHE") or user_cache_path("causalarc")
        self.folder = Path(chosen).expanduser() / _CACHE_FORMAT

    def _path(self, key: str) -> Path:
        return self.folder / key[:2] / f"{key}.json"

    def get(self, key: str) -> Reply | None:
        """An entry that is damaged is a miss."""
        try:
            return _REPLY.validate_json(self._path(key).read_bytes())
        except (OSError, ValidationError):
            return None

    def put(self, key: str, reply: Reply) -> None:
        with atomic_write(self._path(key), overwrite=True) as file:
            file.write(orjson.dumps(reply, default=dict))


class Pacer:
    """Spaces requests evenly over all threads, and holds them back when the server says to wait or has no room."""

    def __init__(self, per_minute: float | None) -> None:
        self._gap = 60 / per_minute if per_minute else 0.0
        self._next, self._lock = 0.0, Lock()
        self._room, self._freed = math.inf, Condition()
        self._in_flight = self._most_in_flight = 0

    @contextmanager
    def slot(self) -> Iterator[float]:
        """Waits until there is room for one more request. Gives the number that were then allowed at once."""
        with self._freed:
            self._freed.wait_for(lambda: self._in_flight < self._room)
            self._in_flight, room = self._in_flight + 1, self._room
            self._most_in_flight = max(self._most_in_flight, self._in_flight)
        try:
            yield room
        finally:
            with self._freed:
                self._in_flight -= 1
                self._freed.notify()

    def make_room(self, room: float) -> int:
        """Halves what a request that was crowded out had around it. Gives the new limit, or 0 if it was alone."""
        with self._freed:
            if fewer := int(min(room, self._most_in_flight)) // 2:
                self._room = fewer = int(min(self._room, fewer))
            return fewer

    def take_turn(self) -> float:
        """0 if a request may go now; else the seconds to wait before asking again."""
        with self._lock:
            now = time.monotonic()
            if now < self._next:
                return self._next - now
            self._next = now + self._gap
            return 0.0

    def hold(self, seconds: float) -> None:
        with self._lock:
            self._next = max(self._next, time.monotonic() + seconds)


class MeteredModel(Model):
    """A `Model` with retries, a rate limit, the run's log and the shared cache. Subclass it and write `send`."""

    def __init__(self, name: str, traffic: Traffic | None = None) -> None:
        self.name, self.traffic = name, traffic or Traffic()
        self._cache = Cache() if self.traffic.cache else None
        self._pacer = Pacer(self.traffic.per_minute)
        self._unreachable, self._cache_failed = 0, False

    @abstractmethod
    def send(self, messages: Sequence[Message], attempt: int) -> Reply:
        """Make one request. Raise `causalarc.models.chat.TransientError` to have it made again."""

    def chat(self, messages: Sequence[Message], attempt: int = 0) -> Reply:
        log = current_log()
        draw = log.first_draw + attempt
        key = request_key(self, messages, draw)
        if known := log.recall(key) or (self._cache and self._cache.get(key)):
            log.record(Call(self.name, key, attempt, known, cached=True))
            return known
        if stand_in := log.stand_in(self, messages):
            return stand_in
        reply = self._persist(messages, draw, log)
        self._keep(key, reply, log)
        log.record(Call(self.name, key, attempt, reply))
        return reply

    def chat_once(self, messages: Sequence[Message], fault: Callable[[Reply], str | None]) -> Reply:
        """A reply that a run's problems share, so that it is asked for and counted once, on whichever thread.

        One in which `fault` finds a cause is paid for and logged, but raises ChatError and is never used again.
        """
        log, key = current_log(), request_key(self, messages, 0)
        with _turn_at(key):
            if shared := log.shared(key):
                return shared
            for known in (log.recall(key), self._cache and self._cache.get(key)):
                if known and not fault(known):
                    log.record(Call(self.name, key, 0, known, cached=True, shared=True))
                    return known
            if stand_in := log.stand_in_shared(self, messages, key):
                return stand_in
            reply = self._persist(messages, 0, log)
            if not (cause := fault(reply)):
                self._keep(key, reply, log)
            log.record(Call(self.name, key, 0, reply, shared=not cause))
            if cause:
                raise ChatError(cause)
            return reply

    def pace_with(self, other: "MeteredModel") -> None:
        """Keep to one limit of rate between them."""
        self._pacer = other._pacer

    def _persist(self, messages: Sequence[Message], attempt: int, log: CallLog) -> Reply:
        sent = 0
        while True:
            try:
                with self._pacer.slot() as room:
                    log.admit(self)
                    if delay := self._pacer.take_turn():
                        log.sleep(delay)
                        continue
                    reply = self.send(messages, attempt)
            except TransientError as error:
                if isinstance(error, CrowdedError) and (fewer := self._pacer.make_room(room)):
                    log.notice(f"Retry with at most {fewer} in flight: {error}")
                else:
                    sent += 1
                    self._back_off(error, sent, log)
            else:
                self._unreachable = 0
                return reply

    def _back_off(self, error: TransientError, sent: int, log: CallLog) -> None:
        if error.wait is not None:
            if error.wait > LONGEST_WAIT:
                raise HaltError(f"{error}; it asks for a wait of {error.wait:.0f} s")
            self._pacer.hold(error.wait)
        if sent > self.traffic.retries:
            self._unreachable = self._unreachable + 1 if isinstance(error, UnreachableError) else 0
            if self._unreachable >= MOST_UNREACHABLE:
                raise HaltError(str(error))
            raise ChatError(f"{error}; gave up after {sent} request{'s' * (sent > 1)}")
        backoff = min(LONGEST_BACKOFF, FIRST_WAIT * 2 ** min(sent - 1, 16)) * random.uniform(0.75, 1)
        wait = backoff if error.wait is None else error.wait
        log.notice(f"Retry {sent} of {self.traffic.retries} in {wait:.1f} s: {error}")
        log.sleep(wait)

    def _keep(self, key: str, reply: Reply, log: CallLog) -> None:
        if self._cache is None:
            return
        try:
            self._cache.put(key, reply)
        except (InputError, OSError) as error:
            if not self._cache_failed:
                self._cache_failed = True
                log.notice(f"Note: cannot write to the cache: {error}")


_TURNS: WeakValueDictionary[str, Semaphore] = WeakValueDictionary()
_TURNS_LOCK = Lock()


def _turn_at(key: str) -> Semaphore:
    """Lets one thread at a time work on a request."""
    with _TURNS_LOCK:
        return _TURNS.setdefault(key, Semaphore())


class _Adopted(MeteredModel):
    """It is kept out of the shared cache, since its name and settings may not tell it from another."""

    def __init__(self, model: Model) -> None:
        super().__init__(model.name, Traffic(cache=False))
        self._model, self.carries_turns = model, model.carries_turns

    def settings(self) -> dict[str, Any]:
        return self._model.settings()

    def send(self, messages: Sequence[Message], attempt: int) -> Reply:
        # If it wraps a metered model, the call must not be counted twice.
        with logged_to(CallLog()):
            return self._model.chat(messages, attempt)

    def close(self) -> None:
        self._model.close()


def metered(model: Model) -> MeteredModel:
    """Any model, with its calls logged and counted."""
    return model if isinstance(model, MeteredModel) else _Adopted(model)
