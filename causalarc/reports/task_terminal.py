"""Draws a task in the terminal. Each cell shows its digit, so it reads without colour too."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image, ImageOps
from rich.columns import Columns
from rich.console import Group, RenderableType
from rich.padding import Padding
from rich.rule import Rule
from rich.table import Table
from rich.text import Text

from causalarc.grids.checks import Grid
from causalarc.grids.colors import PALETTE, shade_of
from causalarc.problems.subjects import COLORS
from causalarc.reports.style import INTERVENED, RUNG_COLORS
from causalarc.reports.task_figure import UNKNOWN, Card, FigurePanel, TaskFigure

if TYPE_CHECKING:
    import networkx as nx

_DARK = (1, 9, 10, 11, 13, 14)
_CELL_STYLES = [
    f"{'#707070' if color == 0 else '#ffffff' if color in _DARK else '#202020'} on {shade}"
    for color, shade in enumerate(PALETTE)
]
_NARROWEST_PANEL = 34
_ARROW = " → "
_DOTS = 48  # across a drawing, in Braille characters of 2 by 4
_DOT_BITS = np.array([[1, 8], [2, 16], [4, 32], [64, 128]])
_SOLIDS = {"cube": "■", "cylinder": "▮", "sphere": "●"}


def terminal_figure(figure: TaskFigure, width: int) -> RenderableType:
    parts: list[RenderableType] = [Text.assemble((figure.title, "bold"), "  ", (figure.subtitle, "dim"))]
    for heading, rows in figure.sections.items():
        parts.append(Rule(heading, align="left", style="dim"))
        parts += [Padding(Columns([_panel(p, width) for p in row], padding=(1, 4)), (0, 0, 1, 0)) for row in rows]
    for heading, cards in figure.cards.items():
        parts += [Rule(heading, align="left", style="dim"), Columns(map(_card, cards), padding=(1, 2), equal=True)]
    if figure.equations:
        parts += [Rule("Equations", align="left", style="dim"), *(Text(equation.text) for equation in figure.equations)]
    for heading, graph in figure.graphs.items():
        parts += [Rule(heading, align="left", style="dim"), *_graph_lines(graph)]
    return Group(*parts)


def _written(cell: int) -> str:
    return "?" if cell == UNKNOWN else str(cell)


def _cell_width(grid: Grid) -> int:
    """A published grid may hold values above 9."""
    return 1 + max(len(_written(cell)) for row in grid for cell in row)


def _grid(grid: Grid) -> Text:
    width = _cell_width(grid)
    rows = (Text.assemble(*((_written(c).ljust(width), _CELL_STYLES[shade_of(c)]) for c in row)) for row in grid)
    return Text("\n", no_wrap=True).join(rows)


def _panel(panel: FigurePanel, room: int) -> Table:
    widths = [_cell_width(grid) * len(grid[0]) for grid in (panel.input, panel.output)]
    side_by_side = sum(widths) + len(_ARROW)
    grids = Table.grid()
    if side_by_side <= room:
        grids.add_row(_grid(panel.input), _ARROW, _grid(panel.output))
    else:
        for part in (_grid(panel.input), "↓", _grid(panel.output)):
            grids.add_row(part)
    table = Table.grid()
    table.add_column(width=min(room, max(side_by_side if side_by_side <= room else max(widths), _NARROWEST_PANEL)))
    table.add_row(Text.assemble((panel.rung, f"bold {RUNG_COLORS[panel.rung]}"), " ", panel.title))
    table.add_row(grids)
    if panel.caption:
        table.add_row(Text(panel.caption, "italic"))
    return table


def _card(card: Card) -> Text:
    heading = Text.assemble((card.rung, f"bold {RUNG_COLORS[card.rung]}"), f" {card.title}: ", (card.label, "bold"))
    things = [
        Text.assemble((_SOLIDS[thing.shape], "rgb({},{},{})".format(*COLORS[thing.color])), f" {thing}")
        for thing in card.things
    ]
    return Text("\n").join([heading, *(things or _in_dots(card))])


def _in_dots(card: Card) -> list[Text]:
    """The strokes, without the blank paper around them."""
    ink = ImageOps.invert(card.image().convert("L"))
    ink = ink.crop(ink.point(lambda value: 255 * (value > 64)).getbbox())
    dots = np.array(ImageOps.pad(ImageOps.expand(ink, max(ink.size) // 50 + 1), (_DOTS, _DOTS), Image.Resampling.BOX))
    cells = (dots > dots.max() / 4).reshape(_DOTS // 4, 4, _DOTS // 2, 2).transpose(0, 2, 1, 3)
    return [Text("".join(chr(0x2800 + code) for code in row)) for row in (cells * _DOT_BITS).sum((2, 3))]


def _graph_lines(graph: "nx.DiGraph[str]") -> Iterator[Text]:
    for name, node in graph.nodes(data=True):
        cut = [parent for parent, child in graph.graph["cut"] if child == name]
        parents = ", ".join(graph.predecessors(name))
        line = Text(f"{name} ← {parents}" if parents else name)
        if node["role"] != "mechanism":
            line.append(f"  ({node['role']})", "dim")
        if node["intervened"]:
            line.append(f"  {node['intervened']} by do" + (f"; cut from {', '.join(cut)}" if cut else ""), INTERVENED)
        yield line
