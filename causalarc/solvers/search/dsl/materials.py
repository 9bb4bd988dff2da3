"""Picks the few pieces that say most about the outputs, as raw material for other members."""

import numpy as np

from causalarc.grids.checks import Array

_PIECES_PER_STEP = 4000


def ones(bits: Array) -> Array:
    return np.asarray(np.bitwise_count(bits.view(np.uint64)).sum(-1, dtype=np.int64))


def wrong_cells(pieces: Array, cells: Array) -> Array:
    """For each piece, on how many of these cells it is wrong."""
    steps = range(0, len(pieces), _PIECES_PER_STEP)
    return np.concatenate([ones(pieces[start : start + _PIECES_PER_STEP, :, 1] & cells) for start in steps])


def information(pieces: Array, chosen: Array, among: Array) -> Array:
    """For each piece, the share of the doubt that its coloured cells remove: which of `among` are the `chosen`?"""
    total, hits = ones(among), ones(chosen)
    steps = [pieces[start : start + _PIECES_PER_STEP, :, 0] for start in range(0, len(pieces), _PIECES_PER_STEP)]
    under, hits_under = (np.concatenate([ones(colored & cells) for colored in steps]) for cells in (among, chosen))
    left = _doubt(hits_under, under) + _doubt(hits - hits_under, total - under)
    return np.asarray(1 - left / (_doubt(hits, total) + 1e-9))


def _doubt(hits: Array, total: Array) -> Array:
    """The entropy, in all, of which cells are hits."""
    return np.asarray(
        sum(sign * count * np.log(np.maximum(count, 1)) for sign, count in ((1, total), (-1, hits), (-1, total - hits)))
    )
