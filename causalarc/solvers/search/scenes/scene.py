"""One input grid, and what has been worked out about it so far. Every specialist shares this work."""

from functools import cached_property

import numpy as np

from causalarc.grids.checks import Array
from causalarc.solvers.search.scenes.objects import Objects, content_box
from causalarc.solvers.search.scenes.panels import Panels, find_panels
from causalarc.solvers.search.scenes.regions import label_regions

# For each way of cutting: the colour left out, whether corners join, and whether different colours join.
_CONNECTED = {"patch": (0, 0, 0), "figure": (0, 1, 0), "object": (0, 1, 1), "block": (0, 0, 1), "area": (-1, 0, 0)}
CUTS = (*_CONNECTED, "colour layer", "panel")

ORIENTATIONS = (
    "as it is", "upside down", "mirrored", "turned half round",
    "transposed", "turned left", "turned right", "transposed the other way",
)  # fmt: skip


def oriented(grid: Array, orientation: int) -> Array:
    """One of ORIENTATIONS."""
    turned = grid.T if orientation & 4 else grid
    return turned[:: -1 if orientation & 1 else 1, :: -1 if orientation & 2 else 1]


class Scene:
    def __init__(self, grid: Array) -> None:
        self.grid = grid
        self._objects: dict[str, Objects] = {}

    def objects(self, cut: str) -> Objects:
        """The grid cut up in one of the ways in CUTS."""
        if cut not in self._objects:
            self._objects[cut] = Objects(self.grid, *self._labels(cut))
        return self._objects[cut]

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
        labels = np.zeros(self.grid.shape, np.int16)
        boxes = self.panels.boxes if self.panels else []
        for number, box in enumerate(boxes, 1):
            labels[box] = number
        return labels, len(boxes)
