"""The solver's side of a lab. Nothing here refers to a world, a rule, a hidden value or an answer."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass
from queue import SimpleQueue
from threading import Lock, Thread
from typing import Any

from causalarc.errors import InputError
from causalarc.grids.checks import Grid
from causalarc.scms.controls import Do
from causalarc.scms.inference.interface import Reach


class ActionError(Exception):
    """An action is malformed or forbidden. The message is for the solver, and says what to do instead."""


@dataclass(frozen=True)
class Experiment:
    """What was done and seen. Cases are numbered from 1, and a replay has the number of the case that it replays."""

    case: int
    rung: Reach
    do: dict[str, int]
    description: str  # of the intervention; empty where the case was left alone
    input: Grid
    output: Grid


@dataclass(frozen=True)
class Terms:
    """All that a solver is told before its first experiment."""

    budget: int
    up_to: Reach
    controls: Mapping[str, Mapping[int, str]]  # for each name, what each number does
    legend: str  # the same, as a prompt lists it
    ground_rules: str
    rule_is_told: bool  # the ground rules give the whole rule, so that experiments can only check it
    seed: int  # for a solver's own random choices, so that they differ from task to task


def by_case(experiments: Iterable[Experiment]) -> list[list[Experiment]]:
    cases: dict[int, list[Experiment]] = defaultdict(list)
    for experiment in experiments:
        cases[experiment.case].append(experiment)
    return list(cases.values())


class Apparatus(ABC):
    """What can be done in a lab. A bad action raises ActionError and costs a turn, but no experiment."""

    terms: Terms

    @abstractmethod
    def perform(self, action: object, arguments: object = None) -> Experiment | None:
        """One of the four actions below, by its name and with its arguments by theirs."""

    @property
    @abstractmethod
    def experiments(self) -> tuple[Experiment, ...]: ...

    @property
    @abstractmethod
    def left(self) -> int:
        """The experiments that may still be made: 0 once the lab has closed, for whatever reason."""

    @property
    @abstractmethod
    def was_shut_out(self) -> bool:
        """Whether the lab closed because too many actions were refused."""

    @abstractmethod
    def forfeit(self, reason: str) -> str:
        """Spend a turn on nothing, as a refused action does."""

    @abstractmethod
    def call(self, action: object, arguments: object = None) -> str:
        """As `perform`, for a model's tool call: `arguments` may be JSON text, and any outcome is told in words."""

    @abstractmethod
    def say(self, text: str) -> str:
        """As `call`, for a message that ends with an action in plain text."""

    def observe(self) -> Experiment:
        """Watch a new case (L1)."""
        return self._experiment("observe")

    def intervene(self, do: Do) -> Experiment:
        """Set some controls on a new case (L2)."""
        return self._experiment("intervene", do=do)

    def counterfactual(self, case: int | Experiment, do: Do) -> Experiment:
        """Replay a case that was seen, with the same hidden values, under these settings and no earlier ones (L3)."""
        return self._experiment("counterfactual", case=case.case if isinstance(case, Experiment) else case, do=do)

    def stop(self) -> None:
        """Close the lab, if it is still open."""
        if self.left:
            self.perform("stop")

    def _experiment(self, action: str, **arguments: Any) -> Experiment:
        experiment = self.perform(action, arguments)
        assert experiment is not None
        return experiment


class Bench(Apparatus):
    """Works a lab that another thread holds. Only copies of plain data pass, so no attribute leads to the lab."""

    def __init__(self, terms: Terms, requests: SimpleQueue[Any], replies: SimpleQueue[Any]) -> None:
        self.terms, self._requests, self._replies = terms, requests, replies
        self._lock, self._open = Lock(), True

    def _ask(self, name: str, *arguments: object) -> Any:
        with self._lock:
            if not self._open:
                raise ActionError("The episode is over.")
            self._requests.put((name, arguments))
            failure, result = self._replies.get()
        if failure:
            raise failure(result)
        return result

    def _hang_up(self) -> None:
        with self._lock:
            self._open = False
            self._requests.put(None)

    def perform(self, action: object, arguments: object = None) -> Experiment | None:
        experiment: Experiment | None = self._ask("perform", action, arguments)
        return experiment

    @property
    def experiments(self) -> tuple[Experiment, ...]:
        return tuple(self._ask("experiments"))

    @property
    def left(self) -> int:
        return int(self._ask("left"))

    @property
    def was_shut_out(self) -> bool:
        return bool(self._ask("was_shut_out"))

    def forfeit(self, reason: str) -> str:
        return str(self._ask("forfeit", reason))

    def call(self, action: object, arguments: object = None) -> str:
        return str(self._ask("call", action, arguments))

    def say(self, text: str) -> str:
        return str(self._ask("say", text))


@contextmanager
def bench_for(lab: Apparatus) -> Iterator[Bench]:
    requests, replies = SimpleQueue[Any](), SimpleQueue[Any]()
    bench = Bench(deepcopy(lab.terms), requests, replies)
    server = Thread(target=_serve, args=(lab, requests, replies), daemon=True)
    server.start()
    try:
        yield bench
    finally:
        bench._hang_up()
        server.join()


def _serve(lab: Apparatus, requests: SimpleQueue[Any], replies: SimpleQueue[Any]) -> None:
    """An error passes as its kind and its words, since its traceback holds the lab."""
    while request := requests.get():
        name, arguments = request
        try:
            if name not in Apparatus.__abstractmethods__:
                raise ActionError(f"A lab has no {name}.")
            member = getattr(lab, name)
            replies.put((None, member(*arguments) if callable(member) else member))
        except ActionError as error:
            replies.put((ActionError, str(error)))
        except InputError as error:
            replies.put((InputError, str(error)))
        except Exception as error:
            replies.put((RuntimeError, f"the lab failed with {type(error).__name__}: {error}"))
