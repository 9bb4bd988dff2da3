"""The functions at the top of the package. The commands are thin layers over the same parts."""

import shutil
import weakref
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from inspect import signature
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

import orjson

from causalarc import interrupts
from causalarc.cluster.connection import on_cluster
from causalarc.datasets.sources import Source
from causalarc.errors import InputError, unknown, whole_number
from causalarc.evaluators.evaluator import Evaluation, Watcher
from causalarc.evaluators.records import MANIFEST
from causalarc.evaluators.respondents import respondent_of
from causalarc.evaluators.runs import Run
from causalarc.files import atomic_write, json_line, refuse_existing
from causalarc.generators.fanout import stream_lines
from causalarc.generators.recipes import WorldSpec, make_plan
from causalarc.models.chat import Model
from causalarc.models.costs import Price
from causalarc.problems.solving import Solver
from causalarc.prompts.cases import Composer
from causalarc.sandbox.limits import Limits
from causalarc.sandbox.runner import Runner
from causalarc.scms.changes import plain
from causalarc.solvers.augarc import TURNS, AugArc
from causalarc.solvers.building import build_solver
from causalarc.solvers.ensembles.files import is_ensemble_file
from causalarc.solvers.perceivers import PerceiverSpec
from causalarc.solvers.registry import SolverSpec, is_search
from causalarc.solvers.two_stage import TwoStage
from causalarc.tasks.labelled import AnyTask, LabelTask
from causalarc.tasks.record import Task
from causalarc.training.seen import overlap_warning


@interrupts.listening()
def generate(
    suite: str | None = None,
    *,
    worlds: WorldSpec | Sequence[WorldSpec] = (),
    n: int | None = None,
    seed: int = 0,
    start: int = 0,
    options: Mapping[str, Any] | None = None,
    workers: int = 1,
) -> list[Task]:
    """Tasks `start` to `start + n - 1` of a suite, or of some worlds taken in turn. A frozen suite needs no `n`."""
    n = None if n is None else whole_number("n", n, least=1)
    seed, start, workers = (
        whole_number("seed", seed),
        whole_number("start", start, 0),
        whole_number("workers", workers, 1),
    )
    options = options and {name: plain(value) for name, value in options.items()}
    plan = make_plan(suite, [worlds] if isinstance(worlds, str | Path | type) else worlds, seed, options)
    return [Task.model_validate(orjson.loads(line)) for line in stream_lines(plan, plan.indices(n, start), workers)]


def load(path: Path | str) -> Iterable[AnyTask]:
    """The tasks in a file or folder, read as they are needed."""
    return Source(path)


@interrupts.listening()
def save(tasks: AnyTask | Iterable[AnyTask], path: Path | str, *, overwrite: bool = False) -> None:
    """Write tasks as JSON Lines."""
    with atomic_write(Path(path), overwrite) as file:
        file.writelines(json_line(task.record()) for task in _several(tasks))


