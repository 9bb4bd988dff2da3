"""Descriptions by code. Each is made from what one picture shows, and from nothing else."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import chain, groupby

import numpy as np

from causalarc.errors import InputError, counted
from causalarc.grids.checks import Array, Grid
from causalarc.grids.colors import COLORS, color_words
from causalarc.problems.strokes import Stroke, paths_of, stroke_of
from causalarc.problems.subjects import Drawing, Scene, Subject

VERSION = 1  # of the wording
NO_PROGRAM = (
    "exact descriptions of Bongard-LOGO need each image's action program, and one has none; "
    "put the dataset's *_action_programs.json beside its images folder, or let a model be the perceiver"
)


def describe(content: Grid | Subject) -> str:
    if isinstance(content, Scene):
        # Sorted, since the order in a file tells which objects a question added to an earlier trial.
        things = sorted(map(str, content.things))
        return "\n".join([f"{counted(len(things), 'object')}:", *(f"- a {thing}" for thing in things)])
    if not isinstance(content, Drawing):
        return describe_grid(content)
    if content.shapes is None:
        raise InputError(NO_PROGRAM)
    return describe_drawing(content.shapes)


def describe_grid(grid: Grid) -> str:
    """As a background and objects, with every cell, so that nothing is lost."""
    background = _background(grid)
    objects = sorted(_objects(grid, background))
    heading = (
        f"{counted(len(grid), 'row')} and {counted(len(grid[0]), 'column')}. "
        f"The background is {_color(background)}, with {counted(len(objects), 'object')}{':' if objects else '.'}"
    )
    return "\n".join([heading, *(text for _, text in objects)])


def _background(grid: Grid) -> int:
    """Black, as is usual in ARC, unless there is none or another colour fills more than half."""
    counts = Counter(chain.from_iterable(grid))
    commonest = min(counts, key=lambda color: (-counts[color], color))
    return commonest if 2 * counts[commonest] > counts.total() or 0 not in counts else 0


def _color(value: int) -> str:
    return color_words(value) if value in COLORS else f"white, with a number ({value})"


def _objects(grid: Grid, background: int) -> Iterator[tuple[tuple[int, int], str]]:
    """Cells of one colour that touch, if only at a corner. Each comes with its first cell."""
    from scipy import ndimage  # slow to import, and every command imports the solvers

    cells = np.array(grid)
    for color in set(chain.from_iterable(grid)) - {background}:
        labels, _ = ndimage.label(cells == color, np.ones((3, 3)))
        for label, box in enumerate(ndimage.find_objects(labels), 1):
            mask, top, left = labels[box] == label, box[0].start, box[1].start
            size = f"{counted(int(mask.sum()), 'cell')}, {mask.shape[0]} high and {mask.shape[1]} wide"
            text = f"- {_color(color)}, {_form(mask)}, {size}, at {_places(mask, top, left)}"
            yield (top, left + int(mask[0].argmax())), text


def _form(mask: Array) -> str:
    height, width = mask.shape
    outline = "square" if height == width else "rectangle"
    if mask.all():
        thin = {(True, True): "a dot", (True, False): "a horizontal line", (False, True): "a vertical line"}
        return thin.get((height == 1, width == 1), f"a filled {outline}")
    if height == width == mask.sum() and (mask.diagonal().all() or mask[::-1].diagonal().all()):
        return "a diagonal line"
    rows, columns = np.flatnonzero(mask.all(1)).tolist(), np.flatnonzero(mask.all(0)).tolist()
    if mask.sum() != len(rows) * width + len(columns) * height - len(rows) * len(columns):
        return "an irregular shape"
    # What is left is made of whole rows and columns of its box.
    edges = sum(row in (0, height - 1) for row in rows) + sum(column in (0, width - 1) for column in columns)
    names = {
        (1, 1, 0): "a cross",
        (1, 1, 1): "a T",
        (1, 1, 2): "an L",
        (1, 2, 3): "a U",
        (2, 2, 4): f"a hollow {outline}",
    }
    return names.get((min(len(rows), len(columns)), max(len(rows), len(columns)), edges), "an irregular shape")


def _places(mask: Array, top: int, left: int) -> str:
    """Such as "rows 0-2, columns 1, 4-5; row 3, column 1"."""
    places = []
    for columns, rows in groupby(range(len(mask)), lambda row: (left + np.flatnonzero(mask[row])).tolist()):
        places.append(f"{_spans('row', [top + row for row in rows])}, {_spans('column', columns)}")
    return "; ".join(places)


def _spans(noun: str, numbers: list[int]) -> str:
    runs = [[number for _, number in run] for _, run in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0])]
    spans = (f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)
    return f"{noun}{'s' * (len(numbers) > 1)} {', '.join(spans)}"


_STYLES = {"normal": "a plain", "zigzag": "a zigzag"}


def describe_drawing(shapes: Sequence[Sequence[str]]) -> str:
    described = (f"Shape {number}: {_shape(tuple(actions))}" for number, actions in enumerate(shapes, 1))
    return "\n".join([f"{counted(len(shapes), 'shape')}. Lengths compare only within a shape.", *described])


@lru_cache(maxsize=1024)
def _shape(actions: tuple[str, ...]) -> str:
    strokes, outline = [stroke_of(action) for action in actions], Outline(paths_of(actions))
    curved = sum(stroke.sweep is not None for stroke in strokes)
    facts = [
        f"{counted(len(strokes) - curved, 'straight stroke')} and {counted(curved, 'curved stroke')}",
        "it ends where it began" if outline.closed else "its two ends are apart",
        "a closed convex outline" if outline.convex else "not a closed convex outline",
        "mirror symmetry" if outline.mirrored else "no mirror symmetry",
        *["the same after a half turn"] * outline.half_turned,
    ]
    steps = [
        f"- {_turn(before, stroke)}{_stroke(stroke)}" for before, stroke in zip([None, *strokes], strokes, strict=False)
    ]
    return "\n".join([f"{'; '.join(facts)}. From end to end:", *steps])


def _backwards(stroke: Stroke) -> bool:
    return stroke.sweep is not None and stroke.sweep < 0


def _turn(before: Stroke | None, stroke: Stroke) -> str:
    """The turn that the eye sees, which is not the pen's where that runs backwards. The first does not show."""
    if before is None:
        return ""
    left = (round(stroke.turn) + 180 * (_backwards(before) + _backwards(stroke)) + 180) % 360 - 180
    if left in (0, -180):
        return "straight back, " if left else "straight on, "
    return f"turn {abs(left)} degrees {'left' if left > 0 else 'right'}, then "


