import re

import pytest

from causalarc import Run
from causalarc.problems.forms import LIGHT, SIDE
from tests.labels.support import write_acre, write_bongard
from tests.manual import follow, page_of


@pytest.mark.slow
def test_the_commands_and_the_example(cli):
    for split in ("train", "test"):
        write_acre(".", split=split)
    write_bongard("ShapeBongard_V2", {"train": ["ff_nact2_0000"], "test_bd": ["bd_kite_0000"]})
    follow(cli, page_of("labels"), lambda request: "Answer: on")
    scores = [(run.summary["correct"], run.summary["n"]) for run in map(Run, ["runs/ideal", "runs/acre", "runs/logo"])]
    assert scores == [(4, 4), (2, 4), (0, 2)]
    assert cli("validate", "logo.jsonl", "--json").json["tasks"] == 2


def test_the_replies():
    page = page_of("labels")
    rows = re.findall(r"^\| `([^`]+)` \| (?:`(\w+)`|nothing) \|$", page, re.MULTILINE)
    assert len(rows) == 10
    assert [((SIDE if "positive" in reply else LIGHT).read(reply) or "") for reply, _ in rows] == [a for _, a in rows]
