"""What a certified world's inference answers, in terms of what a prompt shows: grids and interventions.

A world gets the inference in `tables` unless it builds its own. That takes a `Belief`, and an `Inference` with
`prior`, `certify` and `drafts`. Every other method has a default.
"""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

from causalarc.errors import WorldError
from causalarc.grids.checks import Array, Grid
from causalarc.scms.controls import Controls, Do
from causalarc.scms.domains import Finite
from causalarc.scms.engine import Units
from causalarc.scms.inference.decoding import Decoder, Setting
from causalarc.scms.interventions import Intervention
from causalarc.scms.keyed import Pick
from causalarc.scms.model import SCM

Rule: TypeAlias = Mapping[str, Any]
FrozenGrid: TypeAlias = tuple[tuple[int, ...], ...]
# The chance of each output, the likeliest first.
Chances: TypeAlias = dict[FrozenGrid, float]
# The keys of a task's `certificate`, but for `query`.
Proof: TypeAlias = dict[str, bool | float]
_GUESSES = 16
_CHECKS = 63


def frozen(grid: Grid | Array) -> FrozenGrid:
    return tuple(map(tuple, np.asarray(grid).tolist()))


class Observation(NamedTuple):
    """A unit's grids under one intervention, or left alone. `output` is None where it is not shown."""

    input: Grid | Array
    output: Grid | Array | None = None
    do: Intervention | None = None


# All that is shown of one unit, whose hidden values are the same throughout: a demo and its counterfactuals, an L2
# demo, or a question. A question asks for the last output; at L3 the factual pair comes before it.
Unit: TypeAlias = Sequence[Observation]


def asked(question: Unit) -> Unit:
    """A question without its answer."""
    return (*question[:-1], question[-1]._replace(output=None))


class Evidence(NamedTuple):
    """What a prompt gives besides its question. `ground_rules` are the world's own, in its own frame."""

    demos: Sequence[Unit]
    ground_rules: str = ""
    settled: bool = True  # the prompt promises that its question has one possible answer


# The highest rung of experiment that is allowed: watching, intervening on a new unit, or on one that was seen.
Reach: TypeAlias = Literal["L1", "L2", "L3"]
NOTHING = 1e-6  # bits
_PROPOSALS = 512


class Proposal(NamedTuple):
    """An experiment, and the bits that it should tell. `unit` is a place among the demos; None for a new one."""

    unit: int | None
    do: Do
    bits: float


class Trace(NamedTuple):
    """A worked solution: its steps in words, and the output that they lead to."""

    lines: Sequence[str]
    answer: FrozenGrid


class Causes(NamedTuple):
    """A variable's direct causes: those that it has under every rule that is believed, and under some."""

    certain: frozenset[str]
    possible: frozenset[str]


class Belief(ABC):
    """The rules that some evidence leaves possible, and how likely each is. It never changes."""

    def unknown_bits(self) -> float | None:
        """An upper bound on the logarithm of the number of rules left, which is 0 for one. None if it is not known."""
        return None

    @abstractmethod
    def condition(self, unit: Unit) -> "Belief":
        """The belief after seeing one more unit."""

    @abstractmethod
    def predict(self, question: Unit, most: int | None = None) -> Chances:
        """The chances of the last output, given the rest of the unit; of the `most` likeliest, if that is given.

        It is empty if nothing that is believed fits.
        """

    def settled(self, question: Unit) -> Array:
        """For each cell of the last output, whether it has one possible colour. None has, if its size is open."""
        outputs = [np.array(output) for output in self.predict(question)]
        if len({output.shape for output in outputs}) != 1:
            return np.zeros(outputs[0].shape if outputs else (1, 1), bool)
        alike: Array = (np.stack(outputs) == outputs[0]).all(0)
        return alike

    def determines(self, question: Unit) -> bool:
        """Whether exactly one last output is possible."""
        return bool(self.settled(question).all())

    def allows(self, question: Unit, outputs: Decoder, settings: Sequence[Setting]) -> Array:
        """For each of some settings of `Inference.outputs`, whether it is a possible last output."""
        possible = self.predict(question)
        return np.array([frozen(grid) in possible for grid in outputs.draw(settings)])

    def possible_values(self, question: Unit, mediator: str) -> list[Any]:
        """What one of `Inference.mediators` can be in the question's last case, whose output is not looked at."""
        raise WorldError("its inference cannot tell a mediator's value")

    def causes(self, effect: str) -> Causes:
        """Of one of `Inference.possible_causes`, and among those."""
        raise WorldError("its inference cannot tell a variable's causes")

    def only_rule(self) -> Rule | None:
        """The rule, if just one is left. An inference that has `names` must be able to tell."""
        return None


