"""With hidden equations: finds the experiment whose output is expected to tell most about the formulas.

Given a rule and the hidden values, an output is certain. So what it tells is the doubt about it, which is the sum of
the doubts about each cell, given the cells before it. The search is an evolution of the settings.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from causalarc.grids.checks import Array
from causalarc.scms.circuit.cases import Sight
from causalarc.scms.circuit.fitting import Fits
from causalarc.scms.circuit.levels import ROWS
from causalarc.scms.circuit.wiring import UNSET
from causalarc.scms.inference.interface import NOTHING, Proposal, Reach
from causalarc.scms.keyed import Rng, subkeys

_FORMULAS = 48  # that stand for all those which fit a cell
_STORIES = 3  # rules under which the cells before a cell are worked out
_CANDIDATES, _PARENTS, _GENERATIONS = 64, 4, 5
_UNCOVERED = 0.5  # the chance that a new case shows its hidden values


class _Search(NamedTuple):
    fits: Fits
    formulas: list[tuple[Array, Array]]  # for each output cell, their first and second terms
    unit: Sequence[Sight]  # what was seen of the case; nothing, if it is new

    def worth(self, settings: Array, rng: Rng) -> Array:
        """The bits that each setting tells. A setting is a row: the inputs, then the cells that may be set."""
        fits, tier = self.fits, self.fits.tier
        rows, inputs = settings.repeat(_STORIES, 0).T, len(tier.inputs)
        cases = np.arange(rows.shape[1])
        cells = np.zeros((inputs + tier.cells, len(cases)), np.int8)
        cells[:inputs], bits = rows[:inputs], np.zeros(len(cases))
        guessed = rng.integers(0, 2, (tier.cells, _STORIES))[0]
        for place, (cell, chosen) in enumerate(zip(tier.outputs, self.formulas, strict=True)):
            values, weight = fits.values(cells, *chosen), 1.0
            if cell in tier.noise:
                # An earlier sight of the cell gives its hidden value away, under each formula.
                if seen := next((sight for sight in self.unit if cell not in sight.forced), None):
                    assert seen.outputs
                    then = fits.values(np.array([seen.inputs + seen.outputs], np.int8).T, *chosen)
                    values = (values - then + seen.outputs[place]) % 3
                else:
                    values, weight = (values + guessed[place, cases % _STORIES]) % 3, _UNCOVERED
            shares = np.stack([(values == value).mean(0) for value in range(3)])
            doubt = -weight * (shares * np.log2(np.maximum(shares, 1e-12))).sum(0)
            value = values[cases % _STORIES % len(values), cases]
            if place < len(tier.settable):
                free = rows[inputs + place] == UNSET
                value, doubt = np.where(free, value, rows[inputs + place]), doubt * free
            cells[inputs + place] = value
            bits += doubt
        told: Array = bits.reshape(-1, _STORIES).mean(1).round(9)
        return told

    def evolved(self, rng: Rng) -> tuple[float, Array]:
        tier = self.fits.tier
        shape = (_CANDIDATES, len(tier.inputs) + len(tier.settable))

        def fresh() -> Array:
            settings: Array = rng.integers(0, 2, shape)[0].astype(np.int8)
            alone = rng.uniform(shape)[0] > rng.uniform((_CANDIDATES, 1))[0] / 2
            settings[alone & (np.arange(shape[1]) >= len(tier.inputs))] = UNSET
            return settings

        settings = fresh()
        for _ in range(_GENERATIONS):
            told = self.worth(settings, rng)
            order = np.argsort(-told, kind="stable")[:_PARENTS]
            best = float(told[order[0]]), settings[order[0]]
            changed = rng.chance(3 / shape[1] if best[0] else 1.0, shape)[0]
            changed[:_PARENTS] = False
            settings = np.where(changed, fresh(), settings[np.resize(order, _CANDIDATES)])
        return best


@lru_cache(maxsize=24)
def best_experiment(fits: Fits, reach: Reach) -> Proposal | None:
    tier, rng = fits.tier, Rng(subkeys(0, sum(map(len, fits.units))))
    if not fits.unknown_bits():
        return None
    formulas = [_some_formulas(fits, place, rng) for place in range(tier.cells)]
    if reach == "L1":
        signals = np.tile(rng.integers(0, 2, (4 * _CANDIDATES, tier.width))[0], len(ROWS))
        alone = np.pad(signals, ((0, 0), (0, len(tier.settable))), constant_values=UNSET).astype(np.int8)
        bits = float(_Search(fits, formulas, ()).worth(alone, rng).mean())
        return Proposal(None, {}, bits) if bits > NOTHING else None
    # A case that was seen hides nothing that matters, so it is never worse than a new one.
    unit = 0 if reach == "L3" and fits.units else None
    bits, setting = _Search(fits, formulas, () if unit is None else fits.units[unit]).evolved(rng)
    do = dict(zip(tier.inputs + tier.settable, setting.tolist(), strict=True))
    return (
        Proposal(unit, {cell: value for cell, value in do.items() if value != UNSET}, bits) if bits > NOTHING else None
    )


def _some_formulas(fits: Fits, place: int, rng: Rng) -> tuple[Array, Array]:
    """All that fit the cell, in a random order; or where they are many, a sample."""
    matches = fits.matches(place)
    ends = np.cumsum([len(firsts) * len(seconds) for firsts, seconds in matches])
    count = int(ends[-1])
    numbers = rng.distinct(range(count), count) if count <= _FORMULAS else rng.integers(0, count - 1, _FORMULAS)
    pairs = []
    for number, k in zip(numbers[0].tolist(), np.searchsorted(ends, numbers[0], "right").tolist(), strict=True):
        first, second = divmod(int(ends[k]) - 1 - number, len(matches[k].seconds))
        pairs.append((matches[k].firsts[first], matches[k].seconds[second]))
    firsts, seconds = np.array(pairs).T
    return firsts, seconds
