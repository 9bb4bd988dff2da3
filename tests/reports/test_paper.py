"""What a report shows unasked, and the tables and figures that are picked from it for a paper."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from causalarc import report
from tests.evaluators.support import problem, write_run
from tests.reports.test_reports import HOSTILE

CUT_OFF = {"verdict": "truncated", "attempts": [{"verdict": "truncated"}]}
USUAL = ["conclusion", "accuracy", "mistakes"]
STORED = Path(__file__).parents[1] / "stored" / "0.1.0"


def ladder(right, lost=0):
    """Each of two worlds has its own size."""
    ceilings = {"L1": {}, "L2": {"ceiling": 0.3}, "L3": {"ceiling": 0.3}}
    return [
        problem(k, rung, right(k), CUT_OFF if k < lost else {}, certified=True, world=f"w{k % 2}", size=k % 2, **more)
        for k in range(24)
        for rung, more in ceilings.items()
    ]


@pytest.fixture
def runs(tmp_path):
    return [write_run(tmp_path / name, ladder(lambda k, n=n: k < n), name) for name, n in (("weak", 8), ("strong", 20))]


def shown(runs):
    return [section.name for section in report(runs).sections if section.shown == "always"]


def test_only_what_says_something_is_shown_unasked(runs, tmp_path, cli):
    assert shown(runs[:1]) == USUAL
    assert shown(runs) == [*USUAL, "between-runs"]
    assert shown([write_run(tmp_path / "uneven", ladder(lambda k: k % 2))]) == [*USUAL, "by-world"]
    plain, everything = (cli("report", "weak", "strong", *more).out for more in ([], ["--all"]))
    assert plain.startswith("Conclusion\nweak: ")
    assert [(title in plain, title in everything) for title in ("By grid size", "Overlap")] == [(False, True)] * 2


def test_a_difference_between_runs_has_its_p_value(runs):
    [table] = report(runs)["between-runs"].sections[0].tables
    assert [cell.p for cell in table.rows[0].cells] == pytest.approx([2 / 2**12] * 4)  # 12 tasks gained, none lost
    assert re.search(r"\+50.0 .* n=24 p \\< 0.001", report(runs)["between-runs"].markdown())


def test_one_table_or_figure_is_picked_by_its_name(runs, cli):
    names = [entry["name"] for entry in cli("report", "weak", "strong", "--list", "--json").json["contents"]]
    assert {"ladder", "accuracy", "by-world", "by-world-weak", "by-world-strong", "gain-map"} <= set(names)
    cli("report", "weak", "strong", "--only", "by-world-strong", "-o", "one.tex")
    text = Path("one.tex").read_text()
    assert re.findall(r"\\caption\[\{(.*?)\}\].*\n\\label\{(.*?)\}", text) == [
        ("By world: strong", "tab:by-world-strong")
    ]
    assert text == report(runs[::-1])["by-world-strong"].latex()
    cli("report", "weak", "--only", "acuracy").refused("accuracy", "--list")
    cli("report", "weak", "--only", "accuracy", "-o", "a.pdf").refused("no figure")
    cli("report", "weak", "--only", "ladder", "-o", "a.tex").refused("no table")


@pytest.mark.slow
def test_the_latex_compiles_and_fits_the_page(runs, tmp_path):
    if not (shutil.which("pdflatex") or os.environ.get("CAUSALARC_REQUIRE_EXTRAS")):
        pytest.skip("it needs pdflatex")
    odd = write_run(tmp_path / "odd", ladder(lambda k: k < 12, lost=3), f'[{HOSTILE} "é" --x 通义 🙂')
    whole = report([*runs, odd, STORED / "run"])
    text = whole.latex()
    labels = re.findall(r"\\label\{(.*?)\}", text)
    assert len(set(labels)) == len(labels) == text.count(r"\begin{table}") > 10
    assert "told apart" not in text
    (tmp_path / "tables.tex").write_text(text, "utf-8")
    (tmp_path / "paper.tex").write_text(
        r"\documentclass{article}\usepackage[textwidth=5.5in]{geometry}\usepackage{booktabs}\begin{document}"
        r"\sloppy\listoftables See Table~\ref{tab:accuracy}.\par\input{tables}\end{document}"
    )
    for _ in range(2):  # the second pass reads the labels and the short captions
        command = ["pdflatex", "-no-shell-escape", "-interaction=nonstopmode", "-halt-on-error", "paper"]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace", check=False)
        assert done.returncode == 0, done.stdout[-1500:]
    assert re.findall(r"Overfull.*|LaTeX Warning: (?:Reference|Label `|Float).*", done.stdout) == []
