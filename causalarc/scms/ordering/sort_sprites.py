import numpy as np
from pydantic import Field

from causalarc.grids.batch import color_counts, look_up
from causalarc.scms import (
    INKS,
    Array,
    Change,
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

_FRAME = 3


class SortSprites(Staged):
    """The output lines up the sprites in the order that their colours have in the last row."""

    paper_id = "tzlq"

    class Options(WorldOptions):
        size: int = Field(20, ge=10, le=30, description="the side of the input")
        difficulty: float = Field(0.5, ge=0, le=1, description="how many sprites there are")

    @property
    def count(self) -> int:
        return min(round(self.dial(3, 8, 9)), max(2, (self.size - 3) * (self.size - 1) // 36))

    @exogenous(entry=Phrase("the {ordinal} colour of the key" + counted_from("left")), visible=True)
    def key(self, rng: Rng) -> Array:
        return rng.distinct(np.array(INKS, np.int8), self.count)

    @exogenous(Mask(), visible=True)
    def shapes(self, rng: Rng) -> Array:
        return rng.chance(0.8, (self.count, _FRAME, _FRAME))

    @exogenous(visible=True)
    def spots(self, rng: Rng) -> Array:
        return rng.uniform(self.count)

    @mechanism
    def layout(self, shapes: Array, spots: Array) -> Array:
        return sprites.scatter(shapes, spots, self.size - 2, self.size)

    @mechanism(Picture(), label="the input")
    def scene(self, layout: Array, key: Array) -> Array:
        grid = np.zeros((len(key), self.size, self.size), np.int8)
        # Sorted, so that a sprite keeps its colour when the key is reordered.
        grid[:, :-2] = look_up(np.pad(np.sort(key), ((0, 0), (1, 0))), layout)
        grid[:, -1, : self.count] = key
        return grid

    @mechanism(Picture())
    def result(self, scene: Array) -> Array:
        key, units = scene[:, -1, : self.count], np.arange(len(scene))[:, None, None, None]
        flags = np.left_shift(1, scene[:, :-2], dtype=np.int16)
        # One bit for each colour tells at once in which rows, and in which columns, each occurs.
        top, left = ((np.bitwise_or.reduce(flags, axis)[:, None] >> key[..., None] & 1).argmax(2) for axis in (2, 1))
        steps = np.arange(_FRAME)
        columns = (left[:, None, :, None] + steps).clip(max=scene.shape[2] - 1)
        frames = scene[units, top[:, None, :, None] + steps[:, None, None], columns]
        return (frames * (frames == key[:, None, :, None])).reshape(len(scene), _FRAME, -1)

    @factual_requirement
    def every_sprite_has_room_and_a_clear_frame(self, layout: Array, shapes: Array) -> Array:
        return color_counts(layout)[:, 1 : self.count + 1].all(1) & sprites.spans_its_frame(shapes, _FRAME)

    @offer(paper=1)
    def recolor(self, pick: Pick, scene: Array) -> Change:
        return offers.recolor(pick, "scene", scene)

    @offer(paper=2)
    def reorient(self, pick: Pick) -> Change:
        return Set(variable="orientation", value=pick.one(offers.MIRRORS))

    @offer
    def reorder_key(self, pick: Pick) -> Change:
        return offers.swap_entries(pick, "key", self.count)

    @offer
    def turn_sprite(self, pick: Pick, layout: Array) -> Change | None:
        return sprites.turn_sprite(pick, "scene", layout, pick.between(1, self.count))

    @offer
    def move_sprite(self, pick: Pick, layout: Array) -> Change | None:
        return sprites.move_sprite(pick, "scene", layout, pick.between(1, self.count))
