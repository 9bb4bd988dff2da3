"""Runs what the pages on submissions and ensembles show, against a stub."""

import re
import shlex
from pathlib import Path

import pytest

from causalarc import Run
from causalarc.solvers.ensembles import files
from tests.stub_server import StubServer

DOCS = Path(__file__).parents[2] / "docs"


def follow(cli, name):
    page = (DOCS / name).read_text("utf-8")
    with StubServer(lambda request: "Choice: 1" if "Candidate 1" in request.prompt else "[[1]]") as server:
        text = page.replace("http://127.0.0.1:8000/v1", server.url)
        for language, code in re.findall(r"```(\w+)\n(.*?)```", text, re.DOTALL):
            if language == "python":
                exec(code, {})
            if language == "toml":
                Path("ensemble.toml").write_text(code)
            for line in code.splitlines() if language == "sh" else ():
                done = cli(*shlex.split(line)[1:])
                assert done.status == 0, (line, done.err)
    return page


def undocumented(page, *keys):
    return [key for group in keys for key in group if f"`{key}`" not in page]


@pytest.mark.slow
def test_submissions(cli, data):
    Path("data").symlink_to(data)
    page = follow(cli, "submissions.md")
    again = cli("score", "data/arc1/evaluation", "--submission", "submission.json", "--json").json
    assert again["tasks"]["correct"] == Run("runs/o1").summary["tasks"]["correct"] == 87
    assert undocumented(page, again["submission"], again["arc_rules"]) == []


@pytest.mark.slow
def test_ensembles(cli):
    page = follow(cli, "ensembles.md")
    ensemble = Run("runs/live").summary["ensemble"]
    assert ensemble["reflection"]["asked"] == Run("runs/judged").summary["ensemble"]["reflection"]["asked"] > 0
    assert undocumented(page, ensemble, ensemble["reflection"], files._MEMBER, *files._KINDS.values()) == []
