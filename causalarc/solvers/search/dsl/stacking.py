"""Covers the outputs with layers, greedily. A layer must be right wherever it shows; what is painted stays."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from causalarc.grids.checks import Array
from causalarc.solvers.search.compiled import count_ones, kernel
from causalarc.solvers.search.dsl.enumeration import Enumeration, pack_piece
from causalarc.solvers.search.puzzle import Budget

# A layer shows all of a piece, its coloured cells, or paints one colour through its coloured or its black cells.
WHOLE, COLORED, STENCIL, NEGATIVE = range(4)
_MOST_LAYERS = 9
_PIECES_PER_CALL, _PIECES_PER_NODE, _PIECES_PER_STEP = 200_000, 200, 4000


@dataclass(frozen=True)
class Layer:
    piece: int
    mode: int
    color: int


@kernel("UniTuple(i8, 4)(i8[:,:,::1], f8[::1], i8[::1], i8[::1], i8[:,::1])")
def best_layer(
    pieces: Array, weights: Array, unpainted: Array, counted: Array, planes: Array
) -> tuple[int, int, int, int]:
    """The merit, piece, mode and colour of the layer that paints most counted cells, by its piece's weight.

    `planes[word, colour]` has the cells that should be that colour. A layer that paints all that is left wins outright.
    """
    words = np.flatnonzero(unpainted)
    left = 0
    for word in words:
        left += count_ones(unpainted[word] & counted[word])
    best, choice = 0, (0, 0, 0)
    for piece in range(len(pieces)):
        for mode in range(4):
            color, gain = -1, 0
            for word in words:
                colored, wrong = pieces[piece, word, 0], pieces[piece, word, 1]
                shown = unpainted[word] & (-1 if mode == WHOLE else ~colored if mode == NEGATIVE else colored)
                if mode >= STENCIL and shown:
                    if color < 0:
                        color = 0
                        while not planes[word, color] & shown:
                            color += 1
                    wrong = ~planes[word, color]
                if shown & wrong:
                    gain = 0
                    break
                gain += count_ones(shown & counted[word])
            merit = int(1000 * gain * weights[piece])
            if merit > best:
                best, choice = merit, (piece, mode, color)
                if gain == left:
                    return best, piece, mode, color
    return best, choice[0], choice[1], choice[2]


class Stacker:
    def __init__(self, enumeration: Enumeration) -> None:
        self._enumeration, wanted = enumeration, enumeration.wanted
        self._areas = enumeration.targets.prod(1)
        self._demo_of_cell = np.repeat(np.arange(len(self._areas)), self._areas)[: wanted.size]
        self._planes = np.stack([self.bits(wanted == color) for color in range(10)], axis=1)
        self._drawn: dict[int, Array] = {}

    def stacks(self, budget: Budget, thorough: bool) -> Iterator[list[Layer]]:
        """Different stacks, from counting different cells, and from leaving out a demo that may be the odd one."""
        demos, levels = self._demo_of_cell, np.arange(len(self._enumeration.piece_ends))
        everything, wanted = np.ones(len(demos), bool), self._enumeration.wanted
        each = [demos == demo for demo in range(min(demos[-1] + 1, 4))] if demos[-1] else []
        plans = [(everything, everything, 0.97), (everything, wanted != 0, 0.8), (everything, everything, 0.7)]
        plans += [(~demo, wanted != 0, 0.9) for demo in each]
        plans += [(everything, demo, 0.97) for demo in each] if thorough else []
        found = []
        for required, counted, discount in plans:
            if budget.exhausted:
                return
            layers = self._stack(
                self.bits(required), self.bits(counted), (discount**levels)[self._enumeration.costs], budget
            )
            if layers and layers not in found:
                found.append(layers)
                yield layers

    def exact(self, most: int) -> list[list[Layer]]:
        """Pieces that are right on their own. They differ on the query, so each is another answer."""
        pieces = self._enumeration.pieces
        hopeful = np.flatnonzero(pieces[:, 0, 1] == 0)
        return [[Layer(piece, WHOLE, 0)] for piece in hopeful[~pieces[hopeful, :, 1].any(1)][:most].tolist()]

    def paint(self, layers: list[Layer]) -> list[Array]:
        """The stack on every grid. The last layer shows wherever none has painted."""
        canvas = np.zeros(self._areas.sum(), np.int8)
        for index, layer in enumerate(reversed(layers)):
            if layer.piece not in self._drawn:
                self._drawn[layer.piece] = self._enumeration.draw(layer.piece)
            cells = self._drawn[layer.piece]
            shown = ((cells == 0) == (layer.mode == NEGATIVE)) | (layer.mode == WHOLE or not index)
            canvas = np.where(shown, np.int8(layer.color) if layer.mode >= STENCIL else cells, canvas)
        grids = np.split(canvas, self._areas.cumsum()[:-1])
        return [grid.reshape(size) for grid, size in zip(grids, self._enumeration.targets, strict=True)]

    def _stack(self, unpainted: Array, counted: Array, weights: Array, budget: Budget) -> list[Layer]:
        pieces, layers = self._enumeration.pieces, list[Layer]()
        while unpainted.any():
            counted = counted if (counted & unpainted).any() else unpainted
            best, layer = 0, None
            for start in range(0, len(pieces), _PIECES_PER_CALL):
                some = slice(start, start + _PIECES_PER_CALL)
                if len(layers) == _MOST_LAYERS or not budget.spend(len(pieces[some]) // _PIECES_PER_NODE):
                    return []
                merit, piece, mode, color = best_layer(pieces[some], weights[some], unpainted, counted, self._planes)
                if merit > best:
                    best, layer = merit, Layer(start + piece, mode, color)
            if layer is None:
                if counted is unpainted:
                    return []
                counted = unpainted
                continue
            layers.append(layer)
            colored = pieces[layer.piece, :, 0]
            unpainted = unpainted & (0 if layer.mode == WHOLE else colored if layer.mode == NEGATIVE else ~colored)
        return layers

    def bits(self, cells: Array) -> Array:
        """Some of the demos' cells, packed as the pieces are."""
        bits = np.empty((self._enumeration.pieces.shape[1], 2), np.int64)
        pack_piece(cells.astype(np.int8), self._enumeration.wanted, bits)
        return bits[:, 0].copy()


