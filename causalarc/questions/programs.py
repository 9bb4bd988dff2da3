"""The setting `ps`: write a program for the rule. It is scored by running it."""

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain, pairwise
from statistics import mode
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

from causalarc.errors import InputError
from causalarc.grids.checks import Grid, grid_fault, limits_kept_by
from causalarc.grids.render import as_json
from causalarc.grids.views import View
from causalarc.problems.forms import Form
from causalarc.problems.problem import Problem
from causalarc.problems.programs import ProgramForm, lookup_program
from causalarc.problems.reasoning import Review
from causalarc.questions.interface import Context, Question, QuestionType, Score
from causalarc.questions.registry import register
from causalarc.questions.trials import Drawer, Trial, under_the_rule
from causalarc.sandbox.extraction import extract_program
from causalarc.sandbox.results import FailureKind
from causalarc.sandbox.runner import Check, Runner
from causalarc.scms.glossary import Glossary
from causalarc.scms.interventions import Intervention
from causalarc.scms.model import SCM
from causalarc.scms.registry import lookup
from causalarc.tasks.record import Task
from causalarc.tasks.rerun import world_of
from causalarc.tasks.viewing import restored

if TYPE_CHECKING:
    from causalarc.evaluators.answer_keys import AnswerKey
    from causalarc.evaluators.metrics import Metrics
    from causalarc.evaluators.records import Asked, Judged, ProblemResult
    from causalarc.evaluators.rows import ResultRow

OUTCOMES = ("right", "wrong", *map(str, FailureKind), "truncated", "refused", "missing", "error")
_MOST_SHOWN, _MOST_PRINTED = 3, 500  # failed demonstrations; characters of what each printed
_DEFINITION = re.compile(r"^(?:[ \t]*+def[ \t]++transform[ \t]*+\(|transform[ \t]*+=[ \t]*+lambda\b)", re.MULTILINE)
_SOLUTION = re.compile(r"^def[ \t]++(sol(?:ve|ution)\w*+)", re.MULTILINE)


@dataclass(frozen=True, slots=True)
class ProgramOutcome:
    outcome: str
    has_fresh: bool
    passed: Mapping[str, bool]  # for each group of inputs that the first attempt ran on, whether it got them all


@dataclass(frozen=True)
class _DrawnTrials:
    kept: list[Trial] = field(default_factory=list)  # the task's intervened pairs that keep the mechanism
    fresh: list[Trial] = field(default_factory=list)
    counterfactuals: list[Trial] = field(default_factory=list)


