"""Outputs that copy a picture which the input itself shows: onto fragments of it, or onto markers."""

from collections.abc import Callable, Iterator
from functools import cache, partial
from itertools import product

import numpy as np

from causalarc.grids.checks import Array
from causalarc.solvers.search.budget import Budget
from causalarc.solvers.search.puzzle import Guess, Puzzle, as_cells
from causalarc.solvers.search.scenes.objects import Objects
from causalarc.solvers.search.scenes.placing import completions, draw
from causalarc.solvers.search.scenes.scene import Scene, oriented

_MOST_TEMPLATES, _MOST_MARKERS, _MOST_PLACES = 6, 40, 300
_CHOICES: dict[str, Callable[[dict[str, Array]], Array]] = {
    "the largest object": lambda traits: np.arange(len(traits["size"])) == traits["size"].argmax(),
    "the most colourful objects": lambda traits: (
        traits["number of colours"] == max(traits["number of colours"].max(), 2)
    ),
    "every object": lambda traits: traits["size"] > 2,
}
_FREEDOMS = {"": (1, 1), ", mirrored if need be": (4, 1), ", turned if need be": (8, 1), ", turned and scaled": (8, 4)}


def propose(puzzle: Puzzle, budget: Budget) -> Iterator[Guess]:
    if not puzzle.keeps_size or not all(scene.inks for scene in puzzle.scenes):
        return
    completed = cache(partial(_completed, budget))

    def finished(copy: Callable[[Scene], Array | None], choice: str, erase: bool, scene: Scene) -> Array | None:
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


def _completed(budget: Budget, choice: str, freedom: str, recolor: bool, scene: Scene) -> Array | None:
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
            places += [(row, picture) for row in found[np.argsort(-found[:, 0], kind="stable")[:_MOST_MARKERS]]]
    grid = scene.grid.copy()
    free = (scene.grid != 0) & (choice == "every object" or ~np.isin(objects.labels - 1, chosen))
    for row, picture in sorted(places, key=lambda place: -place[0][0])[:_MOST_PLACES]:
        copy = np.zeros_like(grid)
        draw(copy, np.where(row[3:], row[3:], np.arange(10))[picture], row[1], row[2])
        if (free & (copy != 0)).sum() == row[0]:
            free &= copy == 0
            draw(grid, copy, 0, 0, behind=True)
    return grid


def _on_markers(choice: str, recolor: bool, behind: bool, scene: Scene) -> Array | None:
    objects = scene.objects("object")
    chosen, traits = _chosen(objects, choice), objects.traits
    if not chosen or objects.count > _MOST_MARKERS:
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
