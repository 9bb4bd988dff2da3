"""Runs what the manual shows. Run this module to remake the files in it that the product makes."""

import json
import os
import re
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

import causalarc
from causalarc.cli import run
from causalarc.scms.registry import built_in
from causalarc.tasks.schema import task_schema
from tests.command_reference import command_reference
from tests.extras import needs
from tests.manual import DOCS, ENDPOINT, ROOT, follow, page_of
from tests.training.tiny import briefly, tiny, tiny_weights  # noqa: F401

README = page_of("../README")
SCORING, TRAINING = README.split("## Write a world")


@pytest.mark.parametrize("page", ["concepts", "generating", "certificates", "composed", "circuit", "own-world"])
@pytest.mark.slow
def test_the_examples_work(cli, page):
    shutil.copytree(ROOT / "examples", "examples")
    follow(cli, re.sub(r"hf:\S+", f"stub --base-url {ENDPOINT}", page_of(page)))  # real weights have their own tests


def test_the_readme_scores_a_model(cli):
    follow(cli, SCORING.replace("pip install .\ncausalarc demo\n", ""))  # those two have tests of their own
    assert "my-model" in Path("report.html").read_text("utf-8")


@pytest.mark.slow
@needs("torch", "transformers", "peft", "bitsandbytes")
def test_the_readme_trains_on_a_world(cli, tiny):  # noqa: F811
    shutil.copytree(ROOT / "examples", "examples")
    follow(cli, briefly(TRAINING, tiny))
    assert causalarc.Run("runs/tuned").summary["usage"]["calls"] == 1
    assert f"a world of {len(Path('examples/falling_stones.py').read_text('utf-8').splitlines())} lines" in README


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


def test_the_command_reference_is_current():
    assert (DOCS / "commands.md").read_text("utf-8") == command_reference()
    assert "|  |" not in command_reference(), "an option has no help"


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
    (DOCS / "commands.md").write_text(command_reference(), "utf-8")
    (DOCS / "task.schema.json").write_text(json.dumps(task_schema(), indent=2) + "\n")
    run(["gallery", "-o", str(DOCS / "gallery"), "--overwrite"])
    causalarc.show(causalarc.generate(worlds="drift", n=1)[0], DOCS / "pictures" / "task.png", overwrite=True)
    tasks = causalarc.generate("ladder-v1", n=400)
    with TemporaryDirectory() as folder:
        solvers = ("ideal", "ideal-blind", "ideal-below", "nearest-demo")
        runs = [str(causalarc.evaluate(tasks, name, Path(folder) / name).path) for name in solvers]
        run(["report", *runs, "-o", str(DOCS / "pictures" / "ladder.png"), "--overwrite"])
