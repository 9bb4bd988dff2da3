"""Chooses tasks by the split that their dataset puts them in."""

from collections.abc import Iterable, Iterator, Sequence

from causalarc.errors import InputError, unknown
from causalarc.tasks.labelled import AnyTask


def in_splits(tasks: Iterable[AnyTask], splits: Sequence[str], source: str) -> Iterator[AnyTask]:
    """With no splits, every task. The split `test` stands for `test_ff` too."""
    seen: set[str] = set()
    for task in tasks:
        split = str(task.tags.get("split", "")).lower()
        names = {split, split.partition("_")[0]} - {""}
        seen |= names
        if not splits or names.intersection(splits):
            yield task
    for name in sorted(set(splits) - seen):
        raise InputError(f"{source}: {unknown('split', name, sorted(seen)) if seen else 'it names no splits'}")
