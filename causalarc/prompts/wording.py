"""Renders prompts from templates: the built-in ones, or a user's of the same names."""

from collections.abc import Mapping
from pathlib import Path
from traceback import extract_tb
from typing import Any

from jinja2 import DictLoader, StrictUndefined, TemplateNotFound
from jinja2.sandbox import ImmutableSandboxedEnvironment

from causalarc.errors import InputError, unknown
from causalarc.files import read_text
from causalarc.grids.text import as_digits, as_json
from causalarc.problems.problem import Message

BUILT_IN = Path(__file__).with_name("templates")


def _templates_in(folder: Path) -> dict[str, Path]:
    files = sorted(path for path in folder.iterdir() if not path.name.startswith("."))
    return {path.name.lower(): path for path in files if path.suffix.lower() == ".txt"}


class Wording:
    def __init__(self, folder: Path | None = None) -> None:
        self._paths = _templates_in(BUILT_IN)
        if folder is not None:
            self._paths |= self._replacements(folder)
        self.sources = {name: read_text(path) for name, path in self._paths.items()}
        self._environment = ImmutableSandboxedEnvironment(
            loader=_Loader(self.sources), undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
        )
        self._environment.filters |= {"grid": as_json, "digits": as_digits}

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
        system, user = (self._render(name, {"setting": setting, **values}) for name in ("system.txt", f"{setting}.txt"))
        return (*([{"role": "system", "content": system}] if system else []), {"role": "user", "content": user})

    def _render(self, name: str, values: Mapping[str, Any]) -> str:
        try:
            return self._environment.get_template(name).render(values).strip()
        except Exception as error:
            frames = [frame for frame in extract_tb(error.__traceback__) if frame.filename in self._paths]
            place = f"{self._paths[frames[-1].filename]}, line {frames[-1].lineno}" if frames else self._paths[name]
            cause = f"there is no template {error.name}" if isinstance(error, TemplateNotFound) else error
            raise InputError(f"{place}: {cause}") from None


class _Loader(DictLoader):
    """Gives each template a file name, so that a traceback tells which one failed."""

    def get_source(self, environment: Any, template: str) -> Any:
        source, _, unchanged = super().get_source(environment, template)
        return source, template, unchanged
