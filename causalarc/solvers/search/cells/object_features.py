"""What a cell can tell from the object that it is in, and from the objects near it."""

from collections.abc import Iterator

import numpy as np

from causalarc.grids.checks import Array
from causalarc.solvers.search.cells.feature import Feature, Sort, coordinates, sampled
from causalarc.solvers.search.cells.scans import NONE, nearest
from causalarc.solvers.search.scenes.objects import Objects, ranks
from causalarc.solvers.search.scenes.scene import Scene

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


def object_features(scene: Scene) -> Iterator[Feature]:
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
            order = ranks(groups + sign * traits[name])
            firsts = (groups[:, None] - 5000 > np.unique(groups + sign * traits[name])).sum(1)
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


def _neighbours(scene: Scene) -> Iterator[Feature]:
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


def _kin(scene: Scene) -> Iterator[Feature]:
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
