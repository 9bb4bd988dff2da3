"""The specialist that moves objects."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import product

import numpy as np

from causalarc.grids.checks import MAX_SIDE, Array
from causalarc.grids.colors import INKS, NAMES
from causalarc.solvers.search.compiled import kernel
from causalarc.solvers.search.puzzle import Budget, Guess, Puzzle
from causalarc.solvers.search.scenes import GridScene, Objects, draw

Step = tuple[int, int]
Chooser = Callable[[dict[str, Array]], Array]
# From the objects, the index of one that moves, and those that stay.
Heading = Callable[[Objects, int, Array], Step]

_MOST_OBJECTS = 40
_CHOOSERS: dict[str, Chooser] = {
    "every {}": lambda traits: traits["size"] > 0,
    "each {} but the largest": lambda traits: traits["size"] < traits["size"].max(),
    "each smallest {}": lambda traits: traits["size"] == traits["size"].min(),
    "each {} that is not a long line": lambda traits: (traits["distance from the border"] > 0) | (traits["size"] < 5),
    "each {} of the commonest colour": lambda traits: traits["colour"] == np.bincount(traits["colour"]).argmax(),
    **{f"each {NAMES[ink]} {{}}": partial(lambda ink, traits: traits["colour"] == ink, ink) for ink in INKS},
    **{
        f"each {{}} that is not {NAMES[ink]}": partial(lambda ink, traits: traits["colour"] != ink, ink) for ink in INKS
    },
}


def motion(puzzle: Puzzle, budget: Budget) -> Iterator[Guess]:
    """Outputs in which some objects have moved: until they hit something, by a learnt step, or leaving a trail."""
    if not puzzle.keeps_size:
        return
    vacates = any(((before != 0) & (after == 0)).any() for before, after in puzzle.pairs)
    if not any(((before == 0) & (after != 0)).any() for before, after in puzzle.pairs):
        return
    tried = set()
    for cut in ("figure", "object", "patch", "colour layer"):
        if not all(0 < scene.objects(cut).count <= _MOST_OBJECTS for scene in puzzle.scenes):
            continue
        if vacates:
            yield from _learnt_steps(puzzle, cut, budget)
        for rank, (which, choose) in enumerate(_CHOOSERS.items()):
            moving = [np.append(False, choose(scene.objects(cut).traits)) for scene in puzzle.scenes]
            labels = [
                chosen[s.objects(cut).labels] * s.objects(cut).labels
                for chosen, s in zip(moving, puzzle.scenes, strict=True)
            ]
            stayed = all(
                ((before == after) | (moved > 0) | (after > 0)).all()
                for (before, after), moved in zip(puzzle.pairs, labels, strict=False)
            )
            key = b"".join(moved.tobytes() for moved in labels)
            if key in tried or not stayed or not all(chosen.any() for chosen in moving):
                continue
            tried.add(key)
            for (where, heading), manner in product(_HEADINGS.items(), _MOVES if vacates else _TRAILS):
                if not budget.spend(20):
                    return
                words = f"send {which.format(cut)} {where}, {manner}"
                yield from puzzle.trial(words, 4 + (rank > 0) / 2, partial(_moved, cut, choose, heading, manner))


def _gaps(objects: Objects, index: int) -> Array:
    """How far down and across each object's box lies beyond this one's; 0 where they share rows or columns."""
    traits = objects.traits
    return np.array(
        [
            np.maximum(traits[low] - traits[high][index] + 1, 0) - np.maximum(traits[low][index] - traits[high] + 1, 0)
            for low, high in (("top", "bottom"), ("left", "right"))
        ]
    )


def _toward(same_color: bool, sign: int, objects: Objects, index: int, still: Array) -> Step:
    """To the nearest object that stays, and by preference to one that is straight ahead."""
    gaps, colors = _gaps(objects, index), objects.traits["colour"]
    targets = np.flatnonzero(still & ((colors == colors[index]) | (not same_color)) & gaps.any(0))
    if not targets.size:
        return 0, 0
    down, across = sign * np.sign(gaps[:, targets[(abs(gaps).sum(0) + 100 * gaps.all(0))[targets].argmin()]])
    return int(down), int(across)


def _to_edge(objects: Objects, index: int, still: Array) -> Step:
    (rows, columns), (height, width) = objects.boxes[index], objects.grid.shape
    return min(
        (rows.start, (-1, 0)), (height - rows.stop, (1, 0)), (columns.start, (0, -1)), (width - columns.stop, (0, 1))
    )[1]


def _pointing(sign: int, objects: Objects, index: int, still: Array) -> Step:
    """From the centre of an object's box toward its odd colour, or, in one colour, toward its weight."""
    picture = objects.alone(index)
    marked = np.argwhere(picture == objects.traits["rarest colour"][index])
    down, across = sign * np.sign(2 * marked.sum(0) - len(marked) * np.subtract(picture.shape, 1))
    return int(down), int(across)


def _fixed(step: Step, objects: Objects, index: int, still: Array) -> Step:
    return step


_HEADINGS: dict[str, Heading] = {
    **{
        way: partial(_fixed, step)
        for way, step in {"up": (-1, 0), "down": (1, 0), "left": (0, -1), "right": (0, 1)}.items()
    },
    "toward the nearest that stays": partial(_toward, False, 1),
    "toward one of its colour": partial(_toward, True, 1),
    "away from the nearest that stays": partial(_toward, False, -1),
    "toward the nearest edge": _to_edge,
    "the way that it leans": partial(_pointing, 1),
    "against the way that it leans": partial(_pointing, -1),
}
_MOVES = ("until it is blocked", "as far as the edge", "by one cell", "by its own size", "flipped over what it meets")
_TRAILS = (
    "leaving a trail until it is blocked",
    "leaving a trail",
    "leaving copies",
    "leaving copies one cell apart",
    "leaving a mirror image",
)


