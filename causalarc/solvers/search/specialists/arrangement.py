"""Outputs that list the input's objects: in order of some trait, or packed together as they lie."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import product

import numpy as np

from causalarc.grids.checks import MAX_SIDE, Array
from causalarc.solvers.search.budget import Budget
from causalarc.solvers.search.puzzle import Guess, Puzzle
from causalarc.solvers.search.scenes.objects import Objects
from causalarc.solvers.search.scenes.placing import draw
from causalarc.solvers.search.scenes.scene import Scene, oriented

Item = Callable[[Objects, int], Array]

_MOST_OBJECTS = 25
_ITEMS: dict[str, Item] = {
    "colour": lambda objects, index: np.full((1, 1), objects.traits["colour"][index]),
    "rarest colour": lambda objects, index: np.full((1, 1), objects.traits["rarest colour"][index]),
    "picture": Objects.alone,
    "size as a bar": lambda objects, index: np.full(
        (1, objects.traits["size"][index]), objects.traits["colour"][index]
    ),
}
_ORDERS = ("size", "top", "left", "box area", "coloured cells", "cells not in its main colour")


def propose(puzzle: Puzzle, budget: Budget) -> Iterator[Guess]:
    if puzzle.keeps_size:
        return
    for cut, skip in product(("object", "figure", "colour layer", "panel"), (0, 1)):
        if not all(skip < scene.objects(cut).count <= _MOST_OBJECTS for scene in puzzle.scenes):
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
    items: dict[Scene, dict[int, Array]],
    order: str,
    sign: int,
    arrange: Callable[[list[Array]], Array],
    scene: Scene,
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


def _packed(cut: str, items: dict[Scene, dict[int, Array]], scene: Scene) -> Array:
    boxes, pictures = [scene.objects(cut).boxes[index] for index in items[scene]], list(items[scene].values())
    rows, columns = (_lanes([box[axis] for box in boxes]) for axis in range(2))
    tall, wide = np.max([picture.shape for picture in pictures], 0)
    grid = np.zeros(((max(rows) + 1) * tall, (max(columns) + 1) * wide), np.int8)
    for picture, row, column in zip(pictures, rows, columns, strict=True):
        draw(grid, picture, row * tall, column * wide)
    return grid
