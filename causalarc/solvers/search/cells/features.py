"""What a cell can see. A feature gives every cell of a grid a value, and its sort says what may be asked of that."""

from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from causalarc.grids.checks import Array
from causalarc.solvers.search.compiled import kernel
from causalarc.solvers.search.scenes import GridScene, Objects, content_box, coordinates

NONE = 10  # in place of a colour: beyond the edge, or nothing to be seen


class Sort(Enum):
    COLOR = auto()  # may be tested, and copied into the cell
    COLORS = auto()  # a set, as bits
    NUMBER = auto()
    KIND = auto()
    FLAG = auto()


class Feature(NamedTuple):
    """`values` has the grid's shape, or broadcasts to it. `cost` is what it adds to a rule's length."""

    name: str
    sort: Sort
    cost: float
    values: Array | int


def main_colors(groups: Array, grid: Array, rarest: bool = False) -> Array:
    """For each cell, the commonest or the rarest colour other than black in its group."""
    counts = np.bincount((10 * groups.astype(np.int64) + grid).ravel(), minlength=10 * int(groups.max()) + 10)
    counts = counts.reshape(-1, 10)
    counts[:, 0] = 0
    chosen = np.where(counts > 0, counts, 10_000).argmin(1) if rarest else counts.argmax(1)
    return np.asarray(np.where(counts.any(1), chosen, NONE)[groups])


def sampled(grid: Array, rows: Array, columns: Array) -> Array:
    """The colours at some places, which may lie beyond the edge."""
    inside = (rows >= 0) & (rows < grid.shape[0]) & (columns >= 0) & (columns < grid.shape[1])
    return np.where(inside, grid[rows * inside, columns * inside], NONE)


# From the cell's place, its lines of sight and the grid as a whole

_DIRECTIONS = {
    "up": (-1, 0), "down": (1, 0), "left": (0, -1), "right": (0, 1),
    "up-left": (-1, -1), "down-right": (1, 1), "up-right": (-1, 1), "down-left": (1, -1),
}  # fmt: skip
_AXES = ("column", "row", "falling diagonal", "rising diagonal")


def grid_features(scene: GridScene) -> Iterator[Feature]:
    yield Feature("its colour", Sort.COLOR, 0.3, scene.grid)
    for family in (_sight, _place, _whole, _panel):
        yield from family(scene)


def _sight(scene: GridScene) -> Iterator[Feature]:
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


def _place(scene: GridScene) -> Iterator[Feature]:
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


def _whole(scene: GridScene) -> Iterator[Feature]:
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


def _panel(scene: GridScene) -> Iterator[Feature]:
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


# From the object that the cell is in, and the objects near it

_SORTS = {
    "size": Sort.NUMBER, "height": Sort.NUMBER, "width": Sort.NUMBER, "holes": Sort.NUMBER,
    "shape": Sort.KIND, "shape in any orientation": Sort.KIND, "size parity": Sort.KIND, "tallness": Sort.KIND,
    "left-right symmetry": Sort.FLAG, "distance from the border": Sort.NUMBER,
    "number that share its shape": Sort.NUMBER, "number that share its colour": Sort.NUMBER,
}  # fmt: skip
_MIXED_SORTS = {
    "colour": Sort.COLOR, "rarest colour": Sort.COLOR, "palette": Sort.COLORS, "number of colours": Sort.NUMBER,
    "cells not in its main colour": Sort.NUMBER, "number that share its pattern": Sort.NUMBER,
}  # fmt: skip
_CUT_COSTS = {"area": 0.9, "figure": 1, "object": 1.05, "panel": 1.1}


def object_features(scene: GridScene) -> Iterator[Feature]:
    for cut, cost in _CUT_COSTS.items():
        if (objects := scene.objects(cut)).count:
            yield from _traits(objects, cut, cost)
    for cut in ("figure", "object", "colour layer"):
        if (objects := scene.objects(cut)).count:
            yield from _boxes(objects, cut)
    if scene.inks:
        yield from _neighbours(scene)
        yield from _kin(scene)
    yield from _contacts(scene.objects("area"))


