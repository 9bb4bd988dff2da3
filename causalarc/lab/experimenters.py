"""Two ways to choose experiments. Each knows the world's class and options, but no rule and no question."""

from collections.abc import Iterable

from causalarc.lab.bench import ActionError, Apparatus, Experiment, by_case
from causalarc.scms.inference.interface import Evidence, Inference, Observation
from causalarc.scms.keyed import Pick


def evidence_from(inference: Inference, experiments: Iterable[Experiment], ground_rules: str) -> Evidence:
    def observed(seen: Experiment) -> Observation:
        return Observation(seen.input, seen.output, inference.controls.intervention(seen.do) if seen.do else None)

    return Evidence([tuple(map(observed, case)) for case in by_case(experiments)], ground_rules)


def by_information(lab: Apparatus, inference: Inference) -> None:
    """Each time, the experiment that is expected to tell most about the rule. It stops when none tells anything."""
    terms, pick = lab.terms, Pick(lab.terms.seed)
    while lab.left:
        best = inference.best_experiment(evidence_from(inference, lab.experiments, terms.ground_rules), terms.up_to)
        if best is None:
            break
        try:
            if best.unit is not None:
                lab.counterfactual(best.unit + 1, best.do)
            elif best.do:
                lab.intervene(best.do)
            else:
                lab.observe()
        except ActionError:  # it would only ask for the same again
            _any_experiment(lab, inference, pick)
    lab.stop()


def at_random(lab: Apparatus, inference: Inference) -> None:
    """Any kind of experiment, on any case, with an intervention such as the world offers for its demos."""
    pick = Pick(lab.terms.seed)
    while lab.left:
        _any_experiment(lab, inference, pick)


def _any_experiment(lab: Apparatus, inference: Inference, pick: Pick) -> None:
    world, cases = inference.world, len(by_case(lab.experiments))
    rung = pick.one([rung for rung in ("L1", "L2", "L3")[: 3 if cases else 2] if rung <= lab.terms.up_to])
    offered = None
    while rung != "L1" and offered is None:
        offered = world.propose(pick.one(list(world.structure.offers)), pick)
    try:
        if offered is None:
            lab.observe()
        elif rung == "L2":
            lab.intervene(inference.controls.data(offered))
        else:
            lab.counterfactual(pick.between(1, cases), inference.controls.data(offered))
    except ActionError:
        return
