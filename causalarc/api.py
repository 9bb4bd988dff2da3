"""The functions at the top of the package. The commands call them."""

import shutil
import weakref
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from inspect import signature
from pathlib import Path
from tempfile import mkdtemp
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, overload

import orjson

from causalarc import interrupts
from causalarc.cluster.connection import on_cluster
from causalarc.datasets.sources import Source
from causalarc.errors import InputError, brief, notices, unknown, whole_number
from causalarc.evaluators.dry_run import dry_run_of
from causalarc.evaluators.evaluator import Evaluation, behind_the_wall
from causalarc.evaluators.horizon.adaptive import AdaptiveEvaluation, FreshTasks
from causalarc.evaluators.records import MANIFEST
from causalarc.evaluators.replies import Replies
from causalarc.evaluators.runs import Run
from causalarc.evaluators.shards import JobShard
from causalarc.files import atomic_write, json_line, refuse_existing
from causalarc.generators.fanout import stream_lines
from causalarc.generators.recipes import WorldSpec, make_plan
from causalarc.methods.ensembles.files import is_ensemble_file, load_ensemble
from causalarc.methods.perception.perceivers import PerceiverSpec
from causalarc.methods.perception.two_stage import TwoStage
from causalarc.models.chat import Model
from causalarc.models.costs import priced
from causalarc.problems.solving import Solver
from causalarc.prompts.cases import Composer
from causalarc.questions.registry import built_in
from causalarc.sandbox.limits import Limits
from causalarc.sandbox.runner import Runner
from causalarc.scms.changes import plain
from causalarc.solvers.augarc import TURNS, AugArc
from causalarc.solvers.registry import SolverSpec, as_solver, repairing
from causalarc.solvers.search import is_search
from causalarc.tasks.labelled import AnyTask, LabelTask
from causalarc.tasks.record import Task
from causalarc.training.seen import overlap_warning

if TYPE_CHECKING:
    from causalarc.reports.report import Report

Tasks: TypeAlias = AnyTask | Iterable[AnyTask] | Path | str
HORIZON_PROBLEMS = 150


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
    """Make fresh tasks, and return them as a list. The same arguments always give the same tasks.

    - `suite`: a suite's name, such as "circuit", "ladder" or "standard".
    - `worlds`: in place of a suite, a world or several, which the tasks take in turn. Each is a name, a class or the
      path of a `.py` file.
    - `n`, `start`: make the tasks numbered `start` to `start + n - 1`. A frozen suite needs no `n`.
    - `options`: what `--set` takes, as in `{"level": 4}`. Given a list, the tasks take its values in turn.
    - `workers`: the number of processes. It never changes the result.
    """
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
    """The tasks in a file, folder or zip, of any dataset. They are read as they are needed, and can be gone through
    again.
    """
    return Source(path)


@interrupts.listening()
def save(tasks: AnyTask | Iterable[AnyTask], path: Path | str, *, overwrite: bool = False) -> None:
    """Write a task, or several, as JSON Lines. An existing file is refused, unless `overwrite` is true."""
    with atomic_write(Path(path), overwrite) as file:
        file.writelines(json_line(task.record()) for task in _several(tasks))


def make_prompts(tasks: Tasks, **prompts: Any) -> list[dict[str, Any]]:
    """The prompts for some tasks, without asking any model: the rows that the command `prompts` writes.

    Each row has the `messages` to send, a reply that is right as `answer`, and the `id` by which `score` finds your
    reply. `prompts` are as in `evaluate`, such as `settings`, `demos` and `limit`.
    """
    (tasks, source), composer = _with_name(tasks), _composer(prompts, make_prompts)
    return [case.row() | {"id": case.prompt_id} for case in composer.cases(tasks, source)]


@overload
def evaluate(
    tasks: Tasks, solver: SolverSpec, out: Path | str | None = None, *, dry_run: Literal[True], **options: Any
) -> dict[str, Any]: ...


@overload
def evaluate(
    tasks: Tasks, solver: SolverSpec, out: Path | str | None = None, *, dry_run: Literal[False] = False, **options: Any
) -> Run: ...


