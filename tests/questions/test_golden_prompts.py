"""A changed prompt makes scores incomparable, and stops stored runs resuming. The digests are release 0.1.0's."""

import json
from functools import cache
from hashlib import sha256
from pathlib import Path

import pytest

import causalarc

STORED = Path(__file__).parents[1] / "stored" / "0.1.0"


@cache
def tasks_of(source):
    if source.endswith(".jsonl"):
        return STORED / source
    return causalarc.generate(source, n=3) if source == "ladder-v1" else causalarc.generate(worlds=source, n=2)


@pytest.mark.parametrize(
    ("source", "options", "digest"),
    [
        ("ladder-v1", {}, "7fc9730450604799"),
        ("ladder-v1", {"demos": ["l1+l3"], "pairs": 2, "replicates": 2}, "645c15b72ae6ef12"),
        ("ladder-v1", {"checked": True}, "bc3f526ded3a81e8"),
        ("two-panel-gate", {"settings": ["ps"]}, "4c8fbfe7de1f23ec"),
        ("two-panel-gate", {"settings": ["lr"]}, "e86af58e55306417"),
        ("labels.jsonl", {}, "edc8a0e91e323579"),
        ("variants.jsonl", {}, "c506f41af8faeb9f"),
    ],
)
def test_prompts_and_answers_are_those_of_the_release(source, options, digest):
    rows = causalarc.make_prompts(tasks_of(source), **options)
    rows = [row for row in rows if "image_url" not in str(row["messages"])]  # a PNG's bytes depend on its encoder
    text = json.dumps([[row["messages"], row["answer"]] for row in rows])
    assert sha256(text.encode()).hexdigest()[:16] == digest
