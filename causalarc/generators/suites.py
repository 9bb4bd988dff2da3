"""Named mixes of worlds and options, and the frozen releases, which ship as data."""

import lzma
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from hashlib import sha256
from importlib.resources import files
from typing import Any

from causalarc.errors import InputError, unknown


@dataclass(frozen=True)
class Suite:
    name: str
    worlds: tuple[str, ...]
    options: Mapping[str, Any] = field(default_factory=dict)
    size: int | None = None  # a frozen release has a fixed number of tasks, and takes no seed or options
    sha256: str | None = None  # of a release's lines, which are in releases/NAME.jsonl.xz


# The paper's sizes, cut to ARC's limits. The order mixes the themes, so that a short run has all four.
_PAPER_SIZES: dict[str, list[int]] = {
    "color-histogram": [10, 15, 20],
    "up-left-rays": [15, 20, 25],
    "two-panel-gate": [10, 15],
    "corner-echo": [28],
    "count-rectangles": [10, 15, 20],
    "row-beams": [20],
    "alternating-gate": [4, 8],
    "column-index-fill": [15, 30],
    "majority-tiles": [30],
    "column-beams": [25],
    "chained-gate": [4, 8],
    "complete-the-key": [15, 20, 25],
    "count-corners": [9],
    "overlap-drips": [20],
    "sort-sprites": [20, 25, 30],
    "rarest-color": [9],
    "first-color-wins": [15, 20],
    "color-by-size": [15],
    "stretch-by-count": [5],
    "latest-color-wins": [20, 25],
}
_PAPER_OPTIONS = {
    "interventions": "paper",
    "shortcuts": "allow",
    "row-beams.colors": [9, 7, 4],
    "column-beams.colors": [4, 1, 6],
    **{f"{world}.size": sizes for world, sizes in _PAPER_SIZES.items()},
}

# The worlds of ladder-v1. Its tasks are validated against them, so what they draw from a unit must never change.
_LADDER_V1 = (
    "hidden-tally", "drift", "backup-lamp", "false-dials", "split-sum", "crossed-wires", "noisy-panels", "domino-chain",
)  # fmt: skip
_LADDER_V1_SHA256 = "64e4bfe404792014db4f1ca1f46ff92f2877dbd4a15a4c7827ebf0a99a592b76"
_CIRCUIT_V1_SHA256 = "59d87aa7b6c721485de1a65bcfca266f1419c43280be6bf7406ca4d82ef7fe58"

_SUITES = [
    Suite("paper", tuple(_PAPER_SIZES), _PAPER_OPTIONS),
    Suite("standard", tuple(_PAPER_SIZES)),
    Suite("ladder", _LADDER_V1),
    Suite("composed", ("composed",)),
    Suite("circuit", ("circuit",)),
    Suite("ladder-v1", _LADDER_V1, size=400, sha256=_LADDER_V1_SHA256),
    Suite("circuit-v1", ("circuit",), size=420, sha256=_CIRCUIT_V1_SHA256),
]
SUITES = {suite.name: suite for suite in _SUITES}
RELEASES = {suite.name for suite in _SUITES if suite.size}


def find_suite(name: str) -> Suite:
    if name.lower() not in SUITES:
        raise InputError(unknown("suite", name, SUITES))
    return SUITES[name.lower()]


@cache
def release_lines(name: str) -> list[bytes]:
    """A release's tasks, one line of JSON each, exactly as they were published."""
    file = files("causalarc.generators") / "releases" / f"{name}.jsonl.xz"
    try:
        data = lzma.decompress(file.read_bytes())
    except (OSError, lzma.LZMAError) as error:
        raise InputError(f"{file}: {name} cannot be read ({error}); install causalarc again") from None
    if sha256(data).hexdigest() != SUITES[name].sha256:
        raise InputError(f"{file}: these are not the published tasks of {name}; install causalarc again")
    return data.splitlines(keepends=True)
