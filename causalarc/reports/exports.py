"""A report's tables as text for other programs. In each format, foreign text stays text."""

import csv
import re
from collections.abc import Iterator, Sequence
from io import StringIO
from textwrap import wrap

from tabulate import tabulate

from causalarc.evaluators.runs import Run
from causalarc.files import inert_cell
from causalarc.reports import captions
from causalarc.reports.sections.section import Section
from causalarc.reports.tables import Cell, Table

_CSV_COLUMNS = (
    "table", "run", "row", "column", "value", "low", "high", "n", "correct", "remark", "release", "fingerprint",
    "p", "name",
)  # fmt: skip
_LATEX = str.maketrans(
    {
        **{character: f"\\{character}" for character in "&%$#_{}"},
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "|": r"\textbar{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "†": r"\dag{}",
        "‡": r"\ddag{}",
        "§": r"\S{}",
        "¶": r"\P{}",
        "≥": r"$\geq$",
        "°": r"$^\circ$",
        "…": r"\ldots{}",
        # At the start of a row, these would be read as arguments of the line break before it.
        "[": "{[}",
        "]": "{]}",
        "*": "{*}",
    }
)
_NOT_IN_LATEX = re.compile("[^ -~†‡§¶≥°…À-ÏÑ-ÖØ-Ýß-ïñ-öø-ýÿ]")
_FONTS = (("small", 76), ("footnotesize", 84), ("scriptsize", 96))  # with the letters in a line of 5.5 inches
_LONGEST_LABEL = 24


def as_csv(runs: Sequence[Run], sections: Sequence[Section]) -> str:
    """One line for each cell of each table, with shares as fractions and nothing rounded."""
    named = dict(zip(captions.labels(runs), runs, strict=True))
    text = StringIO()
    writer = csv.writer(text)
    writer.writerow(_CSV_COLUMNS)
    for table in (table for section in sections for table in section.tables):
        for row in table.rows:
            about = [named[name] for name in (table.run, row.label) if name in named][:1] or runs
            data = {(run.summary["release"], run.manifest.fingerprint) for run in about}
            identity = data.pop() if len(data) == 1 else (None, None)
            for column, cell in zip(table.columns, row.cells, strict=True):
                if cell:
                    place = [table.title, table.run, row.label, column]
                    figures = [cell.value, *(cell.interval or (None, None)), cell.n, cell.correct, cell.remark]
                    values = [*place, *figures, *identity, cell.p, table.name]
                    writer.writerow(inert_cell(value) if isinstance(value, str) else value for value in values)
    return text.getvalue()


def _aligned(rows: list[list[str]], style: str) -> str:
    sides = ["left", *["right"] * (len(rows[0]) - 1)]
    return tabulate(rows, "firstrow", style, colalign=sides, disable_numparse=True)


def as_markdown(runs: Sequence[Run], sections: Sequence[Section]) -> str:
    def escaped(text: str) -> str:
        return re.sub(r"[\\`*_\[\]<>|#&~$!]|:(?=//)|(?<=www)\.", r"\\\g<0>", text)

    def words(cell: Cell | None) -> str:
        return " ".join(filter(None, [cell.text, cell.span, cell.count, cell.aside])) if cell else "-"

    def blocks(section: Section) -> Iterator[str]:
        yield f"## {escaped(section.title)}"
        yield from (f"**{escaped(label.strip())}**: {escaped(text)}" for label, text in section.findings)
        for table in section.tables:
            yield from [f"### {escaped(table.heading)}"] * (table.heading != section.title)
            yield escaped(table.caption)
            rows = [[table.corner, *table.columns], *([row.label, *map(words, row.cells)] for row in table.rows)]
            yield _aligned([list(map(escaped, row)) for row in rows], "pipe")
        yield from map(escaped, section.notes)

    first, *others = [list(blocks(section)) for section in sections if section.tables or section.findings]
    remarks = map(escaped, [*captions.sources(runs), *captions.warnings(runs)])
    return "\n\n".join(filter(None, [*first, *remarks, *(block for other in others for block in other)])) + "\n"


