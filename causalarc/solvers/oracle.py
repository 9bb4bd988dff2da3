"""Checks the pipeline by running the world again. It never sees the stored answer."""

from collections.abc import Sequence
from typing import Any

from causalarc.errors import InputError
from causalarc.grids.checks import Grid
from causalarc.problems.problem import Problem, Rerun
from causalarc.problems.programs import lookup_program
from causalarc.problems.solving import Solution, Solver, read_reply
from causalarc.problems.viewing import in_the_worlds_frame
from causalarc.scms.interventions import Intervention
from causalarc.scms.model import SCM


class Oracle(Solver):
    name = "oracle"
    access = "unit"

    @in_the_worlds_frame
    def solve(self, problem: Problem, attempts: int) -> Solution:
        backstage, query = problem.backstage, problem.query
        assert backstage is not None
        world = backstage.world_class(backstage.rule, **backstage.options)
        answer: Any
        if problem.form.name == "program":
            if not backstage.reruns:
                raise InputError("oracle cannot write a program: the task records no unit to rerun")
            answer = lookup_program(_rerun(world, backstage.reruns))
        elif problem.form.name == "logic" and (logic := world.logic(world.rule)):
            answer = {function["name"]: function["formula"] for function in logic["functions"]}
        elif query and backstage.unit is not None:
            changed = world.do(query.do) if query.do else world
            [(_, answer)] = changed.run(changed.draw_units([backstage.unit])).pairs()
        else:
            return Solution()
        # By way of text, so that the reader of replies is checked too.
        return Solution([read_reply(problem.form, problem.form.write(answer))])


def _rerun(world: SCM, reruns: Sequence[Rerun]) -> list[tuple[Grid, Grid]]:
    factual = world.run(world.draw_units([rerun.unit for rerun in reruns]))
    return world.counterfactual(factual, [rerun.do or Intervention() for rerun in reruns]).pairs()
