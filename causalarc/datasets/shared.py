"""Finds the tasks that two sources share, by content: also when reordered, turned or recoloured."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from hashlib import blake2b
from itertools import islice
from typing import Literal

import orjson

from causalarc.errors import listed
from causalarc.grids.views import SYMMETRY_WORDS, Symmetry
from causalarc.tasks.content import Content, Pattern
from causalarc.tasks.labelled import AnyTask, LabelTask
from causalarc.tasks.record import Task

_FEWEST_PAIRS = 2
_SHOWN = {"label", "things", "shapes", "image"}
_COMMON = 32  # a pair that more different tasks than this have says nothing about any of them

_Colors = dict[int, int]
_MOST_STARTS = 16


@dataclass(frozen=True)
class Shared:
    """`second` is a task of the second source, and `first` the first of the other's that it repeats."""

    first: str
    second: str
    how: Literal["whole", "part", "origin"]
    pairs: int = 0  # how many are the same
    symmetry: Symmetry = "identity"  # which takes the first to the second
    recolored: bool = False
    reordered: bool = False
    others: int = 0  # further tasks of the first source with the content of `first`

    def words(self) -> str:
        changes = [SYMMETRY_WORDS[self.symmetry]] * (self.symmetry != "identity")
        changes += ["recoloured"] * self.recolored + ["reordered"] * self.reordered
        what = {
            "whole": f"{self.first} = {self.second}",
            "part": f"{self.first} and {self.second} have {self.pairs} pairs in common",
            "origin": f"{self.first} and {self.second} record the same original",
        }[self.how]
        like = f" (and so {self.others} more of the first source)" if self.others else ""
        return what + (f", {listed(changes)}" if changes else "") + like


class _Keys:
    def __init__(self, task: AnyTask) -> None:
        self.id, self._task = task.id, task
        self.content = None if isinstance(task, LabelTask) else Content.of(task)
        self.digest = self.content.digest if self.content else _digest_of_items(task)
        self.pairs = self.content.pair_keys if self.content else []
        self.origin = (task.view.of, task.view.digest) if isinstance(task, Task) and task.view else None

    @cached_property
    def causal(self) -> Content | None:
        """Every pair at every rung, if there are more than the demos and tests."""
        pairs = [(p.input, p.output) for _, p in self._task.pairs()] if isinstance(self._task, Task) else []
        return Content(pairs) if self.content and len(pairs) > len(self.content) else None


def _digest_of_items(task: AnyTask) -> str:
    items = sorted(orjson.dumps(item.model_dump(include=_SHOWN)) for item in (*task.train, *task.test))
    return blake2b(b"".join(items), digest_size=16).hexdigest()


class _Index:
    """Hashes of the first source, and none of its grids."""

    def __init__(self) -> None:
        self.tasks: Counter[str] = Counter()
        self._sizes: dict[str, int] = {}
        self._holders: dict[bytes, list[str]] = defaultdict(list)
        self._families: dict[tuple[str, str], tuple[str, bool]] = {}

    def add(self, keys: _Keys) -> None:
        self.tasks[keys.digest] += 1
        self._families.setdefault(keys.origin or (keys.id, keys.digest), (keys.id, bool(keys.origin)))
        if keys.digest not in self._sizes:
            self._sizes[keys.digest] = len(keys.pairs)
            for key in keys.pairs:
                if len(self._holders[key]) <= _COMMON:
                    self._holders[key].append(keys.digest)

    def candidates(self, keys: _Keys) -> list[str]:
        holders = (self._holders.get(key, ()) for key in keys.pairs)
        counts = Counter(digest for digests in holders if len(digests) <= _COMMON for digest in digests)
        alike = [digest for digest, count in counts.items() if _enough(count, self._sizes[digest], len(keys.pairs))]
        return list(dict.fromkeys([keys.digest] * (keys.digest in self.tasks) + alike))

    def relative(self, keys: _Keys) -> str | None:
        """A task's original, its variant, or another variant of its original, even if either was edited since."""
        name, is_variant = self._families.get(keys.origin or (keys.id, keys.digest), (None, False))
        return name if is_variant or keys.origin else None


def shared_tasks(
    first: Iterable[AnyTask], second: Iterable[AnyTask], advance: Callable[[], None] = lambda: None
) -> list[Shared]:
    """Find leaks between two sets of tasks, even where a task was turned, recoloured or reordered.

    One entry for each task of `second` that `first` has, in the order of `second`.

    Tasks are shared in part if at least two whole pairs, and half of the smaller task, are the same in one view. Hashes
    find the candidates, and each is then checked exactly, for which `first` is read again.
    """
    first, index = list(first) if isinstance(first, Iterator) else first, _Index()
    for task in first:
        index.add(_Keys(task))
        advance()
    found: dict[int, Shared] = {}
    waiting: dict[str, dict[int, _Keys]] = defaultdict(dict)
    for place, keys in enumerate(map(_Keys, second)):
        if relative := index.relative(keys):
            found[place] = Shared(relative, keys.id, "origin")
        for digest in index.candidates(keys):
            waiting[digest][place] = keys
        advance()
    for keys in map(_Keys, first if waiting else ()):
        for place, other in list(waiting.get(keys.digest, {}).items()):
            shared = _checked(keys, other, index.tasks[keys.digest] - 1)
            if shared and (place not in found or _strength(shared) > _strength(found[place])):
                found[place] = shared
            # Where only the hashes agree, a later task with this digest may yet be the same.
            if other.digest != keys.digest or (shared and shared.how == "whole"):
                del waiting[keys.digest][place]
        advance()
    return [found[place] for place in sorted(found)]


