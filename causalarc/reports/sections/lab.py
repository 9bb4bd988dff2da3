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
    labs = {label: run.summary["lab"] for label, run in named.items()}

    def draw(suffix: str, narrow: bool = False) -> bytes:
        from causalarc.reports.lab_chart import lab_chart  # matplotlib is slow to import

        return lab_chart(named, suffix, narrow)

    shares = [TableRow(label, _shares(lab)) for label, lab in labs.items()]
    counts = [TableRow(label, [_count(lab[key]) for key in _COUNTS]) for label, lab in labs.items()]
    tables = [
        Table("Evidence and reasoning", "solver", list(_SHARES.values()), shares, name="settled"),
        Table("Experiments", "solver", list(_COUNTS.values()), counts, caption="The mean number in an episode."),
    ]
    chart = Figure("What is still unknown after each experiment", draw, "unknown", partial(draw, narrow=True))
    figures = [chart] if any(lab["unknown"] for lab in labs.values()) else []
    return Section("Lab", tables, [_SETTLED, *_notes(named)], figures)


def by_rung(runs: Sequence[Run]) -> Section | None:
    rungs = {label: run.summary["lab"]["by_rung"] for label, run in _with_labs(runs).items()}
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


def _shares(scores: Mapping[str, Any]) -> list[Cell | None]:
    evidence, *accuracies = (scores[key] for key in _SHARES)
    # Whether a question is settled does not hang on its being answered.
    settled = evidence and {key: evidence[key] for key in ("accuracy", "interval", "n", "correct")}
    return list(map(cell_of, (settled, *accuracies)))


def _count(mean: float | None) -> Cell | None:
    return None if mean is None else Cell(mean, "number")


def _notes(runs: Mapping[str, Run]) -> Iterator[str]:
    for label, run in runs.items():
        lab = run.summary["lab"]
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
