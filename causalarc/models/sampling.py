"""What the user asks of a model's decoding. What is left unset is not sent."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from hashlib import sha256
from typing import Any

from causalarc.errors import InputError

_OURS = ("model", "messages", "input", "stream", "n", "background")
_SECRET = re.compile(r"api[-_]?key|secret|password|authorization|(access|auth)[-_]?token", re.IGNORECASE)


@dataclass(frozen=True)
class Sampling:
    max_tokens: int | None = None
    temperature: float | None = None
    reasoning_effort: str | None = None
    seed: int | None = None
    extra: Mapping[str, Any] = field(default_factory=dict)  # further fields of the request, passed on as they are

    def __post_init__(self) -> None:
        if self.max_tokens is not None and not 1 <= self.max_tokens < 2**31:
            raise InputError("--max-tokens must be from 1 to 2147483647")
        if self.temperature is not None and not 0 <= self.temperature < math.inf:
            raise InputError("--temperature must be a number from 0 up")
        if self.seed is not None and not -(2**63) <= self.seed < 2**63:
            raise InputError("--seed must fit in 64 bits")
        for name in _OURS:
            if name in self.extra:
                raise InputError(f"--extra cannot set {name}: each request is one problem, and gets one whole reply")

    def seed_for(self, attempt: int) -> int | None:
        """The user's seed, then seeds made from it: with one seed, every attempt would be the same sample."""
        if self.seed is None or attempt == 0:
            return self.seed
        return int.from_bytes(sha256(f"{self.seed}:{attempt}".encode()).digest()[:4]) >> 1

    def record(self) -> dict[str, Any]:
        values = vars(self) | {"extra": _without_secrets(self.extra) or None}
        return {name: value for name, value in values.items() if value is not None}


def _without_secrets(value: Any) -> Any:
    if not isinstance(value, Mapping):
        return value
    return {name: "[hidden]" if _SECRET.search(name) else _without_secrets(item) for name, item in value.items()}
