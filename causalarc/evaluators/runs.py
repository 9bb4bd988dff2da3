"""A run: the folder with the log of one solver on one set of problems."""

import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from causalarc.errors import InputError, brief
from causalarc.evaluators.records import RUN_FORMAT, Asked, Manifest, Result
from causalarc.evaluators.summary import summarise
from causalarc.files import beside, json_line, parse_json, read_lines, read_text, refuse_existing

M = TypeVar("M", bound=BaseModel)

MANIFEST, PROBLEMS, RESULTS = "run.json", "problems.jsonl", "results.jsonl"


class Run:
    def __init__(self, path: Path | str) -> None:
        self.path = Path(path)
        file = self.path / MANIFEST
        if not file.is_file():
            raise InputError(
                f"{self.path}: {f'not a run: it has no {MANIFEST}' if self.path.exists() else 'no such folder'}"
            )
        data = parse_json(read_text(file), file)
        if isinstance(data, dict) and data.get("format") != RUN_FORMAT:
            raise InputError(f"{file}: its format is {brief(data.get('format'))}, and this release reads {RUN_FORMAT}")
        self.manifest = _checked(Manifest, data, str(file))

    def __repr__(self) -> str:
        return f"<Run of {self.manifest.solver.name} on {self.manifest.n} problems, in {self.path}>"

    def records(self) -> Iterator[tuple[Asked, Result]]:
        """Every problem with its result. One that was never answered counts as an error."""
        results = {result.id: result for result in _rows(Result, self.path / RESULTS)}
        count = 0
        for count, asked in enumerate(_rows(Asked, self.path / PROBLEMS), 1):  # noqa: B007
            yield asked, results.get(asked.id) or Result(id=asked.id, verdict="error", error="not run")
        if count != self.manifest.n:
            raise InputError(f"{self.path / PROBLEMS}: it holds {count} problems, but the run has {self.manifest.n}")

    @cached_property
    def summary(self) -> dict[str, Any]:
        """The scores, as `--json` prints them."""
        solver = self.manifest.solver
        about = {"solver": solver.name, "access": solver.access, "fingerprint": self.manifest.fingerprint}
        return summarise(self.records()) | about

    @contextmanager
    def logging(self) -> Iterator[Callable[[Result], object]]:
        """Unbuffered, so that a result is on disk, whole, as soon as it is known."""
        with (self.path / RESULTS).open("ab", buffering=0) as log:
            yield lambda result: log.write(json_line(result.model_dump(exclude_defaults=True)))


def _checked(model: type[M], data: object, place: str) -> M:
    try:
        return model.model_validate(data)
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(f"{place}: {'.'.join(map(str, first['loc']))}: {first['msg']}") from None


def _rows(model: type[M], path: Path) -> Iterator[M]:
    for number, line in read_lines(path):
        yield _checked(model, parse_json(line, path, number), f"{path}, line {number}")


@contextmanager
def new_run_folder(path: Path, overwrite: bool) -> Iterator[Path]:
    """A folder that takes its name only once it is whole. Nothing but a run is ever replaced."""
    is_empty = path.is_dir() and not any(path.iterdir())
    if not is_empty and not overwrite:
        refuse_existing(path)
    if path.exists() and not is_empty and not (path / MANIFEST).is_file():
        raise InputError(f"{path}: it is not a run, so it will not be overwritten")
    target = path.resolve()
    partial = beside(target)
    partial.mkdir(parents=True)
    try:
        yield partial
        if not target.exists():
            partial.rename(target)
            return
        for name in (RESULTS, PROBLEMS, MANIFEST):
            (partial / name).replace(target / name)
    finally:
        shutil.rmtree(partial, ignore_errors=True)
