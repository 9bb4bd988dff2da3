"""Runs what the pages on augmentation and exports show, against a stub."""

import re

import pytest

from causalarc.commands.export import FORMATS
from causalarc.grids.colors import COLORS
from causalarc.scms.registry import built_in
from tests.manual import follow, page_of, undocumented


@pytest.mark.slow
def test_augmenting(cli):
    page = page_of("augmenting")
    printed = follow(cli, page)
    assert printed[1].out == "20\n"
    assert "plain, 3 attempts" in printed[-1].out
    keeping = {name for name, world in built_in().items() if world.fixed_colors != (0,)}
    assert set(re.findall(r"`([a-z-]+)`", page.split("never move")[1].split("The rule of")[0])) == keeping
    assert sum(built_in()[name].fixed_colors == COLORS for name in keeping) == 4


def test_exports(cli):
    page = page_of("exports")
    printed = follow(cli, page)
    assert undocumented(page, FORMATS, printed[-1].json["shared"][0]) == []
