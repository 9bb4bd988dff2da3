"""The exact check: the view, if there is one, in which one task's pairs are another's."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from causalarc.grids.geometry import Symmetry
from causalarc.tasks.content import Content, Pattern

_Colors = dict[int, int]
_MOST_STARTS = 16


@dataclass(frozen=True)
class Match:
    pairs: int
    symmetry: Symmetry
    recolored: bool
    reordered: bool


def whole_match(first: Content, second: Content) -> Match | None:
    """Of the views that fit, the plainest."""
    theirs, found = second.patterns["identity"], None
    for symmetry, ours in first.patterns.items():
        if Counter(ours) == Counter(theirs):
            return Match(len(ours), symmetry, False, ours != theirs)
        same_keys = Counter(pattern.key for pattern in ours) == Counter(pattern.key for pattern in theirs)
        if same_keys and not found and (colors := _coloring(ours, Counter(theirs), _by_key(theirs), {})) is not None:
            found = Match(len(ours), symmetry, True, [_painted(pattern, colors) for pattern in ours] != theirs)
    return found


def partial_match(first: Content, second: Content) -> Match | None:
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
                best = Match(len(matched), symmetry, any(old != new for old, new in colors.items()), False)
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