@register
class ProgramSynthesis(QuestionType):
    name, form, summary_key, runs_programs = "ps", ProgramForm(), "programs", True
    title, meaning = "program synthesis", "asks for a program"
    needs = "it needs test outputs that are a function of the visible input, and in certified worlds they are not"
    unreadable = MappingProxyType({"outcome": "no_program"})
    unteachable = (
        "its reference program is a lookup table of the graded pairs, not the rule; "
        "train on programs with a reward instead"
    )
    answer_tokens = 300  # that table is far longer than any program

    def applies(self, task: Task) -> bool:
        world_class = lookup(task.world.name) if task.world else None
        certified = any(pair.certificate for pair in (*task.test, *task.questions))
        return bool(task.test) and not certified and not (world_class and world_class.separating)

    def draw(self, context: Context) -> list[Question]:
        task, examples, drawn = context.task, context.examples, context.once(_draw)
        kept = [(trial.input, trial.output, trial.changes) for trial in drawn.kept]
        checks = tuple(e for e in examples if e.rung == "L1" or (e.input, e.output, e.do and e.do.changes) in kept)
        tests = [Trial.of(pair) for pair in task.test]
        # The pairs that decide the verdict come first, so that a lookup table always has room for them.
        graded = {"test": tests, "fresh": drawn.fresh, "counterfactuals": drawn.counterfactuals}
        expected = {name: [(trial.input, trial.output) for trial in group] for name, group in graded.items()}
        expected["demos"] = [(example.input, example.output) for example in checks]
        answer = self.form.write(lookup_program(pair for pairs in expected.values() for pair in pairs))
        trials = (*tests, *drawn.fresh, *drawn.counterfactuals, *map(Trial.of, task.train), *drawn.kept)
        reruns = tuple(trial.rerun for trial in trials if trial.rerun)
        tags = {"release": task.origin.release} if task.origin and task.origin.release else {}
        return [Question(answer=answer, expected=expected, tags=tags, checks=checks, reruns=reruns)]

    def turned(
        self, form: Form, given: Mapping[str, Any], glossary: Glossary, old: View, new: View
    ) -> tuple[Form, Mapping[str, Any]]:
        return form, given

    def score(self, expected: Any, answer: Any, runner: Runner) -> Score:
        """Right means right on every test and every fresh unit.

        The demos, the graded inputs and the counterfactuals each have a run of their own, with the full limits. So the
        fit that ranks a program cannot depend on a test, and its verdict cannot depend on which demos were shown.
        """
        demos = runner.check(answer, expected["demos"])
        graded, tests = runner.check(answer, [*expected["test"], *expected["fresh"]]), len(expected["test"])
        groups = {"demos": demos, "test": graded[:tests], "fresh": graded[tests:]}
        miss = next((check for check in graded if not check.right), None)
        if miss is None:
            groups["counterfactuals"] = runner.check(answer, expected["counterfactuals"])
        counts = {name: _count(checks) for name, checks in groups.items() if checks}
        return Score(miss is None, {"outcome": "right", **counts, **(explained(miss) if miss else {})})

    def fit(self, details: Mapping[str, Any]) -> float:
        """By the demos alone. An attempt with no program comes last."""
        return int(details.get("demos", {"correct": -1})["correct"])

    def review(self, problem: Problem, answer: Any, runner: Runner) -> Review:
        pairs = [(example.input, example.output) for example in problem.checks]
        checks = runner.check(answer, pairs) if answer else None
        return reviewed(checks, "transform(grid)", [f"Input:\n{as_json(given)}" for given, _ in pairs])

    def oracle(self, problem: Problem, world: SCM) -> str:
        reruns = problem.privileged.reruns if problem.privileged else ()
        if not reruns:
            raise InputError("oracle cannot write a program: the task records no unit to rerun")
        factual = world.run(world.draw_units([rerun.unit for rerun in reruns]))
        return lookup_program(world.counterfactual(factual, [rerun.do or Intervention() for rerun in reruns]).pairs())

    def outcome(self, asked: "Asked", result: "ProblemResult") -> ProgramOutcome | None:
        """Unless some attempt is right, a problem's outcome is that of the program that was ranked first."""
        if "fresh" not in asked.expected:
            return None
        findings = result.attempts[0].findings if result.attempts else {}
        outcome = {"correct": "right", "error": "error"}.get(result.verdict) or findings.get("outcome", result.verdict)
        groups = {name: findings[name] for name in asked.expected if name in findings}
        passed = {name: group["correct"] == group["n"] for name, group in groups.items()}
        return ProgramOutcome(outcome, bool(asked.expected["fresh"]), passed)

    def summarise(self, metrics: "Metrics") -> dict[str, Any] | None:
        """Each share but the outcomes is about the program that the demos rank first, which a user would keep."""
        asked = metrics.where(lambda row: row.outcome)
        if not asked:
            return None
        outcomes = asked.count(lambda row: [row.outcome.outcome])
        carried = asked.where(lambda row: "counterfactuals" in row.outcome.passed)
        return {
            "n": len(asked),
            "with_fresh_units": len(asked.where(lambda row: row.outcome.has_fresh)),
            "outcomes": {outcome: outcomes[outcome] for outcome in OUTCOMES if outcomes[outcome]},
            "fits_demos": asked.share(_passes("demos")),
            "passes_test": asked.share(_passes("test")),
            "first_ranked": asked.share(lambda row: row.attempts[:1] == ("correct",)),
            "carries_over": carried.share(_passes("counterfactuals")) if carried else None,
        }

    def hedges(self, said: str, key: "AnswerKey") -> bool:
        starts = [match.start() for match in _DEFINITION.finditer(said)]
        bodies = [said[start:end].partition("```")[0] for start, end in pairwise([*starts, len(said)])]
        if not starts:  # a function of any name is then run
            bodies = [program for block in said.split("```")[1::2] if (program := extract_program(f"```{block}```"))]
            uses = Counter(re.findall(r"\w++", "\n".join(set(bodies))))
            if sum(uses[name] == 1 for name in set(_SOLUTION.findall(said))) > 1:  # as in `solve` beside `solve_2`
                return True
        return len({" ".join(body.split()) for body in bodies}) > 1

    def credit(self, key: "AnswerKey", judged: "Judged") -> float:
        """The share of the graded inputs that it gets right, beyond all that lazy answers and one constant could."""
        graded = [*key.asked.expected["test"], *key.asked.expected["fresh"]]
        others = Counter(str(output) for given, output in graded if not (key.shows(output) or _is_lazy(given, output)))
        earnable = others.total() - max(others.values(), default=0)
        wrong = len(graded) - sum(judged.findings.get(group, {}).get("correct", 0) for group in ("test", "fresh"))
        return max(0.0, 1 - wrong / earnable) if earnable else 0.0


