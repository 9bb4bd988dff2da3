"""A rule as equations that can be run on numbers or arrays, and how a rule is drawn."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache, cached_property, lru_cache
from typing import Any, TypeAlias

import numpy as np

from causalarc.errors import WorldError
from causalarc.grids.checks import Array
from causalarc.scms.circuit.formulas import CELL, Formula, Term, bare, normal, parsed, renamed, value_of, written
from causalarc.scms.circuit.levels import ROWS, Tier
from causalarc.scms.keyed import Pick, key_of

# Each cell's value: a number, or an array with one for each of many cases.
Values: TypeAlias = Mapping[str, Any]
MOST_LISTED = 7  # up to this many hidden values, all their combinations are listed
UNSET = -1
_TEST_ONE_IN = 4
_MOST_RULES = 10_000


@cache
def combinations_of(count: int) -> Array:
    """Every way to give values to so many cells, as (cells, ways). The first cell is the highest digit."""
    ways = np.indices((3,) * count, np.int8).reshape(count, 3**count)
    ways.setflags(write=False)
    return ways


def number_of(digits: Iterable[Any]) -> Any:
    """The place of some values in `combinations_of`."""
    number: Any = np.int64(0)
    for digit in digits:
        number = 3 * number + digit
    return number


def ruled_cells(tier: Tier) -> tuple[str, ...]:
    """The cells that have a formula of their own in the rule."""
    return (*tier.gauges, *tier.mediators) if tier.shown else tier.outputs


class Wiring:
    """One rule. With shown equations, an output cell has its gauge's formula, with mediators for hidden values."""

    def __init__(self, tier: Tier, formulas: Mapping[str, Formula]) -> None:
        self.tier, self.formulas = tier, formulas

    @classmethod
    def of(cls, tier: Tier, rule: Mapping[str, Any]) -> "Wiring":
        return cls(tier, {cell: parsed(rule[f"{cell}_rule"]) for cell in ruled_cells(tier)})

    def rule(self) -> dict[str, str]:
        return {f"{cell}_rule": written(formula) for cell, formula in self.formulas.items()}

    @cached_property
    def equations(self) -> dict[str, Formula]:
        """The whole formula of each mediator and output cell, causes first."""
        tier, formulas = self.tier, self.formulas
        own = {cell: formulas[cell] for cell in tier.mediators or tier.outputs}
        own |= {cell: (*formulas[cell], bare(hidden)) for cell, hidden in tier.noise.items()}
        if tier.shown:
            mediators = dict(zip(tier.hidden, tier.mediators, strict=True))
            own |= {y: renamed(formulas[g], mediators) for y, g in zip(tier.outputs, tier.gauges, strict=True)}
        return own

    def run(self, given: Values, forced: Values | None = None) -> dict[str, Any]:
        """`given` holds the inputs and hidden values. In an array of forced values, UNSET leaves that case alone."""
        values = dict(given)
        for cell, formula in self.equations.items():
            value = value_of(formula, values)
            if forced and (new := forced.get(cell)) is not None:
                value = new if isinstance(new, int) else np.where(new == UNSET, value, new).astype(np.int8)
            values[cell] = value
        return values

    def gauges(self, hidden: Values) -> tuple[Any, ...]:
        shown = self.tier.shown
        return tuple(value_of(self.formulas[g], hidden) if shown else hidden[g] for g in self.tier.gauges)

    @property
    def decodable(self) -> Array:
        """For each combination of the hidden values, whether no other gives the same gauges."""
        return _decodable(self.tier, tuple(self.formulas[gauge] for gauge in self.tier.gauges))


@lru_cache(maxsize=1024)
def _decodable(tier: Tier, formulas: tuple[Formula, ...]) -> Array:
    hidden = dict(zip(tier.hidden, combinations_of(tier.unknowns), strict=True))
    readings = number_of(value_of(formula, hidden) for formula in formulas)
    alone: Array = np.bincount(readings)[readings] == 1
    return alone