def _checked(first: _Keys, second: _Keys, others: int) -> Shared | None:
    if first.content is None or second.content is None:
        return Shared(first.id, second.id, "whole", others=others)
    # In a small world, a few L1 pairs are alike by chance; so two causal tasks are compared at every rung.
    ours, theirs = (first.causal, second.causal) if first.causal and second.causal else (first.content, second.content)
    if ours.digest == theirs.digest and (match := whole_match(ours, theirs)):
        return Shared(first.id, second.id, "whole", **asdict(match), others=others)
    match = partial_match(ours, theirs)
    if match and _enough(match.pairs, len(ours.pair_keys), len(theirs.pair_keys)):
        return Shared(first.id, second.id, "part", **asdict(match), others=others)
    return None


def _strength(shared: Shared) -> tuple[int, int]:
    return ("origin", "part", "whole").index(shared.how), shared.pairs


def _enough(common: int, *sizes: int) -> bool:
    return common >= max(_FEWEST_PAIRS, min(sizes) / 2)


@dataclass(frozen=True)
class GridMatch:
    pairs: int
    symmetry: Symmetry
    recolored: bool
    reordered: bool


def whole_match(first: Content, second: Content) -> GridMatch | None:
    """Of the views that fit, the plainest."""
    theirs, found = second.patterns["identity"], None
    for symmetry, ours in first.patterns.items():
        if Counter(ours) == Counter(theirs):
            return GridMatch(len(ours), symmetry, False, ours != theirs)
        same_keys = Counter(pattern.key for pattern in ours) == Counter(pattern.key for pattern in theirs)
        if same_keys and not found and (colors := _coloring(ours, Counter(theirs), _by_key(theirs), {})) is not None:
            found = GridMatch(len(ours), symmetry, True, [_painted(pattern, colors) for pattern in ours] != theirs)
    return found


def partial_match(first: Content, second: Content) -> GridMatch | None:
    """As many different pairs as a greedy search finds in one view. All that it finds do match."""
    theirs, best = _by_key(second.patterns["identity"]), None
    for symmetry, patterns in first.patterns.items():
        options = [(ours, other) for ours in dict.fromkeys(patterns) for other in theirs.get(ours.key, ())]
        for start in islice(sorted(options, key=lambda option: option[0] != option[1]), _MOST_STARTS):
            colors: _Colors = {}
            matched = set()
            for ours, other in (start, *options):
                if (wider := _joined(colors, ours, other)) is not None:
                    colors = wider
                    matched.add(ours)
            if best is None or len(matched) > best.pairs:
                best = GridMatch(len(matched), symmetry, any(old != new for old, new in colors.items()), False)
    return best


def _by_key(patterns: Sequence[Pattern]) -> dict[bytes, list[Pattern]]:
    by_key: dict[bytes, list[Pattern]] = {}
    for pattern in dict.fromkeys(patterns):
        by_key.setdefault(pattern.key, []).append(pattern)
    return by_key


def _coloring(
    ours: Sequence[Pattern], theirs: Counter[Pattern], by_key: dict[bytes, list[Pattern]], colors: _Colors
) -> _Colors | None:
    """Each step settles at least one more colour, and takes the pair that leaves the fewest ways to do so."""

    def ways(pattern: Pattern) -> Iterator[_Colors]:
        return (wider for other in by_key[pattern.key] if (wider := _joined(colors, pattern, other)) is not None)

    unsettled = [pattern for pattern in ours if not colors.keys() >= set(pattern.colors)]
    settled = Counter(_painted(pattern, colors) for pattern in ours if colors.keys() >= set(pattern.colors))
    if not settled <= theirs:
        return None
    if not unsettled:
        return colors
    choices = min((list(ways(pattern)) for pattern in unsettled), key=len)
    return next(filter(None, (_coloring(ours, theirs, by_key, wider) for wider in choices)), None)


def _joined(colors: _Colors, ours: Pattern, theirs: Pattern) -> _Colors | None:
    """The colouring with what this match adds, if it is still one to one."""
    wider = dict(colors)
    for old, new in zip(ours.colors, theirs.colors, strict=True):
        if wider.setdefault(old, new) != new:
            return None
    return wider if len(set(wider.values())) == len(wider) else None


def _painted(pattern: Pattern, colors: _Colors) -> Pattern:
    return Pattern(pattern.key, bytes(map(colors.__getitem__, pattern.colors)))
