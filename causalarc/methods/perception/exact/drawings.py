"""A LOGO program as the strokes that it draws."""

from collections.abc import Sequence
from functools import lru_cache

from causalarc.methods.perception.exact.outlines import Outline
from causalarc.methods.perception.exact.words import counted
from causalarc.problems.strokes import Stroke, paths_of, stroke_of

_STYLES = {"normal": "a plain", "zigzag": "a zigzag"}


def describe_drawing(shapes: Sequence[Sequence[str]]) -> str:
    described = (f"Shape {number}: {_shape(tuple(actions))}" for number, actions in enumerate(shapes, 1))
    return "\n".join([f"{counted(len(shapes), 'shape')}. Lengths compare only within a shape.", *described])


@lru_cache(maxsize=1024)
def _shape(actions: tuple[str, ...]) -> str:
    strokes, outline = [stroke_of(action) for action in actions], Outline(paths_of(actions))
    curved = sum(stroke.sweep is not None for stroke in strokes)
    facts = [
        f"{counted(len(strokes) - curved, 'straight stroke')} and {counted(curved, 'curved stroke')}",
        "it ends where it began" if outline.closed else "its two ends are apart",
        "a closed convex outline" if outline.convex else "not a closed convex outline",
        "mirror symmetry" if outline.mirrored else "no mirror symmetry",
        *["the same after a half turn"] * outline.half_turned,
    ]
    steps = [
        f"- {_turn(before, stroke)}{_stroke(stroke)}" for before, stroke in zip([None, *strokes], strokes, strict=False)
    ]
    return "\n".join([f"{'; '.join(facts)}. From end to end:", *steps])


def _backwards(stroke: Stroke) -> bool:
    return stroke.sweep is not None and stroke.sweep < 0


def _turn(before: Stroke | None, stroke: Stroke) -> str:
    """The turn that the eye sees, which is not the pen's where that runs backwards. The first does not show."""
    if before is None:
        return ""
    left = (round(stroke.turn) + 180 * (_backwards(before) + _backwards(stroke)) + 180) % 360 - 180
    if left in (0, -180):
        return "straight back, " if left else "straight on, "
    return f"turn {abs(left)} degrees {'left' if left > 0 else 'right'}, then "


def _stroke(stroke: Stroke) -> str:
    if stroke.sweep is None:
        text = f"line of length {stroke.size:.2f}"
    else:
        way = "right" if _backwards(stroke) else "left"
        text = f"arc of radius {stroke.size:.2f} that bends {way} through {abs(stroke.sweep):.0f} degrees"
    if stroke.style in _STYLES:
        return f"{_STYLES[stroke.style]} {text}"
    return f"{'a' if stroke.sweep is None else 'an'} {text}, made of small {stroke.style}s"
