import numpy as np

from causalarc.scms import Array, Picture, mechanism
from causalarc.scms.extension.color_runs import ColorRuns


class FirstColorWins(ColorRuns):
    """In each row, the leftmost cell that is neither black nor grey paints everything to its right."""

    paper_id = "esea"
    source_share = 0.08
    grey_share = 0.1

    @mechanism(Picture())
    def paint(self, sources: Array) -> Array:
        first = (sources > 0).argmax(2)[..., None]
        return np.take_along_axis(sources, first, axis=2) * (np.arange(sources.shape[2]) >= first)
