"""Runs what the manual shows. Run this module to remake the files in it that the product makes."""

import json
import os
import re
import shlex
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

import causalarc
from causalarc.cli import run
from causalarc.scms.registry import built_in
from causalarc.tasks.schema import task_schema
from tests.stub_server import StubServer

ROOT = Path(__file__).parents[1]
DOCS = ROOT / "docs"
PAGES = ["../README", "concepts", "generating", "certificates", "composed", "paper", "own-world"]


@pytest.mark.parametrize("page", PAGES)
def test_the_examples_work(cli, page):
    shutil.copytree(ROOT / "examples", "examples")
    with StubServer() as server:
        text = (DOCS / f"{page}.md").read_text("utf-8").replace("http://127.0.0.1:8000/v1", server.url)
        text = re.sub(r"hf:\S+", f"stub --base-url {server.url}", text)  # real weights have tests of their own
        blocks = re.findall(r"```(sh|python)\n(.*?)```", text, re.DOTALL)
        assert blocks
        for language, code in blocks:
            if language == "python":
                exec(code, {"__name__": "example"})
            # Installing, and the demo, have tests of their own.
            for line in code.splitlines() if language == "sh" else ():
                if line not in ("pip install .", "causalarc demo"):
                    done = cli(*shlex.split(line)[1:])
                    assert done.status == 0, (line, done.err)


def test_the_demo_scores_every_rung_and_keeps_an_earlier_demo(cli, monkeypatch):
    monkeypatch.setattr("causalarc.commands.demo._TASKS", 8)
    done = cli("demo", "-o", "shown")
    assert done.status == 0
    assert re.search(r"ideal †(.*100.0% 8/8){3}", done.out)
    assert "causalarc evaluate shown/tasks.jsonl --model NAME" in done.out.replace(os.sep, "/")
    assert "ideal-below" in Path("shown/report.html").read_text("utf-8")
    cli("demo", "-o", "shown").refused("already exists")


def test_the_world_in_the_manual_is_the_example():
    example = (ROOT / "examples" / "falling_stones.py").read_text("utf-8").split("\n", 2)[2]
    assert example in (DOCS / "own-world.md").read_text("utf-8")


def test_the_published_schema_is_current():
    assert json.loads((DOCS / "task.schema.json").read_text("utf-8")) == task_schema()


def test_the_gallery_is_current(cli):
    assert cli("gallery", "--world", "drift", "--world", "dky5", "-o", "gallery").status == 0
    published = (DOCS / "gallery" / "README.md").read_text("utf-8")
    for paragraph in Path("gallery/README.md").read_text("utf-8").split("\n\n"):
        assert paragraph.strip() in published
    assert Path("gallery/drift.png").read_bytes().startswith(b"\x89PNG")
    assert "|  |" not in published, "an intervention has no example"
    assert set(re.findall(r"^### (.+)", published, re.MULTILINE)) == set(built_in())


def test_every_link_leads_somewhere():
    for page in (ROOT / "README.md", *DOCS.rglob("*.md")):
        prose = re.sub(r"```.*?```|`[^`]*`", "", page.read_text("utf-8"), flags=re.DOTALL)
        for target in re.findall(r'(?:\]\(|src=")([^)"#:]+)[)"#]', prose):
            assert (page.parent / target).exists(), (page.name, target)


if __name__ == "__main__":
    (DOCS / "task.schema.json").write_text(json.dumps(task_schema(), indent=2) + "\n")
    run(["gallery", "-o", str(DOCS / "gallery"), "--overwrite"])
    causalarc.show(causalarc.generate(worlds="drift", n=1)[0], DOCS / "pictures" / "task.png", overwrite=True)
    tasks = causalarc.generate("ladder-v1", n=400)
    with TemporaryDirectory() as folder:
        solvers = ("ideal", "ideal-blind", "ideal-below", "nearest-demo")
        runs = [str(causalarc.evaluate(tasks, name, Path(folder) / name).path) for name in solvers]
        run(["report", *runs, "-o", str(DOCS / "pictures" / "ladder.png"), "--overwrite"])