@interrupts.listening()
def evaluate(
    tasks: Tasks,
    solver: SolverSpec,
    out: Path | str | None = None,
    *,
    attempts: int | None = None,
    workers: int = 1,
    overwrite: bool = False,
    dry_run: bool = False,
    progress: bool = True,
    prices: Mapping[str, tuple[float, float]] | None = None,
    budget: float | None = None,
    time_limit: float | None = None,
    repair: int = 0,
    limits: Limits | None = None,
    no_sandbox: bool = False,
    scheduler: str | None = None,
    shard: str | None = None,
    perceiver: PerceiverSpec | None = None,
    descriptions_only: bool = False,
    augarc: bool = False,
    **prompts: Any,
) -> Run | dict[str, Any]:
    """Put some tasks to a solver, score its answers, and return the `Run`. Its `summary` has the scores.

    - `tasks`: a task, several, or the path of a file, folder or zip.
    - `solver`: a model, a built-in solver's name, a `Solver`, the path of an ensemble's `.toml` file, or a function
      from a `Problem` to its answer.
    - `out`: the run's folder. If it holds the same run, that is resumed; `overwrite` starts afresh. Without `out`, the
      run is kept in a temporary folder for as long as the returned object lives.
    - `attempts`: the answers allowed for each problem, which is right if any of them is. The default is one.
    - `workers`: the number of problems that are solved at once.
    - `dry_run`: send and write nothing, and return a dict with the number of requests and an estimate of their tokens
      and cost.
    - `progress`: show a bar, if stderr is a terminal.
    - `prices`, `budget`: for each model's name, the price of a million input and of a million output tokens; and the
      cost at which the run halts.

    `prompts` choose what is asked and shown, as the flags of the same names do: `settings`, `demos` and `splits`, which
    are lists, and `pairs`, `replicates`, `limit`, `templates`, `images`, `checked` and `setting_options`. A setting's
    own options, such as a lab's `experiments`, can also be given by name.

    The other arguments are for particular methods:

    - `time_limit`: the CPU seconds for the solver "search" on one problem, or for one run of a model's program.
    - `repair`, `limits`, `no_sandbox`: where the answer is a program, the further turns that a model gets to mend it,
      the `Limits` on running it, and whether to run it unconfined.
    - `scheduler`, `shard`: the address of a Dask cluster to run the solver on; or, as in "2/8", this job's part of a
      job array.
    - `perceiver`: a model, a `Perceiver` or "exact", which first describes each picture. With `descriptions_only`, the
      solver then gets no pictures.
    - `augarc`: make three attempts, two of them on turned grids.
    """
    tasks, source = _with_name(tasks)
    workers, repair = whole_number("--workers", workers, least=1), whole_number("--repair", repair)
    if perceiver is None and descriptions_only:
        raise InputError("--descriptions-only goes with --perceiver")
    if perceiver is not None and isinstance(solver, str) and not is_ensemble_file(solver):
        raise InputError("--perceiver goes with --model: a built-in solver reads no prompt")
    composer = _composer(prompts | ({} if perceiver is None else {"images": True}), evaluate)
    for kind in composer.question_types:
        one_turn = {
            "--augarc": augarc,
            "--perceiver": perceiver,
            "--scheduler": scheduler,
            "--checked": composer.checked,
        }
        for flag in (flag for flag, given in one_turn.items() if given and kind.interactive):
            raise InputError(f"the setting {kind.name} is a conversation, so {flag} does not apply")
    if time_limit is not None and not is_search(solver):
        if not composer.runs_programs and not composer.checked:
            raise InputError(
                "--time-limit goes with --setting ps, wm or lab-wm, with --checked, or with --solver search"
            )
        limits = replace(limits, cpu_seconds=time_limit) if limits else Limits().with_cpu(time_limit)
    runner = Runner(limits, unconfined=no_sandbox)
    spec = solver
    if is_ensemble_file(spec):
        spec = load_ensemble(str(spec), runner=runner, workers=workers, needs_keys=not dry_run)
    if repair:
        spec = repairing(spec, repair, runner, composer.runs_programs)
    chosen = as_solver(spec, time_limit=time_limit, workers=workers)
    if warning := overlap_warning(solver, composer.cases(tasks, source)):
        notices.warning(warning)
    if perceiver is not None:
        chosen = TwoStage(chosen, perceiver, descriptions_only)
    if augarc:
        if attempts not in (None, len(TURNS)):
            raise InputError(f"--augarc makes {len(TURNS)} attempts; leave out --attempts")
        if composer.checked:
            raise InputError("--augarc does not go with --checked, whose steps are checked on the grids as given")
        chosen, attempts = AugArc(chosen), len(TURNS)
    if scheduler is not None:
        chosen, workers = on_cluster(chosen, scheduler, workers)
    attempts = 1 if attempts is None else whole_number("--attempts", attempts)
    evaluation = Evaluation(tasks, source, composer, behind_the_wall(chosen), attempts, priced(prices), budget, runner)
    folder = None if out is None else Path(out)
    begun = None if overwrite else folder
    if isinstance(tasks, FreshTasks):
        evaluation = AdaptiveEvaluation.of(evaluation, tasks, begun)
    if dry_run:
        return (
            evaluation.dry_run(begun) if isinstance(evaluation, AdaptiveEvaluation) else dry_run_of(evaluation, begun)
        )
    if (
        folder
        and not isinstance(solver, str | Path | Solver | Model)
        and not overwrite
        and (folder / MANIFEST).exists()
    ):
        refuse_existing(folder)  # a function's name does not say whether it is still the same function
    if shard is None:
        return _kept_in(folder, lambda folder: evaluation.run(folder, workers, overwrite, progress))
    if overwrite:
        raise InputError("--overwrite does not go with --shard, since each job would wipe the others' work")
    if folder is None:
        raise InputError("--shard needs a folder that all the jobs share")
    return evaluation.run_shard(folder, JobShard.parse(shard), workers, progress)


