import re
from collections import Counter
from itertools import combinations, permutations, product
from math import prod
from pathlib import Path
from statistics import fmean

import networkx as nx
import numpy as np
import pytest
from scipy.ndimage import find_objects, label

import causalarc
from causalarc.scms import Pick
from causalarc.tasks.rerun import stale_pairs, world_of

ATTRIBUTES = ("color", "shape", "size", "position", "count")
VERSION_1 = Path(__file__).with_name("composed-version-1.jsonl")  # as release 0.1.0 wrote it


def levels_of(scene):
    """The levels of a full-size scene, from its objects."""
    boxes = find_objects(label(scene > 0, np.ones((3, 3)))[0])
    first = scene[boxes[0]]
    side, cells = len(first), np.count_nonzero(first)
    shape = {side * side: 0, 2 * side - 1: 1, side: 2}[cells]
    return dict(zip(ATTRIBUTES, (first.max() - 1, shape, side - 2, boxes[0][0].start, len(boxes) - 1), strict=True))


def settings(pair):
    return {change.variable: change.value for change in pair.do.changes} if hasattr(pair, "do") else {}


def follow(rule, pair, hidden):
    """The output's levels, by reading the rule as it is written in the record."""
    known = {f"input_{name}": level for name, level in levels_of(np.array(pair.input)[:-2]).items()}
    forced = settings(pair)
    known["strength_1"] = (hidden + forced.get("shift_1", 0)) % 3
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


@pytest.mark.slow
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
    names = [name for name in outcome if re.fullmatch(r"(in|out)put_[a-z]+|hidden_1", name)]
    return frozenset(map(tuple, np.column_stack([outcome[name] for name in sorted(names)]).tolist()))


@pytest.mark.slow
def test_the_splits_share_no_rule_even_where_rules_are_few():
    pinned = {"input_position_rule": "map(signal_1, 012)", "input_count_rule": "map(signal_1, 012)"}

    def drawn(split, seed):
        world = causalarc.world("composed", pinned, size=6, depth=1, difficulty=0, split=split)
        rules = world.draw_rules(np.arange(seed, seed + 120, dtype=np.uint64))
        return {behaviour(world, rules, row) for row in range(120)}

    train = drawn("train", 0)
    assert train & drawn("train", 1000), "the space must be small enough for a leak to show"
    assert not train & drawn("test", 0)


@pytest.mark.slow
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


@pytest.mark.slow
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


@pytest.mark.slow
def test_questions_set_what_no_grid_shows_so_their_words_are_needed(composed):
    assert all(settings(question)["shift_1"] in (1, 2) for task in composed for question in task.questions)
    assert fmean(task.questions[0].certificate.blind for task in composed) < 0.45
    rungs = causalarc.evaluate(composed, "ideal-blind").summary["by_rung"]
    assert max(rungs["L2"]["accuracy"], rungs["L3"]["accuracy"]) < 0.65  # three standard errors above a third


@pytest.mark.slow
@pytest.mark.parametrize("shifts", [pytest.param(True, marks=pytest.mark.slow), False])
def test_no_answer_is_the_factual_output_with_the_words_applied(shifts):
    for task in causalarc.generate("composed", n=300 if shifts else 12, options={"shifts": shifts}):
        l3 = task.questions[1]
        for sides in (["output"], ["input", "output"]):
            named = {name.split("_")[1]: level for name, level in settings(l3).items() if name.split("_")[0] in sides}
            assert levels_of(np.array(l3.factual.output)) | named != levels_of(np.array(l3.output))


def test_questions_without_effect_can_be_asked():
    for task in causalarc.generate("composed", n=4, options={"null_effects": 1, "size": 9}):
        assert task.questions[1].output == task.questions[1].factual.output


def test_tasks_of_version_1_are_still_checked_solved_turned_and_drawn(cli):
    assert {task.world.version for task in causalarc.load(VERSION_1)} == {1}
    assert cli("augment", VERSION_1, "-o", "turned.jsonl").status == 0
    for source in (VERSION_1, "turned.jsonl"):
        checked = cli("validate", source, "--json").json
        assert (checked["problems"], checked["recomputed"]) == ([], checked["tasks"])
    for solver in ("ideal", "oracle"):
        assert causalarc.evaluate(VERSION_1, solver).summary["accuracy"] == 1
    assert "shift_1" not in world_of(next(iter(causalarc.load(VERSION_1)))).graph


