"""The report's page, in each browser."""

import base64
import gzip
import json
import re
import shutil
from pathlib import Path

import pytest

import causalarc
from causalarc.reports.browser import browser_packs
from tests.evaluators.support import problem, read_rows, write_rows, write_run
from tests.perception.support import acre_task, logo_task, mirror_tasks
from tests.reports.browsers import NARROW
from tests.stub_server import StubServer

STORED = Path(__file__).parents[1] / "stored" / "0.1.0"
TRAP = "</script><img src=x onerror='window.sprung=1'><script>window.sprung=1</script>"
DOT = "data:image/gif;base64,R0lGODlhAQABAAAAACH5BAEKAAEALAAAAAABAAEAAAICTAEAOw=="


def unpacked(runs, name):
    return json.loads(gzip.decompress(base64.b64decode(browser_packs(runs)[name])))


def reported(folder, *runs):
    causalarc.report(list(runs), folder / "report.html")
    return folder / "report.html"


def counted(page):
    return page.text("#count").split()[-1]


def attempted(**attempt):
    return {"attempts": [{"verdict": "wrong", **attempt}]}


@pytest.fixture(scope="module")
def three_runs(tmp_path_factory):
    """The third was asked other problems: the last ten of the first two, in another order, and one of its own."""

    def many(right, places=range(150)):
        return [problem(k, "L1", right(k), theme=("even", "odd")[k % 2]) for k in places]

    parts = [{"type": "image_url", "image_url": {"url": url}} for url in (DOT, "http://127.0.0.1:9/x.png")]
    code = attempted(value="def transform(g): ...", evidence={"fit": "3 of 3"}, findings={TRAP: 7})
    miss = attempted(value=[[1, 0], [0, 4]], reply=TRAP, findings={"slip": "colour"})
    chance = attempted(value={"wet": 0.25, "worlds": [[[2]], [[3]]]}, findings={"distance": 0.125})
    odd = [
        problem("miss", "L3", False, miss, expected=[[1, 2], [3, 4]], theme=TRAP, note=TRAP),
        problem("code", None, False, code, form="program", messages=[{"role": "user", "content": parts}]),
        problem("new", "L2", False, chance, form="chance", expected=0.375, answer="0.375", level=4),
    ]
    folder = tmp_path_factory.mktemp("three")
    third = [problem("own", "L1", True), *many(lambda k: True, range(149, 139, -1))]
    return reported(
        folder,
        write_run(folder / "a", many(lambda k: k != 141) + odd, TRAP),
        write_run(folder / "b", many(lambda k: k < 100) + odd, "second"),
        write_run(folder / "c", third, "third", digest="other"),
    )


def test_filters_take_any_label_of_a_problem_or_a_result(page, three_runs):
    page.open(three_runs)
    assert "prompt 0" in page.wait_for_problem("0:ar0:all")
    assert page.run("document.images[0].naturalWidth") > 0
    assert (counted(page), len(page.each("#list button"))) == ("154", 20)
    page.click("#next-page", "#next")
    page.wait_for_problem("21:ar0:all")
    page.choose("verdict", "wrong")
    assert counted(page) == "53"
    page.choose("right in", "no run")
    assert counted(page) == "3"
    page.choose("slip", "colour")
    page.wait_for_problem("miss:cr0:all")
    page.choose("level", "4")
    assert page.text("#count") == "No problem matches"
    page.choose("slip", "any")
    page.wait_for_problem("new:ir0:all")


def test_the_open_problem_shows_every_run_and_outlives_a_switch_or_a_reload(page, three_runs):
    page.open(three_runs)
    page.wait_for_problem("0:ar0:all")
    assert "Not among the problems of third" in page.text("#detail")
    page.choose("verdict", "wrong")
    page.choose("theme", "odd")
    page.choose("id", "143")
    page.wait_for_problem("143:ar0:all")
    for run, position in [("second", "1 of 1"), ("third", "Outside these filters")]:
        page.choose("run", run)
        assert (page.text("#detail h3"), page.text("#position")) == ("143:ar0:all", position)
    page.wait_for(lambda: "third" in page.driver.current_url)
    page.click("nav a")
    page.driver.refresh()
    assert "prompt 143" in page.wait_for_problem("143:ar0:all")
    assert page.each(".answer .verdict") == ["correct", "wrong", "correct"]
    assert page.grids(".answer") == [[[1]], [[0]], [[1]]]
    chosen = dict(page.each("#filters [name]", "[element.name, element.value]"))
    assert [chosen[name] for name in ("id", "run", "verdict", "theme")] == ["143", "third", "wrong", "odd"]


def test_one_id_for_two_questions_is_two_problems(tmp_path):
    questions = {"a": [[1]], "b": [[2]], "c": [[1]]}
    runs = [write_run(tmp_path / k, [problem(0, "L1", True, input=v)], k, digest=k) for k, v in questions.items()]
    index = unpacked(runs, "index")
    assert index["names"] == ["0:ar0:all", "0:ar0:all (2)"]
    assert [run["problems"] for run in index["runs"]] == [[0], [1], [0]]


