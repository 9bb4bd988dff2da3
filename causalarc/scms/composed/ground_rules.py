"""Tells a solver the composed world's rule space, since no one could guess it. It never names the rule."""

from collections.abc import Iterable
from functools import cache
from itertools import pairwise

from causalarc.scms.composed.drawing import NOUNS, ORDERED
from causalarc.scms.composed.space import Space
from causalarc.scms.phrases import Phrase
from causalarc.scms.regions import listed


def _nouns(names: Iterable[str]) -> str:
    return listed([NOUNS.get(attribute, attribute) for attribute in (name.removeprefix("output_") for name in names)])


@cache
def ground_rules(space: Space) -> str:
    options = space.options
    kinds = ["is fixed", "follows one attribute of the input, or one gauge, through a one-to-one table"]
    kinds += [
        f"(only {_nouns(later)}) follows one of the output's own {_nouns(earlier)}, through such a table"
        for earlier, later in pairwise(space.layers)
    ]
    if options.joins:
        ordered = _nouns(name for name in options.attributes if name in ORDERED)
        kinds.append(
            f"(only {ordered}) takes the higher, or the lower, level of two among the gauges and the input's {ordered}"
        )
        kinds.append(f"(only {ordered}) takes a gauge's level plus that of one of the input's {ordered}, modulo 3")
    return Phrase(
        "Each grid shows a <row> of like objects, one <column> apart. "
        f"Their attributes are {_nouns(options.attributes)}. "
        "Each attribute has three values; for numbers, level 0 is the smallest and level 2 the largest. "
        "[For this, <rows> are counted from the <top>. ]"
        "Each <row> of <yellow> cells at the <foot> of an input is a gauge, 1 to 3 long, that shows a hidden value. "
        "The output's objects start in the same <column> as the input's[, going from the <left>]. "
        "Each attribute of the output does one of these:\n- " + "\n- ".join(kinds)
    )
