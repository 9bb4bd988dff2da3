"""Any option may be a list, and what varies in a file is a tag."""

import json
from pathlib import Path

import pytest

import causalarc


def tags_of(cli, *arguments):
    assert cli("generate", *arguments, "-n", 8, "-o", "tasks.jsonl", "--overwrite").status == 0
    assert cli("prompts", "tasks.jsonl", "--setting", "ar", "-o", "prompts.jsonl", "--overwrite").status == 0
    return [json.loads(line)["tags"] for line in Path("prompts.jsonl").read_text().splitlines()]


@pytest.mark.parametrize(
    ("source", "setting", "tag", "values"),
    [
        ("--suite=circuit", "level=1,2,4", "level", [1, 2, 4]),
        ("--suite=circuit", "equations=shown,hidden", "equations", ["shown", "hidden"]),
        pytest.param("--suite=composed", "depth=1,2,3", "depth", [1, 2, 3], marks=pytest.mark.slow),
        ("--world=two-panel-gate", "difficulty=0,0.25", "difficulty", [0.0, 0.25]),
        ("--world=two-panel-gate", "interventional=1,2", "interventional", [1, 2]),
        ("--world=two-panel-gate", "demos=2,3", "option_demos", [2, 3]),
    ],
)
def test_a_swept_option_is_a_tag_of_its_own_type_and_no_other_is(cli, source, setting, tag, values):
    rows = tags_of(cli, source, "--set", setting)
    assert repr([tags[tag] for tags in rows]) == repr((values * 4)[:8])
    assert set().union(*rows) - {"world", "theme", "size", "level", "certified"} <= {tag}


def test_what_differs_only_between_worlds_is_no_tag(cli):
    assert not any("difficulty" in tags for tags in tags_of(cli, "--world=drift", "--world=two-panel-gate"))


def test_options_that_vary_between_joined_files_are_broken_down_in_the_summary(tmp_path):
    parts = [causalarc.generate("circuit", n=2, options={"level": 1, "equations": e}) for e in ("hidden", "shown")]
    summary = causalarc.evaluate([*parts[0], *parts[1]], "ideal", tmp_path / "run").summary
    assert set(summary["by_equations"]) == {"hidden", "shown"}
    assert set(summary["by_level"]) == {"1"}
