"""Follows an intervention's plain-English description, as a reader of the prompt must.

A reading's `output_under` gets only what an L2 question shows. Its `explains` holds the words against the inputs.
A description that no sentence here matches is an error, so new wording cannot pass unread.
"""

import re

from . import APPLY
from .common import colors_in, copy_grid, transpose
from .logical import OPERATORS, split_panels

NAMES = ["black", "blue", "red", "green", "yellow", "grey", "magenta", "orange", "light blue", "maroon"]


def _upend(grid):
    return copy_grid(grid[::-1])


def _mirror(grid):
    return [row[::-1] for row in grid]


MOTIONS = {
    "top to bottom": _upend,
    "left to right": _mirror,
    "a quarter turn anticlockwise": lambda grid: _upend(transpose(grid)),
    "a quarter turn clockwise": lambda grid: transpose(_upend(grid)),
    "by a half turn": lambda grid: _mirror(_upend(grid)),
}

_BLANKS = {
    "COLOR": "(?:" + "|".join(rf"{name} \((?={digit}\))" for digit, name in enumerate(NAMES)) + r")(\d)\)",
    "BLOCK": r"the (?:cell|block) at (rows? [\d to]+, columns? [\d to]+) of the input",
    "MOTION": f"({'|'.join(MOTIONS)})",
    "PANEL": "the (top|middle|bottom) panel",
    "OPERATOR": '"(and|or|xor)"',
    "NTH": r"(\d)(?:st|nd|rd|th)",
    "NUMBER": r"(\d+)",
    "INNER": "the result of joining the top and the middle panel",
    "NEGATED": ": on and off change places",
}
_SENTENCES = {}


def says(pattern):
    def register(reading):
        _SENTENCES[re.compile(re.sub("|".join(_BLANKS), lambda blank: _BLANKS[blank[0]], pattern) + r"\.")] = reading
        return reading

    return register


def read(description, world, learnt, first_input):
    """`learnt` is what the demos taught, and `first_input` the first demo's, which shows the panels' colours."""
    for sentence, reading in _SENTENCES.items():
        if match := sentence.fullmatch(description):
            words = [int(word) if word.isdigit() else word for word in match.groups("")]
            return reading(world, learnt, first_input, words)
    raise ValueError(f"no reading of {description!r}")


class Reading:
    """By default the input stays, and the rule is applied as before."""

    def __init__(self, world, learnt, first_input, words):
        self.world, self.learnt, self.first_input, self.words = world, learnt, first_input, words

    def rule(self, grid, **changed):
        return APPLY[self.world](grid, **self.learnt | changed)

    def input_under(self, grid):
        return grid

    def output_under(self, grid):
        return self.rule(grid)

    def explains(self, factual_input, changed_input):
        return self.input_under(factual_input) == changed_input

    def panel_rows(self, panel):
        names = ["top", "middle", "bottom"] if self.world == "chained-gate" else ["top", "bottom"]
        height = len(self.first_input) // len(names)
        return range(height * names.index(panel), height * (names.index(panel) + 1))

    def panel_color(self, panel):
        (color,) = colors_in([self.first_input[r] for r in self.panel_rows(panel)])
        return color


def _substitute(grid, colors):
    return [[colors.get(value, value) for value in row] for row in grid]


def _paint(grid, colors_by_cell):
    painted = copy_grid(grid)
    for (r, c), color in colors_by_cell.items():
        painted[r][c] = color
    return painted


def _numbers(text):
    return [int(number) for number in re.findall(r"\d+", str(text))]


def _block(text):
    """The block's cells, row by row."""
    rows, columns = (range(_numbers(part)[0], _numbers(part)[-1] + 1) for part in text.split(","))
    return [[(r, c) for c in columns] for r in rows]


def _flat(rows):
    return [item for row in rows for item in row]


def _carry(grid, sources, targets):
    return {target: grid[r][c] for (r, c), target in zip(_flat(sources), _flat(targets), strict=True)}


@says("Set every COLOR cell of the input to COLOR")
@says("Replace COLOR by COLOR in the input")
class Substitution(Reading):
    def input_under(self, grid):
        return _substitute(grid, dict([self.words]))


@says("(?:Mirror|Turn) the input MOTION")
class Motion(Reading):
    def input_under(self, grid):
        return MOTIONS[self.words[0]](grid)


