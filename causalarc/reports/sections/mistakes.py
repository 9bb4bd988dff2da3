"""What each solver did instead: its wrong answers by kind of causal mistake, beside what chance would give."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from causalarc.evaluators.mistakes import KINDS_AT, WORDS, standing_out
from causalarc.evaluators.runs import Run
from causalarc.reports.captions import labels
from causalarc.reports.sections.section import Section
from causalarc.reports.tables import Cell, Table, TableRow
from causalarc.scms.inference.mistakes import OTHER

_TITLE = "Mistakes"
_METHOD = (
    "Each row counts the wrong answers that a reasoner with that fault would give. An answer that fits two kinds "
    'counts under both. "By chance" is the number expected of random answers that are as far from the right ones. '
    "A count says something only if it is well above that; a p-value marks the kind that best explains a rung."
)


def section(runs: Sequence[Run]) -> Section:
    named = {label: run.summary for label, run in zip(labels(runs), runs, strict=True)}
    profiles = {label: own for label, summary in named.items() if (own := _told(summary["mistakes"]))}
    findings = [
        (label, "; ".join(clauses) + ".")
        for label, summary in named.items()
        if (clauses := list(_clauses(profiles.get(label, {}), summary["undiagnosed"])))
    ]
    tables = [_table(label, own) for label, own in profiles.items()]
    return Section(_TITLE, tables, [_METHOD] * bool(tables), findings=findings)


def _told(mistakes: Mapping[str, Any]) -> dict[str, Any]:
    """The rungs that have wrong answers whose kinds can be told."""
    return {rung: profile for rung, profile in mistakes.items() if KINDS_AT[rung] and profile[OTHER]["of"]}


def _clauses(profiles: Mapping[str, Any], undiagnosed: int) -> Iterator[str]:
    kinds = {rung: standing_out(profile) for rung, profile in profiles.items()}
    for rung, kind in kinds.items():
        if kind:
            yield f"at {rung}, {profiles[rung][kind]['n']} of {profiles[rung][kind]['of']} wrong answers {WORDS[kind]}"
    if plain := [rung for rung, kind in kinds.items() if not kind]:
        yield f"no kind is clearly above chance at {' or '.join(plain)}"
    if undiagnosed:
        yield (
            f"{undiagnosed} wrong {'answer has' if undiagnosed == 1 else 'answers have'} no diagnosis, "
            "which takes the task's world at the time of scoring"
        )


def _table(label: str, profiles: Mapping[str, Any]) -> Table:
    def cells(kind: str) -> Iterator[Cell | None]:
        for rung, profile in profiles.items():
            own, told = profile[kind], kind in (*KINDS_AT[rung], OTHER)
            yield Cell(own["n"], "count", p=own["p"] if own["stands_out"] else None) if told else None
            yield Cell(own["expected"], "expected") if told else None

    columns = [column for rung in profiles for column in (rung, f"{rung} by chance")]
    rows = [TableRow(kind.replace("_", " "), own) for kind in (*WORDS, OTHER) if any(own := list(cells(kind)))]
    totals = [cell for profile in profiles.values() for cell in (Cell(profile[OTHER]["of"], "count"), None)]
    return Table(_TITLE, "kind", columns, [*rows, TableRow("all wrong answers", totals, reference=True)], label)
