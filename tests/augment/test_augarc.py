import base64
import io
import re
from pathlib import Path

import pytest
from PIL import Image

import causalarc
from causalarc import Run
from causalarc.errors import InputError
from causalarc.generators.augmentation import Augmentation
from causalarc.problems.solving import Attempt, Solution, Solver
from causalarc.prompts.cases import Composer
from causalarc.solvers.augarc import AugArc
from causalarc.solvers.augarc.report import section
from tests.augment.strategies import arc_task
from tests.stub_server import StubServer

ENSEMBLE = """format = "causalarc-ensemble/1"
members = [{ solver = "oracle", weight = 2 }, { solver = "copy-input" }]
"""
GRID = [[1, 2, 3], [4, 5, 6]]
MIRRORED = arc_task("m", [([[7, 8]], [[8, 7]]), (GRID, [[3, 2, 1], [6, 5, 4]])])


def upend(problem):
    return problem.query.input[::-1]


def verdicts(run):
    return [[(a.evidence["degrees"], a.verdict) for a in result.attempts] for _, result in run.records()]


def test_three_calls_on_the_papers_turns_each_turned_back(cli):
    causalarc.save([MIRRORED], "t.jsonl")
    replies = {"[[1,2,3],[4,5,6]]": "no idea", "[[4,1],[5,2],[6,3]]": "[[6,3],[5,2],[4,1]]"}
    # The right answer to the task as given is a wrong one to the turned task.
    replies["[[3,6],[2,5],[1,4]]"] = "[[3,2,1],[6,5,4]]"
    with StubServer(lambda request: replies[re.findall(r"\[\[.*?\]\]", "".join(request.prompt.split()))[-1]]) as server:
        command = ("evaluate", "t.jsonl", "--model", "m", "--base-url", server.url, "--augarc", "--price", "1,1")
        assert cli(*command, "--dry-run", "--json").json["requests"] == 3
        summary = cli(*command, "-o", "run", "--json").json
        assert cli(*command, "-o", "run", "--json").json == summary
        assert len(server.requests) == 3
        cli(*command, "--attempts", 2, "-o", "other").refused("makes 3 attempts")
        cli(*command, "--checked", "-o", "other").refused("--checked")
    assert verdicts(Run("run")) == [[(0, "unreadable"), (90, "correct"), (270, "wrong")]]
    assert (summary["correct"], summary["attempts"], summary["augarc"]["problems"]["increase"]) == (1, 3, None)
    assert summary["cost"] == pytest.approx(3 * 110 / 1e6)


def test_pictures_are_turned(cli):
    causalarc.save([MIRRORED], "t.jsonl")
    with StubServer() as server:
        cli("evaluate", "t.jsonl", "--model", "m", "--base-url", server.url, "--augarc", "--images", "-o", "run")
    urls = [re.findall(r"base64,([\w+/=]+)", str(request.body))[-1] for request in server.requests]
    plain, right, left = (Image.open(io.BytesIO(base64.b64decode(url))).convert("RGB") for url in urls)
    assert plain.width > plain.height
    corners = [picture.getpixel((5, 5)) for picture in (plain, right, left)]
    assert corners == [(0x00, 0x74, 0xD9), (0xFF, 0xDC, 0x00), (0x2E, 0xCC, 0x40)]


@pytest.mark.slow
def test_the_known_values_of_a_mirror(data):
    """Turned by a quarter, a mirror from top to bottom is one from left to right."""
    run = causalarc.evaluate(data / "mini_arc" / "MiniARC", upend, augarc=True)
    found = run.summary["augarc"]
    assert [found["by_degrees"][degrees]["correct"] for degrees in ("0", "90", "270")] == [3, 4, 4]


@pytest.mark.parametrize(("solver", "suite"), [("oracle", "standard"), ("ideal", "ladder")])
def test_solvers_that_run_the_world_are_right_at_every_turn(solver, suite):
    tasks = causalarc.generate(suite, n=2)
    run = causalarc.evaluate([tasks[0], list(Augmentation().variants(tasks[1]))[3]], solver, augarc=True)
    assert verdicts(run) == [[(0, "correct"), (90, "correct"), (270, "correct")]] * 6
    assert run.manifest.solver.access != "problem"


def test_logic_is_answered_in_the_turned_panels_names():
    [task] = causalarc.generate(worlds="chained-gate", n=1)
    formula = task.world.logic["functions"][0]["formula"]

    def by_the_prompt(problem):
        first, _, last = re.search(r"call them (\w+), (\w+), (\w+)\.", problem.messages[0]["content"]).groups()
        return "output = " + re.sub("top|bottom", lambda name: first if name[0] == "top" else last, formula)

    for solver in (by_the_prompt, "oracle"):
        run = causalarc.evaluate([task], solver, augarc=True, settings=["lr"])
        assert verdicts(run) == [[(0, "correct"), (90, "correct"), (270, "correct")]]