@says("Set BLOCK to COLOR")
class PaintBlock(Reading):
    def input_under(self, grid):
        return _paint(grid, dict.fromkeys(_flat(_block(self.words[0])), self.words[1]))


@says(r"Set (row|column)s? ([\d, and]+?)(?: \(from (?:row|column) NUMBER on\))? of the input to COLOR")
class PaintLines(Reading):
    def input_under(self, grid):
        noun, lines, start, color = self.words
        as_rows = copy_grid if noun == "row" else transpose
        rows = as_rows(grid)
        return as_rows(_paint(rows, {(r, c): color for r in _numbers(lines) for c in range(start or 0, len(rows[0]))}))


@says("Turn BLOCK MOTION")
class TurnBlock(Reading):
    def input_under(self, grid):
        cells = _block(self.words[0])
        return _paint(grid, _carry(grid, MOTIONS[self.words[1]](cells), cells))


@says("Swap BLOCK with BLOCK")
class SwapBlocks(Reading):
    def input_under(self, grid):
        first, second = map(_block, self.words)
        return _paint(grid, _carry(grid, first, second) | _carry(grid, second, first))


@says("Move BLOCK(?: NUMBER rows? (down|up))?(?: and)?(?: NUMBER columns? to the (right|left))?")
class MoveBlock(Reading):
    def input_under(self, grid):
        block, rows, vertical, columns, horizontal = self.words
        down, right = (
            (rows or 0) * (-1 if vertical == "up" else 1),
            (columns or 0) * (-1 if horizontal == "left" else 1),
        )
        cells = _block(block)
        targets = [[(r + down, c + right) for r, c in row] for row in cells]
        return _paint(grid, dict.fromkeys(_flat(cells), 0) | _carry(grid, cells, targets))


@says("Set the background colour of both grids to COLOR")
class Background(Reading):
    def input_under(self, grid):
        if self.words[0] in colors_in(grid):
            raise ValueError("the new background hides a colour")
        return _substitute(grid, {0: self.words[0]})

    def output_under(self, grid):
        return _substitute(self.rule(_substitute(grid, {self.words[0]: 0})), {0: self.words[0]})


@says("Set the orientation of both grids to (?:mirrored|turned) MOTION")
class Orientation(Motion):
    def output_under(self, grid):
        move = MOTIONS[self.words[0]]
        return move(self.rule(move(move(move(grid)))))  # four of any motion are none


@says(
    "Swap the colour that column NUMBER of the output stands for "
    "with the colour that column NUMBER of the output stands for"
)
class SwapBars(Reading):
    def output_under(self, grid):
        output, (first, second) = self.rule(grid), self.words
        for row in output:
            row[first], row[second] = row[second], row[first]
        return output


@says("Raise the count of COLOR (?:cells|rectangles) by NUMBER")
class RaiseCount(Reading):
    def output_under(self, grid):
        color, amount = self.words
        return self.rule([*grid, [], [color, 0] * amount])  # that many more, none touching another


@says("(Raise|Lower) the count of (corners|colours) by NUMBER")
class ShiftCount(Reading):
    def output_under(self, grid):
        verb, counted, amount = self.words
        amount *= 1 if verb == "Raise" else -1
        if counted == "corners":
            (row,) = self.rule(grid)
            return [row[:1] * (len(row) + amount)]
        return [[value for value in row for _ in range(len(colors_in(grid)) + amount)] for row in grid]


@says("Set the colour of the filler cells to COLOR")
class Filler(Reading):
    def input_under(self, grid):
        return _substitute(grid, {1: self.words[0]})


@says("Set the colour that is treated as the majority to COLOR")
class Majority(Reading):
    def output_under(self, grid):
        centers = [row[1] for row in self.rule(grid)[1::3]]
        rims = [color * (color == self.words[0]) for color in centers]
        return _flat([[rim] * 3, [rim, color, rim], [rim] * 3] for rim, color in zip(rims, centers, strict=True))


@says("Set the colour of the speckles to COLOR")
class Speckles(Reading):
    def input_under(self, grid):
        return _substitute(grid, {self.learnt["speckle"]: self.words[0]})

    def output_under(self, grid):
        return self.rule(grid, speckle=self.words[0])


