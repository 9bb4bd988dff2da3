"""A report is a list of named sections with tables and figures. Every medium shows that one list."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeVar

from rich.console import RenderableType

from causalarc.errors import InputError, printable, unknown
from causalarc.evaluators.runs import Run
from causalarc.files import atomic_write
from causalarc.reports import captions, exports
from causalarc.reports.scores_terminal import terminal_report
from causalarc.reports.sections.registry import sections_of
from causalarc.reports.sections.section import Figure, Section
from causalarc.reports.tables import Table
from causalarc.tasks.record import Task

ALL = "all"
_PAGES, _PICTURES = (".html", ".htm"), (".svg", ".pdf", ".png")
_TABLES = {".csv": exports.as_csv, ".md": exports.as_markdown, ".tex": exports.as_latex}
_Part = TypeVar("_Part", Table, Figure)


@dataclass(frozen=True, repr=False)
class Report:
    """The scores of some runs. `report["accuracy"]` is a report of that one table, and `report.names` lists them."""

    runs: Sequence[Run]
    sections: Sequence[Section]
    is_whole: bool = True

    @classmethod
    def of(cls, runs: Sequence[Run]) -> "Report":
        return cls(runs, _named(sections_of(runs)))

    def __repr__(self) -> str:
        return f"<Report of {', '.join(captions.labels(self.runs))}: {', '.join(self.names)}>"

    @property
    def names(self) -> list[str]:
        """The names of its tables and figures."""
        return list(dict.fromkeys(entry["name"] for entry in self.contents()))

    def contents(self) -> list[dict[str, str]]:
        """What each name picks. A table and a figure of the same scores may share one."""
        taken = {part.name for section in self.sections for part in section.parts}
        entries = []
        for section in self.sections:
            entries += [(section.name, "section", section.title)] * (section.name not in taken)
            entries += [(figure.name, "figure", figure.title) for figure in section.figures]
            entries += [(table.name, "table", table.heading) for table in section.tables]
        return [{"name": name, "kind": kind, "title": title} for name, kind, title in entries]

    def __getitem__(self, names: str | Iterable[str]) -> "Report":
        """Only these tables, figures or sections, in the report's order. The name "all" shows every section."""
        wanted = {name.lower() for name in ([names] if isinstance(names, str) else names)}
        for name in sorted(wanted - {ALL, *self.names}):
            raise InputError(f"{unknown('table or figure', name, self.names)} (--list gives those of these runs)")
        whole = wanted - {part.name for section in self.sections for part in section.parts}

        def kept(section: Section) -> Section:
            if whole & {ALL, section.name}:
                return replace(section, shown="always")
            tables = [table for table in section.tables if table.name in wanted]
            figures = [figure for figure in section.figures if figure.name in wanted]
            return replace(section, tables=tables, figures=figures, findings=(), shown="always")

        sections = [section for section in map(kept, self.sections) if section.parts or section.findings]
        return Report(self.runs, sections, self.is_whole and ALL in wanted)

    def markdown(self) -> str:
        """Its tables, in Markdown."""
        return self.render(".md").decode()

    def latex(self) -> str:
        """Its tables, in LaTeX."""
        return self.render(".tex").decode()

    def csv(self) -> str:
        """Its tables, as CSV."""
        return self.render(".csv").decode()

    def save(self, out: Path | str, *, overwrite: bool = False) -> None:
        """Write it to a file. The suffix chooses the format, as in `report`."""
        write = self.writer_for(Path(out))
        with atomic_write(Path(out), overwrite) as file:
            file.write(write())

    def render(self, suffix: str) -> bytes:
        """The content of a file with this suffix."""
        return self.writer_for(Path(f"report{suffix}"))()

    def writer_for(self, path: Path) -> Callable[[], bytes]:
        """Refuses at once what such a file cannot hold."""
        suffix, pictures = path.suffix.lower(), ", ".join(_PICTURES)
        figures = [figure for section in self.sections for figure in section.figures]
        if suffix in _PAGES:
            return self.page
        if suffix in _TABLES:
            if not any(section.tables or (section.findings and suffix != ".csv") for section in self.sections):
                fitting = f"a figure goes in {pictures}" if figures else "text goes in .md, .tex, .html"
                raise InputError(f"{path}: no table was picked; {fitting}")
            return lambda: _TABLES[suffix](self.runs, self._with_marks(self.sections, once=suffix != ".tex")).encode()
        if suffix not in _PICTURES:
            raise InputError(f"{path}: the name must end in one of {', '.join([*_PAGES, *_TABLES])}, {pictures}")
        if not figures:
            raise InputError(f"{path}: no figure was picked; a table goes in {', '.join(_TABLES)}")
        if len(figures) > 1 and not self.is_whole:
            raise InputError(f"{path}: it holds one figure; pick one of {', '.join(f.name for f in figures)}")
        return lambda: figures[0].draw(suffix)

    def page(self, samples: Sequence[Task] = ()) -> bytes:
        """One HTML file that loads nothing. A whole report ends with its problems, and pictures of these tasks."""
        from causalarc.reports.scores_page import scores_page  # matplotlib is slow to import

        sections = self._with_marks([section for section in self.sections if section.shown != "on request"])
        return scores_page(self.runs, sections, self._hidden("on request"), self.is_whole, samples)

    def _repr_html_(self) -> str:
        from causalarc.reports.scores_page import notebook_scores

        return notebook_scores(self.runs, self._shown())

    def __rich__(self) -> RenderableType:
        return terminal_report(self.runs, self._shown(), self._hidden("folded"), self.is_whole)

    def _shown(self) -> list[Section]:
        return self._with_marks([section for section in self.sections if section.shown == "always"])

    def _hidden(self, shown: str) -> list[str]:
        return [section.name for section in self.sections if section.shown == shown]

    def _with_marks(self, sections: Sequence[Section], once: bool = True) -> list[Section]:
        """A mark such as † is explained where it first appears, or else in every section that has it."""
        marks, explained = captions.marks(self.runs), []
        for section in sections:
            text = repr([section.tables, section.findings]) + "".join(marks) * bool(section.figures)
            used = [mark for mark in marks if mark in text]
            explained.append(replace(section, notes=[*section.notes, *(marks[mark] for mark in used)]))
            marks = {mark: note for mark, note in marks.items() if not (once and mark in used)}
        return explained


