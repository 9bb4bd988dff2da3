"""Tables about one run."""

from causalarc.evaluators.runs import Run
from causalarc.reports.tables import Table, TableRow, cell_of, split_table

_FIRST = ("theme", "world", "kind", "query", "size")
_TITLES = {"kind": "kind of intervention", "size": "grid size", "query": "kind of query", "query_type": "type of query"}


def setting_by_demos(run: Run, label: str) -> Table:
    """A question's rung and the demos' rungs are two axes."""
    settings = list(run.summary["by_setting"])
    rows = [
        TableRow(demos, [cell_of(scores["settings"].get(setting)) for setting in settings])
        for demos, scores in run.summary["by_demos"].items()
    ]
    return Table("Setting by demos", "demos", settings, rows, label)


def by_tag(run: Run, tag: str, label: str) -> Table:
    return split_table(f"By {_TITLES.get(tag, tag)}", tag, run.summary[f"by_{tag}"].items(), label)


def varied_tags(run: Run) -> list[str]:
    """The tags that take more than one value in this run."""
    tags = [key.removeprefix("by_") for key, groups in run.summary.items() if key.startswith("by_") and len(groups) > 1]
    return [tag for tag in dict.fromkeys([*_FIRST, *tags]) if tag in tags and tag not in ("rung", "setting", "demos")]


def rung_differences(run: Run, label: str) -> Table:
    pairs = run.summary["differences"]["rungs"]
    rows = [TableRow("paired, in points", [cell_of(pair) for pair in pairs])] if pairs else []
    return Table("Between rungs", "", [f"{pair['to']} minus {pair['from']}" for pair in pairs], rows, label)


def demo_differences(run: Run, label: str) -> Table:
    rows = [(f"{pair['to']} minus {pair['from']}", pair) for pair in run.summary["differences"]["demos"]]
    return split_table("Paired differences between demos, in points", "demos", rows, label)


def pass_at_k(run: Run, label: str) -> Table:
    name = "pass@" if run.manifest.solver.sampled else "first "
    rows = [(f"{name}{k}", scores) for k, scores in run.summary["pass_at_k"].items()]
    return split_table("By number of attempts", "attempts", rows if len(rows) > 1 else [], label)


def run_tables(run: Run, label: str) -> list[Table]:
    tables = [
        setting_by_demos(run, label),
        demo_differences(run, label),
        rung_differences(run, label),
        pass_at_k(run, label),
        *(by_tag(run, tag, label) for tag in varied_tags(run)),
    ]
    return [table for table in tables if table.rows]
