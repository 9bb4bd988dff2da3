"""Exact reasoners that know a certified world's class, but neither its rule nor its noise."""

from causalarc.errors import InputError
from causalarc.problems.blickets import light_for
from causalarc.problems.evidence import demos_of, question_of
from causalarc.problems.problem import Problem
from causalarc.problems.solving import Attempt, Solution, Solver
from causalarc.problems.subjects import Scene
from causalarc.problems.viewing import in_the_worlds_frame
from causalarc.scms.certified import CertifiedSCM
from causalarc.scms.inference.interface import Chances, Evidence, Inference, Unit


class Ideal(Solver):
    """Weighs every rule and hidden value that fits what the problem shows, and gives the likeliest answers."""

    name = "ideal"
    access = "class"

    def answers(self, inference: Inference, evidence: Evidence, question: Unit, most: int) -> Chances:
        return inference.learn(evidence).predict(question, most)

    def check(self, problem: Problem) -> None:
        if problem.subject is not None:
            self._label(problem)
        else:
            self._world(problem)

    def _world(self, problem: Problem) -> CertifiedSCM:
        assert problem.backstage is not None
        world = problem.backstage.world_class(**problem.backstage.options)
        if not isinstance(world, CertifiedSCM):
            raise InputError(f"{self.name} needs certified worlds, such as the suite ladder; {world.name} is not one")
        return world

    @in_the_worlds_frame
    def solve(self, problem: Problem, attempts: int) -> Solution:
        if problem.subject is not None:
            return self._label(problem)
        world, backstage, query = self._world(problem), problem.backstage, problem.query
        assert backstage is not None
        if query is None:
            return Solution()
        evidence = Evidence(demos_of(problem.examples), backstage.ground_rules)
        chances = self.answers(world.inference(), evidence, question_of(query), attempts)
        return Solution(
            [Attempt(list(map(list, grid)), evidence={"chance": round(chance, 6)}) for grid, chance in chances.items()]
        )

    def _label(self, problem: Problem) -> Solution:
        """ACRE's rule, applied to the trials that the problem shows."""
        if not isinstance(problem.subject, Scene):
            raise InputError(f"{self.name} knows no rule for Bongard-LOGO; try the solver majority")
        if self.name != Ideal.name:
            raise InputError(f"{self.name} needs certified worlds; for ACRE, use the solver ideal")
        trials = [(demo.subject.things, demo.label) for demo in problem.labelled if isinstance(demo.subject, Scene)]
        return Solution([Attempt(light_for(trials, problem.subject.things))])


class IdealBelow(Ideal):
    """Without the evidence of the question's rung: at L2 it sees only L1 demos, and at L3 no factual output."""

    name = "ideal-below"

    def answers(self, inference: Inference, evidence: Evidence, question: Unit, most: int) -> Chances:
        return inference.below(evidence, question, most)


class IdealBlind(Ideal):
    """Sees every grid, but is not told the question's intervention."""

    name = "ideal-blind"

    def answers(self, inference: Inference, evidence: Evidence, question: Unit, most: int) -> Chances:
        if question[-1].do:
            return inference.blind(evidence, question, most)
        return super().answers(inference, evidence, question, most)
