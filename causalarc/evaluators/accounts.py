"""A run's dealings with models: the log of raw replies, the tokens of each problem, and the budget."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Container, Mapping
from dataclasses import dataclass
from pathlib import Path
from threading import Event, Lock

from pydantic import TypeAdapter

from causalarc.errors import InputError
from causalarc.evaluators.logs import LogWriter, mend_log
from causalarc.evaluators.records import Usage
from causalarc.models.call_log import Call, CallLog
from causalarc.models.chat import HaltError, Model, Reply
from causalarc.models.costs import Price


@dataclass(frozen=True, kw_only=True)
class LoggedCall(Call):
    """A line of `calls.jsonl`."""

    id: str


ANY_PROBLEM = ""  # in place of an id, for a shared reply
_MOST_ATTEMPTS = 10_000
parse_call = TypeAdapter(LoggedCall).validate_json


def usage_of(reply: Reply) -> Usage:
    """A call whose tokens are not known is counted as such, so that a cost is never too low unnoticed."""
    known = {"input_tokens", "output_tokens"} <= reply.usage.keys() or (reply.lapse == "refused" and not reply.usage)
    return {"calls": 1, **reply.usage, **({} if known else {"unmetered_calls": 1})}


def first_draw(problem: str) -> int:
    """Replicates may share a prompt, so each numbers its attempts from a start of its own."""
    replicate = re.search(r":r(\d{1,9})$", problem)
    return int(replicate[1]) * _MOST_ATTEMPTS if replicate else 0


class Accounts:
    def __init__(
        self,
        path: Path,
        finished: Container[str],
        prices: Mapping[str, Price],
        budget: float | None,
        notice: Callable[[str], None],
        log: Path | None = None,  # for new calls, if not `path`
    ) -> None:
        self.prices, self.budget, self.notice = prices, budget, notice
        self.earlier: dict[tuple[str, str], Reply] = {}
        self.shared: dict[str, Reply] = {}
        self.heard: set[str] = set()  # the models that replied before the run was resumed
        self.discarded: dict[str, list[Call]] = defaultdict(list)  # what unfinished problems paid for in vain
        self.spent, self.sent, self.reused = 0.0, 0, 0
        self.stopped, self._lock, self._unmetered = Event(), Lock(), False

        def take_in(call: LoggedCall) -> bool:
            self._charge(call)
            if call.discarded:
                if call.id not in finished:
                    self.discarded[call.id].append(call)
                return True
            if (call.reply.text or call.reply.tool_calls) and not call.reply.lapse:
                self.heard.add(call.model)
            if call.id not in finished:
                self.earlier[call.id, call.key] = call.reply
                if call.shared:
                    self.earlier[ANY_PROBLEM, call.key] = call.reply
            elif call.shared:
                self.shared[call.key] = call.reply
            return True

        mend_log(path, parse_call, take_in, notice)
        self._writer = LogWriter(log or path)

    def _charge(self, call: Call) -> None:
        if not call.cached:
            self._unmetered |= "unmetered_calls" in usage_of(call.reply)
            self.spent += self.prices.get(call.model, Price(0, 0)).of(call.reply.usage)

    def admit(self, model: Model) -> None:
        if self.stopped.is_set():
            raise HaltError("the run has stopped")
        if self.budget is None:
            return
        if model.name not in self.prices:
            raise InputError(f"a budget needs a price for {model.name}: give --price")
        if self._unmetered:
            raise HaltError("the server does not report its tokens, so the budget cannot be kept")
        if self.spent >= self.budget:
            raise HaltError(f"the budget of {self.budget:g} is spent ({self.spent:.4g}); raise --budget to go on")

    def log(self, problem: str, call: Call) -> None:
        with self._lock:
            self._charge(call)
            self.sent, self.reused = self.sent + (not call.cached and not call.discarded), self.reused + call.cached
            if call.shared:
                self.shared[call.key] = call.reply
        if not call.cached or self.earlier.get((problem, call.key)) != call.reply:
            self._writer.append({"id": problem, **{k: v for k, v in vars(call).items() if v is not None}})

    def close(self) -> None:
        self.stopped.set()
        self._writer.close()


class ProblemLog(CallLog):
    """What the models see while one problem is being solved."""

    def __init__(self, accounts: Accounts, problem: str) -> None:
        self._accounts, self._problem, self._lock = accounts, problem, Lock()
        self.usage: dict[str, Counter[str]] = defaultdict(Counter)
        self.first_draw = first_draw(problem)
        for call in accounts.discarded.get(problem, ()):
            self.usage[call.model].update(usage_of(call.reply))

    def has_heard(self, model: Model) -> bool:
        return model.name in self._accounts.heard

    def recall(self, key: str) -> Reply | None:
        earlier = self._accounts.earlier
        return earlier.get((ANY_PROBLEM, key)) or earlier.get((self._problem, key))

    def shared(self, key: str) -> Reply | None:
        return self._accounts.shared.get(key)

    def admit(self, model: Model) -> None:
        self._accounts.admit(model)

    def record(self, call: Call) -> None:
        self._accounts.log(self._problem, call)
        with self._lock:
            self.usage[call.model].update(usage_of(call.reply))

    def notice(self, text: str) -> None:
        if not self._accounts.stopped.is_set():
            self._accounts.notice(text)

    def sleep(self, seconds: float) -> None:
        self._accounts.stopped.wait(seconds)
