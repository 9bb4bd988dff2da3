"""A package's loader, found through a real entry point; and the manual's examples."""

import re
import sys
from pathlib import Path

import pytest

from causalarc import Run
from causalarc.datasets.sources import Source
from tests.datasets.downloads import arc, write
from tests.manual import follow, page_of

PAGE = page_of("datasets")
LOADER = next(code for code in re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL) if "(Loader)" in code)
ROWS = b"12 21\n34 43\n56 65\n"


@pytest.fixture
def install(cli, monkeypatch, tmp_path):
    def with_code(code):
        points = b"[causalarc.loaders]\nrows = my_rows:RowLoader\n"
        about = {"rows-1.dist-info/METADATA": b"Name: rows\nVersion: 1\n", "rows-1.dist-info/entry_points.txt": points}
        monkeypatch.syspath_prepend(write(tmp_path / "site", about | {"my_rows.py": code.encode()}))
        write("d", {"a.rows": ROWS})

    yield with_code
    sys.modules.pop("my_rows", None)


def test_the_loader_in_the_manual_serves_the_commands(cli, install):
    install(LOADER)
    assert cli("validate", "d", "--json").json["format"] == "rows"
    found = cli("evaluate", "d", "--solver", "copy-input", "-o", "run", "--json").json
    assert (found["n"], found["correct"]) == (1, 0)
    assert next(iter(Source("d"))).test[0].output == [[6, 5]]


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("class RowLoader", "import no_such_module\nclass RowLoader", "ModuleNotFoundError"),
        ("(Loader)", "", "not a subclass of Loader"),
        ("file.head(1)", "file.head(1 // 0)", "ZeroDivisionError"),
        ("yield Entry(", "yield dict(place=", "must yield an Entry"),
    ],
)
def test_a_broken_loader_gives_one_line(cli, install, old, new, cause):
    assert old in LOADER
    install(LOADER.replace(old, new))
    cli("show", "d").refused("my_rows:RowLoader", cause)
    assert cli("validate", write("arc", {"a.json": arc(1)})).status == 0


@pytest.mark.slow
def test_the_examples_in_the_manual_work(cli, data):
    Path("data").symlink_to(data)
    follow(cli, PAGE)
    summary = Run("runs/carry-over").summary
    assert (summary["correct"], summary["n"]) == (25, 40)
