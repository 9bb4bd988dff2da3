import numpy as np

from causalarc.scms import Array, Picture, mechanism
from causalarc.scms.extension.color_runs import ColorRuns


class LatestColorWins(ColorRuns):
    """Each cell that is neither black nor grey paints to its right, until the next such cell takes over."""

    paper_id = "woev"
    source_share = 0.04
    grey_share = 0.05

    @mechanism(Picture())
    def paint(self, sources: Array) -> Array:
        columns = np.arange(sources.shape[2], dtype=np.int8)
        return np.take_along_axis(sources, np.maximum.accumulate(columns * (sources > 0), axis=2), axis=2)
