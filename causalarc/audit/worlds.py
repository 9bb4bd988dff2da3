"""Audits one world: its laws, and a sample of its tasks."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import orjson

from causalarc.audit.guesser import Guessed, guess
from causalarc.audit.laws import broken_laws
from causalarc.errors import InputError
from causalarc.generators.fanout import stream_lines
from causalarc.generators.recipes import Plan, Recipe
from causalarc.grids.checks import grid_fault
from causalarc.prompts.cases import Composer
from causalarc.scms.certified import CertifiedSCM
from causalarc.solvers.baselines import SHORTCUTS
from causalarc.tasks.record import CounterfactualQuestion, Task
from causalarc.tasks.rerun import repeats, stale_pairs, world_of
from causalarc.tasks.schema import parse_task

_SCREENED = ("copy-input", "copy-factual", "carry-over")
_FEWEST_TO_GUESS_FROM = 200


@dataclass
class Audit:
    world: str
    tasks: int = 0
    laws: dict[str, bool] = field(default_factory=dict)
    legal_grids: bool | None = None  # None if the world cannot be run
    duplicates: int | None = None  # pairs that a task holds twice, and tasks that are made twice
    shared_questions: float | None = None  # the share of L1 inputs that an earlier task asked too
    no_effect: float | None = None  # the share of counterfactuals that leave the output as it was
    shortcuts: dict[str, dict[str, float]] = field(default_factory=dict)
    guesser: dict[str, Guessed] = field(default_factory=dict)
    violations: list[str] = field(default_factory=list)


def audit_world(recipes: Sequence[Recipe], n: int) -> Audit:
    """`recipes` are one world's, which differ in size or difficulty."""
    if any(recipe.options.noisy for recipe in recipes):
        raise InputError("audit checks questions that ask for an output, and noisy=true makes none")
    audit, certified = Audit(recipes[0].world.name), isinstance(recipes[0].world, CertifiedSCM)
    try:
        for recipe in recipes:
            for law, fault in broken_laws(recipe.world, recipe.seed).items():
                if fault and audit.laws.get(law, True):
                    audit.violations.append(f"{law}: {fault}")
                audit.laws[law] = audit.laws.get(law, True) and not fault
        half = max(n, _FEWEST_TO_GUESS_FROM)
        lines = stream_lines(Plan((tuple(recipes),)), range(2 * half if certified else n))
        # A task is only read if all its grids are legal.
        tasks = [parse_task(orjson.loads(line)) for line in lines]
        audit.tasks, audit.legal_grids = n, True
        _count(audit, tasks[:n])
        _try_shortcuts(audit, tasks[:n], screened=recipes[0].options.shortcuts == "reject")
        if certified:
            audit.guesser = {rung: guess(tasks[:half], tasks[half:], rung) for rung in ("L2", "L3")}
    except InputError as error:
        audit.legal_grids = audit.legal_grids or _draws_legal_grids(recipes, n)
        audit.violations.append(str(error).removeprefix(f"{audit.world}: "))
    audit.violations += [
        f"a frequency guesser scores {found.accuracy:.0%} on {rung}, above the ceiling of {found.ceiling:.0%}"
        for rung, found in audit.guesser.items()
        if found.beats_ceiling
    ]
    return audit


def _draws_legal_grids(recipes: Sequence[Recipe], n: int) -> bool | None:
    """For a world that gave no tasks, which may be for quite another reason."""
    try:
        outcomes = [recipe.world.seeded().run(recipe.world.sample_units(n, recipe.seed)) for recipe in recipes]
        return not any(grid_fault(grid) for outcome in outcomes for pair in outcome.pairs() for grid in pair)
    except InputError:
        return None


def _count(audit: Audit, tasks: Sequence[Task]) -> None:
    repeated = [f"task {task.id}: {fault}" for task in tasks for fault in repeats(task)]
    stale = [f"task {task.id}: {fault}" for task in tasks for fault in stale_pairs(task, world_of(task))]
    twins = len(tasks) - len({str([(pair.input, pair.output) for _, pair in task.pairs()]) for task in tasks})
    audit.duplicates = len(repeated) + twins
    audit.violations += [*repeated[:1], *stale[:1], *([f"{twins} tasks repeat an earlier one"] if twins else [])]
    audit.shared_questions = 1 - len({str(task.test[0].input) for task in tasks}) / len(tasks)
    pairs = [(demo.output, changed.output) for task in tasks for demo in task.train for changed in demo.counterfactuals]
    pairs += [(q.factual.output, q.output) for t in tasks for q in t.questions if isinstance(q, CounterfactualQuestion)]
    audit.no_effect = sum(before == after for before, after in pairs) / len(pairs)


def _try_shortcuts(audit: Audit, tasks: Sequence[Task], screened: bool) -> None:
    cases = [case for case in Composer().cases(tasks) if not case.tags.get("apart")]
    asked = Counter(str(case.problem.rung) for case in cases)
    for solver in SHORTCUTS:
        right = Counter(
            str(case.problem.rung)
            for case in cases
            if any(attempt.value == case.question.expected for attempt in solver.solve(case.problem, 1).attempts)
        )
        audit.shortcuts[solver.name] = {rung: right[rung] / count for rung, count in asked.items()}
        if screened and solver.name in _SCREENED and right:
            audit.violations.append(f"{solver.name} answers {right.total()} questions, though shortcuts are rejected")
