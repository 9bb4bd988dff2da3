"""Outputs that draw the same picture at every object of a kind. The pictures are learnt from the demos."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from itertools import product

import numpy as np

from causalarc.grids.checks import MAX_SIDE, Array
from causalarc.solvers.search.budget import Budget
from causalarc.solvers.search.puzzle import Guess, Puzzle
from causalarc.solvers.search.scenes.placing import draw
from causalarc.solvers.search.scenes.scene import Scene, oriented

# Beside the ten colours, a stamp's cell can be the object's own colour, or leave the grid alone.
_OWN, _CLEAR = 10, -1
_MOST_ANCHORS = 40
_KEYS = [("figure", "colour"), ("figure", "shape"), ("figure", "pattern"), ("object", "pattern"), ("object", "shape")]

Anchor = tuple[int, int, int, int]  # its kind, colour, and the row and column of its centre


def propose(puzzle: Puzzle, budget: Budget) -> Iterator[Guess]:
    if not puzzle.keeps_size:
        return
    for (cut, key), orientations in product(_KEYS, (1, 8)):
        if not all(0 < scene.objects(cut).count <= _MOST_ANCHORS for scene in puzzle.scenes):
            continue
        if orientations > 1 and key == "colour":
            continue
        views: dict[int, list[tuple[Array, Array, int]]] = defaultdict(list)
        for (scene, output), orientation in product(puzzle.demos, range(orientations)):
            if not budget.spend(40):
                return
            turned = _turned(scene, orientation)
            before, after = (
                np.pad(grid, MAX_SIDE, constant_values=_CLEAR) for grid in (turned.grid, oriented(output, orientation))
            )
            for kind, color, row, column in _anchors(turned, cut, key):
                around = slice(row, row + 2 * MAX_SIDE + 1), slice(column, column + 2 * MAX_SIDE + 1)
                views[kind].append((before[around], after[around], color))
        asked = {anchor[0] for anchor in _anchors(puzzle.scenes[-1], cut, key)}
        for reach in (1, 2, 4, 8, MAX_SIDE) if orientations == 1 else (3, MAX_SIDE):
            if not budget.spend(10 * len(views)):
                return
            stamps = {kind: _stamp(seen, reach) for kind, seen in views.items() if len(seen) > 1}
            cost = 4 + np.log(reach) / 2 + len(stamps) / orientations / 3 + 3 * len(asked - set(stamps)) / len(asked)
            words = f"at each {cut}, draw the picture learnt for its {key}{' in any orientation' * (orientations > 1)}"
            yield from puzzle.trial(f"{words}, up to {reach} cells away", cost, partial(_stamped, stamps, cut, key))


def _turned(scene: Scene, orientation: int) -> Scene:
    return Scene(oriented(scene.grid, orientation).copy()) if orientation else scene


def _anchors(scene: Scene, cut: str, key: str) -> list[Anchor]:
    traits = scene.objects(cut).traits
    centres = (traits["top"] + traits["bottom"] - 1) // 2, (traits["left"] + traits["right"] - 1) // 2
    return list(zip(*(values.tolist() for values in (traits[key], traits["colour"], *centres)), strict=True))


def _stamp(views: list[tuple[Array, Array, int]], reach: int) -> Array:
    """A cell is in the stamp if every object that has it in view shows the same there, and most show a change."""
    near = (slice(MAX_SIDE - reach, MAX_SIDE + reach + 1),) * 2
    before, after = np.stack([view[0][near] for view in views]), np.stack([view[1][near] for view in views])
    own = np.array([view[2] for view in views])[:, None, None]
    changed = before != after
    covers = (changed & (before > 0)).any(0)
    # A coloured cell that stays may simply lie on top of the stamp.
    silent = (after == _CLEAR) | (~changed & (before > 0) & ~covers)
    color = np.where(changed, after, _CLEAR).max(0)
    supported = (changed.sum(0) > 1) & (2 * changed.sum(0) > (~silent).sum(0))
    stamp = np.where(supported & ((after == own) | silent).all(0), _OWN, _CLEAR)
    stamp = np.where(supported & ((after == color) | silent).all(0), color, stamp)
    return np.stack([stamp, covers])


def _stamped(stamps: dict[int, Array], cut: str, key: str, scene: Scene) -> Array:
    # Colours are raised by one while drawing, so that black can be painted too.
    over, under = np.zeros((2, *scene.grid.shape), np.int8)
    for kind, color, row, column in _anchors(scene, cut, key):
        if kind in stamps:
            stamp, covers = stamps[kind]
            picture, reach = np.where(stamp == _OWN, color, stamp) + 1, len(stamp) // 2
            draw(under, np.where(picture == 1, 0, picture), row - reach, column - reach)
            draw(over, picture * covers, row - reach, column - reach)
    grid = np.where((scene.grid == 0) & (under > 0), under - 1, scene.grid)
    return np.where((over > 0) & (scene.grid > 0), over - 1, grid)
