"""Chooses tasks by the split that their dataset puts them in."""

from collections.abc import Iterable, Iterator, Sequence

from causalarc.errors import InputError, unknown
from causalarc.tasks.labelled import AnyTask, LabelTask


def in_splits(tasks: Iterable[AnyTask], splits: Sequence[str], source: str) -> Iterator[AnyTask]:
    """With no splits, every task. In Bongard-LOGO, `test` stands for `test_ff` and the others too."""
    wanted = {name.lower() for name in ([splits] if isinstance(splits, str) else splits)}
    seen: set[str] = set()
    for task in tasks:
        split = str(task.tags.get("split", "")).lower()
        names = {split, split.partition("_")[0] if isinstance(task, LabelTask) else ""} - {""}
        seen |= names
        if not wanted or names & wanted:
            yield task
    for name in sorted(wanted - seen):
        raise InputError(f"{source}: {unknown('split', name, sorted(seen)) if seen else 'it names no splits'}")
