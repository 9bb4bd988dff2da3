"""The rule space of the composed world: what each variable may depend on, and which rules are drawn."""

from collections.abc import Mapping
from functools import cache
from hashlib import blake2b
from itertools import product

import numpy as np

from causalarc.scms.composed.drawing import ORDERED
from causalarc.scms.composed.library import LEVELS, Mechanism, Menu, constants, joins, maps
from causalarc.scms.composed.options import ComposedOptions

_TEST_ONE_IN = 4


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

    def admits(self, rule: Mapping[str, str]) -> bool:
        """Whether the rule is drawn. This looks only at how it behaves when left alone, so it tells nothing of L2."""
        chosen = {name: menu.mechanisms[rule[name]] for name, menu in self.menus.items()}
        read_alone = {mechanism.parents for mechanism in chosen.values()}
        if not all((strength,) in read_alone for strength in self.hidden):
            return False
        levels = dict(self._noise)
        for name, mechanism in chosen.items():
            first, second, *_ = (*(levels[parent] for parent in mechanism.parents), *[0 * levels["signal_1"]] * 2)
            levels[name] = np.array(mechanism.table)[3 * first + second]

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


@cache
def space_of(options: ComposedOptions) -> Space:
    return Space(options)
