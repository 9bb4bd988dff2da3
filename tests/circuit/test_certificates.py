"""Answers, chances and ceilings, against a route that reads only the prompt's text."""

from collections import Counter
from dataclasses import replace
from itertools import combinations, product
from math import sqrt
from statistics import fmean

import numpy as np
import pytest

import causalarc
from causalarc.audit.guesser import guess
from causalarc.errors import WorldError
from causalarc.prompts.cases import Composer
from causalarc.scms.inference.interface import asked, frozen
from causalarc.solvers.registry import as_solver
from causalarc.tasks.certificates import certificate_faults, evidence_of, unit_of
from causalarc.tasks.record import Task
from causalarc.tasks.rerun import stale_pairs, world_of
from tests.circuit.from_text import Learnt, Printed, answers, as_grid, read_cases
from tests.circuit.support import both_designs, cases_at, is_right, levels, tasks_at, text_of


@both_designs
@levels(range(1, 4), range(4, 13))
def test_the_text_alone_leaves_the_stored_answer_and_no_other(equations, level):
    for case in cases_at(equations, level):
        assert answers(text_of(case)) == {frozen(case.question.expected)}


@both_designs
@levels((1, 3, 5), (2, 4, *range(6, 13)))
def test_ideal_and_oracle_are_always_right_and_validate_agrees(equations, level):
    for case in cases_at(equations, level):
        assert case.tags["certified"]
        assert is_right(as_solver("ideal"), case)
        assert is_right(as_solver("oracle"), case)
    for task in tasks_at(equations, level)[:4]:
        assert stale_pairs(task, world_of(task)) == []


@levels((1,), (2,))
@pytest.mark.parametrize("choices", [{"demos": ["l1"]}, {"demos": ["l1+l3"]}, {"demos": ["l1"], "pairs": 1}])
def test_with_too_few_demos_the_chances_are_those_of_brute_force(level, choices):
    open_questions = 0
    for case in cases_at("hidden", level, **choices)[:18]:
        cases, width = read_cases(text_of(case))
        right = {as_grid(cells, width): p for cells, p in Learnt(text_of(case), cases).chances().items()}
        attempts = as_solver("ideal").solve(case.problem_with("class"), 9).attempts
        assert {frozen(a.value): a.evidence["chance"] for a in attempts} == pytest.approx(right, abs=1e-6)
        open_questions += len(right) > 1
    assert open_questions


@levels((5,), (6, 9))
def test_with_too_few_demos_the_possible_answers_are_those_of_the_text(level):
    open_questions = 0
    for case in cases_at("hidden", level, pairs=level + 2):
        attempts = as_solver("ideal").solve(case.problem_with("class"), 3**8).attempts
        assert {frozen(attempt.value) for attempt in attempts} == answers(text_of(case))
        open_questions += len(attempts) > 1
    assert open_questions


def printed_questions(level, setting):
    for case in cases_at("shown", level, settings=[setting])[:6]:
        yield case, Printed(text_of(case)), read_cases(text_of(case))[0][-1]


@levels((1, 2, 3), (4, 5))
def test_with_shown_equations_the_l2_ceiling_is_one_over_the_answers_that_other_words_give(level):
    for case, rule, [shown] in printed_questions(level, "ir"):
        [hidden] = rule.hidden([shown])
        unset = replace(shown, sets={})
        natural, possible = rule.mediators(unset, hidden), set()
        for places in combinations(range(len(hidden)), len(shown.sets)):
            for values in product(*({0, 1, 2} - {natural[place]} for place in places)):
                sets = {f"m{place}": value for place, value in zip(places, values, strict=True)}
                possible.add(rule.output(replace(shown, sets=sets), hidden))
        possible -= {rule.output(unset, hidden), tuple(shown.below), (0,) * len(shown.below)}
        assert sum(frozen(case.question.expected), ()) in possible
        assert case.tags["ceiling"] == pytest.approx(1 / len(possible), abs=1e-6)


@levels((1, 2, 3), (4,))
def test_with_shown_equations_the_l3_ceiling_counts_only_the_units_that_would_be_asked(level):
    for case, rule, (factual, changed) in printed_questions(level, "cr"):
        readings = Counter(rule.output(factual, hidden) for hidden in rule.every())
        edits = [
            new if new != old else None for old, new in zip(factual.given.values(), changed.given.values(), strict=True)
        ]
        unset, possible = replace(changed, sets={}), Counter()
        for hidden in rule.every():
            before, after = rule.output(factual, hidden), rule.output(changed, hidden)
            natural = rule.mediators(unset, hidden)
            carried = tuple(old if edit is None else edit for old, edit in zip(before, edits, strict=False))
            changes = all(natural[int(name[1:])] != value for name, value in changed.sets.items())
            if changes and readings[before] == 1 and any(after):
                possible[after] += after not in (before, carried, rule.output(unset, hidden))
        assert case.tags["ceiling"] == pytest.approx(max(possible.values()) / possible.total(), abs=1e-6)
        assert not case.task.questions[1].certificate.upper_bound


