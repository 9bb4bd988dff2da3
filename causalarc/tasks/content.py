"""What tasks are by their content: the family of one, however it is shown, and the fingerprint of a list."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from hashlib import blake2b, sha256

import numpy as np
import orjson

from causalarc.grids.checks import Grid
from causalarc.grids.views import SYMMETRIES, Symmetry, transform
from causalarc.tasks.record import Part, Task

_LABELS = bytes(range(256))


@dataclass(frozen=True)
class Pattern:
    """A pair without its colours. `colors` lists them in the order in which they first appear."""

    key: bytes
    colors: bytes


class Content:
    """The demos and tests of a task, as one set. They are what every format keeps of it."""

    def __init__(self, pairs: Iterable[tuple[Grid, ...]]) -> None:
        arrays = [[np.array(grid, np.uint8) for grid in pair] for pair in pairs]
        self.patterns: dict[Symmetry, list[Pattern]] = {
            symmetry: [_pattern([transform(grid, symmetry) for grid in pair]) for pair in arrays]
            for symmetry in SYMMETRIES
        }

    @classmethod
    def of(cls, task: Task) -> "Content":
        return cls([*((pair.input, pair.output) for pair in (*task.train, *task.test)), *zip(task.unanswered)])

    def __len__(self) -> int:
        return len(self.patterns["identity"])

    @cached_property
    def digest(self) -> str:
        """Equal for tasks that are the same in some view. Others are told apart by how their pairs share colours."""
        return min(map(_digest, self.patterns.values())).hex()

    @cached_property
    def pair_keys(self) -> list[bytes]:
        """One for each different pair, the same in every view. Pairs that are alike in some view are numbered."""
        seen: Counter[bytes] = Counter()
        for looks in dict.fromkeys(zip(*self.patterns.values(), strict=True)):
            seen[min(pattern.key for pattern in looks)] += 1
        return [key + b"%d" % k if k else key for key, count in seen.items() for k in range(count)]


def family(task: Task) -> str:
    """A key that a task shares with all its variants. Split on it, and no task is on both sides."""
    return task.view.digest if task.view else Content.of(task).digest


def _pattern(grids: list[np.ndarray]) -> Pattern:
    cells = b"".join(grid.tobytes() for grid in grids)
    colors = bytes(sorted(set(cells), key=cells.index))
    shapes = bytes([len(grids), *(side for grid in grids for side in grid.shape)])
    return Pattern(_hash(shapes + cells.translate(bytes.maketrans(colors, _LABELS[: len(colors)]))), colors)


def _digest(patterns: list[Pattern]) -> bytes:
    uses: dict[int, list[bytes]] = {}
    for pattern in patterns:
        for label, color in enumerate(pattern.colors):
            uses.setdefault(color, []).append(pattern.key + bytes([label]))
    roles = {color: _hash(b"".join(sorted(places))) for color, places in uses.items()}
    return _hash(b"".join(sorted(_hash(p.key + b"".join(map(roles.__getitem__, p.colors))) for p in patterns)))


def _hash(data: bytes) -> bytes:
    return blake2b(data, digest_size=16).digest()


class Fingerprint:
    def __init__(self) -> None:
        self._hash = sha256()

    def add(self, task: Part) -> None:
        # A grid task's tags come from the names of folders, which are no part of its content.
        content = task.model_dump(exclude_defaults=True, exclude={"tags"} if isinstance(task, Task) else None)
        self._hash.update(orjson.dumps(content, option=orjson.OPT_SORT_KEYS))

    def __str__(self) -> str:
        return self._hash.hexdigest()[:16]
