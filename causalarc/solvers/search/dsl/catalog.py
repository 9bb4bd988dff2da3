"""Every operation of the language: its name, type, kernel and cost."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import IntEnum

from causalarc.solvers.search.dsl.images import ImageKernel
from causalarc.solvers.search.dsl.lists import CRITERIA, JOINS
from causalarc.solvers.search.dsl.operations import (
    border,
    connect,
    connected,
    crop,
    embed,
    extend_period,
    fall,
    filter_color,
    flood,
    halo,
    holes,
    magnify,
    move,
    orient,
    panels,
    part,
    rays,
    recolor,
    reflow,
    rescale,
    rim,
    slide,
    squeeze,
    strips,
    tally,
    tile,
)
from causalarc.solvers.search.scenes import ORIENTATIONS

# Costs are whole numbers so that programs can be made level by level. Cheap operations are those most often of use.
CHEAP, USUAL, RARE = 2, 3, 4


class Kind(IntEnum):
    MAP = 0  # image to image, or each image of a list
    SPLIT = 1  # image to list
    FILTER = 2  # list to list
    PICK = 3  # list to image
    JOIN = 4  # list to image


@dataclass(frozen=True)
class Operation:
    name: str
    cost: int
    kind: Kind
    variant: int
    kernel: ImageKernel = move  # the kinds that take a list do not call it
    fits_output: bool = False  # its frame is the output's size, and otherwise the input's


_SIDES = ("up", "down", "left", "right")
_RAYS = {
    "up": 1, "down": 2, "left": 4, "right": 8, "up and down": 3, "left and right": 12, "straight": 15,
    "up-left": 16, "down-right": 32, "up-right": 64, "down-left": 128, "on one diagonal": 48,
    "on the other diagonal": 192, "diagonally": 240, "every way": 255,
}  # fmt: skip


def _variants(kernel: ImageKernel, *named: tuple[str, int], first: int = 0) -> Iterator[Operation]:
    return (Operation(name, cost, Kind.MAP, variant, kernel) for variant, (name, cost) in enumerate(named, first))


def _each(words: str, options: Iterable[str], cost: int) -> list[tuple[str, int]]:
    return [(words.format(option), cost) for option in options]


def _image_operations() -> Iterator[Operation]:
    yield from _variants(crop, ("crop", CHEAP))
    yield from _variants(orient, *_each("{}", ORIENTATIONS[1:3], CHEAP), *_each("{}", ORIENTATIONS[3:], USUAL), first=1)
    yield from _variants(
        recolor, ("invert", CHEAP), ("paint in its main colour", USUAL), ("keep its main colour", USUAL),
        ("erase its main colour", USUAL), ("swap its main and rarest colours", USUAL), ("fill its box", CHEAP),
        ("paint in its rarest colour", USUAL),
    )  # fmt: skip
    yield from _variants(
        move, ("move to the origin", CHEAP), *_each("step {}", _SIDES, USUAL), *_each("jump its size {}", _SIDES, RARE)
    )
    yield from _variants(
        part, *_each("the {} half", ("top", "bottom", "left", "right"), USUAL), ("trim the edge", USUAL),
        ("the first cell", RARE), ("the centre", USUAL),
    )  # fmt: skip
    yield from _variants(squeeze, ("drop black lines", USUAL), ("merge equal lines", USUAL), ("drop even lines", RARE))
    yield from _variants(fall, *_each("let cells fall {}", _SIDES, RARE))
    yield from _variants(holes, ("fill holes", USUAL), ("only the holes", CHEAP))
    yield from _variants(rim, ("only the rim", USUAL), ("all but the rim", USUAL), ("only 2 x 2 blocks", USUAL))
    yield from _variants(halo, ("halo", CHEAP), ("straight halo", USUAL), ("diagonal halo", RARE))
    yield from _variants(
        border,
        ("add a black border", RARE),
        ("add a border", USUAL),
        ("extend the edge", RARE),
        ("outline its box", USUAL),
    )
    yield from _variants(flood, ("flood", USUAL), ("flood diagonally too", RARE))
    yield from _variants(magnify, ("nest in itself", RARE))
    yield from _variants(magnify, ("double", RARE), ("triple", RARE), first=2)
    counts = [f"{what} as a {form}" for what in ("cells", "colours", "objects") for form in ("square", "row", "column")]
    yield from _variants(tally, *_each("count {}", counts, RARE), ("its main colour", USUAL))
    for name, bits in {"in rows": 8, "in columns": 2, "straight": 10, "diagonally": 160}.items():
        yield Operation(f"connect {name}", USUAL, Kind.MAP, bits, connect)


def _framed_operations() -> Iterator[Operation]:
    yield from _variants(embed, ("place in the {}", CHEAP))
    yield from _variants(rescale, ("scale to the {}", CHEAP))
    yield from _variants(reflow, ("reflow in the {}", RARE))
    yield from _variants(
        tile, ("tile the {}", CHEAP), ("tile the {} with gaps", USUAL), ("mirror across the {}", USUAL),
        ("mirror across the {} with gaps", RARE),
    )  # fmt: skip
    yield from _variants(extend_period, ("repeat across the {}", USUAL), ("repeat its colours across the {}", USUAL))
    yield from _variants(slide, *_each("slide {} in the {{}}", (*_SIDES, "to the centre"), RARE))
    for name, bits in _RAYS.items():
        yield Operation(f"shine {name} across the {{}}", USUAL, Kind.MAP, bits, rays)


def _list_operations() -> Iterator[Operation]:
    for name, cost, variant in (("objects", CHEAP, 7), ("patches", CHEAP, 4), ("figures", USUAL, 5)):
        yield Operation(f"split into {name}", cost, Kind.SPLIT, variant, connected)
    yield Operation("split into panels", CHEAP, Kind.SPLIT, 0, panels)
    for variant, (name, cost) in enumerate((("colours", CHEAP), ("rows", USUAL), ("columns", USUAL))):
        yield Operation(f"split into {name}", cost, Kind.SPLIT, variant, strips)
    for index, criterion in enumerate(CRITERIA):
        for least, extreme in enumerate(("most", "least")):
            words, variant = f"with the {extreme} {criterion}", index << 3 | least
            cost = CHEAP if index == 0 else USUAL
            yield Operation(f"the one {words}", cost, Kind.PICK, variant)
            yield Operation(f"keep those {words}", cost, Kind.FILTER, variant | 2)
            yield Operation(f"drop those {words}", cost, Kind.FILTER, variant | 4)
    for variant, name in enumerate(JOINS):
        yield Operation(name, USUAL if variant else CHEAP, Kind.JOIN, variant)


def catalog(color_names: dict[int, str], frames: Iterable[str]) -> list[Operation]:
    """The operations for a puzzle with these colours. `frames` holds "input", and "output" if that size differs."""
    operations = [*_image_operations(), *_list_operations()]
    for color, name in color_names.items():
        operations.append(Operation(f"keep {name}", CHEAP, Kind.MAP, color, filter_color))
        operations.append(Operation(f"erase {name}", CHEAP if color < 4 else USUAL, Kind.MAP, -color, filter_color))
    for frame in frames:
        for each in _framed_operations():
            name = each.name.format(frame)
            operations.append(Operation(name, each.cost, each.kind, each.variant, each.kernel, frame == "output"))
    return operations