def _spread(objects: Objects, values: Array, elsewhere: int = -1, labels: Array | None = None) -> Array:
    """Give each cell the value of its object."""
    return np.asarray(np.concatenate(([elsewhere], values))[objects.labels if labels is None else labels])


def _traits(objects: Objects, cut: str, cost: float) -> Iterator[Feature]:
    traits, mixed = objects.traits, cut in ("object", "panel")
    for name, sort in (({} if cut == "panel" else _SORTS) | (_MIXED_SORTS if mixed else {})).items():
        elsewhere = {Sort.COLOR: NONE, Sort.COLORS: 0, Sort.FLAG: 0}.get(sort, -1)
        yield Feature(
            f"its {cut}'s {name}", sort, cost + 0.2 * (name != "size"), _spread(objects, traits[name], elsewhere)
        )
    full = traits["size"] == traits["box area"]
    yield Feature(f"its {cut} is a rectangle", Sort.FLAG, cost, _spread(objects, full, 0))
    yield Feature(f"its {cut} is a square", Sort.FLAG, cost, _spread(objects, full & (traits["tallness"] == 0), 0))
    ranked = ("coloured cells", "cells not in its main colour") if mixed else ("size",)
    for name in (*ranked, "top", "left") if cut == "figure" else ranked:
        for end, sign in (("least", 1), ("greatest", -1)):
            # An area competes only with those of its own colour.
            groups = traits["colour"] * 10_000 * (cut == "area")
            keys = groups + sign * traits[name]
            distinct = np.unique(keys)
            order, firsts = distinct.searchsorted(keys), (groups[:, None] - 5000 > distinct).sum(1)
            yield Feature(
                f"its {cut}'s rank by {name} from the {end}", Sort.NUMBER, cost, _spread(objects, order - firsts)
            )


def _boxes(objects: Objects, cut: str) -> Iterator[Feature]:
    """Features of the smallest box that holds the cell, which need not be part of that box's object."""
    grid, traits = objects.grid, objects.traits
    owners = np.zeros(grid.shape, np.int64)
    for index in np.argsort(-traits["box area"], kind="stable").tolist():
        owners[objects.boxes[index]] = index + 1
    top, left, bottom, right = (
        _spread(objects, traits[edge], labels=owners) for edge in ("top", "left", "bottom", "right")
    )
    rows, columns = coordinates(grid)
    flipped, mirrored = top + bottom - 1 - rows, left + right - 1 - columns
    box = f"the {cut} box that it is in"
    yield Feature(f"the colour of {box}", Sort.COLOR, 1, _spread(objects, traits["colour"], NONE, owners))
    depth = np.min([rows - top, columns - left, bottom - 1 - rows, right - 1 - columns], 0)
    yield Feature(f"its depth in {box}", Sort.NUMBER, 1.1, np.where(owners, depth, -1))
    if cut == "colour layer":
        return
    for way, place in {"up-down": (flipped, columns), "left-right": (rows, mirrored)}.items():
        yield Feature(f"its {way} image in {box}", Sort.COLOR, 1.3, sampled(grid, *place))
    yield Feature(f"its side of the middle row of {box}", Sort.KIND, 1.3, np.where(owners, np.sign(rows - flipped), 2))
    yield Feature(
        f"its side of the middle column of {box}", Sort.KIND, 1.3, np.where(owners, np.sign(columns - mirrored), 2)
    )
    if cut == "figure":
        for line, offsets in (("row", rows - top), ("column", columns - left)):
            yield Feature(f"the parity of its {line} in {box}", Sort.KIND, 1.3, np.where(owners, offsets % 2, -1))
    if cut == "object":
        yield Feature(
            f"the rarest colour of {box}", Sort.COLOR, 1.2, _spread(objects, traits["rarest colour"], NONE, owners)
        )
        yield Feature(f"its row in {box}", Sort.NUMBER, 1.5, np.where(owners, rows - top, -1))
        yield Feature(f"its column in {box}", Sort.NUMBER, 1.5, np.where(owners, columns - left, -1))
    for line, low, high, places in (("row", "top", "bottom", rows[:, :1]), ("column", "left", "right", columns[:1])):
        central = (2 * places[..., None] + 1 == traits[low] + traits[high]) & (traits["size"] > 1)
        yield Feature(
            f"the colour of the {cut} centred on its {line}", Sort.COLOR, 1.4, (central * traits["colour"]).max(-1)
        )


