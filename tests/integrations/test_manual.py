"""Runs what the page on other tools shows. Inspect, the lab and the notebook have tests of their own."""

import pytest

import causalarc
from tests.extras import needs
from tests.manual import follow, page_of


@pytest.mark.slow
@needs("pyarrow", "datasets", "reasoning_gym", "arckit")
@pytest.mark.usefixtures("load_dataset")
def test_the_examples_work(cli):
    follow(cli, page_of("integrations").partition("## The lab as an environment")[0])
    assert [task.world.theme for task in causalarc.load("logical.parquet")] == ["logical"] * 2
