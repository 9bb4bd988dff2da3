"""Files as people save, pack and break them, in every layout."""

import gzip
import io
import json
import pickle
import tarfile
import zipfile
from copy import deepcopy

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from causalarc import files as plumbing
from causalarc.datasets import tree as trees
from causalarc.datasets import validation
from causalarc.datasets.sources import Source
from causalarc.datasets.tree import File, Tree
from causalarc.errors import InputError
from causalarc.prompts.cases import Composer
from tests.datasets.downloads import LAYOUTS, arc, as_bytes, pair, write, zipped

LFS = b"version https://git-lfs.example/spec/v1\noid sha256:00\nsize 12\n"
LITTER = {"__MACOSX/._a.json": b"\0\xff", ".DS_Store": b"\0", "README.md": b"# Tasks", "app/package.json": {"a": 1}}
SAVINGS = {
    "utf-16": lambda name, data: (name, data.decode().encode("utf-16")),
    "windows": lambda name, data: (name.upper(), b"\xef\xbb\xbf\r\n" + data.replace(b"\n", b"\r\n\r\n")),
    "key order": lambda name, data: (name, data if name.endswith("l") else as_bytes(reordered(data))),
    "gzip": lambda name, data: (f"{name}.gz", gzip.compress(data.decode().encode("utf-32"))),
}


def reordered(data):
    return json.loads(data, object_hook=lambda keys: dict(reversed(keys.items())))


def content(path):
    return [task.model_dump(exclude={"id", "tags"}) | {"id": task.id.lower()} for task in Source(path)]


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("saving", SAVINGS)
def test_a_dataset_is_the_same_however_it_was_saved(tmp_path, layout, saving):
    plain = content(write(tmp_path / "plain", LAYOUTS[layout]))
    files = dict(SAVINGS[saving](name, as_bytes(data)) for name, data in LAYOUTS[layout].items()) | LITTER
    assert plain
    assert content(write(tmp_path / "saved", files)) == plain
    assert content(zipped(tmp_path / "saved.dat", {f"top/{name}": data for name, data in files.items()})) == plain


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda data: data[:-2], "cut off"),
        (lambda data: LFS, "Git LFS pointer"),
        (lambda data: b"", "empty"),
        (lambda data: gzip.compress(data)[:-12], "gzip file is cut off"),
    ],
)
def test_no_broken_file_leaves_a_smaller_dataset(tmp_path, layout, spoil, cause):
    for count, (name, data) in enumerate(LAYOUTS[layout].items()):
        folder = write(tmp_path / str(count), LAYOUTS[layout] | {name: spoil(as_bytes(data))})
        with pytest.raises(InputError, match=f"{name.rpartition('/')[2]}.*{cause}"):
            list(Source(folder))


def test_validate_lists_every_fault_with_its_file_and_task(cli):
    ragged = {"t1": arc(1) | {"train": [pair([[1], [1, 2]], [[10]])]}, "t2": arc(2), "t3": 5}
    write("d", {"a.json": ragged, "b.json": LFS, "c.json": as_bytes({"t4": arc(1)})[:-2]})
    done = cli("validate", "d", "--json")
    assert (done.status, done.json["tasks"]) == (1, 3)
    wanted = [
        ("b.json", "LFS"),
        ("a.json, task t1: train[0].input", "ragged"),
        ("a.json, task t1: train[0].output", "holds 10"),
        ("a.json, task t3", "not a task"),
        ("c.json", "cut off"),
    ]
    for problem, (place, cause) in zip(done.json["problems"], wanted, strict=True):
        assert place in problem
        assert cause in problem


def test_validate_stops_at_its_limit(cli, monkeypatch):
    monkeypatch.setattr(validation, "MOST_PROBLEMS", 3)
    write(".", {"a.jsonl": b'{"test": 1, "train": []}\n' + b"x\n" * 9})
    found = cli("validate", "a.jsonl", "--json").json
    assert (len(found["problems"]), len(found["notices"])) == (3, 1)


@pytest.mark.parametrize(("rows", "columns"), [(201, 2), (2, 201)])
def test_a_grid_over_the_limit_is_named_with_its_pair_and_size(cli, rows, columns):
    def task(rows, columns):
        return arc(1) | {"test": [pair([[1]], [[0] * columns] * rows)], "published": {}}

    write(".", {"big.json": task(rows, columns), "full.json": task(200, 200)})
    cli("prompts", "big.json", "-o", "p.jsonl").refused("big.json", "test[0].output", f"{rows}x{columns}")
    assert cli("validate", "full.json").status == 0


