"""The frozen suite `circuit-v1`."""

import json
from collections import Counter
from hashlib import sha256
from pathlib import Path

import pytest

import causalarc
from causalarc.scms.inference.interface import frozen
from tests.circuit.from_text import answers
from tests.manual import page_of

CIRCUIT_V1 = "59d87aa7b6c721485de1a65bcfca266f1419c43280be6bf7406ca4d82ef7fe58"


def test_its_bytes_never_change(cli):
    assert cli("generate", "--suite", "circuit-v1", "-o", "v1.jsonl").status == 0
    assert sha256(Path("v1.jsonl").read_bytes()).hexdigest() == CIRCUIT_V1


@pytest.mark.parametrize("n", [8, pytest.param(24, marks=pytest.mark.slow)])
def test_the_world_still_gives_its_tasks_and_their_text_settles_their_answers(cli, n):
    tasks = causalarc.generate("circuit-v1", n=n)
    causalarc.save(tasks, "v1.jsonl")
    checked = cli("validate", "v1.jsonl", "--json").json
    assert (checked["problems"], checked["recomputed"]) == ([], n)
    for row in causalarc.make_prompts(tasks[:8]):
        assert answers(row["messages"][-1]["content"]) == {frozen(json.loads(row["answer"]))}


@pytest.mark.slow
def test_it_is_as_the_manual_says(cli):
    tasks = causalarc.generate("circuit-v1")
    options = [task.world.options for task in tasks]
    assert {each["split"] for each in options} == {"test"}
    assert Counter((each["level"], each["equations"]) for each in options) == {
        (level, equations): 15 for level in range(1, 15) for equations in ("hidden", "shown")
    }
    run = causalarc.evaluate(tasks, "copy-input", settings=["ar"])
    assert f"`{run.summary['fingerprint']}`" in page_of("circuit")
