"""A run: the folder with the log of one solver on one set of problems."""

from collections.abc import Iterator
from contextlib import closing
from functools import cached_property
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from causalarc.errors import InputError, brief
from causalarc.evaluators.marks import Mark, mark_of
from causalarc.evaluators.records import MANIFEST, NOT_RUN, PROBLEMS, RESULTS, RUN_FORMAT, Asked, Manifest, Result
from causalarc.evaluators.result_index import ResultIndex
from causalarc.evaluators.summary import summarise
from causalarc.evaluators.tally import Tally
from causalarc.files import parse_json, read_lines, read_text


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
        try:
            self.manifest = Manifest.model_validate(data)
        except ValidationError as error:
            raise _fault(error, str(file)) from None

    def __repr__(self) -> str:
        return f"<Run of {self.manifest.solver.name} on {self.manifest.n} problems, in {self.path}>"

    def records(self) -> Iterator[tuple[Asked, Result]]:
        """Every problem with its result. One with none, or whose line is damaged, counts as an error."""
        with closing(ResultIndex(self.path / RESULTS)) as results:
            for asked in self.problems():
                yield asked, results.get(asked.id) or Result(id=asked.id, verdict="error", error=NOT_RUN)

    def problems(self) -> Iterator[Asked]:
        path, count = self.path / PROBLEMS, 0
        for number, line in read_lines(path):
            count += 1
            try:
                asked = Asked.model_validate_json(line)
            except ValidationError as error:
                raise _fault(error, f"{path}, line {number}") from None
            yield asked
        if count != self.manifest.n or not count:
            raise InputError(f"{path}: it holds {count} problems, but the run has {self.manifest.n}")

    @cached_property
    def marks(self) -> list[Mark]:
        """What statistics need of each problem, without its text."""
        return [mark_of(asked, result) for asked, result in self.records()]

    @cached_property
    def tally(self) -> Tally:
        """The same, packed tightly."""
        return Tally.of(mark_of(asked, result) for asked, result in self.records())

    @cached_property
    def summary(self) -> dict[str, Any]:
        """The scores, as `--json` prints them."""
        return summarise(self.tally, self.manifest)


def _fault(error: ValidationError, place: str) -> InputError:
    first = error.errors()[0]
    return InputError(": ".join(filter(None, [place, ".".join(map(str, first["loc"])), first["msg"]])))
