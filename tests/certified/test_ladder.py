import json
from collections import Counter
from statistics import fmean

import numpy as np
import pytest

import causalarc
from causalarc.generators.suites import SUITES
from causalarc.prompts.cases import Composer
from causalarc.scms.registry import built_in
from tests.certified.brute_force import assert_certificates_hold

WORLDS = SUITES["ladder"].worlds
AMBIGUOUS = {"hidden-tally", "false-dials", "crossed-wires", "domino-chain"}


def test_there_are_two_separating_worlds_per_theme():
    assert all(built_in()[name].separating for name in WORLDS)
    assert Counter(built_in()[name].theme for name in WORLDS) == dict.fromkeys(
        ("counting", "extension", "logical", "ordering"), 2
    )


@pytest.mark.parametrize("index", range(len(WORLDS)), ids=WORLDS)
def test_certificates_agree_with_brute_force(ladder, index):
    assert_certificates_hold(ladder[index])
    assert_certificates_hold(ladder[index + len(WORLDS)])


def test_every_question_is_determined_and_needs_its_rung(ladder, composed):
    for suite in (ladder, composed):
        assert all(q.certificate.determined for task in suite for q in (*task.test, *task.questions))
        assert {tuple(q.rung for q in task.questions) for task in suite} == {("L2", "L3")}
        ceilings = [q.certificate.ceiling for task in suite for q in task.questions]
        assert max(ceilings) <= 0.5
        assert fmean(ceilings) <= 0.35


def test_drift_has_the_ceilings_worked_out_by_hand(ladder):
    # Three lamps that could be the lever; three strengths that the cover could hide.
    drift = [task for task in ladder if task.world.name == "drift"]
    assert {q.certificate.ceiling for task in drift for q in task.questions} == {0.333333}


def test_no_question_uses_the_unit_of_a_demo(ladder):
    for task in ladder:
        units = [pair.unit for pair in (*task.train, *task.interventional, *task.test, *task.questions)]
        assert len(set(units)) == len(units)


def test_the_picture_alone_is_ambiguous_in_half_of_the_worlds(ladder):
    for task in ladder:
        assert (task.questions[0].certificate.blind <= 0.5) == (task.world.name in AMBIGUOUS)


@pytest.mark.parametrize("name", WORLDS)
@pytest.mark.parametrize("difficulty", [0, 1])
def test_read_gives_back_what_was_drawn(name, difficulty):
    for size in (built_in()[name].sizes()[0], built_in()[name].sizes()[-1]):
        world = causalarc.world(name, size=size, difficulty=difficulty)
        outcome = world.run(world.sample_units(25, seed=size))
        for unit, grid in enumerate(outcome.each("input")):
            assert max(grid.shape) <= 30
            read = world.read(grid)
            assert read.keys() == set(world.graph.predecessors("input")) - {"specks"}
            assert all(np.array_equal(value, outcome[variable][unit]) for variable, value in read.items())


def test_ideal_is_always_right_and_the_shortcuts_never(ladder, composed):
    tasks = [*ladder[:32], *composed[:8]]
    assert causalarc.evaluate(tasks, "ideal").summary["accuracy"] == 1
    for shortcut in ("copy-input", "copy-factual", "carry-over"):
        assert causalarc.evaluate(tasks, shortcut).summary["correct"] == 0


@pytest.mark.slow
def test_ideal_below_stays_near_the_ceiling(ladder):
    rungs = causalarc.evaluate(ladder, "ideal-below").summary["by_rung"]
    assert rungs["L1"]["accuracy"] == 1
    for rung in ("L2", "L3"):
        assert abs(rungs[rung]["accuracy"] - rungs[rung]["ceiling"]) < 0.11  # three standard errors


@pytest.mark.slow
def test_ideal_blind_fails_where_the_picture_is_ambiguous(ladder):
    split = causalarc.evaluate(ladder, "ideal-blind", settings=["ir"]).summary["by_ambiguous"]
    scores = {label.lower(): scores["accuracy"] for label, scores in split.items()}
    assert scores["true"] <= 0.5
    assert scores["false"] == 1


def test_the_ideal_solvers_are_handed_neither_rule_nor_noise(ladder):
    for case in Composer().cases(ladder[:8]):
        privileged = case.problem_with("class").privileged
        assert (privileged.rule, privileged.unit) == (None, None)


