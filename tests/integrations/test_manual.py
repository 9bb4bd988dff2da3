"""Runs what the page on other tools shows. Its commands for Inspect and its notebook have tests of their own."""

import re
import shlex
from pathlib import Path

import pytest

import causalarc
from tests.extras import needs

PAGE = Path(__file__).parents[2] / "docs" / "integrations.md"


@pytest.mark.slow
@needs("pyarrow", "datasets", "reasoning_gym", "arckit")
@pytest.mark.usefixtures("load_dataset")
def test_the_examples_work(cli):
    text = PAGE.read_text("utf-8").partition("## Notebooks")[0]
    for language, code in re.findall(r"```(\w+)\n(.*?)```", text, re.DOTALL):
        if language == "python":
            exec(code, {})
        for line in code.splitlines() if language == "sh" else ():
            done = cli(*shlex.split(line)[1:])
            assert done.status == 0, (line, done.err)
    assert [task.world.theme for task in causalarc.load("logical.parquet")] == ["logical"] * 2
