"""Makes every program up to some cost, cheapest first. Of programs with equal values, only the first lives on.

A node is one program's value on every grid of the puzzle. A piece is a node's result at the outputs' sizes.
"""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from causalarc.grids.checks import Array
from causalarc.solvers.search.compiled import by_address, kernel, with_kernel_argument
from causalarc.solvers.search.dsl.catalog import CHEAP, Kind, Operation, catalog
from causalarc.solvers.search.dsl.images import OPERATION, ImageKernel, pack, packed_image, unpack, window
from causalarc.solvers.search.dsl.lists import choose, join, pack_parts
from causalarc.solvers.search.puzzle import Budget
from causalarc.solvers.search.regions import scramble

Size = tuple[int, ...]

# These bound the memory, to under 1 GB. A page that is never written is never allocated.
_MOST_NODES, _STORE_BYTES, _PIECE_BYTES, _SIZES_KEPT = 1_000_000, 400 << 20, 400 << 20, 30_000
_CELLS_PER_BATCH = 400_000
_AS_IT_IS = Operation("as it is", 0, Kind.MAP, 0)
# The columns of the table of nodes. START is where the value lies in the store, and -1 if it was not kept.
PARENT, OPERATOR, START, IS_LIST = range(4)
# The counts of what is in use.
NODES, STORED, PIECES = range(3)
_MAP, _SPLIT, _FILTER, _PICK, _JOIN = map(int, Kind)


class Enumeration:
    """Without `targets`, the outputs' sizes, it keeps no pieces and serves to find those sizes."""

    def __init__(
        self,
        inputs: Sequence[Array],
        outputs: Sequence[Array],
        color_names: dict[int, str],
        targets: Sequence[Size] | None,
        highest_cost: int,
    ) -> None:
        self._frames = np.array([grid.shape for grid in inputs])
        self.targets = np.array(targets) if targets else np.zeros_like(self._frames)
        resizes = bool(targets) and not np.array_equal(self.targets, self._frames)
        self._operations = [_AS_IT_IS, *catalog(color_names, ("input", "output") if resizes else ("input",))]
        self._roots = {"the input": list(inputs)}
        if targets:
            self._roots["black"] = [np.zeros(size, np.int8) for size in targets]
        self._highest_cost = highest_cost
        self._batch = max(_CELLS_PER_BATCH // int(self._frames.prod(1).sum() + self.targets.prod(1).sum() + 200), 1)

        self.wanted = np.concatenate([grid.ravel() for grid in outputs])
        words = -(-self.wanted.size // 64)
        most_nodes = min(_MOST_NODES, 3**highest_cost * 200)
        most_pieces = min(most_nodes, _PIECE_BYTES // (16 * words)) if targets else 2
        self._nodes, self._store = np.empty((most_nodes, 4), np.int32), np.empty(_STORE_BYTES, np.int8)
        self._sizes = np.empty((0 if targets else _SIZES_KEPT, len(inputs), 2), np.int16)
        self._bits, self._origins = np.empty((most_pieces, words, 2), np.int64), np.empty(most_pieces, np.int32)
        self._seen, self._used = np.zeros(4 << most_nodes.bit_length(), np.int64), np.zeros(3, np.int64)
        self._node_ends: list[int] = []
        self.piece_ends: list[int] = []
        self._parents: list[dict[Kind, Array]] = []

    @property
    def pieces(self) -> Array:
        """For each piece and word: the bits of its coloured cells, and of its wrong ones."""
        return self._bits[: self._used[PIECES]]

    @property
    def costs(self) -> Array:
        return np.repeat(np.arange(len(self.piece_ends)), np.diff([0, *self.piece_ends]))

    @property
    def sizes(self) -> Array:
        """For each node, in order of cost, and each grid: the height and width."""
        return self._sizes[len(self._roots) : self._used[NODES]]

    def grow(self, budget: Budget) -> bool:
        """Make the programs of the next cost. False if the budget or the memory ran out first."""
        cost, first, complete = len(self._node_ends), int(self._used[NODES]), True
        if cost == 0:
            self._expand(0, self._plant_roots(), keep=True)
            first = len(self._roots)
        for index, parents in self._batches(cost):
            self._expand(index, parents, keep=cost + CHEAP <= self._highest_cost)
            full = self._used[NODES] == len(self._nodes) or self._used[PIECES] + 2 > len(self._bits)
            if not budget.spend(len(parents)) or full:
                complete = False
                break
        self._node_ends.append(int(self._used[NODES]))
        self.piece_ends.append(int(self._used[PIECES]))
        stored = first + np.flatnonzero(self._nodes[first : self._used[NODES], START] >= 0)
        is_list = self._nodes[stored, IS_LIST] > 0
        self._parents.append(dict.fromkeys(Kind, stored[is_list]) | {Kind.MAP: stored, Kind.SPLIT: stored[~is_list]})
        return complete

    def cost(self, piece: int) -> int:
        return bisect_right(self.piece_ends, piece)

    def describe(self, piece: int) -> str:
        root, operations = self._program(piece)
        return " > ".join([root, *(operation.name for operation in operations)])

    def draw(self, piece: int) -> Array:
        """Run a piece's program again: its cells on every grid, end to end."""
        root, operations = self._program(piece)
        drawn = []
        for grid, cells in enumerate(self._roots[root]):
            value = packed_image(cells)
            for operation in operations:
                height, width = (self.targets if operation.fits_output else self._frames)[grid]
                source, value = value, np.empty(1 << 14, np.int8)
                apply(
                    by_address(operation.kernel), operation.kind.value, operation.variant, height, width, source, value
                )
            cells, top, left = join(value, 0)
            in_place = 1 - self._origins[piece] % 2
            drawn.append(window(cells, -top * in_place, -left * in_place, *self.targets[grid]).ravel())
        return np.concatenate(drawn)

    def _program(self, piece: int) -> tuple[str, list[Operation]]:
        node, operations = int(self._origins[piece]) // 2, []
        while node >= len(self._roots):
            node, operator = self._nodes[node, :2].tolist()
            operations += [self._operations[operator]] if operator else []
        return list(self._roots)[node], operations[::-1]

    def _plant_roots(self) -> Array:
        for node, grids in enumerate(self._roots.values()):
            values = [packed_image(grid) for grid in grids]
            packed = np.concatenate([part for value in values for part in (divmod(len(value), 128), value)])
            start = self._used[STORED]
            self._nodes[node], self._store[start : start + len(packed)] = (node, 0, start, 0), packed
            self._used[[NODES, STORED]] += 1, len(packed)
        return np.arange(len(self._roots))

    def _batches(self, cost: int) -> Iterator[tuple[int, Array]]:
        """Dear operations come first: they extend the fewest and shortest programs."""
        for index, operation in sorted(enumerate(self._operations), key=lambda entry: -entry[1].cost):
            # A split that nothing can follow would only be overlaid again.
            if 0 < operation.cost <= cost and (operation.kind != Kind.SPLIT or cost + CHEAP <= self._highest_cost):
                parents = self._parents[cost - operation.cost][operation.kind]
                for start in range(0, len(parents), self._batch):
                    yield index, parents[start : start + self._batch]

    def _expand(self, index: int, parents: Array, keep: bool) -> None:
        operation = self._operations[index]
        step = index, operation.kind.value, operation.variant, int(keep)
        tables = self._nodes, self._store, self._seen, self._sizes, self._bits, self._origins, self.wanted, self._used
        frames = self.targets if operation.fits_output else self._frames
        expand(by_address(operation.kernel), step, parents, frames, self.targets, tables)


# The inner loop: apply one operation to many nodes, merge equal results, and keep the pieces.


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