@says("Set the spacing of the markers to NUMBER")
class Spacing(Reading):
    def explains(self, factual_input, changed_input):
        as_rows = copy_grid if self.world == "row-beams" else transpose
        marker = self.learnt["marker"]
        # A marker that goes may uncover a speckle, so the factual input does not give the whole of the new one.
        return all(
            old[1:] == new[1:]
            and (new[0] == marker) == (r % self.words[0] == 0)
            and (old[0] == new[0] or marker in (old[0], new[0]))
            for r, (old, new) in enumerate(zip(as_rows(factual_input), as_rows(changed_input), strict=True))
        )


@says("Set the beam from the marker in (row|column) NUMBER to off")
class BeamOff(Reading):
    def output_under(self, grid):
        noun, line = self.words
        as_rows = copy_grid if noun == "row" else transpose
        output = as_rows(self.rule(grid))
        output[line] = as_rows(grid)[line]
        return as_rows(output)


class PanelEdit(Reading):
    def input_under(self, grid):
        (panel,) = {"top", "middle", "bottom"}.intersection(self.words)
        rows = self.panel_rows(panel)
        edited = self.edit(grid[rows.start : rows.stop], self.panel_color(panel))
        return grid[: rows.start] + edited + grid[rows.stop :]


@says("Set every cell of PANEL to (on|off)")
class FillPanel(PanelEdit):
    def edit(self, panel, color):
        return [[color if self.words[1] == "on" else 0] * len(row) for row in panel]


@says("Negate (?:row NUMBER of )?PANELNEGATED")
class NegatePanel(PanelEdit):
    def edit(self, panel, color):
        return [[color - value for value in row] if self.words[0] in ("", r) else row for r, row in enumerate(panel)]


@says("Mirror PANEL MOTION")
class MirrorPanel(PanelEdit):
    def edit(self, panel, color):
        return MOTIONS[self.words[1]](panel)


@says("Set the colour of PANEL to COLOR")
class RecolorPanel(PanelEdit):
    def edit(self, panel, color):
        return _substitute(panel, {color: self.words[1]})


_OPERATOR_ROLES = {
    "that joins the two panels": "operator",
    "for even indices": "first",
    "for odd indices": "second",
    "that joins the top and the middle panel": "first",
    "that brings in the bottom panel": "second",
}


@says(f"Set the logical operator ({'|'.join(_OPERATOR_ROLES)}) to OPERATOR")
class Operator(Reading):
    def output_under(self, grid):
        return self.rule(grid, **{_OPERATOR_ROLES[self.words[0]]: self.words[1]})


@says("Swap the logical operator for even indices with the logical operator for odd indices")
class SwapOperators(Reading):
    def output_under(self, grid):
        return self.rule(grid, first=self.learnt["second"], second=self.learnt["first"])


@says('Set the index that decides between the two operators to "(row|column)"')
class Axis(Reading):
    def output_under(self, grid):
        return self.rule(grid, axis=["row", "column"].index(self.words[0]))


@says("(Negate) INNERNEGATED")
@says("Set every cell of INNER to (on|off)")
class Inner(Reading):
    def output_under(self, grid):
        first, second = OPERATORS[self.learnt["first"]], OPERATORS[self.learnt["second"]]

        def cell(top, middle, bottom):
            inner = {"on": True, "off": False, "Negate": not first(top, middle)}[self.words[0]]
            return self.learnt["color"] if second(inner, bottom) else 0

        return [list(map(cell, *rows)) for rows in zip(*split_panels(grid, 3), strict=True)]


@says("Set the number from which the columns are counted to NUMBER")
class FirstNumber(Reading):
    def output_under(self, grid):
        return [[value or number for number, value in enumerate(row, self.words[0])] for row in grid]


@says("Swap the NTH colour of the key with the NTH colour of the key")
class SwapKey(Reading):
    def input_under(self, grid):
        first, second = (nth - 1 for nth in self.words)
        return _paint(grid, {(-1, first): grid[-1][second], (-1, second): grid[-1][first]})


@says("Swap the colour of the key's NTH bar with the colour of the key's NTH bar")
class SwapKeyBars(Reading):
    def input_under(self, grid):
        first, second = (grid[-1][nth - 1] for nth in self.words)
        return _substitute(grid, {first: second, second: first})


@says("Set the colour of the key's NTH bar to COLOR")
class RecolorKeyBar(Reading):
    def input_under(self, grid):
        return _substitute(grid, {grid[-1][self.words[0] - 1]: self.words[1]})
