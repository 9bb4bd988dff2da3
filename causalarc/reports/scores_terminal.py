"""A report in the terminal."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from rich import table as rich_table
from rich.box import SIMPLE_HEAD
from rich.console import Console, ConsoleOptions, Group, RenderableType, RenderResult
from rich.text import Text

from causalarc.evaluators.runs import Run
from causalarc.reports import captions
from causalarc.reports.sections.section import Section
from causalarc.reports.style import RUNG_COLORS
from causalarc.reports.tables import Cell, Table


def terminal_report(
    runs: Sequence[Run], sections: Sequence[Section], folded: Sequence[str], is_whole: bool
) -> RenderableType:
    more = f"`causalarc report` has more, with --only NAME or --all: {', '.join(folded)}."
    return Group(
        *(line for section in sections for line in _lines(section, is_whole)),
        *(Text(line) for line in captions.sources(runs)),
        *(Text(line) for line in captions.outcomes(runs[0]) if len(runs) == 1 and is_whole),
        *(Text(line, "yellow") for line in captions.warnings(runs)),
        *[Text(more, "dim")] * bool(folded),
    )


def _lines(section: Section, is_whole: bool) -> Iterator[RenderableType]:
    yield Text(section.title, "bold underline")
    yield from (Text.assemble((label, "bold"), f": {text}") for label, text in section.findings)
    for figure in section.figures:
        if figure.in_text:
            yield figure.in_text
        elif not is_whole:
            yield Text(f"{figure.name} is a picture: write it with -o {figure.name}.pdf", "dim")
    for table in section.tables:
        heading = table.heading * (table.heading != section.title)
        if heading or table.caption:
            yield Text.assemble((heading, "bold"), ". " * bool(heading and table.caption), table.caption)
        yield Fitted(table)
    yield from (Text(note, "dim") for note in section.notes)
    if section.notes or not section.tables:
        yield Text()


@dataclass(frozen=True)
class Fitted:
    """A cell takes one line if the terminal has room for that, and else several; then so do the headings."""

    table: Table

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        def fits(drawn: rich_table.Table) -> bool:
            return console.measure(drawn, options=options.update_width(10_000)).maximum <= options.max_width

        roomy = (self._drawn(stacked) for stacked in (False, True))
        yield next(filter(fits, roomy), None) or self._drawn(stacked=True, between_words="\n")
        yield Text()

    def _drawn(self, stacked: bool, between_words: str = " ") -> rich_table.Table:
        drawn = rich_table.Table(box=SIMPLE_HEAD, pad_edge=False, show_edge=False, padding=(0, 0, 0, 1))
        drawn.add_column(Text(self.table.corner), overflow="fold")
        for column in self.table.columns:
            heading = Text(column.replace(" ", between_words), RUNG_COLORS.get(column[-2:], ""))
            drawn.add_column(heading, justify="right", overflow="fold")
        for row in self.table.rows:
            cells = (_cell(cell, stacked) for cell in row.cells)
            drawn.add_row(Text(row.label), *cells, style="italic" if row.reference else None)
        return drawn


def _cell(cell: Cell | None, stacked: bool) -> Text:
    if cell is None:
        return Text("-", "dim")
    text = Text("\n".join(cell.lines()) if stacked else cell.words)
    text.stylize("dim", len(cell.text))
    return text
