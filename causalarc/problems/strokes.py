"""An action of Bongard-LOGO: the pen turns, then draws a line or an arc."""

import re
from cmath import rect
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from math import ceil, pi, radians

import numpy as np

from causalarc.errors import brief
from causalarc.grids.checks import Array

STYLES = ("normal", "zigzag", "circle", "square", "triangle")
_NUMBER = r"(0(?:\.[0-9]{1,20})?|1(?:\.0{1,20})?)"
_ACTION = re.compile(rf"(line|arc)_({'|'.join(STYLES)})_{_NUMBER}(?:_{_NUMBER})?-{_NUMBER}")


@dataclass(frozen=True)
class Stroke:
    """Angles are in degrees, and positive to the left."""

    style: str
    turn: float
    size: float  # a line's length, or an arc's radius
    sweep: float | None = None  # of an arc, whose centre is to the pen's left; below 0 the pen runs backwards


@lru_cache(maxsize=8192)
def stroke_of(action: str) -> Stroke:
    match = _ACTION.fullmatch(action)
    if not match or (match[1] == "arc") != (match[4] is not None):
        raise ValueError(f"{brief(action)} is not an action such as 'line_normal_0.200-0.667'")
    _, style, size, sweep, turn = match.groups()
    return Stroke(style, float(turn) * 360 - 180, float(size), None if sweep is None else float(sweep) * 720 - 360)


def paths_of(actions: Sequence[str]) -> list[Array]:
    """Each stroke's evenly spaced points, as complex numbers, for a pen that starts at 0 and heads along x."""
    pen, heading, paths = 0j, 0.0, []
    for stroke in map(stroke_of, actions):
        heading += radians(stroke.turn)
        if stroke.sweep is None:
            path = pen + rect(stroke.size, heading) * np.linspace(0, 1, 17)
        else:
            centre = pen + rect(stroke.size, heading + pi / 2)
            angles = np.linspace(0, radians(stroke.sweep), max(17, ceil(abs(stroke.sweep) / 3)))
            path = centre + (pen - centre) * np.exp(1j * angles)
            heading += radians(stroke.sweep)
        paths.append(path)
        pen = complex(path[-1])
    return paths
