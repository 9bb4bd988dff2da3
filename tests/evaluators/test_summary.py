import pytest
from scipy.stats import binomtest

from causalarc.evaluators.comparisons import between_runs
from causalarc.questions.outputs import changed_cells
from tests.evaluators.support import problem, write_run


@pytest.fixture
def summary(tmp_path_factory):
    return lambda problems, **more: write_run(tmp_path_factory.mktemp("run") / "run", problems, **more).summary


def wilson(correct, n):
    return pytest.approx(list(binomtest(correct, n).proportion_ci(method="wilson")))


def test_questions_cluster_by_rule_and_else_by_task(summary):
    assert summary([problem(k, "L1", k < 10) for k in range(40)])["interval"] == wilson(10, 40)
    assert summary([problem(k, "L1", k < 10, rule=k // 10) for k in range(40)])["interval"] == wilson(1, 4)
    assert summary([problem(k, rung, k < 2) for k in range(8) for rung in ("L1", "L2")])["interval"] == wilson(2, 8)


def test_questions_with_no_effect_count_in_the_total_but_in_no_rung(summary):
    found = summary([problem(1, "L3", False, theme="a"), problem(2, "L3", True, theme="a", apart=True, ceiling=1.0)])
    assert (found["n"], found["correct"], found["apart"]["n"], found["apart"]["correct"]) == (2, 1, 1, 1)
    for scores in (found["by_rung"]["L3"], found["by_setting"]["cr"], found["by_theme"]["a"], found["total"]):
        assert (scores["n"], scores["correct"], "ceiling" in scores) == (1, 0, False)


def test_a_ceiling_comes_only_from_certified_prompts_and_grows_with_attempts(summary):
    problems = [problem(1, "L2", True, ceiling=0.25), problem(2, "L2", True, ceiling=0.5, certified=True)]
    problems += [
        problem(3, "L2", True, ceiling=0.1, certified=False),
        problem(3, "L3", True, ceiling=0.1, certified=False),
    ]
    found = summary(problems)
    assert (found["by_rung"]["L2"]["ceiling"], found["by_rung"]["L2"]["ceiling_n"], found["uncertified"]) == (
        0.375,
        2,
        2,
    )
    assert "ceiling" not in found["by_rung"]["L3"]
    assert summary(problems, attempts=3)["by_rung"]["L2"]["ceiling"] == (0.75 + 1) / 2
    assert summary([problem(1, "L2", True, ceiling=0.333333)], attempts=3)["by_rung"]["L2"]["ceiling"] == 1


def test_the_best_shortcut_is_one_shortcut_and_not_the_best_for_each_problem(summary):
    found = summary([problem(k, "L3", False, shortcuts={"a": k == 0, "b": k in (1, 2)}) for k in range(4)])
    assert found["by_rung"]["L3"]["best_shortcut"] == {"name": "b", "correct": 2, "accuracy": 0.5}


def test_any_tag_gives_a_breakdown(summary):
    tags = {"rule": "r", "note": "Drawn.", "release": "ladder-v1", "list": [1]}
    found = summary([problem(k, "L1", k == 9, size=k, concept="x", ambiguous=k > 9, **tags) for k in (10, 9)])
    assert {key[3:] for key in found if key.startswith("by_")} == {
        "rung", "setting", "demos", "theme", "size", "concept", "ambiguous",
    }  # fmt: skip
    assert [(size, scores["correct"]) for size, scores in found["by_size"].items()] == [("9", 1), ("10", 0)]
    assert (list(found["by_ambiguous"]), found["notes"], found["release"]) == (
        ["false", "true"],
        ["Drawn."],
        "ladder-v1",
    )


def test_a_release_mixed_with_other_tasks_says_so(summary):
    assert summary([problem(1, "L1", True, release="v1"), problem(2, "L1", True)])["release"] == "v1 + other tasks"


def test_a_setting_without_a_rung_is_in_no_rung(summary):
    found = summary([problem(1, None, True), problem(1, "L1", False)])
    assert (list(found["by_rung"]), found["by_setting"]["ps"]["correct"]) == (["L1"], 1)
    assert found["by_demos"]["all"]["settings"]["ps"]["n"] == 1


def test_pass_at_k_pools_samples_but_keeps_a_ranking(summary):
    attempts = [{"verdict": verdict} for verdict in ("wrong", "unreadable", "correct")]  # the fourth is missing
    problems = [problem(1, "L1", True, {"attempts": attempts})]
    for sampled, expected in ((True, [0.25, 0.5, 0.75, 1]), (False, [0, 0, 1, 1])):
        found = summary(problems, attempts=4, sampled=sampled)["pass_at_k"]
        assert [found[k]["accuracy"] for k in "1234"] == pytest.approx(expected)


def test_differences_are_over_pairs_only(summary):
    problems = [problem(k, rung, k < right) for rung, right in (("L1", 3), ("L3", 1)) for k in range(4)]
    problems += [problem("alone", "L3", True), *(problem(k, "L1", k == 3, demos="l1") for k in range(4))]
    found = summary(problems)["differences"]
    assert [(d["from"], d["to"], d["n"], d["difference"]) for d in found["rungs"]] == [("L1", "L3", 4, -0.5)]
    assert [(d["from"], d["to"], d["n"], d["difference"]) for d in found["demos"]] == [("all", "l1", 4, -0.5)]


@pytest.mark.parametrize("demos", ["all", "l1"])
def test_pairing_finds_a_gain_that_two_separate_intervals_hide(tmp_path, demos):
    before = write_run(tmp_path / "a", [problem(k, "L1", k < 45) for k in range(100)])
    after = write_run(tmp_path / "b", [problem(k, "L1", k < 55, demos=demos) for k in reversed(range(100))])
    gain = between_runs(before.metrics, after.metrics)
    assert before.summary["interval"][1] > after.summary["interval"][0]
    assert (gain["difference"], gain["interval"][0] > 0) == (pytest.approx(0.1), True)


@pytest.mark.parametrize(
    ("predicted", "share"), [([[1, 2, 3]], 0), ([[7, 8, 3]], 1), ([[7, 2, 0]], 0.5), ([[7, 8]], 0), (None, 0)]
)
def test_copying_the_factual_output_gets_none_of_the_changed_cells(predicted, share):
    assert changed_cells([[1, 2, 3]], [[7, 8, 3]], predicted) == share


def test_changed_cells_are_scored_end_to_end(cli, task_file):
    for solver, share in (("copy-factual", 0), ("oracle", 1)):
        found = cli("evaluate", task_file, "--solver", solver, "--setting", "cr", "-o", solver, "--json").json
        assert found["changed_cells"]["accuracy"] == share
