"""The objects of one grid under one way of cutting it up, with their traits side by side."""

from functools import cached_property
from typing import TypeAlias

import numpy as np

from causalarc.grids.checks import Array
from causalarc.grids.colors import NAMES
from causalarc.solvers.search.scenes.regions import BOTTOM, HISTOGRAM, LEFT, MEASURES, RIGHT, TOP, measure_regions

Box: TypeAlias = tuple[slice, slice]

# Traits whose values have no order.
KINDS = ("colour", "rarest colour", "shape", "pattern", "shape in any orientation", "palette")
PLACES = ("top", "left", "bottom", "right")


class Objects:
    """`labels` numbers each cell's object from 1; a trait is an array with one value for each object."""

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


def content_box(mask: Array) -> Box | None:
    """The smallest box around the true cells."""
    rows, columns = np.flatnonzero(mask.any(1)), np.flatnonzero(mask.any(0))
    return (slice(rows[0], rows[-1] + 1), slice(columns[0], columns[-1] + 1)) if rows.size else None


def ranks(values: Array) -> Array:
    """0 for the least value, 1 for the next, and so on."""
    return np.asarray(np.unique(values).searchsorted(values))
