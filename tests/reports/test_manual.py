"""Runs what the pages on models, runs and reports show, against a stub."""

import shutil
from pathlib import Path

import pytest

from causalarc import Run
from tests.evaluators.support import read_rows, write_rows
from tests.manual import follow, page_of, undocumented
from tests.stub_server import completion


def _answer_the_batch(line):
    if "output.jsonl" in line:
        response = {"status_code": 200, "body": completion("[[1]]").body}
        rows = [{"custom_id": row["custom_id"], "response": response} for row in read_rows("batch.jsonl")]
        write_rows("output.jsonl", rows)


@pytest.mark.slow
def test_the_examples_work_and_the_formats_are_documented(cli, task_file):
    shutil.copy(task_file, "tasks.jsonl")
    follow(cli, "".join(map(page_of, ["models", "runs", "reports"])), before=_answer_the_batch)
    assert Run("runs/batch").summary["verdicts"] == Run("runs/python").summary["verdicts"] == {"wrong": 24}
    assert Path("ladder.pdf").is_file()
    run = Run("runs/default")
    keys = [*run.summary, *run.manifest.model_dump()]
    keys += [key for file in run.path.glob("[rc]*.jsonl") for key in read_rows(file)[0]]
    assert undocumented(page_of("formats"), (key for key in keys if not key.startswith("by_"))) == []
