"""The settings that ask for an output grid: `ar` at L1, `ir` at L2 and `cr` at L3."""

from causalarc.problems.forms import GridForm
from causalarc.problems.problem import Example, Query, Rung
from causalarc.prompts.setting import Question, Setting
from causalarc.tasks.record import CounterfactualQuestion, Intervened, Pair, Task

_FORM = GridForm()


class OutputSetting(Setting):
    def __init__(self, name: str, rung: Rung) -> None:
        self.name, self.rung = name, rung

    def _pairs(self, task: Task) -> list[Pair]:
        return task.test if self.rung == "L1" else [pair for pair in task.questions if pair.rung == self.rung]

    def applies(self, task: Task) -> bool:
        return bool(self._pairs(task) or (self.rung == "L1" and task.unanswered))

    def questions(self, task: Task, examples: tuple[Example, ...]) -> list[Question]:
        if self.rung == "L1" and task.unanswered:
            wording = {"certified": False, "settled": False, "ground_rules": None}
            return [Question(Query(given), None, None, _FORM, wording=wording) for given in task.unanswered]
        return [
            Question(
                _query(pair),
                _FORM.write(pair.output),
                pair.output,
                _FORM,
                pair.unit,
                _tags(task, pair, examples),
                {
                    "certified": pair.certificate is not None,
                    "settled": _shows_all(task, examples),
                    "ground_rules": task.world and task.world.ground_rules,
                },
            )
            for pair in self._pairs(task)
        ]


def _query(pair: Pair) -> Query:
    if isinstance(pair, CounterfactualQuestion):
        return Query(pair.input, pair.do, Example("L1", pair.factual.input, pair.factual.output))
    return Query(pair.input, pair.do if isinstance(pair, Intervened) else None)


def _shows_all(task: Task, examples: tuple[Example, ...]) -> bool:
    """Counted against what was generated too, since demos may have been cut from the file."""
    stored = len(task.interventional) + sum(1 + len(demo.counterfactuals) for demo in task.train)
    match task.origin and task.origin.options:
        case {"demos": int(demos), "counterfactuals": int(each), "interventional": int(fresh)}:
            return len(examples) == stored == demos * (1 + each) + fresh
    return len(examples) == stored


def _tags(task: Task, pair: Pair, examples: tuple[Example, ...]) -> dict[str, object]:
    tags: dict[str, object] = {
        "kind": pair.kind if isinstance(pair, Intervened) else None,
        "release": task.origin and task.origin.release,
    }
    shown = [example.input for example in examples]
    if any(demo.reveals and demo.input not in shown for demo in task.train):
        tags["note"] = "Some prompts have too few pairs to hold every demo that was drawn to reveal the rule."
    if certificate := pair.certificate:
        if certificate.upper_bound:
            tags.setdefault("note", "Some ceilings are upper bounds: the best guess may be right less often.")
        if certificate.query == "null" and not isinstance(pair, CounterfactualQuestion):
            tags["note"] = (
                "The kinds of query are told apart by their answers, so a rung's ceiling holds for none alone."
            )
        tags |= {
            "certified": certificate.determined and _shows_all(task, examples),
            "ceiling": certificate.ceiling,
            "query": certificate.query,
            "ambiguous": None if certificate.blind is None else certificate.blind <= 0.5,
            # Copying the factual output answers these, so they must not lift the score of L3.
            "apart": (certificate.query == "null" and isinstance(pair, CounterfactualQuestion)) or None,
        }
    return {name: value for name, value in tags.items() if value is not None}
