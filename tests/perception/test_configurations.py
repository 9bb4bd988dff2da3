"""`causalarc perception`, with scripted models whose scores are known."""

import base64
import csv
import gzip
import json
import re
from pathlib import Path

import pytest

from causalarc import Run
from causalarc.methods.perception.report import section
from causalarc.reports import browser
from causalarc.reports.browser import browser_packs
from tests.perception.support import (
    is_perception,
    mirror_tasks,
    pngs_in,
    read_grid,
    words_in,
)
from tests.stub_server import failure

TRAP = "</script><img src=x onerror='window.sprung=1'>"


def script(request):
    """Of the questions 1 to 5, W reads 1 at a glance, and 2 when it describes; G reads 3 and 4. All reason well."""
    text, [row] = words_in(request.prompt), read_grid(pngs_in(request.prompt)[-1])
    if told := re.findall(r"I see \[(\d)|\((\d)\), a dot", text):
        return f"[[0,{max(told[-1])}]]"
    keenness = {"w": (1, 2), "g": (4, 3)}[request.body["model"]][is_perception(request)]
    first = row[0] if row[0] <= keenness else 9
    return f"I see [{first}, 0]" if is_perception(request) else f"[[0,{first}]]"


@pytest.fixture
def perception(cli, server):
    mirror_tasks(5)
    server.script = script
    return lambda *more: cli("perception", "tasks.jsonl", "--weak", "w", "--base-url", server.url, "-o", "runs", *more)


@pytest.mark.slow
def test_the_four_configurations_and_their_differences(perception, server, cli):
    plans = perception("--strong", "g", "--exact", "--dry-run", "--json").json
    assert {name: plan["requests"] for name, plan in plans.items()} == {"a": 5, "b": 14, "c": 14, "d": 5, "exact": 5}
    done = perception("--strong", "g", "--exact", "--json")
    assert len(server.requests) == 43
    scores = {name: summary["correct"] for name, summary in done.json["configurations"].items()}
    assert (done.status, scores) == (0, {"a": 1, "b": 2, "c": 3, "d": 4, "exact": 5})
    gains = {(pair["to"], pair["from"]): pair for pair in done.json["differences"]}
    assert len(gains) == 6
    assert all(pair["difference"] == pytest.approx((scores[a] - scores[b]) / 5) for (a, b), pair in gains.items())
    # Bonett and Price by hand, for 1 gained and 0 lost of 5: 1/7 +- 1.96 * sqrt((3/7 - 1/49) / 7).
    assert gains["b", "a"]["interval"] == pytest.approx([-0.3304, 0.6161], abs=1e-4)

    shown = " ".join(perception("--strong", "g", "--exact").out.split())
    assert len(server.requests) == 43
    assert "(a) (b) (b) - (a) (c) (d) exact ¶" in shown
    assert "tasks.jsonl 20.0% 1/5 40.0% 2/5 +20.0 n=5 60.0% 3/5 80.0% 4/5 100.0% 5/5" in shown
    assert "[-33.0, +61.6]" in shown
    assert "W is w, and G is g." in shown
    assert "best shortcut 0.0%" in shown

    runs = [Run(f"runs/{name}") for name in ("d", "exact", "c", "a", "b")]
    [row] = section(runs).tables[0].rows
    assert [cell.value for cell in row.cells] == pytest.approx([0.2, 0.4, 0.2, 0.6, 0.8, 1])
    assert cli("report", *(run.path for run in runs), "-o", "tables.csv").status == 0
    cells = {cell for row in csv.reader(Path("tables.csv").read_text("utf-8-sig").splitlines()) for cell in row}
    assert {"w, images", "w, described by itself", "w, described by g", "(b) - (a)"} <= cells


@pytest.mark.slow
def test_runs_with_other_reasoners_or_prompts_are_not_paired(evaluate):
    evaluate("--perceiver", "w", out="b")
    for name, options in {
        "text": (),
        "hot": ("--images", "--temperature", 1),
        "few": ("--images", "--limit", 1),
    }.items():
        evaluate(*options, out=name)
        assert section([Run(name), Run("b")]) is None
    evaluate("--images", out="a")
    assert section([Run("a"), Run("hot"), Run("b")]).tables[0].columns == ["(a)", "(b)", "(b) - (a)"]


@pytest.mark.slow
def test_failures_are_marked_and_only_they_are_redone(perception, server):
    def flaky(request):
        fails = is_perception(request) and read_grid(pngs_in(request.prompt)[0]) == [[1, 0]]
        return failure(500) if fails else script(request)

    server.script = flaky
    done = perception("--retries", 0)
    assert (done.status, done.out.count("unfinished")) == (1, 2)
    assert "(b) 1 of 5 problems are unfinished" in done.err
    server.script, sent = script, len(server.requests)
    assert (perception().status, len(server.requests) - sent) == (0, 2)
    assert sorted(path.name for path in Path("runs").iterdir()) == ["a", "b"]
    assert (perception("--strong", "g").status, len(server.requests) - sent) == (0, 21)


def test_the_strong_model_has_the_weak_ones_options_unless_it_has_its_own(perception, server):
    perception("--strong", "g", "--limit", 1, "--max-tokens", 9, "--seed", 1, "--strong-max-tokens", 99)
    sent = {(r.body["model"], r.body["max_completion_tokens"], r.body["seed"]) for r in server.requests}
    assert sent == {("w", 9, 1), ("g", 99, 1)}
    perception("--strong-seed", 1).refused("--strong-seed goes with --strong")


def unpacked(text):
    return json.loads(gzip.decompress(base64.b64decode(text)))


def test_a_page_holds_each_image_once_and_no_more_than_its_room(perception, monkeypatch):
    def images():
        packs = browser_packs([Run("runs/a"), Run("runs/b")])
        pngs = [png for name, text in packs.items() if name.startswith("images") for png in unpacked(text).values()]
        return [len(base64.b64decode(png)) for png in pngs], [len(p["images"]) for p in unpacked(packs["problems-0-0"])]

    perception()
    sizes, shown = images()
    assert (len(sizes), shown) == (9, [5] * 5)
    monkeypatch.setattr(browser, "MOST_IMAGE_BYTES", sum(sizes[:7]) - 1)
    assert images() == (sizes[:6], [5, 5, 4, 4, 4])
