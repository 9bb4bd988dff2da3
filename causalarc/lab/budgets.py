"""The default number of experiments: just enough for the ideal experimenter, so that the choice of them matters."""

from functools import cache

from causalarc.errors import WorldError
from causalarc.lab.environment import Lab
from causalarc.lab.experimenters import by_information
from causalarc.scms.certified import CertifiedSCM
from causalarc.scms.inference.interface import Inference
from causalarc.scms.keyed import key_of

_TRIALS, _LONGEST = 40, 60
_UNMEASURED = 12


def default_budget(world: CertifiedSCM) -> int:
    stated = world.experiments()
    return _measured(world.inference()) if stated is None else stated


def needed(inference: Inference, trial: int) -> int:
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
        return max(1, sorted(needed(inference, trial) for trial in range(_TRIALS))[-2])
    except WorldError:  # its own inference cannot weigh experiments
        return _UNMEASURED
