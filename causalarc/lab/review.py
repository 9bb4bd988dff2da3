"""What a solver's experiments were worth to an exact reasoner, whatever the solver made of them."""

from collections.abc import Sequence
from typing import Any

from causalarc.errors import WorldError
from causalarc.lab.bench import Experiment
from causalarc.lab.environment import Lab
from causalarc.lab.experimenters import by_information, evidence_from
from causalarc.scms.inference.interface import Belief


def belief_after(lab: Lab, experiments: Sequence[Experiment] | None = None) -> Belief:
    """All that they do not rule out. Raises WorldError if inference cannot follow them."""
    inference, made = lab.world.inference(), lab.experiments if experiments is None else experiments
    return inference.not_ruled_out(evidence_from(inference, made, lab.terms.ground_rules))


def unknown_after_each(lab: Lab) -> list[float] | None:
    """The bits of the rule that are unknown at the start, and after each experiment. None if they cannot be told."""
    made = lab.experiments
    try:
        bits = [belief_after(lab, made[:count]).unknown_bits() for count in range(len(made) + 1)]
    except WorldError:
        return None
    return None if None in bits else [round(each or 0.0, 3) for each in bits]


def record_of(lab: Lab, twin: Lab) -> dict[str, Any]:
    """What a run keeps of an episode. `twin` is the same lab, unused, in which the ideal experimenter is run."""
    try:
        by_information(twin, twin.world.inference())
        ideal = {"ideal_experiments": len(twin.experiments), "ideal_unknown": unknown_after_each(twin)}
    except WorldError:
        ideal = {"ideal_experiments": None, "ideal_unknown": None}
    return {
        "budget": lab.terms.budget,
        "up_to": lab.terms.up_to,
        "rule_is_told": lab.terms.rule_is_told,
        "experiments": list(map(vars, lab.experiments)),
        "refusals": [{"after": after, "reason": reason} for after, reason in lab.refusals],
        "unknown": unknown_after_each(lab),
        **ideal,
    }