# How much a piece says about the outputs. The best few are raw material for composed rules.


def ones(bits: Array) -> Array:
    return np.asarray(np.bitwise_count(bits.view(np.uint64)).sum(-1, dtype=np.int64))


def wrong_cells(pieces: Array, cells: Array) -> Array:
    """For each piece, on how many of these cells it is wrong."""
    steps = range(0, len(pieces), _PIECES_PER_STEP)
    return np.concatenate([ones(pieces[start : start + _PIECES_PER_STEP, :, 1] & cells) for start in steps])


def information(pieces: Array, chosen: Array, among: Array) -> Array:
    """For each piece, the share of the entropy that its coloured cells remove: which of `among` are the `chosen`?"""
    total, hits = ones(among), ones(chosen)
    steps = [pieces[start : start + _PIECES_PER_STEP, :, 0] for start in range(0, len(pieces), _PIECES_PER_STEP)]
    under, hits_under = (np.concatenate([ones(colored & cells) for colored in steps]) for cells in (among, chosen))
    left = _entropy(hits_under, under) + _entropy(hits - hits_under, total - under)
    return np.asarray(1 - left / (_entropy(hits, total) + 1e-9))


def _entropy(hits: Array, total: Array) -> Array:
    """The entropy, in all, of which cells are hits."""
    return np.asarray(
        sum(sign * count * np.log(np.maximum(count, 1)) for sign, count in ((1, total), (-1, hits), (-1, total - hits)))
    )
