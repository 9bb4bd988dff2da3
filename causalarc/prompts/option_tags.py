"""The options that tasks were made with, as tags to group scores by."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any

from causalarc.tasks.labelled import AnyTask
from causalarc.tasks.record import RESERVED_TAGS, Task

_ALWAYS = ("size", "level")
# Records use these names for something else, so the tag of such an option is `option_NAME`.
_TAKEN = (*RESERVED_TAGS, "demos", "kind", "note", "query", "rule", "rung", "setting", "theme", "world")


class OptionTags:
    """Each option that varies among the tasks of one world. Tasks that can be read only once show none to vary."""

    def __init__(self, tasks: Iterable[AnyTask], chosen: Iterator[AnyTask]) -> None:
        self._chosen = iter(()) if isinstance(tasks, Iterator) else chosen

    @cached_property
    def _varying(self) -> set[str]:
        first: dict[tuple[str, ...], Any] = {}
        varying = set(_ALWAYS)
        for task in self._chosen:
            if not (isinstance(task, Task) and task.world):
                continue
            # The number of demos may follow from the level, and would then tell nothing more.
            alike = task.world.name, repr(sorted(task.world.options.items()))
            for group, options in (
                (alike[:1], task.world.options),
                (alike, task.origin.options if task.origin else {}),
            ):
                varying.update(name for name, own in options.items() if first.setdefault((*group, name), own) != own)
        return varying

    def of(self, task: AnyTask) -> dict[str, Any]:
        if not (isinstance(task, Task) and task.world):
            return {}
        options = task.world.options | (task.origin.options if task.origin else {})
        varying = [name for name in options if name in self._varying]
        return {f"option_{name}" if name in _TAKEN else name: options[name] for name in varying}