def _draw(task: Task) -> _DrawnTrials:
    """A task that no world of ours made is graded on its tests alone."""
    if task.world is None or not (task.origin or any(pair.unit for pair in task.test)):
        return _DrawnTrials()
    world = world_of(task)
    if task.view:
        drawn, view = _draw(restored(task, world)), task.view.seen
        groups = (drawn.kept, drawn.fresh, drawn.counterfactuals)
        return _DrawnTrials(*([trial.seen(view) for trial in group] for group in groups))
    # Fresh units under any rule but the one that the task shows would fail every right program.
    own = [Trial.of(pair) for pair in (*task.train, *task.test)]
    units = [trial.rerun.unit for trial in own if trial.rerun]
    if not units or world.run(world.draw_units(units)).pairs() != [(trial.input, trial.output) for trial in own]:
        raise InputError("ps cannot draw fresh units: its pairs differ from what its world gives; run validate")
    drawer = Drawer(task, world)
    fresh = drawer.fresh()
    return _DrawnTrials(under_the_rule(task, world), fresh, drawer.counterfactuals(fresh))


def _count(checks: Sequence[Check]) -> dict[str, int]:
    return {"n": len(checks), "correct": sum(check.right for check in checks)}


def explained(miss: Check) -> dict[str, Any]:
    """The first graded input that the program gets wrong decides its outcome."""
    failure, grid = miss.result.failure, miss.result.grid
    output = None if grid_fault(grid, limits_kept_by(miss.expected)) else grid
    shown = {"input": miss.input, "expected": miss.expected, "output": output}
    if failure is None:
        return {"outcome": "wrong", "first_miss": shown}
    return {"outcome": str(failure.kind), "failure": str(failure), "line": failure.line, "first_miss": shown}


def reviewed(checks: Sequence[Check] | None, signature: str, inputs: Sequence[str]) -> Review:
    """`checks` is None where the reply has no program. `inputs` says in words what each check was given."""
    again = f"End your reply with the whole program, which defines `{signature}`, in one fenced block of Python."
    if checks is None:
        return Review(0, f"That reply holds no finished program. {again}")
    failed = [f"{given}\n{_fault(check)}" for given, check in zip(inputs, checks, strict=True) if not check.right]
    heading = f"Your program was run on {len(checks)} of the examples, and failed on {len(failed)}."
    if len(failed) > _MOST_SHOWN:
        heading += f" Here are the first {_MOST_SHOWN}."
    complaint = "\n\n".join([heading, *failed[:_MOST_SHOWN], f"Find the mistake and mend it. {again}"])
    return Review(len(checks) - len(failed), complaint if failed else None)


def _fault(check: Check) -> str:
    result = check.result
    if result.grid is None:
        outcome = f"Your program gave no grid: {result.failure}"
    elif fault := grid_fault(result.grid, limits_kept_by(check.expected)):
        outcome = f"Your program's output is not a legal grid: {fault}"
    else:
        outcome = f"Your program's output:\n{as_json(result.grid)}"
    printed = f"\nIt printed:\n{result.printed[:_MOST_PRINTED].rstrip()}" if result.printed.strip() else ""
    return f"Right output:\n{as_json(check.expected)}\n{outcome}{printed}"


def _passes(group: str) -> Callable[["ResultRow"], bool]:
    return lambda row: bool(row.outcome.passed.get(group))


def _is_lazy(given: Grid, output: Grid) -> bool:
    """Whether the output is the input, or blank, or all of the input's commonest colour."""
    colors = set(chain.from_iterable(output))
    return output == given or colors in ({0}, {mode(chain.from_iterable(given))})
