"""Makes every program up to some cost, cheapest first. Of programs with equal values, only the first lives on."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence

import numpy as np

from causalarc.grids.checks import Array
from causalarc.solvers.search.budget import Budget
from causalarc.solvers.search.compiled import by_address
from causalarc.solvers.search.dsl.catalog import CHEAP, Kind, Operation, catalog
from causalarc.solvers.search.dsl.expansion import IS_LIST, NODES, PIECES, START, STORED, apply, expand
from causalarc.solvers.search.dsl.images import packed_image, window
from causalarc.solvers.search.dsl.lists import join

Size = tuple[int, ...]

# These bound the memory, to under 1 GB. A page that is never written is never allocated.
_MOST_NODES, _STORE_BYTES, _PIECE_BYTES, _SIZES_KEPT = 1_000_000, 400 << 20, 400 << 20, 30_000
_CELLS_PER_BATCH = 400_000
_AS_IT_IS = Operation("as it is", 0, Kind.MAP, 0)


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
