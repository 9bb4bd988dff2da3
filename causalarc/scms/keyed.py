"""Random draws that are pure functions of a key.

numpy does not promise that its `Generator` methods give the same values in a later version, and it cannot
draw from thousands of streams at once. So the bits come from SplitMix64, computed on arrays of keys, and
every distribution is derived from them here. A unit's draws do not depend on which batch it is in.
"""

from collections.abc import Sequence
from functools import lru_cache
from hashlib import blake2b
from math import prod
from typing import Any, TypeVar

import numpy as np
import orjson

from causalarc.grids.checks import Array

T = TypeVar("T")
Shape = int | tuple[int, ...]

_GAMMA, _FIRST, _SECOND = 0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9, 0x94D049BB133111EB
_MASK = 2**64 - 1
_ROUNDING = 1e-12  # a weight written as 1 less the others may come out just below 0


def key_of(*parts: object) -> int:
    """A 64-bit key from JSON values. Related parts, such as seeds 0 and 1, give unrelated keys."""
    text = orjson.dumps(parts, option=orjson.OPT_SORT_KEYS)
    return int.from_bytes(blake2b(text, digest_size=8).digest(), "big")


_key_of_name = lru_cache(maxsize=4096)(key_of)


def splitmix(keys: Array, positions: Array) -> Array:
    """The SplitMix64 output at each position, from 0, of the stream that each key seeds."""
    bits: Array = keys + (positions.astype(np.uint64) + np.uint64(1)) * np.uint64(_GAMMA)
    bits ^= bits >> np.uint64(30)
    bits *= np.uint64(_FIRST)
    bits ^= bits >> np.uint64(27)
    bits *= np.uint64(_SECOND)
    bits ^= bits >> np.uint64(31)
    return bits


def subkeys(keys: Array | Sequence[int] | int, *path: str | int | Array | Sequence[int]) -> Array:
    """Derive keys along a path of names and numbers. An array of numbers gives each key its own."""
    derived = np.atleast_1d(np.asarray(keys, np.uint64))
    for step in path:
        number = _key_of_name(step) if isinstance(step, str) else step
        derived = splitmix(derived, np.atleast_1d(np.asarray(number, np.uint64)))
    return derived


class Rng:
    """One stream per unit. Every method returns an array of the shape (units, *shape)."""

    def __init__(self, keys: Array) -> None:
        self._keys = keys
        self._calls = 0

    def __len__(self) -> int:
        return len(self._keys)

    def uniform(self, shape: Shape = ()) -> Array:
        """Floats from 0 up to, but not including, 1."""
        shape = (shape,) if isinstance(shape, int) else shape
        keys = subkeys(self._keys, self._calls)
        self._calls += 1
        bits = splitmix(keys[:, None], np.arange(prod(shape)))
        bits >>= np.uint64(11)
        return (bits.view(np.int64) * 2.0**-53).reshape(len(self), *shape)

    def chance(self, probability: float | Array, shape: Shape = ()) -> Array:
        """True with the given probability."""
        return self.uniform(shape) < probability

    def integers(self, low: int, high: int, shape: Shape = ()) -> Array:
        """Integers from `low` to `high`, both included."""
        if np.any(high < low):
            raise ValueError(f"there is no integer from {low} to {high}")
        return low + (self.uniform(shape) * (high - low + 1)).astype(np.int64)

    def choice(self, values: Sequence[Any] | Array, shape: Shape = (), weights: Sequence[float] | None = None) -> Array:
        """Draws with replacement. The weights need not sum to 1."""
        if weights is None:
            return np.asarray(values)[self.integers(0, len(values) - 1, shape)]
        if len(weights) != len(values) or min(weights) < -_ROUNDING or not sum(weights) > 0:
            raise ValueError("give one weight for each value, none negative and not all 0")
        bounds = np.cumsum(weights)
        chosen: Array = np.asarray(values)[np.searchsorted(bounds / bounds[-1], self.uniform(shape), "right")]
        return chosen

    def distinct(self, values: Sequence[Any] | Array, count: int, shape: Shape = ()) -> Array:
        """`count` draws without replacement, along a new last axis."""
        if count > len(values):
            raise ValueError(f"cannot draw {count} different values from {len(values)}")
        shape = (shape,) if isinstance(shape, int) else shape
        order = np.argsort(self.uniform((*shape, len(values))), axis=-1, kind="stable")
        return np.asarray(values)[order[..., :count]]


class NothingToPickError(LookupError):
    """A pick from no candidates. For an offer, it means that the unit does not allow it."""


class Pick:
    """The same stream for one unit, giving plain Python values. Offers use it to choose an intervention."""

    def __init__(self, key: int) -> None:
        self._state = key

    def _below(self, bound: int) -> int:
        if bound <= 0:
            raise NothingToPickError
        self._state = bits = (self._state + _GAMMA) & _MASK
        bits = ((bits ^ bits >> 30) * _FIRST) & _MASK
        bits = ((bits ^ bits >> 27) * _SECOND) & _MASK
        return ((bits ^ bits >> 31) * bound) >> 64

    def fraction(self) -> float:
        """From 0 up to, but not including, 1."""
        return self._below(2**53) * 2.0**-53

    def between(self, low: int, high: int) -> int:
        """An integer from `low` to `high`, both included."""
        return low + self._below(high - low + 1)

    def one(self, candidates: Sequence[T]) -> T:
        return candidates[self._below(len(candidates))]

    def several(self, candidates: Sequence[T], count: int) -> list[T]:
        """`count` different candidates, in random order."""
        left = list(candidates)
        return [left.pop(self._below(len(left))) for _ in range(count)]

    def cell(self, allowed: Array) -> tuple[int, int]:
        """The row and column of one true cell."""
        return divmod(int(self.one(allowed.ravel().nonzero()[0].tolist())), int(allowed.shape[1]))
