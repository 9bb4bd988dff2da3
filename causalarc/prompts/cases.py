"""Poses a task's questions. A case is a problem together with what the solver must not see."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from hashlib import sha256
from itertools import product
from pathlib import Path
from typing import Any, cast

import orjson

from causalarc import interrupts
from causalarc.errors import InputError, brief, unknown, whole_number
from causalarc.hooks import Hook
from causalarc.problems.forms import Form
from causalarc.problems.problem import Privileged, Problem
from causalarc.problems.solving import Access
from causalarc.prompts.selection import OptionTags, in_splits
from causalarc.prompts.viewing import Turner
from causalarc.prompts.wording import Phrasing, Wording, holds_evidence
from causalarc.questions.demos import DEMOS
from causalarc.questions.interface import UPPER_BOUNDS, Context, Question, QuestionType, is_certified
from causalarc.questions.registry import built_in, in_order, question_type
from causalarc.scms.certified import CertifiedSCM
from causalarc.scms.changes import plain
from causalarc.tasks.labelled import AnyTask, LabelTask
from causalarc.tasks.published import FixedPrompt
from causalarc.tasks.record import Task
from causalarc.tasks.rerun import world_of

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
    def question_type(self) -> QuestionType:
        assert isinstance(self.problem.question_type, QuestionType)
        return self.problem.question_type

    def parts(self) -> dict[str, "Case"]:
        """Each that gets a result, by name: the parts of its question, or else itself."""
        before, _, after = self.id.removeprefix(f"{self.task.id}:").partition(":")
        whole = self.problem
        parts = {
            name: replace(
                self,
                id=f"{self.task.id}:{before}.{name}:{after}",
                question=replace(part, tags={**self.question.tags, **part.tags}),
                problem=replace(
                    whole, rung=part.rung or whole.rung, query=part.query or whole.query, form=part.form or whole.form
                ),
            )
            for name, part in self.question.parts.items()
        }
        return parts or {"": self}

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
        self.require_one_turn()
        return self.fields()

    def require_one_turn(self) -> None:
        if self.question_type.interactive:
            raise InputError(
                f"the setting {self.problem.setting} is a conversation, which no one prompt holds; use evaluate"
            )

    def fields(self) -> dict[str, Any]:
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
        queries = self.question.queries
        privileged = Privileged(type(world), world.options.model_dump(), ground_rules=told, queries=queries)
        if access == "unit":
            unit = self.question.unit
            if self.problem.query and unit is None and self.question.secret is None:
                raise InputError("its question does not record a unit to rerun")
            privileged = replace(
                privileged,
                rule=world.rule,
                unit=int(unit, 16) if unit else None,
                reruns=self.question.reruns,
                secret=self.question.secret,
            )
        return replace(self.problem, privileged=privileged)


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
        setting_options: Mapping[str, Any] | None = None,
        **options: Any,
    ) -> None:
        """The settings' own options, such as an episode's budget, come by name or in `setting_options`."""
        options = {name: value for name, value in options.items() if value is not None}
        options |= {name.replace("-", "_"): value for name, value in (setting_options or {}).items()}
        self._named = in_order(_lowered(settings))
        kinds = list(map(question_type, self._named)) or [kind for kind in built_in() if kind.by_default]
        self.options = {name: plain(value) for name, value in sorted(options.items())}
        self.question_types = _with_options(kinds, self.options)
        self.settings = self._named or [kind.name for kind in kinds if kind.task_class is Task]
        for name in _lowered(demos):
            if name not in DEMOS:
                raise InputError(unknown("demos", name, DEMOS))
        self.demos = [name for name in DEMOS if name in _lowered(demos)] or ["all"]
        for name, number in {"pairs": pairs, "replicates": replicates, "limit": limit}.items():
            if number is not None:
                whole_number(f"--{name}", number, least=1)
        self.pairs, self.replicates, self.limit = pairs and int(pairs), int(replicates), limit and int(limit)
        self.images = images
        self.splits = sorted(set(_lowered(splits)))
        self.checked = checked
        self._rewording = {
            "--pairs": pairs,
            "--replicates": replicates > 1,
            "--templates": templates,
            "--images": images,
        }
        self.wording = Wording(None if templates is None else Path(templates), self.question_types)

    @property
    def runs_programs(self) -> bool:
        return any(kind.runs_programs for kind in self.question_types)

    @cached_property
    def variant(self) -> str:
        """Names the options that change a problem's text but not its id, as in `@pairs3+images`. Empty by default."""
        templates = sha256(repr(sorted(self.wording.replaced.items())).encode()).hexdigest()[:8]
        options = {
            f"pairs{self.pairs}": self.pairs,
            "images": self.images,
            "checked": self.checked,
            f"templates{templates}": self.wording.replaced,
            f"options{sha256(repr(self.options).encode()).hexdigest()[:8]}": self.options,
        }
        used = "+".join(name for name, value in options.items() if value)
        return used and f"@{used}"

    def record(self) -> dict[str, Any]:
        """What a run keeps of these choices."""
        later = [name for name in ("images", "checked", "splits") if getattr(self, name)]
        names = ("settings", "demos", "pairs", "replicates", "limit", *later)
        options = {name: value for kind in self.question_types for name, value in kind.options.items()}
        record = {name: getattr(self, name) for name in names} | {"templates": self.wording.sources}
        return record | ({"setting_options": options} if options else {})

    def cases(self, tasks: Iterable[AnyTask], source: str = "the tasks") -> Iterator[Case]:
        """Every case, task by task. A setting that was asked for by name must have a question somewhere."""
        asked: set[str] = set()
        tags = OptionTags(tasks, in_splits(tasks, self.splits, source, self.limit))
        for task in in_splits(tasks, self.splits, source, self.limit):
            interrupts.check()
            cases = self.cases_of(task, source, tags)
            asked.update(case.problem.setting for case in cases)
            yield from cases
        for name in self._named or ([] if asked else self.settings[:1]):
            if name not in asked:
                fault = f"{source}: no task has a question for the setting {name}"
                raise InputError(": ".join(filter(None, [fault, question_type(name).needs])))

    def cases_of(self, task: AnyTask, source: str, tags: OptionTags | None = None) -> list[Case]:
        """One task's cases, which may be none."""
        try:
            cases = list(self._cases_of(task))
        except InputError as error:
            raise InputError(f"{source}: task {task.id}: {error}") from None
        options = (tags or OptionTags([task], iter([task]))).of(task)
        return [replace(case, options=options) for case in cases]

    def _cases_of(self, task: AnyTask) -> Iterator[Case]:
        if isinstance(task, Task) and task.published and task.published.prompt:
            yield from self._published(task, task.published.prompt)
            return
        own, shared = cast(Task, task), dict[Any, Any]()  # a kind is handed only tasks of its own class
        kinds = [kind for kind in self.question_types if isinstance(task, kind.task_class) and kind.applies(own)]
        if isinstance(task, Task) and task.noisy:
            for kind in (kind for kind in kinds if not kind.takes_noisy):
                raise InputError(f"it is noisy, so the setting {kind.name} has no settled answer; use --setting chance")
        turner = Turner(task) if isinstance(task, Task) else None
        for kind, demos, replicate in product(kinds, self.demos, range(self.replicates)):
            context = Context(own, kind.name, demos, self.pairs, replicate, self.images, shared)
            for index, (question, unworded) in enumerate(_drawn(kind, context)):
                for ask_for_steps in _STEPS if self.checked else ():
                    question, unworded = ask_for_steps(task, question, unworded)
                phrasing = Phrasing(self.wording, question.given, self.images or question.images)
                problem = turner.worded(phrasing, unworded) if turner else phrasing(unworded)
                name = _name(task, problem, index, demos, replicate)
                yield Case(name, task, demos, self._as_sent(kind, own, question, problem), problem, self.variant)

    def _published(self, task: Task, prompt: FixedPrompt) -> Iterator[Case]:
        """A prompt that was published as text is sent as it stands, and its grids go with it as data."""
        for flag, given in (self._rewording | {"--checked": self.checked}).items():
            if given:
                raise InputError(f"its prompt is sent as it was published, so {flag} does not apply")
        if (self._named and prompt.setting not in self._named) or not {"all", prompt.demos} & set(self.demos):
            return
        for question, unworded in _drawn(question_type(prompt.setting), Context(task, prompt.setting)):
            problem = replace(unworded, messages=({"role": "user", "content": prompt.text},))
            yield Case(_name(task, problem, 0, prompt.demos, 0), task, prompt.demos, question, problem)

    def _as_sent(self, kind: QuestionType, task: Task, question: Question, problem: Problem) -> Question:
        """A user's templates may leave out evidence. The built-in ones show all that a problem has."""
        if not self.wording.replaced or not any(q.tags.get("certified") for q in (question, *question.parts.values())):
            return question
        if not holds_evidence(problem):
            return _uncertified(question)
        later = kind.later_problems(task, question, problem)
        lacking = {name: _uncertified(question.parts[name]) for name in later if not holds_evidence(later[name])}
        return replace(question, parts={**question.parts, **lacking})


