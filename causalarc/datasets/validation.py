"""Lists everything that is wrong with a source."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field

from causalarc.datasets.loader import Entry
from causalarc.datasets.sources import Source
from causalarc.errors import InputError, WorldError
from causalarc.grids.checks import MAX_SIDE
from causalarc.tasks.labelled import AnyTask, LabelTask, label_faults
from causalarc.tasks.record import Task
from causalarc.tasks.rerun import repeats, stale_pairs, world_of
from causalarc.tasks.schema import parse_task, schema_faults

MOST_PROBLEMS = 100_000


@dataclass
class Findings:
    format: str | None = None
    tasks: int = 0
    questions: int = 0
    recomputed: int = 0  # tasks whose grids were made again by their world
    problems: list[str] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)

    def words(self) -> str:
        def some(count: int, thing: str) -> str:
            return f"{count or 'no'} {thing}{'s' * (count != 1)}"

        recomputed = f"{some(self.recomputed, 'task')} recomputed" if self.recomputed else None
        facts = [self.format, some(self.tasks, "task"), some(self.questions, "question"), recomputed]
        return f"{', '.join(filter(None, facts))}; {some(len(self.problems), 'problem')}"


def validate(source: Source, advance: Callable[[], None] = lambda: None) -> Findings:
    findings = Findings()
    formats: dict[str, None] = {}
    problems: dict[str, None] = {}
    notices: dict[str, None] = {}
    not_recomputed: Counter[str] = Counter()
    oversize = 0
    for entry in source.entries():
        advance()
        if len(problems) >= MOST_PROBLEMS:
            notices[f"Stopped at {entry.place}, after the limit of {MOST_PROBLEMS:,} problems."] = None
            break
        notices |= dict.fromkeys(entry.notices)
        if entry.fault:
            problems[entry.fault] = None
        if entry.format is None or not (entry.fault or entry.task or entry.record is not None):
            continue
        formats[entry.format] = None
        findings.tasks += 1
        task, faults = _checked(entry)
        if task:
            findings.questions += _questions(task)
        if isinstance(task, LabelTask):
            faults += label_faults(task)
        elif task and task.world:
            faults += _rerun(task, findings, not_recomputed)
        elif task and not task.published:
            oversize += _is_oversize(task)
        problems |= dict.fromkeys(f"{entry.where}: {fault}" for fault in faults)
    findings.format, findings.problems = "+".join(formats) or None, list(problems)
    findings.notices = [*notices, *(f"{n} tasks were not recomputed: {why}" for why, n in not_recomputed.items())]
    if oversize:
        findings.notices.append(f"Tasks with a side over ARC's limit of {MAX_SIDE}, read as they are: {oversize}.")
    return findings


def _is_oversize(task: Task) -> bool:
    grids = [*(grid for _, pair in task.pairs() for grid in (pair.input, pair.output)), *task.unanswered]
    return any(max(len(grid), len(grid[0])) > MAX_SIDE for grid in grids)


def _checked(entry: Entry) -> tuple[AnyTask | None, list[str]]:
    if entry.record is None:
        return entry.task, []
    if faults := schema_faults(entry.record):
        return None, faults
    try:
        return parse_task(entry.record), []
    except InputError as error:
        return None, [str(error)]


def _questions(task: AnyTask) -> int:
    if isinstance(task, LabelTask):
        return len(task.test)
    if task.published and task.published.prompt:
        return 1
    return len(task.test) + len(task.unanswered) + len(task.questions)


def _rerun(task: Task, findings: Findings, not_recomputed: Counter[str]) -> list[str]:
    faults = list(repeats(task))
    try:
        world = world_of(task)
    except WorldError as error:  # the world is at hand, and refuses the record's rule or options
        return [*faults, f"world: {error}"]
    except InputError as error:
        not_recomputed[str(error)] += 1
        return faults
    if task.world and task.world.theme != world.theme:
        faults.append(f"world.theme: the world says {world.theme!r}")
    findings.recomputed += 1
    return faults + stale_pairs(task, world)
