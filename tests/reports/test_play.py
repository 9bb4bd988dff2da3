import json
import re
import shlex
import shutil
from pathlib import Path

import pytest

import causalarc
from tests.manual import page_of
from tests.perception.support import acre_task
from tests.reports.browsers import NARROW, WIDE

STORED = Path(__file__).parents[1] / "stored" / "0.1.0"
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
    assert problem["question"] == len(problem["blocks"]) - 2


class Person:
    """Uses the page by the mouse, a finger and the keys."""

    def __init__(self, page, path="play.html", size=WIDE):
        self.page = page
        page.open(path, size)

    def _act(self, source, actions):
        self.page.driver.execute("actions", {"actions": [source | {"actions": actions}]})

    def drag(self, *cells, by="mouse"):
        """Through these (row, column) cells. The numbers of the rows are in column -1."""
        box, columns = self.page.box("#board"), self.page.run("Number(columns.value)")
        side = box["width"] / (columns + 1)
        first, *moves = (
            {"type": "pointerMove", "x": round(box["x"] + (x + 1.5) * side), "y": round(box["y"] + (y + 1.5) * side)}
            for y, x in cells
        )
        down, up = ({"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp"))
        self._act({"type": "pointer", "id": by, "parameters": {"pointerType": by}}, [first, down, *moves, up])

    def press(self, *chords):
        """Each as "7", "TAB" or "CONTROL+z"."""
        from selenium.webdriver import Keys

        keys = [[getattr(Keys, name, name) for name in chord.split("+")] for chord in chords]
        actions = [{"type": kind, "value": key} for chord in keys for kind in ("keyDown", "keyUp") for key in chord]
        self._act({"type": "key", "id": "keys"}, actions)

    def paint(self, color, *cells):
        self.page.click(f"#palette label:nth-child({color + 1}) input")
        self.drag(*cells)

    def resize(self, rows, columns):
        self.page.click("#rows")
        self.press("CONTROL+a", *str(rows), "TAB", "CONTROL+a", *str(columns), "TAB")

    def type_grid(self, grid):
        """Only the cells that are not black, by the keyboard."""
        self.resize(len(grid), len(grid[0]))
        self.page.run("board.focus()")
        keys, row, column = [], 0, 0
        for y, x in ((y, x) for y, cells in enumerate(grid) for x, color in enumerate(cells) if color):
            keys += ["DOWN"] * (y - row) + ["RIGHT"] * (x - column) + ["LEFT"] * (column - x) + [str(grid[y][x])]
            row, column = y, x
        self.press(*keys)

    @property
    def grid(self):
        return self.page.grids("#board")[0]

    @property
    def answered(self):
        return int(self.page.text("#progress").split()[0])

    @property
    def focus(self):
        return self.page.run("document.activeElement.id")

    def download(self):
        self.page.click("#download")
        file = self.page.downloads / "replies.jsonl"
        self.page.wait_for(lambda: list(self.page.downloads.iterdir()) == [file] and file.stat().st_size)
        shutil.move(file, "replies.jsonl")
        return [json.loads(line) for line in Path("replies.jsonl").read_text("utf-8").splitlines()]


@pytest.fixture
def page(page):
    """Chromium gives all local files one storage, so each test clears what it left."""
    yield page
    page.run("(document.onvisibilitychange = null, localStorage.clear())")


@pytest.fixture
def tiny(cli):
    """A page of two problems, whose inputs are 2 by 3."""
    pair = {"input": [[1, 0, 0], [0, 0, 2]], "output": [[3]]}
    tasks = [causalarc.Task(id=name, train=[pair], test=[pair]) for name in "ab"]
    causalarc.save(tasks, "tasks.jsonl")
    cli("play", "tasks.jsonl")


def test_answers_are_scored_per_rung_as_the_manual_shows(cli, page):
    manual = page_of("people")
    generate, play, score = (shlex.split(line) for line in re.findall(r"^causalarc (.*)", manual, re.MULTILINE))
    assert cli(*generate).status == cli(*play).status == 0
    task = next(iter(causalarc.load("tasks.jsonl")))
    person = Person(page)
    person.type_grid(task.test[0].output)
    page.click("#next")
    person.type_grid(task.questions[0].output)
    page.open("play.html")  # the work outlives the tab
    page.click("#next", "#copy-factual")
    assert page.text("#progress") == "3 of 24 answered."
    assert task.world.name not in page.run("document.body.innerText + document.title")
    assert json.loads(person.download()[2]["reply"]) == task.questions[1].factual.output
    scores = cli(*score, "--json").json
    assert [(rung["correct"], rung["n"]) for rung in scores["by_rung"].values()] == [(1, 8), (1, 8), (0, 8)]


def test_dragging_filling_undo_and_typing(cli, tasks, page):
    record = tasks[2].record() | {"id": HOSTILE}
    record["interventional"][0]["do"]["description"] = HOSTILE
    Path("tasks.jsonl").write_text(json.dumps(record))
    cli("play", "tasks.jsonl", "--setting", "ar", "--setting", "lr")
    person = Person(page)
    assert HOSTILE in page.text("#demos")
    person.resize(3, 4)
    person.paint(2, (-1, 1), (2, 1))
    page.click("#fill")
    person.paint(3, (0, 3))
    page.click("#fill")
    person.paint(9, (1, 2), (1, 3))
    page.click("#undo", "#next", "#text")
    person.press(*"f = n and p")
    rows = person.download()
    assert page.run("document.images.length") == 0
    assert [row["reply"] for row in rows] == ["[[0,2,3,3],[0,2,3,3],[0,2,3,3]]", "f = n and p"]
    assert rows[0]["id"] == f"{HOSTILE}:ar0:all"


