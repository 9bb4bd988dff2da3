import csv
import re
import xml.etree.ElementTree as ET
from io import StringIO
from pathlib import Path

import pytest
from markdown_it import MarkdownIt
from scipy.stats import binomtest

from causalarc import report
from causalarc.reports.ladder_chart import _panel, ladder_chart
from causalarc.reports.sections.scores import efforts, overview, run_differences
from causalarc.reports.tables import Cell
from tests.evaluators.support import problem, write_run

HOSTILE = "=1+1 | <b>x</b> [red]$\\input{a}_%&#\x1b[2J"
SHOWN = HOSTILE.replace("\x1b", "\\x1b")


def ladder(right=6, **tags):
    shared = {"release": "ladder-v1", "note": "Images were drawn.", **tags}
    problems = [problem(k, "L1", True, theme=f"theme{k % 2}", **shared) for k in range(8)]
    problems += [problem(k, "L3", k < right, ceiling=0.3, shortcuts={"carry-over": k < 1}, **shared) for k in range(8)]
    return [*problems, problem("null", "L3", True, apart=True, **shared)]


def test_the_terminal_shows_all_that_a_score_must_be_read_with(cli, tmp_path):
    write_run(tmp_path / "run", ladder())
    out = cli("report", "run").out
    assert "ladder-v1, fingerprint f00d" in out
    assert re.search(r"75.0% 6/8 \[40.9, 92.9\]", out)
    assert re.search(r"ceiling +- +30.0%", out)
    assert re.search(r"best shortcut +- +12.5% carry-over", out)
    assert re.search(r"no effect, apart.*100.0% 1/1", out, re.DOTALL)
    assert out.count("Images were drawn.") == 1


def test_uncertified_prompts_are_marked_everywhere_and_give_no_ceiling(cli, tmp_path):
    write_run(tmp_path / "run", ladder(certified=False))
    out = cli("report", "run", "-o", "r.html", "-o", "r.tex", "-o", "r.md").out
    for text in (out, *(Path(name).read_text() for name in ("r.html", "r.tex", "r.md"))):
        assert "17 prompts are not certified" in text
        assert "ladder-v1" in text
        assert "30.0" not in text


def test_the_chart_draws_each_figure_where_it_belongs(tmp_path):
    from matplotlib.figure import Figure

    axes = Figure().subplots()
    _panel(axes, "L3", [write_run(tmp_path / "run", ladder()).summary["by_rung"]["L3"], None])
    wilson = binomtest(6, 8).proportion_ci(method="wilson")
    assert [bar.get_width() for bar in axes.patches] == [75]
    ends = [x for line in axes.lines for x in line.get_xdata()]
    assert ends == pytest.approx([100 * wilson.low, 100 * wilson.high, 30, 30, 12.5, 12.5])


def test_runs_on_other_tasks_are_flagged_and_never_paired(cli, tmp_path):
    runs = [write_run(tmp_path / "a", ladder()), write_run(tmp_path / "b", ladder(certified=False), fingerprint="beef")]
    assert run_differences(runs) == []
    assert "cannot be compared" in cli("report", "a", "b").out
    assert [row.label for row in overview(runs).rows if "ceiling" in row.label] == ["ceiling for model (a)"]


def test_efforts_stand_in_their_order_with_paired_differences(cli, tmp_path):
    runs = [
        write_run(tmp_path / str(right), ladder(right), settings={"reasoning_effort": effort} if effort else {})
        for right, effort in ((8, "xhigh"), (2, None), (4, "high"))
    ]
    rows = [(row.label, row.cells[1].correct) for row in efforts(runs).rows]
    assert rows == [("model, default", 2), ("model, high", 4), ("model, xhigh", 8)]
    [pair] = cli("report", "2", "8", "--json").json["differences"]
    assert (pair["from"], pair["to"], pair["split"]["L3"]["difference"]) == ("model", "model, xhigh", 0.75)


def test_rounding_never_makes_a_score_perfect_or_nothing():
    assert [Cell(share).text for share in (0, 1e-5, 0.99999, 1)] == ["0.0%", "0.1%", "99.9%", "100.0%"]


@pytest.fixture
def hostile(tmp_path):
    return [write_run(tmp_path / "run", ladder(), HOSTILE)]


def test_csv_holds_exact_figures_and_no_formula(hostile):
    rows = list(csv.DictReader(StringIO(report(hostile).csv())))
    [row] = [
        row for row in rows if (row["table"], row["row"], row["column"]) == ("Accuracy per rung", f"'{SHOWN}", "L3")
    ]
    assert (row["value"], row["n"], row["correct"], row["release"]) == ("0.75", "8", "6", "ladder-v1")
    assert float(row["low"]) == pytest.approx(binomtest(6, 8).proportion_ci(method="wilson").low)
    assert "-0.25" in [row["value"] for row in rows]
    assert not any(value.startswith("=") for row in rows for value in row.values())


def test_markdown_keeps_a_name_as_the_text_of_one_cell(hostile):
    page = ET.fromstring(f"<p>{MarkdownIt().enable('table').render(report(hostile).markdown())}</p>")
    cells = [cell.text for cell in page.find("table/tbody/tr")]
    assert (cells[0], cells[2], page.find(".//b")) == (SHOWN, "75.0% [40.9, 92.9] 6/8", None)


def test_latex_runs_no_command_of_a_names(hostile):
    text = report(hostile).latex()
    assert r"\$\textbackslash{}input\{a\}\_\%\&\#" in text
    assert "\\input" not in text
    row = next(line for line in text.splitlines() if "=1+1" in line and "75.0" in line)
    assert len(re.findall(r"(?<!\\)&", row)) == 3


@pytest.mark.slow
def test_the_terminal_and_the_charts_keep_a_name_as_text(hostile, cli):
    out = cli("report", "run", "-o", "chart.pdf").out
    assert "[red]$" in out
    assert "\x1b" not in out
    assert Path("chart.pdf").read_bytes().startswith(b"%PDF")
    assert ET.fromstring(ladder_chart(hostile)).find(".//{*}b") is None


def test_the_chart_names_the_data_of_every_run(tmp_path):
    runs = [write_run(tmp_path / f"run{k}", ladder(), fingerprint=f"f00d{k}") for k in range(6)]
    assert re.findall(rb"f00d(\d)", ladder_chart(runs)) == [b"0", b"1", b"2", b"3", b"4", b"5"]


def test_no_file_is_written_if_any_is_refused(hostile, cli):
    Path("old.md").write_text("mine")
    cli("report", "run", "-o", "new.csv", "-o", "old.md").refused("old.md", "--overwrite")
    cli("report", "run", "-o", "new.csv", "-o", "new.docx").refused(".html")
    assert (Path("old.md").read_text(), Path("new.csv").exists()) == ("mine", False)