def draw_wiring(tier: Tier, key: int, split: str | None) -> Wiring:
    pick = Pick(key)
    for _ in range(_MOST_RULES):
        wiring = Wiring(tier, _scrambling(tier, pick) if tier.shown else _chained(tier, pick))
        if split and split != split_of(wiring):
            continue
        # The prompt prints such a rule, so rejecting one hides nothing and tells nothing.
        if not 0 < tier.unknowns <= MOST_LISTED or wiring.decodable.mean() >= 0.5:
            return wiring
    raise WorldError("circuit: no rule was found")


def split_of(wiring: Wiring) -> str:
    """Rules that differ only in spelling, or in which cell of a column they read, fall on one side.

    So knowing the side does not help to tell apart the rules that look alike at L1.
    """
    tier = wiring.tier
    columns = {} if tier.shown else dict(zip(tier.inputs, tier.signals * len(ROWS), strict=True))
    shape = [written(normal(renamed(formula, columns))) for formula in wiring.formulas.values()]
    return "train" if key_of("circuit", shape) % _TEST_ONE_IN else "test"


def _reads(tier: Tier) -> int:
    return sum(1 if kinds == (CELL,) else 2 for kinds in tier.form)


def _formula(kinds: Iterable[str], cells: Sequence[str]) -> Formula:
    left = iter(cells)
    return tuple(bare(next(left)) if kind == CELL else Term(kind, next(left), next(left)) for kind in kinds)


def _chained(tier: Tier, pick: Pick) -> dict[str, Formula]:
    """Each output cell reads an input last, and no column twice.

    Each cell that a question may set is read by a later one, in a gate with an input, so that its effect can pass.
    Which cell of a column is read is drawn afresh each time, so that nothing else in the rule tells of it.
    """
    reads, columns = _reads(tier), [str(column) for column in range(tier.width)]
    passed_on: dict[str, str] = {}
    for place in reversed(range(len(tier.settable))):
        passed_on[pick.one([cell for cell in tier.outputs[place + 1 :] if cell not in passed_on])] = tier.outputs[place]
    # A max, a min or a product can swallow the input that a late cell reads last. Beside an input from a column of its
    # own, each such gate can be made to let it through.
    late = tier.outputs[-tier.late :] if reads == 4 else ()
    beside = dict(zip(late, pick.several(columns, len(late)), strict=True))
    formulas = {}
    for place, cell in enumerate(tier.outputs):
        end = [beside[cell]] if cell in beside else []
        last, partner = pick.several([column for column in columns if column not in end], 2)
        end.append(last)
        own = [passed_on[cell], partner][: reads - 1] if cell in passed_on else []
        while len(own) + len(end) < reads:
            source = pick.one([*columns * len(ROWS), *tier.outputs[:place]])
            own += [source] * (source not in own + end)
        cells = [pick.one(ROWS) + source if source in columns else source for source in own + end]
        formulas[cell] = _formula([pick.one(kinds) for kinds in tier.form], cells)
    return formulas


def _scrambling(tier: Tier, pick: Pick) -> dict[str, Formula]:
    """Half of each gauge's hidden values are dealt from a deck, so that none is left out. The rest fall freely."""
    reads = _reads(tier)
    # Sums are what a proof finds hardest, so they come half as often as each other gate.
    choices = [[kind for kind in kinds for _ in range(1 if kind == "sum" else 2)] for kinds in tier.form]
    deck: list[str] = []
    formulas = {}
    for gauge in tier.gauges:
        own: list[str] = []
        while len(own) < reads:
            deck = deck or pick.several(tier.hidden, tier.unknowns)
            source = deck.pop() if 2 * len(own) < reads else pick.one(tier.hidden)
            own += [source] * (source not in own)
        formulas[gauge] = _formula([pick.one(kinds) for kinds in choices], pick.several(own, reads))
    return formulas | {mediator: (bare(pick.one(tier.inputs)),) for mediator in tier.mediators}
