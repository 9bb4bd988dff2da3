"""Tiny tasks whose right scores can be worked out by eye, and runs with any tags."""

import json
import re
from pathlib import Path

import pytest

from causalarc import Run
from tests.stub_server import StubServer


def write_tasks(n, path="tasks.jsonl"):
    """Task tK, from 1, asks about the input [[K, 0]], and its answer is [[K]]."""
    demo = {"input": [[0, 0]], "output": [[0]]}
    rows = [{"id": f"t{k}", "train": [demo], "test": [{"input": [[k, 0]], "output": [[k]]}]} for k in range(1, n + 1)]
    return write_rows(path, rows)


def write_rows(path, rows):
    Path(path).write_text("".join(json.dumps(row) + "\n" for row in rows))
    return Path(path)


def read_rows(path):
    return [json.loads(line) for line in Path(path).read_bytes().split(b"\n") if line]


def asked_about(request):
    """K, for a request about task tK."""
    return int(re.findall(r"\[\[(\d),0\]\]", request.prompt)[-1])


def right_answer(request):
    return f"[[{asked_about(request)}]]"


def problem_id(k):
    return f"t{k}:ar0:all"


@pytest.fixture
def server():
    with StubServer(right_answer) as stub:
        yield stub


@pytest.fixture
def evaluate(cli, server):
    """Evaluates the stub on four tiny tasks."""
    write_tasks(4)
    return lambda *more, out="run": cli(
        "evaluate", "tasks.jsonl", "--model", "m", "--base-url", server.url, "-o", out, "--json", *more
    )


def problem(task, rung, right, result=(), **fields):
    """A problem and its result. Any field that a problem lacks is a tag."""
    setting = {"L1": "ar", "L2": "ir", "L3": "cr", None: "ps"}[rung]
    asked = {"task_id": str(task), "setting": setting, "rung": rung, "demos": "all", "answer": "[[1]]", "form": "grid"}
    asked |= {"messages": [{"role": "user", "content": f"prompt {task}"}], "expected": [[1]]}
    asked |= {name: fields.pop(name) for name in [*asked, "shortcuts", "factual_output", "input"] if name in fields}
    name = f"{task}:{asked['setting']}0:{asked['demos']}"
    verdict = "correct" if right else "wrong"
    attempt = {"verdict": verdict, "value": [[int(right)]], "reply": f"[[{int(right)}]]"}
    return asked | {"id": name, "tags": fields}, {"id": name, "verdict": verdict, "attempts": [attempt], **dict(result)}


def write_run(folder, problems, name="model", settings=(), sampled=True, **manifest):
    """Written from the documented format, not by the evaluator."""
    folder.mkdir(parents=True)
    solver = {"name": name, "settings": dict(settings), "sampled": sampled}
    usual = {"format": "causalarc-run/1", "version": "0", "source": "tasks.jsonl", "fingerprint": "f00d", "digest": "d"}
    usual |= {"solver": solver, "attempts": 1, "prompts": {}, "n": len(problems)}
    (folder / "run.json").write_text(json.dumps(usual | manifest))
    write_rows(folder / "problems.jsonl", [asked for asked, _ in problems])
    write_rows(folder / "results.jsonl", [result for _, result in problems])
    return Run(folder)