def _neighbours(scene: GridScene) -> Iterator[Feature]:
    figures = scene.objects("figure")
    color, down, across, other, for_figure = nearest(scene.grid, figures.labels, figures.count)
    steps = np.maximum(abs(down), abs(across))
    rows, columns = coordinates(scene.grid)
    yield Feature("the nearest colour", Sort.COLOR, 1, color)
    yield Feature("the colour nearest to its figure", Sort.COLOR, 1, for_figure)
    yield Feature("the distance to the nearest colour", Sort.NUMBER, 1, steps)
    yield Feature("the parity of the distance to the nearest colour", Sort.KIND, 1.4, steps % 2)
    yield Feature("the straight steps to the nearest colour", Sort.NUMBER, 1.2, abs(down) + abs(across))
    yield Feature("the direction of the nearest colour", Sort.KIND, 1.4, 3 * np.sign(down) + np.sign(across))
    yield Feature("the offset of the nearest colour", Sort.KIND, 1.6, np.where(steps < 4, 10 * down + across, 99))
    yield Feature(
        "its image beyond the nearest colour",
        Sort.COLOR,
        1.5,
        sampled(scene.grid, rows + 2 * down, columns + 2 * across),
    )
    yield Feature(
        "the size of the nearest figure", Sort.NUMBER, 1.4, _spread(figures, figures.traits["size"], labels=other)
    )
    objects = scene.objects("object")
    owners = objects.labels[rows + down * (scene.grid == 0), columns + across * (scene.grid == 0)]
    for name in ("colour", "rarest colour"):
        yield Feature(
            f"the nearest object's {name}", Sort.COLOR, 1.3, _spread(objects, objects.traits[name], NONE, owners)
        )


def _kin(scene: GridScene) -> Iterator[Feature]:
    """Colours lent by a figure that is alike in some way, or that stands out."""
    figures = scene.objects("figure")
    colors, sizes = figures.traits["colour"], figures.traits["size"]
    for name in ("shape", "shape in any orientation", "size", "holes"):
        alike = (figures.traits[name][:, None] == figures.traits[name]) & (colors[:, None] != colors)
        lent = np.where(alike.any(1), colors[alike.argmax(1)], NONE)
        yield Feature(
            f"the colour of another figure with the same {name}", Sort.COLOR, 1.2, _spread(figures, lent, NONE)
        )
    yield Feature("the colour of the largest figure", Sort.COLOR, 1, colors[sizes.argmax()])
    yield Feature("the colour of the smallest figure", Sort.COLOR, 1, colors[sizes.argmin()])


def _contacts(areas: Objects) -> Iterator[Feature]:
    """What each area of one colour, black too, borders on."""
    grid, labels = areas.grid, areas.labels.astype(np.int64)
    sides = [
        (labels[1:], grid[:-1]),
        (labels[:-1], grid[1:]),
        (labels[:, 1:], grid[:, :-1]),
        (labels[:, :-1], grid[:, 1:]),
    ]
    contacts = np.concatenate([(10 * label + color).ravel() for label, color in sides])
    counts = np.bincount(contacts, minlength=10 * areas.count + 10).reshape(-1, 10)
    counts[labels, grid] = 0
    yield Feature("the colours that its area touches", Sort.COLORS, 1, ((counts > 0) @ (1 << np.arange(10)))[labels])
    counts[:, 0] = 0
    for end, chosen in (("most", counts.argmax(1)), ("least", np.where(counts > 0, counts, 10_000).argmin(1))):
        yield Feature(
            f"the colour that its area touches {end}", Sort.COLOR, 1, np.where(counts.any(1), chosen, NONE)[labels]
        )
    yield Feature("its area is enclosed", Sort.FLAG, 0.7, _spread(areas, areas.traits["distance from the border"] > 0))


# Kernels that look outward from every cell


