"""A run: the folder with the log of one solver on one set of problems."""

from collections.abc import Callable, Iterator
from contextlib import closing
from functools import cached_property
from hashlib import sha256
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from causalarc import interrupts
from causalarc.display import Displayed
from causalarc.errors import InputError, brief, invalid
from causalarc.evaluators.conclusion import conclude
from causalarc.evaluators.images import ImageReader
from causalarc.evaluators.logs import ResultIndex
from causalarc.evaluators.metrics import Metrics
from causalarc.evaluators.records import (
    CALLS,
    MANIFEST,
    NOT_RUN,
    PROBLEMS,
    RESULTS,
    RUN_FORMAT,
    Asked,
    Logged,
    Manifest,
    ProblemResult,
    sent_and_expected,
)
from causalarc.evaluators.rows import row_of, table_of
from causalarc.evaluators.summary import NO_SCORE, arc_rules, origins, summarise, unscored_summary
from causalarc.files import parse_json, read_lines, read_text
from causalarc.hooks import Hook
from causalarc.problems.problem import Message

# Each is given a run and its summary so far, and returns more keys.
_MORE_KEYS: Hook[Callable[["Run", dict[str, Any]], dict[str, Any]]] = Hook("summary")


class Run(Displayed):
    """A folder with the prompts, replies and scores of one solver on one set of problems.

    `evaluate` returns one, and `Run(path)` opens one that was made earlier. `path` is its folder, and `manifest` says
    what was run.
    """

    def __init__(self, path: Path | str) -> None:
        self.path = Path(path)
        self.images = ImageReader(self.path)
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
            raise invalid(str(file), error) from None

    def __repr__(self) -> str:
        return f"<Run of {self.manifest.solver.name} on {self.manifest.n} problems, in {self.path}>"

    def records(self) -> Iterator[Logged]:
        """Every problem as `asked`, with its `result`. One with none, or whose line is damaged, counts as an error."""
        with closing(ResultIndex(self.path / RESULTS)) as results:
            for asked in self.problems():
                yield Logged(asked, results.get(asked.id) or ProblemResult(id=asked.id, verdict="error", error=NOT_RUN))

    def messages(self, asked: Asked) -> list[Message]:
        """A problem's messages as they were sent. In `asked.messages` an image is only a name."""
        return self.images.restored(asked.messages)

    def problems(self) -> Iterator[Asked]:
        """Every problem as it was asked, with its `messages`, its `tags` and the `expected` answer."""
        path, count, settings = self.path / PROBLEMS, 0, self.manifest.solver.settings
        # A model's account of a picture, sent in its place, is not the evidence that was certified.
        described = settings.get("descriptions_only") and settings.get("perceiver") != "exact"
        for number, line in read_lines(path):
            count += 1
            try:
                asked = Asked.model_validate_json(line)
            except ValidationError as error:
                raise invalid(f"{path}, line {number}", error) from None
            if described and "certified" in asked.tags:
                asked.tags["certified"] = False
            interrupts.check()
            yield asked
        if count != self.manifest.n or not count:
            raise InputError(f"{path}: it holds {count} problems, but the run has {self.manifest.n}")

    @cached_property
    def digest(self) -> str:
        """Equal for runs that sent and expected the same, whichever releases wrote them."""
        digest = sha256()
        for asked in self.problems():
            digest.update(sent_and_expected(vars(asked)))
        return digest.hexdigest()[:16]

    @cached_property
    def metrics(self) -> Metrics:
        """What statistics need of each problem, without its text."""
        return Metrics.of(row_of(asked, result) for asked, result in self.records())

    def table(self) -> list[dict[str, Any]]:
        """One flat record for each problem, as `pandas.DataFrame` takes them."""
        return table_of(self.records(), self.manifest.solver.name, self.manifest.options)

    @cached_property
    def summary(self) -> dict[str, Any]:
        """The scores, as `--json` prints them."""
        if not self.manifest.scored:
            return unscored_summary(self.metrics, self.manifest) | origins(self.path / CALLS)
        summary = summarise(self.metrics, self.manifest) | origins(self.path / CALLS)
        summary["arc_rules"] = arc_rules(summary, self.manifest)
        summary["conclusion"] = conclude(self.metrics, self.manifest.attempts, summary["mistakes"])
        for more_keys in _MORE_KEYS:
            summary |= more_keys(self, summary)
        return summary

    def with_scores(self) -> "Run":
        """Itself, unless it has none to report."""
        if not self.manifest.scored:
            raise InputError(f"{self.path}: {NO_SCORE}")
        return self
