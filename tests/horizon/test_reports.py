"""Horizons and swept options in reports. The solvers are planted, and their scores are no model's."""

import re
from pathlib import Path

import pytest

import causalarc
from causalarc.prompts.cases import Composer
from tests.stub_server import StubServer, completion


@pytest.fixture(scope="module")
def swept():
    return causalarc.generate("circuit", n=12, options={"level": [4, 1, 2]})


@pytest.mark.slow
def test_a_crossing_is_a_number_and_one_outside_the_levels_is_a_bound(cli, swept):
    for solver in ("limited-100", "ideal", "copy-input"):
        causalarc.evaluate(swept, solver, solver)
    shown = cli("report", "limited-100", "ideal", "copy-input", "--only", "horizon").out
    assert re.search(r"limited-100 †( +[23]\.\d n=12 \[[12]\.\d, (4\.0|>4)\]){3}", shown)
    assert re.search(r"ideal †(.*above 4){3}", shown)
    assert re.search(r"copy-input(.*below 1){3}", shown)
    assert re.search(r"limited-100 † +█ █   ▁", shown)  # level 3 was not asked
    assert "Nothing is extrapolated" in shown
    assert "reference solver, not a model" in shown


def test_replies_that_were_cut_off_stand_beside_the_horizon(cli, swept):
    cases = {case.problem.messages[-1]["content"]: case for case in Composer(["cr"]).cases(swept)}

    def script(request):
        case = cases[request.prompt]
        return case.question.answer if case.tags["level"] < 4 else completion("Let me see", "length")

    with StubServer(script) as server:
        run = causalarc.evaluate(swept, causalarc.Endpoint("planted", server.url), "run", settings=["cr"])
    shown = cli("report", "run", "--only", "horizon").out
    assert re.search(r"planted +above 2 n=8.* 4 cut off", shown)
    assert re.search(r"planted, if cut off is wrong +[23]\.\d", shown)
    assert "reference solver" not in shown
    assert b"4 cut off" in causalarc.report([run]).render(".svg")


@pytest.mark.slow
def test_the_chart_leads_only_where_levels_vary(cli, swept):
    causalarc.evaluate(swept, "limited-100", "swept")
    assert cli("report", "swept", "-o", "page.html", "-o", "chart.svg", "-o", "chart.pdf").status == 0
    page = Path("page.html").read_text("utf-8")
    assert page.index('id="horizon"') < page.index('id="ladder"')
    assert "reference solver, not a model" in Path("chart.svg").read_text("utf-8")
    assert "horizon" not in causalarc.report([causalarc.evaluate(swept[::3], "ideal")]).names


@pytest.mark.parametrize(
    ("option", "values"), [("size", [10, 4, 9]), ("difficulty", [0.5, 0.0, 0.25]), ("interventional", [10, 2])]
)
def test_a_swept_option_is_typed_and_in_numeric_order(cli, option, values):
    tasks = causalarc.generate(worlds="two-panel-gate", n=2 * len(values), options={option: values})
    run = causalarc.evaluate(tasks, "oracle", "run", settings=["ar"])
    ordered = sorted(values)
    assert repr([row[option] for row in run.table()]) == repr(sorted(2 * values))
    assert list(run.summary[f"by_{option}"]) == list(map(str, ordered))
    shown = cli("report", "run").out
    assert re.findall(r"^([\d.]+) +100\.0% 2/2", shown, re.MULTILINE) == list(map(str, ordered))
