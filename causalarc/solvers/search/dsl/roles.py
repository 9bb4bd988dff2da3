"""Renames the colours of each pair by their role, so that one program can say "the rarest colour"."""

from dataclasses import dataclass

import numpy as np

from causalarc.grids.checks import Array
from causalarc.grids.colors import INKS, NAMES
from causalarc.solvers.search.puzzle import Puzzle
from causalarc.solvers.search.scenes import GridScene


@dataclass(frozen=True)
class Roles:
    """`labels[grid][colour]` is a permutation. `names` has the labels that some input uses."""

    labels: Array
    names: dict[int, str]

    def applied(self, puzzle: Puzzle) -> Puzzle:
        return puzzle.changed(lambda index, grid: self.labels[index][grid])

    def undone(self, grids: list[Array]) -> list[Array]:
        return [np.argsort(table).astype(np.int8)[grid] for table, grid in zip(self.labels, grids, strict=True)]


def plain_roles(puzzle: Puzzle) -> Roles:
    """Every colour stands for itself."""
    labels = np.tile(np.arange(10, dtype=np.int8), (len(puzzle.inputs), 1))
    return Roles(labels, {color: NAMES[color] for color in INKS if any(s.histogram[color] for s in puzzle.scenes)})


def assign_roles(puzzle: Puzzle) -> Roles:
    """Colours with one meaning throughout keep it. The rest are told apart by whatever separates them most clearly."""
    inputs = [set(scene.inks) for scene in puzzle.scenes]
    outputs = [set(grid.ravel().tolist()) - {0} for grid in puzzle.outputs]
    anywhere = set.union(*inputs)
    fixed = set.union(*outputs) - set.union(*inputs[: len(outputs)])
    fixed |= set.intersection(*inputs) - set.union(*outputs)
    if len(outputs) > 1 and all(palette == outputs[0] for palette in outputs):
        fixed |= outputs[0]
    shared = [0, *sorted(fixed, key=lambda color: color not in anywhere)]
    orders = [list(shared) for _ in inputs]
    names = {label: NAMES[color] for label, color in enumerate(shared) if color in anywhere}
    features = [_features(scene) for scene in puzzle.scenes]
    while any(left := [sorted(present - set(order)) for present, order in zip(inputs, orders, strict=True)]):
        label = max(map(len, orders))
        name = max(features[0], key=lambda name: _clarity([each[name] for each in features], left))
        for order, each, colors, present in zip(orders, features, left, inputs, strict=True):
            spare = [color for color in INKS if color not in order and color not in present]
            order.append(colors[int(each[name][colors].argmax())] if colors else spare[0])
        names[label] = name if name in NAMES else f"the {'next ' * (label > len(shared))}colour {name}"
    orders = [order + [color for color in INKS if color not in order] for order in orders]
    return Roles(np.argsort(orders).astype(np.int8), names)


def _features(scene: GridScene) -> dict[str, Array]:
    """For each colour, a positive number."""
    cells = scene.histogram + 0.5
    figures, layers = scene.objects("figure").traits, scene.objects("colour layer").traits
    parts = np.bincount(figures["colour"], minlength=10) + 0.5

    def by_color(values: Array) -> Array:
        return np.bincount(layers["colour"], values, minlength=10) + 1

    features = {
        "with most cells": cells,
        "with fewest cells": 1 / cells,
        "in most parts": parts,
        "in fewest parts": 1 / parts,
        "with the largest parts": cells / parts,
        "with the smallest parts": parts / cells,
        "with most holes": np.bincount(figures["colour"], figures["holes"], minlength=10) + 0.5,
        "spread widest": np.sqrt(by_color(layers["box area"])),
        "nearest the top": by_color(layers["top"]) ** -0.2,
        "nearest the left": by_color(layers["left"]) ** -0.2,
    }
    return features | {NAMES[color]: np.where(np.arange(10) == color, 2.5, 1) for color in INKS}


def _clarity(values: list[Array], left: list[list[int]]) -> float:
    """By what ratio the leading colour beats the next, in the grid where that is least clear."""
    ratios = []
    for value, colors in zip(values, left, strict=True):
        if len(colors) > 1:
            second, first = sorted(value[colors].tolist())[-2:]
            ratios.append(first / second)
    return float(min(ratios, default=1))
