"""Lets a problem be worded again for turned grids, with every description, ground rule and panel's name true."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import TypeVar

from causalarc.errors import InputError
from causalarc.grids.views import UPRIGHT, View
from causalarc.problems.problem import Example, Problem, Query
from causalarc.prompts.wording import Phrasing
from causalarc.questions.interface import QuestionType
from causalarc.scms.certified import CertifiedSCM
from causalarc.scms.glossary import Glossary
from causalarc.tasks.record import Task
from causalarc.tasks.rerun import world_of
from causalarc.tasks.viewing import fixed_colors, shape_of, view_of

Shown = TypeVar("Shown", Example, Query)


@dataclass(frozen=True)
class Turnable(Phrasing):
    """A phrasing whose values are worded for `view`. Its glossary holds only words that its prompt shows."""

    glossary: Glossary = field(default_factory=Glossary)
    view: View = UPRIGHT

    def __call__(self, problem: Problem) -> Problem:
        kind, values = problem.question_type, self.values
        assert isinstance(kind, QuestionType)
        if problem.view != self.view:
            form, values = kind.turned(problem.form, values, self.glossary, self.view, problem.view)
            problem = replace(self._retold(problem), form=form)
            if ground_rules := values.get("ground_rules"):
                values = {**values, "ground_rules": self.glossary.reworded(ground_rules, self.view, problem.view)}
        values = kind.worded(values, problem.view, self.wording.sources[f"{problem.setting}.txt"])
        changed = values is not self.values or problem.view != self.view
        return Phrasing.__call__(replace(self, values=values, view=problem.view) if changed else self, problem)

    def _retold(self, problem: Problem) -> Problem:
        step = self.view.inverse.then(problem.view)

        def retold(shown: Shown) -> Shown:
            if shown.do is None:
                return shown
            shape = step.shape(shape_of(shown.input))  # as it was before the step
            return replace(shown, do=self.glossary.retold(shown.do, shape, self.view, problem.view))

        examples, checks = (tuple(map(retold, group)) for group in (problem.examples, problem.checks))
        query = problem.query and retold(problem.query)
        return replace(problem, examples=examples, checks=checks, query=query)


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
        groups = (value.values() if isinstance(value, Mapping) else [value] for value in phrasing.values.values())
        texts = [text for group in groups for text in group if isinstance(text, str)]
        glossary = self._glossary.only(interventions, texts, self._view)
        turnable = Turnable(**vars(phrasing), glossary=glossary, view=self._view)
        return turnable(replace(problem, view=self._view, fixed_colors=self._fixed))
