"""Sections that split each run's scores, with a table for each run."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

from causalarc.evaluators.runs import Run
from causalarc.reports import captions
from causalarc.reports.sections.section import Section, Shown
from causalarc.reports.tables import Table, TableRow, cell_of, split_table

_FIRST = ("theme", "world", "kind", "query", "size")
_TITLES = {"kind": "kind of intervention", "size": "grid size", "query": "kind of query", "query_type": "type of query"}
_NOTES = {
    "query": "A single query sets one variable, a joint one several, and a mediator one a link between two others. "
    "A null one leaves the output as it was. A ceiling holds for a whole rung, not for one kind of query.",
    "ambiguous": "An L2 question is ambiguous if its grids do not give the intervention away: it must be read.",
}
_DEMOS = "The demos are the examples in a prompt: all of them, or only those of some rungs."
_MOST_ROWS = 20  # that are shown unasked


def sections(runs: Sequence[Run]) -> Iterator[Section]:
    def each(make: Callable[[Run, str], Table]) -> list[Table]:
        named = zip(captions.labels(runs), runs, strict=True)
        return [table for label, run in named if (table := make(run, label)).rows]

    alone: Shown = "always" if len(runs) == 1 else "folded"
    varied = any(len(run.summary["by_demos"]) > 1 for run in runs)
    tables, notes = [*each(_setting_by_demos), *each(_demo_differences)], [captions.settings_in_words(runs), _DEMOS]
    yield Section("Settings and demos", tables, list(filter(None, notes)), shown=alone if varied else "on request")
    yield Section("By number of attempts", each(_pass_at_k), shown=alone, name="attempts")
    for tag in dict.fromkeys(tag for run in runs for tag in _varied_tags(run)):
        having = [run for run in runs if tag in _varied_tags(run)]
        shown: Shown = alone if any(_tells(run, tag) for run in having) else "folded"
        if all(_follows_the_world(run, tag) for run in having):
            shown = "on request"
        tables = each(partial(_by_tag, tag))
        yield Section(tables[0].title, tables, [_NOTES[tag]] if tag in _NOTES else [], (), shown, name=f"by {tag}")


def _setting_by_demos(run: Run, label: str) -> Table:
    """A question's rung and the demos' rungs are two axes."""
    settings = list(run.summary["by_setting"])
    rows = [
        TableRow(demos, [cell_of(scores["settings"].get(setting)) for setting in settings])
        for demos, scores in run.summary["by_demos"].items()
    ]
    return Table("Setting by demos", "demos", settings, rows, label)


def _demo_differences(run: Run, label: str) -> Table:
    rows = [(f"{pair['to']} minus {pair['from']}", pair) for pair in run.summary["differences"]["demos"]]
    return split_table("Paired differences between demos, in points", "demos", rows, label, "between-demos")


def _pass_at_k(run: Run, label: str) -> Table:
    name = "pass@" if run.manifest.solver.sampled else "first "
    rows = [(f"{name}{k}", scores) for k, scores in run.summary["pass_at_k"].items()]
    return split_table("By number of attempts", "attempts", rows if len(rows) > 1 else [], label, "attempts")


def _by_tag(tag: str, run: Run, label: str) -> Table:
    rows = run.summary[f"by_{tag}"].items() if tag in _varied_tags(run) else ()
    return split_table(f"By {_TITLES.get(tag, tag)}", tag, rows, label, f"by {tag}")


def _varied_tags(run: Run) -> list[str]:
    """The tags that take more than one value in this run."""
    tags = [key.removeprefix("by_") for key, groups in run.summary.items() if key.startswith("by_") and len(groups) > 1]
    return [tag for tag in dict.fromkeys([*_FIRST, *tags]) if tag in tags and tag not in ("rung", "setting", "demos")]


def _follows_the_world(run: Run, tag: str) -> bool:
    """Whether each world has one value of the tag, so that the table by world says all that this one would."""
    pairs = {(row.labels.get("world"), row.labels[tag]) for row, _ in run.metrics.counted() if tag in row.labels}
    return tag not in ("theme", "world") and len(pairs) == len({world for world, _ in pairs})


def _tells(run: Run, tag: str) -> bool:
    """Whether it is a swept option or, on some rung, two of the tag's values have intervals that do not meet."""
    if tag in run.manifest.options and not _follows_the_world(run, tag):
        return len(run.summary[f"by_{tag}"]) <= _MOST_ROWS and not run.manifest.adaptive
    groups = [scores["split"] for scores in run.summary[f"by_{tag}"].values()]
    columns = {column for split in groups for column in split}
    spans = [[span for split in groups if (span := split.get(column, {}).get("interval"))] for column in columns]
    return len(groups) <= _MOST_ROWS and any(max(low for low, _ in s) > min(high for _, high in s) for s in spans if s)
