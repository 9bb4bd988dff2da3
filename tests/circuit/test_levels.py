"""What a level means. Run this module to pin a new level; those that are pinned never change."""

import json
from hashlib import sha256
from itertools import pairwise
from math import comb, log2
from pathlib import Path

import networkx as nx
import pytest

import causalarc
from causalarc.generators.fanout import stream_lines
from causalarc.generators.recipes import make_plan
from causalarc.scms.circuit.levels import HIGHEST_LEVEL
from causalarc.solvers.registry import as_solver
from causalarc.tasks.rerun import world_of
from causalarc.training.streams import Stream
from tests.circuit.from_text import Learnt, Printed, one_source, read_cases
from tests.circuit.support import DESIGNS, both_designs, cases_at, is_right, levels, tasks_at, text_of
from tests.manual import blocks, page_of

GOLDEN = Path(__file__).with_name("levels.json")
EVERY_LEVEL = range(1, HIGHEST_LEVEL + 1)


def fingerprint(equations, level):
    """Of the rules, the words, the grids and the certificates, whatever else a record comes to hold."""
    content = [
        (task.world.rule, task.world.ground_rules, place, pair.input, pair.output, do and do.description, ceiling)
        for task in tasks_at(equations, level)
        for place, pair in task.pairs()
        for do, ceiling in [(getattr(pair, "do", None), pair.certificate and pair.certificate.ceiling)]
    ]
    return sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:16]


@both_designs
@levels(EVERY_LEVEL[:8], EVERY_LEVEL[8:])
def test_a_level_always_gives_the_same_tasks(equations, level):
    assert fingerprint(equations, level) == json.loads(GOLDEN.read_text())[equations][level - 1]


@both_designs
@levels((1, 2, 3), (12,))
def test_prompts_are_short(equations, level):
    assert max(len(text_of(case)) for case in cases_at(equations, level)) <= (3000 if level <= 3 else 24_000)


@pytest.mark.slow
def test_each_level_of_hidden_equations_has_about_four_times_the_formulas_of_the_one_before():
    """Counted from the prompt's words: the formulas that read no source twice, each in one spelling."""
    bits = []
    for level in EVERY_LEVEL:
        text = text_of(cases_at("hidden", level)[0])
        space = Learnt(text, read_cases(text)[0])
        reads = sum(1 if gates == [one_source] else 2 for gates in space.places)
        others = len(space.places[0]) - 1  # the gates besides the sum
        ways = {3: 1 + 3 * others, 4: 1 + 6 * others + 3 * others**2}.get(reads, 1)
        bits.append(log2(sum(ways * comb(len(space.cases[0][0].given) + k, reads) for k in range(len(space.cells)))))
    assert all(1.4 < after - before < 2.6 for before, after in pairwise(bits)), bits


@pytest.mark.slow
def test_level_11_has_the_sizes_at_which_a_strong_model_was_seen_to_fail():
    [shown, *_], _ = read_cases(text_of(cases_at("hidden", 11)[0]))
    assert (len(shown[0].given), len(shown[0].output)) == (21, 12)
    printed = Printed(text_of(cases_at("shown", 11)[0]))
    assert (len(printed.added), len(printed.formulas), len(printed.formulas[0])) == (47, 70, 3)


@levels((3,), (6,))
def test_with_shown_equations_each_rung_is_the_same_search(level):
    """The same equations, and as many values seen: the gauges at L1 and L2, and the factual output at L3."""
    for case in cases_at("shown", level):
        rule, question = Printed(text_of(case)), read_cases(text_of(case))[0][-1]
        assert (question[0].below is None) == (case.problem.rung == "L3")
        assert len(question[0].below or question[0].output) == len(rule.formulas)
        assert len(rule.hidden(question)) == 1


@both_designs
def test_a_limited_search_solves_low_levels_and_fails_higher_ones(equations):
    def score(name, level):
        return [is_right(as_solver(name), case) for case in cases_at(equations, level)]

    assert all(score("limited-100", 2))
    assert not any(score("limited-100", 8))
    assert all(score("limited-100000", 5))


def test_the_steps_of_a_limited_search_are_those_of_trying_each_formula_in_turn():
    for case in cases_at("hidden", 2, settings=["ir"]):
        space = Learnt(text_of(case), read_cases(text_of(case))[0])
        sources = [*space.cases[0][0].given, *space.cells]
        in_turn = [(first, second) for place, second in enumerate(sources) for first in sources[:place]]
        needed = sum(in_turn.index(space.fitting(k)[0][0][1:]) + 1 for k in range(2))
        assert is_right(as_solver(f"limited-{needed}"), case)
    assert not all(is_right(as_solver("limited-3"), case) for case in cases_at("hidden", 2))


