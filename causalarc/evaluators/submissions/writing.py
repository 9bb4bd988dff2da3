"""Writes a run's attempts as a submission for Kaggle: the JSON of 2024 onwards, or the CSV of 2020."""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass
from io import StringIO
from itertools import groupby
from pathlib import Path
from typing import IO

import orjson

from causalarc.datasets.submissions import CSV_ATTEMPTS, CSV_COLUMNS, JSON_ATTEMPTS
from causalarc.errors import InputError, brief
from causalarc.evaluators.records import PROBLEMS
from causalarc.evaluators.runs import Run
from causalarc.files import atomic_write
from causalarc.grids.checks import DATASET_LIMITS, Grid, grid_fault
from causalarc.questions.registry import logged_type

FILLER = [[0, 0], [0, 0]]  # as in Kaggle's sample


@dataclass
class Written:
    attempts: int
    grids: int = 0
    unanswered: int = 0  # test inputs that got only the filler
    left_out: int = 0  # problems that are not test inputs


def index_of_test(problem: str, task: str) -> int:
    """Which of its task's test inputs a problem of the setting `ar` asks about."""
    if not (found := re.match(r":ar(\d+):", problem.removeprefix(task))):
        raise InputError(f"the problem {brief(problem, 100)} does not name a test of its task")
    return int(found[1])


def write_submission(run: Run, out: Path, overwrite: bool = False) -> Written:
    """Every id gets every attempt. The attempts keep their order, so no verdict has a say in what is written."""
    if out.suffix.lower() not in (".json", ".csv"):
        raise InputError(f"{out}: the name must end in .json, or in .csv for the format of 2020")
    if out.resolve().parent == run.path.resolve() and out.name.lower() == "run.json":
        raise InputError(f"{out}: it is part of the run; write to another file")
    as_csv = out.suffix.lower() == ".csv"
    written = Written(CSV_ATTEMPTS if as_csv else JSON_ATTEMPTS)
    with atomic_write(out, overwrite) as file:
        (_write_csv if as_csv else _write_json)(_entries(run, written, as_csv), file)
        if not written.grids:
            raise InputError(f"{run.path}: a submission answers test inputs, and this run has none (the setting ar)")
    return written


def _entries(run: Run, written: Written, digits_only: bool) -> Iterator[tuple[str, int, list[Grid]]]:
    """A gap is filled with another attempt if there is one, since a filler could be right by luck."""
    due = ("", 0)
    for asked, result in run.records():
        if not logged_type(asked.setting).arc_test:
            written.left_out += 1
            continue
        task, test = asked.task_id, index_of_test(asked.id, asked.task_id)
        if test != (due[1] if task == due[0] else 0):
            raise InputError(
                f"{run.path / PROBLEMS}: it asks about a test input twice; use one --demos and one replicate"
            )
        due = (task, test + 1)
        values = [attempt.value for attempt in result.attempts[: written.attempts]]
        grids = [None if digits_only and grid_fault(value, DATASET_LIMITS) else value for value in values]
        spare = next(filter(None, grids), None)
        written.grids += 1
        written.unanswered += spare is None
        yield task, test, [grid or spare or FILLER for grid in grids + [None] * (written.attempts - len(grids))]


def _write_json(entries: Iterator[tuple[str, int, list[Grid]]], file: IO[bytes]) -> None:
    file.write(b"{")
    for place, (task, tests) in enumerate(groupby(entries, lambda entry: entry[0])):
        listed = [{f"attempt_{number}": grid for number, grid in enumerate(grids, 1)} for _, _, grids in tests]
        file.write(b"," * bool(place) + b"\n" + orjson.dumps(task) + b": " + orjson.dumps(listed))
    file.write(b"\n}\n")


def _write_csv(entries: Iterator[tuple[str, int, list[Grid]]], file: IO[bytes]) -> None:
    file.write(_csv_line(*CSV_COLUMNS))
    for task, test, grids in entries:
        if task.lstrip().startswith(("=", "+", "-", "@")):
            raise InputError(f"a spreadsheet would run the id {brief(task)} as a formula; write JSON instead")
        barred = ("|" + "".join("".join(map(str, row)) + "|" for row in grid) for grid in grids)
        file.write(_csv_line(f"{task}_{test}", " ".join(barred)))


def _csv_line(*cells: str) -> bytes:
    line = StringIO()
    csv.writer(line, lineterminator="\n").writerow(cells)
    return line.getvalue().encode()
