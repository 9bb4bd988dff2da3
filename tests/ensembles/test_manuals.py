"""Runs what the pages on submissions and ensembles show, against a stub."""

from pathlib import Path

import pytest

from causalarc import Run
from causalarc.methods.ensembles import files
from tests.manual import follow, page_of, undocumented


@pytest.mark.slow
def test_submissions(cli, data):
    Path("data").symlink_to(data)
    page = page_of("submissions")
    follow(cli, page)
    again = cli("score", "data/arc1/evaluation", "--submission", "submission.json", "--json").json
    assert again["tasks"]["correct"] == Run("runs/o1").summary["tasks"]["correct"] == 87
    assert undocumented(page, again["submission"], again["arc_rules"]) == []


@pytest.mark.slow
def test_ensembles(cli):
    page = page_of("ensembles")
    follow(cli, page, lambda request: "Choice: 1" if "Candidate 1" in request.prompt else "[[1]]")
    ensemble = Run("runs/live").summary["ensemble"]
    assert ensemble["reflection"]["asked"] == Run("runs/judged").summary["ensemble"]["reflection"]["asked"] > 0
    keys = files._AnyMember.model_json_schema()["properties"]
    assert undocumented(page, ensemble, ensemble["reflection"], keys) == []
