"""Draws a task as PNG or SVG."""

from textwrap import fill, shorten

from PIL import ImageOps

from causalarc.reports.canvas import Canvas, text_width
from causalarc.reports.graph_picture import LEGEND, draw_graph
from causalarc.reports.style import FAINT, RUNG_COLORS
from causalarc.reports.task_figure import Card, FigurePanel, TaskFigure

_ARROW, _GUTTER, _NARROWEST_PANEL, _WIDEST_TO_SHARE = 22, 20, 190, 270
_CAPTION = 8
_CARD, _CARDS_ABREAST = 140, 6


def task_picture(figure: TaskFigure, suffix: str) -> bytes:
    panels = [panel for rows in figure.sections.values() for row in rows for panel in row]
    across = max(len(panel.input[0]) + len(panel.output[0]) for panel in panels) if panels else 1
    down = max((len(grid) for panel in panels for grid in (panel.input, panel.output)), default=1)
    cell = max(5, min(12, 300 / across, 110 / down))
    width = max(across * cell + _ARROW, _NARROWEST_PANEL)

    canvas = Canvas()
    canvas.text(0, 0, figure.title[:150], 12, weight="bold")
    if figure.subtitle:
        canvas.text(0, 17, fill(shorten(figure.subtitle, 400), 100), color=FAINT)
    for heading, rows in figure.sections.items():
        canvas.text(0, canvas.height + 12, heading, 10.5, weight="bold")
        # Two short rows share a line, so that the picture is about as wide as it is tall.
        abreast = 2 if max(map(len, rows)) <= 2 and width <= _WIDEST_TO_SHARE else 1
        for start in range(0, len(rows), abreast):
            top = canvas.height + 8
            for half, row in enumerate(rows[start : start + abreast]):
                for column, panel in enumerate(row, 2 * half):
                    _draw_panel(canvas, panel, column * (width + _GUTTER) + half * _GUTTER, top, width, cell)
    for heading, cards in figure.cards.items():
        canvas.text(0, canvas.height + 12, heading, 10.5, weight="bold")
        for start in range(0, len(cards), _CARDS_ABREAST):
            top = canvas.height + 8
            for column, card in enumerate(cards[start : start + _CARDS_ABREAST]):
                _draw_card(canvas, card, column * (_CARD + _GUTTER / 2), top)

    if figure.equations:
        canvas.text(0, canvas.height + 12, "Equations", 10.5, weight="bold")
        for equation in figure.equations:
            canvas.text(0, canvas.height + 4, fill(equation.text, 100))

    x, top, page = 0.0, canvas.height + 12, canvas.width
    for heading, graph in figure.graphs.items():
        canvas.text(x, top, heading, 10.5, weight="bold")
        right, bottom = draw_graph(canvas, graph, x, top + 18)
        x, top = (page / 2 + _GUTTER, top) if 2 * (right + _GUTTER) <= page else (0, bottom + 10)
    if figure.graphs:
        canvas.text(0, canvas.height + 6, LEGEND, 7, color=FAINT)
    return canvas.render(suffix)


def _draw_card(canvas: Canvas, card: Card, x: float, y: float) -> None:
    canvas.text(x, y, card.rung, color=RUNG_COLORS[card.rung], weight="bold")
    canvas.text(x + 17, y, f"{card.title}: {card.label}", _CAPTION)
    image = ImageOps.expand(card.image(), 2, FAINT)
    scale = _CARD / max(image.size)
    right, bottom = x + scale * image.width, y + 14 + scale * image.height
    canvas.figure.suppressComposite = True  # or an SVG would hold one image of the whole page
    canvas.axes.imshow(image, extent=(x, right, bottom, y + 14), aspect="auto")
    canvas.text(x, bottom + 3, "\n".join(map(str, card.things)), _CAPTION, color=FAINT)
    canvas.reach(right, bottom)


def _draw_panel(canvas: Canvas, panel: FigurePanel, x: float, y: float, width: float, cell: float) -> None:
    canvas.text(x, y, panel.rung, color=RUNG_COLORS[panel.rung], weight="bold")
    canvas.text(x + 17, y, panel.title)
    y += 14
    arrow = x + cell * len(panel.input[0]) + _ARROW / 2
    canvas.grid(x, y, panel.input, cell)
    canvas.text(arrow, y + cell * min(len(panel.input), len(panel.output)) / 2, "→", 11, ha="center", va="center")
    canvas.grid(arrow + _ARROW / 2, y, panel.output, cell)
    if panel.caption:
        below = y + cell * max(len(panel.input), len(panel.output)) + 4
        caption = fill(shorten(panel.caption, 600), int(width / text_width("x", _CAPTION)))
        canvas.text(x, below, caption, _CAPTION, color=RUNG_COLORS[panel.rung])
