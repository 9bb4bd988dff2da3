"""Opens the lab of a task."""

from causalarc.errors import InputError
from causalarc.grids.views import UPRIGHT
from causalarc.lab.budgets import default_budget
from causalarc.lab.environment import Lab, checked_terms
from causalarc.scms.certified import CertifiedSCM
from causalarc.scms.keyed import key_of
from causalarc.tasks.record import Task
from causalarc.tasks.rerun import world_of
from causalarc.tasks.viewing import view_of


def lab_of(task: Task, experiments: int | None = None, up_to: str = "L3", replicate: int = 0) -> Lab:
    """The task's world and rule, with none of its demos. Each replicate has other cases."""
    budget, reach = checked_terms(experiments, up_to)
    world = world_of(task) if task.world and view_of(task) == UPRIGHT else None
    if not isinstance(world, CertifiedSCM):
        raise InputError(f"{task.id}: a lab needs an unturned task of a certified world, such as the suite circuit")
    units = [pair.unit or "0" for pair in (*task.test, *task.questions)]
    key = key_of("lab", world.name, world.rule, units, replicate)
    return Lab(world, key, default_budget(world) if budget is None else budget, reach, {int(u, 16) for u in units})