def test_no_work_is_lost_by_resizing_or_moving_on(tiny, page):
    person = Person(page)
    person.paint(4, (1, 0), (1, 2))
    person.resize(1, 1)
    assert person.grid == [[0]]
    person.paint(5, (0, 0))
    page.driver.refresh()
    person.resize(2, 4)
    assert person.grid == [[5, 0, 0, 0], [4, 4, 4, 0]]
    page.click("#rows")
    person.press("CONTROL+a", "BACKSPACE", "TAB")
    page.click("#clear", "#next", "#copy-input", "#previous")
    person.press("CONTROL+z")
    assert person.grid == [[5, 0, 0, 0], [4, 4, 4, 0]]
    person.press("CONTROL+SHIFT+z")
    assert person.grid == [[0] * 4] * 2
    person.press("n", "CONTROL+z")
    assert (person.grid, person.answered) == ([[0] * 3] * 2, 1)


def test_only_painting_answers(tiny, page):
    person = Person(page, size=NARROW)
    person.drag((0, -1))
    person.drag((-1, 1))
    person.press("7")  # after a click, a digit chooses a colour
    person.resize(3, 3)
    page.run("board.focus()")
    person.press("DOWN", "TAB", "8")  # and so it does once the grid has lost the focus
    person.drag((2, 1), (1, 1), (0, 1), by="touch")
    assert (person.grid, person.answered) == ([[0] * 3] * 3, 0)
    person.drag((1, 2), by="touch")
    assert (person.grid, person.answered) == ([[0, 0, 0], [0, 0, 8], [0, 0, 0]], 1)
    page.run("drag.click()")  # it is shown only on a touch screen
    person.drag((2, 0), (1, 0), (0, 0), by="touch")
    assert person.grid == [[8, 0, 0], [8, 0, 8], [8, 0, 0]]


def test_the_answer_and_next_are_one_key_apart(tiny, page):
    person = Person(page)
    person.press("TAB")
    assert (person.focus, len(page.each("#cursor"))) == ("board", 1)
    person.press("6", "RIGHT", "DOWN", "DOWN", "SPACE", "TAB")
    assert (person.grid, person.focus, page.each("#cursor")) == ([[6, 0, 0], [0, 6, 0]], "next", [])
    person.press("ENTER", "ENTER")
    assert (page.run("place.value"), person.focus) == ("Problem 2 of 2", "next")
    person.press("SHIFT+TAB", "9", "p")
    assert (page.run("place.value"), person.focus, person.answered) == ("Problem 1 of 2 ✓", "board", 2)


@pytest.mark.parametrize("size", [WIDE, (1280, 650), NARROW], ids=str)
def test_the_question_the_answer_and_next_are_seen_together(cli, page, size):
    cli("play", STORED / "tasks.jsonl", "--limit", 1)
    task = next(iter(causalarc.load(STORED / "tasks.jsonl")))
    second, third = task.questions
    Person(page, size=size)
    for grids in ([task.test[0].input], [second.input], [third.factual.input, third.factual.output, third.input]):
        assert page.grids("#question") == grids
        assert page.in_view("#question .card", "#board", "#palette label", "#next")
        assert page.run("document.documentElement.scrollWidth") == size[0]
        page.click("#next")
    assert third.do.description in page.text("#question")
    if size == NARROW:
        page.click("#show-demos")
    assert page.in_view("#demos > p:first-child", "#next")


def test_a_label_is_chosen_beside_its_picture(cli, page):
    causalarc.save([acre_task()], "tasks.jsonl")
    cli("play", "tasks.jsonl", "--images")
    person = Person(page, size=NARROW)
    assert (len(page.each("#question img")), len(page.each("#demos img"))) == (1, 2)
    assert page.in_view("#question img", "#choices button", "#next")
    person.press("TAB", "TAB", "ENTER")
    assert [row["reply"] for row in person.download()] == ["Answer: on"]


def test_a_page_that_is_open_twice_loses_no_work(tiny, page):
    person, older = Person(page), page.driver.current_window_handle
    page.driver.switch_to.new_window()
    Person(page).paint(4, (0, 1))
    page.driver.close()
    page.driver.switch_to.window(older)
    page.wait_for(lambda: person.answered == 1)
    assert [row["reply"] for row in person.download()] == ["[[0,4,0],[0,0,0]]"]


def test_work_that_a_browser_kept_for_the_first_release_opens(cli, page):
    cli("play", STORED / "tasks.jsonl")
    person = Person(page)
    kept = json.dumps({"place": 1, "answers": {"1": [[1, 2], [3, 4]]}, "seconds": {"0": 2.5, "1": 600}})
    page.run("document.onvisibilitychange = null")
    page.run("localStorage.setItem(...arguments)", "causalarc-play/1:6a25f177af491290", kept)
    page.driver.refresh()
    person.resize(2, 3)
    [row] = person.download()
    assert (row["id"], row["reply"]) == ("drift-0-badc5860:ir0:all", "[[1,2,0],[3,4,0]]")
    assert row["seconds"] >= 600
