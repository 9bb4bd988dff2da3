import csv
import re
from io import StringIO
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import causalarc
from causalarc import Task, attribute
from causalarc.methods.attribution.spreadsheets import csv_bytes
from causalarc.methods.attribution.steps import label_named
from tests.attribution.support import MIRROR, Scripted, labelled_run, labels_in
from tests.evaluators.support import read_rows, write_rows

CHECKED = ["correct", "demo", "demo", "inductive", "inductive", "test", "error"]
TYPED = {2: "1", 3: "Inductive", 4: " 2 inductive ", 5: "2.0", 6: "unclear"}
IMPORTED = ["correct", "demo", "inductive", "inductive", "inductive", "unclear", "error"]


def rows_of(path):
    return list(csv.reader(StringIO(Path(path).read_text("utf-8-sig"))))


def saved(rows, encoding="utf-8", before="", **dialect):
    text = StringIO()
    csv.writer(text, **dialect).writerows(rows)
    Path("done.csv").write_bytes((before + text.getvalue()).encode(encoding))
    return "done.csv"


@pytest.fixture
def rows(cli):
    labelled_run(Path("run"), CHECKED)
    assert cli("attribute", "run", "--export", "sample.csv", "--json").json["to_label"] == 5
    found = rows_of("sample.csv")
    for item, label in TYPED.items():
        found[item][1:3] = label, 'déjà vu; "so", it\'s\nsaid'
    return found


@pytest.mark.parametrize(
    "save",
    [
        saved,
        lambda rows: saved(rows, "utf-8-sig", "sep=;\r\n", delimiter=";"),
        lambda rows: saved(rows, "utf-16", delimiter="\t"),
        lambda rows: saved(rows, "utf-16-be", quoting=csv.QUOTE_ALL),
        lambda rows: saved(rows, "cp1252", '"My" labels, 2026\r\r', delimiter=";", lineterminator="\r\n"),
        lambda rows: saved(
            [[" KEY " if cell == "key" else cell.replace("label", "Label") for cell in r] for r in rows]
        ),
        lambda rows: saved([["", *row[::-1], "mine"] for row in (rows[0], *rows[:0:-1])]),
        lambda rows: saved([*rows[:3], [], [""] * 9, *rows, ["Total", "", "7"]]),
        lambda rows: saved([[row[1], row[4].upper(), row[2]] for row in rows]),
    ],
)
def test_a_sample_is_read_back_however_it_was_saved(cli, rows, save):
    found = cli("attribute", "run", "--import", save(rows), "--json").json
    assert labels_in(found, "imported") == IMPORTED
    assert found["runs"][0]["methods"]["imported"]["labels"]["1:ar0:all"]["note"] == rows[2][2]


def test_agreement_with_the_other_two(cli, rows):
    cli("attribute", "run", "--import", saved(rows))
    pairs = attribute("run", judge=Scripted(lambda _: "Verdict: 2"))["runs"][0]["agreement"]
    # Checked 1122 and imported 1222 agree on 3 in 4, where chance gives (2 x 1 + 2 x 3) / 16.
    assert [(*pair["between"], pair["n"], pair["share"], pair["kappa"], pair["left_out"]) for pair in pairs] == [
        ("checked", "imported", 4, 0.75, 0.5, 2),
        ("checked", "judged", 5, 0.4, 0, 1),
        ("imported", "judged", 4, 0.75, 0, 2),
    ]
    assert re.search(r"checked by code and imported +75.0% 3/4 .* 0.50", cli("report", "run").out)


@pytest.mark.parametrize(
    ("item", "column", "cell", "cause"),
    [
        (2, 1, "perception", "row 3: 'perception' is not a label"),
        (2, 1, "correct", "row 3: the answer was scored wrong"),
        (1, 1, "3", "row 2: it is labelled '3', but has no error to attribute"),
        (2, 4, "k0", "row 3: it was exported from another run"),
        (2, 4, "", "row 3: it has no key"),
        (2, 3, "2:ar0:all", "row 3: its id and its key are of different problems"),
        (0, 4, "", "no row has the headings key and label"),
        (0, 2, "Label", "row 1: two columns are headed label"),
    ],
)
def test_a_faulty_file_changes_nothing(cli, rows, item, column, cell, cause):
    rows[item][column] = cell
    cli("attribute", "run", "--import", saved(rows)).refused("done.csv", cause)
    assert not Path("run/attribution").exists()


