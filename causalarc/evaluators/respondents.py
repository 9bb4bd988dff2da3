"""Where solutions come from: a solver, or a file of replies that were made elsewhere."""

from collections.abc import Callable
from dataclasses import dataclass

from causalarc.errors import InputError
from causalarc.evaluators.records import SolverRecord
from causalarc.problems.solving import Solution, Solver
from causalarc.prompts.cases import Case


@dataclass(frozen=True)
class Respondent:
    record: SolverRecord
    respond: Callable[[Case, int], Solution]
    close: Callable[[], None] = lambda: None
    check: Callable[[Case], None] = lambda case: None


def respondent_of(solver: Solver) -> Respondent:
    """This is the wall: of a case, the solver is handed only a copy of the problem."""

    def respond(case: Case, attempts: int) -> Solution:
        try:
            problem = case.problem_with(solver.access)
            return solver.solve(problem if solver.read_only else problem.copy(), attempts)
        except InputError:
            raise
        except Exception as error:
            return Solution(error=f"{type(error).__name__}: {error}")

    record = SolverRecord(name=solver.name, access=solver.access, sampled=solver.sampled, settings=solver.settings())
    return Respondent(record, respond, solver.close, lambda case: solver.check(case.problem_with(solver.access)))
