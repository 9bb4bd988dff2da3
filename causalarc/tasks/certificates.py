"""Checks a task's certificates again, from its grids."""

from causalarc.errors import WorldError
from causalarc.scms.certified import CertifiedSCM
from causalarc.scms.inference.beliefs import Unit, View
from causalarc.scms.inference.ceilings import certify, learn
from causalarc.scms.inference.reading import Reading
from causalarc.scms.model import SCM
from causalarc.tasks.record import CounterfactualQuestion, Intervened, Pair, Task

HIGHEST_CEILING = 0.5


def _view(world: CertifiedSCM, pair: Pair) -> View:
    return Reading(world, pair.input).view(pair.output, pair.do if isinstance(pair, Intervened) else None)


def unit_of(world: CertifiedSCM, question: Pair) -> Unit:
    """A question as inference sees it, with its answer."""
    factual = [question.factual] if isinstance(question, CounterfactualQuestion) else []
    return tuple(_view(world, pair) for pair in (*factual, question))


def certificate_faults(task: Task, world: SCM) -> list[str]:
    questions: dict[str, Pair] = {f"test[{k}]": pair for k, pair in enumerate(task.test)}
    questions |= {f"questions[{k}]": pair for k, pair in enumerate(task.questions)}
    if not isinstance(world, CertifiedSCM):
        return [f"{place}: {world.name} gives no certificates" for place, q in questions.items() if q.certificate]
    try:
        skeleton = world.skeleton()
        demos = [tuple(_view(world, pair) for pair in (demo, *demo.counterfactuals)) for demo in task.train]
        belief = learn(skeleton, [*demos, *((_view(world, pair),) for pair in task.interventional)])
        rule = skeleton.rule_masks(world.rule)
        if not all(map(int.__and__, rule, skeleton.drawn_rules)):
            return ["world.rule: the world never draws this rule, so no ceiling holds for it"]
        found = {place: certify(skeleton, belief, rule, unit_of(world, pair)) for place, pair in questions.items()}
    except (WorldError, KeyError) as error:
        return [f"its certificates cannot be checked: {error}"]
    faults = []
    if task.world and (task.world.ground_rules or "") != world.ground_rules():
        faults.append("world.ground_rules: they differ from what the world gives")
    if (origin := task.origin) and origin.release and (origin.suite, origin.seed) != (origin.release, 0):
        faults.append(f"origin.release: its suite and seed are not those of {origin.release}")
    for place, pair in questions.items():
        right: dict[str, object] = dict(found[place])
        if isinstance(pair, Intervened) and pair.unit:
            [(_, left_alone)] = world.run(world.draw_units([int(pair.unit, 16)])).pairs()
            right["query"] = world.query_kind(pair.do, left_alone == pair.output, world.rule)
        if not found[place]["determined"]:
            faults.append(f"{place}: the demos and the question do not determine this answer")
        elif found[place].get("ceiling", 0) > HIGHEST_CEILING:
            faults.append(f"{place}: its ceiling is {found[place]['ceiling']}, so it does not need its rung")
        elif pair.certificate is None or pair.certificate.model_dump(exclude_none=True) != right:
            faults.append(f"{place}.certificate: it should be {right}")
    return faults
