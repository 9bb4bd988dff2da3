"""Reads files that map ids to tasks: Kaggle's challenges with their solutions, and arckit's splits."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from causalarc.datasets.documents import (
    by_id,
    documents,
    first_value,
    has_pairs,
    items,
    looks_like_a_grid,
    round_whole_numbers,
    values_of,
)
from causalarc.datasets.loader import Entry, Loader
from causalarc.datasets.records import (
    NOT_A_TASK,
    arc_entry,
    is_a_task,
    lacks_outputs,
    left_out,
    unanswered,
    unwrapped,
)
from causalarc.datasets.tree import File, Tree
from causalarc.errors import InputError, brief
from causalarc.grids.checks import DATASET_LIMITS, PUBLISHED_LIMITS, Grid, grid_fault
from causalarc.problems.reading.notations import as_grid

_CHALLENGES = re.compile("challenges", re.IGNORECASE)
_SPLIT = re.compile(r"(?:^|[_-])([a-z]+)[_-]challenges", re.IGNORECASE)


def holds_answers(file: File) -> bool:
    """Whether it is a solutions file or a submission."""
    value = file.peek()
    first = first_value(first_value(value)) if isinstance(value, dict) else None
    return looks_like_a_grid(first) or (isinstance(first, dict) and "attempt_1" in first)


class KaggleLoader(Loader):
    format = "kaggle"

    def claims(self, file: File) -> bool:
        value = file.peek()
        if not isinstance(value, dict) or is_a_task(value):
            return False
        tasks = sum(map(has_pairs, value.values()))
        return tasks > 1 or (tasks == 1 and not _is_one_wrapped_task(file))

    def accompanies(self, file: File) -> bool:
        return holds_answers(file)

    def entries(self, files: Sequence[File]) -> Iterator[Entry]:
        answered = [file for file in files if len(files) > 1 and _is_answered(file)]
        for file in files:
            if answered and file not in answered:
                yield left_out(file.place)
                continue
            split = _SPLIT.search(file.stem)
            try:
                yield from _joined(file, {"split": split[1].lower() if split else file.stem} if len(files) > 1 else {})
            except InputError as error:
                yield Entry(file.place, fault=str(error))


class SplitsLoader(Loader):
    """`{SPLIT: {ID: TASK}}`"""

    format = "arckit"

    def claims(self, file: File) -> bool:
        splits = values_of(file.peek(), dict)
        return not any(map(has_pairs, splits)) and any(has_pairs(task) for split in splits for task in split.values())

    def entries(self, files: Sequence[File]) -> Iterator[Entry]:
        for file in files:
            try:
                yield from self._of_splits(file.place, by_id(file, in_splits=True))
            except InputError as error:
                yield Entry(file.place, fault=str(error))

    def _of_splits(self, file: str, document: dict[str, Any]) -> Iterator[Entry]:
        # Other keys, such as a version, hold no tasks.
        splits = {name: part for name, part in document.items() if any(map(is_a_task, values_of(part, dict)))}
        answered = [name for name, tasks in splits.items() if _has_outputs(tasks)]
        for split, tasks in sorted(splits.items()):
            if answered and split not in answered:
                yield Entry(file, notices=(f"{file}: the split {brief(split)} has no test outputs; passed over.",))
                continue
            for name, task in sorted(tasks.items()):
                place = f"{file}, split {split}, task {name}"
                if not is_a_task(task):
                    yield Entry(place, self.format, fault=f"{place}: {NOT_A_TASK}")
                    continue
                entry = arc_entry(task, place, name, {"split": split}, self.format)
                if not answered and lacks_outputs(entry):
                    entry = unanswered(entry, f"{file}: its tests have no outputs")
                copies = (other for other in answered or splits if other < split and splits[other].get(name) == task)
                entry = replace(entry, copy_in=tuple(copies))
                yield entry


def _is_one_wrapped_task(file: File) -> bool:
    """Such a file is read like the plain task files that it lies among."""
    if _CHALLENGES.search(file.stem):
        return False
    try:
        document = by_id(file)
    except InputError:
        return next(documents(file)).ordinal is not None  # JSON Lines
    wrapped = unwrapped(document)[1] is not document
    return wrapped and (_has_outputs(document) or _solutions_for(file, document) is None)


def _solutions_for(file: File, challenges: dict[str, Any]) -> File | None:
    """By name; or, where the files were renamed, the only one beside it that answers just these ids."""
    if _CHALLENGES.search(file.stem):
        named = file.near(_CHALLENGES.sub("solutions", file.stem) + file.suffix)
        if named:
            return named
    shaped = [
        other
        for other in file.siblings()
        if other.suffix == ".json" and isinstance(value := other.peek(), dict)
        if looks_like_a_grid(first_value(first_value(value))) and next(iter(value)) in challenges
    ]
    fitting = [other for other in shaped if other.json().keys() == challenges.keys()]
    if len(fitting) > 1:
        raise InputError(f"{file.place}: both {fitting[0].place} and {fitting[1].place} could be its solutions")
    return fitting[0] if fitting else None


def _has_outputs(challenges: dict[str, Any]) -> bool:
    tasks = items(list(challenges.values()), dict)
    return any("output" in pair for task in tasks for pair in items(task.get("test"), dict))


def _is_answered(file: File) -> bool:
    try:
        challenges = file.json()
        return _has_outputs(challenges) or _solutions_for(file, challenges) is not None
    except InputError:
        return True  # so that it is read, and its fault is reported


def _joined(file: File, tags: dict[str, str]) -> Iterator[Entry]:
    challenges = {name: unwrapped(task)[1] for name, task in by_id(file).items()}
    whole = _has_outputs(challenges)
    other = None if whole else _solutions_for(file, challenges)
    solutions = by_id(other) if other else {}
    if other and not isinstance(solutions, dict):
        raise InputError(f"{other.place}: not a solutions file, which maps each id to a list of grids")
    for name, task in sorted(challenges.items()):  # the order of keys must not change a fingerprint
        place = f"{file.place}, task {name}"
        if not is_a_task(task):
            yield Entry(place, "kaggle", fault=f"{place}: {NOT_A_TASK}")
        elif other and (fault := _answer(task, solutions.get(name))):
            yield Entry(place, "kaggle", fault=f"{other.place}, task {name}: {fault}")
        else:
            entry = arc_entry(task, place, name, tags, "kaggle")
            hidden = not whole and lacks_outputs(entry)
            yield unanswered(entry, f"{file.place}: no solutions file is beside it") if hidden else entry
    if other and (extra := [name for name in solutions if name not in challenges]):
        notice = f"{other.place}: {len(extra)} of its ids, such as {brief(extra[0])}, are not in {file.place}."
        yield Entry(other.place, notices=(notice,))


def _answer(task: dict[str, Any], grids: Any) -> str | None:
    """Give each test its output, or say why that cannot be done."""
    tests = items(task.get("test"), dict)
    if not isinstance(grids, list):
        return "it has no solution" if grids is None else "its solution must be a list of grids"
    if len(grids) != len(tests):
        return f"it has {len(grids)} solutions for {len(tests)} test inputs"
    for index, (pair, grid) in enumerate(zip(tests, grids, strict=True)):
        round_whole_numbers(grid)
        if fault := grid_fault(grid, DATASET_LIMITS):
            return f"solution {index}: {fault}"
        pair["output"] = grid
    return None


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
            raise InputError(f"{place}, test {index}: {grid_fault(grid, PUBLISHED_LIMITS)}")
    return grids
