"""What a cell can tell from its place, its lines of sight and the grid as a whole."""

from collections.abc import Iterator

import numpy as np

from causalarc.solvers.search.cells.feature import Feature, Sort, coordinates, main_colors, sampled
from causalarc.solvers.search.cells.scans import NONE, blocks, look
from causalarc.solvers.search.scenes.objects import content_box
from causalarc.solvers.search.scenes.scene import Scene

_DIRECTIONS = {
    "up": (-1, 0), "down": (1, 0), "left": (0, -1), "right": (0, 1),
    "up-left": (-1, -1), "down-right": (1, 1), "up-right": (-1, 1), "down-left": (1, -1),
}  # fmt: skip
_AXES = ("column", "row", "falling diagonal", "rising diagonal")


def grid_features(scene: Scene) -> Iterator[Feature]:
    yield Feature("its colour", Sort.COLOR, 0.3, scene.grid)
    for family in (_sight, _place, _whole, _panel):
        yield from family(scene)


def _sight(scene: Scene) -> Iterator[Feature]:
    grid = scene.grid
    rows, columns = coordinates(grid)
    near, first, distance, behind, unlike, run, colors = np.stack(
        [look(grid, *step) for step in _DIRECTIONS.values()], 1
    )
    for index, (way, (down, across)) in enumerate(_DIRECTIONS.items()):
        extra = 0.2 * (index > 3)
        yield Feature(f"the next cell {way}", Sort.COLOR, 1 + extra, near[index])
        yield Feature(
            f"the cell two {way}", Sort.COLOR, 1.5 + extra, sampled(grid, rows + 2 * down, columns + 2 * across)
        )
        yield Feature(f"the first colour seen {way}", Sort.COLOR, 1 + extra, first[index])
        yield Feature(f"the cell behind the first colour {way}", Sort.COLOR, 1.7 + extra, behind[index])
        yield Feature(f"the colours {way}", Sort.COLORS, 1.1 + extra, colors[index])
        yield Feature(f"the parity of the free way {way}", Sort.KIND, 1.6, distance[index] % 2)
        if index < 4:
            yield Feature(f"the first other colour {way}", Sort.COLOR, 1.4, unlike[index])
            yield Feature(f"the length of its run {way}", Sort.NUMBER, 1.5, run[index])
    between = np.where(first[::2] == first[1::2], first[::2], NONE)
    for index, axis in enumerate(_AXES):
        yield Feature(f"the colour on both sides in its {axis}", Sort.COLOR, 1, between[index])
        yield Feature(
            f"the colours in its {axis}",
            Sort.COLORS,
            1,
            colors[2 * index] | colors[2 * index + 1] | 1 << grid.astype(int),
        )
        if index < 2:
            yield Feature(
                f"the length of its run in its {axis}", Sort.NUMBER, 1.3, run[2 * index] + run[2 * index + 1] - 1
            )
            yield Feature(
                f"which end of its run is nearer in its {axis}",
                Sort.KIND,
                1.3,
                np.sign(run[2 * index] - run[2 * index + 1]),
            )
    for ways, some, pairs in (
        ("straight", slice(4), slice(2)),
        ("diagonal", slice(4, 8), slice(2, 4)),
        ("all", slice(8), slice(4)),
    ):
        yield Feature(f"the colours of {ways} neighbours", Sort.COLORS, 0.8, np.bitwise_or.reduce(1 << near[some]))
        yield Feature(
            f"the colours first seen in {ways} directions", Sort.COLORS, 1, np.bitwise_or.reduce(1 << first[some])
        )
        yield Feature(f"the colours in {ways} directions", Sort.COLORS, 1, np.bitwise_or.reduce(colors[some]))
        yield Feature(f"the colour among {ways} neighbours", Sort.COLOR, 1, (near[some] % NONE).max(0))
        yield Feature(f"the colour seen in {ways} directions", Sort.COLOR, 1.1, (first[some] % NONE).max(0))
        yield Feature(f"the colour on both sides in {ways} directions", Sort.COLOR, 0.9, between[pairs].min(0))
        yield Feature(f"the number of {ways} neighbours like it", Sort.NUMBER, 1, (near[some] == grid).sum(0))
        yield Feature(f"the number of {ways} neighbours with colour", Sort.NUMBER, 1, (near[some] % NONE > 0).sum(0))
        yield Feature(f"the number of {ways} directions with colour", Sort.NUMBER, 1.1, (first[some] < NONE).sum(0))
    closest = np.where(first < NONE, distance, 99)[:4].argmin(0)[None]
    yield Feature("the nearest colour in its row or column", Sort.COLOR, 1.2, np.take_along_axis(first, closest, 0)[0])
    votes = (near[..., None] == np.arange(10)).sum(0)
    yield Feature("the commonest colour around it", Sort.COLOR, 1, votes.argmax(-1))
    yield Feature(
        "the pattern of coloured neighbours", Sort.KIND, 1.8, np.tensordot(1 << np.arange(8), near % NONE > 0, 1)
    )
    square, in_largest = blocks(grid)
    yield Feature("the side of the largest even square it is in", Sort.NUMBER, 1, square)
    yield Feature("it is in the largest rectangle of its colour", Sort.FLAG, 1, in_largest)


