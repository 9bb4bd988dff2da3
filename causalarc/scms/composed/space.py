"""The rule space that some options give: what each variable may depend on, and which rules are drawn."""

from collections.abc import Iterable, Mapping
from functools import cache, cached_property
from hashlib import blake2b
from itertools import pairwise, product
from typing import Literal, Self

import numpy as np
from pydantic import Field, model_validator

from causalarc.errors import listed
from causalarc.scms import Array, WorldOptions
from causalarc.scms.composed.drawing import NOUNS, ORDERED, attributes_for
from causalarc.scms.composed.library import LEVELS, Mechanism, Menu, constants, joins, maps
from causalarc.scms.phrases import Phrase

_TEST_ONE_IN = 4


class ComposedOptions(WorldOptions):
    size: int = Field(15, ge=6, le=30, description="the width; objects have a shape from 9 on, and a size from 15 on")
    difficulty: float = Field(0.5, ge=0, le=1, description="below 0.25, no mechanism has two parents")
    depth: int = Field(2, ge=1, le=3, description="the most steps from the input to an attribute of the output")
    confounders: int | None = Field(None, ge=1, le=2, description="hidden causes of the input; 2 needs size 15")
    hidden: int = Field(1, ge=1, le=2, description="hidden causes of the output, each with a gauge")
    shifts: bool = Field(True, description="whether interventions shift a hidden value, which no grid shows")
    split: Literal["train", "test"] | None = None
    hold_out: Literal["max", "min", "cycle", "collider", "chain"] | None = Field(
        None, description="a mechanism or graph shape that no train rule has, and every test rule has"
    )

    @property
    def attributes(self) -> tuple[str, ...]:
        return attributes_for(self.size)

    @property
    def signals(self) -> int:
        return self.confounders or (2 if len(self.attributes) == 5 else 1)

    @property
    def joins(self) -> bool:
        return self.difficulty >= 0.25

    @model_validator(mode="after")
    def _possible(self) -> Self:
        # Three attributes must share a confounder, or there would be too little for L2 to settle.
        if self.signals == 2 and len(self.attributes) < 5:
            raise ValueError("confounders=2 needs a size of at least 15")
        if self.hidden + 1 + bool(self.hold_out) > len(self.attributes):
            raise ValueError("hidden=2 with hold_out needs a size of at least 9")
        if self.hold_out and not self.split:
            raise ValueError("hold_out needs --split train or --split test")
        if self.hold_out == "chain" and self.depth == 1:
            raise ValueError("hold_out=chain needs a depth of at least 2")
        if self.hold_out not in (None, "chain") and not self.joins:
            raise ValueError(f"hold_out={self.hold_out} needs a difficulty of at least 0.25")
        return self


def _nouns(names: Iterable[str]) -> str:
    return listed([NOUNS.get(attribute, attribute) for attribute in (name.removeprefix("output_") for name in names)])


