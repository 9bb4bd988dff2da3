"""Runs what the pages on augmentation and exports show, against a stub."""

import re
import shlex
from pathlib import Path

import pytest

from causalarc.commands.export import FORMATS
from causalarc.grids.colors import COLORS
from causalarc.scms.registry import built_in
from tests.stub_server import StubServer

DOCS = Path(__file__).parents[2] / "docs"


def follow(cli, name):
    page, printed = (DOCS / name).read_text("utf-8"), []
    with StubServer() as server:
        text = page.replace("http://127.0.0.1:8000/v1", server.url)
        for language, code in re.findall(r"```(\w+)\n(.*?)```", text, re.DOTALL):
            if language == "python":
                exec(code, {})
            for line in code.splitlines() if language == "sh" else ():
                printed.append(cli(*shlex.split(line, comments=True)[1:]))
                assert printed[-1].status == line.endswith("# exits with 1"), (line, printed[-1].err)
    return page, printed


@pytest.mark.slow
def test_augmenting(cli):
    page, printed = follow(cli, "augmenting.md")
    assert printed[1].out == "20\n"
    assert "plain, 3 attempts" in printed[-1].out
    keeping = {name for name, world in built_in().items() if world.fixed_colors != (0,)}
    assert set(re.findall(r"`([a-z-]+)`", page.split("never move")[1].split("The rule of")[0])) == keeping
    assert sum(built_in()[name].fixed_colors == COLORS for name in keeping) == 3


def test_exports(cli):
    page, printed = follow(cli, "exports.md")
    assert [key for key in (*FORMATS, *printed[-1].json["shared"][0]) if f"`{key}`" not in page] == []
