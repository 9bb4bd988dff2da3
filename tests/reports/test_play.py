import json
import re
import shlex
from pathlib import Path

import pytest

import causalarc
from tests.cluster.local import wait_until
from tests.manual import page_of
from tests.reports.chromium import PROGRAM, chromium

in_a_browser = pytest.mark.skipif(PROGRAM is None, reason="Chromium is not installed")
HOSTILE = '</script><img src=x onerror="document.title=1">'


def embedded(page):
    return json.loads(re.search(r'id="data">(.*?)</script>', Path(page).read_text("utf-8"))[1])


def test_the_page_does_not_depend_on_any_answer(cli, tasks):
    causalarc.save(tasks, "real.jsonl")
    records = [task.record() for task in tasks]
    for question in (question for record in records for question in record["test"] + record["questions"]):
        question["output"] = [[7]]
    Path("other.jsonl").write_text("\n".join(map(json.dumps, records)))
    for name in ("real", "other"):
        assert cli("play", f"{name}.jsonl", "--limit", 2, "-o", f"{name}.html").status == 0
    assert Path("real.html").read_bytes() == Path("other.html").read_bytes()
    cli("play", "real.jsonl", "-o", "real.html").refused("already exists")
    cli("play", "real.jsonl", "-o", "real.txt").refused(".html")


def test_an_answer_that_another_problem_shows_is_warned_of(cli):
    a, b, c = ({"input": [[k]], "output": [[k, k]]} for k in (1, 2, 3))
    causalarc.save(
        [causalarc.Task(id="x", train=[a], test=[b]), causalarc.Task(id="y", train=[b], test=[c])], "t.jsonl"
    )
    assert "answers of 1 problems are among another's demos (such as x:ar0:all)" in cli("play", "t.jsonl").err
    assert "Warning" not in cli("play", "t.jsonl", "--limit", 1, "--overwrite").err


def test_a_person_is_shown_every_grid_and_intervention_of_the_prompt(cli, task_file):
    cli("play", task_file, "--limit", 1)
    cli("prompts", task_file, "--limit", 1, "-o", "prompts.jsonl")
    rows = [json.loads(line) for line in Path("prompts.jsonl").read_text().splitlines()]
    for row, problem in zip(rows, embedded("play.html")["problems"], strict=True):
        prompt = row["messages"][-1]["content"]
        grids = [json.loads(text) for text in re.findall(r"\[\[.*?\]\]", prompt, re.DOTALL)]
        assert [figure["grid"] for block in problem["blocks"] for figure in block["figures"]] == grids
        said = [line for block in problem["blocks"] for line in block["lines"] if line.startswith("Intervention:")]
        assert (problem["id"], said) == (row["id"], re.findall(r"^Intervention:.*", prompt, re.MULTILINE))


def test_the_grids_of_a_published_prompt_are_drawn(cli, data):
    source = data / "causalarc" / "prompts" / "cf_reasoning_counting_extension_ordering_prompts.json"
    assert cli("play", source, "--limit", 1).status == 0
    [problem], text = embedded("play.html")["problems"], next(iter(causalarc.load(source))).published.prompt.text
    grids = [json.loads(grid) for grid in re.findall(r"\[\[.*?\]\]", text)]
    assert [figure["grid"] for block in problem["blocks"] for figure in block["figures"]] == grids
    assert [figure["caption"] for figure in problem["blocks"][-2]["figures"]] == ["Input"]
    assert not [line for block in problem["blocks"] for line in block["lines"] if "[[" in line]


