from collections import Counter
from dataclasses import replace
from itertools import product

import networkx as nx
import numpy as np
import pytest
from scipy.stats import chisquare

import causalarc
from causalarc.prompts.cases import Composer
from causalarc.reports.pages import render_page
from causalarc.reports.task_figure import figure_of
from causalarc.tasks.rerun import world_of
from tests.evaluators.support import read_rows, write_rows

GATES = {"two-panel-gate": 3, "alternating-gate": 6, "chained-gate": 9}  # how many answers each has


@pytest.fixture(scope="module")
def gates():
    return causalarc.generate(worlds=list(GATES), n=12, seed=5)


def tables_seen(case):
    """Each function's truth table, from the grids of the prompt's L1 demos alone. A row not shown is a `?`."""
    seen = {}
    for example in (example for example in case.problem.examples if example.rung == "L1"):
        output = np.array(example.output) > 0
        panels = (np.array(example.input) > 0).reshape(-1, *output.shape)
        by_row = "cells in rows" in case.problem.messages[-1]["content"]
        for y, x in np.ndindex(output.shape):
            alternates = case.task.world.name == "alternating-gate"
            name = ("even", "odd")[(y if by_row else x) % 2] if alternates else "output"
            assert seen.setdefault(name, {}).setdefault(tuple(panels[:, y, x]), output[y, x]) == output[y, x]
    rows = list(product((False, True), repeat=len(panels)))
    return {name: "".join(str(int(own[row])) if row in own else "?" for row in rows) for name, own in seen.items()}


@pytest.mark.parametrize("choice", [{}, {"demos": ["l1"], "pairs": 1}, {"demos": ["l1+l3"], "pairs": 2}], ids=str)
def test_every_prompt_shows_the_whole_truth_table_that_is_expected(gates, choice):
    cases = list(Composer(["lr"], replicates=2, **choice).cases(gates))
    assert len(cases) == 24
    for case in cases:
        assert tables_seen(case) == case.question.expected["tables"]


@pytest.mark.parametrize("name", GATES)
def test_answers_are_balanced(name):
    small = {"demos": 1, "counterfactuals": 0, "interventional": 0, "shortcuts": "allow"}
    tasks = causalarc.generate(worlds=name, n=180, options=small)
    counts = Counter(tuple(function["formula"] for function in task.world.logic["functions"]) for task in tasks)
    assert len(counts) == GATES[name]
    assert chisquare(list(counts.values())).pvalue > 0.01


def test_a_prompt_holds_no_answer(gates):
    questions = {}
    for case in Composer(["lr"], ["l1", "all"]).cases(gates[:9]):
        prompt = case.problem.messages[-1]["content"]
        assert case.problem.form.read(prompt) is None
        question = prompt.partition("\nQuestion\n")[2].replace("columns", "rows")
        questions.setdefault((case.task.world.name, case.demos), set()).add(question)
    assert [len(wordings) for wordings in questions.values()] == [1] * 6


def test_replies_are_scored_by_equivalence(cli, gates):
    causalarc.save(gates, "gates.jsonl")
    cli("prompts", "gates.jsonl", "--setting", "lr", "-o", "prompts.jsonl")
    rows = read_rows("prompts.jsonl")

    def score(reply):
        write_rows("replies.jsonl", [{"id": r["id"], "reply": reply(r, t)} for r, t in zip(rows, gates, strict=True)])
        flags = "--setting", "lr", "--replies", "replies.jsonl", "-o", "run", "--overwrite", "--json"
        return cli("score", "gates.jsonl", *flags).json

    def names(_row, task):
        rule = task.world.rule
        return ", ".join(rule.get("operators") or [rule[key] for key in ("operator", "first", "second") if key in rule])

    assert score(lambda row, _: row["answer"])["correct"] == 12
    assert score(lambda row, _: row["answer"].replace("top", "(not not top)"))["correct"] == 12
    assert score(lambda row, _: row["answer"].replace("top", "(not top)"))["verdicts"] == {"wrong": 12}
    assert score(lambda *_: "and, or, xor")["verdicts"] == {"unreadable": 12}
    by_name = score(names)
    assert by_name["correct"] == cli("score", "run", "--json").json["correct"] == 12

    best = by_name["total"]["split"]["lr"]["best_shortcut"]
    pair = best["name"].removeprefix("always ").split("/")
    constant = score(lambda _, task: ", ".join(pair[: 1 if task.world.name == "two-panel-gate" else 2]))
    assert 0 < constant["correct"] == best["correct"] < 12


def test_a_mixed_source_is_asked_where_it_can_be(cli, task_file):
    summary = cli("evaluate", task_file, "--setting", "lr", "--solver", "oracle", "-o", "run", "--json").json
    assert (summary["n"], summary["correct"], summary["by_rung"], summary["sandbox"]) == (2, 2, {}, None)
    cli("prompts", task_file, "--setting", "lr", "--limit", 2, "-o", "p.jsonl").refused("lr", "logical world")


def test_the_oracle_and_validate_notice_a_wrong_record(cli, gates):
    record = gates[0].record()
    record["world"]["logic"]["functions"][0]["formula"] = "top nand bottom"
    write_rows("bad.jsonl", [record])
    assert causalarc.evaluate("bad.jsonl", "oracle", settings=["lr"]).summary["verdicts"] == {"wrong": 1}
    assert "world.logic" in cli("validate", "bad.jsonl", "--json").json["problems"][0]
    for logic in ({"parents": 3}, {**record["world"]["logic"], "parents": ["left", "right"]}):
        write_rows("bad.jsonl", [record | {"world": record["world"] | {"logic": logic}}])
        cli("prompts", "bad.jsonl", "--setting", "lr", "-o", "p.jsonl").refused("bad.jsonl", "world.logic")


def test_the_graph_of_cells_computes_the_output(gates):
    for task in gates[:9]:
        graph, pair = world_of(task).cell_graph(), task.test[0]
        for y, x in np.ndindex(4, 4):
            parents = graph.predecessors(("output", y, x))
            values = {graph.nodes[cell]["panel"]: pair.input[cell[1]][cell[2]] > 0 for cell in parents}
            assert bool(graph.nodes["output", y, x]["formula"].subs(values)) == (pair.output[y][x] > 0)


def test_the_matrix_follows_the_size_and_the_formulas_follow_the_rule():
    rule = {"operators": ["and", "xor"], "axis": "row", "colors": [1, 2, 3]}
    world = causalarc.world("alternating-gate", rule, size=5)
    expected = np.zeros((75, 75), int)
    expected[:50, 50:] = np.vstack([np.eye(25)] * 2)
    assert np.array_equal(world.adjacency(), expected)
    conjunction, parity = r"\mathrm{top} \land \mathrm{bottom}", r"\mathrm{top} \oplus \mathrm{bottom}"
    assert nx.get_node_attributes(world.cell_graph(), "latex")["output", 0, 1] == conjunction
    assert nx.get_node_attributes(world.do(axis="column").cell_graph(), "latex")["output", 0, 1] == parity
    assert r"\veebar" in world.latex()["result"]
    with pytest.raises(causalarc.InputError, match="intervention on result"):
        world.do(result=True).cell_graph()
    with pytest.raises(causalarc.InputError, match="does not give operators"):
        type(world)().cell_graph()


def test_show_gives_the_equations(cli, gates):
    causalarc.save(gates[2:3], "gate.jsonl")
    rule = gates[2].world.rule
    assert f"top {rule['first']} middle" in cli("show", "gate.jsonl").out
    assert r"\mathrm{middle}" in render_page("task.html", figure=replace(figure_of(gates[2]), graphs={})).decode()
