"""Renders prompts from templates: the built-in ones, or a user's of the same names."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from traceback import extract_tb
from typing import Any

from jinja2 import DictLoader, StrictUndefined, TemplateNotFound, pass_context
from jinja2.runtime import Context
from jinja2.sandbox import ImmutableSandboxedEnvironment

from causalarc.errors import InputError, unknown
from causalarc.files import read_text
from causalarc.grids.checks import Grid
from causalarc.grids.render import as_digits, as_json
from causalarc.problems.pictures import PromptImage
from causalarc.problems.problem import Example, Message, Problem, Query
from causalarc.prompts.album import Album
from causalarc.prompts.evidence import COMMON_GROUND_RULES
from causalarc.scms.interventions import Described

BUILT_IN = Path(__file__).with_name("templates")
_FIELDS: dict[type, tuple[str, ...]] = {
    Example: ("rung", "input", "output", "do"),
    Query: ("input", "do", "factual"),
    Described: ("description",),
}


def _templates_in(folder: Path) -> dict[str, Path]:
    files = sorted(path for path in folder.iterdir() if not path.name.startswith("."))
    return {path.name.lower(): path for path in files if path.suffix.lower() == ".txt"}


class Wording:
    def __init__(self, folder: Path | None = None) -> None:
        self._paths = _templates_in(BUILT_IN)
        replacements = {} if folder is None else self._replacements(folder)
        self._paths |= replacements
        self.sources = {name: read_text(path) for name, path in self._paths.items()}
        self.replaced = {name: self.sources[name] for name in replacements}

    @cached_property
    def _environment(self) -> ImmutableSandboxedEnvironment:
        environment = _Sandboxed(
            loader=_TemplateLoader(self.sources), undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
        )
        environment.filters |= {"grid": _grid_filter(as_json), "digits": _grid_filter(as_digits), "picture": _picture}
        environment.globals["common_ground_rules"] = COMMON_GROUND_RULES
        return environment

    def __getstate__(self) -> dict[str, Any]:
        """A problem may go to another process, and compiled templates cannot."""
        return {name: value for name, value in vars(self).items() if name != "_environment"}

    def _replacements(self, folder: Path) -> dict[str, Path]:
        if not folder.is_dir():
            raise InputError(f"{folder}: no such folder")
        own = _templates_in(folder)
        if not own:
            raise InputError(f"{folder}: it holds none of the templates {', '.join(self._paths)}")
        for name in own.keys() - self._paths.keys():
            # A misspelt name would leave the built-in wording in force, unnoticed.
            raise InputError(f"{folder}: {unknown('template', name, self._paths)}")
        return own

    def messages(self, setting: str, values: Mapping[str, Any]) -> tuple[Message, ...]:
        values = {"setting": setting, "images": False, "album": Album(False, ()), **values}
        asking = [f"{setting}.txt", *(["checked.txt"] if "steps" in values else [])]
        system, user = (
            values["album"].content("\n\n".join(self._render(name, values) for name in names))
            for names in (["system.txt"], asking)
        )
        return (*([{"role": "system", "content": system}] if system else []), {"role": "user", "content": user})

    def _render(self, name: str, values: Mapping[str, Any]) -> str:
        try:
            return self._environment.get_template(name).render(values).strip()
        except Exception as error:
            frames = [frame for frame in extract_tb(error.__traceback__) if frame.filename in self._paths]
            place = f"{self._paths[frames[-1].filename]}, line {frames[-1].lineno}" if frames else self._paths[name]
            cause = f"there is no template {error.name}" if isinstance(error, TemplateNotFound) else error
            raise InputError(f"{place}: {cause}") from None


@dataclass(frozen=True)
class Phrasing:
    """Writes a problem's messages. A solver is handed it, so `values` must hold no answer."""

    wording: Wording
    values: Mapping[str, Any]
    images: bool = False

    def __call__(self, problem: Problem) -> Problem:
        factual = [problem.query.factual] if problem.query and problem.query.factual else []
        pairs = [*problem.examples, *factual]
        inputs = [pair.input for pair in pairs] + ([problem.query.input] if problem.query else [])
        album = Album(self.images, [pair.output for pair in pairs], inputs)
        shown = {name: getattr(problem, name) for name in ("examples", "query", "labelled", "subject")}
        messages = self.wording.messages(
            problem.setting, {**shown, **self.values, "images": self.images, "album": album}
        )
        return replace(problem, messages=messages, pictures=tuple(album.pictures), phrasing=self)


def _grid_filter(as_text: Callable[[Grid], str]) -> Callable[[Context, Grid], str]:
    @pass_context
    def written(context: Context, grid: Grid) -> str:
        album: Album = context["album"]
        return album.add_grid(grid) if album.grids_as_pictures else as_text(grid)

    return written


@pass_context
def _picture(context: Context, picture: PromptImage) -> str:
    album: Album = context["album"]
    return album.add(picture)


class _Sandboxed(ImmutableSandboxedEnvironment):
    """The fields of our own data are known to be safe, and checking each took half of a prompt's time."""

    def getattr(self, obj: Any, attribute: str) -> Any:
        if attribute in _FIELDS.get(type(obj), ()):
            return getattr(obj, attribute)
        return super().getattr(obj, attribute)


class _TemplateLoader(DictLoader):
    """Gives each template a file name, so that a traceback tells which one failed."""

    def get_source(self, environment: Any, template: str) -> Any:
        source, _, unchanged = super().get_source(environment, template)
        return source, template, unchanged