def _place(scene: Scene) -> Iterator[Feature]:
    grid = scene.grid
    (height, width), (rows, columns) = grid.shape, coordinates(grid)
    box = content_box(grid != 0) or (slice(0, height), slice(0, width))
    for axis, (line, places, side) in enumerate((("row", rows, height), ("column", columns, width))):
        yield Feature(f"its {line}", Sort.NUMBER, 1.3, places)
        yield Feature(f"its {line} from the end", Sort.NUMBER, 1.3, side - 1 - places)
        yield Feature(f"its side of the middle {line}", Sort.KIND, 1.1, np.sign(2 * places + 1 - side))
        for period in (2, 3):
            yield Feature(f"its {line} mod {period}", Sort.KIND, 1.2, places % period)
            yield Feature(
                f"its {line} from the content mod {period}", Sort.KIND, 1.4, (places - box[axis].start) % period
            )
        yield Feature(f"its {line} from the end mod 2", Sort.KIND, 1.4, (side - places) % 2)
        filled = (grid != 0).sum(1 - axis, keepdims=True)
        yield Feature(f"the coloured cells in its {line}", Sort.NUMBER, 1.2, filled)
        yield Feature(f"its {line} is the fullest", Sort.FLAG, 1.2, filled == filled.max())
        yield Feature(f"its {line} has one colour", Sort.FLAG, 0.9, np.ptp(grid, 1 - axis, keepdims=True) == 0)
        yield Feature(f"the main colour of its {line}", Sort.COLOR, 1, main_colors(places, grid))
        yield Feature(f"the rarest colour of its {line}", Sort.COLOR, 1.2, main_colors(places, grid, rarest=True))
        yield Feature(f"the first cell of its {line}", Sort.COLOR, 1.1, grid.take([0], 1 - axis))
        yield Feature(f"the last cell of its {line}", Sort.COLOR, 1.1, grid.take([-1], 1 - axis))
    yield Feature("its colour on a chessboard", Sort.KIND, 1.3, (rows + columns) % 2)
    yield Feature("its side of the falling diagonal", Sort.KIND, 1.3, np.sign(rows - columns))
    yield Feature("its side of the rising diagonal", Sort.KIND, 1.3, np.sign(rows + columns + 1 - width))
    yield Feature(
        "its distance from the edge", Sort.NUMBER, 1, np.min([rows, columns, rows[::-1], columns[:, ::-1]], 0)
    )
    for about, (down, across) in {"the grid": (slice(0, height), slice(0, width)), "the content": box}.items():
        flipped, mirrored = down.start + down.stop - 1 - rows, across.start + across.stop - 1 - columns
        skew = down.start - across.start
        images = {"up-down": (flipped, columns), "left-right": (rows, mirrored), "half-turn": (flipped, mirrored)}
        for way, place in (images | {"diagonal": (columns + skew, rows - skew)}).items():
            yield Feature(f"its {way} image in {about}", Sort.COLOR, 1.2, sampled(grid, *place))
    inside = np.zeros(grid.shape, bool)
    inside[box] = True
    yield Feature("it is within the content's box", Sort.FLAG, 1, inside)


