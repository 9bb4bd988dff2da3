"""Decides which loader reads each file of a source, and what becomes of the files that none claims."""

import posixpath
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import PurePath
from typing import Any

from causalarc.datasets.acre import AcreLoader
from causalarc.datasets.bongard import BongardLoader
from causalarc.datasets.documents import documents, looks_like_a_grid
from causalarc.datasets.kaggle import KaggleLoader, SplitsLoader
from causalarc.datasets.loader import Loader
from causalarc.datasets.parquet import ParquetLoader
from causalarc.datasets.published import CausalPromptLoader, CausalTaskLoader
from causalarc.datasets.re_arc import ReArcLoader
from causalarc.datasets.records import RecordLoader, ShardLoader
from causalarc.datasets.tree import File, Tree
from causalarc.errors import InputError

_MOST_NAMED = 3
_RUN_FILES = ("run", "problems", "results", "calls")


@dataclass
class Survey:
    work: dict[Loader, list[File]] = field(default_factory=dict)
    notices: list[str] = field(default_factory=list)


def built_in_loaders() -> list[Loader]:
    """Each is asked before those after it."""
    return [
        AcreLoader(), BongardLoader(), ParquetLoader(), ShardLoader(), CausalTaskLoader(), CausalPromptLoader(),
        SplitsLoader(), KaggleLoader(), ReArcLoader(), RecordLoader(),
    ]  # fmt: skip


def survey(tree: Tree, loaders: Sequence[Loader]) -> Survey:
    claimed, unclaimed = _sorted_out(tree.files, loaders, tree.single)
    found = Survey({loader: files for loader, files in claimed.items() if not loader.secondary} or claimed)
    for loader in claimed.keys() - found.work.keys():
        where = _folder_of(claimed[loader])
        found.notices.append(f"{where}: {loader.format} files are read only when they are named.")
    if len({loader.format for loader in found.work}) > 1:
        places = [_folder_of(files, alone=True) for files in found.work.values()]
        raise InputError(f"{tree.path}: it holds datasets in {len(places)} formats; name one: {_some(places)}")

    unclaimed = [file for file in unclaimed if tree.single or file.suffix in RecordLoader.suffixes]
    runs = {posixpath.dirname(file.name) for file in unclaimed if _is_a_run(file)}
    if runs and not found.work:
        raise InputError(f"{tree.path}: it holds a run, not tasks; a run goes to report, or export --format submission")
    unclaimed = [file for file in unclaimed if not (posixpath.dirname(file.name) in runs and file.stem in _RUN_FILES)]
    records = next((loader for loader in found.work if isinstance(loader, RecordLoader)), RecordLoader())
    beside_tasks = {posixpath.dirname(file.name) for file in found.work.get(records, ())}
    strays = [
        file for file in unclaimed if found.work and _is_stray(file, posixpath.dirname(file.name) in beside_tasks)
    ]
    if strays:
        found.notices.append(f"Passed over, as not tasks: {_some([file.place for file in strays])}")
    # What may be a broken task is read as a task, so that its fault is reported.
    if suspects := {*unclaimed} - {*strays}:
        suspects.update(found.work.pop(records, ()))
        found.work = {records: [file for file in tree.files if file in suspects]} | found.work
    if not found.work:
        zips = [file.place for file in tree.files if file.suffix == ".zip" and not file.zipped]
        hint = f"; name a zip itself: {_some(zips)}" if zips else ""
        raise InputError(f"{tree.path}: it holds no .json or .jsonl file, nor any other dataset{hint}")
    return found


def _sorted_out(
    files: list[File], loaders: Sequence[Loader], single: bool
) -> tuple[dict[Loader, list[File]], list[File]]:
    claimed: dict[Loader, list[File]] = {}
    unclaimed: list[File] = []
    companions: dict[File, Loader] = {}

    def place(file: File, among: Sequence[Loader]) -> None:
        suffix = file.suffix
        for loader in (loader for loader in loaders if single or suffix in loader.suffixes):
            if loader in among and loader.accompanies(file):
                companions[file] = loader
                return
            if loader.claims(file):
                claimed.setdefault(loader, []).append(file)
                return
        unclaimed.append(file)

    for file in files:
        place(file, loaders)
    # A file is part of a layout only where that layout is.
    present = list(claimed)
    for file in [file for file, loader in companions.items() if loader not in present]:
        place(file, present)
    return {loader: sorted(own, key=lambda file: file.name.split("/")) for loader, own in claimed.items()}, unclaimed


def _is_a_run(file: File) -> bool:
    value = file.peek() if file.stem == "run" else None
    return isinstance(value, dict) and str(value.get("format")).startswith("causalarc-run/")


def _is_stray(file: File, beside_tasks: bool) -> bool:
    """Sound JSON that is about something else. Beside task files, one with a grid in it may be a misspelt task."""
    _, value, fault, _ = next(documents(file))
    if fault:
        return False
    is_task = any(
        isinstance(each, dict) and _may_be_a_task(each) for each in (value if isinstance(value, list) else [value])
    )
    return not is_task and not (beside_tasks and _has_a_grid(value))


def _may_be_a_task(record: dict[str, Any]) -> bool:
    return any(_has_a_grid(record.get(key)) or record.get(key) == [] for key in ("train", "test"))


def _has_a_grid(value: Any) -> bool:
    waiting = [value]
    while waiting:
        value = waiting.pop()
        if looks_like_a_grid(value):
            return True
        waiting += value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return False


def _folder_of(files: list[File], alone: bool = False) -> str:
    """The nearest folder above them all. With `alone`, the first file's own, since other formats may lie between."""
    if len(files) == 1 or (alone and "/" not in files[0].name):
        return files[0].place
    names = [posixpath.dirname(file.name) for file in files[: 1 if alone else None]]
    return str(PurePath(files[0].root, posixpath.commonpath(names)))


def _some(names: list[str]) -> str:
    more = len(names) - _MOST_NAMED
    return ", ".join(names[:_MOST_NAMED]) + (f" and {more} more" if more > 0 else "")