def _uncertified(question: Question) -> Question:
    parts = {name: _uncertified(part) for name, part in question.parts.items()}
    return replace(question, tags={**question.tags, "certified": False}, parts=parts)


def _drawn(kind: QuestionType, context: Context) -> Iterator[tuple[Question, Problem]]:
    """Each question with its problem, which is not worded yet."""
    for drawn in kind.draw(context):
        question, task = _completed(kind, context, drawn), context.task
        if "certified" not in question.given and isinstance(task, Task) and task.world and is_certified(task):
            proofs = [part.certificate for part in question.parts.values()] or [question.certificate]
            settled = all(proof and proof.determined for proof in proofs)
            told = {"certified": True, "settled": settled, "ground_rules": task.world.ground_rules}
            question = replace(question, given={**told, **question.given})
        problem = Problem(
            kind.name,
            question.rung or kind.rung,
            context.examples if question.examples is None else question.examples,
            question.query,
            (),
            question.form or kind.form,
            checks=question.checks,
            labelled=question.labelled,
            subject=question.subject,
            question_type=kind,
        )
        yield question, problem


def _completed(kind: QuestionType, context: Context, question: Question, answer: str | None = None) -> Question:
    """With a right reply, and with its certificate as tags."""
    if question.form and type(kind).form_of is QuestionType.form_of:
        raise InputError(f"the setting {kind.name} gives a question its own form, so it must define `form_of`")
    answer = question.answer or answer
    if question.parts:
        parts = {name: _completed(kind, context, part, answer) for name, part in question.parts.items()}
        return replace(question, parts=parts)
    question = replace(question, expected=_as_logged(kind, question.expected))
    if answer is None and question.expected is not None:
        answer = _written(kind, question)
    proof, tags = kind.certify(context, question), question.tags
    if proof:
        found = {
            "certified": proof.determined,
            "ceiling": proof.ceiling,
            "note": UPPER_BOUNDS if proof.upper_bound else None,
        }
        tags = {**{name: value for name, value in found.items() if value is not None}, **tags}
    return replace(question, answer=answer, certificate=proof, tags=tags)