@both_designs
def test_the_graph_holds_the_edges_that_the_rule_uses(equations):
    world = world_of(tasks_at(equations, 6)[0])
    graph, factual = world.graph, world.run(world.sample_units(200))
    for name in ("b1", "h0", "y1" if equations == "hidden" else "m1"):
        runs = [world.do(**{name: value}).run(factual.units) for value in range(3)]
        moved = {other for other in factual for run in runs if (run[other] != factual[other]).any()}
        assert set(graph.successors(name)) <= moved <= nx.descendants(graph, name) | {name}


@both_designs
@levels((1,), (2, 3))
def test_no_rule_is_in_both_splits(equations, level):
    def tables(split):
        """Each rule as the outputs that it gives, so that two spellings of one are the same."""
        world = causalarc.world("circuit", level=level, equations=equations, split=split)
        rules = world.draw_rules(world.sample_units(30).keys)
        found = set()
        for row in range(30):
            ruled = world.with_rule({name: str(values[row]) for name, values in rules.items()})
            units = ruled.sample_units(30)
            runs = [ruled.do(**{cell: 1}).run(units) for cell in ("a0", "b0", "a1", "b1")]
            found.add(b"".join(run[grid].tobytes() for run in runs for grid in ("input", "output")))
        return found

    assert not tables("train") & tables("test")


@pytest.mark.slow
def test_a_task_is_the_same_in_any_slice_and_on_any_number_of_workers():
    plan = make_plan("circuit", options={"level": [1, 5], "equations": DESIGNS})
    lines = list(stream_lines(plan, range(12)))
    assert list(stream_lines(plan, range(7, 8))) == lines[7:8]
    assert list(stream_lines(plan, range(12), workers=2)) == lines


@both_designs
@pytest.mark.parametrize("split", ["train", pytest.param("test", marks=pytest.mark.slow)])
def test_a_stream_gives_every_rung(equations, split):
    rows = Stream("circuit", split=split, options={"level": [1, 2, 4], "equations": equations}).rows(18)
    assert {row["rung"] for row in rows} == {"L1", "L2", "L3"}


def test_the_manual_shows_a_real_prompt():
    assert ("text", text_of(cases_at("hidden", 1)[2]) + "\n") in blocks(page_of("concepts"))


def test_a_graph_that_is_too_large_to_read_is_left_out(cli):
    causalarc.save(tasks_at("shown", 7), "tasks.jsonl")
    assert "too many to read" in " ".join(cli("show", "tasks.jsonl").out.split())


@pytest.mark.slow
@both_designs
def test_audit_passes(cli, equations):
    done = cli("audit", "--suite", "circuit", "--set", "level=2,4", "--set", f"equations={equations}", "-n", 20)
    assert done.status == 0, done.out


@pytest.mark.parametrize(
    ("setting", "words"),
    [
        ("level=15", "from 1 to 14"),
        ("level=0", "from 1 to 14"),
        ("level=1,99", "from 1 to 14"),
        ("level=2.5", "whole number"),
        ("equations=some", "'hidden' or 'shown'"),
        ("size=4", "unknown option"),
        ("y0_rule=a0", "cannot be fixed"),
        ("null_effects=0.5", "takes no null_effects"),
        ("interventional=0", "raise interventional"),
        pytest.param("ceiling=0.01", "ceiling of at most 0.01", marks=pytest.mark.slow),
    ],
)
def test_what_cannot_be_made_is_refused(cli, setting, words):
    cli("generate", "--suite", "circuit", "--set", setting, "-n", 1, "-o", "tasks.jsonl").refused(words)


def test_a_limited_solver_refuses_other_suites_and_no_steps(cli, task_file):
    cli("evaluate", task_file, "--solver", "limited-100", "-o", "run").refused("only the suite circuit")
    cli("evaluate", task_file, "--solver", "limited-0", "-o", "other").refused("give from 1 to")


if __name__ == "__main__":
    known = json.loads(GOLDEN.read_text()) if GOLDEN.exists() else {design: [] for design in DESIGNS}
    for design, pinned in known.items():
        pinned += [fingerprint(design, level) for level in EVERY_LEVEL[len(pinned) :]]
    GOLDEN.write_text(json.dumps(known, indent=2) + "\n")
