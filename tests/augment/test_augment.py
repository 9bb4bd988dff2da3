import json
import shutil
import tracemalloc
from collections import Counter, deque
from itertools import islice, permutations
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import causalarc
from causalarc.generators.augmentation import Augmentation
from causalarc.tasks.content import family
from causalarc.tasks.viewing import restored
from tests.augment.strategies import arc_task, pair_lists
from tests.evaluators.support import read_rows

EXAMPLES = Path(__file__).parents[2] / "examples"
ORDERS = (1, 2, 3, 4, 5, None)


def numbered_task(demos):
    return arc_task("t", [([[k % 10, 0]], [[k // 10], [1]]) for k in range(demos + 1)])


@pytest.mark.slow
def test_the_known_counts(data, cli):
    tasks = list(causalarc.load(data / "arc1" / "training"))

    def sizes():
        return [sum(map(Augmentation(k).count, tasks)) for k in ORDERS]

    assert sizes() == [2000, 4000, 5720, 7440, 9160, 18_668_630]
    tasks = [t.model_copy(update={"train": t.train[1:]}) if t.id == "b230c067" else t for t in tasks]
    assert sizes() == [2000, 4000, 5715, 7430, 9145, 18_668_610]
    challenges = data / "kaggle_2024" / "arc-agi_training_challenges.json"
    assert cli("augment", challenges, "--max-permutations", "ALL", "--count").out == "18668630\n"


@pytest.mark.slow
@given(pair_lists, st.sampled_from([1, 2, None]), st.sampled_from(["paper", "all", "none"]), st.integers(0, 1))
def test_every_variant_is_counted_and_has_an_exact_inverse(pairs, orders, symmetries, recolorings):
    task, augmentation = arc_task("a", pairs), Augmentation(orders, symmetries, recolorings)
    variants = list(augmentation.variants(task))
    assert len({variant.id for variant in variants}) == len(variants) == augmentation.count(task)
    assert (variants[0].id, variants[0].train, variants[0].test) == ("a", task.train, task.test)
    for variant in variants[::3]:
        assert restored(variant, None).record() == task.record()
        assert family(variant) == family(task)


def test_orders_are_lexicographic_and_tests_keep_their_place():
    task = numbered_task(3)
    variants = list(Augmentation(4, "none").variants(task))
    assert [[demo.input[0][0] for demo in v.train] for v in variants] == [[0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0]]
    assert all(variant.test == task.test for variant in variants)


def test_counterfactuals_stay_with_their_factual_pair(tasks):
    for variant in Augmentation(6, "none").variants(tasks[0]):
        assert variant.train == [tasks[0].train[place] for place in variant.view.order]
        assert variant.train[0].counterfactuals


def test_variants_are_made_lazily_and_in_flat_memory():
    records = Augmentation(None).records(numbered_task(20))
    deque(islice(records, 10), 0)
    tracemalloc.start()
    [last] = deque(islice(records, 5030), 1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert last["view"]["order"] == [*range(13), *list(permutations(range(13, 20)))[-1]]
    assert peak < 1_000_000  # to hold them would take 5 MB


def test_recolourings_all_look_different_and_keep_black():
    task = arc_task("a", [([[0, 3]], [[3]]), ([[3]], [[0]])])
    notes = []
    variants = list(Augmentation(1, "none", 50).apply([task], notify=notes.append))
    assert sorted(variant.train[0].input[0] for variant in variants) == [[0, color] for color in range(1, 10)]
    assert notes == ["1 of the tasks have too few colours for 50 recolourings, and got fewer"]
    other = Augmentation(1, "none", 50, color_seed=1).variants(task)
    assert [variant.train for variant in other] != [variant.train for variant in variants]


def test_a_rule_that_uses_the_digits_is_not_recoloured(cli):
    cli("generate", "--world", "column-index-fill", "--world", "corner-echo", "-n", 2, "-o", "t.jsonl")
    done = cli("augment", "t.jsonl", "--recolorings", 2, "-o", "a.jsonl")
    assert "1 of the tasks keep their colours, since their rule uses the digits: column-index-fill" in done.err
    assert Counter(row["world"]["name"] for row in read_rows("a.jsonl")) == {"column-index-fill": 5, "corner-echo": 15}
    assert cli("augment", "t.jsonl", "--recolorings", 2, "--count").out == "20\n"
    assert cli("validate", "a.jsonl", "--json").json["problems"] == []


def test_intervals_do_not_shrink(tasks):
    def on_odd_sums(problem):
        """Right on the same questions in every view."""
        return answers.get(json.dumps(problem.query.input))

    variants, answers = list(Augmentation().apply(tasks)), {}
    for task in variants:
        for pair in (*task.test, *task.questions):
            answers[json.dumps(pair.input)] = pair.output if sum(map(sum, pair.input)) % 2 else None
    plain, many = (causalarc.evaluate(each, on_odd_sums).summary for each in (tasks, variants))
    assert 0 < plain["accuracy"] == many["accuracy"] < 1
    assert many["n"] == 5 * plain["n"]
    assert many["interval"] == pytest.approx(plain["interval"], abs=0.02)
    assert many["by_rung"]["L2"]["interval"] == pytest.approx(plain["by_rung"]["L2"]["interval"])


def test_a_variant_is_no_part_of_a_frozen_benchmark():
    [task] = causalarc.generate("ladder-v1", n=1)
    variants = list(Augmentation().variants(task))
    assert {variant.origin.release for variant in variants} == {None}
    assert restored(variants[0], None).record() == task.record()


@pytest.mark.parametrize(
    ("solver", "suite"),
    [("oracle", "standard"), ("ideal", "ladder"), pytest.param("ideal", "composed", marks=pytest.mark.slow)],
)
def test_solvers_that_run_the_world_are_right_on_variants(solver, suite):
    tasks = causalarc.generate(suite, n=2)
    variants = [v for v in Augmentation(2, "all", 1).apply(tasks) if v.id.endswith(("right~c1~o1", "anti-transpose"))]
    assert causalarc.evaluate(variants, solver).summary["accuracy"] == 1


def test_a_world_that_marks_no_labels_says_which_grids_it_speaks_of(cli):
    world = EXAMPLES / "three_lamps.py"
    cli("generate", "--world", world, "-n", 1, "-o", "t.jsonl")
    cli("augment", "t.jsonl", "-o", "a.jsonl")
    plain, turned = (row["questions"][0]["do"]["description"] for row in read_rows("a.jsonl")[:2])
    assert (
        turned == f"{plain} (This speaks of the grids as they were before they were turned a quarter turn clockwise.)"
    )
    assert cli("validate", "a.jsonl").status == 0


def test_published_tasks(data):
    task = next(t for t in causalarc.load(data / "causalarc") if t.published.graph and not t.published.prompt)
    turned = list(Augmentation().variants(task))[1]
    assert restored(turned, None).record() == task.record()
    assert turned.train[0].counterfactuals[0].do.description.endswith("turned a quarter turn clockwise.)")
    height = len(task.train[0].input)
    [child] = task.published.graph["x_0_0"]
    assert child == "y_0_0"
    assert turned.published.graph[f"x_0_{height - 1}"] == [f"y_0_{len(task.train[0].output) - 1}"]


def test_what_cannot_be_kept_true_is_refused(cli, data):
    cli("augment", data / "acre", "--count").refused("asks for labels")
    fixed = next(t for t in causalarc.load(data / "causalarc" / "prompts") if t.published.prompt)
    causalarc.save([fixed], "fixed.jsonl")
    cli("augment", "fixed.jsonl", "-o", "a.jsonl").refused("fixed text")
    assert not Path("a.jsonl").exists()


def test_bad_usage(cli, task_file):
    shutil.copy(task_file, "t.jsonl")
    cli("augment", "t.jsonl").refused("either --count or -o")
    cli("augment", "t.jsonl", "--count", "-o", "a.jsonl").refused("either --count or -o")
    for orders in ("0", "-1", "2.5", "many"):
        cli("augment", "t.jsonl", "--count", "--max-permutations", orders).refused("--max-permutations")
    cli("augment", "t.jsonl", "--count", "--color-seed", 1).refused("goes with --recolorings")
    cli("augment", "t.jsonl", "-o", "t.jsonl", "--overwrite").refused("it is the source")
    assert cli("augment", "t.jsonl", "--limit", 1, "-o", "a.jsonl").err == "Wrote 5 tasks to a.jsonl\n"
    cli("augment", "t.jsonl", "-o", "a.jsonl").refused("already exists")
    cli("augment", "a.jsonl", "--count").refused("a variant of", "augment the original")
    Path("other.jsonl").write_text(Path("t.jsonl").read_text().replace('"color-histogram"', '"unheard-of"'))
    cli("augment", "other.jsonl", "--count").refused("not installed")
