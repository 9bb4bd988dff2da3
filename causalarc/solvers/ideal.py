"""Exact reasoners that know a certified world's class, but neither its rule nor its noise."""

from causalarc.errors import InputError
from causalarc.problems.blickets import light_for
from causalarc.problems.problem import Example, Problem
from causalarc.problems.solving import Attempt, Solution, Solver
from causalarc.problems.subjects import Scene
from causalarc.problems.viewing import in_the_worlds_frame
from causalarc.scms.certified import CertifiedSCM
from causalarc.scms.inference.beliefs import Belief, Unit, predict, restricted
from causalarc.scms.inference.ceilings import blind, learn, without_outputs
from causalarc.scms.inference.reading import Reading
from causalarc.scms.inference.skeleton import Skeleton, Values


class Ideal(Solver):
    """Weighs every rule and hidden value that fits what the problem shows, and gives the likeliest answers."""

    name = "ideal"
    access = "class"

    def evidence(self, problem: Problem) -> list[Example]:
        return list(problem.examples)

    def answers(self, skeleton: Skeleton, belief: Belief, question: Unit) -> dict[Values, float]:
        return predict(skeleton, belief, (question, 1))

    @in_the_worlds_frame
    def solve(self, problem: Problem, attempts: int) -> Solution:
        if problem.subject is not None:
            return self._label(problem)
        backstage, query = problem.backstage, problem.query
        assert backstage is not None
        world = backstage.world_class(**backstage.options)
        if not isinstance(world, CertifiedSCM):
            raise InputError(f"{self.name} needs certified worlds, such as the suite ladder; {world.name} is not one")
        if query is None:
            return Solution()
        units: list[Unit] = []
        for example in self.evidence(problem):
            view = Reading(world, example.input).view(example.output, example.do)
            units.append((*units.pop(), view) if example.rung == "L3" else (view,))
        skeleton, asked = world.skeleton(), Reading(world, query.input)
        factual = [Reading(world, query.factual.input).view(query.factual.output)] if query.factual else []
        belief = restricted(learn(skeleton, units), skeleton.drawn_rules)
        chances = self.answers(skeleton, belief, (*factual, asked.view(do=query.do)))
        # Rounded, so that the order among equal chances does not hang on floating-point noise.
        ranked = sorted(chances, key=lambda effect: (-round(chances[effect], 9), effect))[:attempts]
        return Solution([Attempt(asked.draw(e).tolist(), evidence={"chance": round(chances[e], 6)}) for e in ranked])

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

    def evidence(self, problem: Problem) -> list[Example]:
        return [example for example in problem.examples if problem.rung != "L2" or example.rung == "L1"]

    def answers(self, skeleton: Skeleton, belief: Belief, question: Unit) -> dict[Values, float]:
        return super().answers(skeleton, belief, without_outputs(question))


class IdealBlind(Ideal):
    """Sees every grid, but is not told the question's intervention."""

    name = "ideal-blind"

    def answers(self, skeleton: Skeleton, belief: Belief, question: Unit) -> dict[Values, float]:
        return blind(skeleton, belief, question) if question[-1].action else super().answers(skeleton, belief, question)
