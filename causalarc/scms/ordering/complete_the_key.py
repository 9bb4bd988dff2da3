import numpy as np
from pydantic import Field

from causalarc.grids.batch import look_up
from causalarc.scms import (
    INKS,
    Arrangement,
    Array,
    Change,
    Color,
    Move,
    Pick,
    Picture,
    Rng,
    WorldOptions,
    evidence,
    exogenous,
    factual_requirement,
    mechanism,
    offer,
    offers,
)
from causalarc.scms.ordering.staged import Staged
from causalarc.scms.phrases import Phrase, counted_from

_KEY = 3


class CompleteTheKey(Staged):
    """Each seed grows into the key from the last row, keeping its place; cells past an edge are dropped."""

    paper_id = "ye7g"

    class Options(WorldOptions):
        size: int = Field(15, ge=5, le=30, description="the side of the input")
        difficulty: float = Field(0.5, ge=0, le=1, description="how many rows have a seed, and how many at an edge")

    key = exogenous(
        Arrangement(Color(INKS), _KEY),
        entry=Phrase("the {ordinal} colour of the key" + counted_from("left")),
        visible=True,
    )

    @exogenous(visible=True)
    def seeds(self, rng: Rng) -> Array:
        """For each cell, 0 or which of the key's colours it has, by rank."""
        rows, last = self.size - 2, self.size - 1
        at_edge = rng.chance(self.dial(0, 0, 0.5), rows)
        column = np.where(at_edge, rng.choice((0, last), rows), rng.integers(0, last, rows))
        rank = rng.integers(1, _KEY, rows) * rng.chance(self.dial(0.4, 1, 1), rows)
        return (np.arange(self.size) == column[..., None]) * rank[..., None].astype(np.int8)

    @mechanism(Picture(), label="the input")
    def scene(self, seeds: Array, key: Array) -> Array:
        grid = np.zeros((len(key), self.size, self.size), np.int8)
        grid[:, :-2] = look_up(np.pad(np.sort(key), ((0, 0), (1, 0))), seeds)
        grid[:, -1, :_KEY] = key
        return grid

    @mechanism(Picture())
    def result(self, scene: Array) -> Array:
        rows, key = scene[:, :-2], scene[:, -1, :_KEY]
        seed, column = rows.max(2), rows.argmax(2)
        start = column - (seed[..., None] == key[:, None]).argmax(2)
        place = np.arange(scene.shape[2]) - start[..., None]
        written = look_up(key, place.clip(0, _KEY - 1)) * ((place >= 0) & (place < _KEY) & (seed[..., None] > 0))
        return np.concatenate([written, scene[:, -2:]], axis=1)

    @factual_requirement
    def has_a_seed(self, seeds: Array) -> Array:
        return np.any(seeds, axis=(1, 2))

    @evidence
    def one_key_is_whole_and_one_is_cut(self, result: Array) -> Array:
        written = np.count_nonzero(result[:, :-2], axis=2)
        return (written == _KEY).any(1) & ((written > 0) & (written < _KEY)).any(1)

    @offer(paper=3)
    def recolor(self, pick: Pick, scene: Array) -> Change:
        return offers.recolor(pick, "scene", scene)

    @offer
    def reorder_key(self, pick: Pick) -> Change:
        return offers.swap_entries(pick, "key", _KEY)

    @offer
    def repaint_seed(self, pick: Pick, seeds: Array, key: list[int]) -> Change:
        return offers.paint_cell(pick, "scene", seeds > 0, [0, *key])

    @offer
    def move_seed(self, pick: Pick, seeds: Array) -> Change:
        seed = offers.cell(pick, seeds > 0)
        return Move(variable="scene", where=seed, right=pick.between(0, self.size - 1) - seed.column)
