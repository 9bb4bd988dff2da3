import json
import re
from collections import Counter

import pytest

import causalarc
from causalarc.errors import InputError
from causalarc.prompts.cases import Composer
from causalarc.tasks.record import Task
from tests.generators.support import suite_records

ALL_DEMOS = ["l1", "l1+l2", "l1+l3", "all"]


@pytest.fixture(scope="module")
def task():
    (task,) = causalarc.generate(worlds="up-left-rays", n=1, options={"counterfactuals": 2})
    return task


def cases(task, **choices):
    return list(Composer(**choices).cases([task]))


def text_of(case):
    return "\n".join(message["content"] for message in case.problem.messages)


def grids_in(case):
    return [json.loads(grid) for grid in re.findall(r"\[\[[\d,\s\[\]]*?\]\]", text_of(case))]


def rungs(case):
    return [example.rung for example in case.problem.examples]


def test_each_choice_of_demos_shows_its_rungs(task):
    shown = {case.demos: rungs(case) for case in cases(task, settings=["ar"], demos=ALL_DEMOS)}
    assert shown == {
        "l1": ["L1"] * 5,
        "l1+l2": ["L1"] * 5 + ["L2"] * 3,
        "l1+l3": ["L1", "L3", "L3"] * 5,
        "all": ["L1", "L3", "L3"] * 5 + ["L2"] * 3,
    }


def test_a_prompt_holds_the_demos_and_the_question_in_order_and_nothing_else(task):
    pairs = [pair for demo in task.train for pair in (demo, *demo.counterfactuals)] + task.interventional
    demos = [grid for pair in pairs for grid in (pair.input, pair.output)]
    (seen,), (done, imagined) = task.test, task.questions
    ar, ir, cr = cases(task)
    assert grids_in(ar) == [*demos, seen.input]
    assert grids_in(ir) == [*demos, done.input]
    assert grids_in(cr) == [*demos, imagined.factual.input, imagined.factual.output, imagined.input]
    said = [pair.do.description for pair in pairs if hasattr(pair, "do")]
    for case, asked in ((ar, []), (ir, [done.do.description]), (cr, [imagined.do.description])):
        assert re.findall("^Intervention: (.*)", text_of(case), re.MULTILINE) == said + asked
    answers = [json.loads(case.row()["answer"]) for case in (ar, ir, cr)]
    assert answers == [seen.output, done.output, imagined.output]


@pytest.mark.parametrize("pairs", [4, 5])
def test_pairs_gives_every_choice_the_same_amount_of_evidence(task, pairs):
    for case in cases(task, settings=["ar"], demos=ALL_DEMOS, pairs=pairs, replicates=3):
        assert len(grids_in(case)) == 2 * pairs + 1
        assert set(rungs(case)) == set(case.demos.upper().replace("ALL", "L1+L2+L3").split("+"))
        inputs = [example.input for example in case.problem.examples]
        assert len(set(map(str, inputs))) == pairs
        assert all(demo.input in inputs for demo in task.train[:2])  # this world needs two demos to show its rule


@pytest.mark.parametrize(("demos", "pairs"), [("l1", 6), ("all", 2), ("l1+l2", 9)])
def test_a_number_of_pairs_that_cannot_be_shown_is_refused(task, demos, pairs):
    with pytest.raises(InputError, match=f"pairs={pairs}"):
        cases(task, demos=[demos], pairs=pairs)


@pytest.mark.parametrize("pairs", [None, 4, 7, 13])
def test_a_counterfactual_follows_its_own_factual_pair(task, pairs):
    factual_of = {str((c.input, c.output)): demo.input for demo in task.train for c in demo.counterfactuals}
    for case in cases(task, settings=["cr"], demos=["l1+l3", "all"], pairs=pairs, replicates=6):
        assert "L3" in rungs(case)
        factual = None
        for example in case.problem.examples:
            if example.rung == "L3":
                assert factual_of[str((example.input, example.output))] == factual
            else:
                factual = example.input


def test_replicates_differ_from_each_other_but_not_between_runs_or_settings(task):
    first, again = (cases(task, demos=["l1+l3"], pairs=6, replicates=5) for _ in range(2))
    assert [case.row() for case in first] == [case.row() for case in again]
    assert len({case.id for case in first}) == 15
    assert list(Counter(str(case.problem.examples) for case in first).values()) == [3] * 5


def test_no_name_reaches_a_prompt_and_the_answer_has_no_effect_on_it():
    for record in suite_records("standard")[:20]:
        task, blanked = Task.model_validate(record), json.loads(json.dumps(record))
        for question in (*blanked["test"], *blanked["questions"]):
            question["output"] = [[0]]
        for case, twin in zip(cases(task), cases(Task.model_validate(blanked)), strict=True):
            assert (case.problem.messages, case.problem.query) == (twin.problem.messages, twin.problem.query)
            assert case.problem.privileged is None
            names = (task.world.name, task.id, task.origin.suite, case.question.unit)
            assert [name for name in names if name in text_of(case)] == []


def test_a_users_template_replaces_only_its_own_part(task, tmp_path):
    (tmp_path / "ar.txt").write_text("{{ examples | length }} pairs\n{{ query.input[:1] | digits }}", "utf-16")
    (tmp_path / "system.txt").write_text("Be brief in {{ setting }}.")
    ar, ir = cases(task, settings=["ar", "ir"], demos=["l1"], templates=tmp_path)
    assert ar.problem.messages == (
        {"role": "system", "content": "Be brief in ar."},
        {"role": "user", "content": "5 pairs\n" + " ".join(map(str, task.test[0].input[0]))},
    )
    assert ir.problem.messages[1] == cases(task, settings=["ir"], demos=["l1"])[0].problem.messages[0]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("intor.txt", "", "did you mean 'intro.txt'"),
        ("ar.txt", "\n{{ query.output }}", r"ar\.txt, line 2: .*output"),
        ("ar.txt", "{{ answer }}", "'answer' is undefined"),
        ("intro.txt", "{% if %}", r"intro\.txt, line 1"),
        ("ar.txt", '{% include "gone.txt" %}', "no template gone.txt"),
    ],
)
def test_a_broken_template_is_named(task, tmp_path, name, text, message):
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=message):
        cases(task, templates=tmp_path)
