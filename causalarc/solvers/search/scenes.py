"""Ways to see a grid: turned, or cut into objects or panels. Black is the background."""

from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import TypeAlias

import numpy as np

from causalarc.grids.checks import Array
from causalarc.grids.colors import NAMES
from causalarc.solvers.search.regions import (
    BOTTOM,
    HISTOGRAM,
    LEFT,
    MEASURES,
    RIGHT,
    TOP,
    label_regions,
    measure_regions,
)

Box: TypeAlias = tuple[slice, slice]


ORIENTATIONS = (
    "as it is", "upside down", "mirrored", "turned half round",
    "transposed", "turned left", "turned right", "transposed the other way",
)  # fmt: skip


def oriented(grid: Array, orientation: int) -> Array:
    """One of ORIENTATIONS."""
    turned = grid.T if orientation & 4 else grid
    return turned[:: -1 if orientation & 1 else 1, :: -1 if orientation & 2 else 1]


def coordinates(grid: Array) -> tuple[Array, Array]:
    """The row, and the column, of every cell."""
    both: Array = np.indices(grid.shape)
    return both[0], both[1]


def content_box(mask: Array) -> Box | None:
    """The smallest box around the true cells."""
    rows, columns = np.flatnonzero(mask.any(1)), np.flatnonzero(mask.any(0))
    return (slice(rows[0], rows[-1] + 1), slice(columns[0], columns[-1] + 1)) if rows.size else None


def draw(canvas: Array, picture: Array, top: int, left: int, behind: bool = False) -> None:
    """Paint the picture's coloured cells, as far as they fall on the canvas; `behind`, only over black."""
    target = canvas[max(top, 0) : max(top + picture.shape[0], 0), max(left, 0) : max(left + picture.shape[1], 0)]
    source = picture[max(-top, 0) :, max(-left, 0) :][: target.shape[0], : target.shape[1]]
    if target.size:
        np.copyto(target, source, casting="unsafe", where=(source != 0) & (target == 0) if behind else source != 0)


# Objects

# Traits whose values have no order.
KINDS = ("colour", "rarest colour", "shape", "pattern", "shape in any orientation", "palette")
PLACES = ("top", "left", "bottom", "right")


class Objects:
    """The objects of one grid under one way of cutting it up.

    `labels` numbers each cell's object from 1; a trait is an array with one value for each object.
    """

    def __init__(self, grid: Array, labels: Array, count: int) -> None:
        self.grid, self.labels, self.count = grid, labels, count

    @cached_property
    def _table(self) -> Array:
        return measure_regions(self.grid, self.labels, self.count)

    @cached_property
    def boxes(self) -> list[Box]:
        edges = self._table[:, [TOP, BOTTOM, LEFT, RIGHT]].tolist()
        return [(slice(top, bottom), slice(left, right)) for top, bottom, left, right in edges]

    def mask(self, index: int) -> Array:
        return np.asarray(self.labels[self.boxes[index]] == index + 1)

    def alone(self, index: int) -> Array:
        """The object in its box, without whatever else lies there."""
        return np.asarray(self.grid[self.boxes[index]] * self.mask(index))

    @cached_property
    def traits(self) -> dict[str, Array]:
        traits = dict(zip(MEASURES, self._table.T, strict=False))
        inks = self._table[:, HISTOGRAM:].copy()
        inks[:, 0] = 0
        height, width = traits["bottom"] - traits["top"], traits["right"] - traits["left"]
        margins = [
            traits["top"],
            traits["left"],
            len(self.grid) - traits["bottom"],
            self.grid.shape[1] - traits["right"],
        ]
        traits |= {
            "colour": inks.argmax(1),
            "rarest colour": np.where(inks > 0, inks, 10_000).argmin(1),
            "palette": (inks > 0) @ (1 << np.arange(10)),
            "number of colours": (inks > 0).sum(1),
            "coloured cells": inks.sum(1),
            "cells not in its main colour": inks.sum(1) - inks.max(1),
            "height": height,
            "width": width,
            "box area": height * width,
            "gaps in its box": height * width - inks.sum(1),
            "tallness": np.sign(height - width),
            "size parity": traits["size"] % 2,
            "distance from the border": np.min(margins, 0),
        }
        for kind in ("colour", "shape", "pattern", "shape in any orientation", "size", "palette"):
            ordered = np.sort(traits[kind])
            sharing = ordered.searchsorted(traits[kind], "right") - ordered.searchsorted(traits[kind])
            traits[f"number that share its {kind}"] = sharing
        return traits

    @cached_property
    def color_counts(self) -> dict[str, Array]:
        return {f"{name} cells": self._table[:, HISTOGRAM + color] for color, name in enumerate(NAMES)}


