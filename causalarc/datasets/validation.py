"""Lists everything that is wrong with a source."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field

from causalarc.datasets.sources import Source
from causalarc.errors import InputError, WorldError
from causalarc.tasks.repeats import repeats
from causalarc.tasks.rerun import stale_pairs, world_of
from causalarc.tasks.schema import parse_task, schema_faults


@dataclass
class Findings:
    format: str | None = None
    tasks: int = 0
    questions: int = 0
    recomputed: int = 0  # tasks whose grids were made again by their world
    problems: list[str] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)


def validate(source: Source, advance: Callable[[], None] = lambda: None) -> Findings:
    findings = Findings()
    formats: dict[str, None] = {}
    not_recomputed: Counter[str] = Counter()
    for entry in source.entries():
        advance()
        if entry.format is None:
            findings.problems.append(str(entry.fault))
            continue
        formats[entry.format] = None
        findings.tasks += 1
        faults = schema_faults(entry.record)
        try:
            task = None if faults else parse_task(entry.record)
        except InputError as error:
            task, faults = None, [str(error)]
        if task:
            findings.questions += len(task.test) + len(task.questions)
        if task and task.world:
            faults += repeats(task)
            try:
                world = world_of(task)
            except WorldError as error:  # the world is at hand, and refuses the record's rule or options
                faults.append(f"world: {error}")
            except InputError as error:
                not_recomputed[str(error)] += 1
            else:
                if task.world.theme != world.theme:
                    faults.append(f"world.theme: the world says {world.theme!r}")
                faults += stale_pairs(task, world)
                findings.recomputed += 1
        name = entry.record.get("id")
        place = f"{entry.place}, task {name}" if entry.format != "arc" and isinstance(name, str) else entry.place
        findings.problems += [f"{place}: {fault}" for fault in faults]
    findings.format = "+".join(formats) or None
    findings.notices = [f"{count} tasks were not recomputed: {reason}" for reason, count in not_recomputed.items()]
    return findings
