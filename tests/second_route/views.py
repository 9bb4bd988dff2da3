"""Reads the words of a turned task against its turned grids, with its own geometry.

`Looker.upright` says a description again of the original grids, by finding each place that it names in a turned
grid of numbered cells. `Looker.faults` holds the words of certified worlds against the turned pictures themselves.
"""

import re

from .common import transpose
from .descriptions import MOTIONS, NAMES

TURNS = {
    "identity": lambda grid: [list(row) for row in grid],
    "flip-vertical": MOTIONS["top to bottom"],
    "flip-horizontal": MOTIONS["left to right"],
    "turn-left": MOTIONS["a quarter turn anticlockwise"],
    "turn-right": MOTIONS["a quarter turn clockwise"],
    "turn-half": MOTIONS["by a half turn"],
    "transpose": transpose,
    "anti-transpose": lambda grid: MOTIONS["by a half turn"](transpose(grid)),
}
_STEPS = {"top": (-1, 0), "bottom": (1, 0), "left": (0, -1), "right": (0, 1)}
_PART = r"(?: \((from|up to) \w+ (\d+)(?: on)?\))?"
_COUNTED = r"(?: \((?:counted from|starting at) the ([a-z ]+)\))?"


def numbered(height, width):
    return [[(r, c) for c in range(width)] for r in range(height)]


def _span(noun, values):
    low, high = min(values), max(values)
    return f"{noun} {low}" if low == high else f"{noun}s {low} to {high}"


def _numbers(text):
    return [int(number) for number in re.findall(r"\d+", text)]