def as_latex(runs: Sequence[Run], sections: Sequence[Section]) -> str:
    """Tables to `\\input`, for the package booktabs. A section's notes stand in small print under its first table."""
    blocks, remarks = [r"% Needs \usepackage{booktabs}"], [*captions.warnings(runs), *captions.sources(runs)]
    for section in sections:
        blocks += [rf"\noindent\textbf{{{_tex(label)}}}: {_tex(text)}" for label, text in section.findings]
        notes = list(section.notes)
        blocks += [rf"\noindent{{\scriptsize {_tex(' '.join(notes))}\par}}"] * bool(
            notes and not section.tables and section.findings
        )
        for table in section.tables:
            blocks.append("\n".join(_latex_table(table, [*notes, *remarks])))
            notes, remarks = [], []
    return "\n\n".join([*blocks, *map(_tex, remarks)]) + "\n"


def _spelled(text: str) -> str:
    """pdflatex stops at a character that its fonts lack, so such a one is given by its number."""
    return _NOT_IN_LATEX.sub(lambda found: f"(U+{ord(found[0]):04X})", text)


def _tex(text: str) -> str:
    quoted = re.sub(r'"([^"]*)"', r"``\1''", _spelled(text).translate(_LATEX))
    return re.sub("-(?=-)", "-{}", quoted)


def _wrapped(cell: Sequence[str], room: int) -> list[str]:
    """Figures stay whole: only words are wrapped."""
    return [
        part
        for line in cell
        for part in (wrap(line, room, break_long_words=False) if re.search("[a-z]{3}", line) else [line])
    ]


def _width(rows: Sequence[Sequence[Sequence[str]]]) -> int:
    return sum(
        2 + max((len(line) for cell in column for line in cell), default=0) for column in zip(*rows, strict=True)
    )


def _latex_table(table: Table, notes: Sequence[str]) -> Iterator[str]:
    """A table that is too wide has each cell on several lines, and then a smaller font."""
    lines = [[[table.corner], *([column] for column in table.columns)]]
    lines += [
        [[_spelled(row.label)], *(cell.lines(counts=False) if cell else ["-"] for cell in row.cells)]
        for row in table.rows
    ]
    flat = [[[" ".join(cell)] for cell in row] for row in lines]
    if stacked := _width(flat) > _FONTS[0][1]:
        label = min(_LONGEST_LABEL, max(len(row[0][0]) for row in lines))
        room = max(6, (_FONTS[0][1] - label) // max(1, len(table.columns)) - 2)
        lines = [[wrap(name, _LONGEST_LABEL), *(_wrapped(cell, room) for cell in cells)] for [name], *cells in lines]
    font = next((font for font, letters in _FONTS if not stacked or _width(lines) <= letters), _FONTS[-1][0])

    def stack(cell: Sequence[str], edge: str = "t", side: str = "r") -> str:
        if not stacked or len(cell) < 2:
            return " ".join(cell)
        return rf"\begin{{tabular}}[{edge}]{{@{{}}{side}@{{}}}}" + r"\\".join(cell) + r"\end{tabular}"

    def figure(cell: Sequence[str]) -> str:
        first, *rest = [re.sub(r"(?<!\w)-(?=\d)", "$-$", _tex(line)) for line in cell] or [""]
        return stack([first, *(rf"{{\scriptsize {line}}}" for line in rest)])

    headings = [stack([*map(_tex, cell)], "b", "r" if place else "l") for place, cell in enumerate(lines[0])]
    rows = [[stack([*map(_tex, name)], side="l"), *map(figure, cells)] for name, *cells in lines[1:]]
    _, _, heading, _, *body, _, _ = _aligned([headings, *rows], "latex_raw").split("\n")
    body[1:] = [r"\addlinespace[2pt]" * stacked + line for line in body[1:]]
    yield rf"\begin{{table}}[htbp]\centering\{font}" + r"\setlength{\tabcolsep}{4pt}" * stacked
    yield rf"\caption[{{{_tex(table.heading)}}}]{{{_tex(f'{table.heading}. {table.caption}'.strip())}}}"
    yield rf"\label{{tab:{table.name}}}\smallskip"
    yield from (rf"\begin{{tabular}}{{l{'r' * len(table.columns)}}}", r"\toprule", heading, r"\midrule", *body)
    yield from (r"\bottomrule", r"\end{tabular}")
    if notes:
        yield rf"\par\smallskip\parbox{{\linewidth}}{{\scriptsize {_tex(' '.join(notes))}}}"
    yield r"\end{table}"
