import asyncio
import json
import re

import pytest

import causalarc
from causalarc import Endpoint
from causalarc.tasks.labelled import LabelTask
from tests.extras import needs
from tests.manual import page_of
from tests.sandbox.support import needs_sandbox
from tests.stub_server import StubServer

HOSTILE = "<script>alert(1)</script>"


def test_a_task_draws_every_grid_and_keeps_foreign_text_as_text():
    pair = {"input": [[1, 2]], "output": [[3], [4], [5]]}
    html = causalarc.Task(id=HOSTILE, train=[pair, pair], test=[pair])._repr_html_()
    assert re.findall(r'aria-label="(.*?) grid"', html) == ["1 by 2", "3 by 1"] * 3
    assert "&lt;script&gt;" in html
    assert not re.search("<script|<html|<body", html)


def test_a_label_task_draws_its_scenes():
    scene = {"things": ["red metal cube"], "label": "on"}
    html = LabelTask(id="blickets", kind="acre", train=[scene], test=[scene])._repr_html_()
    assert "blickets" in html
    assert html.count("<figure") == 2


def test_a_world_draws_its_units_and_after_do_their_counterfactuals():
    world = causalarc.world("drift")
    plain, changed = world._repr_html_(), world.do(first_lamp=1, second_lamp=2)._repr_html_()
    grids = [re.findall(r'<svg class="grid".*?</svg>', html) for html in (plain, changed)]
    assert (len(grids[0]), len(grids[1])) == (4, 8)
    assert grids[1][:2] + grids[1][4:6] == grids[0]
    assert grids[1][2] != grids[1][0]
    assert "Causal graph" in plain


@pytest.fixture(scope="module")
def run(tasks):
    right = {str(task.test[0].input): task.test[0].output for task in tasks[:2]}
    return causalarc.evaluate(
        tasks[:4], lambda problem: right.get(str(problem.query.input)) if problem.rung == "L1" else [[0]]
    )


def test_a_run_draws_its_scores(run):
    assert re.search(r"50\.0%\s*<small>2/4", run._repr_html_())


def test_a_run_is_a_table_of_plain_records(run, tasks):
    table = run.table()
    assert json.loads(json.dumps(table)) == table
    assert len({tuple(row) for row in table}) == 1
    assert [(row["task_id"], row["rung"]) for row in table if row["correct"]] == [(task.id, "L1") for task in tasks[:2]]
    assert table[0]["prediction"] == table[0]["expected"] == tasks[0].test[0].output
    assert (table[1]["verdict"], table[1]["prediction"], table[1]["theme"]) == ("wrong", [[0]], "counting")


@pytest.mark.slow
@needs("pandas")
def test_pandas_finds_the_summary_s_figures(run):
    import pandas as pd

    frame = pd.DataFrame(run.table())
    assert frame.groupby("rung")["correct"].mean().to_dict() == {"L1": 0.5, "L2": 0, "L3": 0}
    assert frame["correct"].sum() == run.summary["correct"]


@pytest.mark.slow
@needs_sandbox
def test_a_model_and_the_sandbox_work_inside_a_running_event_loop():
    tasks = causalarc.generate(worlds="count-corners", n=2, options={"size": 3})

    async def cell(url):
        return causalarc.evaluate(tasks, Endpoint("stub", base_url=url), settings=["ps"], workers=2)

    with StubServer(lambda request: "def transform(grid): return grid") as server:
        summary = asyncio.run(cell(server.url)).summary
    assert (summary["programs"]["outcomes"], summary["sandbox"]["confined"]) == ({"wrong": 2}, True)


@pytest.mark.slow
@needs("nbclient", "ipykernel", "pandas")
def test_the_manual_s_cells_run_in_a_real_kernel(tmp_path):
    from jupyter_client.manager import AsyncKernelManager
    from nbclient import NotebookClient
    from nbformat.v4 import new_code_cell, new_notebook

    page = page_of("integrations").partition("## Notebooks")[2]
    with StubServer() as server:
        cells = re.findall(r"```python\n(.*?)```", page.replace("http://127.0.0.1:8000/v1", server.url), re.DOTALL)
        notebook = new_notebook(cells=list(map(new_code_cell, cells)))
        client = NotebookClient(notebook, km=AsyncKernelManager(ip="127.0.0.1"), timeout=600, startup_timeout=600)
        client.execute(cwd=str(tmp_path), cleanup_kc=True)
    drawn = [cell.outputs[-1].data["text/html"] for cell in notebook.cells]
    assert ['class="causalarc"' in html for html in drawn] == [True, True, True, False]
    assert "<th>L3</th>" in drawn[3]
    assert len(server.requests) == 12