@interrupts.listening()
def evaluate(
    tasks: AnyTask | Iterable[AnyTask] | Path | str,
    solver: SolverSpec,
    out: Path | str | None = None,
    *,
    attempts: int = 1,
    workers: int = 1,
    overwrite: bool = False,
    prices: Mapping[str, tuple[float, float]] | None = None,
    budget: float | None = None,
    time_limit: float | None = None,
    repair: int = 0,
    limits: Limits | None = None,
    no_sandbox: bool = False,
    scheduler: str | None = None,
    perceiver: PerceiverSpec | None = None,
    descriptions_only: bool = False,
    augarc: bool = False,
    **prompts: Any,
) -> Run:
    """Score a solver: a built-in one by name, a Solver, a model, or a function from a problem to its answer.

    `prompts` are the arguments of `Composer`, such as `settings` and `demos`. Without `out`, the run is kept in a
    temporary folder for as long as the returned object lives. An `out` that holds the same run is resumed. `prices`
    gives each model's price for a million input and output tokens. `time_limit` is the CPU seconds for a search, or
    for a run of a program. `repair`, `limits` and `no_sandbox` are for the setting `ps`. `scheduler` is the address
    of a Dask cluster to run the solver on. A `perceiver` (a model, a Perceiver or "exact") first describes each
    picture; with `descriptions_only`, the solver then gets no pictures. `augarc` makes three attempts, two of them on
    turned grids.
    """
    tasks = Source(tasks) if isinstance(tasks, str | Path) else _several(tasks)
    if isinstance(tasks, Iterator):
        tasks = list(tasks)
    attempts, workers = whole_number("--attempts", attempts), whole_number("--workers", workers, least=1)
    repair = whole_number("--repair", repair)
    for name in prompts.keys() - (known := signature(Composer).parameters.keys()):
        raise InputError(unknown("argument", name, [*known, *signature(evaluate).parameters]))
    source = str(tasks.path) if isinstance(tasks, Source) else "tasks"
    priced = {model: Price(*price) for model, price in (prices or {}).items()}
    if perceiver is None and descriptions_only:
        raise InputError("descriptions_only goes with a perceiver")
    if perceiver is not None and isinstance(solver, str) and not is_ensemble_file(solver):
        raise InputError("a perceiver goes with a model: a built-in solver reads no prompt")
    if perceiver is not None:
        prompts["images"] = True
    composer = Composer(**prompts)
    if time_limit is not None and not is_search(solver):
        if "ps" not in composer.settings and not composer.checked:
            raise InputError("time_limit goes with the setting ps, or with the solver search")
        limits = replace(limits, cpu_seconds=time_limit) if limits else Limits().with_cpu(time_limit)
    runner = Runner(limits, unconfined=no_sandbox)
    chosen = build_solver(solver, runner, composer.settings, repair=repair, time_limit=time_limit, workers=workers)
    if warning := overlap_warning(solver, composer.cases(tasks, source)):
        Watcher().notice(warning)
    if perceiver is not None:
        chosen = TwoStage(chosen, perceiver, descriptions_only)
    if augarc:
        if attempts not in (1, len(TURNS)) or composer.checked:
            raise InputError(f"augarc makes {len(TURNS)} attempts, and does not go with checked")
        chosen, attempts = AugArc(chosen), len(TURNS)
    if scheduler is not None:
        chosen, workers = on_cluster(chosen, scheduler, workers, Watcher().notice)
    respondent = respondent_of(chosen)
    evaluation = Evaluation(tasks, source, composer, respondent, attempts, priced, budget, runner)
    if out is not None:
        if not isinstance(solver, str | Path | Solver | Model) and not overwrite and Path(out, MANIFEST).exists():
            refuse_existing(Path(out))  # a function's name does not say whether it is still the same function
        return evaluation.run(Path(out), workers, overwrite)
    folder = mkdtemp(prefix="causalarc-")
    try:
        run = evaluation.run(Path(folder), workers)
    except BaseException:
        shutil.rmtree(folder, ignore_errors=True)
        raise
    weakref.finalize(run, shutil.rmtree, folder, ignore_errors=True)
    return run


@interrupts.listening()
def report(runs: Run | Path | str | Iterable[Run | Path | str], out: Path | str, *, overwrite: bool = False) -> None:
    """Write the scores of some runs: a page (.html), tables (.csv, .md, .tex) or the chart (.svg, .pdf, .png)."""
    from causalarc.reports.exports import writer_for

    listed = [runs] if isinstance(runs, Run | Path | str) else list(runs)
    if not listed:
        raise InputError("a report needs at least one run")
    write = writer_for(Path(out))
    with atomic_write(Path(out), overwrite) as file:
        file.write(write([(run if isinstance(run, Run) else Run(run)).with_scores() for run in listed]))


def show(task: AnyTask, out: Path | str | None = None, *, overwrite: bool = False) -> None:
    """Draw a task in the terminal, or to a .png, .svg or .html file."""
    from rich.console import Console

    from causalarc.reports.sheet import sheet_of
    from causalarc.reports.sheet_terminal import terminal_sheet

    sheet = sheet_of(task)
    if out is None:
        console = Console()
        console.print(terminal_sheet(sheet, console.width))
        return
    suffix = Path(out).suffix.lower()
    if suffix not in (".png", ".svg", ".html"):
        raise InputError(f"{out}: the name must end in .png, .svg or .html")

    from causalarc.reports.pages import render_page
    from causalarc.reports.sheet_picture import sheet_picture

    with atomic_write(Path(out), overwrite) as file:
        file.write(render_page("task.html", sheet=sheet) if suffix == ".html" else sheet_picture(sheet, suffix))


def _several(tasks: AnyTask | Iterable[AnyTask]) -> Iterable[AnyTask]:
    return [tasks] if isinstance(tasks, Task | LabelTask) else tasks