def test_any_kind_of_answer_is_shown_and_foreign_text_stays_text(page, three_runs):
    page.open(three_runs)
    page.wait_for_problem("0:ar0:all")
    page.choose("theme", TRAP)
    view = page.wait_for_problem("miss:cr0:all")
    assert f"Reply{TRAP}" in view
    assert "2 cells wrong" in view
    crosses = page.each(".crosses path", "element.getAttribute('d')")[0]
    assert [cross.split("l")[0] for cross in crosses.split("M")[1:]] == ["1.25 0.25", "0.25 1.25"]
    page.choose("theme", "any")
    page.choose("id", "CODE")
    view = page.wait_for_problem("code:ps0:all")
    assert all(text in view for text in ("def transform(g)", "3 of 3", f"{TRAP}7"))
    assert page.each("#detail img", "element.src") == [DOT]
    page.choose("id", "new")
    page.wait_for_problem("new:ir0:all")
    seen = " ".join(page.find("#detail").text.split())
    assert all(text in seen for text in ("Right answer 0.375", "wet 0.25", "distance 0.125", "prompt new"))
    assert page.grids(".answer:first-child") == [[[2]], [[3]]]
    assert page.run("window.sprung") is None


def stored_questions():
    """Each question of the stored tasks at L2 and L3, by the id of its problem."""
    tasks = causalarc.load(STORED / "tasks.jsonl")
    return {f"{t.id}:{'cr' if q.rung == 'L3' else 'ir'}0:all": q for t in tasks for q in t.questions}


def test_a_question_is_shown_as_it_happened(page, tmp_path):
    fresh = causalarc.evaluate(STORED / "tasks.jsonl", "copy-input", images=True)
    for run in (fresh, causalarc.Run(STORED / "run")):
        page.open(reported(tmp_path, run))
        page.wait_for(lambda: page.text("#detail h3"))
        answers = {asked.id: [a.value for a in result.attempts if a.value] for asked, result in run.records()}
        for name, question in stored_questions().items():
            page.choose("id", name)
            page.wait_for_problem(name)
            factual = [question.factual.input, question.factual.output] if question.rung == "L3" else []
            assert page.grids(".factual") == factual
            assert page.text(".intervention") == question.do.description
            assert page.grids(".asked") == [question.input, question.output]
            assert page.grids(".answer") == answers[name]
        page.click(".prompt summary")
        page.wait_for(lambda: page.each(".prompt img") or page.grids(".prompt")[-1:] == [question.input])  # noqa: B023
        (tmp_path / "report.html").unlink()


def test_what_an_old_run_holds_only_in_its_own_wording_is_left_to_the_prompt(page, tmp_path):
    shutil.copytree(STORED / "run", tmp_path / "run")
    rows = read_rows(tmp_path / "run" / "problems.jsonl")
    for message in (message for row in rows for message in row["messages"]):
        message["content"] = message["content"].replace("Question, a new case", "Now")
    write_rows(tmp_path / "run" / "problems.jsonl", rows)
    name, question = list(stored_questions().items())[1]
    page.open(reported(tmp_path, tmp_path / "run"))
    page.wait_for_problem(rows[0]["id"])
    page.choose("id", name)
    assert page.wait_for_problem(name).count("only in its prompt") == 2
    assert page.grids(".factual") == [question.factual.output]
    assert page.grids(".prompt [open]")[-3:] == [question.factual.input, question.factual.output, question.input]
    assert question.do.description in page.find(".prompt").text


def test_the_page_can_be_used_at_400_pixels(page, tmp_path):
    runs = [causalarc.evaluate(STORED / "tasks.jsonl", solver) for solver in ("oracle", "nearest-demo")]
    page.open(reported(tmp_path, *runs), NARROW)
    page.wait_for(lambda: page.text("#detail h3"))
    page.run("document.querySelectorAll('details').forEach((details) => (details.open = true))")
    assert page.run("document.documentElement.scrollWidth") <= NARROW[0]
    assert page.run("ladder.width / ladder.naturalWidth") > 0.9  # so its letters keep their size
    page.run("arguments[0].scrollIntoView({block: 'center'})", table := page.find("#table-accuracy .scroll"))
    assert page.in_view("#table-accuracy th.L3")
    page.run("arguments[0].scrollLeft = 1000", table)
    assert page.in_view("#table-accuracy tbody th")
    page.click("#list button:nth-child(3)")
    page.wait_for(lambda: page.in_view("#detail h3", ".factual", ".asked", "#next"))
    page.click("#to-list")
    assert page.in_view("#list button:first-child")


def test_each_image_stands_beside_its_description(page, tmp_path):
    tasks = [acre_task(), logo_task(), *causalarc.load(mirror_tasks(1, tmp_path / "tasks.jsonl"))]
    with StubServer(lambda request: f"Reply {len(server.requests)} {TRAP}\nAnswer: on") as server:
        model = causalarc.Endpoint("w", server.url)
        run = causalarc.evaluate(tasks, model, tmp_path / "run", perceiver=model)
    first = next(run.problems()).id
    page.open(reported(tmp_path, run))
    page.wait_for_problem(first)
    for asked, result in run.records():
        page.wait_for_problem(asked.id)
        urls = [part["image_url"]["url"] for part in run.messages(asked)[0]["content"] if "image_url" in part]
        texts = [description["text"] for description in result.evidence["descriptions"]]
        seen = page.each(".seen", "[element.firstChild.src, element.lastChild.textContent]")
        assert seen == [list(pair) for pair in zip(urls, texts, strict=True)]
        assert len(set(texts)) == len(urls) >= 3
        page.run("Promise.all([...document.querySelectorAll('.seen img')].map((image) => image.decode()))")
        page.click("#next")
    assert page.run("window.sprung") is None

    for name in ("run/images.zip", "report.html"):
        (tmp_path / name).unlink()
    page.open(reported(tmp_path, tmp_path / "run"))
    assert re.search(r"Not in this page: images.zip/\w+.png in the run's folder.Reply 1 ", page.wait_for_problem(first))