@kernel("i8[:,:,::1](i1[:,::1], i8, i8)")
def look(cells: Array, down: int, across: int) -> Array:
    """In one direction from each cell: the next colour; the first that is not black, its distance and the colour
    behind it; the first unlike the cell's own, and its distance; and the bits of all colours that way."""
    height, width = cells.shape
    seen = np.zeros((7, height, width), np.int64)
    for row_index in range(height):
        row = height - 1 - row_index if down > 0 else row_index
        for column_index in range(width):
            column = width - 1 - column_index if across > 0 else column_index
            next_row, next_column = row + down, column + across
            if not (0 <= next_row < height and 0 <= next_column < width):
                seen[0, row, column] = seen[1, row, column] = seen[3, row, column] = seen[4, row, column] = NONE
                seen[2, row, column] = seen[5, row, column] = 1
                continue
            color = seen[0, row, column] = cells[next_row, next_column]
            seen[1, row, column] = color if color else seen[1, next_row, next_column]
            seen[2, row, column] = 1 if color else seen[2, next_row, next_column] + 1
            seen[3, row, column] = seen[0 if color else 3, next_row, next_column]
            differs = color != cells[row, column]
            seen[4, row, column] = color if differs else seen[4, next_row, next_column]
            seen[5, row, column] = 1 if differs else seen[5, next_row, next_column] + 1
            seen[6, row, column] = seen[6, next_row, next_column] | 1 << color
    return seen


@kernel("i8[:,:,::1](i1[:,::1], i2[:,::1], i8)")
def nearest(cells: Array, labels: Array, count: int) -> Array:
    """For each cell, the nearest coloured cell outside its own object: its colour, how far down and across it is,
    and its object. Last, the same colour for the whole of the cell's object."""
    height, width = cells.shape
    found = np.zeros((5, height, width), np.int64)
    rows, columns = np.nonzero(cells)
    closest = np.zeros((count + 1, 2), np.int64)
    for row in range(height):
        for column in range(width):
            own, best, found[0, row, column] = labels[row, column], 10_000, NONE
            for index in range(len(rows)):
                down, across = rows[index] - row, columns[index] - column
                distance = down * down + across * across
                if distance < best and labels[rows[index], columns[index]] != own:
                    best, found[0, row, column] = distance, cells[rows[index], columns[index]]
                    found[1, row, column], found[2, row, column] = down, across
                    found[3, row, column] = labels[rows[index], columns[index]]
            if not closest[own, 0] or best < closest[own, 0]:
                closest[own, 0], closest[own, 1] = best, found[0, row, column]
    for row in range(height):
        for column in range(width):
            found[4, row, column] = closest[labels[row, column], 1] if labels[row, column] else NONE
    return found


@kernel("i8[:,:,::1](i1[:,::1])")
def blocks(cells: Array) -> Array:
    """For each cell: the side of the largest one-colour square that holds it, and whether it lies in the largest
    rectangle of its colour that is at least 2 x 2."""
    height, width = cells.shape
    found, runs = np.zeros((2, height, width), np.int64), np.zeros((height, width), np.int64)
    largest = np.zeros((10, 5), np.int64)
    for row in range(height):
        for column in range(width):
            color = cells[row, column]
            runs[row, column] = 1 + (runs[row, column - 1] if column and cells[row, column - 1] == color else 0)
            wide, side = runs[row, column], 1
            for tall in range(1, row + 2):
                if cells[row + 1 - tall, column] != color:
                    break
                wide = min(wide, runs[row + 1 - tall, column])
                side = max(side, min(tall, wide))
                if min(tall, wide) > 1 and tall * wide > largest[color, 0]:
                    largest[color, 0], largest[color, 1], largest[color, 2] = tall * wide, row, column
                    largest[color, 3], largest[color, 4] = tall, wide
            for above in range(row + 1 - side, row + 1):
                for before in range(column + 1 - side, column + 1):
                    found[0, above, before] = max(found[0, above, before], side)
    for row in range(height):
        for column in range(width):
            box = largest[cells[row, column]]
            found[1, row, column] = 0 <= box[1] - row < box[3] and 0 <= box[2] - column < box[4]
    return found
