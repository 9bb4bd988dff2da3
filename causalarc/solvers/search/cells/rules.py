"""Learns a list of rules, "where these conditions hold, paint this". A cell that no rule claims stays as it is.

Such lists can fit almost anything, so each is learnt again without each demo, and trusted as far as it predicts them.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from causalarc.grids.checks import Array
from causalarc.grids.colors import NAMES
from causalarc.solvers.search.budget import Budget
from causalarc.solvers.search.cells.conjunctions import PRICE, best_conjunction
from causalarc.solvers.search.cells.feature import Sort
from causalarc.solvers.search.cells.scans import NONE
from causalarc.solvers.search.cells.table import CellTable, as_bits, as_flags
from causalarc.solvers.search.puzzle import Guess

_MOST_RULES, _MOST_ACTIONS, _MOST_FOLDS = 10, 9, 4
_WORDS_PER_NODE = 600


@dataclass(frozen=True)
class Rule:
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

    def learn(self, cells: Array, budget: Budget, most_rules: int = _MOST_RULES) -> tuple[list[Rule], bool]:
        """Rules that make no error on these cells, and whether they explain all the changes there."""
        unclaimed, rules = as_bits(cells), list[Rule]()
        while (unclaimed & self._changed).any():
            rule = self._best_rule(unclaimed, budget) if len(rules) < most_rules else None
            if rule is None:
                return rules, False
            rules.append(rule)
            unclaimed = unclaimed & ~np.bitwise_or.reduce(self._claims(rule))
        return rules, True

    def apply(self, rules: list[Rule]) -> Array:
        cells = self._table.colors.copy()
        for rule in reversed(rules):
            for claimed, paint in zip(as_flags(self._claims(rule), cells.size), self._paints[rule.action], strict=True):
                cells[claimed] = paint[claimed]
        return cells

    def length(self, rules: list[Rule]) -> float:
        return float(
            sum(self._costs[rule.action] + self._conditions.costs[list(rule.conditions)].sum() for rule in rules)
        )

    def describe(self, rules: list[Rule]) -> str:
        def words(rule: Rule) -> str:
            where = " and ".join(self._conditions.words[index] for index in rule.conditions)
            return f"paint {self._names[rule.action]} {f'where {where}' if where else 'everywhere'}"

        opening = "in every orientation, " if self._paints.shape[1] > 1 else ""
        return opening + "; else ".join(map(words, rules)) if rules else "change nothing"

    def _claims(self, rule: Rule) -> Array:
        return np.asarray(
            np.bitwise_and.reduce([self._acts[rule.action], *self._conditions.bits[list(rule.conditions)]])
        )

    def _best_rule(self, unclaimed: Array, budget: Budget) -> Rule | None:
        good, bad = self._right & unclaimed & self._changed, ~self._right & self._acts & unclaimed
        hits, errors = (np.bitwise_count(bits.view(np.uint64)).sum((1, 2)).astype(float) for bits in (good, bad))
        ceilings = np.log(hits + 1e-9) - PRICE * self._costs
        conditions = self._conditions.bits.reshape(len(self._conditions.bits), -1)
        best, choice = -10.0, None
        # An action is promising if it is right about many changes, and seldom wrong.
        for action in np.argsort(0.3 * np.log1p(errors / (hits + 1)) - ceilings, kind="stable")[
            :_MOST_ACTIONS
        ].tolist():
            if hits[action] and ceilings[action] > best:
                if not budget.spend(conditions.size // _WORDS_PER_NODE):
                    return None
                price = PRICE * self._costs[action]
                cells = good[action].ravel(), bad[action].ravel()
                merit, found = best_conjunction(conditions, self._conditions.costs, *cells, best + price)
                if merit > best + price:
                    best, choice = merit - price, Rule(action, tuple(found[found >= 0].tolist()))
        return choice


def guesses(table: CellTable, budget: Budget) -> Iterator[Guess]:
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
