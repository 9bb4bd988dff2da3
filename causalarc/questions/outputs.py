"""The settings that ask for an output grid: `ar` at L1, `ir` at L2 and `cr` at L3."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from causalarc.grids.batch import stack
from causalarc.grids.checks import DATASET_LIMITS, Array, Grid, grid_fault
from causalarc.grids.replay import replays
from causalarc.grids.views import View
from causalarc.problems.forms import Form, GridForm
from causalarc.problems.problem import Example, Problem, Query
from causalarc.problems.reading.grids import find_grid, offered_grids
from causalarc.problems.reasoning import Reasoner, question_of
from causalarc.problems.solving import Attempt, Solution
from causalarc.questions.interface import UPPER_BOUNDS, Context, Question, QuestionType
from causalarc.questions.registry import register
from causalarc.sandbox.runner import Runner
from causalarc.scms.glossary import Glossary
from causalarc.scms.inference.mistakes import Diagnosis
from causalarc.scms.interventions import Described
from causalarc.scms.keyed import Pick
from causalarc.scms.model import SCM
from causalarc.tasks.diagnosis import diagnosis_of
from causalarc.tasks.record import CounterfactualQuestion, Intervened, Pair, Task

if TYPE_CHECKING:
    from causalarc.evaluators.answer_keys import AnswerKey
    from causalarc.evaluators.metrics import Metrics
    from causalarc.evaluators.records import Asked, Judged, ProblemResult


class GridQuestion(QuestionType):
    """A base for kinds whose `expected` is the output grid of a `query`. It has their baselines and rewards."""

    form = GridForm()

    def baselines(self, problem: Problem) -> Mapping[str, Any]:
        if (query := problem.query) is None:
            return {}
        guesses = {"copy-input": query.input}
        if factual := query.factual:
            guesses |= {"copy-factual": factual.output, "carry-over": _carried_over(factual, query.input)}
        if shown := [*problem.examples, *([factual] if factual else [])]:
            guesses["nearest-demo"] = _nearest(shown, query.input).output
        return guesses

    def guess(self, name: str, problem: Problem) -> Any:
        if name != "majority":
            return super().guess(name, problem)
        outputs = [example.output for example in problem.examples]
        return max(outputs, key=outputs.count, default=None)

    def hedges(self, said: str, key: "AnswerKey") -> bool:
        """A grid of the prompt is a quotation."""
        answer = find_grid(said)
        return any(grid != answer and not key.shows(grid) for grid in offered_grids(said))

    def credit(self, key: "AnswerKey", judged: "Judged") -> float:
        return _grid_share(key, judged.value)

    def rewards_only_work(self, key: "AnswerKey") -> bool:
        return super().rewards_only_work(key) and not any(key.asked.shortcuts.values())


class _StoredQuestion(GridQuestion):
    """The task holds these questions, with their certificates."""

    by_default, names_mistakes, needs = True, True, ""

    def _pairs(self, task: Task) -> list[Pair]:
        return [pair for pair in task.questions if pair.rung == self.rung]

    def applies(self, task: Task) -> bool:
        return bool(self._pairs(task))

    def draw(self, context: Context) -> list[Question]:
        task, examples = context.task, context.examples
        return [
            Question(
                query=_query(pair),
                expected=pair.output,
                unit=pair.unit,
                tags=_tags(task, pair, examples),
                given={
                    "certified": pair.certificate is not None,
                    "settled": _shows_all(task, examples),
                    "ground_rules": task.world and task.world.ground_rules,
                },
            )
            for pair in self._pairs(task)
        ]

    def turned(
        self, form: Form, given: Mapping[str, Any], glossary: Glossary, old: View, new: View
    ) -> tuple[Form, Mapping[str, Any]]:
        return form, given

    def shortcuts(self, question: Question, problem: Problem, runner: Runner) -> dict[str, bool]:
        return {name: guess == question.expected for name, guess in self.baselines(problem).items()}

    def diagnose(self, task: Task, question: Question, answer: Grid) -> Diagnosis | None:
        for pair in self._pairs(task):
            if (
                isinstance(pair, Intervened)
                and pair.certificate
                and (pair.unit, _query(pair)) == (question.unit, question.query)
            ):
                return diagnosis_of(task, pair, answer)
        return None

    def ideal(self, problem: Problem, reasoner: Reasoner, attempts: int) -> Solution:
        assert problem.query is not None
        chances = reasoner.predict(question_of(problem.query), attempts)
        return Solution(
            [Attempt(list(map(list, grid)), evidence={"chance": round(chance, 6)}) for grid, chance in chances.items()]
        )

    def worked(self, problem: Problem, reasoner: Reasoner) -> tuple[Sequence[str], Grid]:
        assert problem.query is not None
        lines, answer = reasoner.inference.trace(reasoner.evidence, question_of(problem.query))
        return lines, list(map(list, answer))

    def oracle(self, problem: Problem, world: SCM) -> Grid:
        query, unit = problem.query, problem.privileged.unit if problem.privileged else None
        assert query is not None
        assert unit is not None
        changed = world.do(query.do) if query.do else world
        [(_, output)] = changed.run(changed.draw_units([unit])).pairs()
        return output


@register
class Abstract(_StoredQuestion):
    name, rung, arc_test = "ar", "L1", True
    title, meaning = "abstract reasoning", "puts the L1 question"

    def _pairs(self, task: Task) -> list[Pair]:
        return task.test

    def applies(self, task: Task) -> bool:
        return bool(task.test or task.unanswered)

    def draw(self, context: Context) -> list[Question]:
        told = {"certified": False, "settled": False, "ground_rules": None}
        return [Question(query=Query(grid), given=told) for grid in context.task.unanswered] or super().draw(context)


@register
class Interventional(_StoredQuestion):
    name, rung = "ir", "L2"
    title, meaning = "interventional reasoning", "puts the L2 question"


@register
class Counterfactual(_StoredQuestion):
    name, rung, summary_key = "cr", "L3", "changed_cells"
    title, meaning = "counterfactual reasoning", "puts the L3 question"

    def outcome(self, asked: "Asked", result: "ProblemResult") -> float | None:
        first = result.attempts[0].value if result.attempts else None
        return changed_cells(asked.factual_output, asked.expected, first) if asked.factual_output else None

    def summarise(self, metrics: "Metrics") -> dict[str, Any] | None:
        changed = metrics.where(lambda row: row.outcome is not None)
        return changed.mean(lambda row: row.outcome) if changed else None


def offers_of(world: SCM, pick: Pick, tries: int) -> Iterator[Described]:
    """New interventions of the kinds that a certified world offers, with their words."""
    for _ in range(tries):
        if do := world.propose(pick.one(list(world.structure.offers)), pick):
            yield Described(changes=do.changes, description=world.describe(do))


def _query(pair: Pair) -> Query:
    if isinstance(pair, CounterfactualQuestion):
        return Query(pair.input, pair.do, Example("L1", pair.factual.input, pair.factual.output))
    return Query(pair.input, pair.do if isinstance(pair, Intervened) else None)


def _shows_all(task: Task, examples: tuple[Example, ...]) -> bool:
    """Counted against what was generated too, since demos may have been cut from the file."""
    stored = len(task.interventional) + sum(1 + len(demo.counterfactuals) for demo in task.train)
    match task.origin and task.origin.options:
        case {"demos": int(demos), "counterfactuals": int(each), "interventional": int(fresh)}:
            return len(examples) == stored == demos * (1 + each) + fresh
    return len(examples) == stored


def _tags(task: Task, pair: Pair, examples: tuple[Example, ...]) -> dict[str, object]:
    tags: dict[str, object] = {
        "kind": pair.kind if isinstance(pair, Intervened) else None,
        "release": task.origin and task.origin.release,
    }
    shown = [example.input for example in examples]
    if any(demo.reveals and demo.input not in shown for demo in task.train):
        tags["note"] = "Some prompts have too few pairs to hold every demo that was drawn to reveal the rule."
    if certificate := pair.certificate:
        if certificate.upper_bound:
            tags.setdefault("note", UPPER_BOUNDS)
        tags |= {
            "certified": certificate.determined and _shows_all(task, examples),
            "ceiling": certificate.ceiling,
            "query": certificate.query,
            "ambiguous": None if certificate.blind is None else certificate.blind <= 0.5,
            # Copying the factual output answers these, so they must not lift the score of L3.
            "apart": (certificate.query == "null" and isinstance(pair, CounterfactualQuestion)) or None,
        }
    return {name: value for name, value in tags.items() if value is not None}


def _carried_over(factual: Example, changed_input: Grid) -> Grid:
    """Does to the factual output what was done to the input; where it cannot tell what, it copies that output."""
    before, after, output = map(np.array, (factual.input, changed_input, factual.output))
    grid: Grid = next(replays(before, after, output), output).tolist()
    return grid


def _nearest(shown: list[Example], grid: Grid) -> Example:
    """The pair whose input differs from this one in the fewest cells."""
    inputs = stack([np.array(each) for each in (grid, *(pair.input for pair in shown))])
    return shown[int((inputs[1:] != inputs[0]).sum((1, 2)).argmin())]


def changed_cells(factual: Grid, expected: Grid, predicted: Grid | None) -> float | None:
    """The share that is right of the cells that the intervention changed; None if it changed none, or the size."""
    if _size(factual) != _size(expected):
        return None
    changed = [(y, x) for y, row in enumerate(expected) for x, cell in enumerate(row) if cell != factual[y][x]]
    if not changed:
        return None
    if predicted is None or _size(predicted) != _size(expected):
        return 0.0
    return sum(predicted[y][x] == expected[y][x] for y, x in changed) / len(changed)


def _size(grid: Grid) -> tuple[int, int]:
    return len(grid), len(grid[0])


def _is_legal(grid: object) -> bool:
    return not grid_fault(grid, DATASET_LIMITS)


def _grid_share(key: "AnswerKey", grid: Grid) -> float:
    """It starts at half the errors of the best free guess.

    So a grid that earns anything is nearer to the answer than to every free guess. A free guess with k cells changed
    earns only if fewer than k are still wrong: with one cell changed, never.
    """
    if not (_is_legal(grid) and _is_legal(key.asked.expected)) or np.shape(grid) != np.shape(key.asked.expected):
        return 0.0
    answer = np.array(key.asked.expected)
    free = min(int((guesses != answer).sum((-2, -1)).min()) for guesses in _free_guesses(key, answer.shape))
    return max(0.0, 1 - 2 * int((answer != grid).sum()) / free) if free else 0.0


def _free_guesses(key: "AnswerKey", shape: tuple[int, ...]) -> Iterator[Array]:
    """Grids of the answer's shape, some of them stacked, that take no rule to make."""
    yield np.broadcast_to(np.arange(10)[:, None, None], (10, *shape))
    for grid in (np.array(grid) for grid in (*key.inputs, *key.outputs) if _is_legal(grid)):
        if len(grid) >= shape[0] and len(grid[0]) >= shape[1]:
            yield sliding_window_view(grid, shape)  # the grid itself, or any piece of it, such as one panel
    outputs = [grid for grid in key.outputs if _is_legal(grid) and np.shape(grid) == shape]
    if outputs:
        yield (np.array(outputs)[..., None] == np.arange(10)).sum(0).argmax(-1)  # each cell's commonest colour
    if key.asked.factual_output and key.asked.input:
        before, after, output = map(np.array, (key.inputs[-2], key.asked.input, key.asked.factual_output))
        yield from (guess for guess in replays(before, after, output) if guess.shape == shape)
