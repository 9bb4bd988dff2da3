"""The section on error attribution: the error tables, the agreement between labellings, and the transitions."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any

from causalarc.errors import printable
from causalarc.evaluators.runs import Run
from causalarc.methods.attribution.labelling import methods_of
from causalarc.methods.attribution.overview import overview
from causalarc.methods.attribution.steps import APART, LABELS, STEPS, title
from causalarc.reports import captions
from causalarc.reports.sections.section import Figure, Section
from causalarc.reports.tables import Cell, Table, TableRow

WAYS = {"checked": "checked by code", "imported": "imported", "judged": "model-labelled"}
_LEGEND = (
    "A wrong answer has one label, the earliest step that went wrong: 1 reading the demonstrations, 2 inducing the "
    "rule, 3 reading the test input, 4 applying the rule. Shares are of all the errors, those apart too."
)


def section(runs: Sequence[Run]) -> Section | None:
    if not any(map(methods_of, runs)):
        return None
    return section_of(overview(runs, strict=False), captions.labels(runs))


def section_of(found: Mapping[str, Any], names: Sequence[str]) -> Section:
    """From what `attribute --json` prints."""
    named = list(zip(names, found["runs"], strict=True))
    each = [(f"{name}, {WAYS[method]}", one) for name, run in named for method, one in run["methods"].items()]
    rungs = [
        (f"{name}, {r}", part) for name, one in each if len(one["by_rung"]) > 1 for r, part in one["by_rung"].items()
    ]
    tables = [_errors("Errors by step", "errors by step", each), _errors("Errors by rung", "by rung", rungs)]
    tables += [_checks(named), _agreement(named), *(_matrix(flow, names) for flow in found["transitions"])]
    figures = [
        Figure(_caption(flow, names), partial(flow_figure, [flow], names), "flow") for flow in found["transitions"]
    ]
    notes = [*[_LEGEND] * bool(each), *(note for name, run in named for note in _notes(name, run))]
    notes += [f"{_caption(flow, names)} Rows are the first run's labels." for flow in found["transitions"]]
    notes += [f"There are {refusal}." for refusal in found.get("refused", ())]
    return Section("Error attribution", [table for table in tables if table.rows], [*map(printable, notes)], figures)


def flow_figure(flows: Sequence[Mapping[str, Any]], names: Sequence[str], suffix: str = ".svg") -> bytes:
    from causalarc.methods.attribution.flow_chart import Flow, flow_chart  # matplotlib is slow to import

    return flow_chart([Flow(f["matrix"], names[f["from"]], names[f["to"]], _basis(f)) for f in flows], suffix)


def _errors(heading: str, corner: str, rows: Sequence[tuple[str, Mapping[str, Any]]]) -> Table:
    def cells(table: Mapping[str, Any]) -> list[Cell | None]:
        parts = [*table["steps"].values(), *[table["apart"]] * apart]
        shares = [Cell(p["share"], "share", p["interval"], table["errors"], p["n"]) for p in parts if table["errors"]]
        return [
            Cell(table["n"], "count"),
            Cell(table["errors"], "count"),
            *shares,
            *[None] * (len(parts) - len(shares)),
        ]

    apart = any(table["apart"]["n"] for _, table in rows)
    columns = ["problems", "errors", *map(title, STEPS), *["apart"] * apart]
    return Table(heading, corner, columns, [TableRow(name, cells(table)) for name, table in rows])


def _checks(named: Sequence[tuple[str, Mapping[str, Any]]]) -> Table:
    def cell(counts: Mapping[str, int]) -> Cell | None:
        n = counts["right"] + counts["wrong"]
        return Cell(counts["wrong"] / n, n=n, correct=counts["wrong"]) if n else None

    rows = [
        TableRow(f"{name}, {verdict} answers", [cell(counts) for counts in steps.values()])
        for name, run in named
        for verdict, steps in run["methods"].get("checked", {}).get("checks", {}).items()
    ]
    columns = ["demos misread", "rule wrong", "test misread"]
    return Table("Each step on its own", "where it could be checked", columns, [row for row in rows if any(row.cells)])


def _agreement(named: Sequence[tuple[str, Mapping[str, Any]]]) -> Table:
    def cells(pair: Mapping[str, Any]) -> list[Cell | None]:
        share = Cell(pair["share"], "share", pair["interval"], pair["n"], pair["agreed"]) if pair["n"] else None
        return [
            share,
            None if pair["kappa"] is None else Cell(pair["kappa"], "number"),
            Cell(pair["left_out"], "count"),
        ]

    rows = [
        TableRow(f"{name}: {' and '.join(WAYS[method] for method in pair['between'])}", cells(pair))
        for name, run in named
        for pair in run["agreement"]
    ]
    columns = ["same step", "Cohen's kappa", "errors left out"]
    return Table("Agreement", "agreement on errors that both gave a step", columns, rows)


def _matrix(flow: Mapping[str, Any], names: Sequence[str]) -> Table:
    counts = [*flow["matrix"], [sum(column) for column in zip(*flow["matrix"], strict=True)]]
    heads = [*map(title, LABELS), "all"]
    rows = [
        TableRow(head, [Cell(count, "count") for count in (*row, sum(row))], reference=head == "all")
        for head, row in zip(heads, counts, strict=True)
    ]
    first, second = names[flow["from"]], names[flow["to"]]
    return Table(f"Transitions from {first} to {second}", f"from {first}, to {second}", heads, rows)


def _basis(flow: Mapping[str, Any]) -> str:
    left_out = f"; {flow['left_out']} more are left out, being apart in either run" if flow["left_out"] else ""
    return f"{flow['n']} problems, {WAYS[flow['method']]}{left_out}"


def _caption(flow: Mapping[str, Any], names: Sequence[str]) -> str:
    return f"From {names[flow['from']]} to {names[flow['to']]}: {_basis(flow)}."


def _notes(name: str, run: Mapping[str, Any]) -> Iterator[str]:
    for method, one in run["methods"].items():
        said = []
        if method != "checked":
            scope = f"a sample of {one['n']} of its {run['n']} problems" if one["n"] < run["n"] else "every problem"
            said.append(f"{'from' if method == 'imported' else 'by'} {', '.join(one['by'])}, on {scope}")
        if "input_tokens" in (usage := one.get("usage", {})):
            cost = "" if one["cost"] is None else f", which cost {one['cost']:,.4f} at your prices"
            said.append(f"it used {usage['input_tokens']:,} tokens in and {usage.get('output_tokens', 0):,} out{cost}")
        said += [f"{count} apart because {APART[reason]}" for reason, count in one["apart"]["reasons"].items()]
        if said:
            yield f"{name}, {WAYS[method]}: {'; '.join(said)}."
    for method, count in run["stale"].items():
        yield f"{name}: {count} {WAYS[method]} labels were made on earlier results, and are not used."