def test_ideal_refuses_a_world_without_certificates(cli, task_file):
    cli("evaluate", task_file, "--solver", "ideal", "-o", "run").refused("ideal", "certified")


def test_a_prompt_with_less_evidence_is_not_certified(ladder):
    assert causalarc.evaluate(ladder[:4], "copy-input").summary["uncertified"] == 0
    assert causalarc.evaluate(ladder[:4], "copy-input", demos=["l1+l2"]).summary["uncertified"] == 12
    assert causalarc.evaluate(ladder[:4], "copy-input", pairs=11).summary["uncertified"] == 12


def test_prompts_state_the_ground_rules_and_not_the_rule(ladder):
    for case in Composer().cases(ladder[:8]):
        text = case.problem.messages[0]["content"]
        assert "keeps its hidden values" in text
        assert not any(word in text.lower() for word in (case.task.world.name, "lever", "signal", "wiring"))


def test_l3_questions_without_effect_are_off_by_default_and_reported_apart(ladder):
    assert all(task.questions[1].output != task.questions[1].factual.output for task in ladder)
    assert {q.certificate.query for task in ladder for q in task.questions} == {"single", "joint", "mediator", "null"}
    tasks = causalarc.generate("ladder", n=32, options={"null_effects": 0.5})
    nulls = sum(task.questions[1].output == task.questions[1].factual.output for task in tasks)
    summary = causalarc.evaluate(tasks, "copy-factual").summary
    assert 8 <= nulls <= 24
    assert (summary["apart"]["n"], summary["apart"]["correct"]) == (nulls, nulls)
    assert (summary["by_rung"]["L3"]["n"], summary["by_rung"]["L3"]["correct"]) == (32 - nulls, 0)


@pytest.mark.slow
def test_a_task_is_the_same_in_any_slice_and_on_any_number_of_workers(ladder, composed):
    assert causalarc.generate("ladder", n=9, start=70, seed=3, workers=2) == ladder[70:79]
    assert causalarc.generate("composed", n=1, start=17, seed=3) == [composed[17]]


@pytest.mark.parametrize(
    ("tamper", "complaint"),
    [
        (lambda record: record["questions"][0]["certificate"].update(ceiling=0.1), "questions[0].certificate"),
        (lambda record: record["questions"][1]["certificate"].update(query="null"), "questions[1].certificate"),
        (lambda record: record["world"]["rule"].update(lever="median"), "never draws this rule"),
        (lambda record: record["world"].update(ground_rules="Copy the input."), "world.ground_rules"),
        (lambda record: record["origin"].update(release="ladder-v1"), "origin.release"),
        (lambda record: record["test"][0].pop("certificate"), "test[0].certificate"),
        (
            lambda record: record.update(interventional=[], train=[{**record["train"][0], "counterfactuals": []}]),
            "questions[0]: the demos and the question do not determine",
        ),
    ],
)
def test_validate_checks_certificates_again(cli, tmp_path, ladder, tamper, complaint):
    causalarc.save(ladder[:8], "good.jsonl")
    assert cli("validate", "good.jsonl", "--json").json["problems"] == []
    record = ladder[1].record()
    tamper(record)
    (tmp_path / "bad.jsonl").write_text(json.dumps(record) + "\n")
    done = cli("validate", "bad.jsonl")
    assert done.status == 1
    assert complaint in done.out


def test_the_demos_show_the_gauge_at_two_readings():
    for task in causalarc.generate(worlds="drift", n=60, options={"demos": 2, "interventional": 2}):
        readings = {demo.input[-1].count(4) for demo in (*task.train, *task.interventional)}
        assert len(readings - {0}) >= 2


def test_a_prompt_claims_to_be_enough_only_if_it_is_certified(ladder):
    trimmed = ladder[0].model_copy(update={"interventional": []})
    for task, demos, settled in ((ladder[0], "all", True), (ladder[0], "l1", False), (trimmed, "all", False)):
        [case] = Composer(["ir"], [demos]).cases([task])
        assert ("enough to settle" in case.problem.messages[0]["content"]) == case.tags["certified"] == settled


@pytest.mark.parametrize(("option", "cause"), [("lever=first", "cannot be fixed"), ("counterfactuals=0", "from 1 to")])
def test_options_that_would_void_a_certificate_are_refused(cli, option, cause):
    cli("generate", "--suite", "ladder", "-n", 1, "--set", option, "-o", "t.jsonl").refused(cause)
