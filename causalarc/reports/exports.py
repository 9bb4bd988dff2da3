"""A report as a file, chosen by its suffix. In every one, foreign text stays text."""

import csv
import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from io import StringIO
from pathlib import Path

from causalarc.errors import InputError, printable
from causalarc.evaluators.runs import Run
from causalarc.reports import captions, side_by_side
from causalarc.reports.breakdowns import run_tables
from causalarc.reports.sections.registry import sections_of
from causalarc.reports.tables import Cell, Table

_CSV_COLUMNS = (
    "table", "run", "row", "column", "value", "low", "high", "n", "correct", "remark", "release", "fingerprint",
)  # fmt: skip
_LATEX = {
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
    # At the start of a row, these would be read as arguments of the line break before it.
    "[": "{[}",
    "]": "{]}",
    "*": "{*}",
}


def all_tables(runs: Sequence[Run]) -> list[Table]:
    own = [table for label, run in zip(captions.labels(runs), runs, strict=True) for table in run_tables(run, label)]
    own += [table for section in sections_of(runs) for table in section.tables]
    return [table for table in (side_by_side.overview(runs), *side_by_side.shared_tables(runs), *own) if table.rows]


def _remarks(runs: Sequence[Run]) -> list[str]:
    further = [printable(note) for section in sections_of(runs) for note in section.notes]
    return [*captions.sources(runs), *captions.warnings(runs), *captions.notes(runs), *further]


def _title(table: Table) -> str:
    return f"{table.title}: {table.run}" if table.run else table.title


def _words(cell: Cell | None) -> str:
    return " ".join(filter(None, [cell.text, cell.span, cell.count, cell.remark])) if cell else "-"


def as_csv(runs: Sequence[Run]) -> bytes:
    """One line for each cell of each table, with shares as fractions and nothing rounded."""
    named = dict(zip(captions.labels(runs), runs, strict=True))
    text = StringIO()
    writer = csv.writer(text)
    writer.writerow(_CSV_COLUMNS)
    for table in all_tables(runs):
        for row in table.rows:
            about = [named[name] for name in (table.run, row.label) if name in named][:1] or runs
            data = {(run.summary["release"], run.manifest.fingerprint) for run in about}
            identity = data.pop() if len(data) == 1 else (None, None)
            for column, cell in zip(table.columns, row.cells, strict=True):
                if cell:
                    figures = [cell.value, *(cell.interval or (None, None)), cell.n, cell.correct, cell.remark]
                    writer.writerow(map(_inert, [table.title, table.run, row.label, column, *figures, *identity]))
    return text.getvalue().encode()


def _inert(value: object) -> object:
    """A spreadsheet would run text that starts like a formula."""
    return f"'{value}" if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")) else value


def as_markdown(runs: Sequence[Run]) -> bytes:
    def escaped(text: str) -> str:
        return re.sub(r"[\\`*_\[\]<>|#&~$!]|:(?=//)|(?<=www)\.", r"\\\g<0>", text)

    def line(cells: Sequence[str]) -> str:
        return f"| {' | '.join(cells)} |"

    def lines(table: Table) -> Iterator[str]:
        yield f"## {escaped(_title(table))}\n"
        yield line([escaped(text) for text in (table.corner, *table.columns)])
        yield line(["---", *["---:"] * len(table.columns)])
        yield from (line([escaped(row.label), *(escaped(_words(cell)) for cell in row.cells)]) for row in table.rows)

    parts = [*map(escaped, _remarks(runs)), *("\n".join(lines(table)) for table in all_tables(runs))]
    return ("\n\n".join(parts) + "\n").encode()


def as_latex(runs: Sequence[Run]) -> bytes:
    """Tables to `\\input`, for the package booktabs. The first one's caption carries the notes."""

    def escaped(text: str) -> str:
        return text.translate(str.maketrans(_LATEX))

    def figure(cell: Cell | None) -> str:
        if cell is None:
            return "--"
        small = " ".join(filter(None, [cell.span, cell.remark]))
        text = escaped(cell.text) + (rf" {{\scriptsize {escaped(small)}}}" if small else "")
        return re.sub(r"-(?=\d)", "$-$", text)

    def lines(table: Table, remarks: Sequence[str]) -> Iterator[str]:
        yield r"\begin{table}[htbp]\centering\small"
        yield rf"\caption{{{escaped(' '.join([f'{_title(table)}.', *remarks]))}}}"
        yield rf"\begin{{tabular}}{{l{'r' * len(table.columns)}}}\toprule"
        yield " & ".join(escaped(text) for text in (table.corner, *table.columns)) + r" \\ \midrule"
        yield from (" & ".join([escaped(row.label), *map(figure, row.cells)]) + r" \\" for row in table.rows)
        yield r"\bottomrule\end{tabular}\end{table}"

    tables = ["\n".join(lines(table, () if k else _remarks(runs))) for k, table in enumerate(all_tables(runs))]
    return ("\n\n".join([r"% Needs \usepackage{booktabs}", *tables]) + "\n").encode()


def _as_page(runs: Sequence[Run]) -> bytes:
    from causalarc.reports.scores_page import scores_page  # matplotlib is slow to import

    return scores_page(runs)


def _as_chart(suffix: str, runs: Sequence[Run]) -> bytes:
    from causalarc.reports.ladder_chart import ladder_chart

    return ladder_chart(runs, suffix)


_WRITERS: dict[str, Callable[[Sequence[Run]], bytes]] = {
    ".html": _as_page,
    ".htm": _as_page,
    ".csv": as_csv,
    ".md": as_markdown,
    ".tex": as_latex,
    **{suffix: partial(_as_chart, suffix) for suffix in (".svg", ".pdf", ".png")},
}


def writer_for(path: Path) -> Callable[[Sequence[Run]], bytes]:
    if path.suffix.lower() not in _WRITERS:
        raise InputError(f"{path}: the name must end in one of {', '.join(_WRITERS)}")
    return _WRITERS[path.suffix.lower()]