class Looker:
    def __init__(self, record):
        self.turn = TURNS[record["view"]["symmetry"]]
        self.colors = record["view"].get("colors", list(range(10)))

    def shown(self, grid):
        return [[self.colors[cell] for cell in row] for row in self.turn(grid)]

    def origins(self, grid):
        """For each cell of a turned grid, where it was."""
        height, width = len(grid), len(grid[0])
        return self.turn(numbered(*((height, width) if len(self.turn([[0, 0]])) == 1 else (width, height))))

    def was(self, side):
        """The side of the original that is now at this side."""
        r, c = self.turn(numbered(3, 3))[1 + _STEPS[side][0]][1 + _STEPS[side][1]]
        return next(name for name, step in _STEPS.items() if step == (r - 1, c - 1))

    def lines(self, noun, side):
        """What lines of this name were, provided that they are counted from where they were."""
        start = self.was(side or {"row": "top", "column": "left"}[noun])
        assert (noun == "row") == ((side or noun) in ("top", "bottom", "row")), (noun, side)
        return {"top": "row", "left": "column"}.get(start, "lines that are counted backwards")

    def upright(self, text, grid):
        origins = self.origins(grid)

        def block(found):
            rows, columns = (_numbers(part) for part in found[0].split(","))
            cells = [origins[r][c] for r in (rows[0], rows[-1]) for c in (columns[0], columns[-1])]
            return f"{_span('row', [r for r, _ in cells])}, {_span('column', [c for _, c in cells])} of the input"

        def whole_lines(found):
            noun, listing, bound, limit, tail = found.groups()
            lines = origins if noun == "row" else transpose(origins)
            kept = slice(None) if not bound else slice(int(limit), None) if bound == "from" else slice(int(limit) + 1)
            cells = [lines[k][kept] for k in _numbers(listing)]
            axis = int(len({r for r, _ in lines[0]}) > 1)
            *others, last = sorted(line[0][axis] for line in cells)
            along = sorted(cell[1 - axis] for cell in cells[0])
            assert along[-1] == len(lines[0]) - 1
            names = ("row", "column")
            listing = f"s {', '.join(map(str, others))} and {last}" if others else f" {last}"
            return names[axis] + listing + (f" (from {names[1 - axis]} {along[0]} on)" if along[0] else "") + tail

        def step(found):
            far = {way: int(n) for n, way in re.findall(r"(\d+) \w+ (?:to the )?(\w+)", found[0])}
            sides = {self.was({"up": "top", "down": "bottom"}.get(way, way)): n for way, n in far.items()}
            words = {"top": "row{} up", "bottom": "row{} down", "left": "column{} to the left"}
            words["right"] = "column{} to the right"
            return " and ".join(f"{sides[s]} {words[s].format('s' * (sides[s] > 1))}" for s in words if s in sides)

        def motion(found):
            probe = numbered(2, 3)
            return next(
                k for k, move in MOTIONS.items() if self.turn(move(probe)) == MOTIONS[found[0]](self.turn(probe))
            )

        def in_line(found):
            return found[1] if self.was(found[2] or "left") == "left" else "something that is counted backwards"

        def parity(found):
            corner = {self.was(side) for side in (found[1] or "top left").split()}
            return "indices" if corner == {"top", "left"} else "indices that are counted backwards"

        way = r"\d+ (?:rows? (?:up|down)|columns? to the (?:left|right))"
        readings = {
            rf"({'|'.join(NAMES)}) \((\d)\)": self._color,
            r"rows? [\d to]+, columns? [\d to]+ of the input": block,
            rf"(row|column)s? (\d[\d, and]*?){_PART}( of the input| to off)": whole_lines,
            rf"(row|column) (\d+){_COUNTED}(?= of the (?:output|\w+ panel))": lambda f: (
                f"{self.lines(f[1], f[3])} {f[2]}"
            ),
            rf'"(row|column)"{_COUNTED}': lambda f: f'"{self.lines(f[1], f[2])}"',
            rf"(row|column)s are counted{_COUNTED}": lambda f: f"{self.lines(f[1], f[2])}s are counted",
            rf"{way}(?: and {way})?": step,
            "|".join(MOTIONS): motion,
            r"(top|bottom|left|right)(?= panel| and the middle)": lambda f: self.was(f[1]),
            rf"(\d\w\w (?:bar|colour of the key)){_COUNTED}": in_line,
            rf"indices{_COUNTED}": parity,
        }

        def said(found):
            return next(
                read(m) for pattern, read in readings.items() if (m := re.compile(pattern).match(text, found.start()))
            )

        return re.sub("|".join(f"(?:{pattern})" for pattern in readings), said, text)

    def _color(self, found):
        assert NAMES[int(found[2])] == found[1]
        return f"{NAMES[self.colors.index(int(found[2]))]} ({self.colors.index(int(found[2]))})"

    def faults(self, pair, factual):
        """Each sentence about something that is drawn, and whether the turned picture belies it."""
        for sentence in re.findall(r"[A-Z].*?\.(?= [A-Z]|$)", pair["do"]["description"]):
            if (holds := self._holds(sentence, pair, factual)) is not None:
                yield sentence, not holds

    def _holds(self, sentence, pair, factual):
        grid = pair["input"]
        if found := re.fullmatch(rf"Set the (\d)\w\w lamp{_COUNTED} to .*\((\d)\)\.", sentence):
            [(r, c)] = self._nth(grid, pair["causes"], 1, 1, found[1], found[2])
            return grid[r][c] in (int(found[3]), *([5] if pair["causes"] == 4 else []))
        if found := re.fullmatch(rf"Set the (?:height|length) of the (\d)\w\w pile{_COUNTED} to (\d)\.", sentence):
            return sum(grid[r][c] != 0 for r, c in self._nth(grid, 3, 3, 1, found[1], found[2])) == int(found[3])
        if found := re.fullmatch(rf"Negate (?:the (\w+) (\w+) cell of )?the (\d)\w\w panel{_COUNTED}: .*", sentence):
            cells = self._nth(grid, 3, 2, 2, found[3], found[4])
            named = [cells[2 * (found[1] == "bottom") + (found[2] == "right")]] if found[1] else cells
            return factual and named == [(r, c) for r, c in cells if grid[r][c] != factual["input"][r][c]]
        if found := re.fullmatch(r"Set the (.+) of the (input|output)'s objects to (.+)\.", sentence):
            return self._objects(found[1], pair[found[2]], found[3])
        return None

    def _nth(self, grid, count, height, width, nth, side):
        """The cells of one of the causes, which were drawn in a line at the top, with gaps."""
        places = {was: (r, c) for r, row in enumerate(self.origins(grid)) for c, was in enumerate(row)}
        parts = [
            sorted(places[r, k * (width + 1) + c] for r in range(height) for c in range(width)) for k in range(count)
        ]
        down, right = _STEPS[side or "left"]
        distances = [-(part[0][0] * down + part[0][1] * right) for part in parts]
        assert len(set(distances)) == count, "they do not stand in a line from that side"
        return parts[distances.index(sorted(distances)[int(nth) - 1])]

    def _objects(self, attribute, grid, value):
        inks = self.colors[1:4]
        cells = [(r, c) for r, row in enumerate(grid) for c, cell in enumerate(row) if cell in inks]
        if attribute == "colour":
            return {grid[r][c] for r, c in cells} == set(_numbers(value))
        if found := re.fullmatch(r"(\w+) (row|column)", attribute):
            noun, index, side = re.fullmatch(rf"(row|column) (\d){_COUNTED}", value).groups()
            axis, side = int(noun == "column"), side or {"row": "top", "column": "left"}[noun]
            last = len(grid[0] if axis else grid) - 1
            nearest = min(cell[axis] if side in ("top", "left") else last - cell[axis] for cell in cells)
            return (found[1], found[2], nearest) == (side, noun, int(index))
        return None