def _as_logged(kind: QuestionType, expected: Any) -> Any:
    """A tuple never equals the list that a reply gives, so a right answer would be wrong until it was scored again."""
    try:
        return orjson.loads(orjson.dumps(expected, default=_listed))
    except TypeError as error:
        raise InputError(f"the setting {kind.name}: `expected` must be JSON data, not {brief(expected)}") from error


def _listed(value: Any) -> Any:
    return value.tolist()  # of numpy; orjson turns any other's failure into a TypeError


def _written(kind: QuestionType, question: Question) -> str:
    """Where only an equal answer is right, a form that cannot read its own writing would score every solver 0."""
    form = question.form or kind.form
    reply = form.write(question.expected)
    if (
        type(kind).score is QuestionType.score
        and type(form).accept is Form.accept
        and (read := form.accept(question.expected)) != question.expected
    ):
        raise InputError(
            f"the setting {kind.name}: its form reads {brief(reply)} as {brief(read)}, not {brief(question.expected)}"
        )
    return reply


def _with_options(kinds: Sequence[QuestionType], options: Mapping[str, Any]) -> list[QuestionType]:
    for name in options:
        if not any(name in kind.options for kind in kinds):
            takers = " or ".join(kind.name for kind in built_in() if name in kind.options)
            fault = takers and f"--{name.replace('_', '-')} goes with --setting {takers}"
            raise InputError(
                fault or unknown("option of a setting", name, [own for kind in kinds for own in kind.options])
            )
    given = [{name: value for name, value in options.items() if name in kind.options} for kind in kinds]
    return [kind.with_options(own) if own else kind for kind, own in zip(kinds, given, strict=True)]


def _name(task: AnyTask, problem: Problem, index: int, demos: str, replicate: int) -> str:
    return f"{task.id}:{problem.setting}{index}:{demos}" + (f":r{replicate}" if replicate else "")


def _lowered(names: Sequence[str]) -> list[str]:
    return [name.lower() for name in ([names] if isinstance(names, str) else names)]
