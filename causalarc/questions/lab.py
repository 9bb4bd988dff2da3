"""The setting `lab`: the solver makes its own experiments, and only then is asked the task's questions."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest
from statistics import fmean
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, NamedTuple, Self, cast

from causalarc.errors import InputError, WorldError, unknown
from causalarc.lab import conversation, protocol
from causalarc.lab.bench import bench_for, by_case
from causalarc.lab.environment import Lab, checked_terms
from causalarc.lab.experimenters import by_information
from causalarc.lab.opening import lab_of
from causalarc.lab.review import belief_after, record_of
from causalarc.models.call_log import current_log
from causalarc.models.chat import Model
from causalarc.problems.problem import Example, Message, Problem
from causalarc.problems.reasoning import Reasoner, question_of
from causalarc.problems.solving import Solution
from causalarc.questions.interface import Ask, Context, Question, QuestionType
from causalarc.questions.outputs import GridQuestion
from causalarc.questions.registry import question_type, register
from causalarc.scms.inference.interface import Belief
from causalarc.scms.interventions import Described
from causalarc.scms.model import SCM
from causalarc.tasks.record import Task

if TYPE_CHECKING:
    from causalarc.evaluators.metrics import Metrics
    from causalarc.evaluators.records import Asked, ProblemResult


class FollowUp(NamedTuple):
    """A question for when the lab has closed, and the names of the parts that its answer is scored on."""

    setting: str
    question: Question
    parts: Mapping[str, str]  # each one's name in the episode, and in the question


@dataclass(frozen=True, kw_only=True)
class Visit(Question):
    replicate: int
    follow_ups: Sequence[FollowUp]


class LabOutcome(NamedTuple):
    settled: bool | None
    budget: int
    up_to: str
    rule_is_told: bool
    experiments: int
    refusals: int
    ideal_experiments: int | None
    unknown: list[float] | None
    ideal_unknown: list[float] | None
    actions: str | None
    unfinished_turns: int | None
    reasoning_sent_back: bool | None


class AfterExperiments(QuestionType):
    """Puts a lab in place of the demos of the settings in `follow_ups`. Name it before the base that scores them."""

    template: str | None = "{{ briefing }}"
    interactive, by_default = True, False
    summary_key: str | None = "lab"
    options: Mapping[str, Any] = MappingProxyType({"experiments": None, "up_to": "L3", "actions": "tools"})
    afterwards: str  # tells the solver what it will be asked

    def with_options(self, options: Mapping[str, Any]) -> Self:
        chosen = super().with_options(options)
        checked_terms(chosen.options["experiments"], chosen.options["up_to"])
        if chosen.options["actions"] not in protocol.CHANNELS:
            raise InputError(unknown("value of --actions", str(chosen.options["actions"]), protocol.CHANNELS))
        return chosen

    def open_lab(self, task: Task, replicate: int) -> Lab:
        return lab_of(task, self.options["experiments"], self.options["up_to"], replicate)

    def draw(self, context: Context) -> list[Question]:
        of_demos = {"--demos": context.demos != "all", "--pairs": context.pairs, "--images": context.images}
        for flag in filter(of_demos.get, of_demos):
            raise InputError(f"the setting {self.name} shows no demos, so {flag} does not apply")
        follow_ups, parts = [], dict[str, Question]()
        for setting in self.follow_ups:
            kind = question_type(setting)
            for question in kind.draw(replace(context, setting=setting))[:1] if kind.applies(context.task) else ():
                own = question.parts or {"": question}
                names = {name or question.rung or kind.rung or setting: name for name in own}
                follow_ups.append(FollowUp(setting, question, names))
                for name, part in zip(names, own.values(), strict=True):
                    rung, answer = part.rung or question.rung or kind.rung, part.answer or question.answer
                    parts[name] = replace(part, rung=rung, answer=answer, tags={**question.tags, **part.tags})
        if not parts:
            return []
        terms = self.open_lab(context.task, context.replicate).terms
        briefing = protocol.briefing(terms, self.options["actions"], self.afterwards)
        told = {"briefing": briefing, "certified": True, "ground_rules": terms.ground_rules}
        return [Visit(given=told, examples=(), parts=parts, replicate=context.replicate, follow_ups=follow_ups)]

    def posed(self, problem: Problem, follow_up: FollowUp, lab: Lab, briefed: bool) -> Problem:
        """With the experiments as its examples. One who was `briefed` has seen them, and is sent the question alone."""
        kind, question, examples = question_type(follow_up.setting), follow_up.question, tuple(_examples(lab))
        told = {"certified": True, "ground_rules": lab.terms.ground_rules, **question.given}
        phrasing = replace(cast(Any, problem.phrasing), values={**told, "settled": False, "briefed": briefed})
        asked = replace(problem, phrasing=phrasing).reworded(
            setting=kind.name,
            question_type=kind,
            rung=question.rung or kind.rung,
            form=question.form or kind.form,
            query=question.query,
            examples=() if briefed else examples,
        )
        return replace(asked, examples=examples)

    def later_problems(self, task: Task, question: Question, problem: Problem) -> Mapping[str, Problem]:
        assert isinstance(question, Visit)
        lab = self.open_lab(task, question.replicate)
        return {
            name: replace(self.posed(problem, follow_up, lab, briefed=True), examples=())
            for follow_up in question.follow_ups
            for name in follow_up.parts
        }

    def settles(self, belief: Belief, part: Question) -> bool | None:
        """Whether the experiments leave this part one answer. None where that is not known."""
        return len(belief.predict(question_of(part.query), 2)) == 1 if part.query else None

    def administer(self, task: Task, question: Question, problem: Problem, ask: Ask) -> Solution:
        """Each follow-up goes on from the end of the experiments, so none sees another."""
        assert isinstance(question, Visit)
        lab = self.open_lab(task, question.replicate)
        with bench_for(lab) as bench:
            worked = ask(replace(problem, lab=bench), question)
        if worked.error is not None:
            return Solution(error=worked.error, usage=worked.usage)
        unfinished = [attempt for attempt in worked.attempts if attempt.lapse in ("truncated", "refused")]
        parts, usage = {}, dict(worked.usage)
        for follow_up in question.follow_ups:
            asked = self.posed(problem, follow_up, lab, briefed=bool(worked.conversation))
            if worked.conversation:
                asked = replace(asked, messages=_continued(worked.conversation, asked.messages[-1]["content"]))
            answered = Solution(unfinished) if unfinished else ask(asked, follow_up.question)
            usage |= {name: usage.get(name, 0) + count for name, count in answered.usage.items()}
            for name, own in follow_up.parts.items():
                part = answered.parts.get(own, answered)
                said = part.conversation or (asked.messages if worked.conversation else ())
                parts[name] = replace(part, error=part.error or answered.error, conversation=said)
        if not current_log().is_dry:
            record = record_of(lab, self.open_lab(task, question.replicate))
            for name, part in parts.items():
                kept = {**worked.evidence, **record, "settled": self._settled(lab, question.parts[name])}
                if unfinished:  # what it would have found out is not known
                    kept |= dict.fromkeys(("settled", "unknown", "ideal_unknown"))
                parts[name] = replace(part, evidence={**part.evidence, "lab": kept})
        return Solution(parts=parts, usage=usage)

    def _settled(self, lab: Lab, part: Question) -> bool | None:
        try:
            return self.settles(belief_after(lab), part)
        except WorldError:
            return None

    def converse(self, problem: Problem, model: Model, attempts: int) -> Solution:
        return conversation.experiment(model, problem.lab, problem.messages, self.options["actions"])

    def ideal(self, problem: Problem, reasoner: Reasoner, attempts: int) -> Any:
        by_information(problem.lab, reasoner.inference)

    def oracle(self, problem: Problem, world: SCM) -> Any:
        """It needs no experiment."""

    def outcome(self, asked: "Asked", result: "ProblemResult") -> Any:
        if (kept := result.evidence.get("lab")) is None:
            return None
        counts: dict[str, Any] = {name: len(kept[name]) for name in ("experiments", "refusals")}
        return LabOutcome(**{name: kept.get(name) for name in LabOutcome._fields} | counts)

    def summarise(self, metrics: "Metrics") -> dict[str, Any]:
        """Over the questions whose episode came to an end.

        A grid and a program need other evidence, and a rule that is told needs none, so these are never pooled.
        """
        ended = metrics.where(lambda row: row.outcome is not None)
        series = ended.grouped(lambda row: (bool(row.outcome.rule_is_told), row.labels["setting"]))
        first, *others = [_summary(series[key]) for key in sorted(series)] or [_summary(ended)]
        return first | {"others": others}


@register
class Laboratory(AfterExperiments, GridQuestion):
    name, follow_ups = "lab", ("ar", "ir", "cr")
    meaning = "shows no demos, but lets the solver experiment before it is asked"
    afterwards = (
        "Afterwards you will be asked for the outputs of three new cases: one left alone, one under an intervention, "
        "and one as it would have been under an intervention, given how it really was."
    )


def _examples(lab: Lab) -> Iterator[Example]:
    """Each replay comes straight after its case."""
    for case in by_case(lab.experiments):
        for seen in case:
            changes = lab.controls.intervention(seen.do).changes
            do = Described.model_construct(changes=changes, description=seen.description) if changes else None
            yield Example(seen.rung, seen.input, seen.output, do)


def _continued(said: Sequence[Message], question: str) -> tuple[Message, ...]:
    """The question joins the lab's last reply.

    Some servers refuse a user's turn straight after another or after a tool's, and others drop all reasoning before it.
    """
    *before, last = said
    if last.get("role") not in ("user", "tool") or not isinstance(last.get("content"), str):
        return (*said, {"role": "user", "content": question})
    no_calls = {"tool_choice": "none"} if any(message.get("tools") for message in said) else {}
    return (*before, {**last, "content": f"{last['content']}\n\n{question}", **no_calls})


def _summary(ended: "Metrics") -> dict[str, Any]:
    return {
        "setting": ended.first.labels["setting"] if ended else None,
        **{name: getattr(ended.first.outcome, name) if ended else None for name in ("up_to", "rule_is_told")},
        **{name: _mean(ended, name) for name in ("experiments", "ideal_experiments", "budget", "refusals")},
        **_evidence_and_reasoning(ended),
        "by_rung": {rung: _evidence_and_reasoning(own) for rung, own in ended.by_rung().items()},
        **{name: _mean_curve(ended, name) for name in ("unknown", "ideal_unknown")},
        "actions": sorted(ended.count(lambda row: filter(None, [row.outcome.actions]))),
        **{name: _mean(ended, name) for name in ("reasoning_sent_back", "unfinished_turns")},
    }


def _mean(metrics: "Metrics", name: str) -> float | None:
    known = metrics.where(lambda row: getattr(row.outcome, name) is not None)
    return fmean(known.each(lambda row: getattr(row.outcome, name))) if known else None


def _evidence_and_reasoning(metrics: "Metrics") -> dict[str, Any]:
    known = metrics.where(lambda row: row.outcome.settled is not None)
    settled, unsettled = (known.where(lambda row: row.outcome.settled is wanted) for wanted in (True, False))  # noqa: B023
    return {
        "settled": _mean(known, "settled"),
        "evidence": known.share_of_questions(lambda row: row.outcome.settled) if known else None,
        "when_settled": settled.share(lambda row: row.right) if settled else None,
        "when_unsettled": unsettled.share(lambda row: row.right) if unsettled else None,
    }


def _mean_curve(metrics: "Metrics", name: str) -> list[float] | None:
    """An episode that has stopped stays where it was."""
    counted = [(curve, count) for row, count in metrics.counted() if (curve := getattr(row.outcome, name))]
    if not counted:
        return None
    curves, counts = zip(*counted, strict=True)
    return [
        round(fmean([curve[-1] if bits is None else bits for bits, curve in zip(step, curves, strict=True)], counts), 3)
        for step in zip_longest(*curves)
    ]
