"""Learns a table from a cell's colour and one or two features to what becomes of it."""

from collections.abc import Iterator
from itertools import product

import numpy as np

from causalarc.grids.checks import Array
from causalarc.solvers.search.budget import Budget
from causalarc.solvers.search.cells.table import CellTable
from causalarc.solvers.search.compiled import kernel
from causalarc.solvers.search.puzzle import Guess

_MOST_CODES, _KEPT, _KEYS_PER_CALL = 64, 4, 2000


@kernel("i8[:,::1](i1[:,::1], i8[:,::1], i1[::1], i1[::1], i8[::1])")
def count_entries(codes: Array, keys: Array, colors: Array, wanted: Array, grid_of_cell: Array) -> Array:
    """For each key, a triple of rows of `codes`: its entries (0 if two cells clash), those that change a cell, those
    that only one demo shows, and the asked cells that find no entry. The demos' cells come first."""
    counts = np.zeros((len(keys), 4), np.int64)
    # An entry holds which key wrote it, its colour, and which demo showed it, or -1 if several did.
    entries = np.zeros((_MOST_CODES * _MOST_CODES * 10, 3), np.int32)
    for index in range(len(keys)):
        first, second, third = codes[keys[index, 0]], codes[keys[index, 1]], codes[keys[index, 2]]
        for cell in range(len(wanted)):
            slot = (first[cell] * _MOST_CODES + second[cell]) * _MOST_CODES + third[cell]
            if entries[slot, 0] != index + 1:
                if wanted[cell] < 0:
                    counts[index, 3] += 1
                    continue
                entries[slot, 0], entries[slot, 1], entries[slot, 2] = index + 1, wanted[cell], grid_of_cell[cell]
                counts[index, 0] += 1
                counts[index, 1] += wanted[cell] != colors[cell]
                counts[index, 2] += 1
            elif wanted[cell] >= 0:
                if entries[slot, 1] != wanted[cell]:
                    counts[index, 0] = 0
                    break
                if entries[slot, 2] not in (-1, grid_of_cell[cell]):
                    entries[slot, 2] = -1
                    counts[index, 2] -= 1
    return counts


def guesses(table: CellTable, budget: Budget) -> Iterator[Guess]:
    if budget.exhausted:
        return
    names, costs, codes, keys = _keys(table)
    colors, wanted = table.colors.astype(np.int8), table.wanted
    # Shuffled, so that a clash shows early.
    order = np.lexsort((np.arange(wanted.size) * 7919 % 1009, wanted < 0))
    cells = np.ascontiguousarray(codes[:, order]), colors[order], wanted[order], table.grid_of_cell[order]
    found = []
    for start in range(0, len(keys), _KEYS_PER_CALL):
        if not budget.spend(_KEYS_PER_CALL // 10):
            return
        found.append(count_entries(cells[0], keys[start : start + _KEYS_PER_CALL], *cells[1:]))
    entries, changing, lonely, unseen = np.concatenate(found).T
    lengths = 2.5 + costs[keys].sum(1) + 0.8 * np.sqrt(changing) + 0.4 * np.sqrt(entries)
    lengths += 5 * lonely / np.maximum(entries, 1) + np.log1p(unseen)
    fitting = np.flatnonzero(entries)
    for index in fitting[np.argsort(lengths[fitting], kind="stable")[:_KEPT]]:
        slots = _MOST_CODES ** np.arange(2, -1, -1) @ codes[keys[index]].astype(np.int64)
        becomes = np.full(slots.max() + 1, -1)
        becomes[slots[wanted >= 0]] = wanted[wanted >= 0]
        words = ", ".join(names[row] for row in keys[index] if names[row])
        grids = table.grids(np.where(becomes[slots] < 0, colors, becomes[slots]))
        yield Guess(f"look each cell up in a table of {entries[index]} rows, by {words}", lengths[index], grids)


def _keys(table: CellTable) -> tuple[list[str], Array, Array, Array]:
    """The name, cost and small codes of each feature, and the triples of them to try."""
    colors = table.colors
    rows = {"": (0.0, colors * 0), "whether it is black": (0.1, colors != 0)}
    for feature, values in zip(table.features, table.values[:, 0], strict=True):
        options = np.unique(values)
        if 1 < len(options) <= _MOST_CODES or feature.name == "its colour":
            rows[feature.name] = feature.cost, options.searchsorted(values)
    places = {feature.name: values for feature, values in zip(table.features, table.values[:, 0], strict=True)}
    for line, period in product(("row", "column"), range(4, 8)):
        rows[f"its {line} mod {period}"] = 1.4, places[f"its {line}"] % period
    others = np.array([0, *range(3, len(rows))])
    first, second = (others[index] for index in np.triu_indices(len(others), 1))
    pairs = np.vstack([[0, 0], np.column_stack([first, second])])
    keys = np.vstack([np.column_stack([np.full(len(pairs), own), pairs]) for own in (1, 2)])
    costs, codes = zip(*rows.values(), strict=True)
    return list(rows), np.array(costs), np.array(codes, np.int8), keys
