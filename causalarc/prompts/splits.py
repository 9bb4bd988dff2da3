"""Chooses tasks by the split that their dataset puts them in."""

from collections.abc import Iterable, Iterator, Sequence, Set
from typing import Protocol, runtime_checkable

from causalarc.errors import InputError, unknown
from causalarc.tasks.labelled import AnyTask, LabelTask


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
