"""Runs what the pages on programs and logic show, against a stub."""

import re
import shlex
from pathlib import Path

import pytest

import causalarc
from causalarc import Run
from causalarc.evaluators.program_summary import OUTCOMES
from causalarc.prompts.cases import Composer
from tests.evaluators.support import read_rows, write_rows
from tests.stub_server import StubServer

DOCS = Path(__file__).parents[2] / "docs"


def follow(cli, name, reply):
    page = (DOCS / name).read_text("utf-8")
    with StubServer(lambda request: reply) as server:
        text = page.replace("http://127.0.0.1:8000/v1", server.url)
        for language, code in re.findall(r"```(\w+)\n(.*?)```", text, re.DOTALL):
            if language == "python":
                exec(code, {})
            for line in code.splitlines() if language == "sh" else ():
                if "replies.jsonl" in line:
                    rows = read_rows("prompts.jsonl")
                    write_rows("replies.jsonl", [{"id": row["id"], "reply": row["answer"]} for row in rows])
                done = cli(*shlex.split(line)[1:])
                assert done.status == 0, (line, done.err)
    return page


@pytest.mark.usefixtures("warm")
def test_programs(cli):
    page = follow(cli, "programs.md", "def transform(grid): return grid")
    assert Run("runs/ps").summary["programs"]["outcomes"] == {"wrong": 6}
    assert Run("runs/repair").summary["usage"]["calls"] == 3 * 2 * 2
    summary = Run("runs/roomier").summary
    assert summary["correct"] == 3
    assert summary["sandbox"]["limits"] == {"cpu_seconds": 20, "wall_seconds": 60, "memory_mb": 2048, "output_kb": 64}
    assert [key for key in (*summary["programs"], *summary["sandbox"], *OUTCOMES) if f"`{key}`" not in page] == []


def test_logic(cli):
    page = follow(cli, "logic.md", "I cannot tell.")
    assert Run("runs/lr").summary["verdicts"] == {"unreadable": 12}
    forms = {case.task.world.name: case.problem.form for case in Composer(["lr"]).cases(causalarc.load("gates.jsonl"))}
    rows = re.findall(r"^\| `([\w-]+)` \| `([^`]+)` \| (?:`([^`]+)`|nothing) \|$", page, re.MULTILINE)
    assert len(rows) == 7
    for world, reply, meaning in rows:
        formulas = dict(line.split(" = ") for line in meaning.split("; ") if line)
        assert forms[world].read(reply) == forms[world].accept(formulas)
        assert (forms[world].read(reply) is None) == (not meaning)
