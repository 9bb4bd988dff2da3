"""Learns what becomes of each cell from what it can see, as a list of rules or as a lookup table."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice, product

import numpy as np

from causalarc.grids.checks import Array
from causalarc.grids.colors import NAMES
from causalarc.solvers.search.cells.features import NONE, Sort
from causalarc.solvers.search.cells.table import CellTable, as_bits, as_flags
from causalarc.solvers.search.compiled import count_ones, kernel
from causalarc.solvers.search.dsl.composer import compositions
from causalarc.solvers.search.dsl.stacking import ones
from causalarc.solvers.search.puzzle import Budget, Guess, Puzzle, as_cells
from causalarc.solvers.search.reductions import Reduction

# Memory, and the longest step that cannot be interrupted, grow with the cells of all the grids in all orientations.
_MOST_CELLS = 48_000


def local_rules(puzzle: Puzzle, budget: Budget, orientations: int = 1) -> Iterator[Guess]:
    """Outputs whose every cell follows from what that cell can see: recolouring, filling, outlines, lines and rays.

    With 8 orientations, a rule that is learnt in one direction holds in all.
    """
    if not puzzle.keeps_size or orientations * sum(grid.size for grid in puzzle.inputs) > _MOST_CELLS:
        return
    table = CellTable.of(puzzle, orientations, budget.share(0.6))
    if table is not None:
        yield from _rule_lists(table, budget)
        if orientations == 1:
            yield from _lookup_tables(table, budget)


def composed_rules(puzzle: Puzzle, budget: Budget, *, highest_cost: int = 5) -> Iterator[Guess]:
    """Local rules that may also test, and copy from, the language's pieces. This reaches outputs of any size."""
    for composition in islice(compositions(puzzle, budget, highest_cost, by_role=True), 1):
        start, pieces = composition.materials(budget.share(0.5))
        canvas = Puzzle([as_cells(grid) for grid in start.grids if grid is not None], puzzle.outputs)
        # The pieces were chosen with every demo in view, so holding one out tests these rules less than it seems.
        reduction = Reduction(canvas, f"on {start.program}, ", start.cost - 1)
        if table := CellTable.of(canvas, 1, budget, pieces):
            yield from map(reduction.restored, _rule_lists(table, budget))
            yield from map(reduction.restored, _lookup_tables(table, budget))


# Lists of rules, "where these conditions hold, paint this". A cell that no rule claims stays as it is.

_MOST_RULES, _MOST_ACTIONS, _MOST_FOLDS = 10, 9, 4
_WORDS_PER_NODE = 600


@dataclass(frozen=True)
class PaintRule:
    action: int
    conditions: tuple[int, ...]


