"""Runs what the pages on programs and logic show, against a stub."""

import re

import pytest

import causalarc
from causalarc import Run
from causalarc.prompts.cases import Composer
from causalarc.questions.programs import OUTCOMES
from tests.evaluators.support import read_rows, write_rows
from tests.manual import follow, page_of, undocumented


def _reply_rightly(line):
    if "replies.jsonl" in line:
        write_rows("replies.jsonl", [{"id": row["id"], "reply": row["answer"]} for row in read_rows("prompts.jsonl")])


@pytest.mark.usefixtures("warm")
@pytest.mark.slow
def test_programs(cli):
    page = page_of("programs")
    follow(cli, page, lambda request: "def transform(grid): return grid", _reply_rightly)
    assert Run("runs/ps").summary["programs"]["outcomes"] == {"wrong": 6}
    assert Run("runs/repair").summary["usage"]["calls"] == 3 * 2 * 2
    summary = Run("runs/roomier").summary
    assert summary["correct"] == 3
    assert summary["sandbox"]["limits"] == {"cpu_seconds": 20, "wall_seconds": 60, "memory_mb": 2048, "output_kb": 64}
    assert undocumented(page, summary["programs"], summary["sandbox"], OUTCOMES) == []


def test_logic(cli):
    page = page_of("logic")
    follow(cli, page, lambda request: "I cannot tell.", _reply_rightly)
    assert Run("runs/lr").summary["verdicts"] == {"unreadable": 12}
    forms = {case.task.world.name: case.problem.form for case in Composer(["lr"]).cases(causalarc.load("gates.jsonl"))}
    rows = re.findall(r"^\| `([\w-]+)` \| `([^`]+)` \| (?:`([^`]+)`|nothing) \|$", page, re.MULTILINE)
    assert len(rows) == 7
    for world, reply, meaning in rows:
        formulas = dict(line.split(" = ") for line in meaning.split("; ") if line)
        assert forms[world].read(reply) == forms[world].accept(formulas)
        assert (forms[world].read(reply) is None) == (not meaning)
