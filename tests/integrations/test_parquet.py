import gzip
import json
import re
import shlex
import shutil
import zipfile
from itertools import islice
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import causalarc
from causalarc.datasets.parquet import record_of, row_of
from causalarc.integrations import cards, parquet
from causalarc.tasks.labelled import LabelTask
from tests.extras import needs

pytestmark = needs("pyarrow")

LABELLED = LabelTask(
    id="blickets",
    kind="acre",
    train=[{"things": ["red metal cube"], "label": "on"}],
    test=[{"things": ["red metal cube"], "label": "on", "type": "direct"}],
)


@pytest.fixture
def export(cli):
    def run(source, out="set", *options):
        done = cli("export", source, "--format", "parquet", "-o", out, *options)
        assert done.status == 0, done.err
        return Path(out)

    return run


def commands_on(card):
    return [shlex.split(line) for line in re.search(r"```sh\n(.*?)```", card.read_text(), re.DOTALL)[1].splitlines()]


@pytest.mark.parametrize("name", ["set", "set.parquet"])
def test_tasks_come_back_whole_and_give_the_same_run(export, tasks, name, monkeypatch):
    from pyarrow.parquet import read_metadata

    monkeypatch.setattr(parquet, "_ROWS_AT_A_TIME", 2)
    monkeypatch.setattr(parquet, "_GROUP_BYTES", 1)
    mixed = [*tasks[:3], *causalarc.generate(worlds="drift", n=1), LABELLED]
    causalarc.save(mixed, "mixed.jsonl")
    out = export("mixed.jsonl", name)
    assert [task.record() for task in causalarc.load(out)] == [task.record() for task in mixed]
    about = read_metadata(out / "tasks.parquet" if out.is_dir() else out)
    assert about.num_row_groups == 3
    run, again = (causalarc.evaluate(source, "copy-input").manifest for source in ("mixed.jsonl", out))
    assert (again.fingerprint, again.digest) == (run.fingerprint, run.digest)
    card = about.metadata[b"causalarc.card"].decode()
    assert f"| fingerprint | `{run.fingerprint}` |" in card
    assert f"| questions | {run.n} |" in card
    assert "generate" not in card.partition("```sh")[2].partition("```")[0]


@pytest.mark.slow
@pytest.mark.parametrize(
    "name",
    ["causalarc/static", "acre/ACRE_IID", "bongard_logo/ShapeBongard_V2", "kaggle_2024/arc-agi_test_challenges.json"],
)
def test_public_datasets_come_back_whole(export, data, name):
    out = export(data / name, "set", "--limit", "3")
    given = islice(causalarc.load(data / name), 3)
    assert [task.record() for task in causalarc.load(out)] == [task.record() for task in given]
    assert "whose licence and credit still apply" in (out / "README.md").read_text()


values = st.recursive(
    st.none() | st.booleans() | st.integers(-(2**63), 2**64 - 1) | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["name", "seed", "details"]), inner),
    max_leaves=6,
)


@given(st.dictionaries(st.sampled_from(["id", "world", "origin", "train", "details", "layout", "new"]), values))
def test_a_key_of_any_type_survives(record):
    import pyarrow as pa

    from causalarc.datasets.parquet import schema

    [row] = pa.Table.from_pylist([row_of(record)], schema()).to_pylist()
    assert record_of(row) == record


@pytest.mark.parametrize(
    "options",
    [
        "--suite ladder-v1 -n 2",
        "--world row-beams --world count-corners --seed 7 --start 3 -n 12 --set demos=2 --set row-beams.size=5",
        "--world two-panel-gate -n 9 --set size=4,6 --set difficulty=0.25 --set shortcuts=allow",
    ],
)
def test_the_commands_on_the_card_make_the_same_files(cli, export, options, tmp_path, monkeypatch):
    monkeypatch.setattr(cards, "REMADE", 6)
    cli("generate", *options.split(), "-o", "private/my tasks.jsonl")
    card = export(tmp_path / "private" / "my tasks.jsonl", tmp_path / "private" / "set") / "README.md"
    assert "private" not in card.read_text()
    assert f"causalarc {causalarc.__version__}" in card.read_text()
    assert ('split: "test"' in card.read_text()) == ("ladder-v1" in options)
    assert [cli(*words[1:]).status for words in commands_on(card)] == [0, 0]
    for name in ("README.md", "tasks.parquet"):
        assert Path("set", name).read_bytes() == Path("private/set", name).read_bytes()


@pytest.mark.parametrize("change", ["gap", "edit", "path"])
def test_the_card_gives_no_command_that_would_make_other_tasks(export, change, monkeypatch):
    monkeypatch.setattr(cards, "REMADE", 2)
    records = [task.record() for task in causalarc.generate(worlds="count-corners", n=4)]
    if change == "gap":
        del records[2]
    elif change == "edit":
        records[0]["test"][0]["output"] = [[1]]
    else:
        Path("own.py").write_text("open('ran', 'w')")
        for record in records:
            record["world"]["name"] = "own.py"
    Path("tasks.jsonl").write_text("\n".join(map(json.dumps, records)))
    assert [words[1] for words in commands_on(export("tasks.jsonl") / "README.md")] == ["export"]
    assert not Path("ran").exists()


