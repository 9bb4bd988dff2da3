"""What the extension worlds share."""

import numpy as np

from causalarc.scms import Array


def overpaints(layer: Array, below: Array) -> Array:
    """Whether a layer puts another colour on some cell that is coloured below it."""
    return np.any((layer > 0) & (below > 0) & (layer != below), axis=(1, 2))


# A cross of 7x7 cells: which arm each cell is on, or -1, and how far it is from the centre.
ARMS = ("up", "down", "left", "right")
ARM_OF_CELL = np.full((7, 7), -1)
ARM_OF_CELL[:3, 3], ARM_OF_CELL[4:, 3], ARM_OF_CELL[3, :3], ARM_OF_CELL[3, 4:] = range(4)
STEPS_FROM_CENTRE = np.abs(np.indices((7, 7)) - 3).sum(0)