def test_files_that_are_unlabelled_cut_off_or_at_odds(cli, rows):
    cli("attribute", "run", "--import", "sample.csv").refused("no wrong answer in it has a label")
    cli("attribute", "run", "--import", saved([*rows, ["", "4", *rows[2][2:]]])).refused("row 9", "another label")
    Path("cut.csv").write_text(Path(saved(rows)).read_text().partition("My fault is test")[0])
    cli("attribute", "run", "--import", "cut.csv").refused("row 7", "cut off")
    Path("book.csv").write_bytes(b"PK\x03\x04")
    cli("attribute", "run", "--import", "book.csv").refused("save the sheet as CSV")


def test_a_second_file_adds_labels_and_changes_them_only_when_told_to(cli, rows):
    cli("attribute", "run", "--import", saved(rows[:4]))
    rows[2][1], rows[3][1] = "", "4"
    cli("attribute", "run", "--import", saved(rows)).refused("row 4", "labelled it inductive", "--overwrite")
    found = cli("attribute", "run", "--import", "done.csv", "--overwrite", "--json").json
    assert labels_in(found, "imported") == ["correct", "demo", "deductive", *IMPORTED[3:]]


def test_labels_outlive_a_resume_of_the_problems_that_had_failed(cli, rows):
    results = read_rows("run/results.jsonl")
    write_rows("run/results.jsonl", [*results[:6], results[5] | {"id": results[6]["id"]}])
    found = cli("attribute", "run", "--import", saved(rows), "--json").json
    assert labels_in(found, "imported") == [*IMPORTED[:6], "unlabelled"]


def test_a_sample_is_seeded_and_the_same_for_runs_on_the_same_problems(cli):
    def ids(run, *more):
        assert cli("attribute", run, "--export", "s.csv", "--overwrite", "--sample", 8, *more).status == 0
        return [row[3] for row in rows_of("s.csv")[1:]]

    labelled_run(Path("a"), ["demo"] * 40), labelled_run(Path("b"), ["correct", "test"] * 20)
    assert len(set(ids("a"))) == 8
    assert ids("a") == ids("b") != ids("a", "--sample-seed", 1)
    Path("s.csv").unlink()
    cli("attribute", "a", "--export", "s.csv").refused("s.html", "--overwrite")
    assert not Path("s.csv").exists()


def test_the_page_shows_the_images_and_the_whole_trace_as_text(cli):
    reply = f"=HYPERLINK(1) <script>x</script> {'😀' * 20_000} [[1]]"
    causalarc.evaluate([Task.model_validate(MIRROR)], Scripted(lambda _: reply), "run", images=True)
    cli("attribute", "run", "--export", "sample.csv")
    row, page = dict(zip(*rows_of("sample.csv"), strict=True)), Path("sample.html").read_text()
    assert row["trace"].startswith("'=HYPERLINK")
    assert row["trace"].endswith("[[1]]")
    assert 30_000 < len(row["trace"].encode("utf-16-le")) // 2 <= 32_767
    assert (page.count('src="data:image/png'), page.count("😀"), "<script" in page) == (5, 20_000, False)


@given(st.lists(st.text('=+-@;,"\t\n\r a', max_size=8), min_size=1, max_size=3), st.sampled_from(",;\t"))
def test_no_cell_is_a_formula_whatever_separator_opens_the_file(cells, delimiter):
    text = csv_bytes([["1", *cells]]).decode("utf-8-sig")
    opened = [cell for row in csv.reader(StringIO(text, newline=""), delimiter=delimiter) for cell in row]
    assert not [cell for cell in opened if cell.lstrip().startswith(tuple("=+-@"))]


@pytest.mark.parametrize(
    ("label", "names"),
    [
        ("demo", ["1", "01", "1,00", "Step 1", "DEMO", "Perception (demo)", "1. demos"]),
        ("inductive", ["2", "Reasoning (inductive)", "induction"]),
        ("test", ["3", "perception_test", "\uff13"]),
        ("deductive", ["4.", "4 - Deductive"]),
        (None, ["5", "1.5", "1,2", "-1", "1?", "2 demo", "reasoning", "step", "demo, test", "1/2"]),
    ],
)
def test_a_label_by_number_or_by_name(label, names):
    assert [label_named(name) for name in names] == [label] * len(names)


def test_python_exports_a_sample_and_reads_it_back(rows):
    assert attribute("run", export="again.csv")["to_label"] == 5
    assert Path("again.csv").read_bytes() == Path("sample.csv").read_bytes()
    assert labels_in(attribute("run", labels=saved(rows)), "imported") == IMPORTED
    with pytest.raises(causalarc.InputError, match="export and labels do not go together"):
        attribute("run", export="more.csv", labels="done.csv")
