"""Reads our own records, alone or in shards, and the task file of ARC and its relatives."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, Literal

from pydantic import BaseModel, Field, ValidationError

from causalarc.datasets.documents import (
    documents,
    first_value,
    grids_of,
    has_pairs,
    items,
    looks_like_a_grid,
    respell,
    round_whole_numbers,
)
from causalarc.datasets.loader import Entry, Loader
from causalarc.datasets.tree import File
from causalarc.errors import InputError, brief, invalid
from causalarc.tasks.labelled import LABELS_FORMAT, parse_label_task
from causalarc.tasks.record import FORMAT

NOT_A_TASK = "not a task: a task is a JSON object with the keys train and test"

_OUR_KEYS = {"format", "world", "origin", "questions", "interventional"}
_OUR_FAMILIES = ("causalarc-task/", "causalarc-labels/")
_WRAPPERS, _ID_KEYS = {"task", "data", "root", "puzzle", "problem"}, ("id", "task_id")
_MINI_ARC_NAME = re.compile(r".*_[0-9a-z]{16,}")
_RESPELT = 'Mini-ARC\'s files of 2022 are read with 3 for "3", and 0 for null.'


_PART = re.compile(r"part-\d+", re.IGNORECASE)


class RecordLoader(Loader):
    format = FORMAT
    suffixes = (".json", ".jsonl", ".ndjson")

    def claims(self, file: File) -> bool:
        value = file.peek()
        record = first_value(value) if isinstance(value, list) else value
        if not isinstance(record, dict):
            return False
        return has_pairs(unwrapped(record)[1]) or str(record.get("format")).startswith(_OUR_FAMILIES)

    def entries(self, files: Sequence[File]) -> Iterator[Entry]:
        splits, stems = _splits(files), Counter(file.stem for file in files)
        namesakes: dict[tuple[str, int], list[File]] = {}
        folders = _Folders(files)
        for file in files:
            concept, split = _concept(file), splits.get(file.name)
            tags = {name: tag for name, tag in {"concept": concept, "split": split}.items() if tag}
            for entry in entries_of(file, tags):
                if _is_hidden(entry) and (place := folders.hidden.get(posixpath.dirname(file.name))):
                    entry = (
                        left_out(place) if folders.mixed else unanswered(entry, f"{place}: its tests have no outputs")
                    )
                if stems[file.stem] > 1 and entry.record and entry.record.get("id") == file.stem:
                    copies = namesakes.setdefault((file.stem, hash(str(_pairs(entry.record)))), [])
                    if all(posixpath.dirname(copy.name) != posixpath.dirname(file.name) for copy in copies):
                        entry = replace(entry, copy_in=tuple(splits.get(copy.name, "") for copy in copies))
                    copies.append(file)
                yield entry


class _Folders:
    """Finds those in which no test has an output. Beside tasks that have theirs, a missing one is a fault."""

    def __init__(self, files: Sequence[File]) -> None:
        self._files: dict[str, list[File]] = {}
        for file in files:
            self._files.setdefault(posixpath.dirname(file.name), []).append(file)

    @cached_property
    def hidden(self) -> dict[str, str]:
        """Each such folder, with what messages call it."""
        return {
            folder: files[0].place if len(files) == 1 else str(files[0].root / folder)
            for folder, files in self._files.items()
            if all(_is_hidden(entry) for file in files for entry in entries_of(file, {}) if not entry.fault)
        }

    @property
    def mixed(self) -> bool:
        return len(self.hidden) < len(self._files)


def _is_hidden(entry: Entry) -> bool:
    """Our own records say so themselves, with `unanswered`."""
    return entry.format != FORMAT and lacks_outputs(entry)


def entries_of(file: File, tags: dict[str, str]) -> Iterator[Entry]:
    """A task without an id is named after its file. `tags` are for ARC tasks, which have none of their own."""
    for place, value, fault, count in documents(file):
        name = file.stem if count is None else f"{file.stem}-{count}"
        if fault:
            yield Entry(place, fault=fault)
        elif isinstance(value, list) and any(is_a_task(unwrapped(item)[1]) for item in value):
            yield from (_entry(item, f"{place}, item {k}", f"{name}-{k}", tags) for k, item in enumerate(value))
        else:
            yield _entry(value, place, name, tags)


def is_a_task(record: Any) -> bool:
    return isinstance(record, dict) and not record.keys().isdisjoint({"format", "train", "test"})


def unwrapped(value: Any) -> tuple[str | None, Any]:
    """The id and the task in `{ID: TASK}`, or in `{"id": ID, "task": TASK}`. Anything else comes back with no id."""
    keys = [key for key in value if has_pairs(value[key])] if isinstance(value, dict) and not has_pairs(value) else []
    if len(keys) == 1 and keys[0].lower() in _WRAPPERS:
        return next((value[key] for key in _ID_KEYS if isinstance(value.get(key), str)), None), value[keys[0]]
    # Beside an id, any other key may be a task that is broken.
    return (keys[0], value[keys[0]]) if keys and len(value) == 1 else (None, value)


def _entry(record: Any, place: str, name: str, tags: dict[str, str]) -> Entry:
    outer_id, record = unwrapped(record)
    name = outer_id or name
    if not is_a_task(record):
        return Entry(place, fault=f"{place}: {_what_instead(record)}")
    if record.keys().isdisjoint(_OUR_KEYS):
        own_id = record.get("id")
        return _of_its_kind(arc_entry(record, place, own_id if isinstance(own_id, str) else name, tags))
    if record.get("format") == LABELS_FORMAT:
        try:
            return Entry(place, LABELS_FORMAT, task=parse_label_task(record))
        except InputError as error:
            return Entry(place, LABELS_FORMAT, fault=f"{place}: {error}")
    if record.get("format") != FORMAT:
        found = f"its format is {brief(record['format'])}" if "format" in record else "it names no format"
        return Entry(place, fault=f"{place}: {found}, and this release reads {FORMAT}")
    return Entry(place, FORMAT, record)


def arc_entry(task: dict[str, Any], place: str, name: str, tags: dict[str, str], format: str = "arc") -> Entry:
    """Only the pairs are kept: any other key is the dataset's own, even if a record has one of that name."""
    record = {key: task[key] for key in ("train", "test") if key in task} | {"format": FORMAT, "id": name}
    for grid in grids_of(record):
        round_whole_numbers(grid)
    return Entry(place, format, record | {"tags": tags} if tags else record)