def _moved(cut: str, choose: Chooser, heading: Heading, manner: str, scene: GridScene) -> Array:
    objects = scene.objects(cut)
    chosen = choose(objects.traits)
    still = scene.grid * ~np.append(False, chosen)[objects.labels]
    grid = scene.grid.copy() if manner in _TRAILS else still.copy()
    movers = []
    for index in np.flatnonzero(chosen).tolist():
        rows, columns = objects.boxes[index]
        movers.append((objects.alone(index), rows.start, columns.start, *heading(objects, index, ~chosen)))
    # The one in front goes first, so that the others can pile up behind it.
    for picture, top, left, down, across in sorted(movers, key=lambda m: -(m[1] * m[3] + m[2] * m[4])):
        if "flipped" in manner or "mirror" in manner:
            draw(grid, *_reflected(still, picture, top, left, down, across), behind=True)
            continue
        if manner.endswith("blocked"):
            steps = free_steps(still if manner in _TRAILS else grid, picture, top, left, down, across)
        else:
            steps = 1 if manner.startswith("by") else free_steps(0 * grid, picture, top, left, down, across)
        if "size" in manner or "copies" in manner:
            down, across = np.multiply((down, across), np.add(picture.shape, manner.endswith("apart")))
        if manner in _MOVES:
            draw(grid, picture, top + steps * down, left + steps * across)
            continue
        last = steps if manner.endswith("blocked") else min(steps + max(picture.shape), MAX_SIDE)
        for step in range(1, min(last, MAX_SIDE // max(abs(down), abs(across), 1)) + 1 if down or across else 0):
            draw(grid, picture, top + step * down, left + step * across, behind=True)
    return grid


def _reflected(still: Array, picture: Array, top: int, left: int, down: int, across: int) -> tuple[Array, int, int]:
    """The picture's image in a mirror one cell thick that lies ahead; or, if nothing does, in its own edge."""
    free = free_steps(still, picture, top, left, down, across)
    gap = 2 * free + 1 if free < free_steps(0 * still, picture, top, left, down, across) else 0
    height, width = picture.shape
    return (
        picture[:: -1 if down else 1, :: -1 if across else 1],
        top + down * (height + gap),
        left + across * (width + gap),
    )


def _learnt_steps(puzzle: Puzzle, cut: str, budget: Budget) -> Iterator[Guess]:
    """Each kind of object moves by a step of its own: the shortest that lands every one of them on a copy."""
    landings = []
    for scene, output in puzzle.demos:
        objects, padded = scene.objects(cut), np.pad(output, MAX_SIDE, constant_values=-1)
        if not budget.spend(10 * objects.count):
            return
        views = np.lib.stride_tricks.sliding_window_view(padded, (2 * MAX_SIDE + 1,) * 2)
        for index in range(objects.count):
            rows, columns = np.nonzero(objects.labels == index + 1)
            seen = views[rows, columns]
            agree = seen == scene.grid[rows, columns][:, None, None]
            landings.append((objects.traits, index, (agree | (seen < 0)).all(0) & agree.any(0)))
    distances = np.abs(np.indices((2 * MAX_SIDE + 1,) * 2) - MAX_SIDE).sum(0)
    for key in ("colour", "shape", "size", "tallness", "holes", "height", "width"):
        possible: dict[int, Array] = {}
        for traits, index, landing in landings:
            possible[int(traits[key][index])] = possible.get(int(traits[key][index]), landing) & landing
        if all(landing.any() for landing in possible.values()):
            nearest = {kind: int(np.where(landing, distances, 999).argmin()) for kind, landing in possible.items()}
            steps = {kind: np.subtract(divmod(place, len(distances)), MAX_SIDE) for kind, place in nearest.items()}
            yield from puzzle.trial(
                f"move each {cut} by the step learnt for its {key}",
                3.5 + len(steps) / 2,
                partial(_stepped, cut, key, steps),
            )


def _stepped(cut: str, key: str, steps: dict[int, Array], scene: GridScene) -> Array:
    objects, grid = scene.objects(cut), np.zeros_like(scene.grid)
    for index, (rows, columns) in enumerate(objects.boxes):
        down, across = steps.get(int(objects.traits[key][index]), (0, 0))
        draw(grid, objects.alone(index), rows.start + down, columns.start + across, behind=not (down or across))
    return grid


@kernel("i8(i1[:,::1], i1[:,::1], i8, i8, i8, i8)")
def free_steps(canvas: Array, picture: Array, top: int, left: int, down: int, across: int) -> int:
    """How many steps the picture can take before it meets a coloured cell or the edge."""
    steps = max(canvas.shape[0], canvas.shape[1]) if down or across else 0
    for row in range(picture.shape[0]):
        for column in range(picture.shape[1]):
            for step in range(1, steps + 1 if picture[row, column] else 0):
                at_row, at_column = top + row + step * down, left + column + step * across
                if (
                    not (0 <= at_row < canvas.shape[0] and 0 <= at_column < canvas.shape[1])
                    or canvas[at_row, at_column]
                ):
                    steps = step - 1
                    break
    return steps
