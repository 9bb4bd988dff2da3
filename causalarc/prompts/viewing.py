"""Lets a problem be worded again for turned grids, with every description, ground rule and panel's name true."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

from causalarc.errors import InputError
from causalarc.grids.views import UPRIGHT, View
from causalarc.problems.logic.form import LogicForm
from causalarc.problems.problem import Example, Problem, Query
from causalarc.prompts.wording import Phrasing
from causalarc.scms.certified import CertifiedSCM
from causalarc.scms.glossary import Glossary
from causalarc.scms.phrases import Phrase, Voice
from causalarc.tasks.record import Task
from causalarc.tasks.rerun import world_of
from causalarc.tasks.viewing import fixed_colors, renamed, shape_of, view_of

Shown = TypeVar("Shown", Example, Query)

_LAYOUT = Phrase("<stacked> with no divider. From the <highest> to the <lowest>")


@dataclass(frozen=True)
class Turnable(Phrasing):
    """A phrasing whose values are worded for `view`. Its glossary holds only words that its prompt shows."""

    glossary: Glossary = field(default_factory=Glossary)
    view: View = UPRIGHT

    def __call__(self, problem: Problem) -> Problem:
        if problem.view != self.view:
            return replace(self, values=self._values_in(problem.view), view=problem.view)(self._retold(problem))
        if "parents" in self.values and "layout" not in self.values:
            layout = str(Voice(self.view).say(_LAYOUT))
            if layout != _LAYOUT and "layout" not in self.wording.sources["lr.txt"]:
                raise InputError("the template lr.txt does not use `layout`, so it would be false of turned grids")
            return replace(self, values={**self.values, "layout": layout})(problem)
        return super().__call__(problem)

    def _retold(self, problem: Problem) -> Problem:
        step = self.view.inverse.then(problem.view)

        def retold(shown: Shown) -> Shown:
            if shown.do is None:
                return shown
            shape = step.shape(shape_of(shown.input))  # as it was before the step
            return replace(shown, do=self.glossary.retold(shown.do, shape, self.view, problem.view))

        if isinstance(form := problem.form, LogicForm):
            form = LogicForm([renamed(name, step) for name in form.parents], form.functions)
        examples, checks = (tuple(map(retold, group)) for group in (problem.examples, problem.checks))
        query = problem.query and retold(problem.query)
        return replace(problem, examples=examples, checks=checks, query=query, form=form)

    def _values_in(self, view: View) -> Mapping[str, Any]:
        values, old = dict(self.values), self.view
        if values.get("ground_rules"):
            values["ground_rules"] = self.glossary.reworded(values["ground_rules"], old, view)
        if values.pop("layout", None):
            values["parents"] = [renamed(name, old.inverse.then(view)) for name in values["parents"]]
            values["functions"] = {
                name: self.glossary.reworded(cells, old, view) for name, cells in values["functions"].items()
            }
        return values


class Turner:
    """Words the problems of one task."""

    def __init__(self, task: Task) -> None:
        world = None
        with suppress(InputError):  # without its world, a task is still posed
            world = world_of(task) if task.world else None
        self._glossary, self._view = Glossary.of(world), view_of(task)
        # Only a certified prompt makes claims that rest on more colours than black.
        named = fixed_colors(task, world if isinstance(world, CertifiedSCM) else None)
        self._fixed = named if task.world or task.published or task.questions else ()

    def worded(self, phrasing: Phrasing, problem: Problem) -> Problem:
        interventions = [shown.do for shown in (*problem.examples, problem.query) if shown and shown.do]
        texts = [phrasing.values.get("ground_rules") or "", *phrasing.values.get("functions", {}).values()]
        glossary = self._glossary.only(interventions, texts, self._view)
        turnable = Turnable(**vars(phrasing), glossary=glossary, view=self._view)
        return turnable(replace(problem, view=self._view, fixed_colors=self._fixed))
