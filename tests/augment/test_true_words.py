"""The words of every world's variants are true of their grids, by a route that shares no code with the package."""

from collections import Counter
from copy import deepcopy
from functools import cache

import pytest

import causalarc
from causalarc.errors import InputError
from causalarc.generators.augmentation import Augmentation
from causalarc.grids.views import View
from causalarc.problems.viewing import problem_in
from causalarc.prompts.cases import Composer
from causalarc.scms.model import structure_of
from causalarc.scms.registry import built_in
from causalarc.tasks.rerun import stale_pairs, world_of
from causalarc.tasks.viewing import restored
from tests.second_route import APPLY
from tests.second_route.descriptions import read
from tests.second_route.tasks import pairs_of
from tests.second_route.views import TURNS, Looker

EVERY = Augmentation(symmetries="all", recolorings=1)
CERTIFIED = [name for name, world in built_in().items() if name not in APPLY and world.viewable]
HIDDEN_ONLY = ("crossed-wires", "domino-chain")  # their interventions name no place
ON_THE_INPUT = ("Substitution", "Motion", "PaintBlock", "TurnBlock", "SwapBlocks", "MoveBlock")


@cache
def tasks_of(name, n):
    return causalarc.generate(worlds=name, n=n, seed=3, options={"counterfactuals": 2} if name in APPLY else {})


def variant_of(task, symmetry):
    """Recoloured, where the world allows it."""
    return causalarc.Task.model_validate([r for r in EVERY.records(task) if r["view"]["symmetry"] == symmetry][-1])


def both_sides(name, n):
    """Each intervened pair of each variant, with its factual pair and its original."""
    for task in tasks_of(name, n):
        originals = [pair for pair, _ in pairs_of(task.record())]
        for record in EVERY.records(task):
            look = Looker(record)
            for (pair, factual), original in zip(pairs_of(record), originals, strict=True):
                assert (pair["input"], pair["output"]) == (
                    look.shown(original["input"]),
                    look.shown(original["output"]),
                )
                if "do" in pair:
                    yield look, pair, factual, original


def check_paper_world(name, n):
    kinds = set()
    for look, pair, factual, original in both_sides(name, n):
        words = pair["do"]["description"]
        assert look.upright(words, pair["input"]) == original["do"]["description"], words
        plain = type(read(original["do"]["description"], name, {}, None)).__name__ in ON_THE_INPUT
        if factual and plain:
            assert read(words, name, {}, None).explains(factual["input"], pair["input"]), words
        kinds.add(pair["kind"])
    return kinds


@pytest.mark.parametrize("name", APPLY)
def test_the_papers_worlds(name):
    assert len(check_paper_world(name, 1)) >= 3


@pytest.mark.slow
@pytest.mark.parametrize("name", APPLY)
def test_every_kind_of_intervention(name):
    assert check_paper_world(name, 8) == set(structure_of(built_in()[name]).offers)


@pytest.mark.parametrize("name", CERTIFIED)
def test_certified_worlds(name):
    verdicts = Counter()
    for look, pair, factual, original in both_sides(name, 2):
        words = pair["do"]["description"]
        if name in HIDDEN_ONLY:
            assert look.upright(words, pair["input"]) == original["do"]["description"]
        assert "This speaks of" not in words
        pair = pair | {"causes": 4 if name == "backup-lamp" else 3}
        assert [sentence for sentence, false in look.faults(pair, factual) if false] == []
        if look.turn is TURNS["flip-horizontal"] or look.turn is TURNS["turn-half"]:
            verdicts.update(false for _, false in look.faults(pair | {"do": original["do"]}, factual))
    assert name in HIDDEN_ONLY or verdicts[True], "the upright words would have passed too"


def test_the_reader_notices_words_that_were_left_upright():
    found = [
        look.upright(original["do"]["description"], pair["input"]) != original["do"]["description"]
        for look, pair, _, original in both_sides("two-panel-gate", 1)
        if look.turn is TURNS["flip-vertical"]
        and ("top" in (text := original["do"]["description"]) or "bottom" in text)
    ]
    assert found
    assert all(found)


QUICK = ("column-beams", "alternating-gate", "sort-sprites", "noisy-panels")


@pytest.mark.parametrize("name", [n if n in QUICK else pytest.param(n, marks=pytest.mark.slow) for n in built_in()])
def test_a_variant_is_valid_has_an_exact_inverse_and_is_posed_as_a_turned_problem_is(name):
    task = tasks_of(name, 1 if name in APPLY else 2)[0]
    world, settings = world_of(task), ["ar", "ir", "cr", *(["lr"] if task.world.logic else [])]
    variant = variant_of(task, "turn-left")
    assert stale_pairs(variant, world) == []
    assert restored(variant, world).record() == task.record()
    composer, view = Composer(settings), variant.view.seen
    for plain, turned in zip(composer.cases([task]), composer.cases([variant]), strict=True):
        assert problem_in(view, plain.problem).messages == turned.problem.messages != plain.problem.messages
        assert problem_in(view.inverse, turned.problem).messages == plain.problem.messages
        onward = problem_in(View("flip-vertical"), turned.problem)
        assert onward.messages == problem_in(view.then(View("flip-vertical")), plain.problem).messages


