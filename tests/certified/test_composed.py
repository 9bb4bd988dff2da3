import re
from itertools import product
from math import prod

import networkx as nx
import numpy as np
import pytest
from scipy.ndimage import find_objects, label

import causalarc
from causalarc.scms import Pick
from causalarc.tasks.rerun import stale_pairs, world_of

ATTRIBUTES = ("color", "shape", "size", "position", "count")


def levels_of(scene):
    """The levels of a full-size scene, from its objects."""
    boxes = find_objects(label(scene > 0, np.ones((3, 3)))[0])
    first = scene[boxes[0]]
    side, cells = len(first), np.count_nonzero(first)
    shape = {side * side: 0, 2 * side - 1: 1, side: 2}[cells]
    return dict(zip(ATTRIBUTES, (first.max() - 1, shape, side - 2, boxes[0][0].start, len(boxes) - 1), strict=True))


def follow(rule, pair, strength):
    """The output's levels, by reading the rule as it is written in the record."""
    known = {f"input_{name}": level for name, level in levels_of(np.array(pair.input)[:-2]).items()}
    known["strength_1"] = strength
    forced = {change.variable: change.value for change in pair.do.changes} if hasattr(pair, "do") else {}
    for name in (f"output_{attribute}" for attribute in ATTRIBUTES):
        kind, first, *rest = re.findall(r"\w+", rule[f"{name}_rule"])
        if kind == "constant":
            level = int(first)
        elif kind == "map":
            level = int(rest[0][known[first]])
        else:
            level = {"max": max, "min": min, "cycle": lambda a, b: (a + b) % 3}[kind](known[first], known[rest[0]])
        known[name] = forced.get(name, level)
    return {attribute: known[f"output_{attribute}"] for attribute in ATTRIBUTES}


def test_answers_follow_the_written_rule(composed):
    for task in composed:
        rule, l3 = task.world.rule, task.questions[1]
        for pair in (*task.interventional, *task.test, task.questions[0]):
            assert follow(rule, pair, pair.input[-1].count(4) - 1) == levels_of(np.array(pair.output))
        assert l3.input[-1][:3] == [5, 5, 5]
        [strength] = [s for s in range(3) if follow(rule, l3.factual, s) == levels_of(np.array(l3.factual.output))]
        assert follow(rule, l3, strength) == levels_of(np.array(l3.output))


def test_the_graph_is_the_drawn_one(composed):
    for task in composed[:4]:
        graph = world_of(task).graph
        assert nx.is_directed_acyclic_graph(graph)
        for name, text in task.world.rule.items():
            parents = set(re.findall(r"[a-z]+_\w+", text))
            assert set(graph.predecessors(name.removesuffix("_rule"))) == parents | {name}


def test_there_are_billions_of_rules_that_behave_differently():
    space = causalarc.world("composed").space
    for menu in space.menus.values():
        # Two mechanisms of one variable differ on some setting of its parents, and every parent can be set or seen.
        settings = np.array(list(product(range(3), repeat=len(menu.parents)))).T
        tables = {menu(None, np.full(settings.shape[1], name), *settings).tobytes() for name in menu.mechanisms}
        assert len(tables) == len(menu.mechanisms)
    family = {name: list(menu.mechanisms) for name, menu in space.menus.items()}
    for name in ("input_size", "input_position", "input_count"):
        family[name] = [each for each in family[name] if "signal_1" in each]
    family["output_color"] = [each for each in family["output_color"] if "strength_1" in each]
    family["output_shape"] = [each for each in family["output_shape"] if re.search("input_(?!shape)", each)]
    pick = Pick(0)
    assert all(space.admits({name: pick.one(options) for name, options in family.items()}) for _ in range(300))
    assert prod(map(len, family.values())) == 216 * 6 * 24 * 54 * 72 * 72 == 8_707_129_344


@pytest.mark.parametrize(
    "options",
    [
        {"size": 6, "depth": 1, "difficulty": 0},
        {"size": 6, "depth": 3, "hidden": 2},
        {"size": 9, "hidden": 2},
        {"size": 30, "depth": 3, "confounders": 1},
    ],
    ids=str,
)
def test_the_dials_give_sound_tasks(options):
    for task in causalarc.generate("composed", n=4, options=options):
        assert len(task.test[0].input[0]) == options["size"]
        assert stale_pairs(task, world_of(task)) == []


def behaviour(world, rules, row):
    """The set of pairs that a rule gives when left alone."""
    own = type(world)({name: values[row] for name, values in rules.items()}, **world.options.model_dump())
    outcome = own.run(own.sample_units(400))
    names = [name for name in outcome if re.fullmatch(r"(in|out)put_[a-z]+|strength_1", name)]
    return frozenset(map(tuple, np.column_stack([outcome[name] for name in sorted(names)]).tolist()))


def test_the_splits_share_no_rule_even_where_rules_are_few():
    pinned = {"input_position_rule": "map(signal_1, 012)", "input_count_rule": "map(signal_1, 012)"}

    def drawn(split, seed):
        world = causalarc.world("composed", pinned, size=6, depth=1, difficulty=0, split=split)
        rules = world.draw_rules(np.arange(seed, seed + 120, dtype=np.uint64))
        return {behaviour(world, rules, row) for row in range(120)}

    train = drawn("train", 0)
    assert train & drawn("train", 1000), "the space must be small enough for a leak to show"
    assert not train & drawn("test", 0)


@pytest.mark.parametrize(
    ("held", "pattern"), [("max", "^max"), ("collider", "^(max|min|cycle)"), ("chain", r"\(output_")]
)
def test_what_is_held_out_is_in_every_test_rule_and_no_train_rule(held, pattern):
    for split in ("train", "test"):
        for task in causalarc.generate("composed", n=10, options={"size": 9, "split": split, "hold_out": held}):
            assert any(re.search(pattern, text) for text in task.world.rule.values()) == (split == "test")


def test_the_split_flag(cli):
    assert cli("generate", "--suite", "composed", "-n", 1, "--split", "test", "-o", "t.jsonl").status == 0
    assert next(iter(causalarc.load("t.jsonl"))).world.options["split"] == "test"
    cli("generate", "--suite", "ladder", "-n", 1, "--split", "test", "-o", "l.jsonl").refused("split")
    cli("generate", "--suite", "composed", "-n", 1, "--set", "hold_out=max", "-o", "h.jsonl").refused("--split")


def test_a_covered_gauge_at_l2_is_no_clue_to_the_rule():
    # Were a follower of the set attribute to hang on the strength in a look-alike, asking would rule that one out.
    tasks = causalarc.generate("composed", n=150, options={"size": 6, "depth": 3, "demos": 4})
    for task in tasks:
        question = task.questions[0]
        mapped = {name.removesuffix("_rule") for name, text in task.world.rule.items() if "strength" in text}
        assert question.input[-1][0] == 4 or mapped <= {change.variable for change in question.do.changes}
        if question.input[-1][0] != 4:
            followers = [text for text in task.world.rule.values() if any(name in text for name in mapped)]
            assert followers == []


def test_a_mediator_is_one_that_something_reads(composed):
    for task in composed:
        for question in task.questions:
            outputs = [change.variable for change in question.do.changes if change.variable.startswith("output")]
            read = any(name in text for name in outputs for text in task.world.rule.values())
            assert question.certificate.query == "null" or (question.certificate.query == "mediator") == read
