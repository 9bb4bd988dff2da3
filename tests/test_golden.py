"""Pins what a seed gives. Run this module to add the fingerprint of a new world, or of a new version of one."""

import json
from dataclasses import replace
from hashlib import sha256
from pathlib import Path

import pytest

import causalarc
from causalarc.generators.fanout import stream_lines
from causalarc.generators.recipes import make_plan
from causalarc.generators.suites import SUITES, release_lines
from causalarc.scms.registry import built_in

GOLDEN = Path(__file__).with_name("golden.json")
LADDER_V1 = "64e4bfe404792014db4f1ca1f46ff92f2877dbd4a15a4c7827ebf0a99a592b76"


def fingerprint(name):
    options = [{}] if built_in()[name].separating else [{}, {"interventions": "paper", "shortcuts": "allow"}]
    lines = [line for each in options for line in stream_lines(make_plan(worlds=[name], options=each), range(8))]
    return sha256(b"".join(lines)).hexdigest()[:16]


@pytest.mark.parametrize("name", built_in())
def test_a_version_of_a_world_always_gives_the_same_tasks(name):
    assert fingerprint(name) == json.loads(GOLDEN.read_text())[f"{name}/{built_in()[name].version}"]


def test_ladder_v1_is_frozen(cli):
    assert cli("generate", "--suite", "ladder-v1", "-o", "v1.jsonl").status == 0
    assert sha256(Path("v1.jsonl").read_bytes()).hexdigest() == LADDER_V1
    done = cli("evaluate", "v1.jsonl", "--solver", "copy-input", "--setting", "ar", "-o", "run")
    published = causalarc.Run("run").summary["fingerprint"]
    assert f"ladder-v1, fingerprint {published}" in done.out
    assert f"`{published}`" in (Path(__file__).parents[1] / "docs" / "certificates.md").read_text("utf-8")


@pytest.mark.parametrize("step", [33, pytest.param(1, marks=pytest.mark.slow)])
def test_the_worlds_still_give_the_tasks_of_ladder_v1(cli, step):
    causalarc.save(causalarc.generate("ladder-v1", n=400)[::step], "v1.jsonl")
    checked = cli("validate", "v1.jsonl", "--json").json
    assert (checked["problems"], checked["recomputed"]) == ([], len(range(0, 400, step)))


def test_a_release_comes_in_slices_and_shards(cli):
    whole = causalarc.generate("ladder-v1", n=30)
    assert causalarc.generate("ladder-v1", n=5, start=25) == whole[25:]
    assert cli("generate", "--suite", "ladder-v1", "-n", 30, "--shard-size", 7, "-o", "shards").status == 0
    assert list(causalarc.load("shards")) == whole


def test_a_release_that_is_not_the_published_one_is_refused(cli, monkeypatch):
    monkeypatch.setitem(SUITES, "ladder-v1", replace(SUITES["ladder-v1"], sha256="0" * 64))
    release_lines.cache_clear()
    cli("generate", "--suite", "ladder-v1", "-o", "v1.jsonl").refused("not the published tasks")


@pytest.mark.parametrize("change", [("--seed", 1), ("--set", "demos=3"), ("-n", 401), ("--start", 400)])
def test_a_release_cannot_be_varied(cli, change):
    cli("generate", "--suite", "ladder-v1", *change, "-o", "v1.jsonl").refused("ladder-v1 is frozen")


if __name__ == "__main__":
    known = json.loads(GOLDEN.read_text()) if GOLDEN.exists() else {}
    current = {f"{name}/{world.version}": fingerprint(name) for name, world in built_in().items()}
    GOLDEN.write_text(json.dumps(current | known, indent=2, sort_keys=True) + "\n")
