"""What the ladder's worlds share: the layout of their pictures, and a lever among three look-alikes.

An input has three bands: causes at the top, a field with one stone, and a gauge at the bottom, which may be
covered in grey. The output is the field, with a figure where the stone lies.
"""

from typing import Any, ClassVar

import numpy as np
from pydantic import Field

from causalarc.grids.colors import GREY
from causalarc.scms import Array, Change, Choice, Mask, Rng, Set, Switch, Vector, WorldOptions, exogenous, mechanism
from causalarc.scms.certified import CertifiedSCM
from causalarc.scms.phrases import Phrase, counted_from

BLUE, RED, GREEN, YELLOW, SPECK = 1, 2, 3, 4, 9
LAMP_COLORS, STONE_COLORS = (BLUE, RED, GREEN), (6, 7, 8)
LEVELS = (1, 2, 3)
COVERED = 0  # what a gauge reads when it is covered

# The last four are rivals: what else a careful reader might take for the cause.
LEVER = Choice(("first", "second", "third", "signal", "lowest", "median", "highest"), (1, 1, 1, 0, 0, 0, 0))


def select(name: Array, **options: Array) -> Array:
    """For each unit, its row of the option that it names; of the first option if it names none."""
    chosen = next(iter(options.values())).copy()
    for key, values in options.items():
        chosen[name == key] = values[name == key]
    return chosen


def pulled(lever: Array, signal: Array, first: Array, second: Array, third: Array) -> Array:
    """The value that a LEVER picks."""
    lowest, median, highest = np.sort([first, second, third], axis=0)
    ranked = {"lowest": lowest, "median": median, "highest": highest}
    return select(lever, first=first, second=second, third=third, signal=signal, **ranked)


def in_band(words: str) -> Phrase:
    """The label of one of the causes, which stand in a line from the left."""
    return Phrase(words + counted_from("left"))


def copy_of_signal(domain: Choice | Vector, label: str, *, visible: bool = True, entry: Any = "") -> Any:
    """A variable that follows the hidden signal unless it is set."""
    return mechanism(domain, label=label, entry=entry, visible=visible)(lambda _world, signal: signal)


def spaced(*cells: Array) -> Array:
    """Lamps, or columns of cells, side by side with gaps between them."""
    columns = np.stack([column.reshape(len(column), -1) for column in cells], axis=2)
    band = np.zeros((*columns.shape[:2], 2 * len(cells) - 1), np.int8)
    band[..., ::2] = columns
    return band


def piles(*heights: Array) -> Array:
    return spaced(*((np.arange(3, 0, -1) <= height[:, None]) * BLUE for height in heights))


def bar(length: Array, room: int = 3) -> Array:
    """A gauge: yellow as far as its reading, or grey all along if it is covered."""
    length = length[:, None, None]
    return np.where(length == COVERED, GREY, (np.arange(room) < length) * YELLOW)


def set_each(names: tuple[str, ...] | list[str], values: list[Any]) -> list[Change]:
    return [Set(variable=name, value=value) for name, value in zip(names, values, strict=True)]


class LadderLayout(CertifiedSCM):
    """A subclass gives the causal model, and says how large its bands and its figure are."""

    abstract = True
    viewable = True
    single_rule = True
    task_options: ClassVar = {"ceiling": 0.34}
    lab_budget: ClassVar[int | None] = None  # stated, to spare each run the time of measuring it
    band: ClassVar[int] = 1  # rows of causes
    gauge_rows: ClassVar[int] = 1
    figure: ClassVar[tuple[int, int]]  # its greatest height and width
    centred: ClassVar[bool] = False  # whether the stone is the figure's centre, or its top left cell

    class Options(WorldOptions):
        size: int = Field(7, ge=7, le=24, description="the side of the field")
        difficulty: float = Field(0, ge=0, le=1, description="how many specks clutter the field")

    covered = exogenous(Switch(0.35))

    def experiments(self) -> int | None:
        return self.lab_budget

    @exogenous(visible=True)
    def stone(self, rng: Rng) -> Array:
        """Its row, column and colour."""
        places = [rng.integers(0, self.size - side) + side // 2 * self.centred for side in self.figure]
        return np.column_stack([*places, rng.choice(STONE_COLORS)])

    @exogenous(Mask(), visible=True)
    def specks(self, rng: Rng) -> Array:
        return rng.chance(0.25 * self.options.difficulty, (self.size, self.size))

    def picture(self, causes: Array, gauge: Array, stone: Array, specks: Array) -> Array:
        top, units = self.band + 1, np.arange(len(stone))
        grid = np.zeros((len(units), top + self.size + 1 + self.gauge_rows, self.width), np.int8)
        grid[:, : self.band, : causes.shape[2]] = causes
        grid[:, top : top + self.size, : self.size] = specks * SPECK
        grid[units, top + stone[:, 0], stone[:, 1]] = stone[:, 2]
        grid[:, -self.gauge_rows :, : gauge.shape[2]] = gauge
        return grid

    def placed(self, figure: Array, stone: Array) -> Array:
        """The output. It has the size of the input, so that the figure is seen to be where the stone was."""
        rows, columns = (
            stone[:, k, None] + np.arange(side) - side // 2 * self.centred for k, side in enumerate(self.figure)
        )
        grid = np.zeros((len(stone), self.band + self.size + 2 + self.gauge_rows, self.width), np.int8)
        grid[np.arange(len(stone))[:, None, None], self.band + 1 + rows[..., None], columns[:, None]] = figure
        return grid

    @property
    def width(self) -> int:
        return self.size

    def read_stone(self, grid: Array) -> list[int]:
        field = grid[self.band + 1 : self.band + 1 + self.size]
        row, column = divmod(int(((field > 0) & (field != SPECK)).argmax()), field.shape[1])
        return [row, column, int(field[row, column])]

    def read_rest(self, grid: Array) -> dict[str, Any]:
        """The stone, and a gauge that is a bar."""
        return {"stone": self.read_stone(grid), "gauge": grid[-1].tolist().count(YELLOW)}

    def read_lamps(self, grid: Array, names: tuple[str, ...]) -> dict[str, Any]:
        return dict(zip(names, grid[0, ::2].tolist(), strict=False)) | self.read_rest(grid)

    def read_piles(self, grid: Array, names: tuple[str, ...]) -> dict[str, Any]:
        return dict(zip(names, (grid[:3, ::2] == BLUE).sum(0).tolist(), strict=False)) | self.read_rest(grid)


class Gauged(LadderLayout):
    """Its hidden noise is a strength from 1 to 3, which the gauge shows unless it is covered."""

    abstract = True

    strength = exogenous(Choice(LEVELS))

    @mechanism(Choice((COVERED, *LEVELS)), visible=True)
    def gauge(self, strength: Array, covered: Array) -> Array:
        return np.where(covered, COVERED, strength)
