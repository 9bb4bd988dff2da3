"""Reads tasks from a file, a folder or a zip, recognising the format by content."""

import logging
import sqlite3
from collections.abc import Iterator, Set
from contextlib import closing
from copy import copy
from dataclasses import replace
from pathlib import Path

from causalarc.datasets.loader import Entry, Loader, installed_loaders
from causalarc.datasets.survey import built_in_loaders, survey
from causalarc.datasets.tree import Tree
from causalarc.errors import InputError, printable
from causalarc.tasks.labelled import AnyTask
from causalarc.tasks.schema import parse_task

__all__ = ["Entry", "Source"]

_MOST_NOTICES = 3
_REPEATED = "A task that several splits hold, with the same name and pairs, is read once, from the first in use."


class Source:
    """Tasks on disk. It can be gone through many times, and holds one task of a JSON Lines file at a time.

    A `loader` is asked before all others. Notices go to the logger `causalarc`, once each.
    """

    def __init__(self, path: Path | str, loader: Loader | None = None) -> None:
        self.path = Path(path)
        tree = Tree(self.path)
        installed, self._broken = installed_loaders()
        try:
            self._survey = survey(tree, [*([loader] if loader else []), *installed, *built_in_loaders()])
        except InputError as error:
            raise InputError(self._with_broken(str(error))) from None
        self._said: set[str] = set()
        self._splits: Set[str] = frozenset()

    def favoring(self, splits: Set[str]) -> "Source":
        """One in which these splits, named in lower case, also have the tasks that earlier splits repeat."""
        source = copy(self)
        source._splits = splits
        return source

    def __iter__(self) -> Iterator[AnyTask]:
        notices: dict[str, None] = {}
        try:
            for entry in self.entries():
                if len(notices) <= _MOST_NOTICES:
                    notices |= dict.fromkeys(entry.notices)
                if entry.fault:
                    raise InputError(entry.fault if entry.format else self._with_broken(entry.fault))
                if task := _task_of(entry):
                    yield task
        except GeneratorExit:  # as after --limit
            self._say(list(notices))
            raise
        self._say(list(notices))

    def entries(self) -> Iterator[Entry]:
        """Every task, fault and notice in order. It goes on past a fault, so that all can be listed."""
        if notices := (*self._broken, *self._survey.notices):
            yield Entry(str(self.path), notices=notices)
        # A database without a name spills to a temporary file, which keeps the memory flat.
        with closing(sqlite3.connect("", check_same_thread=False)) as ids:
            ids.execute("CREATE TABLE seen (id BLOB PRIMARY KEY, place BLOB) WITHOUT ROWID")
            empty = True
            for entry in self._read():
                empty &= entry.task is None and entry.record is None and entry.fault is None
                yield self._unless_repeated(entry) if entry.copy_in else _unless_taken(entry, ids)
        if empty:
            yield Entry(str(self.path), fault=f"{self.path}: it holds no tasks")

    def _read(self) -> Iterator[Entry]:
        for loader, files in self._survey.work.items():
            try:
                for entry in loader.entries(files):
                    nameless = entry.format is None and (entry.task or entry.record is not None)
                    yield replace(entry, format=loader.format) if nameless else entry
            except InputError as error:
                yield Entry(str(self.path), fault=str(error))

    def _unless_repeated(self, entry: Entry) -> Entry:
        chosen = entry.record.get("tags", {}).get("split", "").lower() in self._splits
        first = chosen and self._splits.isdisjoint(split.lower() for split in entry.copy_in)
        return entry if first else Entry(entry.place, notices=(_REPEATED,))

    def _with_broken(self, fault: str) -> str:
        """A file that cannot be read may be one that a broken loader was meant for."""
        return "; also, ".join([fault, *self._broken])

    def _say(self, notices: list[str]) -> None:
        if len(notices) > _MOST_NOTICES:
            notices[_MOST_NOTICES:] = [f"{self.path}: there is more to note, which validate lists."]
        for notice in (notice for notice in notices if notice not in self._said):
            self._said.add(notice)
            logging.getLogger("causalarc").warning("Note: %s", printable(notice))


def _task_of(entry: Entry) -> AnyTask | None:
    if entry.record is None:
        return entry.task
    try:
        return parse_task(entry.record)
    except InputError as error:
        raise InputError(f"{entry.where}: {error}") from None


def _unless_taken(entry: Entry, ids: sqlite3.Connection) -> Entry:
    if entry.id is None:
        return entry
    # As bytes, since a file's name need not be valid text.
    name, place = (text.encode(errors="backslashreplace") for text in (entry.id, entry.place))
    if name.decode() != entry.id:
        return Entry(entry.place, fault=f"{entry.place}: its name is not text in UTF-8; rename it")
    try:
        if ids.execute("INSERT OR IGNORE INTO seen VALUES (?, ?)", (name, place)).rowcount:
            return entry
        (earlier,) = ids.execute("SELECT place FROM seen WHERE id = ?", (name,)).fetchone()
    except sqlite3.OperationalError as error:
        raise InputError(f"{entry.place}: cannot keep the ids in a temporary file: {error}") from None
    return Entry(entry.place, fault=f"{entry.place}: the id {entry.id!r} is already used at {earlier.decode()}")
