"""Runs what the manual shows. Run this module to remake the files in it that the product makes."""

import json
import os
import re
import shutil
from pathlib import Path

import pytest

import causalarc
from causalarc.cli import run
from causalarc.commands.demo import LEVELS, LIMITED_SOLVERS
from causalarc.scms.registry import built_in
from causalarc.tasks.schema import task_schema
from tests.command_reference import command_reference
from tests.extras import needs
from tests.manual import DOCS, ENDPOINT, ROOT, blocks, follow, page_of, undocumented
from tests.python_reference import NAMES, python_reference
from tests.training.tiny import briefly, tiny, tiny_weights  # noqa: F401

README = page_of("../README")
SCORING, TRAINING = README.split("## Write a world")
STANDING_ALONE = [
    "concepts",
    "prompts",
    "baselines",
    "generating",
    "certificates",
    "composed",
    "circuit",
    "worlds",
    "world-models",
]


@pytest.mark.parametrize("page", STANDING_ALONE)
@pytest.mark.slow
def test_the_examples_work(cli, page):
    shutil.copytree(ROOT / "examples", "examples")
    follow(cli, re.sub(r"hf:\S+", f"stub --base-url {ENDPOINT}", page_of(page)))  # real weights have their own tests


def briefly_searched(text):
    return text.replace("causalarc horizon -", "causalarc horizon --problems 6 --set level=1,2 -")


@pytest.mark.slow
def test_the_horizon_s_examples_work(cli):
    follow(cli, briefly_searched(page := page_of("horizon")))
    found = causalarc.Run("runs/limited").summary["horizon"]["L3"]
    assert not undocumented(page, found)


def test_the_readme_scores_a_model(cli):
    text = SCORING.replace("pip install .\ncausalarc demo\n", "")  # those two have tests of their own
    follow(cli, briefly_searched(text))
    assert "my-model" in Path("report.html").read_text("utf-8")


@pytest.mark.slow
@needs("torch", "transformers", "peft", "bitsandbytes")
def test_the_readme_trains_on_a_world(cli, tiny):  # noqa: F811
    shutil.copytree(ROOT / "examples", "examples")
    follow(cli, briefly(TRAINING, tiny))
    assert causalarc.Run("runs/tuned").summary["usage"]["calls"] == 1
    assert f"a world of {len(Path('examples/falling_stones.py').read_text('utf-8').splitlines())} lines" in README


@pytest.mark.slow
def test_the_demo_leads_with_horizons_and_keeps_an_earlier_demo(cli, monkeypatch):
    monkeypatch.setattr("causalarc.commands.demo._TASKS", 8)
    monkeypatch.setattr("causalarc.commands.demo._AT_EACH_LEVEL", 1)
    done = cli("demo", "-o", "shown")
    assert done.status == 0
    assert re.search(r"ideal †(.*100.0% 8/8){3}", done.out)
    assert "causalarc evaluate shown/tasks.jsonl --model NAME" in done.out.replace(os.sep, "/")
    assert done.out.index("reference solver, not a model") < done.out.index("ideal-below")
    page = Path("shown/report.html").read_text("utf-8")
    assert page.index('id="horizon"') < page.index("ideal-below") < page.index('id="ladder"')
    cli("demo", "-o", "shown").refused("already exists")


def test_the_world_in_the_manual_is_the_example():
    example = (ROOT / "examples" / "falling_stones.py").read_text("utf-8").split("\n", 2)[2]
    assert example in page_of("worlds")


@pytest.mark.slow
@needs("pandas")
@pytest.mark.parametrize("page", ["own-world", "queries"])
def test_the_tutorial_and_the_queries_work(cli, page, monkeypatch):
    monkeypatch.setattr("causalarc.audit.worlds._FEWEST_TO_GUESS_FROM", 20)  # a benchmark trains the guesser in full
    for name in ("sprinkler.py", "garden.py"):
        example = (ROOT / "examples" / name).read_text("utf-8").split("\n", 2)[2]
        assert ("python", example) in blocks(page_of("own-world"))
        Path(name).write_text(example, "utf-8")
    follow(cli, page_of(page), scope={"__name__": "example"})


def test_the_published_schema_is_current():
    assert json.loads((DOCS / "task.schema.json").read_text("utf-8")) == task_schema()


def test_the_command_reference_is_current():
    assert (DOCS / "commands.md").read_text("utf-8") == command_reference()
    assert "|  |" not in command_reference(), "an option has no help"


def test_the_python_reference_is_current_and_whole():
    assert page_of("python") == python_reference(), "run python -m tests.python_reference"
    assert set(causalarc.__all__) - set(NAMES) == {"__version__"}


def test_the_gallery_is_current(cli):
    assert cli("gallery", "--world", "drift", "--world", "dky5", "-o", "gallery").status == 0
    published = (DOCS / "gallery" / "README.md").read_text("utf-8")
    for paragraph in Path("gallery/README.md").read_text("utf-8").split("\n\n"):
        assert paragraph.strip() in published
    assert Path("gallery/drift.png").read_bytes().startswith(b"\x89PNG")
    assert "|  |" not in published, "an intervention has no example"
    assert set(re.findall(r"^### (.+)", published, re.MULTILINE)) == set(built_in())


def prose_of(page):
    return re.sub(r"```.*?```", "", page.read_text("utf-8"), flags=re.DOTALL)


def anchors_of(page):
    headings = re.findall(r"^#+ (.+)", prose_of(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_link_leads_somewhere():
    for page in (ROOT / "README.md", ROOT / "CHANGELOG.md", *DOCS.rglob("*.md")):
        prose = re.sub(r"`[^`]*`", "", prose_of(page))
        for path, anchor in re.findall(r'(?:\]\(|src=")([^)"#:]*)(?:#([^)]+))?[)"]', prose):
            target = page.parent / path if path else page
            assert target.exists(), (page.name, path)
            assert not anchor or anchor in anchors_of(target), (page.name, path, anchor)


def test_the_readme_names_every_page():
    index = README.partition("## Manual")[2]
    assert [page.name for page in DOCS.glob("*.md") if f"(docs/{page.name})" not in index] == []


def draw_chart(name, tasks, solvers):
    runs = [causalarc.evaluate(tasks, solver) for solver in solvers]
    causalarc.report(runs)[name].save(DOCS / "pictures" / f"{name}.png", overwrite=True)


def draw_horizons():
    draw_chart("horizon", causalarc.generate("circuit", n=200, options={"level": LEVELS}), LIMITED_SOLVERS)


if __name__ == "__main__":
    (DOCS / "commands.md").write_text(command_reference(), "utf-8")
    (DOCS / "python.md").write_text(python_reference(), "utf-8")
    (DOCS / "task.schema.json").write_text(json.dumps(task_schema(), indent=2) + "\n")
    run(["gallery", "-o", str(DOCS / "gallery"), "--overwrite"])
    causalarc.show(causalarc.generate(worlds="drift", n=1)[0], DOCS / "pictures" / "task.png", overwrite=True)
    draw_chart("ladder", causalarc.generate("ladder-v1"), ("ideal", "ideal-blind", "ideal-below", "nearest-demo"))
    draw_horizons()
