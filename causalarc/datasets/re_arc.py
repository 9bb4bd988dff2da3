"""Reads RE-ARC, whose files are bare lists of pairs that follow one rule."""

from collections.abc import Iterator, Sequence
from typing import Any

from causalarc.datasets.documents import first_value, items, round_whole_numbers
from causalarc.datasets.loader import Entry, Loader
from causalarc.datasets.records import arc_entry
from causalarc.datasets.tree import File
from causalarc.errors import InputError
from causalarc.grids.checks import DATASET_LIMITS, MAX_SIDE, grid_fault


class ReArcLoader(Loader):
    """Cuts each list, from its start, into at most `tasks` tasks. No input is used twice."""

    format = "re-arc"

    def __init__(self, demos: int = 4, queries: int = 1, tasks: int = 1) -> None:
        if min(demos, queries, tasks) < 1:
            raise InputError("demos, queries and tasks must each be at least 1")
        self.demos, self.queries, self.tasks = demos, queries, tasks

    def claims(self, file: File) -> bool:
        pairs = items(file.peek(), dict)
        return any(isinstance(pair.get(side), list) for pair in pairs for side in ("input", "output"))

    def accompanies(self, file: File) -> bool:
        first = first_value(file.peek()) if file.stem.lower() == "metadata" else None
        return isinstance(first, dict) and "n_generations" in first

    def entries(self, files: Sequence[File]) -> Iterator[Entry]:
        for file in files:
            try:
                yield from self._tasks_of(file)
            except InputError as error:
                yield Entry(file.place, fault=str(error))

    def _tasks_of(self, file: File) -> Iterator[Entry]:
        usable: dict[str, dict[str, Any]] = {}
        oversize, faults = 0, []
        for position, pair in enumerate(file.json()):
            if not isinstance(pair, dict) or not {"input", "output"} <= pair.keys():
                faults.append(f"pair {position}: a pair is an object with the keys input and output")
                continue
            grids = {side: pair[side] for side in ("input", "output")}
            broken = {side: fault for side, grid in grids.items() if (fault := _fault(grid))}
            if not broken:
                usable.setdefault(str(grids["input"]), grids | {"position": position})
            elif not any(grid_fault(grids[side], DATASET_LIMITS) for side in broken):
                oversize += 1
            else:
                faults += [f"pair {position}, {side}: {fault}" for side, fault in broken.items()]
        yield from (Entry(file.place, fault=f"{file.place}: {fault}") for fault in faults)
        if oversize:
            yield Entry(file.place, notices=(f"{file.place}: {oversize} pairs have a side over {MAX_SIDE}; left out.",))

        pairs = list(usable.values())
        demos = min(self.demos, len(pairs) - self.queries)
        if demos < 1:
            need = f"a list of pairs needs {self.queries + 1} with legal grids and different inputs"
            raise InputError(f"{file.place}: not a task: {need}")
        size = demos + self.queries
        note = (
            "RE-ARC has no tasks of its own. They are cut from the start of each list, in order: "
            f"up to {self.demos} demonstrations, then {self.queries} to answer."
        )
        for count in range(min(self.tasks, len(pairs) // size)):
            own = pairs[count * size : (count + 1) * size]
            name = f"{file.stem}-{count}" if self.tasks > 1 else file.stem
            task, tags = {"train": own[:demos], "test": own[demos:]}, {"rule": file.stem, "note": note}
            yield arc_entry(task, file.place, name, tags, self.format)


def _fault(grid: Any) -> str | None:
    fault = grid_fault(grid)
    return grid_fault(grid) if fault and round_whole_numbers(grid) else fault
