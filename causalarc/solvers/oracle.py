"""Checks the pipeline by running the world again. It never sees the stored answer."""

from causalarc.problems.problem import Problem
from causalarc.problems.solving import Solution, Solver, read_reply


class Oracle(Solver):
    name = "oracle"
    access = "unit"

    def solve(self, problem: Problem, attempts: int) -> Solution:
        backstage, query = problem.backstage, problem.query
        assert backstage is not None
        world = backstage.world_class(backstage.rule, **backstage.options)
        if query is None or backstage.unit is None:
            return Solution()
        if query.do:
            world = world.do(query.do)
        [(_, output)] = world.run(world.draw_units([backstage.unit])).pairs()
        # By way of text, so that the reader of replies is checked too.
        return Solution([read_reply(problem.form, problem.form.write(output))])
