"""The setting `ps`: write a program for the rule."""

from dataclasses import dataclass, field

from causalarc.errors import InputError
from causalarc.problems.problem import Example
from causalarc.problems.programs import ProgramForm, lookup_program
from causalarc.prompts.setting import Question, Setting
from causalarc.prompts.trials import Drawer, Trial, under_the_rule
from causalarc.scms.registry import lookup
from causalarc.tasks.record import Task
from causalarc.tasks.rerun import world_of
from causalarc.tasks.viewing import restored

_FORM = ProgramForm()


@dataclass(frozen=True)
class _DrawnTrials:
    task: Task
    kept: list[Trial] = field(default_factory=list)  # the task's intervened pairs that keep the mechanism
    fresh: list[Trial] = field(default_factory=list)
    counterfactuals: list[Trial] = field(default_factory=list)


class ProgramSetting(Setting):
    name = "ps"
    needs = "it needs test outputs that are a function of the visible input, and in separating worlds they are not"

    def __init__(self) -> None:
        self._last: _DrawnTrials | None = None  # a task is asked once for each choice of demos, and each replicate

    def applies(self, task: Task) -> bool:
        world_class = lookup(task.world.name) if task.world else None
        certified = any(pair.certificate for pair in (*task.test, *task.questions))
        return bool(task.test) and not certified and not (world_class and world_class.separating)

    def questions(self, task: Task, examples: tuple[Example, ...]) -> list[Question]:
        drawn = self._last
        if drawn is None or drawn.task is not task:
            drawn = self._last = _draw(task)
        kept = [(trial.input, trial.output, trial.changes) for trial in drawn.kept]
        checks = tuple(e for e in examples if e.rung == "L1" or (e.input, e.output, e.do and e.do.changes) in kept)
        tests = [Trial.of(pair) for pair in task.test]
        # The pairs that decide the verdict come first, so that a lookup table always has room for them.
        graded = {"test": tests, "fresh": drawn.fresh, "counterfactuals": drawn.counterfactuals}
        expected = {name: [(trial.input, trial.output) for trial in group] for name, group in graded.items()}
        expected["demos"] = [(example.input, example.output) for example in checks]
        answer = _FORM.write(lookup_program(pair for pairs in expected.values() for pair in pairs))
        trials = (*tests, *drawn.fresh, *drawn.counterfactuals, *map(Trial.of, task.train), *drawn.kept)
        reruns = tuple(trial.rerun for trial in trials if trial.rerun)
        tags = {"release": task.origin.release} if task.origin and task.origin.release else {}
        return [Question(None, answer, expected, _FORM, tags=tags, checks=checks, reruns=reruns)]


def _draw(task: Task) -> _DrawnTrials:
    """A task that no world of ours made is graded on its tests alone."""
    if task.world is None or not (task.origin or any(pair.unit for pair in task.test)):
        return _DrawnTrials(task)
    world = world_of(task)
    if task.view:
        drawn, view = _draw(restored(task, world)), task.view.seen
        groups = (drawn.kept, drawn.fresh, drawn.counterfactuals)
        return _DrawnTrials(task, *([trial.seen(view) for trial in group] for group in groups))
    # Fresh units under any rule but the one that the task shows would fail every right program.
    own = [Trial.of(pair) for pair in (*task.train, *task.test)]
    units = [trial.rerun.unit for trial in own if trial.rerun]
    if not units or world.run(world.draw_units(units)).pairs() != [(trial.input, trial.output) for trial in own]:
        raise InputError("ps cannot draw fresh units: its pairs differ from what its world gives; run validate")
    drawer = Drawer(task, world)
    fresh = drawer.fresh()
    return _DrawnTrials(task, under_the_rule(task, world), fresh, drawer.counterfactuals(fresh))
