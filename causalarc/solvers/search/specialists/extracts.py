"""Specialists for outputs that say something about the input's objects: show one, list them, or count them."""

from collections.abc import Callable, Hashable, Iterator
from functools import partial
from itertools import product

import numpy as np

from causalarc.grids.checks import MAX_SIDE, Array
from causalarc.grids.colors import INKS, NAMES
from causalarc.solvers.search.puzzle import Budget, Guess, Puzzle, as_cells, same
from causalarc.solvers.search.scenes import (
    CUTS,
    KINDS,
    ORIENTATIONS,
    PLACES,
    GridScene,
    Objects,
    draw,
    equal_parts,
    number_panels,
    oriented,
)
from causalarc.solvers.search.specialists.blocks import COUNTS

# Selection

Cutter = Callable[[GridScene], Objects]
Cutout = Callable[[Objects, int], Array]

_MOST_TO_CHOOSE_FROM = 60


def _padded(objects: Objects, index: int) -> Array:
    rows, columns = objects.boxes[index]
    return objects.grid[max(rows.start - 1, 0) : rows.stop + 1, max(columns.start - 1, 0) : columns.stop + 1]


_CUTOUTS: dict[str, Cutout] = {
    "the box of": lambda objects, index: objects.grid[objects.boxes[index]],
    "only": Objects.alone,
    "the inside of": lambda objects, index: objects.grid[objects.boxes[index]][1:-1, 1:-1],
    "the surroundings of": _padded,
}


def selection(puzzle: Puzzle, budget: Budget) -> Iterator[Guess]:
    """Outputs that show one part of the input: the object, panel or window that stands out in some way."""
    if puzzle.keeps_size:
        return
    for name, cutter in _cutters(puzzle):
        cuts = {scene: cutter(scene) for scene in puzzle.scenes}
        if not all(0 < objects.count <= _MOST_TO_CHOOSE_FROM for objects in cuts.values()) or not budget.spend(200):
            continue
        cutouts = [cutout for cutout in _cutouts(puzzle) if _sizes_occur(puzzle, cuts, cutout[2])]
        if not cutouts:
            continue
        picks = {scene: _picks(objects) for scene, objects in cuts.items()}
        distinct: dict[tuple[int, ...], tuple[str, float]] = {}
        for words, (_, cost) in picks[puzzle.scenes[-1]].items():
            if all(words in some for some in picks.values()):
                chosen = tuple(some[words][0] for some in picks.values())
                if chosen not in distinct or cost < distinct[chosen][1]:
                    distinct[chosen] = words, cost
        for (chosen, (words, cost)), (cutout, extra, show) in product(distinct.items(), cutouts):
            if not budget.spend(3):
                return
            rule = partial(_shown, show, cuts, dict(zip(puzzle.scenes, chosen, strict=True)))
            yield from puzzle.trial(f"show {cutout} the {name} with {words}", 2 + cost + extra, rule)


def _shown(show: Cutout, cuts: dict[GridScene, Objects], chosen: dict[GridScene, int], scene: GridScene) -> Array:
    return show(cuts[scene], chosen[scene])


def _sizes_occur(puzzle: Puzzle, cuts: dict[GridScene, Objects], show: Cutout) -> bool:
    return all(
        any(show(cuts[scene], index).shape == output.shape for index in range(cuts[scene].count))
        for scene, output in puzzle.demos
    )


def _cutters(puzzle: Puzzle) -> Iterator[tuple[str, Cutter]]:
    def parts(shape: Callable[[GridScene], tuple[int, ...]], scene: GridScene) -> Objects:
        down, across = np.maximum(np.floor_divide(scene.grid.shape, shape(scene)), 1).tolist()
        return Objects(scene.grid, *number_panels(scene.grid, equal_parts(scene.grid, down, across)))

    for cut in CUTS:
        yield cut, partial(GridScene.objects, cut=cut)
    yield "part", partial(parts, lambda scene: puzzle.outputs[0].shape)
    yield "square part", partial(parts, lambda scene: (min(scene.grid.shape),) * 2)


def _cutouts(puzzle: Puzzle) -> Iterator[tuple[str, float, Cutout]]:
    def turned(orientation: int, objects: Objects, index: int) -> Array:
        return oriented(objects.grid[objects.boxes[index]], orientation)

    def swatch(trait: str, objects: Objects, index: int) -> Array:
        return as_cells(np.full(puzzle.outputs[0].shape, objects.traits[trait][index]))

    for rank, (name, show) in enumerate(_CUTOUTS.items()):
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


# Arrangement

Item = Callable[[Objects, int], Array]

_MOST_TO_ARRANGE = 25
_ITEMS: dict[str, Item] = {
    "colour": lambda objects, index: np.full((1, 1), objects.traits["colour"][index]),
    "rarest colour": lambda objects, index: np.full((1, 1), objects.traits["rarest colour"][index]),
    "picture": Objects.alone,
    "size as a bar": lambda objects, index: np.full(
        (1, objects.traits["size"][index]), objects.traits["colour"][index]
    ),
}
_ORDERS = ("size", "top", "left", "box area", "coloured cells", "cells not in its main colour")