def test_with_hidden_equations_the_l2_bound_is_above_what_unlimited_l1_data_gives():
    """Brute force: the rules that agree with the true one on every input that can arise when left alone."""
    for case in cases_at("hidden", 2, settings=["ir"])[:4]:
        cases, _ = read_cases(text_of(case))
        space, [shown] = Learnt(text_of(case), cases), cases[-1]
        [true] = product(*(space.fitting(k) for k in range(2)))
        alone = [
            (replace(shown, given={name: signals[int(name[1])] for name in shown.given}), hidden)
            for signals, hidden in product(product(range(3), repeat=2), repeat=2)
        ]
        rules = product(*(product(*space.terms(k)) for k in range(2)))
        alike = [rule for rule in rules if all(space.run(rule, *unit) == space.run(true, *unit) for unit in alone)]
        possible = Counter(answer for rule in alike if any(answer := space.run(rule, shown, shown.below)))
        assert case.task.questions[0].certificate.upper_bound
        assert len(alike) >= 27
        assert max(possible.values()) / possible.total() <= case.tags["ceiling"] + 1e-9


@both_designs
@levels((4,), (5, 6, 8, 9, 11))
def test_from_level_4_no_ceiling_is_above_a_tenth_and_what_is_set_has_effects_further_down(equations, level):
    for task in tasks_at(equations, level):
        world = world_of(task)
        for question in task.questions:
            assert question.certificate.ceiling <= 0.1
            assert (question.certificate.blind or 0) <= 0.125
            unseen = [
                change for change in question.do.changes if not world.structure.variables[change.variable].visible
            ]
            seen = [change for change in question.do.changes if change not in unseen]
            without = world.do(*seen).run(world.draw_units([int(question.unit, 16)]))
            assert len(unseen) == 2
            assert all(without[change.variable][0] != change.value for change in unseen)
            copies = [
                without["output"][0].copy(),
                *([np.array(question.factual.output)] if question.rung == "L3" else []),
            ]
            for copy, change in product(copies, unseen if equations == "hidden" else ()):
                copy[0, int(change.variable[1:])] = change.value
            assert question.output not in [copy.tolist() for copy in copies]


@both_designs
@levels((1, 2), (3, 4))
def test_no_copy_answers_a_question(equations, level):
    for case in cases_at(equations, level, n=40):
        for name in ("copy-input", "copy-factual", "carry-over"):
            attempts = as_solver(name).solve(case.problem, 1).attempts
            assert case.question.expected not in [attempt.value for attempt in attempts]
        assert case.question.expected != case.problem.query.input[3:] or equations == "hidden"


@pytest.mark.slow
@both_designs
@pytest.mark.parametrize("level", [1, 4])
def test_no_guesser_beats_the_ceiling(equations, level):
    tasks = tasks_at(equations, level, 400)
    for rung, setting in (("L2", "ir"), ("L3", "cr")):
        assert not guess(tasks[:200], tasks[200:], rung).beats_ceiling
        cases = list(Composer([setting]).cases(tasks[:100]))
        ceiling = fmean(case.tags["ceiling"] for case in cases)
        assert fmean(is_right(as_solver("ideal-below"), case) for case in cases) <= ceiling + 4 * sqrt(ceiling / 100)
        assert level < 4 or fmean(is_right(as_solver("ideal-blind"), case) for case in cases) <= 0.2


def edited(task, edit):
    record = task.record()
    edit(record)
    task = Task.model_validate(record)
    return certificate_faults(task, world_of(task))


@both_designs
def test_validate_finds_a_false_certificate(equations):
    task = tasks_at(equations, 5)[0]

    def wrong_answer(record):
        record["questions"][1]["output"][-1][-1] = (record["questions"][1]["output"][-1][-1] + 1) % 3

    def too_little(record):
        record["interventional"] = record["interventional"][:1]
        record["test"][0]["input"][3:] = [[5] * len(row) for row in record["test"][0]["input"][3:]]

    assert "questions[1]: the demos and the question do not determine" in edited(task, wrong_answer)[0]
    assert "test[0]: the demos and the question do not determine" in edited(task, too_little)[0]
    assert "should be" in edited(task, lambda record: record["questions"][0]["certificate"].update(ceiling=0))[0]
    assert "cannot be checked" in edited(task, lambda record: record["test"][0].update(input=[[1]]))[0]


@both_designs
def test_a_belief_that_is_told_the_rule_needs_no_demo_and_says_which_cells_are_open(equations):
    task = tasks_at(equations, 3)[0]
    inference = causalarc.world("circuit", level=3, equations=equations).inference()
    belief, question = inference.knowing(task.world.rule), unit_of(task.questions[1])
    assert belief.predict(asked(question)) == {frozen(task.questions[1].output): 1}
    assert belief.settled(asked(question)).all()
    assert not belief.settled(asked(question)[1:]).all()
    stepwise = inference.prior(evidence_of(task).ground_rules)
    for unit in evidence_of(task).demos:
        stepwise = stepwise.condition(unit)
    assert stepwise.predict(asked(question)) == belief.predict(asked(question))


def test_look_alikes_settle_l1_and_not_l2():
    task = tasks_at("hidden", 4)[0]
    belief = world_of(task).inference().look_alikes(task.world.rule)
    assert belief.predict(asked(unit_of(task.test[0]))) == {frozen(task.test[0].output): 1}
    chances = belief.predict(asked(unit_of(task.questions[0])))
    assert 0 < chances[frozen(task.questions[0].output)] <= task.questions[0].certificate.ceiling


@both_designs
def test_answers_that_are_too_many_to_list_are_refused_and_not_cut_short(equations):
    task = tasks_at(equations, 7 if equations == "shown" else 10)[0]
    belief = world_of(task).inference().prior(task.world.ground_rules)
    question = asked(unit_of(task.questions[1]))[1:]
    assert len(belief.predict(question, 3)) == 3
    question = [question[0]._replace(do=None)]
    with pytest.raises(WorldError, match="too many to list"):
        belief.predict(question)
