"""What each solver did instead: its wrong answers by kind of causal mistake, beside what chance would give."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from causalarc.evaluators.mistakes import KINDS_AT, WORDS, standing_out
from causalarc.evaluators.runs import Run
from causalarc.evaluators.significance import p_in_words
from causalarc.reports.captions import labels
from causalarc.reports.sections.section import Section
from causalarc.reports.tables import Cell, Table, TableRow
from causalarc.scms.inference.mistakes import OTHER

_CAPTION = "Wrong answers by kind, with the number expected by chance in brackets."
_METHOD = (
    "A wrong answer is of a kind if a reasoner with that fault would give it, and one that fits two kinds counts under "
    "both. Chance is a random answer that is as far from the right one. A count says something only if it is well "
    "above chance."
)


def section(runs: Sequence[Run]) -> Section:
    named = {label: run.summary for label, run in zip(labels(runs), runs, strict=True)}
    profiles = {label: own for label, summary in named.items() if (own := _told(summary["mistakes"]))}
    findings = [
        (label, "; ".join(clauses) + ".")
        for label, summary in named.items()
        if (clauses := list(_clauses(profiles.get(label, {}), summary["undiagnosed"])))
    ]
    tables = [_table(rung, profiles) for rung, kinds in KINDS_AT.items() if kinds]
    return Section("Mistakes", tables, [_METHOD] * bool(profiles), findings=findings)


def _told(mistakes: Mapping[str, Any]) -> dict[str, Any]:
    """The rungs that have wrong answers whose kinds can be told."""
    return {rung: profile for rung, profile in mistakes.items() if KINDS_AT[rung] and profile[OTHER]["of"]}


def _clauses(profiles: Mapping[str, Any], undiagnosed: int) -> Iterator[str]:
    kinds = {rung: standing_out(profile) for rung, profile in profiles.items()}
    for rung, kind in kinds.items():
        if kind:
            own = profiles[rung][kind]
            yield f"at {rung}, {own['n']} of {own['of']} wrong answers {WORDS[kind]} ({p_in_words(own['p'])})"
    if plain := [rung for rung, kind in kinds.items() if not kind]:
        yield f"no kind is clearly above chance at {' or '.join(plain)}"
    if undiagnosed:
        yield (
            f"{undiagnosed} wrong {'answer has' if undiagnosed == 1 else 'answers have'} no diagnosis, because the "
            "task's world was not loaded for scoring (--world-file was left out, or the run is from release 0.1.0, "
            "was scored again or was combined)"
        )


def _table(rung: str, profiles: Mapping[str, Any]) -> Table:
    kinds = [*KINDS_AT[rung], OTHER]

    def cells(profile: Mapping[str, Any]) -> list[Cell | None]:
        counts = [Cell(profile[kind]["n"], "count", remark=f"({profile[kind]['expected']:.1f})") for kind in kinds]
        return [Cell(profile[OTHER]["of"], "count"), *counts]

    rows = [TableRow(label, cells(own[rung])) for label, own in profiles.items() if rung in own]
    columns = ["all", *(kind.replace("_", " ") for kind in kinds)]
    return Table(f"Mistakes at {rung}", "solver", columns, rows, name=f"mistakes {rung}", caption=_CAPTION)
