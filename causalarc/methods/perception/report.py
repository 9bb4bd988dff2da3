"""The four configurations of a weak model W and a strong one G, which tell perception from reasoning."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeAlias

from causalarc.errors import printable
from causalarc.evaluators.comparisons import between_runs
from causalarc.evaluators.runs import Run
from causalarc.methods.perception.sight import EXACT_MARK, describes_itself, identity, is_exact, perceiver_of
from causalarc.reports.sections.section import Section
from causalarc.reports.tables import Cell, Table, TableRow, cell_of
from causalarc.solvers.augarc import SETTING as AUGARC

Study: TypeAlias = Mapping[str, Run]  # runs on the same problems, by their configuration
_Column: TypeAlias = tuple[str, ...]  # a configuration, or two to subtract

MEANINGS = {
    "a": "W sees the pictures",
    "b": "W describes them, and W reasons",
    "c": "G describes them, and W reasons",
    "d": "G sees the pictures",
    "exact": "code describes them, and W reasons",
}
_SCORES: list[_Column] = [("a",), ("b",), ("b", "a"), ("c",), ("d",), ("exact",)]
_GAINS: list[_Column] = [("c", "a"), ("c", "b"), ("d", "c"), ("exact", "a"), ("exact", "b")]


def title(configuration: str) -> str:
    return f"exact {EXACT_MARK}" if configuration == "exact" else f"({configuration})"


def differences(study: Study) -> list[dict[str, Any]]:
    pairs = [column for column in (*_SCORES, *_GAINS) if len(column) == 2]
    return [{"from": pair[1], "to": pair[0], **scores} for pair in pairs if (scores := _scores(study, pair))]


def section(runs: Sequence[Run]) -> Section | None:
    studies = [
        study for study in _studies([run for run in runs if run.manifest.prompts.get("images")]) if len(study) > 1
    ]
    return section_of(studies) if studies else None


def section_of(studies: Sequence[Study]) -> Section:
    models = [_models(study) for study in studies]
    alike = len(set(models)) == 1
    sources = [next(iter(study.values())).manifest.source for study in studies]
    named = [(a if alike else f"{a}: {b}", study) for a, b, study in zip(sources, models, studies, strict=True)]
    tables = [_table("Perception and reasoning", _SCORES, named), _table("Gains, paired, in points", _GAINS, named)]
    used = [f"{title(name)} {text}" for name, text in MEANINGS.items() if any(name in study for study in studies)]
    legend = f"{'; '.join(used)}. {f'{models[0]}. ' * alike}Differences are in points, paired problem by problem."
    return Section("Perception", [table for table in tables if table.columns], [printable(legend)])


def _studies(runs: Sequence[Run]) -> Iterator[Study]:
    """One for each reasoner and each other model that perceived for it."""
    groups: dict[tuple[str, bool], list[Run]] = {}
    for run in filter(perceiver_of, runs):
        groups.setdefault((_reasoning(run), bool(run.manifest.solver.settings.get("descriptions_only"))), []).append(
            run
        )
    plain = [run for run in runs if not perceiver_of(run)]
    for (reasoning, _), staged in groups.items():
        found = {
            "a": [run for run in plain if _reasoning(run) == reasoning],
            "b": [run for run in staged if describes_itself(run)],
            "exact": [run for run in staged if is_exact(run)],
        }
        helped = [run for run in staged if not describes_itself(run) and not is_exact(run)]
        strong = [
            {"c": [c], "d": [d for d in plain if (_posed(d), identity(d)) == (_posed(c), identity(c, "perceiver_"))]}
            for c in helped
        ]
        for more in strong or [{}]:
            # Of two runs that would fill one place, neither is chosen: the table could not say which it shows.
            yield {name: some[0] for name, some in (found | more).items() if len(some) == 1}


def _posed(run: Run) -> tuple[object, ...]:
    """The problems, and how many tries a model has at them."""
    settings = run.manifest.solver.settings
    return run.digest, run.manifest.attempts, AUGARC in settings, settings.get("repair")


def _reasoning(run: Run) -> str:
    """All that must be equal for a gain to be credited to perception."""
    solver = run.manifest.solver
    own = {name: value for name, value in solver.settings.items() if not name.startswith(("perceiver", "descriptions"))}
    return repr((_posed(run), solver.name, sorted(own.items())))


def _models(study: Study) -> str:
    weak = next(run for name, run in study.items() if name != "d")
    strong = f", and G is {perceiver_of(study['c'])}" if "c" in study else ""
    alone = any(run.manifest.solver.settings.get("descriptions_only") for run in study.values())
    return f"W is {weak.manifest.solver.name}{strong}{'; descriptions replace the pictures' * alone}"


def _scores(study: Study, column: _Column) -> dict[str, Any] | None:
    if not all(name in study for name in column):
        return None
    if len(column) == 2:
        return between_runs(study[column[1]].metrics, study[column[0]].metrics)
    total: dict[str, Any] | None = study[column[0]].summary["total"]
    return total


def _table(heading: str, columns: list[_Column], named: Sequence[tuple[str, Study]]) -> Table:
    columns = [column for column in columns if any(set(column) <= study.keys() for _, study in named)]
    rows = []
    for label, study in named:
        scores = [_scores(study, column) or {} for column in columns]
        remarks = [_remark([study[name] for name in column if name in study]) for column in columns]
        parts = list(dict.fromkeys(part for total in scores for part in total.get("split", ())))
        rows.append(TableRow(printable(label), list(map(_cell, scores, remarks))))
        for part in parts if len(parts) > 1 else ():
            split = [total.get("split", {}).get(part) for total in scores]
            rows.append(
                TableRow(printable(f"{label}, {part}" if len(named) > 1 else part), list(map(_cell, split, remarks)))
            )
    return Table(heading, "tasks", [" - ".join(map(title, column)) for column in columns], rows)


def _remark(runs: Sequence[Run]) -> str:
    """An error lowers a score, which would pass for a loss from perception."""
    return "unfinished" if any(run.summary["unfinished"] for run in runs) else ""


def _cell(scores: Mapping[str, Any] | None, remark: str) -> Cell | None:
    cell = cell_of(scores)
    return replace(cell, remark=remark) if cell and remark else cell
