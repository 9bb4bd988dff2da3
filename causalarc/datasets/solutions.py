"""Reads files that hold only answers, `{id: [grid, ...]}`. Predictions can be scored against them, but nothing run."""

from pathlib import Path
from typing import Any

from causalarc.datasets.cells import round_whole_numbers
from causalarc.datasets.documents import by_id
from causalarc.datasets.tree import File, Tree
from causalarc.errors import InputError, brief
from causalarc.grids.checks import Grid, grid_fault
from causalarc.problems.reading.notations import as_grid


def read_solutions(path: Path) -> dict[str, list[Grid]] | None:
    """Each task's test outputs, or None unless every JSON file at the path is a solutions file."""
    tree = Tree(path)
    files = [file for file in tree if tree.single or file.suffix in (".json", ".jsonl")]
    readable = (begun for file in files if (begun := file.peek()) is not None)
    if not _are_solutions(next(readable, None)) or not all(map(_are_solutions, readable)):
        return None
    solutions: dict[str, list[Grid]] = {}
    places: dict[str, File] = {}
    for file in files:
        document = by_id(file)
        if not isinstance(document, dict):
            raise InputError(f"{file.place}: a solutions file is a JSON object from each task's id to a list of grids")
        for name, grids in document.items():
            if places.setdefault(name, file) != file:
                raise InputError(f"{file.place}: the id {brief(name)} is already used in {places[name].place}")
            solutions[name] = _checked(grids, f"{file.place}, task {name[:100]}")
    return solutions


def _are_solutions(document: Any) -> bool:
    first = next(iter(document.values()), None) if isinstance(document, dict) else None
    return isinstance(first, list) and bool(first) and isinstance(first[0], list) and "train" not in document


def _checked(grids: Any, place: str) -> list[Grid]:
    """ARC's limits are not applied: the published CausalARC answers break them."""
    if not isinstance(grids, list) or not grids:
        raise InputError(f"{place}: it must have a list of grids, one for each test input")
    for index, grid in enumerate(grids):
        round_whole_numbers(grid)
        if as_grid(grid) is None:
            raise InputError(f"{place}, test {index}: {grid_fault(grid)}")
    return grids
