from itertools import islice, permutations
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import causalarc
from causalarc.datasets import shared
from causalarc.datasets.shared import shared_tasks, whole_match
from causalarc.generators.augmentation import Augmentation
from causalarc.tasks.content import Content
from tests.augment.strategies import arc_task, grids_of, pair_lists, views
from tests.second_route.views import TURNS

PAIRS = [([[0] * k + [1, 2]], [[3] * k, [1] * k]) for k in range(1, 7)]


def words(first, second):
    return [one.words() for one in shared_tasks(first, second)]


def test_a_task_with_its_demos_swapped_is_a_leak_and_one_grid_is_not():
    first, second, test = ([[1]], [[2]]), ([[3]], [[4]]), ([[5]], [[6]])
    a, b = arc_task("a", [first, second, test]), arc_task("b", [second, first, test])
    assert words([a], [b]) == ["a = b, reordered"]
    assert words([a], [arc_task("c", [([[1]], [[7, 7]]), ([[8, 9]], [[2]]), ([[3, 3]], [[4]])])]) == []
    assert words([arc_task("d", PAIRS[:3])], [arc_task("e", PAIRS[2:5])]) == []


@given(pair_lists, views, st.randoms(use_true_random=False))
def test_any_view_and_order_is_found(pairs, view, random):
    turned = [tuple(map(view.grid, pair)) for pair in random.sample(pairs, len(pairs))]
    [found] = shared_tasks(iter([arc_task("a", pairs)]), [arc_task("b", turned)])
    assert (found.first, found.second, found.how, found.pairs) == ("a", "b", "whole", len(pairs))


tiny = st.lists(
    st.tuples(grids_of(1, 4), st.sampled_from([[[0]], [[1]], [[2, 3]], [[3], [0]]])), min_size=3, max_size=3
)


@pytest.mark.slow
@settings(max_examples=60)
@given(tiny, tiny)
def test_the_exact_check_agrees_with_brute_force(first, second):
    same = any(
        sorted([[[colors[cell] for cell in row] for row in turn(grid)] for grid in pair] for pair in first)
        == sorted(map(list, second))
        for turn in TURNS.values()
        for colors in permutations(range(4))
    )
    assert (whole_match(Content(first), Content(second)) is not None) == same
    assert Content(first).digest == Content(second).digest or not same


def test_equal_hashes_are_not_enough():
    """Each colour is once an input and once an output: in a ring of six, or in two rings of three."""

    def rings(name, following):
        return arc_task(name, [([[color]], [[after]]) for color, after in enumerate(following)])

    six, threes, again = (
        rings("six", [1, 2, 3, 4, 5, 0]),
        rings("3s", [1, 2, 0, 4, 5, 3]),
        rings("b", [2, 3, 4, 5, 0, 1]),
    )
    assert Content.of(six).digest == Content.of(threes).digest
    assert [one.how for one in shared_tasks([six], [threes]) if one.how == "whole"] == []
    assert [(one.first, one.how) for one in shared_tasks([six, threes], [again])] == [("3s", "whole")]


def test_every_pair_must_be_in_one_view():
    mixed = [tuple(map(turn, pair)) for turn, pair in zip(TURNS.values(), PAIRS[:2], strict=False)]
    assert words([arc_task("a", PAIRS[:2])], [arc_task("b", mixed)]) == []


def test_a_corrected_task_is_shared_in_part():
    corrected = [tuple(map(TURNS["turn-right"], pair)) for pair in (*PAIRS[:3], ([[9]], [[9]]))]
    assert words([arc_task("a", PAIRS[:4])], [arc_task("b", corrected)]) == [
        "a and b have 3 pairs in common, turned a quarter turn clockwise"
    ]


def test_variants_are_found_by_their_origin_even_after_an_edit():
    task = arc_task("a", PAIRS[:3])
    variants = list(Augmentation().variants(task))
    assert words(variants, [task]) == ["a = a (and so 4 more of the first source)"]
    edited = variants[1].model_copy(update={"train": arc_task("x", PAIRS[3:]).train})
    assert words([task], [edited]) == ["a and a~turn-right record the same original"]
    assert [one.how for one in shared_tasks([edited], [task, variants[2]])] == ["origin"] * 2
    assert words([arc_task("a", [([[1]], [[1]])] * 2)], [edited]) == []


def test_checks_grow_with_the_leaks_and_not_with_the_pairs_of_tasks(monkeypatch):
    def task(k):
        return arc_task(f"t{k}", [*PAIRS[:2], *(([[int(d) for d in f"{k:08b}"] + [2] * n], [[2]]) for n in (1, 2, 3))])

    checks, checked = [], shared._checked
    monkeypatch.setattr(shared, "_checked", lambda *arguments: checks.append(1) or checked(*arguments))
    found = shared_tasks([task(k) for k in range(60)], [task(k) for k in range(55, 115)])
    assert [one.second for one in found] == [f"t{k}" for k in range(55, 60)]
    assert len(checks) == 5


def test_the_command(cli, task_file):
    cli("export", task_file, "--format", "arc", "--limit", 2, "-o", "two")
    cli("generate", "--world", "corner-echo", "-n", 2, "--seed", 9, "-o", "fresh.jsonl")
    done = cli("validate", "fresh.jsonl", "two")
    assert (done.status, done.out.splitlines()[-1]) == (0, "None of the 2 tasks in two are also in fresh.jsonl")
    Path("two/broken.json").write_text('{"train": [')
    done = cli("validate", task_file, "two", "--json")
    assert (done.status, len(done.json["problems"])) == (1, 3)
    assert [one["first"] == one["second"] for one in done.json["shared"]] == [True, True]
    cli("validate", task_file, "nowhere").refused("nowhere")


@pytest.mark.slow
def test_the_one_leak_in_arc(cli, data):
    found = cli("validate", data / "arc1" / "training", data / "arc1" / "evaluation", "--json").json
    assert found["problems"] == ["shared: 40853293 = 070dd51e"]
    challenges = data / "kaggle_2024" / "arc-agi_test_challenges.json"
    assert len(shared_tasks(causalarc.load(data / "arc1" / "training"), causalarc.load(challenges))) == 100


def test_tasks_with_labels(data):
    first, second, third = islice(causalarc.load(data / "acre"), 3)
    renamed = second.model_copy(update={"id": "again", "train": second.train[::-1]})
    assert words([first, second], [third, renamed]) == [f"{second.id} = again"]


def test_causal_tasks_are_compared_at_every_rung():
    """With few looks to a unit, the L1 pairs of unrelated tasks can be alike."""
    first, second = causalarc.generate(worlds="crossed-wires", n=2)
    demos = [demo.model_copy(update={"counterfactuals": []}) for demo in first.train]
    lookalike = second.model_copy(update={"train": demos, "test": first.test})
    assert words([first], [lookalike]) == []
    variant = list(Augmentation(2, "all", 1).variants(first))[-1]
    [found] = shared_tasks([lookalike, first], [variant.model_copy(update={"view": None})])
    assert (found.first, found.how, found.symmetry, found.recolored) == (first.id, "whole", "anti-transpose", True)
