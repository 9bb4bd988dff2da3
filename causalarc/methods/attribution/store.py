"""The labels that a run's folder keeps. Each is tied to the result that it was made on."""

from collections.abc import Iterable
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from typing import Any, Final, Literal, TypeVar

import orjson
from pydantic import BaseModel, ValidationError

from causalarc.errors import InputError, brief, invalid
from causalarc.evaluators.records import Asked, ProblemResult, Usage
from causalarc.evaluators.runs import Run
from causalarc.files import atomic_write, json_line, parse_json, read_lines
from causalarc.methods.attribution.traces import descriptions_in
from causalarc.models.costs import Price

FORMAT: Final = "causalarc-attribution/1"
FOLDER = "attribution"
M = TypeVar("M", bound=BaseModel)


class Heading(BaseModel):
    """The first line of a file of labels."""

    format: Literal["causalarc-attribution/1"] = FORMAT
    judge: dict[str, Any] = {}  # its name, and all that changes its verdicts
    prices: dict[str, Price] = {}


class StoredLabel(BaseModel):
    """A problem of the sample. It has no label if it needs none, or has not been given one yet."""

    id: str
    key: str
    label: Literal["demo", "inductive", "test", "deductive", "unclear", "unusable"] | None = None
    note: str = ""
    by: str = ""
    usage: Usage = {}


@dataclass
class Stored:
    heading: Heading
    entries: dict[str, StoredLabel]


def key_of(asked: Asked, result: ProblemResult) -> str:
    """Changes with anything that a labeller reads. It starts with a letter, or a spreadsheet might round it."""
    attempts = [[one.verdict, one.value, one.reply, one.evidence.get("reasoning")] for one in result.attempts]
    seen = [asked.id, asked.messages, asked.expected, result.verdict, attempts, descriptions_in(result)]
    return "k" + sha256(orjson.dumps(seen, option=orjson.OPT_SORT_KEYS)).hexdigest()[:16]


def path_of(run: Run, method: str) -> Path:
    return run.path / FOLDER / f"{method}.jsonl"


def load(run: Run, method: str) -> Stored | None:
    path = path_of(run, method)
    if not path.exists():
        return None
    rows = ((f"{path}, line {number}", parse_json(line, path, number)) for number, line in read_lines(path))
    place, first = next(rows, (str(path), None))
    if (found := first.get("format") if isinstance(first, dict) else None) != FORMAT:
        raise InputError(f"{place}: its format is {brief(found)}, and this release reads {FORMAT}")
    entries = (_parsed(StoredLabel, *row) for row in rows)
    return Stored(_parsed(Heading, place, first), {entry.id: entry for entry in entries})


def still_true(run: Run, stored: Stored | None) -> dict[str, StoredLabel]:
    """The entries that were made on the results as they are now."""
    entries = stored.entries if stored else {}
    records = (record for record in (run.records() if entries else ()) if record[0].id in entries)
    return {asked.id: entries[asked.id] for asked, result in records if entries[asked.id].key == key_of(asked, result)}


def save(run: Run, method: str, heading: Heading, entries: Iterable[StoredLabel]) -> None:
    with atomic_write(path_of(run, method), overwrite=True) as file:
        file.write(json_line(heading.model_dump(mode="json")))
        file.writelines(json_line(entry.model_dump(exclude_defaults=True)) for entry in entries)


def _parsed(model: type[M], place: str, row: Any) -> M:
    try:
        return model.model_validate(row)
    except ValidationError as error:
        raise invalid(place, error) from None
