"""Finds a world: by name, by the paper's id, in a Python file, or through an entry point."""

import sys
from collections.abc import Iterable
from functools import cache
from hashlib import blake2b
from importlib import import_module
from importlib.machinery import SourceFileLoader
from importlib.metadata import entry_points
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from pkgutil import iter_modules
from traceback import extract_tb
from types import CodeType, ModuleType

from causalarc.errors import InputError, WorldError, unknown
from causalarc.scms.model import SCM, structure_of

THEMES = ("counting", "extension", "logical", "ordering", "composed", "circuit")
ENTRY_POINTS = "causalarc.worlds"

_registered: dict[str, type[SCM]] = {}
_files: dict[Path, list[type[SCM]]] = {}


def _defined_in(module: ModuleType) -> list[type[SCM]]:
    """The module's own worlds. A class that says `abstract = True`, or that lacks the two grids, is only a base."""
    classes = [item for item in vars(module).values() if isinstance(item, type) and issubclass(item, SCM)]
    own = [c for c in classes if c.__module__ == module.__name__ and not vars(c).get("abstract")]
    return [c for c in own if {"input", "output"} <= c.declarations(c.Options()).keys()]


@cache
def built_in() -> dict[str, type[SCM]]:
    """By theme, and within a theme by name."""
    worlds: list[type[SCM]] = []
    for theme in THEMES:
        package = import_module(f"causalarc.scms.{theme}")
        modules = [import_module(f"{package.__name__}.{found.name}") for found in iter_modules(package.__path__)]
        worlds += sorted((world for module in modules for world in _defined_in(module)), key=lambda world: world.name)
    return {world.name: world for world in worlds}


@cache
def _installed() -> dict[str, type[SCM]]:
    worlds = {}
    for point in entry_points(group=ENTRY_POINTS):
        try:
            world = point.load()
        except Exception as error:
            raise WorldError(f"entry point {point.name} ({point.value}): {type(error).__name__}: {error}") from error
        if not (isinstance(world, type) and issubclass(world, SCM)):
            raise WorldError(f"entry point {point.name} ({point.value}) is not a subclass of SCM")
        worlds[world.name] = world
    return worlds


def all_worlds() -> dict[str, type[SCM]]:
    return built_in() | {name: w for name, w in (_installed() | _registered).items() if name not in built_in()}


def register(world: type[SCM]) -> type[SCM]:
    """Make a world known by its name, so that its tasks can be rerun and drawn with their graph."""
    if not issubclass(world, SCM):
        raise WorldError(f"{world.__name__} is not a subclass of SCM")
    if built_in().get(world.name, world) is not world:
        raise WorldError(f"a built-in world is already named {world.name!r}; set another `name`")
    structure_of(world)
    _registered[world.name] = world
    return world


def lookup(name: str) -> type[SCM] | None:
    """The world that a task record names. A record never makes a file be loaded."""
    return built_in().get(name) or all_worlds().get(name)


def find_worlds(spec: str | Path | type[SCM]) -> list[type[SCM]]:
    """What a user means by a name, a paper id, a class, or a `.py` file, which may hold several."""
    if isinstance(spec, type):
        return [register(spec)]
    if str(spec).lower().endswith(".py"):
        return load_file(Path(spec))
    wanted = str(spec).lower().replace("_", "-")
    for worlds in (built_in, all_worlds):
        for world in worlds().values():
            if wanted in (world.name.lower().replace("_", "-"), world.paper_id):
                return [world]
    ids = [world.paper_id for world in built_in().values() if world.paper_id]
    raise InputError(unknown("world", str(spec), [*all_worlds(), *ids]))


class _FromSource(SourceFileLoader):
    """Keeps no bytecode. Python would take it for current after an edit of the same length in the same second."""

    def get_code(self, fullname: str) -> CodeType:
        return self.source_to_code(self.get_data(self.path), self.path)


def load_file(path: Path) -> list[type[SCM]]:
    """Run a Python file that the user named, and register the worlds that it defines."""
    resolved = path.resolve()
    if resolved in _files:
        return [register(world) for world in _files[resolved]]
    name = _module_name(resolved)
    spec = spec_from_file_location(name, resolved, loader=_FromSource(name, str(resolved)))
    if not path.is_file() or spec is None or spec.loader is None:
        raise InputError(f"{path}: no such Python file")
    sys.modules[name] = module = module_from_spec(spec)
    try:
        spec.loader.exec_module(module)
        worlds = _defined_in(module)
    except (Exception, SystemExit) as error:
        lines = [frame.lineno for frame in extract_tb(error.__traceback__) if frame.filename == str(resolved)]
        place = f"{path}, line {lines[-1]}" if lines else path
        raise WorldError(f"{place}: {type(error).__name__}: {error}") from error
    if not worlds:
        raise WorldError(f"{path}: it defines no subclass of SCM with an `input` and an `output`")
    _files[resolved] = [register(world) for world in worlds]
    return worlds


def _module_name(path: Path) -> str:
    return f"causalarc_world_{blake2b(bytes(path), digest_size=6).hexdigest()}"


def loaded_files(defining: Iterable[SCM] | None = None) -> list[Path]:
    """All of them, or those that define these worlds."""
    classes = None if defining is None else set(map(type, defining))
    return [path for path, worlds in _files.items() if classes is None or classes.intersection(worlds)]


def loaded_modules() -> list[ModuleType]:
    return [sys.modules[_module_name(path)] for path in _files]
