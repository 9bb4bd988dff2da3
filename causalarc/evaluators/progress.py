"""A run's progress on stderr: a live bar in a terminal, and elsewhere a notice now and then."""

import time
from collections import Counter, defaultdict

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

from causalarc.errors import notices
from causalarc.evaluators.records import Manifest, ProblemResult
from causalarc.models.costs import Price, cost_of

_SECONDS_BETWEEN_LINES = 30


class RunProgress:
    """Use it in a `with` block."""

    def __init__(self, shown: bool = True) -> None:
        console, self._shown = Console(stderr=True, highlight=False), shown
        columns = BarColumn(20), MofNCompleteColumn(), TimeRemainingColumn(), TextColumn("{task.description}")
        self._bar = Progress(
            *columns,
            console=console,
            transient=True,
            redirect_stdout=False,
            disable=not (shown and console.is_terminal),
        )
        self._job = self._bar.add_task("writing the prompts", total=None)
        self._verdicts: Counter[str] = Counter()
        self._usage: dict[str, Counter[str]] = defaultdict(Counter)
        self._prices: dict[str, Price] = {}
        self._scored = True
        self._total, self._earlier, self._last_line = 0, 0, time.monotonic()

    def __enter__(self) -> "RunProgress":
        self._bar.start()
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        if not self._bar.disable:
            self._bar.stop()
        if kind and issubclass(kind, KeyboardInterrupt) and self._verdicts:
            notices.info(f"{self._verdicts.total()} of {self._total} problems are logged. The same command resumes.")

    def start(self, manifest: Manifest) -> None:
        """Every problem is written down."""
        self._total = manifest.adaptive.problems if manifest.adaptive else manifest.n
        self._prices, self._scored = manifest.prices, manifest.scored
        self._bar.update(self._job, total=self._total, description="")
        for text in manifest.sandbox.notices if manifest.sandbox else ():
            notices.warning(f"Warning: {text}")

    def finish(self, result: ProblemResult, earlier: bool) -> None:
        """A problem has its result: just now, or from before the run was resumed."""
        if not earlier and self._earlier:
            notices.info(f"Resumed: {self._earlier} of {self._total} problems were done.")
        self._earlier = self._earlier + 1 if earlier else 0
        self._verdicts[result.verdict] += 1
        for model, used in result.models.items():
            self._usage[model].update(used)
        done = self._verdicts.total()
        if earlier:  # set, not advanced, so that these do not count towards the speed
            self._bar.tasks[0].completed = done
            return
        self._bar.update(self._job, advance=1, description=self._status())
        if self._shown and self._bar.disable and time.monotonic() > self._last_line + _SECONDS_BETWEEN_LINES:
            self._last_line = time.monotonic()
            notices.info(f"{done}/{self._total}: {self._status()}")

    def _status(self) -> str:
        parts = [f"{self._verdicts['correct'] / self._verdicts.total():.1%} right", f"{self._verdicts['error']} errors"]
        parts = parts if self._scored else parts[1:]
        if tokens := sum(used["input_tokens"] + used["output_tokens"] for used in self._usage.values()):
            parts.append(f"{tokens:,} tokens")
        if (cost := cost_of(self._usage, self._prices)) is not None:
            parts.append(f"cost {cost:.2f}")
        return ", ".join(parts)
