import numpy as np
from pydantic import Field

from causalarc.grids.batch import color_counts, look_up
from causalarc.grids.colors import GREY
from causalarc.scms import (
    INKS,
    Arrangement,
    Array,
    Change,
    Color,
    Mask,
    Pick,
    Picture,
    Rng,
    Set,
    WorldOptions,
    exogenous,
    factual_requirement,
    mechanism,
    offer,
    offers,
    sprites,
)
from causalarc.scms.ordering.staged import Staged
from causalarc.scms.phrases import Phrase, counted_from

_SIZES = 4
_KEY_COLORS = tuple(ink for ink in INKS if ink != GREY)


class ColorBySize(Staged):
    """Each grey sprite takes the colour of the key's bar that is as tall as the sprite; the key is cut off."""

    paper_id = "ffb8"

    class Options(WorldOptions):
        size: int = Field(15, ge=12, le=30, description="the side of the input")
        difficulty: float = Field(0.5, ge=0, le=1, description="how many sprites there are")

    key = exogenous(
        Arrangement(Color(_KEY_COLORS), _SIZES),
        entry=Phrase("the colour of the key's {ordinal} bar" + counted_from("left")),
        visible=True,
    )

    @property
    def count(self) -> int:
        return min(round(self.dial(2, 4, 8)), _SIZES + (self.size - 12) // 2)

    @exogenous(visible=True)
    def sides(self, rng: Rng) -> Array:
        """Largest first, which leaves the most room."""
        one_of_each = rng.distinct(range(1, _SIZES + 1), min(self.count, _SIZES))
        more = rng.integers(1, 3, max(self.count - _SIZES, 0))
        return np.sort(np.concatenate([one_of_each, more], axis=1))[:, ::-1]

    @exogenous(Mask(), visible=True)
    def texture(self, rng: Rng) -> Array:
        return rng.chance(0.8, (self.count, _SIZES, _SIZES))

    @exogenous(visible=True)
    def spots(self, rng: Rng) -> Array:
        return rng.uniform(self.count)

    @mechanism(Mask())
    def shapes(self, sides: Array, texture: Array) -> Array:
        side = sides[..., None, None]
        return (np.indices((_SIZES, _SIZES)).max(0) < side) & (texture | (side <= 2))

    @mechanism(Picture(), label="the input")
    def layout(self, shapes: Array, spots: Array) -> Array:
        return sprites.scatter(shapes, spots, self.size - _SIZES, self.size)

    @mechanism(Picture())
    def scene(self, layout: Array, key: Array) -> Array:
        grid = np.zeros((len(key), self.size, self.size), np.int8)
        grid[:, :-_SIZES] = (layout > 0) * np.int8(GREY)
        grid[:, -_SIZES:, :_SIZES] = np.tri(_SIZES, dtype=bool)[:, ::-1] * key[:, None]
        return grid

    @mechanism(Picture())
    def result(self, layout: Array, sides: Array, key: Array) -> Array:
        return look_up(np.pad(look_up(key, sides - 1), ((0, 0), (1, 0))), layout)

    @factual_requirement
    def every_sprite_has_room_and_a_clear_size(self, layout: Array, shapes: Array, sides: Array) -> Array:
        placed = color_counts(layout)[:, 1 : self.count + 1].all(1)
        return placed & sprites.spans_its_frame(shapes, sides) & sprites.is_one_piece(shapes)

    @offer(paper=4)
    def recolor_key(self, pick: Pick, key: list[int]) -> Change:
        return offers.replace_entry(pick, "key", key, pick.between(0, _SIZES - 1), _KEY_COLORS)

    @offer
    def recolor_background(self, pick: Pick, scene: Array) -> Change:
        return offers.recolor_background(pick, offers.absent(scene))

    @offer
    def reorder_key(self, pick: Pick) -> Change:
        return offers.swap_entries(pick, "key", _SIZES)

    @offer
    def remove_sprite(self, pick: Pick, layout: Array) -> Change | None:
        frame = sprites.frame_of(layout, pick.between(1, self.count))
        return Set(variable="layout", where=frame, value=0) if frame else None

    @offer
    def move_sprite(self, pick: Pick, layout: Array) -> Change | None:
        return sprites.move_sprite(pick, "layout", layout, pick.between(1, self.count))

    @offer
    def turn_sprite(self, pick: Pick, layout: Array) -> Change | None:
        return sprites.turn_sprite(pick, "layout", layout, pick.between(1, self.count))