class RuleLearner:
    """With several orientations in the table, a rule claims a cell if it holds in any of them."""

    def __init__(self, table: CellTable) -> None:
        self._table, self._conditions = table, table.conditions
        copied = [index for index, feature in enumerate(table.features) if feature.sort is Sort.COLOR and index]
        constants = np.broadcast_to(np.arange(10, dtype=np.int32)[:, None, None], (10, *table.values.shape[1:]))
        self._paints = np.concatenate([constants, table.values[copied]])
        self._names = [*NAMES, *(table.features[index].name for index in copied)]
        self._costs = np.array([0.5] * 10 + [table.features[index].cost for index in copied])
        # An action that has no colour to copy does nothing, which is neither right nor wrong.
        self._right = as_bits(self._paints == table.wanted)
        self._acts = as_bits(self._paints != NONE)
        self._changed = as_bits(table.wanted != table.colors)

    def learn(self, cells: Array, budget: Budget, most_rules: int = _MOST_RULES) -> tuple[list[PaintRule], bool]:
        """Rules that make no error on these cells, and whether they explain all the changes there."""
        unclaimed, rules = as_bits(cells), list[PaintRule]()
        while (unclaimed & self._changed).any():
            rule = self._best_rule(unclaimed, budget) if len(rules) < most_rules else None
            if rule is None:
                return rules, False
            rules.append(rule)
            unclaimed = unclaimed & ~np.bitwise_or.reduce(self._claims(rule))
        return rules, True

    def apply(self, rules: list[PaintRule]) -> Array:
        cells = self._table.colors.copy()
        for rule in reversed(rules):
            for claimed, paint in zip(as_flags(self._claims(rule), cells.size), self._paints[rule.action], strict=True):
                cells[claimed] = paint[claimed]
        return cells

    def length(self, rules: list[PaintRule]) -> float:
        return float(
            sum(self._costs[rule.action] + self._conditions.costs[list(rule.conditions)].sum() for rule in rules)
        )

    def describe(self, rules: list[PaintRule]) -> str:
        def words(rule: PaintRule) -> str:
            where = " and ".join(self._conditions.words[index] for index in rule.conditions)
            return f"paint {self._names[rule.action]} {f'where {where}' if where else 'everywhere'}"

        opening = "in every orientation, " if self._paints.shape[1] > 1 else ""
        return opening + "; else ".join(map(words, rules)) if rules else "change nothing"

    def _claims(self, rule: PaintRule) -> Array:
        return np.asarray(
            np.bitwise_and.reduce([self._acts[rule.action], *self._conditions.bits[list(rule.conditions)]])
        )

    def _best_rule(self, unclaimed: Array, budget: Budget) -> PaintRule | None:
        good, bad = self._right & unclaimed & self._changed, ~self._right & self._acts & unclaimed
        hits, errors = (ones(bits).sum(1).astype(float) for bits in (good, bad))
        ceilings = np.log(hits + 1e-9) - PRICE * self._costs
        conditions = self._conditions.bits.reshape(len(self._conditions.bits), -1)
        best, choice = -10.0, None
        # An action is promising if it is right about many changes, and seldom wrong.
        promising = np.argsort(0.3 * np.log1p(errors / (hits + 1)) - ceilings, kind="stable")
        for action in promising[:_MOST_ACTIONS].tolist():
            if hits[action] and ceilings[action] > best:
                if not budget.spend(conditions.size // _WORDS_PER_NODE):
                    return None
                price = PRICE * self._costs[action]
                cells = good[action].ravel(), bad[action].ravel()
                merit, found = best_conjunction(conditions, self._conditions.costs, *cells, best + price)
                if merit > best + price:
                    best, choice = merit - price, PaintRule(action, tuple(found[found >= 0].tolist()))
        return choice


def _rule_lists(table: CellTable, budget: Budget) -> Iterator[Guess]:
    """Lists can fit almost anything, so each is learnt again without each demo, and trusted as far as it holds."""
    if budget.exhausted:
        return
    learner, shown, demos = RuleLearner(table), table.wanted >= 0, len(table.puzzle.outputs)
    rules, complete = learner.learn(shown, budget)
    # The first rules are the best supported, and may be a draft for a second step.
    for count in range(1, min(len(rules) + (not complete), 4)):
        first = rules[:count]
        yield Guess(learner.describe(first), 2 + learner.length(first), table.grids(learner.apply(first)))
    if not complete:
        return
    lists, folds, predicted = [rules], min(demos, _MOST_FOLDS), 0
    for fold in range(folds if demos > 1 else 0):
        held_out = shown & (table.grid_of_cell % folds == fold)
        other, complete = learner.learn(shown & ~held_out, budget, len(rules) + 1)
        if complete and (learner.apply(other) == table.wanted)[shown].all():
            predicted += 1
            lists.append(other)
    doubted = 1 - predicted / folds
    for each in lists:
        cost = 2 + learner.length(each) * (0.45 + 0.55 * doubted) + 3 * doubted
        yield Guess(learner.describe(each), cost, table.grids(learner.apply(each)))


# A rule's conditions: a short conjunction that holds on many good cells and on no bad one

LONGEST, _BEAM = 4, 6
# A rule's merit is the logarithm of the cells that it explains, less this much for each unit of its length.
PRICE = 0.45


@kernel("Tuple((f8, i8[::1]))(i8[:,::1], f8[::1], i8[::1], i8[::1], f8)")
def best_conjunction(conditions: Array, costs: Array, good: Array, bad: Array, to_beat: float) -> tuple[float, Array]:
    """A beam search. Gives the merit, which is `to_beat` if it found no better, and the conditions, padded with -1."""
    words = len(good)
    # A row of a beam has the conditions so far, and a row of its scores has their promise and their cost.
    beam, scores = np.full((_BEAM, LONGEST), -1, np.int64), np.zeros((_BEAM, 2), np.float64)
    best, merit, entries = np.full(LONGEST, -1, np.int64), to_beat, 1
    still_good, still_bad = np.zeros(words, np.int64), np.zeros(words, np.int64)
    all_good = all_bad = 0
    for word in range(words):
        all_good, all_bad = all_good + count_ones(good[word]), all_bad + count_ones(bad[word])
    if not all_bad:
        return max(np.log(all_good), to_beat), best
    base = np.log(all_good / (all_good + all_bad))
    for depth in range(LONGEST):
        next_beam, next_scores = np.full((_BEAM, LONGEST), -1, np.int64), np.zeros((_BEAM, 2), np.float64)
        weakest = 0
        for entry in range(entries):
            bad_before = 0
            for word in range(words):
                holds = -1
                for step in range(depth):
                    holds &= conditions[beam[entry, step], word]
                still_good[word], still_bad[word] = good[word] & holds, bad[word] & holds
                bad_before += count_ones(still_bad[word])
            for index in range(len(conditions)):
                condition, cost, hits, errors = conditions[index], scores[entry, 1] + costs[index], 0, 0
                for word in range(words):
                    hits += count_ones(condition[word] & still_good[word])
                if not hits or np.log(hits) - PRICE * cost <= merit:
                    continue
                for word in range(words):
                    errors += count_ones(condition[word] & still_bad[word])
                if not errors:
                    merit = np.log(hits) - PRICE * cost
                    for step in range(LONGEST):
                        best[step] = index if step == depth else beam[entry, step]
                    continue
                promise = hits * (np.log(hits / (hits + errors)) - base) * (1 - 0.08 * cost)
                if errors == bad_before or promise <= next_scores[weakest, 0]:
                    continue
                repeated = False
                for other in range(_BEAM):
                    repeated |= abs(next_scores[other, 0] - promise) < 1e-9
                if not repeated:
                    next_scores[weakest, 0], next_scores[weakest, 1] = promise, cost
                    for step in range(LONGEST):
                        next_beam[weakest, step] = index if step == depth else beam[entry, step]
                    for other in range(_BEAM):
                        if next_scores[other, 0] < next_scores[weakest, 0]:
                            weakest = other
        # Rows fill from the first, since the weakest is always the first that is empty.
        beam, scores, entries = next_beam, next_scores, 0
        while entries < _BEAM and scores[entries, 0] > 0:
            entries += 1
    return merit, best


# Tables from a cell's colour and one or two features to what becomes of it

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


def _lookup_tables(table: CellTable, budget: Budget) -> Iterator[Guess]:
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
