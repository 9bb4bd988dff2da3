"""Whether a traced shape is closed, convex or symmetric. Programs are rounded, so all is judged within a tolerance."""

from collections.abc import Sequence

import numpy as np

from causalarc.grids.checks import Array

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
