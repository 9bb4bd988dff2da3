"""Runs what the page on training shows, briefly and on a tiny model."""

import json
import re
from pathlib import Path

import pytest

from causalarc import Run
from causalarc.training.recipes import TrainingRecipe, TTTRecipe, recipe_of
from tests.evaluators.support import read_rows
from tests.extras import needs
from tests.manual import blocks, follow, page_of
from tests.training.tiny import briefly, tiny, tiny_weights  # noqa: F401

PAGE = page_of("training")


@pytest.mark.slow
@needs("torch", "transformers", "peft", "bitsandbytes")
def test_the_examples_work(cli, tiny):  # noqa: F811
    follow(cli, briefly(PAGE, tiny))
    assert Run("runs/ttt").summary["usage"]["calls"] == 2 * Run("runs/tuned").summary["usage"]["calls"]
    assert ("text", read_rows("worked.jsonl")[2]["messages"][-1]["content"] + "\n") in blocks(PAGE)
    assert [file.name for file in Path("tuned").glob("[!.]*") if f"`{file.name}`" not in PAGE] == []


def test_the_tables_give_every_option_with_its_default():
    def values(text, column):
        rows = (line.split("|")[1:] for line in text.splitlines() if re.match(r"\| `\w+` \|", line))
        return {row[0].strip("` "): row[column].strip("` ") for row in rows}

    def written(recipe):
        shown = recipe.model_dump() | {"targets": ",".join(recipe.targets)}
        return {name: "" if v is None else json.dumps(v).strip('"').removesuffix(".0") for name, v in shown.items()}

    tuning, ttt = PAGE.partition("## Fine-tuning")[2].split("## Test-time training")
    usual = values(tuning, 1)
    assert usual == written(TrainingRecipe())
    assert usual | {name: value for name, value in values(tuning, 2).items() if value} == written(recipe_of("augarc"))
    shared = {name: value for name, value in usual.items() if name not in ("device", "checkpoint_minutes")}
    assert shared | values(ttt, 1) == written(TTTRecipe())
