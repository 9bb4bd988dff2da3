"""The reference solvers, solvers in Python, and what the summary makes of their episodes."""

from itertools import combinations
from math import log2

import pytest

import causalarc
from causalarc.lab.opening import lab_of
from causalarc.lab.review import belief_after
from causalarc.scms.inference.interface import Observation, frozen
from causalarc.scms.keyed import Pick
from causalarc.solvers.ideal import Ideal
from tests.evaluators.support import write_tasks
from tests.manual import ROOT, follow, page_of, undocumented
from tests.reports.browsers import page, started_browser  # noqa: F401


def summary_of(tasks, solver, **options):
    return causalarc.evaluate(tasks, solver, settings=["lab"], **options).summary


def test_a_rule_that_is_told_does_not_count_as_found_by_experiment():
    tasks = causalarc.generate("circuit", n=2, options={"level": 2, "equations": ["shown", "hidden"]})
    run = causalarc.evaluate(tasks, "guess", settings=["lab"], experiments=0)
    hidden, [shown] = run.summary["lab"], run.summary["lab"]["others"]
    assert [(lab["rule_is_told"], lab["settled"]) for lab in (hidden, shown)] == [(False, 0), (True, 1)]
    assert "guess, rule told" in causalarc.report(run, only="settled").markdown()


def test_what_is_unknown_and_what_is_settled_agree_with_a_count_of_the_rules():
    """At level 2, a cell is the sum of two sources and of its hidden value."""
    tasks, cases = causalarc.generate("circuit", n=6, options={"level": 2}), []

    def watches(problem):
        if problem.lab:
            first = problem.lab.observe()
            cases.append([first, problem.lab.counterfactual(first, {"a0": 0, "b0": 1, "c0": 2, "a1": 1})])

    def fitting(seen, cell):
        def fits(pair, hidden):
            return all(
                (sum(sources(one.input, one.output[0])[k] for k in pair) + hidden) % 3 == one.output[0][cell]
                for one in seen
            )

        shown = seen[0].input[3][cell]
        pairs = combinations(range(6 + cell), 2)
        return [pair for pair in pairs if any(fits(pair, h) for h in (range(3) if shown == 5 else [shown]))]

    def sources(grid, outputs):
        return [value for row in grid[:3] for value in row] + list(outputs)

    run = causalarc.evaluate(tasks, watches, settings=["lab"])
    kept = {(asked.task_id, asked.rung): result.evidence["lab"] for asked, result in run.records()}
    for task, seen in zip(tasks, cases, strict=True):
        counts = [len(fitting(seen[:count], 0)) * len(fitting(seen[:count], 1)) for count in (1, 2)]
        assert kept[task.id, "L1"]["unknown"] == pytest.approx([log2(n) for n in (15 * 21, *counts)], abs=1e-3)
        for rung, pair in {"L1": task.test[0], "L2": task.questions[0]}.items():
            values = sources(pair.input, pair.output[0])
            sums = [{(values[a] + values[b]) % 3 for a, b in fitting(seen, cell)} for cell in (0, 1)]
            assert kept[task.id, rung]["settled"] == all(len(each) == 1 for each in sums)
    assert {each["settled"] for each in kept.values()} == {True, False}
    assert run.summary["lab"]["settled"] == pytest.approx(sum(each["settled"] for each in kept.values()) / 18)


def test_bad_reasoning_is_told_from_bad_experiments(circuits):
    class Careless(Ideal):
        def solve(self, problem, attempts):
            return super().solve(problem, attempts) if problem.lab else causalarc.Solution([causalarc.Attempt([[0]])])

    careless, idle = summary_of(circuits, Careless())["lab"], summary_of(circuits, "oracle")["lab"]
    assert (careless["settled"], careless["when_settled"]["accuracy"]) == (1, 0)
    assert careless["experiments"] == careless["ideal_experiments"] == idle["ideal_experiments"]
    assert (idle["settled"], idle["experiments"], idle["when_unsettled"]["accuracy"]) == (0, 0, 1)
    assert not undocumented(page_of("lab"), careless)