@overload
def horizon(
    solver: SolverSpec, out: Path | str | None = None, *, dry_run: Literal[True], **more: Any
) -> dict[str, Any]: ...


@overload
def horizon(
    solver: SolverSpec, out: Path | str | None = None, *, dry_run: Literal[False] = False, **more: Any
) -> Run: ...


def horizon(
    solver: SolverSpec,
    out: Path | str | None = None,
    *,
    problems: int = HORIZON_PROBLEMS,
    options: Mapping[str, Any] | None = None,
    seed: int = 0,
    **more: Any,
) -> Run | dict[str, Any]:
    """Find the level of `circuit` at which a solver is right half the time, above guessing.

    It asks `problems` questions in all, on fresh tasks at the levels that the answers so far point to, and returns the
    `Run`. The result is in `run.summary["horizon"]`. `options` and `seed` are as in `generate`, and a list for the
    option `level` limits the levels to ask. The other arguments are those of `evaluate`.
    """
    if more.get("shard") is not None:
        raise InputError("--shard does not go with a horizon, whose rounds depend on each other")
    options = {name: plain(value) for name, value in (options or {}).items()}
    tasks = FreshTasks(whole_number("--problems", problems), whole_number("--seed", seed), options)
    found: Run | dict[str, Any] = evaluate(tasks, solver, out, **more)
    return found


@interrupts.listening()
def score(
    tasks: Tasks,
    replies: Path | str | Sequence[Path | str] | Replies,
    out: Path | str | None = None,
    *,
    name: str | None = None,
    attempts: int = 1,
    workers: int = 1,
    overwrite: bool = False,
    progress: bool = True,
    prices: Mapping[str, tuple[float, float]] | None = None,
    limits: Limits | None = None,
    no_sandbox: bool = False,
    **prompts: Any,
) -> Run:
    """Score replies that were made elsewhere: files of `{"id", "reply"}` rows, or the output of an OpenAI batch.

    `prompts` are the options that the prompts were written with, and `name` is what reports call the model. The rest
    is as in `evaluate`. The summary also counts the problems that are `missing`, and the replies that are `unknown`.
    """
    (tasks, source), composer = _with_name(tasks), _composer(prompts, score)
    if not isinstance(replies, Replies):
        files = [replies] if isinstance(replies, Path | str) else list(replies)
        if not files or not all(isinstance(file, Path | str) for file in files):
            raise InputError(f"replies must be the path of a file, or several, not {brief(replies)}")
        replies = Replies([Path(file) for file in files], name, composer.variant)
    runner, attempts = Runner(limits, unconfined=no_sandbox), whole_number("--attempts", attempts)
    evaluation = Evaluation(tasks, source, composer, replies.solver(), attempts, priced(prices), runner=runner)
    run = _kept_in(out, lambda folder: evaluation.run(folder, workers, overwrite, progress))
    if out is None and not run.manifest.scored:
        raise InputError(f"{run.manifest.source}: it has no solutions to score; keep a run with -o, and export that")
    unknown_ids, missing = replies.unknown_ids(run), run.summary["verdicts"].get("missing", 0)
    run.summary.update(missing=missing, unknown=len(unknown_ids))
    if missing:
        notices.warning(f"Note: {missing} problems have no reply{', and count as wrong' * run.manifest.scored}.")
    if unknown_ids:
        notices.warning(
            f"Note: {len(unknown_ids)} replies match no problem, such as {brief(unknown_ids[0], 100)}. "
            "Are the source, --setting, --demos and --attempts those that `prompts` was given?"
        )
    return run