class Person:
    """Uses the page by the mouse and the keys."""

    def __init__(self, page):
        self.page = page
        page.call("Emulation.setDeviceMetricsOverride", width=1400, height=1000, deviceScaleFactor=1, mobile=False)
        page.call("Page.setDownloadBehavior", behavior="allow", downloadPath=str(Path.cwd()))

    def drag(self, *points):
        kinds = ["mousePressed", *["mouseMoved"] * (len(points) - 1), "mouseReleased"]
        for kind, (x, y) in zip(kinds, [*points, points[-1]], strict=True):
            self.page.call("Input.dispatchMouseEvent", type=kind, x=x, y=y, button="left", buttons=1, clickCount=1)

    def box(self, selector):
        return self.page.run(f"document.querySelector({selector!r}).getBoundingClientRect().toJSON()")

    def click(self, selector):
        box = self.box(selector)
        self.drag((box["x"] + box["width"] / 2, box["y"] + box["height"] / 2))

    def press(self, *keys):
        for key in keys:
            self.page.call("Input.dispatchKeyEvent", type="keyDown", key=key)

    def paint(self, color, *cells):
        self.click(f"#palette button:nth-child({color + 1})")
        box = self.box("#board")
        side = (box["width"] - 16) / int(self.page.run("columns.value"))
        self.drag(*[(box["x"] + 16 + (x + 0.5) * side, box["y"] + 16 + (y + 0.5) * side) for y, x in cells])

    def resize(self, rows, columns):
        self.page.run(f"rows.value = {rows}; columns.value = {columns}; rows.dispatchEvent(new Event('change'))")

    def draw(self, grid):
        self.resize(len(grid), len(grid[0]))
        for y, row in enumerate(grid):
            for x, color in enumerate(row):
                if color:
                    self.paint(color, (y, x))

    def download(self):
        self.click("#download")
        wait_until(Path("replies.jsonl").exists, 30)
        return [json.loads(line) for line in Path("replies.jsonl").read_text("utf-8").splitlines()]


@in_a_browser
@pytest.mark.slow
def test_painted_answers_are_scored_per_rung_as_the_manual_shows(cli):
    manual = page_of("people")
    generate, play, score = (shlex.split(line) for line in re.findall(r"^causalarc (.*)", manual, re.MULTILINE))
    assert cli(*generate).status == cli(*play).status == 0
    task = next(iter(causalarc.load("tasks.jsonl")))
    with chromium() as page:
        person = Person(page)
        page.open(Path("play.html"))
        person.draw(task.test[0].output)
        person.click("#next")
        person.draw(task.questions[0].output)
        page.open(Path("play.html"))  # the work outlives the tab
        person.click("#next")
        person.click("#copy-factual")
        assert "3 of 24 answered" in page.run("document.body.innerText")
        assert task.world.name not in page.run("document.body.innerText + document.title")
        assert json.loads(person.download()[2]["reply"]) == task.questions[1].factual.output
        assert not page.heard("Runtime.exceptionThrown") + page.heard("Log.entryAdded")
        assert all(sent["request"]["url"].startswith("file:") for sent in page.heard("Network.requestWillBeSent"))
    scores = cli(*score, "--json").json
    assert [(rung["correct"], rung["n"]) for rung in scores["by_rung"].values()] == [(1, 8), (1, 8), (0, 8)]


@in_a_browser
@pytest.mark.slow
def test_a_page_that_is_open_twice_loses_no_work(cli, task_file):
    cli("play", task_file, "--limit", 1)
    with chromium() as older:
        older.open(Path("play.html"))
        newer = older.new_tab()
        newer.open(Path("play.html"))
        Person(newer).draw([[4]])
        wait_until(lambda: "1 of 3 answered" in older.run("document.body.innerText"), 20)
        newer.call("Page.close")
        assert [row["reply"] for row in Person(older).download()] == ["[[4]]"]


@in_a_browser
@pytest.mark.slow
def test_dragging_filling_keys_undo_and_typing(cli, tasks):
    record = tasks[2].record() | {"id": HOSTILE}
    record["interventional"][0]["do"]["description"] = HOSTILE
    Path("tasks.jsonl").write_text(json.dumps(record))
    cli("play", "tasks.jsonl", "--setting", "ar", "--setting", "lr")
    with chromium() as page:
        person = Person(page)
        page.open(Path("play.html"))
        assert HOSTILE in page.run("document.body.innerText")
        person.resize(3, 4)
        person.paint(2, (0, 1), (2, 1))
        person.click("#fill")
        person.paint(3, (0, 3))
        person.click("#fill")
        person.paint(9, (1, 2), (1, 3))
        person.click("#undo")
        page.run("board.focus()")
        person.press("ArrowDown", "ArrowDown", "8")
        person.click("#next")
        person.click("#text")
        page.call("Input.insertText", text="f = A and B")
        rows = person.download()
        assert page.run("document.images.length") == 0
    assert [row["reply"] for row in rows] == ["[[0,2,3,3],[8,2,3,3],[0,2,3,3]]", "f = A and B"]
    assert rows[0]["id"] == f"{HOSTILE}:ar0:all"
