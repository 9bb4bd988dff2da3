"""The half of a kind of question that solvers may call, and a problem as inference sees it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from causalarc.errors import InputError
from causalarc.scms.certified import CertifiedSCM
from causalarc.scms.inference.interface import Belief, Chances, Evidence, Inference, Observation, Unit
from causalarc.scms.model import SCM

if TYPE_CHECKING:
    from causalarc.models.chat import Model
    from causalarc.problems.problem import Example, Problem, Query
    from causalarc.problems.solving import Solution
    from causalarc.sandbox.runner import Runner


def demos_of(examples: Iterable["Example"]) -> list[Unit]:
    units: list[Unit] = []
    for example in examples:
        seen = Observation(example.input, example.output, example.do)
        units.append((*units.pop(), seen) if example.rung == "L3" else (seen,))
    return units


def question_of(query: "Query") -> Unit:
    factual = [Observation(query.factual.input, query.factual.output)] if query.factual else []
    return (*factual, Observation(query.input, None, query.do))


@dataclass(frozen=True)
class Reasoner:
    """An exact reasoner at work on a problem. It knows the world's class and options, but no rule and no noise."""

    name: str
    problem: "Problem"
    lacks: Literal["rung", "intervention"] | None = None  # the evidence that it must do without

    @cached_property
    def world(self) -> CertifiedSCM:
        if (privileged := self.problem.privileged) is None:
            raise InputError(f"{self.name} needs certified worlds, such as the suite ladder")
        world = privileged.world_class(**privileged.options)
        if not isinstance(world, CertifiedSCM):
            raise InputError(f"{self.name} needs certified worlds, such as the suite ladder; {world.name} is not one")
        return world

    @property
    def inference(self) -> Inference:
        return self.world.inference()

    @cached_property
    def evidence(self) -> Evidence:
        problem = self.problem
        ground_rules = problem.privileged.ground_rules if problem.privileged else ""
        return Evidence(demos_of(problem.examples), ground_rules, problem.given.get("settled", True))

    @cached_property
    def belief(self) -> Belief:
        """After all that the prompt shows. A reasoner that lacks some of it has none, or it would score too well."""
        if self.lacks:
            raise InputError(f"{self.name} has no meaning in the setting {self.problem.setting}; use the solver ideal")
        return self.inference.learn(self.evidence)

    def predict(self, question: Unit, most: int | None = None) -> Chances:
        """The chances of the question's last output, from the evidence that this reasoner may use."""
        if self.lacks == "rung":
            return self.inference.below(self.evidence, question, most)
        if self.lacks == "intervention" and question[-1].do:
            return self.inference.blind(self.evidence, question, most)
        return self.inference.learn(self.evidence).predict(question, most)


class Review(NamedTuple):
    """How an answer fares on what the prompt shows."""

    fit: int
    complaint: str | None  # for the model; None where there is nothing to mend


class Answering:
    """Each method is handed a problem and nothing more, so no solver comes nearer to an answer by asking."""

    name: str
    takes_noisy = False  # it needs no certified world, nor even outputs that anything settles
    plain_query = True  # where it has a query, the answer is just that query's output
    interactive = False  # it needs a live solver, so no prompt can be written out

    def baselines(self, problem: "Problem") -> Mapping[str, Any]:
        """By name, answers that take no reasoning. Reports show the best of them beside every score."""
        return {}

    def guess(self, name: str, problem: "Problem") -> Any:
        """The answer of the baseline solver of this name, if it has one here."""
        return self.baselines(problem).get(name)

    def ideal(self, problem: "Problem", reasoner: Reasoner, attempts: int) -> Any:
        """The best answer from what the problem shows; or a Solution, to give several."""
        raise InputError(f"{reasoner.name} has no answer in the setting {problem.setting}")

    def worked(self, problem: "Problem", reasoner: Reasoner) -> tuple[Sequence[str], Any]:
        """For --traces: the steps of a solution in words, and the answer that they lead to."""
        raise InputError(f"the setting {problem.setting} has none")

    def oracle(self, problem: "Problem", world: SCM) -> Any:
        """The right answer or a Solution, from the world under its true rule and from `problem.privileged`."""
        raise InputError(f"oracle has no answer in the setting {problem.setting}")

    def converse(self, problem: "Problem", model: "Model", attempts: int) -> "Solution | None":
        """Put the problem to a model in several turns. None where one reply is one attempt."""
        return None

    def review(self, problem: "Problem", answer: Any, runner: "Runner") -> Review | None:
        """For --repair. `answer` is None if the reply had none. Returns None where answers cannot be tried out."""
        return None
