"""Words that stay true when the grids are turned, mirrored or recoloured."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

from causalarc.grids.colors import COLORS, NAMES, color_words
from causalarc.grids.views import UPRIGHT, Shape, View
from causalarc.scms.domains import Color, Domain, Orientation

SIDES = {"top": (-1, 0), "bottom": (1, 0), "left": (0, -1), "right": (0, 1)}
AXES = ("row", "column")

_FURTHEST = {"top": "highest", "bottom": "lowest", "left": "leftmost", "right": "rightmost"}
_WITH_DIGITS = tuple(map(color_words, COLORS))
_OPTIONAL, _MARKED = re.compile(r"\[(.*?)\]"), re.compile(r"<(.*?)>")
_PLACING = re.compile(
    r"\b(top|bottom|left|right|up|down|upper|lower|above|below|rows?|columns?|height|width|\d+(st|nd|rd|th))\b"
)
_COLORING = re.compile(rf"\b({'|'.join(NAMES[1:])})\b")


class UnsayableError(Exception):
    """Nothing tells what these words become in another view."""


class Phrase(str):
    """A label with its places and colours marked, as in `Phrase("the 1st lamp[ (counted from the <left>)]")`.

    As a string it is the upright wording. What stands in square brackets is said only in a view that changes it.
    """

    __slots__ = ("markup",)
    markup: str

    def __new__(cls, markup: str) -> Self:
        phrase = super().__new__(cls, _MARKED.sub(r"\1", _OPTIONAL.sub("", markup)))
        phrase.markup = markup
        return phrase

    def __getnewargs__(self) -> tuple[str]:
        return (self.markup,)


def counted_from(side: str) -> str:
    """Markup to follow an ordinal or an index."""
    return f"[ (counted from the <{side}>)]"


@dataclass(frozen=True)
class Voice:
    """Says things of the world's own frame as they look in a view. `shape` is the upright input's, if known."""

    view: View = UPRIGHT
    shape: Shape | None = None

    @property
    def upright(self) -> bool:
        return self.view is UPRIGHT or self.view == UPRIGHT

    def say(self, text: str, **blanks: object) -> str:
        if isinstance(text, Phrase) and not self.upright:
            markup = _OPTIONAL.sub(self._optional, text.markup.format(**blanks) if blanks else text.markup)
            return _MARKED.sub(self._marked, markup)
        turned, recolored = self.view.symmetry != "identity", self.view.colors != UPRIGHT.colors
        if (turned and (_PLACING.search(text) or "{ordinal}" in text)) or (recolored and _COLORING.search(text)):
            raise UnsayableError(text)
        return text.format(**blanks) if blanks else text

    def color(self, color: int) -> str:
        return color_words(self.view.colors[color])

    def value(self, domain: Domain, value: Any) -> str:
        if self.upright:
            return domain.words(value)
        if isinstance(value, list) or type(domain) is Domain:
            raise UnsayableError(value)
        if isinstance(domain, Color):
            return self.color(int(value))
        if isinstance(domain, Orientation):
            return domain.words(self.view.motion(value))
        return self.say(domain.words(value))

    def side(self, side: str) -> str:
        step = self.view.step(*SIDES[side])
        return next(name for name in SIDES if SIDES[name] == step)

    def lines(self, axis: int, indices: Sequence[int], of_input: bool) -> tuple[int, list[int], str]:
        """Rows (axis 0) or columns (1): the axis and the indices in the view, and what must follow them."""
        start, shown = self.side(("top", "left")[axis]), axis ^ self.view.swaps_axes
        if start in ("top", "left"):
            return shown, list(indices), ""
        if of_input and self.shape:
            return shown, [self.shape[axis] - 1 - index for index in reversed(indices)], ""
        return shown, list(indices), f" (counted from the {start})"

    def _optional(self, found: re.Match[str]) -> str:
        return "" if _MARKED.sub(self._marked, found[1]) == _MARKED.sub(r"\1", found[1]) else found[1]

    def _marked(self, found: re.Match[str]) -> str:
        word, swapped = found[1], self.view.swaps_axes
        if word in NAMES:
            return NAMES[self.view.colors[NAMES.index(word)]]
        if word in _WITH_DIGITS:
            return self.color(_WITH_DIGITS.index(word))
        match word.split():
            case [side] if side in SIDES:
                return self.side(side)
            case [("top" | "bottom") as upper, ("left" | "right") as beside]:
                return " ".join([self.side(upper), self.side(beside)][:: -1 if swapped else 1])
            case ["row" | "column" | "rows" | "columns"]:
                return AXES[word.startswith("column") ^ swapped] + "s" * word.endswith("s")
            case [("row" | "column") as noun, index]:
                axis, [shown], note = self.lines(AXES.index(noun), [int(index)], of_input=True)
                return f"{AXES[axis]} {shown}{note}"
            case ["highest" | "lowest"]:
                return _FURTHEST[self.side("top" if word == "highest" else "bottom")]
            case ["foot"]:
                return word if self.side("bottom") == "bottom" else self.side("bottom")
            case ["height"]:
                return word if self.side("top") == "top" else "length"
            case ["stacked"]:
                return "side by side" if swapped else word
        raise UnsayableError(word)


PLAIN = Voice()
