"""Runs what the page on perception shows: against a stub, and its last recipe with the real model."""

import re
from pathlib import Path

import pytest

import causalarc
from causalarc import Run
from causalarc.commands.model_options import perceiver
from causalarc.methods.perception.perceivers import ModelPerceiver
from tests.evaluators.support import write_rows
from tests.extras import needs
from tests.manual import blocks, follow, page_of
from tests.served import served

MANUAL, RECIPE = page_of("perception").split("## A real model")


@pytest.mark.slow
def test_the_examples_work(cli):
    follow(cli, MANUAL, lambda request: "[[1]]")
    assert "(b) - (a)" in Path("study.md").read_text("utf-8")
    assert Run("runs/own").summary["settings"]["perceiver"] == "file-size"
    assert Run("runs/exact").summary["usage"]["calls"] == 3


def test_every_option_is_documented():
    flags = [option.opts[0] for option in perceiver(lambda: None).__click_params__]
    assert len(flags) > 2
    assert [flag for flag in flags if not re.search(f"`{flag}[` ]", MANUAL)] == []


@pytest.mark.real_model
@needs("torch", "transformers", "uvicorn")
def test_a_real_model_sees_the_pictures_in_one_stage_and_in_two(cli, tmp_path):
    exec(blocks(RECIPE)[0][1], {})
    red, blue = [[2] * 3] * 3, [[1] * 3] * 3
    pair = {"input": red, "output": blue}
    tasks = write_rows("tasks.jsonl", [{"id": "t", "train": [pair], "test": [pair]}])
    with served("smolvlm", tmp_path) as url:
        reasoner, eyes = (causalarc.Endpoint("smolvlm", url, max_tokens=limit) for limit in (4, 60))
        prompts = {("grid", side): "What color are the squares?" for side in ("input", "output")}
        one = causalarc.evaluate(tasks, reasoner, images=True)
        two = causalarc.evaluate(tasks, reasoner, perceiver=ModelPerceiver(eyes, prompts), descriptions_only=True)
    [(_, seen)], [(_, told)] = one.records(), two.records()
    assert (seen.error, told.error, told.usage["calls"]) == (None, None, 3)
    colors = [re.findall("red|blue", said["text"].lower())[:1] for said in told.evidence["descriptions"]]
    assert colors == [["red"], ["blue"], ["red"]]
    assert 3 * 64 < seen.usage["input_tokens"] < 2 * 3 * 64 + 300  # each image is seen, and whole