def arrangement(puzzle: Puzzle, budget: Budget) -> Iterator[Guess]:
    """Outputs that list the input's objects: in order of some trait, or packed together as they lie."""
    if puzzle.keeps_size:
        return
    for cut, skip in product(("object", "figure", "colour layer", "panel"), (0, 1)):
        if not all(skip < scene.objects(cut).count <= _MOST_TO_ARRANGE for scene in puzzle.scenes):
            continue
        whose = f"each {cut}{' but the largest' * skip}"
        for name, item in _ITEMS.items():
            items = {scene: _items(scene.objects(cut), item, skip) for scene in puzzle.scenes}
            yield from puzzle.trial(
                f"pack together the {name} of {whose}, as they lie", 4 + skip, partial(_packed, cut, items)
            )
            first = list(items[puzzle.scenes[0]].values())
            layouts = [entry for entry in _LAYOUTS.items() if entry[1](first).shape == puzzle.outputs[0].shape]
            for (layout, arrange), order, sign in product(layouts, _ORDERS, (1, -1)):
                if not budget.spend(10):
                    return
                words = f"show the {name} of {whose} {layout}, by {'rising' if sign > 0 else 'falling'} {order}"
                yield from puzzle.trial(words, 4.5 + skip, partial(_ordered, cut, items, order, sign, arrange))


def _items(objects: Objects, item: Item, skip: int) -> dict[int, Array]:
    largest = objects.traits["size"].argmax() if skip else -1
    return {index: item(objects, index) for index in range(objects.count) if index != largest}


def _stacked(turn_items: int, turn_whole: int, pictures: list[Array]) -> Array:
    pictures = [oriented(picture, turn_items) for picture in pictures]
    grid = np.zeros((sum(map(len, pictures)), max(picture.shape[1] for picture in pictures)), np.int8)
    top = 0
    for picture in pictures:
        grid[top : top + len(picture), : picture.shape[1]] = picture
        top += len(picture)
    return oriented(grid, turn_whole)


def _piled(centred: bool, pictures: list[Array]) -> Array:
    grid = np.zeros(np.max([picture.shape for picture in pictures], 0), np.int8)
    for picture in pictures:
        draw(grid, picture, *(np.subtract(grid.shape, picture.shape) // 2 * centred))
    return grid


def _rings(pictures: list[Array]) -> Array:
    depth = np.minimum(np.arange(2 * len(pictures) - 1), np.arange(2 * len(pictures) - 1)[::-1])
    return np.array([picture.max() for picture in pictures], np.int8)[np.minimum.outer(depth, depth)]


_LAYOUTS: dict[str, Callable[[list[Array]], Array]] = {
    "in a column": partial(_stacked, 0, 0),
    "in a column, set right": partial(_stacked, 2, 2),
    "in a row": partial(_stacked, 4, 4),
    "upright in a row, hanging": partial(_stacked, 0, 4),
    "upright in a row, standing": partial(_stacked, 0, 5),
    "piled on one corner": partial(_piled, False),
    "piled on one centre": partial(_piled, True),
    "as rings": _rings,
}


def _ordered(
    cut: str,
    items: dict[GridScene, dict[int, Array]],
    order: str,
    sign: int,
    arrange: Callable[[list[Array]], Array],
    scene: GridScene,
) -> Array | None:
    values = scene.objects(cut).traits[order]
    grid = arrange([items[scene][index] for index in sorted(items[scene], key=lambda index: sign * values[index])])
    return grid if max(grid.shape) <= MAX_SIDE else None


def _lanes(spans: list[slice]) -> list[int]:
    """Number the groups of spans that overlap, in order."""
    lanes, lane, end = [0] * len(spans), -1, -1.0
    for index in sorted(range(len(spans)), key=lambda index: spans[index].start + spans[index].stop):
        if (spans[index].start + spans[index].stop) / 2 > end:
            lane, end = lane + 1, spans[index].stop
        lanes[index] = lane
    return lanes


def _packed(cut: str, items: dict[GridScene, dict[int, Array]], scene: GridScene) -> Array:
    boxes, pictures = [scene.objects(cut).boxes[index] for index in items[scene]], list(items[scene].values())
    rows, columns = (_lanes([box[axis] for box in boxes]) for axis in range(2))
    tall, wide = np.max([picture.shape for picture in pictures], 0)
    grid = np.zeros(((max(rows) + 1) * tall, (max(columns) + 1) * wide), np.int8)
    for picture, row, column in zip(pictures, rows, columns, strict=True):
        draw(grid, picture, row * tall, column * wide)
    return grid


# Summaries

Count = Callable[[GridScene], int]


def _patches(color: int, least_size: int, scene: GridScene) -> int:
    traits = scene.objects("patch").traits
    return int((((traits["colour"] == color) | (not color)) & (traits["size"] >= least_size)).sum())


_COUNTERS: dict[str, Count] = {
    **COUNTS,
    "hole": lambda scene: int(scene.objects("object").traits["holes"].sum()),
    "panel": lambda scene: scene.objects("panel").count,
    "cell of the rarest colour": lambda scene: int(scene.histogram[scene.inks[-1:]].sum()),
    "patch of several cells": partial(_patches, 0, 2),
    **{f"{NAMES[ink]} cell": partial(lambda ink, scene: int(scene.histogram[ink]), ink) for ink in INKS},
    **{f"{NAMES[ink]} patch": partial(_patches, ink, 1) for ink in INKS},
    **{f"{NAMES[ink]} patch of several cells": partial(_patches, ink, 2) for ink in INKS},
}
_CLASSES: dict[str, Callable[[GridScene], Hashable]] = {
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


def summaries(puzzle: Puzzle, budget: Budget) -> Iterator[Guess]:
    """Small outputs that sum the input up: a class that it belongs to, or a count."""
    if puzzle.keeps_size and max(grid.size for grid in puzzle.outputs) > 36:
        return
    yield from _classes(puzzle)
    if not all(len(np.unique(output)) <= 2 for output in puzzle.outputs):
        return
    constant = int(max(output.max() for output in puzzle.outputs))
    inks: dict[str, Count] = {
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
