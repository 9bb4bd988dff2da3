from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import causalarc
from causalarc.prompts.cases import Composer
from causalarc.training.lessons import leave_one_out, lessons_of, views_of
from causalarc.training.recipes import TTTRecipe


def problems_of(world, seed=0, **options):
    return [
        case.problem for case in Composer().cases(causalarc.generate(worlds=world, n=1, seed=seed, options=options))
    ]


@pytest.fixture(scope="module")
def task():
    return causalarc.generate(worlds="drift", n=1)[0]


def test_each_demo_is_asked_at_its_own_rung_and_its_unit_is_not_shown(task):
    lessons = leave_one_out(next(Composer().cases([task])).problem)
    wanted = [("ir", pair, None, [pair]) for pair in task.interventional]
    for demo in task.train:
        unit = [demo, *demo.counterfactuals]
        wanted += [("ar", demo, None, unit), *(("cr", pair, demo, unit) for pair in demo.counterfactuals)]
    assert len(lessons) == len(wanted)
    assert {setting for setting, *_ in wanted} == {"ar", "ir", "cr"}
    for setting, pair, factual, unit in wanted:
        [lesson] = [x for x in lessons if (x.problem.query.input, x.answer) == (pair.input, pair.output)]
        query, shown = lesson.problem.query, [(e.input, e.output) for e in lesson.problem.examples]
        assert (lesson.problem.setting, query.do) == (setting, getattr(pair, "do", None))
        assert (query.factual and query.factual.output) == (factual and factual.output)
        assert len(shown) == len(wanted) - len(unit)
        assert not [each for each in unit if (each.input, each.output) in shown]
        assert ("What would the output have been?" in lesson.chat()[-2]["content"]) == (setting == "cr")


def test_a_counterfactual_stays_behind_its_own_pair_in_any_order(task):
    recipe = TTTRecipe(symmetries="none", recolor=False, examples=40)
    parents = {str([pair.input, pair.output]): demo.input for demo in task.train for pair in demo.counterfactuals}
    orders = set()
    for lesson in lessons_of(next(Composer().cases([task])).problem, recipe):
        factual = None
        for example in lesson.problem.examples:
            factual = example.input if example.rung == "L1" else factual
            assert example.rung != "L3" or parents[str([example.input, example.output])] == factual
        orders.add(str(lesson.problem.examples))
    assert len(orders) > len(parents) + len(task.train) + len(task.interventional)


def test_lessons_know_nothing_of_the_questions_or_their_answers(task):
    """The same demos give the same lessons, whatever is asked and whatever its answer is."""
    other = causalarc.generate(worlds="drift", n=1, seed=1)[0]
    changed = task.model_copy(update={"test": other.test, "questions": other.questions})
    recipe = TTTRecipe(examples=30)
    cases = list(Composer().cases([task, changed]))
    taught = [[lesson.chat() for lesson in lessons_of(case.problem, recipe)] for case in cases]
    assert len({str(case.question.expected) for case in cases}) == 6
    assert len(taught[0]) == 30
    assert all(chats == taught[0] for chats in taught)


@settings(max_examples=3)
@given(st.integers(0, 2**32))
def test_a_lesson_is_right_in_whatever_view_it_is_shown(seed):
    """Turned and recoloured alike, the output is still as many cells of the centre's colour as there are corners."""
    lessons = lessons_of(problems_of("count-corners", seed, size=3)[0], TTTRecipe(examples=40, seed=seed))
    plain = [lesson for lesson in lessons if lesson.problem.setting == "ar"]
    assert plain
    for lesson in plain:
        grid = np.array(lesson.problem.query.input)
        assert np.ravel(lesson.answer).tolist() == [grid[1, 1]] * np.count_nonzero(grid[::2, ::2])
    assert len({str(lesson.chat()) for lesson in lessons}) == 40


def test_colours_move_only_where_they_may(task):
    problem = next(Composer(["ar"], ["l1"], pairs=2).cases([task])).problem
    grey = {np.count_nonzero(np.array(example.input) == 5) for example in problem.examples}
    black = {np.count_nonzero(np.array(example.input) == 0) for example in problem.examples}
    inputs = [np.array(lesson.problem.query.input) for lesson in lessons_of(problem, TTTRecipe(examples=40))]
    assert len(inputs) == 40
    assert {np.count_nonzero(grid == 5) for grid in inputs} == grey
    assert {np.count_nonzero(grid == 0) for grid in inputs} == black
    assert len({str(np.unique(grid)) for grid in inputs}) > 2
    assert len(lessons_of(problem, TTTRecipe(examples=40, recolor=False))) == 2 * 8


def test_views_begin_with_the_problem_itself_and_never_repeat():
    problem = problems_of("up-left-rays", size=4)[2]
    views = views_of(problem, TTTRecipe(views=10))
    assert views[0][1] == problem
    assert sorted(Counter(view.symmetry for view, _ in views).values()) == [1] * 6 + [2] * 2
    assert len({str(viewed.messages) for _, viewed in views}) == 10
    for view, viewed in views:
        assert view.inverse.grid(viewed.query.input) == problem.query.input
        assert view.inverse.grid(viewed.query.factual.output) == problem.query.factual.output
    lone = problem.reworded(examples=problem.examples[:1])
    assert len(views_of(lone, TTTRecipe(symmetries="none"))) == 1
    assert lessons_of(replace(lone, examples=()), TTTRecipe()) == []