def _stroke(stroke: Stroke) -> str:
    if stroke.sweep is None:
        text = f"line of length {stroke.size:.2f}"
    else:
        way = "right" if _backwards(stroke) else "left"
        text = f"arc of radius {stroke.size:.2f} that bends {way} through {abs(stroke.sweep):.0f} degrees"
    if stroke.style in _STYLES:
        return f"{_STYLES[stroke.style]} {text}"
    return f"{'a' if stroke.sweep is None else 'an'} {text}, made of small {stroke.style}s"


TOLERANCE = 0.02  # of the shape's width
_STEP = TOLERANCE / 4
_AXES = np.exp(1j * np.linspace(0, 2 * np.pi, 720, endpoint=False))  # each mirror's axis, squared
_PROBES = 16


class Outline:
    """Points are complex numbers."""

    def __init__(self, paths: Sequence[Array]) -> None:
        from scipy.spatial import ConvexHull, KDTree  # slow to import, and every command imports the solvers

        corners = np.concatenate(paths)
        corners = corners / (np.abs(corners[:, None] - corners).max() or 1)
        self._points = _evenly(corners)
        self._tree = KDTree(_pairs(self._points))
        # The points of a straight line have no hull, unless they are thickened.
        thick = (corners[:, None] + 1e-6 * np.array([1, 1j, -1, -1j])).ravel()
        hull = ConvexHull(_pairs(thick))
        rim = _evenly(thick[[*hull.vertices, hull.vertices[0]]])
        # Unlike the mean of the points, the rim's is not moved by a stroke that is drawn twice.
        self._centre = rim[:-1].mean()
        depth = -(_pairs(self._points) @ hull.equations[:, :2].T + hull.equations[:, 2]).max(1).min()

        self.closed = bool(abs(corners[-1] - corners[0]) < TOLERANCE)
        self.convex = bool(hull.volume > TOLERANCE / 2 and depth < TOLERANCE and self._covers(rim))
        self.half_turned = bool(self._covers(2 * self._centre - self._points))
        probes = self._points[:: max(1, len(self._points) // _PROBES)]
        likely = _AXES[self._covers(self._mirror(probes, _AXES[:, None]))]
        self.mirrored = any(self._covers(self._mirror(self._points, axis)) for axis in likely)

    def _mirror(self, points: Array, axis: Array) -> Array:
        images: Array = self._centre + axis * np.conj(points - self._centre)
        return images

    def _covers(self, points: Array) -> Array:
        """For each row of points, whether they all lie on the strokes."""
        distances, _ = self._tree.query(_pairs(points), distance_upper_bound=TOLERANCE)
        return np.asarray(np.isfinite(distances).all(-1))


def _evenly(corners: Array) -> Array:
    along = np.concatenate([[0], np.abs(np.diff(corners)).cumsum()])
    points: Array = np.interp(np.linspace(0, along[-1], int(along[-1] / _STEP) + 2), along, corners)
    return points


def _pairs(points: Array) -> Array:
    return np.stack([points.real, points.imag], -1)
