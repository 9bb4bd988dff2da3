"""Small outputs that sum the input up: a class that it belongs to, or a count."""

from collections.abc import Callable, Hashable, Iterator
from functools import partial
from itertools import product

import numpy as np

from causalarc.grids.checks import MAX_SIDE, Array
from causalarc.grids.colors import INKS, NAMES
from causalarc.solvers.search.budget import Budget
from causalarc.solvers.search.puzzle import Guess, Puzzle, as_cells, same
from causalarc.solvers.search.scenes.scene import Scene
from causalarc.solvers.search.specialists.tiling import COUNTS

Counter = Callable[[Scene], int]


def _patches(color: int, least_size: int, scene: Scene) -> int:
    traits = scene.objects("patch").traits
    return int((((traits["colour"] == color) | (not color)) & (traits["size"] >= least_size)).sum())


_COUNTERS: dict[str, Counter] = {
    **COUNTS,
    "hole": lambda scene: int(scene.objects("object").traits["holes"].sum()),
    "panel": lambda scene: scene.objects("panel").count,
    "cell of the rarest colour": lambda scene: int(scene.histogram[scene.inks[-1:]].sum()),
    "patch of several cells": partial(_patches, 0, 2),
    **{f"{NAMES[ink]} cell": partial(lambda ink, scene: int(scene.histogram[ink]), ink) for ink in INKS},
    **{f"{NAMES[ink]} patch": partial(_patches, ink, 1) for ink in INKS},
    **{f"{NAMES[ink]} patch of several cells": partial(_patches, ink, 2) for ink in INKS},
}
_CLASSES: dict[str, Callable[[Scene], Hashable]] = {
    "commonest colour": lambda scene: tuple(scene.inks[:1]),
    "rarest colour": lambda scene: tuple(scene.inks[-1:]),
    "shape": lambda scene: (len(scene.content), (scene.content != 0).tobytes()),
    "left-right symmetry": lambda scene: same(scene.content, scene.content[:, ::-1]),
    "up-down symmetry": lambda scene: same(scene.content, scene.content[::-1]),
    **{f"count of each {unit}": count for unit, count in _COUNTERS.items()},
}
_FORMS: dict[str, Callable[[int], Array]] = {
    "a row": lambda count: np.ones((1, count), bool),
    "a column": lambda count: np.ones((count, 1), bool),
    "a square": lambda count: np.ones((count, count), bool),
    "a diagonal": lambda count: np.eye(count, dtype=bool),
}


def propose(puzzle: Puzzle, budget: Budget) -> Iterator[Guess]:
    if puzzle.keeps_size and max(grid.size for grid in puzzle.outputs) > 36:
        return
    yield from _classes(puzzle)
    if not all(len(np.unique(output)) <= 2 for output in puzzle.outputs):
        return
    constant = int(max(output.max() for output in puzzle.outputs))
    inks: dict[str, Counter] = {
        NAMES[constant]: lambda scene: constant,
        "the commonest colour": lambda scene: (scene.inks or [0])[0],
        "the rarest colour": lambda scene: (scene.inks or [0])[-1],
    }
    forms = _FORMS | _gauge(puzzle)
    for (unit, count), extra in product(_COUNTERS.items(), (0, 1, -1)):
        if not budget.spend(10):
            return
        counts = [count(scene) + extra for scene in puzzle.scenes]
        if len(set(counts[:-1])) > 1 and 0 <= min(counts) <= max(counts) <= MAX_SIDE:
            for (form, mask), (color, ink) in product(forms.items(), inks.items()):
                grids = [
                    as_cells(mask(number) * ink(scene)) for number, scene in zip(counts, puzzle.scenes, strict=True)
                ]
                if same(grids[0], puzzle.outputs[0]):
                    words = f"count each {unit}{f' ({extra:+})' * bool(extra)}; show that as {form} in {color}"
                    yield Guess(words, 4.5 + 2 * abs(extra), grids)


def _gauge(puzzle: Puzzle) -> dict[str, Callable[[int], Array]]:
    """Outputs of one size whose cells light up in a fixed order: those lit most often, and then as in reading."""
    if len({output.shape for output in puzzle.outputs}) > 1:
        return {}
    lit = np.sum([output != 0 for output in puzzle.outputs], 0)
    places = np.argsort(np.argsort(-lit, None, kind="stable")).reshape(lit.shape)
    return {"a gauge": lambda count: places < count}


def _classes(puzzle: Puzzle) -> Iterator[Guess]:
    """Answer with the output of a demo of the same class. The more often a class recurs, the less is left to chance."""
    for name, classify in _CLASSES.items():
        classes = [classify(scene) for scene in puzzle.scenes]
        outputs = dict(zip(classes, puzzle.outputs, strict=False))
        grids = [outputs.get(each) for each in classes]
        if grids[-1] is not None and puzzle.fit(grids) == len(puzzle.outputs):
            repeats = len(puzzle.outputs) - len(outputs)
            cost = 4 + 8 / (1 + repeats) + name.startswith("count")
            yield Guess(f"answer as the demo with the same {name} does", cost, grids)
