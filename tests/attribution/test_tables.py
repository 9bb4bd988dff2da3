import json
from collections import Counter
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from causalarc.methods.attribution.flow_chart import bands_of
from causalarc.methods.attribution.overview import kappa
from causalarc.methods.attribution.report import section
from causalarc.methods.attribution.steps import LABELS, STEPS
from tests.attribution.support import labelled_run

# The paper's table: the sample, the errors at each step, and their shares of the errors as it prints them.
PAPER = {
    "Mini-ARC (a)": (50, [38, 4, 1, 1], ["86.4%", "9.1%", "2.3%", "2.3%"]),
    "Mini-ARC (b)": (50, [22, 9, 2, 4], ["59.5%", "24.3%", "5.4%", "10.8%"]),
    "Bongard-LOGO (a)": (100, [25, 5, 7, 1], ["65.8%", "13.2%", "18.4%", "2.6%"]),
    "Bongard-LOGO (b)": (100, [10, 12, 3, 2], ["37.0%", "44.4%", "11.1%", "7.4%"]),
    "ACRE (a)": (50, [29, 6, 3, 0], ["76.3%", "15.8%", "7.9%", "0.0%"]),
    "ACRE (b)": (50, [22, 7, 3, 0], ["68.8%", "21.9%", "9.4%", "0.0%"]),
    "ACRE (c)": (50, [0, 9, 0, 0], ["0.0%", "100.0%", "0.0%", "0.0%"]),
}
# Made up: the paper gives only the totals of Mini-ARC (a) and (b), which these rows and columns have.
FLOWS = [[5, 1, 0, 0, 0], [7, 21, 6, 2, 2], [1, 0, 3, 0, 0], [0, 0, 0, 0, 1], [0, 0, 0, 0, 1]]


def _labels(n, counts):
    return ["correct"] * (n - sum(counts)) + [s for s, count in zip(STEPS, counts, strict=True) for _ in range(count)]


def test_the_papers_error_table(tmp_path):
    runs = [labelled_run(tmp_path / name, _labels(n, counts), name) for name, (n, counts, _) in PAPER.items()]
    rows = section(runs).tables[0].rows
    assert [row.label for row in rows] == [f"{name}, checked by code" for name in PAPER]
    for row, (n, counts, shares) in zip(rows, PAPER.values(), strict=True):
        assert [cell.text for cell in row.cells] == [str(n), str(sum(counts)), *shares]
        assert [cell.correct for cell in row.cells[2:]] == counts


def test_the_papers_headline(cli):
    counts = [sum(PAPER[name][1][step] for name in PAPER if "(a)" in name) for step in range(4)]
    labelled_run(Path("run"), _labels(200, counts))
    table = cli("attribute", "run", "--json").json["runs"][0]["methods"]["checked"]
    assert (table["errors"], round(table["steps"]["demo"]["share"], 3)) == (120, 0.767)
    assert (table["perceptual"]["n"], round(table["perceptual"]["share"], 3)) == (103, 0.858)


def test_errors_that_are_apart_stay_in_the_denominator_and_in_view(cli):
    labelled_run(Path("run"), ["correct", "demo", "truncated", "truncated", "error"])
    table = cli("attribute", "run", "--json").json["runs"][0]["methods"]["checked"]
    assert (table["steps"]["demo"]["share"], table["apart"]["reasons"]) == (0.25, {"error": 1, "truncated": 2})
    for command in ("attribute", "report"):
        assert "2 apart because the reply was cut off" in " ".join(cli(command, "run").out.split())


def _two_runs():
    pairs = [
        (a, b) for a, row in zip(LABELS, FLOWS, strict=True) for b, n in zip(LABELS, row, strict=True) for _ in range(n)
    ]
    first, second = zip(*pairs, ("demo", "truncated"), strict=True)
    runs = labelled_run(Path("a"), first, "one stage"), labelled_run(Path("b"), second, "<b>$two$</b>")
    lines = Path("b/problems.jsonl").read_text().splitlines(keepends=True)
    Path("b/problems.jsonl").write_text("".join(reversed(lines)))  # items are joined by id, not by place
    return runs


def test_transitions(cli):
    runs = _two_runs()
    [flow] = cli("attribute", "a", "b", "--json").json["transitions"]
    assert (flow["matrix"], flow["n"], flow["left_out"], flow["method"]) == (FLOWS, 50, 1, "checked")
    rows = section(runs).tables[-1].rows
    assert [row.cells[-1].value for row in rows] == [6, 38, 4, 1, 1, 50]
    assert [cell.value for cell in rows[-1].cells] == [13, 22, 9, 2, 4, 50]


@pytest.mark.slow
def test_the_flow_diagram_is_drawn_alone_and_on_the_page(cli):
    _two_runs()
    assert cli("attribute", "a", "b", "--flow", "flow.svg").status == 0
    assert "1 perception (demo): 38" in Path("flow.svg").read_text()
    cli("attribute", "a", "b", "--flow", "flow.svg").refused("flow.svg", "--overwrite")
    assert cli("report", "a", "b", "-o", "report.html").status == 0
    page = Path("report.html").read_text()
    assert 'alt="From one stage to &lt;b&gt;$two$&lt;/b&gt;: 50 problems, checked by code; 1 more' in page


@given(st.lists(st.lists(st.integers(0, 9), min_size=5, max_size=5), min_size=5, max_size=5))
def test_bands_are_as_wide_as_their_counts_and_never_overlap_at_a_node(matrix):
    bands, total = bands_of(matrix), np.sum(matrix)
    assert [round(band.width * total) for band in bands] == [count for row in matrix for count in row if count]
    for end in ("left", "right"):
        spans = sorted((getattr(band, end), band.width) for band in bands)
        assert all(top + width <= below + 1e-9 for (top, width), (below, _) in pairwise(spans))


@pytest.mark.parametrize(
    ("labels", "manifest", "cause"),
    [(["demo"], {}, "their items differ"), (["demo", "test"], {"fingerprint": "other"}, "different tasks")],
)
def test_runs_whose_items_differ_have_no_transitions(cli, labels, manifest, cause):
    runs = labelled_run(Path("a"), ["demo", "test"]), labelled_run(Path("b"), labels, **manifest)
    cli("attribute", "a", "b").refused(cause)
    shown = section(runs)
    assert (shown.figures, cause in shown.notes[-1], len(shown.tables[0].rows)) == ([], True, 2)


def test_a_run_without_labels(cli):
    assert section([labelled_run(Path("run"), ["demo"], checked=False)]) is None
    cli("attribute", "run").refused("no labels", "--checked", "--judge")
    Path("run/attribution").mkdir()
    Path("run/attribution/judged.jsonl").write_text(json.dumps({"format": "causalarc-attribution/2"}))
    cli("attribute", "run").refused("judged.jsonl, line 1", "causalarc-attribution/2")


def test_kappa():
    assert kappa([[20, 5], [10, 15]]) == pytest.approx(0.4)  # 0.7 agree, and chance gives 0.5
    assert (kappa([[0, 3], [3, 0]]), kappa([[7, 0], [0, 0]]), kappa([[0, 0], [0, 0]])) == (-1, None, None)


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3)), min_size=1, max_size=30))
def test_kappa_against_every_pairing(pairs):
    counts = Counter(pairs)
    seen, chance = np.mean([a == b for a, b in pairs]), np.mean([a == b for a, _ in pairs for _, b in pairs])
    expected = None if chance == 1 else pytest.approx((seen - chance) / (1 - chance))
    assert kappa([[counts[a, b] for b in range(4)] for a in range(4)]) == expected
