"""Outputs that put an object wherever its shape recurs: over a silhouette, into a hole, or onto open ground."""

from collections.abc import Iterator
from functools import partial
from itertools import product

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from causalarc.grids.checks import Array
from causalarc.solvers.search.budget import Budget
from causalarc.solvers.search.puzzle import Guess, Puzzle
from causalarc.solvers.search.scenes.placing import draw
from causalarc.solvers.search.scenes.scene import Scene, oriented

_MOST_OBJECTS = 40
# How the grid is cut to find the objects, and to find the places for them.
_PAIRINGS = {"plain object": ("object", "object"), "hole": ("figure", "area")}


def propose(puzzle: Puzzle, budget: Budget) -> Iterator[Guess]:
    if not puzzle.keeps_size or not all(scene.inks for scene in puzzle.scenes):
        return
    for socket, orientations, erase in product(_PAIRINGS, (1, 8), (False, True)):
        if not budget.spend(30):
            return
        words = f"{'move' if erase else 'copy'} each object to each {socket} of its shape"
        words += ", turned if need be" * (orientations > 1)
        yield from puzzle.trial(words, 4 + (orientations > 1) / 2, partial(_plugged, socket, orientations, erase))
    for orientations, ground in product((1, 8), ("shape lies on black", "box is black where it is hollow")):
        if not budget.spend(30):
            return
        words = f"copy the rarest colour to wherever its {ground}{', turned if need be' * (orientations > 1)}"
        yield from puzzle.trial(words, 4.5, partial(_repeated, orientations, "hollow" in ground))


def _plugged(socket: str, orientations: int, erase: bool, scene: Scene) -> Array | None:
    plugs, sockets = map(scene.objects, _PAIRINGS[socket])
    if max(plugs.count, sockets.count) > _MOST_OBJECTS:
        return None
    colors = sockets.traits["number of colours"]
    is_socket = colors == 0 if socket == "hole" else colors == 1
    is_plug = plugs.traits["number of colours"] > (socket != "hole")
    alike = sockets.traits["shape in any orientation"][:, None] == plugs.traits["shape in any orientation"]
    grid = scene.grid.copy()
    for place in np.flatnonzero(is_socket).tolist():
        for orientation, plug in product(range(orientations), np.flatnonzero(alike[place] & is_plug).tolist()):
            picture = oriented(plugs.alone(plug), orientation)
            if np.array_equal(picture != 0, sockets.mask(place)):
                grid[(plugs.labels == plug + 1) & erase] = 0
                draw(grid, picture, *(span.start for span in sockets.boxes[place]))
                break
    return grid


def _repeated(orientations: int, hollow: bool, scene: Scene) -> Array:
    layers, grid = scene.objects("colour layer"), scene.grid.copy()
    for orientation in range(orientations):
        picture = oriented(layers.alone(layers.count - 1), orientation)
        needed = (picture == 0) == hollow
        if needed.sum() > 1 and all(np.less_equal(picture.shape, grid.shape)) and picture.size <= 150:
            blocked = sliding_window_view(scene.grid, picture.shape)[..., needed].any(-1)
            for top, left in np.argwhere(~blocked).tolist():
                if not grid[top : top + len(picture), left : left + picture.shape[1]][needed].any():
                    draw(grid, picture, top, left)
    return grid
