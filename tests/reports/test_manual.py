"""Runs what the pages on models, runs and reports show, against a stub."""

import re
import shlex
import shutil
from pathlib import Path

from causalarc import Run
from tests.evaluators.support import read_rows, write_rows
from tests.stub_server import StubServer, completion

DOCS = Path(__file__).parents[2] / "docs"


def test_the_examples_work_and_the_formats_are_documented(cli, task_file):
    shutil.copy(task_file, "tasks.jsonl")
    pages = {name: (DOCS / f"{name}.md").read_text("utf-8") for name in ("models", "runs", "reports")}
    with StubServer() as server:
        text = "".join(pages.values()).replace("http://127.0.0.1:8000/v1", server.url)
        for language, code in re.findall(r"```(\w+)\n(.*?)```", text, re.DOTALL):
            if language == "python":
                exec(code, {})
            for line in code.splitlines() if language == "sh" else ():
                if "output.jsonl" in line:
                    response = {"status_code": 200, "body": completion("[[1]]").body}
                    rows = [{"custom_id": row["custom_id"], "response": response} for row in read_rows("batch.jsonl")]
                    write_rows("output.jsonl", rows)
                done = cli(*shlex.split(line)[1:])
                assert done.status == 0, (line, done.err)
    assert Run("runs/batch").summary["verdicts"] == Run("runs/python").summary["verdicts"] == {"wrong": 24}
    assert Path("ladder.pdf").is_file()
    run = Run("runs/default")
    keys = [*run.summary, *run.manifest.model_dump()]
    keys += [key for file in run.path.glob("[rc]*.jsonl") for key in read_rows(file)[0]]
    assert [key for key in keys if f"`{key}`" not in pages["runs"] and not key.startswith("by_")] == []
