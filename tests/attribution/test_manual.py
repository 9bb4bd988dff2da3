"""Runs what the page on attribution shows, against a stub."""

from pathlib import Path

import pytest

import causalarc
from causalarc.methods.attribution.steps import APART, LABELS
from tests.attribution.support import RIGHT_RULE, labels_in, working
from tests.attribution.test_imported import rows_of, saved
from tests.manual import follow, page_of, undocumented

PAGE = page_of("attribution")


def _script(request):
    return "Verdict: 1" if request.body["model"] == "my-judge" else working(request.body["messages"], RIGHT_RULE, [[9]])


def _label_the_sample(line):
    if "--import" in line:
        header, *rows = rows_of("sample.csv")
        Path(saved([header, *([row[0], "2", *row[2:]] for row in rows)])).replace("sample.csv")


@pytest.mark.slow
@pytest.mark.usefixtures("warm")
def test_the_page(cli):
    follow(cli, PAGE, _script, _label_the_sample)
    found = causalarc.attribute(["runs/one", "runs/two"])
    assert labels_in(found, "checked") == labels_in(found, "checked", 1) == ["inductive"] * 6
    [first, _], [flow] = found["runs"], found["transitions"]
    assert [pair["share"] for pair in first["agreement"]] == [1, 0, 0]
    keys = [*found, *first, *flow, *first["agreement"][0], *first["methods"]["checked"], *first["methods"]["judged"]]
    assert undocumented(PAGE, keys, LABELS, APART) == []
