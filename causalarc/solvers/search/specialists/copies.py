"""Specialists that draw copies of a picture onto the input: one that the demos teach, or one that the input shows."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cache, partial
from itertools import product

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from causalarc.grids.checks import MAX_SIDE, Array
from causalarc.solvers.search.compiled import kernel
from causalarc.solvers.search.puzzle import Budget, Guess, Puzzle, as_cells
from causalarc.solvers.search.scenes import GridScene, Objects, draw, oriented

_MOST_OBJECTS = 40

# Stamps

# Beside the ten colours, a stamp's cell can be the object's own colour, or leave the grid alone.
_OWN, _CLEAR = 10, -1
_KEYS = [("figure", "colour"), ("figure", "shape"), ("figure", "pattern"), ("object", "pattern"), ("object", "shape")]

Anchor = tuple[int, int, int, int]  # its kind, colour, and the row and column of its centre


def stamps(puzzle: Puzzle, budget: Budget) -> Iterator[Guess]:
    """Outputs that draw the same picture at every object of a kind. The pictures are learnt from the demos."""
    if not puzzle.keeps_size:
        return
    for (cut, key), orientations in product(_KEYS, (1, 8)):
        if not all(0 < scene.objects(cut).count <= _MOST_OBJECTS for scene in puzzle.scenes):
            continue
        if orientations > 1 and key == "colour":
            continue
        views: dict[int, list[tuple[Array, Array, int]]] = defaultdict(list)
        for (scene, output), orientation in product(puzzle.demos, range(orientations)):
            if not budget.spend(40):
                return
            turned = scene.turned(orientation)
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
            learnt = {kind: _stamp(seen, reach) for kind, seen in views.items() if len(seen) > 1}
            cost = 4 + np.log(reach) / 2 + len(learnt) / orientations / 3 + 3 * len(asked - set(learnt)) / len(asked)
            words = f"at each {cut}, draw the picture learnt for its {key}{' in any orientation' * (orientations > 1)}"
            yield from puzzle.trial(f"{words}, up to {reach} cells away", cost, partial(_stamped, learnt, cut, key))


def _anchors(scene: GridScene, cut: str, key: str) -> list[Anchor]:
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


def _stamped(learnt: dict[int, Array], cut: str, key: str, scene: GridScene) -> Array:
    # Colours are raised by one while drawing, so that black can be painted too.
    over, under = np.zeros((2, *scene.grid.shape), np.int8)
    for kind, color, row, column in _anchors(scene, cut, key):
        if kind in learnt:
            stamp, covers = learnt[kind]
            picture, reach = np.where(stamp == _OWN, color, stamp) + 1, len(stamp) // 2
            draw(under, np.where(picture == 1, 0, picture), row - reach, column - reach)
            draw(over, picture * covers, row - reach, column - reach)
    grid = np.where((scene.grid == 0) & (under > 0), under - 1, scene.grid)
    return np.where((over > 0) & (scene.grid > 0), over - 1, grid)


# Templates

_MOST_TEMPLATES, _MOST_PLACES = 6, 300
_CHOICES: dict[str, Callable[[dict[str, Array]], Array]] = {
    "the largest object": lambda traits: np.arange(len(traits["size"])) == traits["size"].argmax(),
    "the most colourful objects": lambda traits: (
        traits["number of colours"] == max(traits["number of colours"].max(), 2)
    ),
    "every object": lambda traits: traits["size"] > 2,
}
_FREEDOMS = {"": (1, 1), ", mirrored if need be": (4, 1), ", turned if need be": (8, 1), ", turned and scaled": (8, 4)}


def templates(puzzle: Puzzle, budget: Budget) -> Iterator[Guess]:
    """Outputs that copy a picture which the input itself shows: onto fragments of it, or onto markers."""
    if not puzzle.keeps_size or not all(scene.inks for scene in puzzle.scenes):
        return
    completed = cache(partial(_completed, budget))

    def finished(copy: Callable[[GridScene], Array | None], choice: str, erase: bool, scene: GridScene) -> Array | None:
        grid = copy(scene)
        if grid is None or not erase:
            return grid
        objects = scene.objects("object")
        return np.where(np.isin(objects.labels - 1, _chosen(objects, choice)), 0, grid)

    for choice, erase in product(_CHOICES, (False, True)):
        ending = "; erase the originals" * erase
        for (rank, freedom), recolor in product(enumerate(_FREEDOMS), (False, True)):
            words = f"complete fragments of {choice}{freedom}{', in their own colours' * recolor}{ending}"
            rule = partial(finished, partial(completed, choice, freedom, recolor), choice, erase)
            yield from puzzle.trial(words, 3.5 + rank / 4 + recolor / 2 + erase / 2, rule)
        for recolor, behind in product((False, True), repeat=2):
            if not budget.spend(20):
                return
            words = f"centre a copy of {choice} {'behind' if behind else 'on'} each other object"
            rule = partial(finished, partial(_on_markers, choice, recolor, behind), choice, erase)
            yield from puzzle.trial(f"{words}{', in its colour' * recolor}{ending}", 4 + recolor / 2 + erase / 2, rule)


def _chosen(objects: Objects, choice: str) -> list[int]:
    chosen = np.flatnonzero(_CHOICES[choice](objects.traits))
    return sorted(chosen.tolist(), key=lambda index: -objects.traits["size"][index])[:_MOST_TEMPLATES]


def _completed(budget: Budget, choice: str, freedom: str, recolor: bool, scene: GridScene) -> Array | None:
    """The placements that match most go first, and each fragment is used once."""
    objects, patches = scene.objects("object"), scene.objects("patch")
    sizes, (orientations, scales) = np.ascontiguousarray(patches.traits["size"]), _FREEDOMS[freedom]
    chosen, places = _chosen(objects, choice), []
    for index, scale, orientation in product(chosen, range(1, scales + 1), range(orientations)):
        picture = as_cells(oriented(objects.alone(index), orientation).repeat(scale, 0).repeat(scale, 1))
        if picture.shape[0] <= scene.grid.shape[0] and picture.shape[1] <= scene.grid.shape[1]:
            if not budget.spend(5):
                return None
            found = completions(scene.grid, patches.labels, sizes, picture, recolor)
            places += [(row, picture) for row in found[np.argsort(-found[:, 0], kind="stable")[:_MOST_OBJECTS]]]
    grid = scene.grid.copy()
    free = (scene.grid != 0) & (choice == "every object" or ~np.isin(objects.labels - 1, chosen))
    for row, picture in sorted(places, key=lambda place: -place[0][0])[:_MOST_PLACES]:
        copy = np.zeros_like(grid)
        draw(copy, np.where(row[3:], row[3:], np.arange(10))[picture], row[1], row[2])
        if (free & (copy != 0)).sum() == row[0]:
            free &= copy == 0
            draw(grid, copy, 0, 0, behind=True)
    return grid


def _on_markers(choice: str, recolor: bool, behind: bool, scene: GridScene) -> Array | None:
    objects = scene.objects("object")
    chosen, traits = _chosen(objects, choice), objects.traits
    if not chosen or objects.count > _MOST_OBJECTS:
        return None
    grid = scene.grid.copy()
    for marker in (index for index in range(objects.count) if index not in chosen):
        # Of several pictures, a marker calls for one that has its colour.
        source = max(chosen, key=lambda index: traits["palette"][index] >> traits["colour"][marker] & 1)
        picture = objects.alone(source)
        top = (traits["top"][marker] + traits["bottom"][marker] - picture.shape[0]) // 2
        left = (traits["left"][marker] + traits["right"][marker] - picture.shape[1]) // 2
        draw(grid, (picture != 0) * traits["colour"][marker] if recolor else picture, top, left, behind)
    return grid


@kernel("i8[:,::1](i1[:,::1], i2[:,::1], i8[::1], i1[:,::1], b1)")
def completions(cells: Array, labels: Array, sizes: Array, picture: Array, recolor: bool) -> Array:
    """The places where the picture would cover whole patches, agree with them, and add something.

    A row is the cells matched, the top and left, and then what each of the picture's colours becomes.
    """
    (height, width), (tall, wide) = cells.shape, picture.shape
    found = np.zeros(((height + tall) * (width + wide), 13), np.int64)
    visited, count, place = np.zeros(len(sizes) + 1, np.int64), 0, 0
    for top in range(-(tall // 2), height - tall // 2):
        for left in range(-(wide // 2), width - wide // 2):
            place += 1
            matched = touched = added = 0
            found[count, :] = 0
            for index in range(tall * wide):
                row, column = index // wide, index % wide
                color = picture[row, column]
                if not (color and 0 <= top + row < height and 0 <= left + column < width):
                    continue
                there, label = cells[top + row, left + column], labels[top + row, left + column]
                if not there:
                    added += 1
                    continue
                if there != ((found[count, 3 + color] or there) if recolor else color):
                    matched = 0
                    break
                found[count, 3 + color] = there
                matched += 1
                touched += sizes[label - 1] * (visited[label] != place)
                visited[label] = place
            if matched and matched == touched and added:
                found[count, 0], found[count, 1], found[count, 2] = matched, top, left
                count += 1
    return found[:count]


# Sockets

# How the grid is cut to find the objects, and to find the places for them.
_PAIRINGS = {"plain object": ("object", "object"), "hole": ("figure", "area")}


def sockets(puzzle: Puzzle, budget: Budget) -> Iterator[Guess]:
    """Outputs that put an object wherever its shape recurs: over a silhouette, into a hole, or onto open ground."""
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


def _plugged(socket: str, orientations: int, erase: bool, scene: GridScene) -> Array | None:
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


def _repeated(orientations: int, hollow: bool, scene: GridScene) -> Array:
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