@pytest.mark.slow
def test_programs_are_turned_back(tasks):
    program = "def solve(grid, again=True):\n    return solve(grid[::-1], False) if again else grid\n"
    program += "def height(grid):\n    return len(grid)\ndef cell(grid, y, x):\n    return grid[y][x]\n"
    run = causalarc.evaluate([MIRRORED], lambda _: f"```python\n{program}```", augarc=True, settings=["ps"])
    assert sorted(verdicts(run)[0]) == [(0, "wrong"), (90, "correct"), (270, "correct")]
    assert run.summary["augarc"]["problems"]["old"]["correct"] == 0
    lazy = "```python\ndef transform(grid):\n    return reversed(grid)\n```"  # no grid, so wrong at every turn
    assert causalarc.evaluate([MIRRORED], lambda _: lazy, augarc=True, settings=["ps"]).summary["correct"] == 0
    variant = list(Augmentation(2, "all", 1).variants(tasks[1]))[-1]
    run = causalarc.evaluate([variant], "oracle", augarc=True, settings=["ps"])
    assert verdicts(run) == [[(0, "correct"), (90, "correct"), (270, "correct")]]


def test_programs_for_a_variant_are_tried_on_turned_units(tasks):
    variant = list(Augmentation(1, "all", 1).variants(tasks[1]))[-3]
    plain, turned = (next(Composer(["ps"]).cases([task])) for task in (tasks[1], variant))
    seen = variant.view.seen.grid
    for group, pairs in plain.question.expected.items():
        assert turned.question.expected[group] == [[seen(given), seen(output)] for given, output in pairs] != []


@pytest.mark.slow
def test_an_ensemble_and_a_perceiver_can_be_wrapped(cli, task_file):
    Path("e.toml").write_text(ENSEMBLE)
    summary = cli("evaluate", task_file, "--limit", 2, "--solver", "e.toml", "--augarc", "-o", "e", "--json").json
    assert [scores["accuracy"] for scores in summary["augarc"]["by_degrees"].values()] == [1, 1, 1]
    with StubServer() as server:
        model = ("--model", "m", "--base-url", server.url, "--perceiver", "exact")
        assert cli("evaluate", task_file, "--limit", 2, *model, "--augarc", "-o", "p").status == 0
    assert len({str(request.body) for request in server.requests}) == 2 * 3 * 3
    assert cli("report", "e", "p", "-o", "page.html").status == 0
    assert "its own first attempt" in Path("page.html").read_text()


def test_a_failed_turn_loses_no_other_and_a_ragged_answer_is_only_wrong():
    class Patchy(Solver):
        name = "patchy"

        def solve(self, problem, attempts):
            answers = {1: Solution(error="down"), 4: Solution([Attempt([[1, 2], [3]])], usage={"steps": 2})}
            return answers.get(problem.query.input[0][0], Solution([Attempt(upend(problem))], usage={"steps": 3}))

    [(_, result)] = causalarc.evaluate([MIRRORED], AugArc(Patchy()), attempts=3).records()
    assert (result.error, result.usage, result.verdict) == ("down", {"steps": 5}, "correct")
    assert [attempt.evidence["degrees"] for attempt in result.attempts] == [90, 270]


def test_labels_are_refused(data):
    with pytest.raises(InputError, match="AugARC cannot turn a problem: it asks for a label"):
        causalarc.evaluate(data / "acre", "majority", augarc=True, limit=1)


def test_a_template_that_would_be_false_is_refused(tmp_path, tasks):
    (tmp_path / "lr.txt").write_text("The panels are stacked: {{ parents }}")
    with pytest.raises(InputError, match="does not use `layout`"):
        causalarc.evaluate(tasks, "oracle", augarc=True, settings=["lr"], templates=tmp_path)


def test_the_report_gives_the_gain_and_says_over_what(cli):
    def task(name, k, answer):
        return arc_task(name, [([[k]], [[k]]), ([[k, 0], [0, 0]], answer)])

    tasks = [task(f"down{k}", k, [[0, 0], [k, 0]]) for k in range(1, 6)]
    tasks += [task(f"across{k}", k, [[0, k], [0, 0]]) for k in (1, 2)] + [task("neither", 1, [[9]])]
    turned = causalarc.evaluate(tasks, upend, "turned", augarc=True)
    three, two = (causalarc.evaluate(tasks, upend, f"plain{k}", attempts=k) for k in (3, 2))
    fewer = causalarc.evaluate(tasks[1:], upend, attempts=3)
    assert section([three, two]) is None
    for runs, old in ([two, fewer, turned], "first attempt"), ([two, turned, three], "plain, 3 attempts"):
        found = section(runs)
        assert found.tables[0].columns[0] == old
        assert ("its own first attempt" in found.notes[0]) == (old == "first attempt")
        for row in found.tables[0].rows:  # Llama-2 7B's 5 and 7 are an increase of 40%
            assert [cell.text for cell in row.cells] == ["62.5%", "87.5%", "+40.0", "+25.0"]
