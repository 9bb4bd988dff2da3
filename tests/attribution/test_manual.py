"""Runs what the page on attribution shows, against a stub."""

import re
import shlex
from pathlib import Path

import pytest

import causalarc
from causalarc.evaluators.attribution.steps import APART, LABELS
from tests.attribution.support import RIGHT_RULE, labels_in, working
from tests.attribution.test_imported import rows_of, saved
from tests.stub_server import StubServer

PAGE = (Path(__file__).parents[2] / "docs" / "attribution.md").read_text("utf-8")


def _script(request):
    return "Verdict: 1" if request.body["model"] == "my-judge" else working(request.body["messages"], RIGHT_RULE, [[9]])


@pytest.mark.slow
@pytest.mark.usefixtures("warm")
def test_the_page(cli):
    with StubServer(_script) as server:
        text = PAGE.replace("http://127.0.0.1:8000/v1", server.url)
        for language, code in re.findall(r"```(\w+)\n(.*?)```", text, re.DOTALL):
            if language == "python":
                exec(code, {})
            for line in code.splitlines() if language == "sh" else ():
                if "--import" in line:
                    header, *rows = rows_of("sample.csv")
                    Path(saved([header, *([row[0], "2", *row[2:]] for row in rows)])).replace("sample.csv")
                done = cli(*shlex.split(line)[1:])
                assert done.status == 0, (line, done.err)
    found = causalarc.attribute(["runs/one", "runs/two"])
    assert labels_in(found, "checked") == labels_in(found, "checked", 1) == ["inductive"] * 6
    [first, _], [flow] = found["runs"], found["transitions"]
    assert [pair["share"] for pair in first["agreement"]] == [1, 0, 0]
    keys = [*found, *first, *flow, *first["agreement"][0], *first["methods"]["checked"], *first["methods"]["judged"]]
    assert [key for key in (*keys, *LABELS, *APART) if f"`{key}`" not in PAGE] == []
