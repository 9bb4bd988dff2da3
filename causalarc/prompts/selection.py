"""Chooses tasks by their dataset's splits, and finds the options that vary among those chosen."""

from collections.abc import Iterable, Iterator, Sequence, Set
from functools import cached_property
from typing import Any, Protocol, runtime_checkable

from causalarc.errors import InputError, unknown
from causalarc.tasks.labelled import AnyTask, LabelTask
from causalarc.tasks.record import RESERVED_TAGS, Task


@runtime_checkable
class _WithOverlappingSplits(Protocol):
    def favoring(self, splits: Set[str]) -> Iterable[AnyTask]: ...


def in_splits(
    tasks: Iterable[AnyTask], splits: Sequence[str], source: str, limit: int | None = None
) -> Iterator[AnyTask]:
    """The first `limit` tasks of these splits, or of all. In Bongard-LOGO, `test` stands for `test_ff` and the like.

    Reading goes on past the limit until every split has been met, so that a misspelt one is always refused.
    """
    wanted = {name.lower() for name in ([splits] if isinstance(splits, str) else splits)}
    seen: set[str] = set()
    taken = 0
    for task in tasks.favoring(wanted) if isinstance(tasks, _WithOverlappingSplits) else tasks:
        split = str(task.tags.get("split", "")).lower()
        names = {split, split.partition("_")[0] if isinstance(task, LabelTask) else ""} - {""}
        seen |= names
        if (not wanted or names & wanted) and taken != limit:
            taken += 1
            yield task
        if taken == limit and wanted <= seen:
            return
    for name in sorted(wanted - seen):
        raise InputError(f"{source}: {unknown('split', name, sorted(seen)) if seen else 'it names no splits'}")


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