def _of_its_kind(entry: Entry) -> Entry:
    if "concept" in entry.record.get("tags", ()):
        return replace(entry, format="conceptarc")
    grids = list(grids_of(entry.record))
    if grids and all([len(row) for row in items(grid, list)] == [5] * 5 for grid in grids):
        if sum(map(respell, grids)):
            return replace(entry, format="mini-arc", notices=(_RESPELT,))
        if _MINI_ARC_NAME.fullmatch(entry.record["id"]):
            return replace(entry, format="mini-arc")
    return entry


def _what_instead(value: Any) -> str:
    first = first_value(first_value(value) if isinstance(value, dict) else value)
    if isinstance(value, dict) and looks_like_a_grid(first):
        return "it holds only solutions; name the file with their tasks, or use it with score --submission"
    if isinstance(first, dict) and "attempt_1" in first:
        return "a submission, which holds no tasks; pass it to score --submission"
    return NOT_A_TASK


def _pairs(record: dict[str, Any]) -> list[Any]:
    return [len(items(record.get("train"), dict)), [items(grid, list) for grid in grids_of(record)]]


def _concept(file: File) -> str | None:
    """ConceptARC keeps each task as <Concept>/<Concept><n>.json."""
    folder = "".join(file.folders[-1:])
    named = re.fullmatch(r"[A-Z][a-z]\w*", folder) and re.fullmatch(rf"{folder}\d+", file.stem, re.IGNORECASE)
    return folder if named else None


def _splits(files: Sequence[File]) -> dict[str, str]:
    """Where tasks lie in several folders, each file's folder, so that training and evaluation are told apart."""
    folders = {file.name: file.name.split("/")[: -2 if _concept(file) else -1] for file in files}
    distinct = {tuple(parts) for parts in folders.values()}
    if len(distinct) < 2:
        return {}
    shared = next((k for k, parts in enumerate(zip(*distinct, strict=False)) if len(set(parts)) > 1), None)
    start = min(map(len, distinct)) if shared is None else shared
    return {name: "/".join(parts[start:]) or "." for name, parts in folders.items()}


def lacks_outputs(entry: Entry) -> bool:
    """Whether its record has test inputs, and no output for any of them."""
    tests = entry.record.get("test") if entry.record else None
    if not isinstance(tests, list) or not tests:
        return False
    return all(isinstance(pair, dict) and "input" in pair and "output" not in pair for pair in tests)


def unanswered(entry: Entry, cause: str) -> Entry:
    record = entry.record | {"test": [], "unanswered": [pair["input"] for pair in entry.record["test"]]}
    notice = f"{cause}, so its tasks can be run and exported, but not scored."
    return replace(entry, record=record, notices=(*entry.notices, notice))


def left_out(place: str) -> Entry:
    """A run cannot mix tasks with and without answers, and such a split is a stand-in that repeats another's tasks."""
    return Entry(place, notices=(f"{place}: it has no solutions; it is read only when named.",))


class _ListedShard(BaseModel):
    name: str = Field(pattern=r"^[^/\\]+$")
    n: int


class _ShardManifest(BaseModel):
    format: Literal["causalarc-shards/1"]
    shards: list[_ListedShard] = Field(min_length=1)


class ShardLoader(Loader):
    format = FORMAT
    suffixes = (".json", ".jsonl")

    def claims(self, file: File) -> bool:
        value = file.peek()
        return isinstance(value, dict) and str(value.get("format")).startswith("causalarc-shards/")

    def accompanies(self, file: File) -> bool:
        manifest = file.near("manifest.json") if _PART.fullmatch(file.stem) else None
        return manifest is not None and self.claims(manifest)

    def entries(self, files: Sequence[File]) -> Iterator[Entry]:
        for manifest in files:
            shards = [(shard, manifest.near(shard.name)) for shard in _shards(manifest)]
            if missing := [shard.name for shard, file in shards if file is None]:
                names = ", ".join(missing[:3]) + ", ..." * (len(missing) > 3)
                fault = f"it lacks {len(missing)} of its {len(shards)} shards ({names})"
                yield Entry(manifest.place, fault=f"{manifest.place}: {fault}; run the same generate command again")
            listed = {file for _, file in shards}
            for other in manifest.siblings():
                if _PART.fullmatch(other.stem) and other not in listed:
                    yield Entry(other.place, notices=(f"{other.place}: the manifest does not list it; passed over.",))
            for shard, file in shards:
                yield from _counted(file, shard.n) if file else ()


def _shards(manifest: File) -> list[_ListedShard]:
    try:
        return _ShardManifest.model_validate(manifest.json()).shards
    except ValidationError as error:
        raise invalid(manifest.place, error) from None


def _counted(file: File, wanted: int) -> Iterator[Entry]:
    count = 0
    for entry in entries_of(file, {}):
        count += 1
        yield entry
    if count != wanted:
        yield Entry(file.place, fault=f"{file.place}: it has {count} tasks, and the manifest says {wanted}")
