"""Outputs that show one part of the input: the object, panel or window that stands out in some way."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import product

import numpy as np

from causalarc.grids.checks import Array
from causalarc.grids.colors import NAMES
from causalarc.solvers.search.budget import Budget
from causalarc.solvers.search.puzzle import Guess, Puzzle, as_cells, same
from causalarc.solvers.search.scenes.objects import KINDS, PLACES, Objects
from causalarc.solvers.search.scenes.panels import equal_parts
from causalarc.solvers.search.scenes.scene import CUTS, ORIENTATIONS, Scene, oriented

Cutter = Callable[[Scene], Objects]
Shower = Callable[[Objects, int], Array]

_MOST_OBJECTS = 60


def _padded(objects: Objects, index: int) -> Array:
    rows, columns = objects.boxes[index]
    return objects.grid[max(rows.start - 1, 0) : rows.stop + 1, max(columns.start - 1, 0) : columns.stop + 1]


_VIEWS: dict[str, Shower] = {
    "the box of": lambda objects, index: objects.grid[objects.boxes[index]],
    "only": Objects.alone,
    "the inside of": lambda objects, index: objects.grid[objects.boxes[index]][1:-1, 1:-1],
    "the surroundings of": _padded,
}


def propose(puzzle: Puzzle, budget: Budget) -> Iterator[Guess]:
    if puzzle.keeps_size:
        return
    for name, cutter in _cutters(puzzle):
        cuts = {scene: cutter(scene) for scene in puzzle.scenes}
        if not all(0 < objects.count <= _MOST_OBJECTS for objects in cuts.values()) or not budget.spend(200):
            continue
        views = [view for view in _views(puzzle) if _sizes_occur(puzzle, cuts, view[2])]
        if not views:
            continue
        picks = {scene: _picks(objects) for scene, objects in cuts.items()}
        distinct: dict[tuple[int, ...], tuple[str, float]] = {}
        for words, (_, cost) in picks[puzzle.scenes[-1]].items():
            if all(words in some for some in picks.values()):
                chosen = tuple(some[words][0] for some in picks.values())
                if chosen not in distinct or cost < distinct[chosen][1]:
                    distinct[chosen] = words, cost
        for (chosen, (words, cost)), (view, view_cost, show) in product(distinct.items(), views):
            if not budget.spend(3):
                return
            rule = partial(_shown, show, cuts, dict(zip(puzzle.scenes, chosen, strict=True)))
            yield from puzzle.trial(f"show {view} the {name} with {words}", 2 + cost + view_cost, rule)


def _shown(show: Shower, cuts: dict[Scene, Objects], chosen: dict[Scene, int], scene: Scene) -> Array:
    return show(cuts[scene], chosen[scene])


def _sizes_occur(puzzle: Puzzle, cuts: dict[Scene, Objects], show: Shower) -> bool:
    return all(
        any(show(cuts[scene], index).shape == output.shape for index in range(cuts[scene].count))
        for scene, output in puzzle.demos
    )


def _cutters(puzzle: Puzzle) -> Iterator[tuple[str, Cutter]]:
    def parts(shape: Callable[[Scene], tuple[int, ...]], scene: Scene) -> Objects:
        down, across = np.maximum(np.floor_divide(scene.grid.shape, shape(scene)), 1).tolist()
        panels = equal_parts(scene.grid, down, across)
        labels = np.zeros(scene.grid.shape, np.int16)
        for number, box in enumerate(panels.boxes if panels else [], 1):
            labels[box] = number
        return Objects(scene.grid, labels, int(labels.max()))

    for cut in CUTS:
        yield cut, partial(Scene.objects, cut=cut)
    yield "part", partial(parts, lambda scene: puzzle.outputs[0].shape)
    yield "square part", partial(parts, lambda scene: (min(scene.grid.shape),) * 2)


def _views(puzzle: Puzzle) -> Iterator[tuple[str, float, Shower]]:
    def turned(orientation: int, objects: Objects, index: int) -> Array:
        return oriented(objects.grid[objects.boxes[index]], orientation)

    def swatch(trait: str, objects: Objects, index: int) -> Array:
        return as_cells(np.full(puzzle.outputs[0].shape, objects.traits[trait][index]))

    for rank, (name, show) in enumerate(_VIEWS.items()):
        yield name, rank / 4, show
    for orientation in range(1, 8):
        yield f", {ORIENTATIONS[orientation]}, the box of".lstrip(), 1.5, partial(turned, orientation)
    if all(output.min() == output.max() for output in puzzle.outputs):
        for trait in ("colour", "rarest colour"):
            yield f"the {trait} of", 1.5, partial(swatch, trait)


def _picks(objects: Objects) -> dict[str, tuple[int, float]]:
    """Every description that singles out one object, or several that look the same: which, and at what cost."""
    traits, patterns = objects.traits, objects.traits["pattern"]
    picks = {}

    def offer(words: str, cost: float, chosen: Array) -> None:
        indices = np.flatnonzero(chosen)
        if indices.size and (patterns[indices] == patterns[indices[0]]).all():
            picks[words] = int(indices[0]), cost

    for name, values in (traits | objects.color_counts).items():
        if name in KINDS:
            continue
        cost = 0.5 if name == "size" else 1.5 if name in PLACES or name not in traits else 1
        offer(f"the greatest {name}", cost, values == values.max())
        offer(f"the least {name}", cost, values == values.min())
        offer(f"a unique {name}", cost + 0.5, (values[:, None] == values).sum(1) == 1)
    pictures = [objects.grid[box] for box in objects.boxes]
    for name, orientation in {"up-down": 1, "half-turn": 3, "diagonal": 4}.items():
        symmetric = np.array([same(picture, oriented(picture, orientation)) for picture in pictures])
        offer(f"{name} symmetry", 1.2, symmetric)
        offer(f"no {name} symmetry", 1.2, ~symmetric)
    for color in range(10):
        has_color = objects.color_counts[f"{NAMES[color]} cells"] > 0
        offer(f"{NAMES[color]} in it", 1.2, has_color)
        sizes = traits["size"] * has_color
        offer(f"{NAMES[color]} in it and the greatest size", 2, has_color & (sizes == sizes.max()))
    return picks