@pytest.mark.slow
def test_ideal_needs_its_interventions_and_its_choice_of_them():
    tasks = causalarc.generate("circuit", n=20, options={"level": 4})
    ideal, random = summary_of(tasks, "ideal"), summary_of(tasks, "random-experiments")
    assert ideal["accuracy"] >= 0.95 > 0.75 > random["accuracy"]
    assert ideal["conclusion"]["highest_rung"] == "L3"
    assert random["lab"]["when_settled"]["accuracy"] == 1
    watching = summary_of(tasks[:6], "ideal", up_to="L1", experiments=30)["lab"]["by_rung"]
    assert (watching["L1"]["settled"], watching["L2"]["settled"]) == (1, 0)


@pytest.mark.slow
def test_every_certified_world_has_a_lab():
    tasks = [
        *causalarc.generate("ladder", n=8),
        *causalarc.generate("composed", n=1, options={"size": 9}),
        *causalarc.generate("circuit", n=1, options={"equations": "shown"}),
        *causalarc.generate(worlds=[ROOT / "examples/three_lamps.py"], n=1),
    ]
    summary = summary_of(tasks, "ideal")
    assert summary["accuracy"] >= 0.95
    assert summary["lab"]["when_settled"]["accuracy"] == 1


@pytest.mark.slow
def test_no_mix_of_controls_rules_out_the_true_rule():
    """A solver may combine controls that no demo does."""
    pick = Pick(0)

    def wild(lab):
        while lab.left:
            share, controls = pick.fraction(), lab.terms.controls
            do = {name: pick.one(list(own)) for name, own in controls.items() if pick.fraction() < share}
            lab.counterfactual(1, do) if lab.left % 2 else lab.intervene(do) if do else lab.observe()

    tasks = causalarc.generate("ladder", n=8, options={"difficulty": 0.5})
    for task in [*tasks, *causalarc.generate("composed", n=1, options={"size": 9, "hidden": 2})]:
        lab = lab_of(task, 16)
        wild(lab)
        belief = belief_after(lab)
        for pair in (*task.test, task.questions[0]):
            assert frozen(pair.output) in belief.predict([Observation(pair.input, None, getattr(pair, "do", None))])


@pytest.mark.slow
def test_a_horizon_is_found_in_the_lab():
    run = causalarc.horizon(
        "ideal", problems=16, options={"level": [1, 2, 3, 4, 5, 6]}, settings=["lab"], experiments=4
    )
    assert 1.5 < run.summary["horizon"]["L3"]["level"] < 5.5


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--solver ideal --experiments 3", "--experiments goes with --setting lab"),
        ("--solver random-experiments", "goes with --setting lab"),
        ("--solver ideal --setting lab --demos l1", "--demos does not apply"),
        ("--solver ideal --setting lab --augarc", "--augarc does not apply"),
        ("--solver ideal --setting lab --up-to L4", "--up-to"),
    ],
)
def test_what_does_not_fit_a_lab_is_refused(cli, circuits, words, message):
    causalarc.save(circuits, "tasks.jsonl")
    cli("evaluate", "tasks.jsonl", "-o", "run", *words.split()).refused(message)


def test_a_lab_needs_a_certified_world_and_a_live_solver(cli, circuits):
    cli("evaluate", write_tasks(1), "--setting", "lab", "--solver", "oracle", "-o", "run").refused("certified world")
    with pytest.raises(causalarc.InputError, match="conversation"):
        causalarc.make_prompts(circuits, settings=["lab"])


def test_the_page_replays_an_episode(page, task, tmp_path):  # noqa: F811
    seen = []

    def solver(problem):
        if problem.lab:
            seen.append(problem.lab.observe())
            problem.lab.say("ACTION: <img src=x>")
            seen.append(problem.lab.counterfactual(1, {"a0": 2}))

    causalarc.report([causalarc.evaluate(task, solver, settings=["lab"])], tmp_path / "report.html")
    page.open(tmp_path / "report.html")
    page.wait_for(lambda: page.text(".episode"))
    assert page.each("img#unknown", "element.naturalWidth > 0") == [True]
    assert page.grids(".episode") == [seen[0].input, seen[0].output]
    page.click(".player button:nth-of-type(2)")
    assert "Your reply has no action" in page.text(".step:last-child")
    page.click(".player button:nth-of-type(3)")
    assert "Set a0 to 2." in page.text(".step:last-child")
    assert page.grids(".step:last-child") == [seen[1].input, seen[1].output]


@pytest.mark.slow
def test_the_manual_works(cli):
    follow(cli, page_of("lab").replace("-n 40", "-n 2").replace("--problems 150", "--problems 6 --set level=1,2"))
