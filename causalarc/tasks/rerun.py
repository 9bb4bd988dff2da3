"""From a record back to the world that made it."""

from causalarc.errors import InputError
from causalarc.scms.model import SCM
from causalarc.scms.registry import lookup
from causalarc.tasks.record import Task


def world_of(task: Task) -> SCM:
    """The task's world under the task's rule. Raises InputError where that world is not at hand."""
    if task.world is None:
        raise InputError("it does not come from a causal world")
    world_class = lookup(task.world.name)
    if world_class is None:
        raise InputError(f"the world {task.world.name!r} is not installed; name its file with --world-file")
    if world_class.version != task.world.version:
        raise InputError(
            f"it was made by version {task.world.version} of {task.world.name}, "
            f"and version {world_class.version} is installed"
        )
    return world_class(task.world.rule, **task.world.options)
