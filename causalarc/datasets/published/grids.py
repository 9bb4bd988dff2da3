"""What the two kinds of published CausalARC file share: grids that break ARC's limits, and broad interventions."""

from collections import Counter
from typing import Any

from causalarc.datasets.cells import round_whole_numbers
from causalarc.errors import InputError
from causalarc.grids.checks import MAX_SIDE, Grid, grid_fault
from causalarc.tasks.published import wide_fault

# The published labels are free text that can be wrong, or give the rule away, so prompts get these instead.
_DESCRIPTIONS = {
    "hard": "Some cells were set to a fixed colour.",
    "recolour": "One colour was changed to another.",
    "geometric": "The input was mirrored or turned.",
    "soft": "The way in which part of the input is made was changed.",
    "unknown": "Some part of the process was changed.",
}
LIMITS_NOTE = (
    "Grids are as published, even with values above 9 or a side over 30, and an attempt equal to its answer is right."
)


def intervention(kind: str) -> dict[str, Any]:
    """No variable is named in the data, so there are no changes to record."""
    return {"do": {"description": _DESCRIPTIONS[kind]}, "kind": kind}


class Inspector:
    """Checks one task's grids, and counts the faults that are tolerated."""

    def __init__(self) -> None:
        self._faults: Counter[str] = Counter()

    def grid(self, value: Any, where: str) -> Grid:
        if grid_fault(value) and round_whole_numbers(value):
            self._faults["floats"] += 1
        if grid_fault(value):
            if fault := wide_fault(value):
                raise InputError(f"{where}: {fault}")
            self._faults["values above 9"] += max(map(max, value)) > 9
            self._faults[f"a side over {MAX_SIDE}"] += max(len(value), len(value[0])) > MAX_SIDE
        grid: Grid = value
        return grid

    def pair(self, value: Any, where: str) -> dict[str, Any]:
        if not isinstance(value, dict) or not {"input", "output"} <= value.keys():
            raise InputError(f"{where}: a pair is an object with the keys input and output")
        return {side: self.grid(value[side], f"{where}.{side}") for side in ("input", "output")}

    def notices(self, place: str, others: list[str]) -> tuple[str, ...]:
        faults = [f"{n} grid{'s' * (n > 1)} with {fault}" for fault, n in (+self._faults).items()] + others
        return (f"{place}: as published, it has {'; '.join(faults)}.",) if faults else ()
