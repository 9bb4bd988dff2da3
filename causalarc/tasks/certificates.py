"""Checks a task's certificates again, from its grids."""

from math import isclose
from typing import Any

from causalarc.errors import WorldError
from causalarc.scms.certified import CertifiedSCM
from causalarc.scms.inference.interface import Evidence, Observation, Unit
from causalarc.scms.model import SCM
from causalarc.tasks.record import CounterfactualQuestion, Intervened, Pair, Task

_USUAL_CEILING = 0.5  # the highest, unless the task was made with a higher one
_LAST_DIGIT = 1.5e-6  # a chance such as 1/128 may be rounded either way


def _observed(pair: Pair) -> Observation:
    return Observation(pair.input, pair.output, pair.do if isinstance(pair, Intervened) else None)


def unit_of(question: Pair) -> Unit:
    """A question as inference sees it, with its answer."""
    factual = [question.factual] if isinstance(question, CounterfactualQuestion) else []
    return tuple(map(_observed, (*factual, question)))


def evidence_of(task: Task) -> Evidence:
    """All the demos of a task in its world's own frame, as inference sees them."""
    demos = [tuple(map(_observed, (demo, *demo.counterfactuals))) for demo in task.train]
    return Evidence([*demos, *map(unit_of, task.interventional)], (task.world and task.world.ground_rules) or "")


def _agree(stored: dict[str, Any], right: dict[str, Any]) -> bool:
    return stored.keys() == right.keys() and all(
        isclose(stored[key], value, rel_tol=0.015) and abs(stored[key] - value) < _LAST_DIGIT
        if isinstance(value, float)
        else stored[key] == value
        for key, value in right.items()
    )


def certificate_faults(task: Task, world: SCM) -> list[str]:
    questions: dict[str, Pair] = {f"test[{k}]": pair for k, pair in enumerate(task.test)}
    questions |= {f"questions[{k}]": pair for k, pair in enumerate(task.questions)}
    if task.noisy:
        return [f"{place}: a noisy task has no certificates" for place, q in questions.items() if q.certificate]
    if not isinstance(world, CertifiedSCM):
        return [f"{place}: {world.name} gives no certificates" for place, q in questions.items() if q.certificate]
    try:
        proofs = world.inference().certify(world.rule, evidence_of(task), list(map(unit_of, questions.values())))
    except (WorldError, KeyError) as error:
        return [f"its certificates cannot be checked: {error}"]
    faults, allowed = [], task.origin and task.origin.options.get("ceiling")
    highest = allowed if isinstance(allowed, float) and _USUAL_CEILING < allowed < 1 else _USUAL_CEILING
    if task.world and (task.world.ground_rules or "") != world.ground_rules():
        faults.append("world.ground_rules: they differ from what the world gives")
    if (origin := task.origin) and origin.release and (origin.suite, origin.seed) != (origin.release, 0):
        faults.append(f"origin.release: its suite and seed are not those of {origin.release}")
    for (place, pair), proof in zip(questions.items(), proofs, strict=True):
        right: dict[str, object] = dict(proof)
        if isinstance(pair, Intervened) and pair.unit:
            [(_, left_alone)] = world.run(world.draw_units([int(pair.unit, 16)])).pairs()
            right["query"] = world.query_kind(pair.do, left_alone == pair.output, world.rule)
        if not proof["determined"]:
            faults.append(f"{place}: the demos and the question do not determine this answer")
        elif proof.get("ceiling", 0) > highest:
            faults.append(f"{place}: its ceiling is {proof['ceiling']}, so it does not need its rung")
        elif pair.certificate is None or not _agree(pair.certificate.model_dump(exclude_none=True), right):
            faults.append(f"{place}.certificate: it should be {right}")
    return faults