class EveryRule:
    """All 1.6 million rules at size 6, listed from what the prompt says. It uses no code of the world's."""

    INPUTS = ("input_color", "input_position", "input_count")
    OUTPUTS = ("output_color", "output_position", "output_count")
    NOISE = tuple(product(range(3), range(3)))  # the confounder, and the gauge's hidden value

    def __init__(self):
        def maps(*parents):
            return {
                f"map({parent}, {a}{b}{c})": lambda known, parent=parent, table=(a, b, c): np.take(table, known[parent])
                for parent in parents
                for a, b, c in permutations(range(3))
            }

        def joins(kind, function, pairs):
            return {f"{kind}({a}, {b})": lambda known, a=a, b=b: function(known[a], known[b]) for a, b in pairs}

        ordered = (*self.INPUTS[1:], "strength_1")
        simple = {f"constant({c})": lambda _, c=c: c for c in range(3)} | maps(*self.INPUTS, "strength_1")
        joined = simple | joins("cycle", lambda a, b: (a + b) % 3, product(ordered[:2], ordered[2:]))
        joined |= joins("max", np.maximum, combinations(ordered, 2)) | joins(
            "min", np.minimum, combinations(ordered, 2)
        )
        copy = {"map(signal_1, 012)": lambda known: known["signal_1"]}
        menus = (copy, maps("signal_1"), maps("signal_1"), simple, joined, joined | maps(*self.OUTPUTS[:2]))
        self.menus = dict(zip(self.INPUTS + self.OUTPUTS, menus, strict=True))
        self.rules = np.indices([len(menu) for menu in menus], np.int8).reshape(6, -1).T

    def row_of(self, task):
        return np.array([[list(menu).index(task.world.rule[f"{name}_rule"]) for name, menu in self.menus.items()]])

    def run(self, rules, noise, forced, seen):
        """The rows of the rules that give what is seen, and every variable's value under each."""
        signal, hidden = noise
        rows = np.arange(len(rules))
        gauge = forced.get("gauge_1", hidden + 1)
        rows = rows[: len(rows) * (seen.get("gauge", 0) in (0, gauge))]
        known = {"signal_1": 0 * rows + signal, "strength_1": 0 * rows + (hidden + forced.get("shift_1", 0)) % 3}
        for column, (name, menu) in enumerate(self.menus.items()):
            known[name] = 0 * rows + forced.get(name, 0)
            for number, mechanism in enumerate(menu.values() if name not in forced else ()):
                known[name] = np.where(rules[rows, column] == number, mechanism(known), known[name])
            kept = known[name] == seen.get(name, known[name])
            rows, known = rows[kept], {key: values[kept] for key, values in known.items()}
        return rows, known

    def seen(self, pair, output=True):
        def levels(grid):
            rows, columns = np.nonzero(grid)
            return np.max(grid) - 1, rows[0], len(columns) - 1

        found = {"gauge": pair.input[-1].count(4), **dict(zip(self.INPUTS, levels(pair.input[:-2]), strict=True))}
        return found | (dict(zip(self.OUTPUTS, levels(pair.output), strict=True)) if output else {})

    def narrowed(self, rules, noise, shown):
        for forced, seen in shown:
            rules = rules[self.run(rules, noise, forced, seen)[0]]
        return rules

    def fitting(self, units):
        rules = self.rules
        for shown in units:
            rules = np.unique(np.vstack([self.narrowed(rules, noise, shown) for noise in self.NOISE]), axis=0)
        return rules

    def answers(self, rules, question, before=()):
        """How many pairs of a rule and hidden values give each output."""
        found = Counter()
        for noise in self.NOISE:
            left = self.narrowed(rules, noise, before)
            _, known = self.run(left, noise, settings(question), self.seen(question, output=False))
            found.update(zip(*(known[name].tolist() for name in self.OUTPUTS), strict=True))
        return found

    def look_alikes(self, truth):
        """The nine pairs of a rule are all different and equally likely, so it is enough to give each."""
        units = []
        for noise in self.NOISE:
            _, known = self.run(truth, noise, {}, {})
            units.append([({}, {"gauge": noise[1] + 1, **{name: known[name][0] for name in self.menus}})])
        return self.fitting(units)


@pytest.mark.slow
@pytest.mark.parametrize("shifts", [True, False])
def test_certificates_agree_with_listing_every_rule(shifts):
    every = EveryRule()

    def best(answers):
        return pytest.approx(max(answers.values()) / answers.total(), abs=1e-5)

    for task in causalarc.generate("composed", n=4, options={"size": 6, "shifts": shifts}):
        units = [*((demo, *demo.counterfactuals) for demo in task.train), *([pair] for pair in task.interventional)]
        rules = every.fitting([(settings(pair), every.seen(pair)) for pair in unit] for unit in units)
        truth, (l2, l3) = every.row_of(task), task.questions
        assert (rules == truth).all(1).any()
        for question, before in ((task.test[0], []), (l2, []), (l3, [({}, every.seen(l3.factual))])):
            answer = tuple(every.seen(question)[name] for name in every.OUTPUTS)
            assert list(every.answers(rules, question, before)) == [answer]
        assert l2.certificate.ceiling == best(every.answers(every.look_alikes(truth), l2))
        assert l3.certificate.ceiling == best(every.answers(truth, l3, [({}, every.seen(l3.factual, output=False))]))
