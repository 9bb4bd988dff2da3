"""The worlds row-beams and column-beams. Each is the transpose of the other."""

from dataclasses import replace
from typing import ClassVar, Literal

import numpy as np
from pydantic import Field

from causalarc.scms import (
    INKS,
    SCM,
    Arrangement,
    Array,
    Box,
    Change,
    Choice,
    Color,
    Entry,
    Lines,
    Mask,
    Pick,
    Rng,
    Set,
    WorldOptions,
    evidence,
    exogenous,
    mechanism,
    offer,
    offers,
    rule,
)
from causalarc.scms.phrases import Phrase

_SPECKLE, _MARKER, _HIT = range(3)


class Beams(SCM):
    """A subclass says along which lines the beams run."""

    abstract = True
    theme = "extension"
    viewable = True
    lines: ClassVar[Literal["rows", "columns"]]

    colors = rule(
        Arrangement(Color(INKS), 3),
        entry=("the colour of the speckles", "the colour of the markers", "the colour of a speckle that is hit"),
    )
    period = exogenous(Choice((3, 4, 5)), label="the spacing of the markers", visible=True)

    def _as_rows(self, grids: Array) -> Array:
        return grids if self.lines == "rows" else grids.swapaxes(1, 2)

    def _start(self, line: int) -> Box:
        return Box(row=line, column=0) if self.lines == "rows" else Box(row=0, column=line)

    @exogenous(Mask(), visible=True)
    def speckles(self, rng: Rng) -> Array:
        return rng.chance(self.dial(0.12, 0.25, 0.5), (self.size, self.size))

    @mechanism
    def input(self, speckles: Array, period: Array, colors: Array) -> Array:
        grid = speckles * colors[:, _SPECKLE, None, None]
        marked = np.arange(self.size) % period[:, None] == 0
        np.copyto(self._as_rows(grid)[:, :, 0], colors[:, _MARKER, None], where=marked)
        return grid

    @mechanism(Mask())
    def beams(self, input: Array, colors: Array) -> Array:
        return self._as_rows(input)[:, :, 0] == colors[:, _MARKER, None]

    @mechanism
    def output(self, input: Array, beams: Array, colors: Array) -> Array:
        speckle, marker, hit = colors.T[..., None, None]
        rows = self._as_rows(input)
        lit = np.where(rows == speckle, hit, np.where(rows == 0, marker, rows))
        return self._as_rows(np.where(beams[..., None], lit, rows))

    @evidence
    def a_beam_hits_and_misses(self, input: Array, output: Array, colors: Array) -> Array:
        changed = input != output
        return (changed & (input == 0)).any((1, 2)) & (changed & (input > 0)).any((1, 2))

    @offer(paper=2)
    def fill_marked_lines(self, pick: Pick, beams: list[bool], colors: list[int]) -> Change:
        marked = Lines(region=self.lines, indices=tuple(_where(beams, True)), skip=1)
        return Set(variable="input", where=marked, value=pick.one((0, colors[_SPECKLE])))

    @offer(paper=2)
    def fill_unmarked_line(self, pick: Pick, beams: list[bool], colors: list[int]) -> Change:
        line = Lines(region=self.lines, indices=(pick.one(_where(beams, False)),))
        return Set(variable="input", where=line, value=pick.one((0, colors[_SPECKLE])))

    @offer(paper=3)
    def recolor_speckles(self, pick: Pick, colors: list[int]) -> Change:
        return offers.replace_entry(pick, "colors", colors, _SPECKLE, INKS)

    @offer
    def add_marker(self, pick: Pick, beams: list[bool], colors: list[int]) -> Change:
        return Set(variable="input", where=self._start(pick.one(_where(beams, False))), value=colors[_MARKER])

    @offer
    def remove_marker(self, pick: Pick, beams: list[bool]) -> Change:
        return Set(variable="input", where=self._start(pick.one(_where(beams, True))), value=0)

    @offer
    def respace_markers(self, pick: Pick) -> Change:
        return Set(variable="period", value=pick.between(3, 5))

    @offer
    def switch_off_beam(self, pick: Pick, beams: list[bool]) -> Change:
        return Set(variable="beams", where=Entry(position=pick.one(_where(beams, True))), value=False)


def _where(beams: list[bool], state: bool) -> list[int]:
    return [line for line, on in enumerate(beams) if on == state]


class RowBeams(Beams):
    """A marker in the first column paints its row, and the speckles in that row take a third colour."""

    paper_id = "fwpq"
    lines = "rows"

    class Options(WorldOptions):
        size: int = Field(8, ge=4, le=30, description="the side of the input")
        difficulty: float = Field(0.5, ge=0, le=1, description="how many speckles there are")

    beams = replace(Beams.beams, entry=Phrase("the beam from the marker in <row {index}>"))


class ColumnBeams(Beams):
    """A marker in the top row paints its column, and the speckles in that column take a third colour."""

    paper_id = "ig1o"
    lines = "columns"

    class Options(WorldOptions):
        size: int = Field(10, ge=4, le=30, description="the side of the input")
        difficulty: float = Field(0.5, ge=0, le=1, description="how many speckles there are")

    beams = replace(Beams.beams, entry=Phrase("the beam from the marker in <column {index}>"))
