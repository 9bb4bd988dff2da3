"""Names the causal mistake behind a wrong answer to a stored question, from the task's true world."""

from causalarc.errors import InputError
from causalarc.grids.checks import Grid, grid_fault
from causalarc.scms.certified import CertifiedSCM
from causalarc.scms.inference.mistakes import OTHER, Diagnosis, FaultyReasoners
from causalarc.tasks.certificates import unit_of
from causalarc.tasks.record import Intervened, Task
from causalarc.tasks.rerun import world_of
from causalarc.tasks.viewing import view_of


def diagnosis_of(task: Task, pair: Intervened, answer: Grid) -> Diagnosis:
    """`answer` is turned and coloured as the task is. Raises InputError where the world is not at hand."""
    world, back = world_of(task), view_of(task).inverse
    if not isinstance(world, CertifiedSCM) or pair.unit is None:
        raise InputError("the question is not one of a certified world")
    if grid_fault(answer):
        return Diagnosis({}, {OTHER: 1.0})
    question = [
        seen._replace(input=back.grid(seen.input), output=back.grid(seen.output))  # type: ignore[arg-type]
        for seen in unit_of(pair)
    ]
    return FaultyReasoners(world, question, int(pair.unit, 16)).diagnose(back.grid(answer))