@pytest.mark.parametrize("symmetry", TURNS)
def test_the_logic_of_a_variant_gives_its_outputs(symmetry):
    """The panels are cut out of the turned input where the prompt says that they are."""
    for task in (*tasks_of("alternating-gate", 1), *tasks_of("chained-gate", 1)):
        variant = variant_of(task, symmetry)
        [case] = Composer(["lr"]).cases([variant])
        text, logic, pair = case.problem.messages[0]["content"], variant.world.logic, variant.train[0]
        [(start, (wide, step))] = [(word, way) for word, way in _STARTS.items() if f"From the {word} to" in text]
        assert ("side by side" in text, "stacked" in text) == (wide, not wide)
        assert f"call them {', '.join(logic['parents'])}." in text
        assert logic["parents"][0] == {"highest": "top", "lowest": "bottom"}.get(start, start[:-4])
        side = len(pair.output)
        for r, c in ((r, c) for r in range(side) for c in range(side)):
            offsets = range(0, side * len(logic["parents"]), side)[::step]
            cells = [pair.input[r][c + k] if wide else pair.input[r + k][c] for k in offsets]
            [function] = [f for f in logic["functions"] if _decides(f["cells"], r, c, side)]
            assert f"decides {function['cells']} of" in text
            values = {name: cell != 0 for name, cell in zip(logic["parents"], cells, strict=True)}
            assert eval(function["formula"].replace("xor", "!="), values) == (pair.output[r][c] != 0)


_STARTS = {"highest": (False, 1), "lowest": (False, -1), "leftmost": (True, 1), "rightmost": (True, -1)}


def _decides(cells, row, column, side):
    index = row if "rows" in cells else column
    index = side - 1 - index if "bottom" in cells or "right" in cells else index
    return cells == "every cell" or ("0, 2, 4" in cells) == (index % 2 == 0)


def test_ground_rules_follow_the_view():
    variants = (variant_of(task, "turn-right") for task in tasks_of("composed", 2))
    variant = next(variant for variant in variants if variant.view.colors[4] != 4)
    gauge = {row[0] for pair in variant.train for row in pair.input} - {0, 5}
    assert gauge == {variant.view.colors[4]} != {4}
    name = ["black", "blue", "red", "green", "yellow", "grey", "magenta", "orange", "light blue", "maroon"][gauge.pop()]
    text = next(Composer().cases([variant])).problem.messages[0]["content"]
    assert f"Each column of {name} cells at the left of an input" in text
    assert "Each grid shows a column of like objects, one row apart." in text
    assert "top row" not in variant.world.ground_rules


def test_colours_that_a_prompt_names_never_move():
    task = tasks_of("hidden-tally", 2)[0]
    assert {(v.view.colors[0], v.view.colors[5]) for v in Augmentation(1, "none", 30).variants(task)} == {(0, 5)}
    problem = next(Composer().cases([task])).problem
    with pytest.raises(InputError, match=r"gives grey \(5\) a meaning"):
        problem_in(View(colors=(0, 5, 2, 3, 4, 1, 6, 7, 8, 9)), problem)


def test_a_problem_holds_only_the_words_that_it_shows():
    [case] = Composer(["ar"], ["l1"]).cases(tasks_of("alternating-gate", 1))
    assert (case.problem.phrasing.glossary.variables, case.problem.phrasing.glossary.phrases) == ({}, ())


@pytest.mark.parametrize("part", ["description", "grid", "logic", "symmetry", "order"])
def test_validate_notices_a_variant_that_was_edited(cli, part):
    task = tasks_of("alternating-gate", 1)[0]
    record = deepcopy(next(r for r in EVERY.records(task) if r["id"].endswith("~turn-right")))
    if part == "description":
        for (pair, _), (original, _) in zip(pairs_of(record), pairs_of(task.record()), strict=True):
            pair |= {"do": original["do"]} if "do" in pair else {}
    elif part == "grid":
        record["test"][0]["output"][0][0] = (record["test"][0]["output"][0][0] + 1) % 10
    elif part == "logic":
        record["world"]["logic"] = task.world.logic
    else:
        record["view"][part] = {"symmetry": "turn-left", "order": [0]}[part]
    causalarc.save([causalarc.Task.model_validate(record)], "edited.jsonl")
    assert cli("validate", "edited.jsonl").status == 1
