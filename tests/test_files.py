import pytest

from causalarc import files
from causalarc.errors import InputError, brief, printable, unknown
from causalarc.files import atomic_write, parse_json, read_lines, read_text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
def test_text_is_read_in_any_marked_encoding(tmp_path, encoding):
    (tmp_path / "a").write_bytes("\ufeffé\r\n\r\n\ufeffb\u2028c".encode(encoding))
    assert list(read_lines(tmp_path / "a")) == [(1, "é\n"), (3, "b\u2028c")]


def test_unreadable_files_are_named(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "MAX_DOCUMENT", 4)
    (tmp_path / "latin").write_bytes(b"caf\xe9")
    (tmp_path / "long").write_text("12345")
    for name, cause in {"latin": "not text", "long": "larger than", "gone": "no such", ".": "not a regular"}.items():
        with pytest.raises(InputError, match=cause):
            read_text(tmp_path / name)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (" \n", "the file is empty"),
        ('{"a":\n[1,', "line 2, column 4: the JSON is cut off"),
        ('{"a": oops}', "line 1, column 7: not valid JSON"),
        ("```json\n{}\n```", "Markdown fence"),
        ('{"é": 1\n// a note\n}', "line 2, column 1: JSON allows no comment"),
        ("[NaN]", "neither NaN"),
        ("version https://git-lfs.example/spec", "git lfs pull"),
    ],
)
def test_broken_json_is_placed_and_explained(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        parse_json(text, tmp_path)


def write(path, then=lambda: None, overwrite=False):
    with atomic_write(path, overwrite) as file:
        file.write(b"new")
        then()


def contents(folder):
    return {path.name: path.read_text() for path in folder.iterdir()}


def test_a_file_takes_its_name_only_when_whole(tmp_path):
    path, seen = tmp_path / "deep" / "out", []
    write(path, lambda: seen.append(path.exists()))
    assert (seen, contents(path.parent)) == ([False], {"out": "new"})


def test_an_interrupted_write_keeps_the_old_file(tmp_path):
    def interrupt():
        raise KeyboardInterrupt

    (tmp_path / "out").write_text("old")
    with pytest.raises(KeyboardInterrupt):
        write(tmp_path / "out", interrupt, overwrite=True)
    assert contents(tmp_path) == {"out": "old"}


def test_a_file_that_appears_meanwhile_is_kept(tmp_path):
    with pytest.raises(InputError, match="already exists"):
        write(tmp_path / "out", lambda: (tmp_path / "out").write_text("theirs"))
    assert contents(tmp_path) == {"out": "theirs"}


def test_overwriting_a_link_writes_through_it(tmp_path):
    (tmp_path / "real").write_text("old")
    (tmp_path / "link").symlink_to("real")
    write(tmp_path / "link", overwrite=True)
    assert contents(tmp_path) == {"real": "new", "link": "new"}


@pytest.mark.parametrize(("name", "cause"), [(".", "a folder"), ("file/out", "cannot write it: Not a directory")])
def test_an_impossible_place_is_named(tmp_path, name, cause):
    (tmp_path / "file").write_text("old")
    with pytest.raises(InputError, match=cause):
        write(tmp_path / name, overwrite=True)
    assert contents(tmp_path) == {"file": "old"}


def test_messages_suggest_and_stay_on_one_short_line():
    assert unknown("suite", "STANDRD", ["paper", "standard"]) == "unknown suite 'STANDRD'; did you mean 'standard'?"
    assert unknown("suite", "zz", ["paper", "standard"]) == "unknown suite 'zz'; choose from paper, standard"
    assert brief("x" * 100, 8) == "'xxxx..."
    assert printable("a\nb\x1b[2Jé") == "a b\\x1b[2Jé"
