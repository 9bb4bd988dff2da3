"""What the extension worlds share."""

import numpy as np

from causalarc.scms import Array


def overpaints(layer: Array, below: Array) -> Array:
    """Whether a layer puts another colour on some cell that is coloured below it."""
    return np.any((layer > 0) & (below > 0) & (layer != below), axis=(1, 2))
