"""The data that was published with the CausalARC paper."""

import json
from collections import Counter
from functools import cache
from pathlib import Path

import pytest

import causalarc
from causalarc.datasets.published import theme_of
from causalarc.datasets.sources import Source
from causalarc.datasets.validation import validate
from causalarc.prompts.cases import Composer
from tests.datasets.downloads import arc, cr_prompts, pair, ps_prompts, static, write

CR = "causalarc/prompts/cf_reasoning_counting_extension_ordering_prompts.json"
LR = "causalarc/prompts/discovery_logical_compose_and_xor_prompts.json"
PS = "causalarc/prompts/program_synthesis_nexamples{}_prompts.json"


@cache
def loaded(path):
    return list(Source(path))


def score(cli, source, replies, *flags):
    cli("prompts", source, *flags, "-o", "p.jsonl", "--overwrite")
    rows = [json.loads(line) for line in Path("p.jsonl").read_text().splitlines()]
    Path("r.jsonl").write_text("".join(json.dumps({"id": row["id"], "reply": replies(row)}) + "\n" for row in rows))
    return cli("score", source, "--replies", "r.jsonl", *flags, "--json").json


def test_the_static_tasks_have_their_counterfactuals_and_answers(data):
    tasks = loaded(data / "causalarc")
    assert Counter(task.tags["theme"] for task in tasks) == {
        "counting": 10,
        "extension": 10,
        "ordering": 10,
        "logical": 8,
    }
    assert {(len(task.train), len(task.test)) for task in tasks} == {(5, 1)}
    changes = [
        (demo.input == other.input, demo.output == other.output)
        for task in tasks
        for demo in task.train
        for other in demo.counterfactuals
    ]
    assert (len(changes), sum(output for _, output in changes), sum(map(all, changes))) == (1476, 384, 65)
    answers = {
        k: v for path in (data / "causalarc/solutions").iterdir() for k, v in json.loads(path.read_text()).items()
    }
    assert all([task.test[0].output] == answers[task.id] for task in tasks)
    themes = Counter(theme_of(name.replace("!", "")) for name in answers)
    assert themes == {"counting": 10, "extension": 10, "ordering": 10, "logical": 20}


def test_the_logical_tasks_have_their_graphs_and_rules(data):
    tasks = {task.id: task for task in loaded(data / "causalarc")}
    graph = tasks["SCMu3am!and!xor!axis0!4x4"].published.cell_graph()
    assert (len(graph), sorted(graph.predecessors("y_0_0"))) == (48, ["x_0_0", "x_4_0"])
    assert sum(bool(task.published.graph) for task in tasks.values()) == 4
    tables = {case.task.id: case.question.expected["tables"] for case in Composer(["lr"], ["l1"]).cases(tasks.values())}
    assert len(tables) == 8
    assert tables["SCMu3am!and!xor!axis0!4x4"] == {"even": "0001", "odd": "0110"}
    assert tables["SCMtcbq!or!and!4x4"] == {"output": "00010101"}


def test_operators_and_a_matrix_that_the_task_belies_are_reported(tmp_path):
    xor = pair([[2, 2, 0], [6, 0, 6]], [[0, 7, 7]])
    task = {"scm": "", "train": [xor], "test": [xor], "parent_to_children_dict": {"x": ["y"]}}
    tasks = {
        "SCMdky5!xor1x3": task | {"directed_adjacency_matrix": [[0, 1], [0, 0]]},
        "SCMdky5!or1x3": task | {"directed_adjacency_matrix": [[0, 0], [1, 0]]},
    }
    source = Source(write(tmp_path, {"a.json": tasks}))
    assert [case.task.id for case in Composer(["lr"]).cases(source)] == ["SCMdky5!xor1x3"]
    (notice,) = validate(source).notices
    assert "break the operators" in notice
    assert "adjacency matrix" in notice


@pytest.mark.parametrize("answer", [[[12, 3]], [[1, 2]] * 31])
def test_an_answer_past_the_limits_is_right_only_where_it_is_the_published_one(cli, answer):
    write(
        ".", {"paper.json": static(answer), "arc.json": arc(1), "same.json": arc(1) | {"test": [pair([[1]], answer)]}}
    )
    reply = "\n".join(" ".join(map(str, row)) for row in answer)
    assert score(cli, "paper.json", lambda row: reply)["correct"] == 1
    assert score(cli, "arc.json", lambda row: reply)["verdicts"] == {"wrong": 1}
    assert cli("validate", "same.json").status == (max(answer[0]) > 9)


def test_published_faults_are_noted_and_stop_no_command(cli, caplog):
    write(".", {"paper.json": static([[12]] * 31)})
    found = cli("validate", "paper.json", "--json")
    assert (found.status, found.json["problems"]) == (0, [])
    assert "1 grid with floats; 6 grids with values above 9; 1 grid with a side over 30" in found.json["notices"][0]
    for command in (
        "show paper.json",
        "show paper.json -o a.svg",
        "show paper.json -o a.html",
        "prompts paper.json --images -o images.jsonl",
        "evaluate paper.json --solver nearest-demo -o run",
        "report run -o report.html",
    ):
        assert cli(*command.split()).status == 0, command
    assert "values above 9" in caplog.text
    (case,) = Composer().cases(Source("paper.json"))
    assert [example.rung for example in case.problem.examples] == ["L1", "L3", "L3"]
    assert not any(word in repr(case.problem) for word in ("secret", "0x1", "SystemExit", "esea"))
    causalarc.save(Source("paper.json"), "saved.jsonl")
    assert list(Source("saved.jsonl")) == [case.task]


