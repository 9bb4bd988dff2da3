"""The section on labs, which tells bad experiments from bad reasoning."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any

from causalarc.evaluators.runs import Run
from causalarc.problems.problem import RUNGS
from causalarc.reports.captions import labels
from causalarc.reports.sections.section import Figure, Section
from causalarc.reports.tables import Cell, Table, TableRow, cell_of

_SHARES = {"evidence": "settled", "when_settled": "right if settled", "when_unsettled": "right if not"}
_COUNTS = {"experiments": "made", "ideal_experiments": "ideal makes", "budget": "budget", "refusals": "refused actions"}
_SETTLED = (
    "A question is settled if the solver's own experiments leave one possible answer. Few settled questions mean bad "
    "experiments; wrong answers to settled ones mean bad reasoning."
)
_REACH = {"L1": "could only watch", "L2": "could watch and intervene, but not replay a case"}


def section(runs: Sequence[Run]) -> Section | None:
    if not (named := _with_labs(runs)):
        return None
    labs = _series(named)

    def draw(suffix: str, narrow: bool = False) -> bytes:
        from causalarc.reports.lab_chart import lab_chart  # matplotlib is slow to import

        return lab_chart(list(named.values()), labs, suffix, narrow)

    shares = [TableRow(label, _shares(lab)) for label, lab in labs.items()]
    counts = [TableRow(label, [_count(lab[key]) for key in _COUNTS]) for label, lab in labs.items()]
    tables = [
        Table("Evidence and reasoning", "solver", list(_SHARES.values()), shares, name="settled"),
        Table("Experiments", "solver", list(_COUNTS.values()), counts, caption="The mean number in an episode."),
    ]
    chart = Figure("What is still unknown after each experiment", draw, "unknown", partial(draw, narrow=True))
    figures = [chart] if any(lab["unknown"] for lab in labs.values()) else []
    return Section("Lab", tables, [_SETTLED, *_notes(labs)], figures)


def by_rung(runs: Sequence[Run]) -> Section | None:
    rungs = {label: lab["by_rung"] for label, lab in _series(_with_labs(runs)).items()}
    tables = [
        Table(
            f"Evidence and reasoning at {rung}",
            "solver",
            list(_SHARES.values()),
            [TableRow(label, _shares(own[rung])) for label, own in rungs.items() if rung in own],
            name=f"settled-{rung}",
        )
        for rung in RUNGS
    ]
    return Section("The lab by rung", tables, [_SETTLED], shown="folded", name="lab-by-rung") if rungs else None


def _with_labs(runs: Sequence[Run]) -> dict[str, Run]:
    named = zip(labels(runs), runs, strict=True)
    return {label: run for label, run in named if (run.summary.get("lab") or {}).get("experiments") is not None}


def _series(runs: Mapping[str, Run]) -> dict[str, Any]:
    """Where a run has several, each is named by what tells it from the others."""
    found = {}
    for label, run in runs.items():
        labs = [run.summary["lab"], *run.summary["lab"]["others"]]
        names = [(lab["setting"], "rule told" if lab["rule_is_told"] else "rule hidden") for lab in labs]
        for lab, own in zip(labs, names, strict=True):
            found[", ".join([label, *(name for name in own if not all(name in other for other in names))])] = lab
    return found


def _shares(scores: Mapping[str, Any]) -> list[Cell | None]:
    return [cell_of(scores[key]) for key in _SHARES]


def _count(mean: float | None) -> Cell | None:
    return None if mean is None else Cell(mean, "number")


def _notes(labs: Mapping[str, Any]) -> Iterator[str]:
    for label, lab in labs.items():
        if lab["up_to"] in _REACH:
            yield f"{label} {_REACH[lab['up_to']]}; the ideal that it is compared with has the same limit."
        if lab["actions"]:
            how = " and ".join({"text": "in plain text", "tools": "by tool calls"}[name] for name in lab["actions"])
            sent = lab["reasoning_sent_back"]
            kept = "" if sent is None else f" Its reasoning was sent back between turns in {sent:.0%} of episodes."
            yield f"{label} acted {how}.{kept}"
        if lab["unfinished_turns"]:
            yield (
                f"{label} lost {lab['unfinished_turns']:.2g} turns an episode to replies that were cut off or "
                "withheld; a higher --max-tokens may mend that."
            )
