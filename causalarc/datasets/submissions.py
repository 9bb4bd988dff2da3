"""Reads predictions: Kaggle's JSON of 2024 onwards, its CSV of 2020, and ARC Prize's one file to a task."""

import csv
import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any, TypeAlias

from causalarc.datasets.documents import round_whole_numbers
from causalarc.datasets.tree import File, Tree
from causalarc.errors import InputError, brief

JSON_ATTEMPTS, CSV_ATTEMPTS = 2, 3
CSV_COLUMNS = ("output_id", "output")
Answers: TypeAlias = dict[int, Any]  # for one test input: each attempt by its place from 0, as it was given

_ATTEMPT = re.compile(r"attempt[ _]?(\d{1,6})", re.IGNORECASE)
_ROW_ID = re.compile(r"(.+)_(\d{1,6})", re.ASCII)
_BARRED = re.compile(r"\|(?:\d+\|)+", re.ASCII)
_SUFFIXES = (".json", ".csv", ".tsv")
_HEADER_WITHIN = 10  # lines
_WANTED = 'a submission is JSON like {"ID": [{"attempt_1": GRID, "attempt_2": GRID}]}, or CSV with output_id,output'


class _NoSubmissionError(InputError):
    """The file is sound, but holds something else."""


@dataclass
class Submission:
    """Several files make one submission. A bad attempt is kept, to be scored as wrong."""

    name: str
    tasks: dict[str, dict[int, Answers]] = field(default_factory=dict)  # by id, then by the test's place from 0
    attempts: int = CSV_ATTEMPTS  # the fewest that any of its formats allows
    passed_over: list[str] = field(default_factory=list)  # files in a folder that are not submissions
    _places: dict[tuple[str, int], str] = field(default_factory=dict)

    def add(self, task: str, test: int, answers: Answers, place: str) -> None:
        earlier = self.tasks.setdefault(task, {}).setdefault(test, answers)
        first = self._places.setdefault((task, test), place)
        if repr(earlier) != repr(answers):
            # Taking the better of two would flatter, and taking either would be a guess.
            raise InputError(
                f"{place}: task {brief(task)} already has other answers, in {first}; "
                "score each submission on its own, and combine the runs with `ensemble`"
            )


def read_submission(paths: Sequence[Path]) -> Submission:
    """Each path is a file, a folder or a zip."""
    trees = [Tree(path) for path in paths]
    submission = Submission(_name_of(trees))
    for tree in trees:
        files = [file for file in tree if tree.single or file.suffix in _SUFFIXES]
        before = len(submission.passed_over)
        for file in files:
            try:
                _read(file, submission)
            except _NoSubmissionError:
                if tree.single:
                    raise
                submission.passed_over.append(file.place)
        if len(submission.passed_over) - before == len(files):
            raise InputError(f"{tree.path}: it holds no submission; {_WANTED}")
    return submission


def _name_of(trees: Sequence[Tree]) -> str:
    """What tells it from others: the file's name, or the nearest folder that holds all the files."""
    if len(trees) == 1 and trees[0].single and trees[0].files[0].stem.lower() != "submission":
        return trees[0].files[0].stem
    folders = zip(*(file.folders for tree in trees for file in tree), strict=False)
    shared = "submission"
    for names in folders:
        if len(set(names)) > 1:
            break
        shared = names[0]
    return shared


def _read(file: File, submission: Submission) -> None:
    text = file.read_text()
    if text.lstrip().startswith(("{", "[", "version https://git-lfs")) or not text.strip():
        _read_json(file, text, submission)
        submission.attempts = JSON_ATTEMPTS
    elif not _read_csv(file, text, submission):
        if file.suffix == ".json":
            file.json()  # for the place of the fault
        raise _NoSubmissionError(f"{file.place}: not a submission; {_WANTED}")