@pytest.mark.slow
def test_prompts_go_word_for_word(data):
    for name in (CR, LR, *map(PS.format, (4, 6, 8))):
        published = json.loads((data / name).read_text(), object_hook=lambda keys: dict(sorted(keys.items())))
        items = [item for levels in published.values() for level in levels.values() for item in level.values()]
        cases = list(Composer().cases(loaded(data / name)))
        texts = [item["prompt"] if name == CR else item for item in items]
        assert [case.problem.messages for case in cases] == [({"role": "user", "content": text},) for text in texts]
        assert Counter(case.demos for case in cases) == dict.fromkeys(("l1", "l1+l3"), 15 if name == LR else 20)
        sizes = {CR: {3, 4}, LR: {4}}.get(name) or {int(name[-14])}
        assert {len(case.problem.examples) for case in cases} == sizes


@pytest.mark.parametrize(("solver", "correct"), [("copy-input", 0), ("copy-factual", 5), ("carry-over", 25)])
def test_shortcuts_answer_the_cr_prompts(data, solver, correct):
    summary = causalarc.evaluate(loaded(data / CR), solver).summary
    assert (summary["by_rung"]["L3"]["correct"], summary["n"]) == (correct, 40)
    if solver == "carry-over":
        by_world = {name: scores["correct"] for name, scores in summary["by_world"].items()}
        assert by_world == {"color-by-size": 10, "sort-sprites": 10, "color-histogram": 5, "up-left-rays": 0}


def test_a_prompt_that_shows_its_own_answer_is_noted(data):
    (notice,) = (text for text in validate(Source(data / CR)).notices if "its own answer" in text)
    assert "task SCMtzlq, L3, Replicate 2" in notice


def test_the_terminal_keeps_cells_above_9_apart(cli):
    write(".", {"paper.json": static([[10, 0, 1, 0]])})
    assert "10 0  1  0" in cli("show", "paper.json").out


def test_one_reply_answers_every_lr_prompt(cli, data):
    replies = {"l1": "The logical operators are AND and XOR.", "l1+l3": "The logical operators are OR and XOR."}
    found = score(cli, data / LR, lambda row: replies[row["demos"]])
    assert {name: scores["correct"] for name, scores in found["by_demos"].items()} == {"l1": 15, "l1+l3": 0}
    assert found["total"]["split"]["lr"]["best_shortcut"]["correct"] == 30


@pytest.mark.slow
def test_a_program_is_graded_on_pairs_that_its_prompt_does_not_show(cli):
    write(".", {"ps.json": ps_prompts()})
    for program, correct in (("[grid[0][::-1]]", 2), ("[[9, 0]]", 1)):
        found = score(cli, "ps.json", lambda row, program=program: f"def solve(grid):\n    return {program}")
        assert found["correct"] == correct
    assert found["sandbox"]
    assert "no test" in found["notes"][0]
    assert [case.question.expected["test"] for case in Composer().cases(Source("ps.json"))] == [
        [[[[1, 9]], [[9, 1]]]],
        [[[[0, 9]], [[9, 0]]]],
    ]


RAYS = """
def solve(grid):
    out = [row[:] for row in grid]
    for y, row in enumerate(grid):
        for x, color in enumerate(row):
            if color:
                out[y][:x] = [color] * x
                for above in range(y):
                    out[above][x] = color
    return out
"""


@pytest.mark.slow
@pytest.mark.parametrize(("source", "correct", "n"), [(PS.format(8), 10, 40), ("causalarc/static", 3, 38)])
def test_the_true_rule_of_one_world_passes_just_its_own_problems(data, source, correct, n):
    summary = causalarc.evaluate(loaded(data / source), lambda problem: RAYS, settings=["ps"], demos=["all"]).summary
    assert (summary["correct"], summary["by_world"]["up-left-rays"]["correct"], summary["n"]) == (correct, correct, n)


def test_options_select_among_fixed_prompts_and_never_reword_them(cli):
    write("d", {"cr.json": cr_prompts(), "ps.json": ps_prompts()})
    assert [case.problem.setting for case in Composer(["cr"], ["l1"]).cases(Source("d"))] == ["cr"]
    cli("prompts", "d", "--setting", "cr", "--demos", "l1+l3", "-o", "p.jsonl").refused("no task has a question")
    cli("prompts", "d", "--images", "-o", "p.jsonl").refused("as it was published", "--images")


def test_a_prompt_whose_answer_is_for_another_input_is_refused(cli):
    prompts = cr_prompts()
    prompts["SCMz750"]["L1"]["Replicate 0"]["test"]["input"] = [[5]]
    write(".", {"cr.json": prompts})
    cli("show", "cr.json").refused("cr.json, task SCMz750, L1, Replicate 0", "same input")