# Panels


@dataclass(frozen=True)
class Panels:
    rows: list[slice]
    columns: list[slice]

    @property
    def boxes(self) -> list[Box]:
        return list(product(self.rows, self.columns))

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.rows), len(self.columns)


def find_panels(grid: Array) -> Panels | None:
    """Lines have one colour and cross the whole grid. Equal panels are preferred, then lines in a rare colour."""
    even_rows, even_columns = (grid == grid[:, :1]).all(1), (grid == grid[:1]).all(0)
    options = []
    for color in sorted({*grid[even_rows, 0].tolist(), *grid[0, even_columns].tolist()}):
        ruled_rows, ruled_columns = even_rows & (grid[:, 0] == color), even_columns & (grid[0] == color)
        panels = Panels(_between(ruled_rows), _between(ruled_columns))
        if len(panels.boxes) > 1:
            uneven = len({grid[box].shape for box in panels.boxes}) > 1
            off_the_lines = int((grid[~ruled_rows][:, ~ruled_columns] == color).sum())
            options.append(((uneven and off_the_lines > 0, color == 0, off_the_lines), panels))
    return min(options, key=lambda option: option[0])[1] if options else None


def equal_parts(grid: Array, down: int, across: int, gap: int = 0) -> Panels | None:
    """Cut a grid into down x across parts, with `gap` cells between them."""
    spans = []
    for side, parts in zip(grid.shape, (down, across), strict=True):
        step, rest = divmod(side + gap, parts)
        if rest or step <= gap:
            return None
        spans.append([slice(start, start + step - gap) for start in range(0, side, step)])
    return Panels(*spans)


def number_panels(grid: Array, panels: Panels | None) -> tuple[Array, int]:
    """Each cell's panel, from 1, and how many there are."""
    labels, boxes = np.zeros(grid.shape, np.int16), panels.boxes if panels else []
    for number, box in enumerate(boxes, 1):
        labels[box] = number
    return labels, len(boxes)


def _between(ruled: Array) -> list[slice]:
    edges = np.flatnonzero(np.diff(np.concatenate(([True], ruled, [True])))).tolist()
    return [slice(start, stop) for start, stop in zip(edges[::2], edges[1::2], strict=True)]


# The scene

# For each way of cutting: the colour left out, whether corners join, and whether different colours join.
_CONNECTED = {"patch": (0, 0, 0), "figure": (0, 1, 0), "object": (0, 1, 1), "block": (0, 0, 1), "area": (-1, 0, 0)}
CUTS = (*_CONNECTED, "colour layer", "panel")


class GridScene:
    """One input grid, and what has been worked out about it so far. Every member shares this work."""

    def __init__(self, grid: Array) -> None:
        self.grid = grid
        self._objects: dict[str, Objects] = {}

    def objects(self, cut: str) -> Objects:
        """The grid cut up in one of the ways in CUTS."""
        if cut not in self._objects:
            self._objects[cut] = Objects(self.grid, *self._labels(cut))
        return self._objects[cut]

    def turned(self, orientation: int) -> "GridScene":
        return GridScene(oriented(self.grid, orientation).copy()) if orientation else self

    @cached_property
    def panels(self) -> Panels | None:
        return find_panels(self.grid)

    @cached_property
    def histogram(self) -> Array:
        return np.bincount(self.grid.ravel(), minlength=10)

    @cached_property
    def inks(self) -> list[int]:
        """The colours present other than black, commonest first."""
        return [
            color for color in np.argsort(-self.histogram, kind="stable").tolist() if color and self.histogram[color]
        ]

    @cached_property
    def content(self) -> Array:
        """The grid without its black margins."""
        box = content_box(self.grid != 0)
        return self.grid[box] if box else self.grid

    def _labels(self, cut: str) -> tuple[Array, int]:
        if cut in _CONNECTED:
            return label_regions(self.grid, *_CONNECTED[cut])
        if cut == "colour layer":
            numbers = np.zeros(10, np.int16)
            numbers[self.inks] = np.arange(1, len(self.inks) + 1)
            return numbers[self.grid], len(self.inks)
        return number_panels(self.grid, self.panels)