@dataclass(frozen=True)
class Demand:
    """What a task is to hold. These are the task options of the same names."""

    demos: int
    counterfactuals: int
    interventional: int
    ceiling: float
    null_effects: float
    shortcuts: str = "reject"


class NoTaskError(WorldError):
    """No task could be drafted. `remedies` are options that might help: the generator tries each before naming it."""

    def __init__(self, message: str, remedies: Sequence[Mapping[str, Any]] = ()) -> None:
        super().__init__(message)
        self.remedies = remedies


class Drafted(NamedTuple):
    """A unit's key, and the interventions to run it under, each with the name of its kind."""

    key: int
    interventions: Sequence[tuple[str, Intervention]] = ()


@dataclass(frozen=True)
class Draft:
    """A task before its grids are drawn."""

    train: Sequence[Drafted]  # shown left alone, and under each intervention
    interventional: Sequence[Drafted]  # shown under their one intervention
    questions: tuple[Drafted, Drafted, Drafted]  # L1, L2 and L3
    null: bool = False  # the L3 question is meant to leave the output alone
    # Stands in for `Inference.certify`, where drafting has already done most of that work.
    certify: Callable[[Evidence, Sequence[Unit]], list[Proof]] | None = None


class Inference(ABC):
    """Reasons about one world under one set of options, whatever its rule. A rule is passed where it may be known."""

    prompts_state_the_rule = False  # so that no other rule can be taken for it

    def __init__(self, world: SCM) -> None:
        self.world = world

    @abstractmethod
    def prior(self, ground_rules: str = "") -> Belief:
        """What is believed before any demo: the rules that the world draws and that the ground rules allow."""

    @abstractmethod
    def certify(self, rule: Rule, evidence: Evidence, questions: Sequence[Unit]) -> list[Proof]:
        """A proof for each question, whose last output is the answer. Raises WorldError where none can be given."""

    @abstractmethod
    def drafts(self, keys: Array, rules: Sequence[Rule], demand: Demand) -> list[Iterator[Draft]]:
        """For each task, drafts to try in turn until one's grids will do. They depend on its key and rule alone.

        Where no draft can be found, the iterator raises NoTaskError with the reason.
        """

    def learn(self, evidence: Evidence) -> Belief:
        belief = self.prior(evidence.ground_rules)
        for unit in evidence.demos:
            belief = belief.condition(unit)
        return belief

    def below(self, evidence: Evidence, question: Unit, most: int | None = None) -> Chances:
        """The answers without the rung's evidence: at L2 from the L1 demos alone, at L3 with no factual output."""
        if len(question) == 1 and question[0].do:
            evidence = evidence._replace(demos=[unit[:1] for unit in evidence.demos if not unit[0].do])
        return self.learn(evidence).predict([seen._replace(output=None) for seen in question], most)

    def blind(self, evidence: Evidence, question: Unit, most: int | None = None) -> Chances:
        """The answers for one who sees every grid, but is not told the question's intervention."""
        return self.learn(evidence).predict([*question[:-1], question[-1]._replace(do=None)], most)

    def knowing(self, rule: Rule) -> Belief:
        """The belief of one who is told the rule."""
        raise WorldError(f"{self.world.name}: its inference cannot be told a rule")

    def look_alikes(self, rule: Rule, rivals: bool = False) -> Belief:
        """What unlimited L1 data leaves: the rules whose pairs, left alone, are distributed as this rule's are.

        With `rivals`, that includes rules which the world declares and never draws.
        """
        raise WorldError(f"{self.world.name}: its inference cannot tell which rules look alike")

    def outputs(self, given: Grid | Array) -> Decoder:
        """Draws and reads the outputs that this input can have under any rule, noise and intervention."""
        variables, shown = self.world.structure.variables, self.world.shown_in(np.asarray(given))
        painted = {name: variables[name].domain for name in variables["output"].parents}
        repainted = {name: shown[name] for name in painted if name in variables["input"].parents}
        unknown = {n: d.members()[0] for n, d in painted.items() if n not in repainted and isinstance(d, Finite)}
        return Decoder(self.world, "output", repainted, unknown)

    def affordable_checks(self, question: Unit) -> int:
        """How many outputs `Belief.allows` may be asked about, beside the one that matters, without slowing a run."""
        return _CHECKS

    def trace(self, evidence: Evidence, question: Unit) -> Trace:
        """Works a question out in words, from what its prompt shows. Raises WorldError where it cannot."""
        raise WorldError(f"the world {self.world.name} has none; use the suite circuit")

    def names(self) -> Mapping[str, str]:
        """The variables that the ground rules define down to their mechanisms, each with the words for it."""
        return {}

    def states_rule_space(self) -> bool:
        """Whether the ground rules tell a reader exactly which rules there are."""
        return False

    def in_doubt(self, rule: Rule, units: Units) -> Array:
        """Some of the units whose hidden values their grids do not tell, where those are too rare to meet by chance."""
        return np.zeros(len(units), bool)

    def mediators(self, rule: Rule) -> Sequence[str]:
        """The variables that a nested counterfactual may hold. None has a bearing on the input."""
        return ()

    def possible_causes(self) -> Mapping[str, Sequence[str]]:
        """For each variable whose causes may be asked for, those that could be among them."""
        return {}

    def program(self, belief: Belief) -> str | None:
        """The source of `predict` for the setting `wm`, under a rule that is believed. None if it cannot write one."""
        return None

    def idle_edges(self, rule: Rule) -> set[tuple[str, str]]:
        """The edges along which, under this rule, no change of the parent changes the child.

        They are found without this where a mechanism has few parents.
        """
        return set()

    def guesses(self, rule: Rule, evidence: Evidence, question: Unit, seen: Counter[Hashable]) -> Chances:
        """The answers that the audit's guesser chooses among, with their chances as the ceiling assumes them.

        `seen` counts the `traits` of other tasks' rules, by which the rules may be weighed.
        """
        return self.below(evidence, question, _GUESSES)

    def traits(self, rule: Rule) -> Iterable[Hashable]:
        return ()

    def features(self, question: Unit, answer: FrozenGrid) -> Iterable[Hashable]:
        """What that guesser may notice of an answer: each cell's colour, and whether the input has it there too."""
        shown = dict(np.ndenumerate(np.asarray(question[-1].input)))
        for cell, color in np.ndenumerate(np.array(answer)):
            yield cell, int(color)
            yield cell, "as shown", shown.get(cell) == color

    def offered(self) -> Iterable[Intervention]:
        """Interventions that between them make every change that the world offers."""
        kinds, pick = self.world.structure.offers, Pick(0)
        return filter(None, (self.world.propose(kind, pick) for kind in kinds for _ in range(_PROPOSALS)))

    @cached_property
    def controls(self) -> Controls:
        return Controls(self.world.structure, self.offered())

    def not_ruled_out(self, evidence: Evidence) -> Belief:
        """As `learn`, but with the rivals too: an answer is settled only if they all agree on it."""
        return self.learn(evidence)

    def best_experiment(self, evidence: Evidence, reach: Reach) -> Proposal | None:
        """The one that tells most about the rules that are not ruled out. None if none is found that tells anything."""
        raise WorldError(f"{self.world.name}: its inference cannot weigh experiments")
