"""Opens the lab of a task, with a default number of experiments."""

from functools import cache

from causalarc.errors import InputError, WorldError
from causalarc.grids.views import UPRIGHT
from causalarc.lab.environment import Lab, checked_terms
from causalarc.lab.experimenters import by_information
from causalarc.scms.certified import CertifiedSCM
from causalarc.scms.inference.interface import Inference
from causalarc.scms.keyed import key_of
from causalarc.tasks.record import Task
from causalarc.tasks.rerun import world_of
from causalarc.tasks.viewing import view_of

_TRIALS, _LONGEST = 40, 60
_UNMEASURED = 12


def lab_of(task: Task, experiments: int | None = None, up_to: str = "L3", replicate: int = 0) -> Lab:
    """The task's world and rule, with none of its demos. Each replicate has other cases."""
    budget, reach = checked_terms(experiments, up_to)
    world = world_of(task) if task.world and view_of(task) == UPRIGHT else None
    if not isinstance(world, CertifiedSCM):
        raise InputError(f"{task.id}: a lab needs an unturned task of a certified world, such as the suite circuit")
    units = [pair.unit or "0" for pair in (*task.test, *task.questions)]
    key = key_of("lab", world.name, world.rule, units, replicate)
    return Lab(world, key, _default_budget(world) if budget is None else budget, reach, {int(u, 16) for u in units})


def _default_budget(world: CertifiedSCM) -> int:
    """Just enough for the ideal experimenter, so that the choice of experiments matters."""
    stated = world.experiments()
    return _measured(world.inference()) if stated is None else stated


def _needed(inference: Inference, trial: int) -> int:
    """The experiments after which the ideal experimenter has nothing more to learn of a rule drawn for the purpose."""
    world = inference.world.seeded(trial)
    assert isinstance(world, CertifiedSCM)
    lab = Lab(world, key_of("budget", trial), _LONGEST)
    by_information(lab, inference)
    return len(lab.experiments)


@cache
def _measured(inference: Inference) -> int:
    """Enough for all trials but one. It depends on the world's options, and never on a task's rule."""
    try:
        return max(1, sorted(_needed(inference, trial) for trial in range(_TRIALS))[-2])
    except WorldError:  # its own inference cannot weigh experiments
        return _UNMEASURED