def test_the_card_holds_the_options(export, task_file):
    out = export(task_file, "set", "--limit", "1", "--augment", "--as-split", "dev")
    assert commands_on(out / "README.md")[-1][2:] == shlex.split(
        "tasks.jsonl --format parquet --as-split dev --limit 1 --augment -o set"
    )


def test_one_split_is_exported_under_its_own_name(export):
    causalarc.save([LABELLED.model_copy(update={"id": s, "tags": {"split": s}}) for s in ("train", "test")], "a.jsonl")
    out = export("a.jsonl", "set", "--split", "test")
    assert [task.id for task in causalarc.load(out)] == ["test"]
    assert 'split: "test"' in (out / "README.md").read_text()
    assert commands_on(out / "README.md")[-1][-4:] == ["--split", "test", "-o", "set"]


def test_nothing_is_lost_or_left_behind(cli, export, task_file):
    def refused(source, out, *options, words):
        cli("export", source, "--format", "parquet", "-o", out, *options).refused(words)

    before = (export(task_file, "set", "--limit", "2") / "tasks.parquet").read_bytes()
    Path("broken.jsonl").write_text(task_file.read_text() + "{\n")
    Path("README.md").write_text("mine")
    refused(task_file, "set", words="already exists")
    refused("broken.jsonl", "set", "--overwrite", words="line 9")
    refused("broken.jsonl", "new", words="line 9")
    refused(task_file, ".", "--overwrite", words="not of an export")
    refused(task_file, "README.md", "--overwrite", words="it is a file")
    refused(task_file, "new", "--as-split", 'a"\nb', words="letters, digits")
    assert sorted(map(str, Path().rglob("*"))) == [
        "README.md",
        "broken.jsonl",
        "set",
        "set/README.md",
        "set/tasks.parquet",
    ]
    assert (Path("set/tasks.parquet").read_bytes(), Path("README.md").read_text()) == (before, "mine")
    assert len(list(causalarc.load(export(task_file, "set", "--overwrite")))) == 8
    export(task_file, "tasks.parquet")
    refused(task_file, ".", "--overwrite", words="not of an export")


def test_it_is_read_however_it_was_packed_or_named(export, task_file, tasks):
    data = export(task_file, "one.parquet", "--limit", "2").read_bytes()
    Path("a.parquet.gz").write_bytes(gzip.compress(data))
    Path("no suffix").write_bytes(data)
    with zipfile.ZipFile("a.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("set/TASKS.PARQUET", data)
    for name in ("a.parquet.gz", "no suffix", "a.zip"):
        assert list(causalarc.load(name)) == tasks[:2]


def test_a_bad_file_gets_one_line(cli, export, task_file, monkeypatch):
    import pyarrow as pa
    from pyarrow.parquet import read_table, write_table

    def refused(*words):
        cli("prompts", "bad.parquet", "-o", "prompts.jsonl").refused("bad.parquet", *words)

    good = export(task_file, "good.parquet", "--limit", "2")
    data, table = good.read_bytes(), read_table(good)
    for damaged in (data[:-100], data[:60] + bytes([data[60] ^ 1]) + data[61:]):
        Path("bad.parquet").write_bytes(damaged)
        refused("cut off or damaged")
    for column, cells, words in [
        ("layout", ["causalarc-parquet/2"] * 2, "this release reads causalarc-parquet/1"),
        ("details", [None, "[1"], "row 1: `details` must be a JSON object"),
        ("details", [1, 2], "must be a JSON object"),
        ("train", ["text", "text"], "train: 'text' is not"),
        ("id", ["twin", "twin"], "already used"),
        ("id", [1, 2], "row 0"),
    ]:
        write_table(table.drop_columns(column).append_column(column, pa.array(cells)), "bad.parquet")
        refused(words)
    write_table(pa.table({"text": ["a"]}), "bad.parquet")
    refused("no column `layout`")
    write_table(table.slice(0, 0), "bad.parquet")
    refused()
    shutil.copy(good, "bad.parquet")
    monkeypatch.setattr("causalarc.datasets.parquet.MOST_IN_A_ROW", 100)
    refused("past the limit")
    monkeypatch.setattr("causalarc.extras.find_spec", lambda name: None)
    refused("pip install 'causalarc[parquet]'")


@pytest.mark.slow
@needs("datasets")
def test_datasets_opens_it_and_we_read_what_datasets_writes(export, task_file, tasks, load_dataset):
    splits = load_dataset(str(export(task_file, "set", "--as-split", "dev")))
    assert list(splits) == ["dev"]
    first = splits["dev"][0]
    assert (first["id"], first["world"]["theme"]) == (tasks[0].id, "counting")
    assert first["questions"][1]["factual"]["output"] == tasks[0].questions[1].factual.output
    assert (
        first["train"][0]["counterfactuals"][0]["do"]["description"]
        == tasks[0].train[0].counterfactuals[0].do.description
    )
    chosen = splits["dev"].filter(lambda row: row["world"]["theme"] == "logical").add_column("mine", [1, 2])
    chosen.to_parquet("chosen.parquet")
    assert list(causalarc.load("chosen.parquet")) == [tasks[2], tasks[6]]
