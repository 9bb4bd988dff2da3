"""Poses a task's questions. A case is a problem together with what the solver must not see."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from hashlib import sha256
from itertools import product
from pathlib import Path
from typing import Any

from causalarc import interrupts
from causalarc.errors import InputError, unknown, whole_number
from causalarc.hooks import Hook
from causalarc.problems.problem import Backstage, Problem
from causalarc.problems.solving import Access
from causalarc.prompts import classify
from causalarc.prompts.demos import DEMOS, choose_examples
from causalarc.prompts.evidence import holds_evidence
from causalarc.prompts.fixed import fixed_questions, is_fixed
from causalarc.prompts.logic import LogicSetting
from causalarc.prompts.option_tags import OptionTags
from causalarc.prompts.outputs import OutputSetting
from causalarc.prompts.programs import ProgramSetting
from causalarc.prompts.setting import Question, Setting
from causalarc.prompts.splits import in_splits
from causalarc.prompts.viewing import Turner
from causalarc.prompts.wording import Phrasing, Wording
from causalarc.scms.certified import CertifiedSCM
from causalarc.tasks.labelled import AnyTask, LabelTask
from causalarc.tasks.record import Task
from causalarc.tasks.rerun import world_of

_SETTINGS: list[Setting] = [
    OutputSetting("ar", "L1"),
    OutputSetting("ir", "L2"),
    OutputSetting("cr", "L3"),
    ProgramSetting(),
    LogicSetting(),
]
SETTINGS = {setting.name: setting for setting in _SETTINGS}  # those of tasks with grids
_NEEDS = {name: setting.needs for name, setting in SETTINGS.items()} | {classify.NAME: classify.NEEDS}
_STEPS: Hook[Callable[[AnyTask, Question, Problem], tuple[Question, Problem]]] = Hook("checked prompt")


@dataclass(frozen=True)
class Case:
    id: str
    task: AnyTask
    demos: str
    question: Question
    problem: Problem
    variant: str = ""  # see `Composer.variant`
    options: Mapping[str, Any] = field(default_factory=dict)  # those of its task that are tags

    @property
    def prompt_id(self) -> str:
        """The id that goes out with the prompt, and comes back with a reply that was made elsewhere."""
        return self.id + self.variant

    @property
    def tags(self) -> dict[str, Any]:
        """What reports group by."""
        world = self.task.world
        made_by = {"world": world.name, "theme": world.theme, **self.options} if world else {}
        return made_by | self.task.tags | dict(self.question.tags)

    def row(self) -> dict[str, Any]:
        """The line that `prompts` writes."""
        return {
            "id": self.id,
            "task_id": self.task.id,
            "setting": self.problem.setting,
            "rung": self.problem.rung,
            "demos": self.demos,
            "tags": self.tags,
            "messages": list(self.problem.messages),
            "answer": self.question.answer,
        }

    def problem_with(self, access: Access) -> Problem:
        """The problem as a solver with this access gets it."""
        if access == "problem":
            return self.problem
        if isinstance(self.task, LabelTask):
            if access == "unit":
                raise InputError("it records no world to rerun")
            return self.problem
        world = world_of(self.task)
        told = world.ground_rules() if isinstance(world, CertifiedSCM) else ""
        backstage = Backstage(type(world), world.options.model_dump(), ground_rules=told)
        if access == "unit":
            unit = self.question.unit
            if self.problem.query and unit is None:
                raise InputError("its question does not record a unit to rerun")
            backstage = replace(
                backstage, rule=world.rule, unit=int(unit, 16) if unit else None, reruns=self.question.reruns
            )
        return replace(self.problem, backstage=backstage)


class Composer:
    """Everything that decides which problems a source gives."""

    def __init__(
        self,
        settings: Sequence[str] = (),
        demos: Sequence[str] = (),
        pairs: int | None = None,
        replicates: int = 1,
        limit: int | None = None,
        templates: Path | str | None = None,
        images: bool = False,
        splits: Sequence[str] = (),
        checked: bool = False,
    ) -> None:
        self._named = _known("setting", settings, _NEEDS)
        self.settings = self._named or [name for name, setting in SETTINGS.items() if setting.rung]
        self.demos = _known("demos", demos, DEMOS) or ["all"]
        for name, number in {"pairs": pairs, "replicates": replicates, "limit": limit}.items():
            if number is not None:
                whole_number(f"--{name}", number, least=1)
        self.pairs, self.replicates, self.limit = pairs and int(pairs), int(replicates), limit and int(limit)
        self.images = images
        self.splits = sorted({name.lower() for name in ([splits] if isinstance(splits, str) else splits)})
        self.checked = checked
        self._rewording = {
            "--pairs": pairs,
            "--replicates": replicates > 1,
            "--templates": templates,
            "--images": images,
        }
        self.wording = Wording(None if templates is None else Path(templates))

    @cached_property
    def variant(self) -> str:
        """Names the options that change a problem's text but not its id, as in `@pairs3+images`. Empty by default."""
        templates = sha256(repr(sorted(self.wording.replaced.items())).encode()).hexdigest()[:8]
        options = {
            f"pairs{self.pairs}": self.pairs,
            "images": self.images,
            "checked": self.checked,
            f"templates{templates}": self.wording.replaced,
        }
        used = "+".join(name for name, value in options.items() if value)
        return used and f"@{used}"

    def record(self) -> dict[str, Any]:
        """What a run keeps of these choices."""
        later = [name for name in ("images", "checked", "splits") if getattr(self, name)]
        names = ("settings", "demos", "pairs", "replicates", "limit", *later)
        return {name: getattr(self, name) for name in names} | {"templates": self.wording.sources}

    def cases(self, tasks: Iterable[AnyTask], source: str = "the tasks") -> Iterator[Case]:
        """Every case, task by task. A setting that was asked for by name must have a question somewhere."""
        asked: set[str] = set()
        tags = OptionTags(tasks, in_splits(tasks, self.splits, source, self.limit))
        for task in in_splits(tasks, self.splits, source, self.limit):
            interrupts.check()
            try:
                cases = list(self._label_cases(task) if isinstance(task, LabelTask) else self._cases_of(task))
            except InputError as error:
                raise InputError(f"{source}: task {task.id}: {error}") from None
            asked.update(case.problem.setting for case in cases)
            options = tags.of(task)
            yield from (replace(case, options=options) for case in cases)
        for name in self._named or ([] if asked else self.settings[:1]):
            if name not in asked:
                fault = f"{source}: no task has a question for the setting {name}"
                raise InputError(": ".join(filter(None, [fault, _NEEDS[name]])))

    def _label_cases(self, task: LabelTask) -> Iterator[Case]:
        if self._named and classify.NAME not in self._named:
            return
        questions = classify.Classification(task, self.images)
        for demos, replicate in product(self.demos, range(self.replicates)):
            for index, (question, unworded) in enumerate(questions.posed(demos, self.pairs, replicate)):
                question, unworded = self._with_steps(task, question, unworded)
                problem = Phrasing(self.wording, question.wording, questions.images)(unworded)
                yield Case(_name(task, problem, index, demos, replicate), task, demos, question, problem, self.variant)

    def _cases_of(self, task: Task) -> Iterator[Case]:
        if is_fixed(task):
            rewording = self._rewording | {"--checked": self.checked}
            for demos, question, problem in fixed_questions(task, SETTINGS, self._named, self.demos, rewording):
                yield Case(_name(task, problem, 0, demos, 0), task, demos, question, problem)
            return
        settings = [SETTINGS[name] for name in self.settings if name in SETTINGS and SETTINGS[name].applies(task)]
        turner = Turner(task)
        for setting, demos, replicate in product(settings, self.demos, range(self.replicates)):
            examples = choose_examples(task, demos, self.pairs, replicate)
            for index, question in enumerate(setting.questions(task, examples)):
                unworded = Problem(
                    setting.name, setting.rung, examples, question.query, (), question.form, checks=question.checks
                )
                question, unworded = self._with_steps(task, question, unworded)
                problem = turner.worded(Phrasing(self.wording, question.wording, self.images), unworded)
                yield Case(
                    _name(task, problem, index, demos, replicate),
                    task,
                    demos,
                    self._as_sent(question, problem),
                    problem,
                    self.variant,
                )

    def _with_steps(self, task: AnyTask, question: Question, problem: Problem) -> tuple[Question, Problem]:
        for ask_for_steps in _STEPS if self.checked else ():
            question, problem = ask_for_steps(task, question, problem)
        return question, problem

    def _as_sent(self, question: Question, problem: Problem) -> Question:
        """A user's templates may leave out evidence. The built-in ones show all that a problem has."""
        unchecked = question.tags.get("certified") and self.wording.replaced
        if unchecked and not holds_evidence(problem, question.wording.get("ground_rules")):
            return replace(question, tags={**question.tags, "certified": False})
        return question


def _name(task: AnyTask, problem: Problem, index: int, demos: str, replicate: int) -> str:
    return f"{task.id}:{problem.setting}{index}:{demos}" + (f":r{replicate}" if replicate else "")


def _known(what: str, names: Sequence[str], known: Mapping[str, object]) -> list[str]:
    """The names in their usual order, so that the order of the flags does not matter."""
    wanted = [name.lower() for name in ([names] if isinstance(names, str) else names)]
    for name in wanted:
        if name not in known:
            raise InputError(unknown(what, name, known))
    return [name for name in known if name in wanted]