@interrupts.listening()
def report(
    runs: Run | Path | str | Iterable[Run | Path | str],
    out: Path | str | None = None,
    *,
    only: str | Iterable[str] = (),
    overwrite: bool = False,
) -> "Report":
    """The scores of some runs, or `only` the tables and figures with these names.

    `out` is a page (.html), tables (.csv, .md, .tex) or a figure (.svg, .pdf, .png).
    """
    from causalarc.reports.report import Report

    listed = [runs] if isinstance(runs, Run | Path | str) else list(runs)
    if not listed:
        raise InputError("a report needs at least one run")
    found = Report.of([(run if isinstance(run, Run) else Run(run)).with_scores() for run in listed])
    found = found[only] if only else found
    if out is not None:
        found.save(out, overwrite=overwrite)
    return found


def show(task: AnyTask, out: Path | str | None = None, *, overwrite: bool = False) -> None:
    """Draw a task in the terminal, or to a .png, .svg or .html file."""
    from rich.console import Console

    from causalarc.reports.task_figure import figure_of
    from causalarc.reports.task_terminal import terminal_figure

    figure = figure_of(task)
    if out is None:
        console = Console()
        console.print(terminal_figure(figure, console.width))
        return
    suffix = Path(out).suffix.lower()
    if suffix not in (".png", ".svg", ".html"):
        raise InputError(f"{out}: the name must end in .png, .svg or .html")

    from causalarc.reports.pages import render_page
    from causalarc.reports.task_picture import task_picture

    with atomic_write(Path(out), overwrite) as file:
        file.write(render_page("task.html", figure=figure) if suffix == ".html" else task_picture(figure, suffix))


def _several(tasks: Any) -> Iterable[AnyTask]:
    is_one = isinstance(tasks, Task | LabelTask | Mapping) or not isinstance(tasks, Iterable)
    return [tasks] if is_one else tasks


def _with_name(tasks: Tasks) -> tuple[Iterable[AnyTask], str]:
    """Tasks that can be gone through more than once, and what messages call them."""
    several = Source(tasks) if isinstance(tasks, str | Path) else _several(tasks)
    name = str(several.path) if isinstance(several, Source) else "tasks"
    several = list(several) if isinstance(several, Iterator) else several
    for each in several if isinstance(several, list | tuple) else ():
        if not isinstance(each, Task | LabelTask):
            raise InputError(f"tasks must be one path, or tasks as `generate` and `load` give them, not {brief(each)}")
    return several, name


def _composer(prompts: dict[str, Any], caller: Callable[..., Any]) -> Composer:
    asked = Composer(prompts.get("settings", ())).question_types
    known = [*signature(Composer).parameters, *(name for kind in (*built_in(), *asked) for name in kind.options)]
    known.remove("options")
    for name in prompts.keys() - known:
        raise InputError(unknown("argument", name, [*known, *signature(caller).parameters]))
    return Composer(**prompts)


def _kept_in(out: Path | str | None, make: Callable[[Path], Run]) -> Run:
    """Without `out`, in a temporary folder that lasts as long as the Run does."""
    if out is not None:
        return make(Path(out))
    folder = mkdtemp(prefix="causalarc-")
    try:
        run = make(Path(folder))
    except BaseException:
        shutil.rmtree(folder, ignore_errors=True)
        raise
    weakref.finalize(run, shutil.rmtree, folder, ignore_errors=True)
    return run
