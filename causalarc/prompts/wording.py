"""Renders prompts from templates: the built-in ones, or a user's of the same names."""

import re
import secrets
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from pathlib import Path
from traceback import extract_tb
from typing import Any

from jinja2 import DictLoader, StrictUndefined, TemplateNotFound, pass_context
from jinja2.runtime import Context
from jinja2.sandbox import ImmutableSandboxedEnvironment

from causalarc.errors import InputError, unknown
from causalarc.files import read_text
from causalarc.grids.checks import Grid
from causalarc.grids.render import as_digits, as_json, grid_png, uncolored
from causalarc.problems.pictures import PromptImage
from causalarc.problems.problem import Example, Message, Problem, Query
from causalarc.questions.interface import QuestionType
from causalarc.questions.registry import question_type, setting_names
from causalarc.scms.certified import COMMON_GROUND_RULES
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
    def __init__(self, folder: Path | None = None, kinds: Sequence[QuestionType] = ()) -> None:
        built_in = _templates_in(BUILT_IN)
        replacements = {} if folder is None else self._replacements(folder, built_in)
        kinds = [*kinds, *(question_type(name) for kind in kinds for name in kind.follow_ups)]
        inline = {f"{kind.name}.txt": kind.template for kind in kinds if kind.template is not None}
        self._unreplaced = inline | {name: read_text(path) for name, path in built_in.items()}
        self._paths = {name: f"the template {name}" for name in inline} | built_in | replacements
        self.replaced = {name: read_text(path) for name, path in replacements.items()}
        self.sources = self._unreplaced | self.replaced

    @cached_property
    def original(self) -> "Wording":
        """With each replaced template put back, if there was one."""
        original = copy(self)
        original.sources = self.sources | self._unreplaced
        return original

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

    def _replacements(self, folder: Path, built_in: Mapping[str, Path]) -> dict[str, Path]:
        if not folder.is_dir():
            raise InputError(f"{folder}: no such folder")
        own, known = _templates_in(folder), sorted({*built_in, *(f"{name}.txt" for name in setting_names())})
        if not own:
            raise InputError(f"{folder}: it holds none of the templates {', '.join(known)}")
        for name in own.keys() - known:
            # A misspelt name would leave the built-in wording in force, unnoticed.
            raise InputError(f"{folder}: {unknown('template', name, known)}")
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
        worded = self.written(problem, self.wording)
        if self.values.get("settled") and not holds_evidence(worded):  # so it must not promise an answer
            return self.written(problem, self.wording, settled=False)
        return worded

    def written(self, problem: Problem, wording: Wording, **changes: Any) -> Problem:
        factual = [problem.query.factual] if problem.query and problem.query.factual else []
        pairs = [*problem.examples, *factual]
        inputs = [pair.input for pair in pairs] + ([problem.query.input] if problem.query else [])
        album = Album(self.images, [pair.output for pair in pairs], inputs)
        shown = {name: getattr(problem, name) for name in ("examples", "query", "labelled", "subject")}
        values = {**shown, **self.values, **changes, "images": self.images, "album": album}
        messages = wording.messages(problem.setting, values)
        return replace(problem, messages=messages, pictures=tuple(album.pictures), phrasing=self, given=self.values)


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


class Album:
    """Collects the pictures that a template asks for, and puts them between the parts of its text."""

    def __init__(self, grids_as_pictures: bool, outputs: Sequence[Grid], inputs: Sequence[Grid] = ()) -> None:
        self.grids_as_pictures = grids_as_pictures
        self.has_numbers = grids_as_pictures and any(map(uncolored, (*inputs, *outputs)))
        self.pictures: list[PromptImage] = []
        self._outputs = set(map(id, outputs))
        self._added: list[PromptImage] = []
        self._mark = ""

    def add(self, picture: PromptImage) -> str:
        """Text that stands for the picture. It is random, so that no text from a file can pass for it."""
        self._mark = self._mark or secrets.token_hex(16)
        self._added.append(picture)
        return f"{self._mark}{len(self._added) - 1}{self._mark}"

    def add_grid(self, grid: Grid) -> str:
        return self.add(PromptImage(grid_png(grid), "grid", grid, "output" if id(grid) in self._outputs else "input"))

    def content(self, text: str) -> str | list[dict[str, Any]]:
        if not self._mark or self._mark not in text:
            return text
        parts = []
        for place, piece in enumerate(text.split(self._mark)):
            if place % 2:
                self.pictures.append(self._added[int(piece)])
                parts.append(self.pictures[-1].part())
            elif piece.strip():
                parts.append({"type": "text", "text": piece})
        return parts


def holds_evidence(problem: Problem) -> bool:
    """Whether a prompt, as it is sent, holds all the evidence that a certificate was computed on.

    That is every grid and every intervention's words, each as often as the problem has it, and whatever phrases the
    built-in templates would be given and would show, such as the ground rules. A grid counts as a picture, or as its
    digits in reading order with anything else between them. What is written in another way cannot be checked, so it
    does not count.
    """
    phrasing = problem.phrasing
    if not isinstance(phrasing, Phrasing) or not phrasing.wording.replaced:
        return True
    text, original = _text(problem), _text(phrasing.written(problem, phrasing.wording.original))
    told = [shown.do.description for shown in (*problem.examples, problem.query) if shown and shown.do]
    given = {phrase for phrase in _phrases([COMMON_GROUND_RULES, phrasing.values]) if phrase in original}
    sentences = Counter(" ".join(words.split()) for words in told) | Counter(given)
    digits = re.sub("[^0-9]", "", text)
    drawn = Counter(_digits(picture.content) for picture in problem.pictures if isinstance(picture.content, list))
    grids = Counter(map(_digits, problem.grids())) - drawn
    return all(
        whole.count(part) >= times
        for whole, parts in ((text, sentences), (digits, grids))
        for part, times in parts.items()
    )


def _phrases(value: Any) -> Iterator[str]:
    """A single word is a name or a switch, which a prompt may hold by chance."""
    if isinstance(value, str) and len(words := value.split()) > 1:
        yield " ".join(words)
    elif isinstance(value, Mapping | list | tuple):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from _phrases(item)


def _text(problem: Problem) -> str:
    return " ".join(" ".join(_texts(problem)).split())


def _texts(problem: Problem) -> Iterator[str]:
    for message in problem.messages:
        content = message["content"]
        yield from [content] if isinstance(content, str) else (part.get("text", "") for part in content)


def _digits(grid: Grid) -> str:
    return "".join(map(str, chain.from_iterable(grid)))
