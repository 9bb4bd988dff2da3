"""Adds up a run. Every problem that was posed is in every denominator."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from causalarc.evaluators.records import Asked, Result

_GROUPS = ("rung", "setting", "demos", "theme", "world", "size", "kind")
# Each of these is split again by rung, or by setting where there is no rung.
_CROSSED = ("demos", "theme", "size")


@dataclass
class Tally:
    n: int = 0
    correct: int = 0

    def add(self, right: bool) -> None:
        self.n += 1
        self.correct += right

    def scores(self) -> dict[str, Any]:
        return {"n": self.n, "correct": self.correct, "accuracy": self.correct / self.n}


def summarise(records: Iterable[tuple[Asked, Result]]) -> dict[str, Any]:
    total = Tally()
    tasks: dict[str, Tally] = defaultdict(Tally)
    groups: dict[str, dict[Any, Tally]] = {name: defaultdict(Tally) for name in _GROUPS}
    crossed: dict[tuple[str, Any], dict[str, Tally]] = defaultdict(lambda: defaultdict(Tally))
    verdicts: Counter[str] = Counter()
    usage: Counter[str] = Counter()
    for asked, result in records:
        right = result.verdict == "correct"
        total.add(right)
        tasks[asked.task_id].add(right)
        verdicts[result.verdict] += 1
        usage.update(result.usage)
        labels = {**asked.tags, "rung": asked.rung, "setting": asked.setting, "demos": asked.demos}
        for name in _GROUPS:
            if labels.get(name) is not None:
                groups[name][labels[name]].add(right)
                if name in _CROSSED:
                    crossed[name, labels[name]][asked.rung or asked.setting].add(right)

    def group_scores(name: str, label: Any) -> dict[str, Any]:
        split = {"split": {key: t.scores() for key, t in crossed[name, label].items()}} if name in _CROSSED else {}
        return groups[name][label].scores() | split

    return {
        **total.scores(),
        "errors": verdicts["error"],
        **{f"by_{name}": {str(label): group_scores(name, label) for label in sorted(groups[name])} for name in _GROUPS},
        "tasks": {
            "n": len(tasks),
            "correct": sum(task.correct == task.n for task in tasks.values()),
            "fraction": sum(task.correct / task.n for task in tasks.values()) / len(tasks),
        },
        "verdicts": dict(verdicts),
        "usage": dict(usage),
    }
