"""Every loader: those of installed packages first, so that one can take over a format, and then our own."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from importlib.metadata import EntryPoint, entry_points

from causalarc.datasets.loader import Entry, Loader
from causalarc.datasets.tree import File
from causalarc.errors import InputError
from causalarc.tasks.labelled import AnyTask

ENTRY_POINTS = "causalarc.loaders"

# Each is asked before those below it.
_BUILT_IN = (
    "labels.acre:AcreLoader",
    "labels.bongard:BongardLoader",
    "parquet:ParquetLoader",
    "shards:ShardLoader",
    "published.tasks:CausalTaskLoader",
    "published.prompts:CausalPromptLoader",
    "kaggle:KaggleLoader",
    "re_arc:ReArcLoader",
    "records:RecordLoader",
)


def built_in_loaders() -> list[Loader]:
    paths = (path.split(":") for path in _BUILT_IN)
    return [getattr(import_module(f"causalarc.datasets.{module}"), name)() for module, name in paths]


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
