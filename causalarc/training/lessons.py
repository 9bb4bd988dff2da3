"""What a problem's own demonstrations can teach: leave-one-out problems, in many views and orders."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice

from causalarc.errors import InputError
from causalarc.grids.checks import Grid
from causalarc.grids.colors import COLORS
from causalarc.grids.views import PAPER_SYMMETRIES, SYMMETRIES, Symmetry, View
from causalarc.problems.problem import Example, Message, Problem, Query
from causalarc.problems.viewing import problem_in
from causalarc.scms.keyed import Pick, key_of
from causalarc.training.recipes import TTTRecipe

_SYMMETRIES: dict[str, Sequence[Symmetry]] = {"all": SYMMETRIES, "paper": PAPER_SYMMETRIES, "none": ["identity"]}
_SETTINGS = {"L1": "ar", "L2": "ir", "L3": "cr"}
_TRIES = 4  # draws for each that is wanted; a task with few demos has only so many different ones


@dataclass(frozen=True)
class Lesson:
    problem: Problem
    answer: Grid

    def chat(self) -> list[Message]:
        return [*self.problem.messages, {"role": "assistant", "content": self.problem.form.write(self.answer)}]


def leave_one_out(problem: Problem, pick: Pick | None = None) -> list[Lesson]:
    """Each demonstration as the question of its own rung, with the others shuffled if there is a `pick`.

    As in a real question, its unit is in no demonstration: a pair and its counterfactuals go out together.
    """
    units, lessons = _units(problem.examples), []
    for index, unit in enumerate(units):
        for example in unit:
            query = Query(example.input, example.do, unit[0] if example.rung == "L3" else None)
            others = _ordered([*units[:index], *units[index + 1 :]], pick)
            asked = problem.reworded(setting=_SETTINGS[example.rung], rung=example.rung, examples=others, query=query)
            lessons.append(Lesson(asked, example.output))
    return lessons


def lessons_of(problem: Problem, recipe: TTTRecipe) -> list[Lesson]:
    """They depend on the demonstrations alone, so the questions of one task share them."""
    return list(islice(_distinct_lessons(problem, recipe), recipe.examples))


def _distinct_lessons(problem: Problem, recipe: TTTRecipe) -> Iterator[Lesson]:
    if not problem.examples:
        return
    symmetries, pick, seen = _SYMMETRIES[recipe.symmetries], Pick(key_of("lessons", recipe.seed)), set()
    blank = replace(problem, setting="ar", rung="L1", query=Query(problem.examples[0].input))
    for turn in range(_TRIES * recipe.examples):
        recolored = recipe.recolor and turn >= len(symmetries)  # every symmetry comes first in the task's own colours
        view = View(symmetries[turn % len(symmetries)], _colors(problem, pick) if recolored else COLORS)
        if viewed := _viewed(view, blank):
            lessons = leave_one_out(viewed, pick if turn else None)
            # A cut at `examples` must not fall on one rung alone.
            for lesson in pick.several(lessons, len(lessons)):
                if (text := str(lesson.chat())) not in seen:
                    seen.add(text)
                    yield lesson


def views_of(problem: Problem, recipe: TTTRecipe) -> list[tuple[View, Problem]]:
    """The problem as it is, then in each symmetry, then again with the demonstrations in other orders."""
    symmetries, pick = _SYMMETRIES[recipe.symmetries], Pick(key_of("views", recipe.seed))
    found: dict[tuple[View, str], Problem] = {}
    for turn in range(_TRIES * recipe.views):
        view = View(symmetries[turn % len(symmetries)])
        if len(found) < recipe.views and (viewed := _viewed(view, problem)):
            if turn >= len(symmetries):
                viewed = viewed.reworded(examples=_ordered(_units(viewed.examples), pick))
            found.setdefault((view, str(viewed.messages)), viewed)
    return [(view, viewed) for (view, _), viewed in found.items()]


def _viewed(view: View, problem: Problem) -> Problem | None:
    """None where the prompt could not be true in that view."""
    with suppress(InputError):
        return problem_in(view, problem)
    return None


def _units(examples: Sequence[Example]) -> list[list[Example]]:
    units: list[list[Example]] = []
    for example in examples:
        if example.rung == "L3":
            next(unit for unit in reversed(units) if unit[0].rung == "L1").append(example)
        else:
            units.append([example])
    return units


def _ordered(units: list[list[Example]], pick: Pick | None) -> tuple[Example, ...]:
    """Pairs under an intervention stay last, as in every prompt."""
    shuffled = sorted(pick.several(units, len(units)), key=lambda unit: unit[0].rung) if pick else units
    return tuple(example for unit in shuffled for example in unit)


def _colors(problem: Problem, pick: Pick) -> tuple[int, ...]:
    free = [color for color in COLORS[1:] if color not in problem.fixed_colors]
    moved = dict(zip(free, pick.several(free, len(free)), strict=True))
    return tuple(moved.get(color, color) for color in COLORS)
