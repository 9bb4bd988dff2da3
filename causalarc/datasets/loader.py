"""What a reader of one format provides. A package adds its own under the entry point group `causalarc.loaders`."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.metadata import EntryPoint, entry_points
from typing import Any

from causalarc.datasets.tree import File
from causalarc.errors import InputError
from causalarc.tasks.labelled import AnyTask

ENTRY_POINTS = "causalarc.loaders"


@dataclass(frozen=True)
class Entry:
    """What a `Loader` yields: one task as it was read, or the fault that kept it from being read, or only notices."""

    place: str  # the file, and where in it
    format: str | None = None  # without it, a fault is a file's, and is not counted as a task
    record: Any = None  # a task record as JSON data, not yet checked
    fault: str | None = None  # a whole message, which begins with the place
    task: AnyTask | None = None  # in place of `record`, for a task that the loader has checked itself
    notices: tuple[str, ...] = ()  # they stop nothing; equal ones are said once
    copy_in: tuple[str, ...] = ()  # earlier splits that hold this very task

    @property
    def id(self) -> str | None:
        name = self.task.id if self.task else self.record.get("id") if isinstance(self.record, dict) else None
        return name if isinstance(name, str) else None

    @property
    def where(self) -> str:
        """The place, with the task's id unless the place has it already."""
        return self.place if self.id is None or self.id in self.place else f"{self.place}, task {self.id}"


class Loader(ABC):
    """Reads a format of dataset. Subclass it, set `format`, and write `claims` and `entries`."""

    format: str  # its name, as `validate` gives it
    suffixes: tuple[str, ...] = (".json",)  # in a folder or zip, it is asked about these files only
    secondary = False  # its files are passed over, with a notice, where a source also holds other tasks

    @abstractmethod
    def claims(self, file: File) -> bool:
        """Whether the file holds tasks in this format. `file.peek()` and `file.head()` are cheap."""

    def accompanies(self, file: File) -> bool:
        """Whether the file belongs to this format's layout but holds no tasks, so that it needs no mention."""
        return False

    @abstractmethod
    def entries(self, files: Sequence[File]) -> Iterator[Entry]:
        """The tasks of all the files that it claimed. It goes on past a fault; raising `InputError` ends it."""


def installed_loaders() -> tuple[list[Loader], list[str]]:
    """Also a line for each that is broken, since it need not keep other datasets from being read."""
    loaders: list[Loader] = []
    faults = []
    for point in sorted(entry_points(group=ENTRY_POINTS), key=lambda point: point.name):
        try:
            loaders.append(_PlugIn(point))
        except (Exception, SystemExit) as error:
            faults.append(_failure(point, error))
    return loaders, faults


def _failure(point: EntryPoint, error: BaseException) -> str:
    return f"the loader {point.name} ({point.value}) failed: {type(error).__name__}: {error}"


class _PlugIn(Loader):
    """Turns whatever a package's loader raises into one line."""

    def __init__(self, point: EntryPoint) -> None:
        found = point.load()
        loader = found() if isinstance(found, type) and issubclass(found, Loader) else found
        if not isinstance(loader, Loader):
            raise TypeError("it is not a subclass of Loader")
        self._point, self._loader = point, loader
        self.format, self.secondary = str(loader.format), loader.secondary
        listed = [loader.suffixes] if isinstance(loader.suffixes, str) else loader.suffixes
        self.suffixes = tuple(suffix.lower() for suffix in listed)

    @contextmanager
    def _blamed(self, file: File) -> Iterator[None]:
        try:
            yield
        except InputError:
            raise
        except (Exception, SystemExit) as error:
            raise InputError(f"{file.place}: {_failure(self._point, error)}") from error

    def claims(self, file: File) -> bool:
        with self._blamed(file):
            return bool(self._loader.claims(file))

    def accompanies(self, file: File) -> bool:
        with self._blamed(file):
            return bool(self._loader.accompanies(file))

    def entries(self, files: Sequence[File]) -> Iterator[Entry]:
        with self._blamed(files[0]):
            for entry in self._loader.entries(files):
                if not isinstance(entry, Entry) or not isinstance(entry.task, AnyTask | None):
                    raise TypeError("it must yield an Entry, whose `task` is a Task or a LabelTask")
                yield entry
