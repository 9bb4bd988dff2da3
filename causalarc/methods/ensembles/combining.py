"""`causalarc.combine`: an ensemble of finished runs. Their logs stand in for the members."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from hashlib import file_digest
from inspect import signature
from pathlib import Path
from typing import IO, Any, Literal, TypeAlias, overload

from causalarc.errors import InputError, brief, unknown, whole_number
from causalarc.evaluators.dry_run import dry_run_of
from causalarc.evaluators.images import ImageWriter
from causalarc.evaluators.loop import SolvingLoop
from causalarc.evaluators.records import RESULTS, Asked, Manifest, ProblemResult, SolverRecord
from causalarc.evaluators.rescoring import limits_of
from causalarc.evaluators.runs import Run
from causalarc.evaluators.scoring import form_of, judge, logged_solution, start_sandbox
from causalarc.files import json_line
from causalarc.methods.ensembles.arbiter import Arbiter, Seat
from causalarc.models.chat import Model
from causalarc.models.costs import Price, priced
from causalarc.problems.problem import Example, Problem, Query
from causalarc.problems.solving import Solution
from causalarc.questions.registry import question_type
from causalarc.sandbox.limits import Limits
from causalarc.sandbox.runner import Runner
from causalarc.version import __version__


@dataclass(frozen=True)
class Answered:
    asked: Asked
    solutions: list[Solution]
    results: list[ProblemResult]

    @property
    def id(self) -> str:
        return self.asked.id


@dataclass(frozen=True)
class Combination(SolvingLoop[Answered]):
    """The problems, and so the prompts that a reflector sees, are those of the first run."""

    runs: Sequence[Run]
    arbiter: Arbiter
    name: str
    attempts: int
    prices: Mapping[str, Price] = field(default_factory=dict)
    budget: float | None = None
    runner: Runner = field(default_factory=Runner)

    @property
    def asks_for_programs(self) -> bool:
        return self.runs[0].manifest.sandbox is not None

    def cases(self) -> Iterator[Answered]:
        first = self.runs[0]
        for records in zip(*(run.records() for run in self.runs), strict=True):
            asked = records[0][0]
            for run, (other, _) in zip(self.runs, records, strict=True):
                if (other.id, other.form, other.expected) != (asked.id, asked.form, asked.expected):
                    raise InputError(f"{run.path}: its problem {brief(other.id, 100)} is not that of {first.path}")
            if self.arbiter.reflector and not asked.messages:
                raise InputError(
                    f"{first.path}: it was scored against solutions alone, and a reflector must see the tasks; "
                    "score the submissions against the tasks"
                )
            if self.arbiter.reflector and question_type(asked.setting).interactive:
                raise InputError(
                    f"{first.path}: the setting {asked.setting} is a conversation, so a reflector has no one prompt to "
                    "judge by; combine the runs by a vote"
                )
            results = [result for _, result in records]
            solutions = [replace(logged_solution(result), evidence={}, candidates=()) for result in results]
            yield Answered(asked, solutions, results)

    def manifest(self, cases: Iterable[Answered], problems: IO[bytes], images: ImageWriter | None = None) -> Manifest:
        for case in cases:
            if images:
                images.stored(self.runs[0].messages(case.asked))
            problems.write(json_line(case.asked.model_dump(exclude_unset=True)))
        changes = {
            "version": __version__,
            "rescored_by": None,
            "solver": SolverRecord(name=self.name, access=self.arbiter.access, settings=self.arbiter.settings()),
            "attempts": self.attempts,
            "prices": dict(self.prices),
            "sandbox": start_sandbox(self.runner) if self.asks_for_programs else None,
        }
        return self.runs[0].manifest.model_copy(update=changes)

    def respond(self, case: Answered) -> Solution:
        """This is the wall: of a logged problem, the arbiter is handed only what its prompt shows."""
        asked = case.asked
        demos = asked.expected.get("demos", ()) if asked.form == "program" else ()
        problem = Problem(
            asked.setting,
            asked.rung,
            (),
            Query(asked.input) if asked.input else None,
            tuple(self.runs[0].messages(asked)) if self.arbiter.reflector else (),
            form_of(asked),
            checks=tuple(Example("L1", given, output) for given, output in demos),
            question_type=question_type(asked.setting),
        )
        solution = self.arbiter.combine(problem, case.solutions, self.attempts)
        failed = [run.path for run, own in zip(self.runs, case.solutions, strict=True) if own.error is not None]
        if failed and not solution.candidates:
            fault = f"no member has an answer, and {failed[0]} is unfinished: finish it, then pass --overwrite"
            return replace(solution, error=fault)
        return solution

    def result(self, case: Answered, usage: Mapping[str, Mapping[str, int]]) -> ProblemResult:
        asked, solution = case.asked, self.respond(case)
        return judge(asked, solution, self.attempts, usage, self.runner).with_mistake_of(*case.results)

    def close(self) -> None:
        self.arbiter.close()


Runs: TypeAlias = Sequence[Run | Path | str]
_DECIDE_THE_PROBLEMS = ("demos", "pairs", "replicates")


@overload
def combine(runs: Runs, out: Path | str | None = None, *, dry_run: Literal[True], **options: Any) -> dict[str, Any]: ...


@overload
def combine(runs: Runs, out: Path | str | None, *, dry_run: Literal[False] = False, **options: Any) -> Run: ...


def combine(
    runs: Runs,
    out: Path | str | None = None,
    *,
    reflector: Model | None = None,
    weights: Sequence[float] = (),
    evidence: bool = False,
    attempts: int | None = None,
    order_seed: int = 0,
    name: str | None = None,
    prices: Mapping[str, tuple[float, float]] | None = None,
    budget: float | None = None,
    limits: Limits | None = None,
    no_sandbox: bool = False,
    workers: int = 1,
    dry_run: bool = False,
    progress: bool = True,
    overwrite: bool = False,
    **unknown_options: Any,
) -> Run | dict[str, Any]:
    """An ensemble of finished runs on the same problems, with no new calls to their solvers.

    It votes, with one of `weights` for each run, unless there is a `reflector` to choose. By default it has as many
    `attempts` as the run with the fewest, and holds programs to the first run's `limits`. With `evidence`, what a
    solver says for an answer counts too. The rest is as in `evaluate`.
    """
    for option in unknown_options:
        raise InputError(unknown("argument", option, signature(combine).parameters))
    members, folder = open_runs(runs), None if out is None else Path(out)
    seats = _seats(members, weights)
    if folder and folder.exists() and any(folder.samefile(run.path) for run in members):
        raise InputError(f"{folder}: it is one of the runs that are being read; write to another folder")
    runner = Runner(limits or limits_of(members[0]), unconfined=no_sandbox)
    arbiter = Arbiter(seats, reflector, evidence, order_seed, runner)
    allowed = min(run.manifest.attempts for run in members) if attempts is None else attempts
    combination = Combination(members, arbiter, name or arbiter.name, allowed, priced(prices), budget, runner)
    if dry_run:
        return dry_run_of(combination, None if overwrite else folder)
    if folder is None:
        raise InputError("name a folder for the run with -o")
    return combination.run(folder, whole_number("--workers", workers, least=1), overwrite, progress)


def open_runs(runs: Runs) -> list[Run]:
    for run in runs:
        if not isinstance(run, Run) and Path(run).is_file():
            raise InputError(
                f"{run}: not a run, which is a folder; save a submission as one: score SOURCE --submission FILE -o RUN"
            )
    return [run if isinstance(run, Run) else Run(run) for run in runs]


def _seats(runs: Sequence[Run], weights: Sequence[float]) -> list[Seat]:
    if len(runs) < 2:
        raise InputError("an ensemble needs two or more runs")
    if weights and len(weights) != len(runs):
        raise InputError(f"give one weight for each run: there are {len(runs)} runs and {len(weights)} weights")
    for place, run in enumerate(runs):
        if any(run.path.samefile(other.path) for other in runs[:place]):
            raise InputError(f"{run.path}: it is named twice; give it a higher weight instead")
        _refuse_other_data(runs[0], run)
    names = [run.manifest.solver.name for run in runs]
    return [
        Seat(
            name if names.count(name) == 1 else f"{name} ({run.path.resolve().name})",
            float(weight),
            run.manifest.attempts,
            run.manifest.solver.access,
            {**run.manifest.solver.settings, "prompts": run.manifest.digest, "results": _digest(run.path / RESULTS)},
        )
        for name, run, weight in zip(names, runs, weights or [1] * len(runs), strict=True)
    ]


def _refuse_other_data(first: Run, run: Run) -> None:
    ours, theirs = first.manifest, run.manifest
    if ours.fingerprint != theirs.fingerprint:
        data = [f"{manifest.source}, fingerprint {manifest.fingerprint}" for manifest in (theirs, ours)]
        hint = "; check --limit, and whether the source has changed" * (ours.source == theirs.source)
        raise InputError(f"{run.path}: it is on different data ({data[0]}) from {first.path} ({data[1]}){hint}")
    for name in _DECIDE_THE_PROBLEMS:
        if ours.prompts.get(name) != theirs.prompts.get(name):
            raise InputError(f"{run.path}: its problems differ from those of {first.path}, in --{name}")
    if ours.n != theirs.n:
        raise InputError(f"{run.path}: it has {theirs.n} problems, and {first.path} has {ours.n}; check --setting")


def _digest(path: Path) -> str:
    """So that an ensemble is not resumed after a member's answers have changed."""
    if not path.exists():
        return ""
    with path.open("rb") as file:
        return file_digest(file, "sha256").hexdigest()[:16]