def test_bombs_are_refused_before_they_are_unpacked(cli, monkeypatch):
    monkeypatch.setattr(plumbing, "FREE_OF_RATIO", 2**16)
    spaces = b" " * 2**22
    zipped("bomb.zip", {"a.json": spaces})
    zipped("inner.zip", {"a.json.gz": gzip.compress(spaces)})
    with zipfile.ZipFile(zipped("padded.zip", {"a.json": spaces}), "a") as archive:
        archive.writestr("padding.bin", spaces)
    write(".", {"bomb.json.gz": gzip.compress(spaces), "blank.jsonl": b"\n" * 100_002, "deep.json": b"[" * 2000})
    for name in ("bomb.zip", "inner.zip", "padded.zip", "bomb.json.gz"):
        cli("validate", name).refused(name, "600 times its size")
    cli("validate", "blank.jsonl").refused("100,000 blank lines")
    cli("validate", "deep.json").refused("1024 levels")


@pytest.mark.parametrize(("limit", "cause"), [("MAX_MEMBERS", "files"), ("MAX_UNPACKED", "GiB")])
def test_a_zip_past_a_limit_is_refused(cli, monkeypatch, limit, cause):
    monkeypatch.setattr(trees, limit, 1)
    cli("validate", zipped("many.zip", LAYOUTS["arc"]).resolve()).refused("the limit", cause)


@pytest.mark.parametrize("name", ["../out.json", "/out.json", "a\\..\\..\\out.json"])
def test_a_name_that_leaves_the_zip_is_refused(cli, tmp_path, name):
    cli("validate", zipped(tmp_path / "a.zip", {name: arc(1)})).refused("leads outside")
    assert [path.name for path in tmp_path.iterdir()] == ["a.zip"]


def test_what_is_not_a_dataset_says_what_it_is(cli):
    whole = zipped("a.zip", LAYOUTS["arc"]).read_bytes()
    with tarfile.open("a.tgz", "w:gz") as archive:
        archive.addfile(tarfile.TarInfo("a.json"), io.BytesIO())
    damaged = whole[:50] + bytes(8) + whole[58:]
    write(".", {"cut.zip": whole[:-30], "bad.zip": damaged, "page.json": b"<!DOCTYPE html>", "d/a.zip": whole})
    cli("validate", "cut.zip").refused("cut off")
    cli("show", "bad.zip").refused("a.json", "damaged")
    cli("validate", "a.tgz").refused("tar archive")
    cli("validate", "page.json").refused("web page")
    cli("validate", "d").refused("name a zip itself", "a.zip")


def test_a_file_finds_its_neighbours_later_and_elsewhere(tmp_path):
    files = {"config/a.json": {}, "Images/0.PNG": b"pixels"}
    for path in (write(tmp_path / "d", files) / "config" / "a.json", zipped(tmp_path / "d.zip", files)):
        file = pickle.loads(pickle.dumps(Tree(path).files[-1]))
        assert file.near("../images/0.png").read_bytes() == b"pixels"
        assert file.near("../images/1.png") is None


@pytest.mark.parametrize(
    ("name", "stem", "suffix"),
    [
        ("a.b/c._d.JSON.GZ", "c._d", ".json"),
        ("a.b/c", "c", ""),
        ("c.gz", "c", ""),
        (".json", ".json", ""),
        ("c.", "c.", ""),
    ],
)
def test_only_the_last_suffix_is_stripped(tmp_path, name, stem, suffix):
    assert (File(tmp_path, name).stem, File(tmp_path, name).suffix) == (stem, suffix)


def test_a_link_back_to_its_own_folder_is_followed_once(tmp_path):
    (write(tmp_path, LAYOUTS["arc"]) / "training" / "loop").symlink_to(tmp_path)
    assert [task.id for task in Source(tmp_path)] == ["a", "b"]


def places_in(value, path=()):
    yield path
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield from places_in(value[key], (*path, key))


@pytest.mark.slow
@settings(max_examples=300)
@given(st.data())
def test_any_value_in_any_place_is_read_or_named(tmp_path_factory, data):
    files = deepcopy(LAYOUTS[data.draw(st.sampled_from(list(LAYOUTS)))])
    *path, last = data.draw(st.sampled_from(list(places_in(files))[1:]))
    holder = files
    for key in path:
        holder = holder[key]
    holder[last] = data.draw(
        st.sampled_from([None, True, -1, 1.5, "3", "[[ ->", [], {}, [[]], [{}], [[[1]]], {"a": 1}])
    )
    try:
        source = Source(write(tmp_path_factory.mktemp("spoilt"), files))
    except InputError:
        return
    problems = validation.validate(source).problems
    if problems:
        with pytest.raises(InputError):
            list(source)
    else:
        assert json.dumps([case.row() for case in Composer().cases(source)]) != "[]"
