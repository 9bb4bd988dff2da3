"""What a reader of one format provides. A package adds its own under the entry point group `causalarc.loaders`."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from causalarc.datasets.tree import File
from causalarc.tasks.labelled import AnyTask


@dataclass(frozen=True)
class Entry:
    """One task as it was read; or the fault that kept it from being read; or only notices."""

    place: str  # the file, and where in it
    format: str | None = None  # without it, a fault is a file's, and is not counted as a task
    record: Any = None  # a task record as JSON data, not yet checked
    fault: str | None = None  # a whole message, which begins with the place
    task: AnyTask | None = None  # in place of `record`, for a task that the loader has checked itself
    notices: tuple[str, ...] = ()  # they stop nothing; equal ones are said once

    @property
    def id(self) -> str | None:
        name = self.task.id if self.task else self.record.get("id") if isinstance(self.record, dict) else None
        return name if isinstance(name, str) else None

    @property
    def where(self) -> str:
        """The place, with the task's id unless the place has it already."""
        return self.place if self.id is None or self.id in self.place else f"{self.place}, task {self.id}"


class Loader(ABC):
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