def _whole(scene: Scene) -> Iterator[Feature]:
    grid, inks = scene.grid, scene.inks or [NONE]
    yield Feature("the commonest colour", Sort.COLOR, 0.7, inks[0])
    yield Feature("the second commonest colour", Sort.COLOR, 1.1, inks[min(1, len(inks) - 1)])
    yield Feature("the rarest colour", Sort.COLOR, 0.7, inks[-1])
    yield Feature("the grid's colours", Sort.COLORS, 1.6, sum(1 << color for color in inks))
    yield Feature("the number of cells of its colour", Sort.NUMBER, 1.4, scene.histogram[grid])
    yield Feature(
        "the other of the two commonest colours", Sort.COLOR, 1.2, np.where(grid == inks[0], inks[:2][-1], inks[0])
    )
    spots = {"top left": (0, 0), "top right": (0, -1), "bottom left": (-1, 0), "bottom right": (-1, -1)}
    for name, spot in (spots | {"centre": (len(grid) // 2, grid.shape[1] // 2)}).items():
        yield Feature(f"the {name} cell", Sort.COLOR, 1.3, grid[spot])


def _panel(scene: Scene) -> Iterator[Feature]:
    grid, panels = scene.grid, scene.panels
    if panels is None:
        return
    labels, places = scene.objects("panel").labels, []
    inner = grid * (labels > 0)
    yield Feature("it is on a ruling line", Sort.FLAG, 0.6, labels == 0)
    yield Feature("the main colour of its panel", Sort.COLOR, 0.9, main_colors(labels, inner))
    for axis, (line, spans) in enumerate((("row", panels.rows), ("column", panels.columns))):
        number, within = np.full((2, grid.shape[axis]), -1)
        for index, span in enumerate(spans):
            number[span], within[span] = index, np.arange(span.stop - span.start)
        number, within = np.expand_dims(number, 1 - axis), np.expand_dims(within, 1 - axis)
        places.append((number + 1, within + 1))
        yield Feature(f"its {line} of panels", Sort.NUMBER, 1.1, number)
        yield Feature(f"its {line} of panels from the end", Sort.NUMBER, 1.2, len(spans) - 1 - number)
        yield Feature(f"its side of the middle {line} of panels", Sort.KIND, 1.2, np.sign(2 * number + 1 - len(spans)))
        yield Feature(f"its {line} in the panel", Sort.NUMBER, 1.3, within)
    spot = places[0][1] * 32 + places[1][1]
    for which, group in {
        "any panel": 0,
        "its row of panels": places[0][0],
        "its column of panels": places[1][0],
    }.items():
        spots = np.unique(spot + 1024 * group, return_inverse=True)[1].reshape(grid.shape)
        yield Feature(f"the colour at its place in {which}", Sort.COLOR, 1, main_colors(spots, inner))
    fullest = panels.boxes[int(scene.objects("panel").traits["coloured cells"].argmax())]
    for which, (down, across) in {"first": panels.boxes[0], "last": panels.boxes[-1], "fullest": fullest}.items():
        colors = sampled(grid, down.start + places[0][1] - 1, across.start + places[1][1] - 1)
        yield Feature(f"the colour at its place in the {which} panel", Sort.COLOR, 1.2, np.where(labels, colors, NONE))