def _read_json(file: File, text: str, submission: Submission) -> None:
    try:
        # Python writes NaN, which spoils only its own attempt; and a task that is given twice must be noticed.
        document = json.loads(text, object_pairs_hook=_Pairs)
        text.encode()
    except (ValueError, RecursionError):
        file.json()
        raise InputError(f"{file.place}: not valid JSON") from None
    if isinstance(document, _Pairs) and not _attempts_in(document):
        tasks = document.pairs
    else:
        own_ids = [name for entry in _as_list(document) for name in _stated(entry, "task_id") if isinstance(name, str)]
        if len(set(own_ids)) > 1:
            raise InputError(f"{file.place}: its attempts name several tasks; give each task a file of its own")
        tasks = [(own_ids[0] if own_ids else file.stem, document)]
    entries = [
        (name, test, _answers_in(entry), entry)
        for name, given in tasks
        for test, entry in _by_test(_as_list(given), f"{file.place}, task {brief(name)}")
    ]
    if tasks and not any(answers for _, _, answers, _ in entries):
        raise _NoSubmissionError(f"{file.place}: not a submission, since it has no attempt_1; {_WANTED}")
    for name in (name for name, _, answers, _ in entries if -1 in answers):
        raise InputError(f"{file.place}, task {brief(name)}: it has an attempt_0, but attempts are numbered from 1")
    for name, _ in tasks:
        submission.tasks.setdefault(_tidy(name), {})
    for name, test, answers, entry in entries:
        bare = {} if isinstance(entry, _Pairs) and not entry.pairs else {0: "an entry with no attempt_1"}
        submission.add(_tidy(name), test, answers or bare, file.place)


@dataclass(frozen=True)
class _Pairs:
    """A JSON object, with any key that it repeats."""

    pairs: list[tuple[str, Any]]


def _tidy(name: str) -> str:
    return name.strip().encode(errors="replace").decode()


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _field(value: Any, key: str, default: Any = None) -> Any:
    return dict(value.pairs).get(key, default) if isinstance(value, _Pairs) else default


def _attempts_in(entry: Any) -> dict[int, Any]:
    """The key decides which attempt is the first, not the order in the file."""
    pairs = entry.pairs if isinstance(entry, _Pairs) else ()
    return {int(named[1]) - 1: value for key, value in pairs if (named := _ATTEMPT.fullmatch(key.strip()))}


def _stated(entry: Any, key: str) -> list[Any]:
    """What the metadata of an entry's attempts says, in ARC Prize's files."""
    values = (_field(_field(attempt, "metadata"), key) for attempt in _attempts_in(entry).values())
    return [value for value in values if value is not None]


def _by_test(entries: list[Any], place: str) -> list[tuple[int, Any]]:
    """An entry answers the test that its `pair_index` names, since others may be left out; or that of its place."""
    stated = [_stated(entry, "pair_index") for entry in entries]
    if not any(stated):
        return list(enumerate(entries))
    found = []
    for position, (entry, tests) in enumerate(zip(entries, stated, strict=True)):
        if any(test != tests[0] or type(test) not in (int, float) or test < 0 or test % 1 for test in tests):
            raise InputError(f"{place}, entry {position}: its attempts must have one pair_index, a whole number from 0")
        # An entry of nulls has nowhere to say which test it is for.
        if tests or any(attempt is not None for attempt in _attempts_in(entry).values()):
            found.append((int(tests[0]) if tests else position, entry))
    return found


def _answers_in(entry: Any) -> Answers:
    answers = {slot: _field(attempt, "answer", attempt) for slot, attempt in _attempts_in(entry).items()}
    for value in answers.values():
        round_whole_numbers(value)
    return dict(sorted(answers.items()))


def _read_csv(file: File, text: str, submission: Submission) -> bool:
    """Whether it is the CSV at all. A spreadsheet may have changed its separator, or put a title above it."""
    lines = text.split("\n")
    for delimiter in ",;\t":
        rows = _rows(file, lines, delimiter)
        for _, header in islice(rows, _HEADER_WITHIN):
            names = [cell.lower().replace(" ", "_") for cell in header]
            if all(column in names for column in CSV_COLUMNS):
                columns = [names.index(column) for column in CSV_COLUMNS]
                for place, row in rows:
                    if row != header:  # files that were joined end to end
                        _add_row([row[at] if at < len(row) else "" for at in columns], place, submission)
                return True
    return False


def _rows(file: File, lines: Sequence[str], delimiter: str) -> Iterator[tuple[str, list[str]]]:
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    try:
        for row in reader:
            if any(cells := [cell.strip().removeprefix("\ufeff") for cell in row]):
                yield f"{file.place}, line {reader.line_num}", cells
    except csv.Error as error:
        raise InputError(f"{file.place}, line {reader.line_num}: {error}") from None


def _add_row(cells: Sequence[str], place: str, submission: Submission) -> None:
    name, output = cells
    if not (parts := _ROW_ID.fullmatch(name)):
        raise InputError(f"{place}: the output_id {brief(name)} is not a task's id, _ and the test's index from 0")
    answers = {
        slot: [list(map(int, row)) for row in word.strip("|").split("|")] if _BARRED.fullmatch(word) else word
        for slot, word in enumerate(output.split())
    }
    submission.add(parts[1], int(parts[2]), answers, place)
