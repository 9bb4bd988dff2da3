"""Runs the commands that stand for the papers' results, on the real datasets, with a stub and a tiny model."""

import re
import shutil
from pathlib import Path

import pytest

import causalarc
from tests.manual import ENDPOINT, follow, page_of
from tests.training.tiny import heavy, tiny, tiny_weights  # noqa: F401

pytestmark = heavy
PAPERS = dict(section.split("\n", 1) for section in page_of("papers").split("\n## ")[1:])


@pytest.fixture
def shown(cli, data, tiny):  # noqa: F811
    """Follows a paper's section on few tasks: of ARC-1, only the smallest, which fit the tiny model."""
    for name in ("acre", "bongard_logo", "causalarc", "mini_arc"):
        Path("data", name).parent.mkdir(exist_ok=True)
        Path("data", name).symlink_to(data / name)
    for task in ("training/6150a2bd.json", "evaluation/66e6c45b.json"):
        Path("data/arc1", task).parent.mkdir(parents=True)
        shutil.copy(data / "arc1" / task, Path("data/arc1", task))

    def brief(line):
        if re.match(r"causalarc (evaluate|perception) ", line) and "--replicates" not in line:
            line = line.replace(" --limit 50", "").replace(" -o ", " --limit 1 -o ")
        if re.search("MODEL|STRONG", line):
            line = line.replace("MODEL", "weak").replace("STRONG", "strong") + f" --base-url {ENDPOINT}"
        line = line.replace("--replicates 5", "--replicates 1")
        line = line.replace("--preset augarc", "--preset augarc --set steps=1 --set batch_size=2")
        line = line.replace("--ttt", "--ttt-set examples=2 --ttt-set views=2")
        return re.sub(r"hf:\w+", r"\g<0> --max-tokens 2", line).replace("WEIGHTS", str(tiny))

    def run(paper, script=None):
        lines = re.sub(r"  # \d", "", PAPERS[paper]).splitlines()
        return follow(cli, "\n".join(map(brief, lines)), script)

    return run


def test_causalarc(shown):
    marc, *_ = shown("CausalARC")
    assert "23/50" in marc.out
    assert set(causalarc.Run("runs/fresh").summary["by_setting"]) == {"cr", "ps", "lr"}


def test_the_perception_bottleneck(shown):
    shown("The perception bottleneck")
    assert [sorted(run.name for run in Path(study).iterdir()) for study in ("mini", "logo", "acre")] == [[*"abcd"]] * 3
    assert "<svg" in Path("flow.svg").read_text("utf-8")


def test_augarc_and_reflection(shown):
    shown("AugARC and reflection")
    assert len(causalarc.Run("runs/vote").summary["ensemble"]["members"]) == 3
