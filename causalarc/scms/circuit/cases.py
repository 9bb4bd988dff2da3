"""Between grids and interventions, and the values of cells. Inference learns nothing but what is read here."""

from collections.abc import Sequence
from functools import cache
from itertools import chain, permutations, product
from typing import NamedTuple, TypeAlias

import numpy as np

from causalarc.errors import WorldError
from causalarc.grids.checks import Array, Grid
from causalarc.grids.colors import GREY
from causalarc.scms.changes import Set
from causalarc.scms.circuit.formulas import VALUES
from causalarc.scms.circuit.levels import ROWS, Tier
from causalarc.scms.inference.decoding import Decoder, Setting
from causalarc.scms.inference.interface import FrozenGrid, Observation, Unit
from causalarc.scms.interventions import Intervention
from causalarc.scms.keyed import Pick
from causalarc.scms.model import SCM

Digits: TypeAlias = tuple[int, ...]
_VALUES = frozenset(VALUES)
_COLUMNS, _DIFFERING = list(product(VALUES, repeat=len(ROWS))), list(permutations(VALUES))


class Sight(NamedTuple):
    """What is seen of a unit under one intervention. `forced` leaves out the inputs, which are seen anyway."""

    inputs: Digits
    gauges: Digits | None
    forced: dict[str, int]
    outputs: Digits | None


def _flat(grid: Grid | Array, height: int, width: int) -> Digits:
    rows = grid if isinstance(grid, list | tuple) else grid.tolist()
    if len(rows) != height or set(map(len, rows)) != {width}:
        raise WorldError(f"circuit: at this level, a grid in its place has {height} rows of {width} cells")
    return tuple(chain.from_iterable(rows))


def sight_of(tier: Tier, seen: Observation) -> Sight:
    cells = _flat(seen.input, len(ROWS) + len(tier.gauges) // tier.width, tier.width)
    inputs, gauges = cells[: len(tier.inputs)], cells[len(tier.inputs) :]
    covered = set(gauges) == {GREY}
    outputs = None if seen.output is None else _flat(seen.output, tier.cells // tier.output_width, tier.output_width)
    if not _VALUES.issuperset(chain(inputs, () if covered else gauges, outputs or ())):
        raise WorldError("circuit: a grid holds a colour that no value of its cell draws")
    forced, supported = {}, _supported(tier)
    for change in seen.do.changes if seen.do else ():
        name = change.variable
        plain = type(change) is Set and change.where is None and change.value in VALUES
        if not plain or name not in supported:
            raise WorldError(f"circuit: inference knows only inputs, mediators and outputs set to a value, not {name}")
        if name[0] not in ROWS:
            forced[name] = int(change.value)  # type: ignore[union-attr, arg-type]
    return Sight(inputs, None if covered else gauges, forced, outputs)


@cache
def _supported(tier: Tier) -> frozenset[str]:
    return frozenset((*tier.inputs, *tier.mediators, *tier.outputs))


def sights_of(tier: Tier, unit: Unit) -> list[Sight]:
    return [sight_of(tier, seen) for seen in unit]


def output_grid(tier: Tier, outputs: Sequence[int]) -> FrozenGrid:
    width = tier.output_width
    return tuple(tuple(outputs[start : start + width]) for start in range(0, tier.cells, width))


class OutputCells(Decoder):
    """Each cell of an output is a variable, so nothing need be searched for."""

    def __init__(self, world: SCM, tier: Tier) -> None:
        super().__init__(world, "output", {}, dict.fromkeys(tier.outputs, np.array(VALUES)))
        self.shape = tier.cells // tier.output_width, tier.output_width

    def read(self, grid: Grid | Array) -> list[Setting]:
        cells = tuple(np.ravel(grid).tolist())
        return [cells] if np.shape(grid) == self.shape and _VALUES.issuperset(cells) else []


@cache
def _setting(name: str, value: int) -> Set:
    return Set(variable=name, value=value)


def setting(tier: Tier, inputs: Digits, forced: dict[str, int]) -> Intervention:
    """Every input is set, and perhaps some cells that the input does not draw."""
    changes = (*map(_setting, tier.inputs, inputs), *map(_setting, forced, forced.values()))
    return Intervention.model_construct(changes=changes)


def _inputs(tier: Tier, pick: Pick, columns: Sequence[Digits]) -> Digits:
    return tuple(chain.from_iterable(zip(*[pick.one(columns) for _ in range(tier.width)], strict=True)))


def any_inputs(tier: Tier, pick: Pick) -> Digits:
    return _inputs(tier, pick, _COLUMNS)


def differing_inputs(tier: Tier, pick: Pick) -> Digits:
    """No two cells of a column agree, so it matters which of them a formula reads."""
    return _inputs(tier, pick, _DIFFERING)


def some_cells(tier: Tier, pick: Pick, count: int) -> list[str]:
    places = sorted(pick.several(range(len(tier.settable)), count))
    return [tier.settable[place] for place in places]
