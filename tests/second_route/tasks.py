"""Holds a whole task record against the second route."""

from . import APPLY, LEARN, AnyOf
from .descriptions import read

# The published edge cases of this world are indexing accidents, which ours does not have.
_MENDED = {"complete-the-key": {"edges": "clipped"}}


def disagreements(record):
    """The pairs of a record, as JSON data, that the second route does not reproduce.

    The rule is learnt from the first demo alone, which must leave nothing open.
    """
    world, first = record["world"]["name"], record["train"][0]
    learnt = LEARN[world]([(first["input"], first["output"])]) | _MENDED.get(world, {})
    faults = [f"the first demo leaves {name} open" for name, value in learnt.items() if isinstance(value, AnyOf)]
    for pair, factual in pairs_of(record):
        if "do" not in pair:
            if APPLY[world](pair["input"], **learnt) != pair["output"]:
                faults.append(f"a factual pair breaks the rule: {pair}")
            continue
        reading = read(pair["do"]["description"], world, learnt, first["input"])
        if reading.output_under(pair["input"]) != pair["output"]:
            faults.append(f"the output is not what the description implies: {pair}")
        if factual and not reading.explains(factual["input"], pair["input"]):
            faults.append(f"the description is not what was done to the input: {pair}")
    return faults


def pairs_of(record):
    """Every pair, with its factual pair if it is a counterfactual."""
    for demo in record["train"]:
        yield demo, None
        yield from ((pair, demo) for pair in demo["counterfactuals"])
    yield from ((pair, None) for pair in record["interventional"] + record["test"])
    for question in record["questions"]:
        if "factual" in question:
            yield question["factual"], None
        yield question, question.get("factual")
