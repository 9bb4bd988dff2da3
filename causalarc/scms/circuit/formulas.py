"""A cell's mechanism: a sum of terms modulo 3, each a cell or a gate of two. A rule holds it as text."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property, lru_cache
from itertools import product
from math import prod
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from causalarc.errors import WorldError, brief
from causalarc.grids.checks import Array
from causalarc.scms.domains import Domain, Finite
from causalarc.scms.keyed import Rng

VALUES = (0, 1, 2)
CELL = "cell"  # the kind of a term that is one cell as it stands
# Each takes numbers or arrays. numpy's own functions would make a number one of its slow scalars.
GATES: dict[str, Callable[[Any, Any], Any]] = {
    CELL: lambda a, _: a,
    "sum": lambda a, b: a + b,
    "product": lambda a, b: a * b,
    "max": lambda a, b: max(a, b) if type(a) is type(b) is int else np.maximum(a, b),
    "min": lambda a, b: min(a, b) if type(a) is type(b) is int else np.minimum(a, b),
}
KINDS = tuple(GATES)
TABLES = np.array([[[gate(a, b) % 3 for b in VALUES] for a in VALUES] for gate in GATES.values()], np.int8)
_SPELLINGS = {CELL: "{0}", "sum": "({0}+{1})", "product": "{0}*{1}", "max": "max({0},{1})", "min": "min({0},{1})"}
_NAME = re.compile(r"[a-z][0-9]+")
_KIND_SPELT = {spelling.format("_", "_"): kind for kind, spelling in _SPELLINGS.items()}
_MOST_MEMBERS = 100_000


class Term(NamedTuple):
    """A term of the kind CELL names its cell twice."""

    kind: str
    first: str
    second: str


Formula: TypeAlias = tuple[Term, ...]
# The kinds that each term of a formula may have.
Form: TypeAlias = tuple[tuple[str, ...], ...]


def bare(cell: str) -> Term:
    return Term(CELL, cell, cell)


def value_of(formula: Formula, values: Mapping[str, Any]) -> Any:
    total: Any = None
    for kind, first, second in formula:
        term = GATES[kind](values[first], values[second])
        total = term if total is None else total + term
    return total % 3 if type(total) is int else total - total // 3 * 3  # numpy's % is many times slower


def cells_of(formula: Formula) -> list[str]:
    return list(dict.fromkeys(cell for term in formula for cell in term[1:]))


def renamed(formula: Formula, names: Mapping[str, str]) -> Formula:
    return tuple(Term(kind, names.get(first, first), names.get(second, second)) for kind, first, second in formula)


def normal(formula: Iterable[Term]) -> Formula:
    """One spelling for all that differ only in order, or in how sums are bracketed."""
    terms: list[Term] = []
    for kind, first, second in formula:
        terms += [bare(first), bare(second)] if kind == "sum" else [Term(kind, *sorted((first, second)))]
    return tuple(sorted(terms))


def written(formula: Formula) -> str:
    return " + ".join([_SPELLINGS[kind].format(first, second) for kind, first, second in formula])


@lru_cache(maxsize=65_536)
def parsed(text: str) -> Formula:
    terms = []
    for part in text.split(" + "):
        kind, cells = _KIND_SPELT.get(_NAME.sub("_", part)), _NAME.findall(part)
        if kind is None or len(cells) != 1 + (kind != CELL):
            raise WorldError(f"{brief(text)} is not a formula such as 'max(a0,b1) + c2'")
        terms.append(Term(kind, cells[0], cells[-1]))
    return tuple(terms)


def terms_over(cells: Sequence[str], kinds: Sequence[str]) -> list[Term]:
    """Every term of these kinds. Those that need only the first few cells come first."""
    return [
        Term(kind, first, second)
        for place, second in enumerate(cells)
        for kind in kinds
        for first in ([second] if kind == CELL else cells[:place])
    ]


class Formulas(Finite):
    """The domain of a rule variable: every formula of one form over some cells."""

    def __init__(self, form: Form, cells: Sequence[str]) -> None:
        self.form, self.cells = form, tuple(cells)
        self._places = {cell: place for place, cell in enumerate(cells)}

    @cached_property
    def _terms(self) -> list[list[Term]]:
        return [terms_over(self.cells, kinds) for kinds in self.form]

    @property
    def size(self) -> int:
        return prod(map(len, self._terms))

    @property
    def element(self) -> Domain:
        return Domain()

    def members(self) -> tuple[Array, Array]:
        if self.size > _MOST_MEMBERS:
            raise WorldError(f"its {self.size:,} formulas are too many to list")
        return np.array(list(map(written, product(*self._terms)))), np.full(self.size, 1 / self.size)

    def draw(self, rng: Rng, shape: tuple[int, ...] = ()) -> Array:
        drawn = [[terms[k] for k in rng.integers(0, len(terms) - 1, shape).ravel()] for terms in self._terms]
        return np.array(list(map(written, zip(*drawn, strict=True)))).reshape(len(rng), *shape)

    def check(self, value: Any) -> None:
        formula = parsed(str(value))
        if len(formula) != len(self.form) or not all(map(self._allows, self.form, formula)):
            form = " plus ".join("/".join(kinds) for kinds in self.form)
            raise WorldError(f"{brief(value)} is not {form} of cells from {self.cells[0]} to {self.cells[-1]}")

    def _allows(self, kinds: tuple[str, ...], term: Term) -> bool:
        known = term.first in self._places and term.second in self._places
        return known and term.kind in kinds and (term.kind == CELL or term.first != term.second)

    def terms(self, texts: Array, cells: Sequence[Array]) -> Array:
        """The value of each term, as (terms, units), where each unit has its own formula and its own cells."""
        starts = np.r_[True, texts[1:] != texts[:-1]]  # units of one rule come in runs
        places = self._places
        wiring = [[(KINDS.index(k), places[a], places[b]) for k, a, b in parsed(t)] for t in texts[starts].tolist()]
        kinds, firsts, seconds = np.array(wiring)[starts.cumsum() - 1].T
        stacked, units = np.array(cells), np.arange(len(texts))
        values: Array = TABLES[kinds, stacked[firsts, units], stacked[seconds, units]]
        return values