def _slug(title: str) -> str:
    return "-".join(re.findall(r"[a-z0-9]+", title.lower())) or "untitled"


def _named(sections: Iterable[Section]) -> list[Section]:
    """Drops what is empty, and names the rest. Parts that would share a name add their run's, or else a number."""
    sections = [replace(section, tables=[table for table in section.tables if table.rows]) for section in sections]
    parts = [part for section in sections for part in section.parts]
    plain = Counter((type(part), _slug(part.name or part.title)) for part in parts)

    def key_of(part: Table | Figure) -> tuple[type, str]:
        name = _slug(part.name or part.title)
        if isinstance(part, Table) and part.run and plain[Table, name] > 1:
            name += f"-{_slug(part.run)}"
        return type(part), name

    uses = Counter(map(key_of, parts))
    seen: Counter[object] = Counter()

    def named(part: _Part) -> _Part:
        seen[key := key_of(part)] += 1
        return replace(part, name=key[1] + f"-{seen[key]}" * (uses[key] > 1), title=printable(part.title))

    return [
        replace(
            section,
            name=_slug(section.name or section.title),
            title=printable(section.title),
            figures=[named(figure) for figure in section.figures],
            tables=[named(table) for table in section.tables],
            notes=[printable(note) for note in section.notes],
            findings=[(label, printable(text)) for label, text in section.findings],
        )
        for section in sections
        if section.parts or section.findings
    ]
