import json
import re
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

import pytest
from PIL import Image

FOREIGN = "<script>alert(1)</script> [bold]$\\frac{$ {{7*7}} \x1b[2J"
AS_TEXT = FOREIGN.replace("\x1b", "\\x1b")


@pytest.fixture
def foreign(cli):
    pair = {"input": [[1, 2]], "output": [[3]]}
    done = pair | {"do": {"description": FOREIGN}}
    world = {"name": FOREIGN, "version": 1, "theme": FOREIGN, "rule": {FOREIGN: FOREIGN}}
    task = {"format": "causalarc-task/1", "id": FOREIGN, "world": world, "train": [pair], "test": [pair]}
    Path("t.json").write_text(json.dumps(task | {"interventional": [done]}))
    return "t.json"


def test_the_terminal_shows_every_grid_and_the_graph(cli, tasks, task_file):
    done = cli("show", task_file, "--id", tasks[2].id)
    assert done.status == 0
    for _, pair in tasks[2].pairs():
        assert all(" ".join(map(str, row)) in done.out for row in pair.input + pair.output)
    assert "output ← result, colors" in done.out
    assert cli("show", task_file, "--id", 2).out == done.out


def test_an_arc_task_is_found_by_its_id(cli, data):
    folder = data / "arc1" / "training"
    task = json.loads((folder / "025d127b.json").read_text())
    done = cli("show", folder, "--id", "025d127b")
    assert done.out.startswith("025d127b")
    assert all(" ".join(map(str, row)) in done.out for row in task["test"][0]["output"])


def test_a_png_has_the_colors_of_the_task_and_no_other(cli):
    pair = {"input": [[1, 2]], "output": [[6]]}
    Path("t.json").write_text(json.dumps({"train": [pair], "test": [pair]}))
    assert cli("show", "t.json", "-o", "t.png").status == 0
    with Image.open("t.png") as image:
        colors = {bytes(color).hex() for _, color in image.convert("RGB").getcolors(2**24)}
    assert colors & {"0074d9", "ff4136", "f012be", "2ecc40", "ffdc00"} == {"0074d9", "ff4136", "f012be"}


def test_an_svg_has_the_graph_and_the_intervention(cli, tasks, task_file):
    assert cli("show", task_file, "--id", 2, "-o", "t.svg").status == 0
    svg = Path("t.svg").read_text()
    assert "Causal graph" in svg
    assert tasks[2].questions[1].do.description[:20] in svg


def test_foreign_text_stays_text_in_the_terminal(cli, foreign):
    done = cli("show", foreign)
    assert done.out.startswith(AS_TEXT)
    assert "\x1b" not in done.out + cli("validate", foreign).err


def test_foreign_text_stays_text_in_an_svg(cli, foreign):
    assert cli("show", foreign, "-o", "t.svg").status == 0
    tags = {element.tag.rpartition("}")[2] for element in ElementTree.parse("t.svg").iter()}
    assert "path" in tags
    assert "script" not in tags


def test_foreign_text_stays_text_in_a_page_that_needs_no_other_file(cli, foreign):
    assert cli("show", foreign, "-o", "t.html").status == 0
    page, texts, parser = Path("t.html").read_text(), [], HTMLParser()
    parser.handle_data = texts.append
    parser.feed(page)
    assert AS_TEXT in map(str.strip, texts)
    assert "<script>alert" not in page
    assert not re.search(r"""(src|href)=["'](?!data:|#)""", page)
