"""Named mixes of worlds and options."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from causalarc.errors import InputError, unknown


@dataclass(frozen=True)
class Suite:
    name: str
    worlds: tuple[str, ...]
    options: Mapping[str, Any] = field(default_factory=dict)


_WORLDS = ("color-histogram", "up-left-rays", "two-panel-gate", "corner-echo")

SUITES = {suite.name: suite for suite in [Suite("standard", _WORLDS)]}


def find_suite(name: str) -> Suite:
    if name.lower() not in SUITES:
        raise InputError(unknown("suite", name, SUITES))
    return SUITES[name.lower()]