class Space:
    def __init__(self, options: ComposedOptions) -> None:
        self.options, attributes = options, options.attributes
        self.signals = [f"signal_{k + 1}" for k in range(options.signals)]
        self.hidden = [f"strength_{k + 1}" for k in range(options.hidden)]
        self.inputs = [f"input_{name}" for name in attributes]
        self.outputs = [f"output_{name}" for name in attributes]
        # The first attributes are the signals themselves. Otherwise renumbering a signal would give a second rule.
        self.menus = {
            name: Menu([next(maps([signal]))]) for name, signal in zip(self.inputs, self.signals, strict=False)
        }
        self.menus |= {name: Menu(list(maps(self.signals))) for name in self.inputs[options.signals :]}
        layer = {name: k * options.depth // len(attributes) for k, name in enumerate(self.outputs)}
        self.layers = [[name for name in self.outputs if layer[name] == k] for k in range(options.depth)]
        self.mediators = [name for name in self.outputs if layer[name] < options.depth - 1]
        ordered = [f"input_{name}" for name in attributes if name in ORDERED]
        for attribute, name in zip(attributes, self.outputs, strict=True):
            earlier = [other for other in self.outputs if layer[other] == layer[name] - 1]
            joined = joins(ordered, self.hidden) if attribute in ORDERED and options.joins else ()
            self.menus[name] = Menu([*constants(), *maps([*self.inputs, *self.hidden, *earlier]), *joined])
        self._noise = dict(
            zip(
                self.signals + self.hidden,
                np.array(list(product(LEVELS, repeat=options.signals + options.hidden))).T,
                strict=True,
            )
        )

    def is_drawn(self, name: str, mechanism: Mechanism) -> bool:
        """What is held out stays in the space as a rival, so that the demos still rule it out."""
        held = self.options.hold_out
        if held == "collider":
            has = len(mechanism.parents) == 2
        else:
            has = any(p in self.outputs for p in mechanism.parents) if held == "chain" else mechanism.kind == held
        if self.options.split == "train":
            return not has
        return has or held is None or name != self.outputs[-1]

    def levels(self, rule: Mapping[str, str], given: Mapping[str, Array]) -> dict[str, Array]:
        """Every attribute's level in some units. Those that are given keep theirs."""
        levels, zero = dict(given), 0 * given[self.hidden[0]]
        for name, menu in self.menus.items():
            if name not in given:
                mechanism = menu.mechanisms[rule[name]]
                first, second, *_ = (*(levels[parent] for parent in mechanism.parents), zero, zero)
                levels[name] = np.array(mechanism.table)[3 * first + second]
        return levels

    def admits(self, rule: Mapping[str, str]) -> bool:
        """Whether the rule is drawn. This looks only at how it behaves when left alone, so it tells nothing of L2."""
        chosen = {name: menu.mechanisms[rule[name]] for name, menu in self.menus.items()}
        read_alone = {mechanism.parents for mechanism in chosen.values()}
        if not all((strength,) in read_alone for strength in self.hidden):
            return False
        levels = self.levels(rule, self._noise)

        def followers(signal: str, names: list[str]) -> int:
            pairs = ((set((3 * levels[signal] + levels[name]).tolist()), set(levels[name].tolist())) for name in names)
            return sum(len(joint) == len(own) == 3 for joint, own in pairs)

        # An attribute that must have the held-out mechanism has too few look-alikes to count.
        free = self.outputs[:-1] if self.options.hold_out and self.options.split == "test" else self.outputs
        if not any(followers(s, self.inputs) >= 3 and followers(s, free) for s in self.signals):
            return False
        if self.options.split is None:
            return True
        pairs = np.unique(
            np.column_stack([levels[name] for name in (*self.hidden, *self.inputs, *self.outputs)]), axis=0
        )
        digest = int.from_bytes(blake2b(pairs.astype(np.int8).tobytes(), digest_size=8).digest(), "big")
        return (digest % _TEST_ONE_IN == 0) == (self.options.split == "test")

    @cached_property
    def words(self) -> str:
        """The space as a prompt tells it, since no one could guess it. It never names the rule."""
        options = self.options
        source = "strength" if options.shifts else "gauge"
        kinds = ["is fixed", f"follows one attribute of the input, or one {source}, through a one-to-one table"]
        kinds += [
            f"(only {_nouns(later)}) follows one of the output's own {_nouns(earlier)}, through such a table"
            for earlier, later in pairwise(self.layers)
        ]
        if options.joins:
            ordered = _nouns(name for name in options.attributes if name in ORDERED)
            kinds += [
                f"(only {ordered}) takes the higher, or the lower, level of two "
                f"among the {source}s and the input's {ordered}",
                f"(only {ordered}) takes a {source}'s level plus that of one of the input's {ordered}, modulo 3",
            ]
        shifts = (
            "Setting a gauge changes its picture and nothing else. "
            "Each gauge also has a shift, which no grid shows, and which is 0 unless an intervention sets it. "
            "The level of the hidden value plus the shift, modulo 3, is the level of a strength. "
        )
        return Phrase(
            "Each grid shows a <row> of like objects, one <column> apart. "
            f"Their attributes are {_nouns(options.attributes)}. "
            "Each attribute has three values; for numbers, level 0 is the smallest and level 2 the largest. "
            "[For this, <rows> are counted from the <top>. ]"
            "Each <row> of <yellow> cells at the <foot> of an input is a gauge, 1 to 3 long, "
            f"that shows a hidden value. {shifts * options.shifts}"
            "The output's objects start in the same <column> as the input's[, going from the <left>]. "
            "Each attribute of the output does one of these:\n- " + "\n- ".join(kinds)
        )


@cache
def space_of(options: ComposedOptions) -> Space:
    return Space(options)
