"""Pictures with cells hidden under one colour, repaired from their own mirrors, turns and repeats."""

from collections.abc import Iterator
from functools import cache, partial

import numpy as np

from causalarc.grids.checks import Array
from causalarc.grids.colors import NAMES
from causalarc.solvers.search.budget import Budget
from causalarc.solvers.search.puzzle import Guess, Puzzle
from causalarc.solvers.search.scenes.isometries import agreeing_maps, fill_from_lookalikes, fill_from_maps
from causalarc.solvers.search.scenes.objects import Box, content_box
from causalarc.solvers.search.scenes.scene import ORIENTATIONS, Scene, oriented

# The orientations that a family may use, and whether it takes every map in them or only the best of each.
_FAMILIES = {
    "symmetries and repeats": (tuple(range(8)), True),
    "repeats": ((0,), True),
    "best mirrors": ((1, 2), False),
    "best mirrors and turns": (tuple(range(1, 8)), False),
    "best left-right mirror": ((2,), False),
    "best up-down mirror": ((1,), False),
    "best half turn": ((3,), False),
    "best quarter turn": ((5, 6), False),
    "best diagonal mirrors": ((4, 7), False),
}
_MOST_MAPS = 80


def propose(puzzle: Puzzle, budget: Budget) -> Iterator[Guess]:
    maps = cache(_maps)

    @cache
    def repaired(family: str, borrow: bool, hider: int | None, scene: Scene) -> Array:
        if not budget.spend(500 if borrow else 20):
            return scene.grid
        hidden = _likeliest_hider(scene) if hider is None else hider
        grid = fill_from_maps(scene.grid, hidden, _of_family(maps(scene, hidden), family))
        return fill_from_lookalikes(grid, hidden) if borrow else grid

    def patch(family: str, borrow: bool, hider: int | None, orientation: int, scene: Scene) -> Array | None:
        box = _hidden_box(scene, _likeliest_hider(scene) if hider is None else hider)
        return oriented(repaired(family, borrow, hider, scene)[box], orientation) if box else None

    def news(family: str, hider: int | None, scene: Scene) -> Array:
        grid = repaired(family, False, hider, scene)
        return np.where(grid == scene.grid, 0, grid)

    for hider in _hiders(puzzle):
        cells = "the cells of the most solid colour" if hider is None else f"the {NAMES[hider]} cells"
        for rank, (family, borrow) in enumerate(
            [*((name, False) for name in _FAMILIES), (next(iter(_FAMILIES)), True)]
        ):
            if not budget.spend(100):
                return
            program = f"restore {cells} from the picture's {family}{', then from lookalike places' * borrow}"
            cost = 3 + rank / 10 + (hider is None) - borrow
            if puzzle.keeps_size:
                yield from puzzle.trial(program, cost, partial(repaired, family, borrow, hider))
                yield from puzzle.trial(f"{program}; show only them", cost + 1, partial(news, family, hider))
                continue
            for orientation in range(3):
                words = f"{program}; show that patch {ORIENTATIONS[orientation]}"
                yield from puzzle.trial(words, cost + orientation, partial(patch, family, borrow, hider, orientation))


def _hiders(puzzle: Puzzle) -> list[int | None]:
    """The colours that may hide cells in every demo. None stands for a colour that differs between the demos."""
    suspects = []
    for scene, output in puzzle.demos:
        if puzzle.keeps_size:
            changed = set(scene.grid[scene.grid != output].tolist())
            suspects.append(
                changed
                if len(changed) == 1
                else set(np.flatnonzero(scene.histogram).tolist()) - set(output.ravel().tolist())
            )
        else:
            boxes = {color: _hidden_box(scene, color) for color in range(10)}
            suspects.append({color for color, box in boxes.items() if box and scene.grid[box].shape == output.shape})
    shared: list[int | None] = [*sorted(set.intersection(*suspects))[:2]]
    return shared or ([None] if all(suspects) else [])


def _solid_sizes(scene: Scene) -> Array:
    """For each area, its size if it is a full rectangle."""
    traits = scene.objects("area").traits
    return np.asarray(traits["size"] * (traits["size"] == traits["box area"]))


def _likeliest_hider(scene: Scene) -> int:
    """The colour whose cells most nearly all lie in full 2 x 2 blocks, and in large ones; but not the background."""
    grid = scene.grid
    corner = grid[:-1, :-1]
    in_blocks = corner[(corner == grid[1:, :-1]) & (corner == grid[:-1, 1:]) & (corner == grid[1:, 1:])]
    solidity = np.bincount(in_blocks, minlength=10) / (scene.histogram + 2)
    return int((solidity * (2 * scene.histogram < grid.size)).argmax())


def _hidden_box(scene: Scene, color: int) -> Box | None:
    """The box around the colour; or its largest block, where the picture uses that colour too."""
    box = content_box(scene.grid == color)
    if box is None or (scene.grid[box] == color).mean() > 0.6:
        return box
    areas = scene.objects("area")
    sizes = _solid_sizes(scene) * (areas.traits["colour"] == color)
    return areas.boxes[int(sizes.argmax())] if sizes.max() > 3 else box


def _maps(scene: Scene, hidden: int) -> Array:
    """The maps under which the visible cells agree, best supported first."""
    visible = np.where(np.arange(10) == hidden, 0, scene.histogram)
    # Agreeing on a rare colour is stronger evidence than agreeing on one that is everywhere.
    surprise = np.log((visible.sum() + 1) / np.maximum(visible, 1)) + 0.05
    maps = agreeing_maps(scene.grid, hidden, (100 * surprise).astype(np.int64))
    return np.asarray(maps[np.argsort(-maps[:, 3], kind="stable")])


def _of_family(maps: Array, family: str) -> Array:
    orientations, every = _FAMILIES[family]
    allowed = maps[np.isin(maps[:, 0], orientations)]
    if not every:
        allowed = allowed[np.sort(np.unique(allowed[:, 0], return_index=True)[1])]
    return np.ascontiguousarray(allowed[allowed[:, 3] * 12 >= allowed[:1, 3].sum()][:_MOST_MAPS])
