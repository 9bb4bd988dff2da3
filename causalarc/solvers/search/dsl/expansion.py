"""The enumeration's inner loop: apply one operation to many nodes, merge equal results, and keep the pieces.

A node is one program's value on every grid of the puzzle. A piece is a node's result at the outputs' sizes.
"""

from typing import Any

import numpy as np

from causalarc.grids.checks import Array
from causalarc.solvers.search.compiled import kernel, with_kernel_argument
from causalarc.solvers.search.dsl.catalog import Kind
from causalarc.solvers.search.dsl.images import OPERATION, ImageKernel, pack, unpack
from causalarc.solvers.search.dsl.lists import choose, join, pack_parts
from causalarc.solvers.search.scenes.regions import scramble

# The columns of the table of nodes. START is where the value lies in the store, and -1 if it was not kept.
PARENT, OPERATOR, START, IS_LIST = range(4)
# The counts of what is in use.
NODES, STORED, PIECES = range(3)
_MAP, _SPLIT, _FILTER, _PICK, _JOIN = map(int, Kind)


@kernel(with_kernel_argument(OPERATION, "i8(i8, i8, i8, i8, i1[::1], i1[::1])"))
def apply(function: ImageKernel, kind: int, variant: int, height: int, width: int, source: Array, packed: Array) -> int:
    """Write the result of one operation on one value. Gives its length in bytes, or -1 for a failure."""
    if kind in (_FILTER, _PICK):
        return choose(source, variant, packed)
    packed[0] = 1
    if kind == _JOIN:
        cells, top, left = join(source, variant)
        return pack(packed, 1, cells, top, left)
    position, end, packed[0] = 1, 1, 0
    for _ in range(source[0]):
        cells, top, left, position = unpack(source, position)
        result, new_top, new_left = function(cells, top, left, variant, height, width)
        if kind == _SPLIT:
            return pack_parts(cells, top, left, result, packed)
        if result.size:
            end = pack(packed, end, result, new_top, new_left)
            packed[0] += 1
            if end < 0:
                break
    return end if packed[0] else -1


@kernel("b1(i8[::1], i1[::1], i8, i8)")
def _is_new(seen: Array, content: Array, length: int, salt: int) -> bool:
    """Add some bytes to a hash set. They are padded with zeros to whole words, so there must be room for that."""
    padded = (length + 7) & ~7
    content[length:padded] = 0
    words, key = content[:padded].view(np.int64), scramble(length + salt)
    for index in range(len(words)):
        mixed = (words[index] ^ (index + 1) * 0x2545F4914F6CDD1D) * 0x369DEA0F31A53F85
        key += (mixed ^ (mixed >> 32)) * 0x2545F4914F6CDD1D
    key = scramble(key) | 1
    slot = key >> 20 & (len(seen) - 1)
    while seen[slot] and seen[slot] != key:
        slot = (slot + 1) & (len(seen) - 1)
    is_new, seen[slot] = seen[slot] == 0, key
    return bool(is_new)


@kernel("void(i1[:,::1], i8, i8, i8, i8, i1[::1])")
def _draw(cells: Array, top: int, left: int, height: int, width: int, canvas: Array) -> None:
    canvas[: height * width] = 0
    first, end = max(-left, 0), min(cells.shape[1], width - left)
    for row in range(max(-top, 0), min(cells.shape[0], height - top) if first < end else 0):
        source, target = cells[row, first:end], canvas[(row + top) * width + left + first :]
        for column in range(end - first):
            target[column] = source[column]


@kernel("void(i1[::1], i1[::1], i8[:,::1])")
def pack_piece(canvas: Array, wanted: Array, bits: Array) -> None:
    """Where a piece is coloured, and where it is wrong. Cell i is in word i mod the number of words.

    So every word samples all the demos, and a bad layer is usually caught by the first.
    """
    words = len(bits)
    for word in range(words):
        colored = wrong = 0
        for bit in range((len(wanted) - word + words - 1) // words):
            color = canvas[bit * words + word]
            colored |= int(color != 0) << bit
            wrong |= int(color != wanted[bit * words + word]) << bit
        bits[word, 0], bits[word, 1] = colored, wrong


_TABLES = "Tuple((i4[:,::1], i1[::1], i8[::1], i2[:,:,::1], i8[:,:,::1], i4[::1], i1[::1], i8[::1]))"


@kernel(with_kernel_argument(OPERATION, f"void(UniTuple(i8, 4), i8[::1], i8[:,::1], i8[:,::1], {_TABLES})"))
def expand(function: ImageKernel, step: Any, parents: Array, frames: Array, targets: Array, tables: Any) -> None:
    """`step` is the operation's index, kind and variant, and whether to store results. `targets` are output sizes."""
    operator, kind, variant, keep = step
    nodes, store, seen, sizes, bits, origins, wanted, used = tables
    grids, area, room = len(frames), 0, 0
    for grid in range(grids):
        area += targets[grid, 0] * targets[grid, 1]
        room = max(room, 6 * frames[grid, 0] * frames[grid, 1], 6 * targets[grid, 0] * targets[grid, 1], 1200)
    room = min(room, 16_000)
    value, canvases = np.zeros(grids * (room + 2) + 8, np.int8), np.zeros(2 * (area + 8), np.int8)
    for parent in parents:
        node, position, length = used[NODES], nodes[parent, START], 0
        if node == len(nodes) or used[PIECES] + 2 > len(bits):
            return
        # Each grid's value follows two bytes that give its length.
        for grid in range(grids):
            end = position + 2 + store[position] * 128 + store[position + 1]
            packed = value[length + 2 : length + 2 + room]
            written = apply(
                function, kind, variant, frames[grid, 0], frames[grid, 1], store[position + 2 : end], packed
            )
            if written < 0:
                length = 0
                break
            value[length], value[length + 1] = written >> 7, written & 127
            position, length = end, length + 2 + written
        is_list = kind in (_SPLIT, _FILTER) or (kind == _MAP and nodes[parent, IS_LIST] > 0)
        if not length or not _is_new(seen, value, length, int(is_list)):
            continue
        nodes[node, PARENT], nodes[node, OPERATOR], nodes[node, IS_LIST] = parent, operator, is_list
        nodes[node, START] = -1
        used[NODES] += 1
        if keep and used[STORED] + length <= len(store):
            nodes[node, START], target = used[STORED], store[used[STORED] :]
            for index in range(length):
                target[index] = value[index]
            used[STORED] += length
        # Every node is finished for free: a list is overlaid, then drawn in its place, and also at the origin.
        position, drawn, moved, exact = 0, 0, False, True
        for grid in range(grids):
            cells, top, left = join(value[position + 2 :], 0)
            position += 2 + value[position] * 128 + value[position + 1]
            if node < len(sizes):
                sizes[node, grid, 0], sizes[node, grid, 1] = cells.shape
            if area:
                height, width = targets[grid, 0], targets[grid, 1]
                moved |= top != 0 or left != 0
                exact &= cells.shape == (height, width)
                _draw(cells, top, left, height, width, canvases[drawn:])
                if exact:
                    _draw(cells, 0, 0, height, width, canvases[area + 8 + drawn :])
                drawn += height * width
        for at_origin in range(1 + (moved and exact) if area else 0):
            canvas = canvases[at_origin * (area + 8) :]
            if _is_new(seen, canvas, area, 2):
                pack_piece(canvas, wanted, bits[used[PIECES]])
                origins[used[PIECES]] = 2 * node + at_origin
                used[PIECES] += 1
