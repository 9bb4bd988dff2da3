import json
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest

import causalarc
from causalarc.scms import registry

COMMAND = [sys.executable, "-m", "causalarc"]

WORLD = """
from causalarc.scms import INKS, SCM, Color, exogenous, mechanism, offer, offers, rule


class Stencil(SCM):
    name = "my_stencil"
    ink = rule(Color(INKS))

    @exogenous
    def input(self, rng):
        return rng.integers(0, 2, (3, 4))

    @mechanism
    def output(self, input, ink):
        return (input[:, ::-1] == 0) * ink[:, None, None]

    @offer
    def paint(self, pick, input):
        return offers.paint_cell(pick, "input", input > 0, [0])
"""


@pytest.fixture(autouse=True)
def _own_registry(monkeypatch):
    monkeypatch.setattr(registry, "_registered", {})
    monkeypatch.setattr(registry, "_files", {})
    yield
    registry._installed.cache_clear()


def read(name):
    return [json.loads(line) for line in Path(name).read_text().splitlines()]


def assert_stencils(tasks, count):
    assert len(tasks) == count
    for task in tasks:
        for pair in (*task["test"], *task["questions"]):
            ink = task["world"]["rule"]["ink"]
            assert pair["output"] == [[0 if cell else ink for cell in row] for row in reversed(pair["input"])]


def test_options_and_slices(cli):
    common = ["generate", "--world", "DKY5", "--seed", 4, "--set", "size=3,5", "--set", "operator=xor"]
    done = cli(*common, "-n", 4, "-o", "all.jsonl")
    assert (done.status, done.out, done.err) == (0, "", "Wrote 4 tasks to all.jsonl\n")
    tasks = read("all.jsonl")
    assert [len(task["test"][0]["output"]) for task in tasks] == [3, 5, 3, 5]
    assert {task["world"]["rule"]["operator"] for task in tasks} == {"xor"}
    cli(*common, "-n", 2, "--start", 1, "-o", "all.jsonl", "--overwrite")
    assert read("all.jsonl") == tasks[1:3]


def test_worlds_lists_the_papers_twenty(cli):
    listed = [world for world in cli("worlds", "--json").json if world["paper_id"]]
    themes = [world["theme"] for world in listed]
    assert [themes.count(theme) for theme in ("counting", "extension", "logical", "ordering")] == [6, 6, 3, 5]
    assert len({world["paper_id"] for world in listed}) == 20
    assert not any(world["separating"] for world in listed)
    table = cli("worlds").out
    assert all(world["name"] in table for world in listed)


@pytest.mark.slow
def test_a_world_from_a_file(cli):
    Path("mine.py").write_text(WORLD)
    assert cli("generate", "--world", "mine.py", "-n", 4, "--workers", 2, "-o", "t.jsonl").status == 0
    assert_stencils(read("t.jsonl"), 4)
    registry._registered.clear()
    assert cli("validate", "t.jsonl", "--json").json["recomputed"] == 0
    assert cli("validate", "t.jsonl", "--world-file", "mine.py", "--json").json["recomputed"] == 4
    assert [world["summary"] for world in cli("worlds", "--json").json if world["name"] == "my_stencil"] == [""]


@pytest.mark.parametrize("name", ["mine.py", "MINE.PY"])
def test_a_world_edited_within_a_second_is_not_the_old_one(cli, monkeypatch, name):
    monkeypatch.setattr(sys, "dont_write_bytecode", False)
    for summary in ("One.", "Two."):
        Path(name).write_text(WORLD.replace("class Stencil(SCM):", f"class Stencil(SCM):\n    '{summary}'"))
        os.utime(name, (1e9, 1e9))
        monkeypatch.setattr(registry, "_files", {})  # as in a new process
        monkeypatch.setattr(registry, "_registered", {})
        assert causalarc.world(name).__doc__ == summary
    assert list(Path().iterdir()) == [Path(name)]


def test_a_world_from_an_entry_point(cli, monkeypatch, tmp_path):
    Path("stencil_plugin.py").write_text(WORLD)
    Path("stencil-1.dist-info").mkdir()
    Path("stencil-1.dist-info/METADATA").write_text("Name: stencil\nVersion: 1\n")
    Path("stencil-1.dist-info/entry_points.txt").write_text("[causalarc.worlds]\nstencil = stencil_plugin:Stencil\n")
    monkeypatch.syspath_prepend(tmp_path)
    registry._installed.cache_clear()
    assert cli("generate", "--world", "my_stencil", "-n", 4, "--workers", 2, "-o", "t.jsonl").status == 0
    assert_stencils(read("t.jsonl"), 4)
    assert cli("validate", "t.jsonl", "--json").json["recomputed"] == 4


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("Color(INKS)", "Colour(INKS)", "mine.py, line 7: NameError"),
        ("input, ink):", "input, ink)", "SyntaxError"),
        ("input, ink):", "input, inc):", "did you mean 'ink'"),
        ("my_stencil", "row-beams", "already named"),
        ('name = "my_stencil"', "raise SystemExit(0)", "mine.py, line 6: SystemExit"),
        ('name = "my_stencil"', "class Options(SCM.Options):\n        size: int", "Field required"),
        ("ink[:, None, None]", "ink[:, None, 5]", "output failed with IndexError"),
    ],
)
def test_a_broken_world_gets_one_line(cli, old, new, words):
    Path("mine.py").write_text(WORLD.replace(old, new))
    cli("generate", "--world", "mine.py", "-n", 1, "-o", "t.jsonl").refused(words)
    assert not Path("t.jsonl").exists()


@pytest.mark.skipif(os.name != "posix", reason="it signals a process group")
@pytest.mark.parametrize(("workers", "name"), [(1, "SIGTERM"), (2, "SIGINT"), (2, "SIGTERM")])
@pytest.mark.slow
def test_an_interrupt_leaves_the_old_file_and_no_process(tmp_path, workers, name):
    (tmp_path / "t.jsonl").write_text("old")
    arguments = f"generate --world row-beams -n 99999999 --workers {workers} -o t.jsonl --overwrite".split()
    with subprocess.Popen(
        [*COMMAND, *arguments],
        cwd=tmp_path,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background job inherits it ignored
    ) as process:
        try:
            # A megabyte is more than one chunk, so that every worker has started.
            while process.poll() is None and not any(part.stat().st_size > 2**20 for part in tmp_path.glob(".*")):
                time.sleep(0.01)
            # A terminal sends Ctrl-C to the whole group, and `kill` reaches the parent alone.
            (os.killpg if name == "SIGINT" else os.kill)(process.pid, getattr(signal, name))
            # Workers share the pipe, so it ends only when the last of them has.
            _, errors = process.communicate(timeout=60)
        except BaseException:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            raise
    assert (process.returncode, errors.strip()) == (130, "causalarc: interrupted")
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"t.jsonl": "old"}


def test_help_imports_nothing_heavy():
    done = subprocess.run([sys.executable, "-X", "importtime", *COMMAND[1:], "--help"], capture_output=True, text=True)
    imported = {line.rpartition("|")[2].strip().partition(".")[0] for line in done.stderr.splitlines()}
    assert "generate" in done.stdout
    assert imported & {"click", "openai", "sympy", "matplotlib"} == {"click"}
