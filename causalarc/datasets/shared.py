"""Finds the tasks that two sources share, by content: also when reordered, turned or recoloured."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict, dataclass
from hashlib import blake2b
from typing import Literal

import orjson

from causalarc.datasets.matching import partial_match, whole_match
from causalarc.grids.geometry import SYMMETRY_WORDS, Symmetry
from causalarc.scms.regions import listed
from causalarc.tasks.content import Content
from causalarc.tasks.labelled import AnyTask, LabelTask

_FEWEST_PAIRS = 2
_SHOWN = {"label", "things", "shapes", "image"}
_COMMON = 32  # a pair that more different tasks than this have says nothing about any of them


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


@dataclass(frozen=True)
class _Keys:
    id: str
    digest: str
    origin: str | None = None  # the digest that a variant records
    content: Content | None = None

    @classmethod
    def of(cls, task: AnyTask) -> "_Keys":
        if isinstance(task, LabelTask):
            items = sorted(orjson.dumps(item.model_dump(include=_SHOWN)) for _, item in task.items())
            return cls(task.id, blake2b(b"".join(items), digest_size=16).hexdigest())
        content = Content.of(task)
        return cls(task.id, content.digest, task.view and task.view.digest, content)

    @property
    def pairs(self) -> set[bytes]:
        return set(self.content.pair_keys if self.content else ())


class _Index:
    """Hashes of the first source, and none of its grids."""

    def __init__(self) -> None:
        self.tasks: Counter[str] = Counter()
        self._sizes: dict[str, int] = {}
        self._holders: dict[bytes, list[str]] = defaultdict(list)
        self._ids: dict[str, str] = {}
        self._descendants: dict[str, str] = {}

    def add(self, keys: _Keys) -> None:
        self.tasks[keys.digest] += 1
        if keys.origin:
            self._descendants.setdefault(keys.origin, keys.id)
        if keys.digest not in self._ids:
            self._ids[keys.digest], self._sizes[keys.digest] = keys.id, len(keys.pairs)
            for key in keys.pairs:
                if len(self._holders[key]) <= _COMMON:
                    self._holders[key].append(keys.digest)

    def candidates(self, keys: _Keys) -> list[str]:
        holders = (self._holders.get(key, ()) for key in keys.pairs)
        counts = Counter(digest for digests in holders if len(digests) <= _COMMON for digest in digests)
        alike = [digest for digest, count in counts.items() if _enough(count, self._sizes[digest], len(keys.pairs))]
        return [keys.digest] if keys.digest in self.tasks else alike

    def relative(self, keys: _Keys) -> str | None:
        """A task's original, its variant, or another variant of its original, even if either was edited since."""
        return self._ids.get(keys.origin or "") or self._descendants.get(keys.origin or keys.digest)


def shared_tasks(
    first: Iterable[AnyTask], second: Iterable[AnyTask], advance: Callable[[], None] = lambda: None
) -> list[Shared]:
    """One entry for each task of `second` that `first` has, in the order of `second`.

    Tasks are shared in part if at least two whole pairs, and half of the smaller task, are the same in one view.
    Hashes find the candidates, and each is then checked exactly, for which `first` is read again.
    """
    first, index = list(first) if isinstance(first, Iterator) else first, _Index()
    for task in first:
        index.add(_Keys.of(task))
        advance()
    found: dict[int, Shared] = {}
    waiting: dict[str, dict[int, _Keys]] = defaultdict(dict)
    for place, keys in enumerate(map(_Keys.of, second)):
        if relative := index.relative(keys):
            found[place] = Shared(relative, keys.id, "origin")
        for digest in index.candidates(keys):
            waiting[digest][place] = keys
        advance()
    for keys in map(_Keys.of, first if waiting else ()):
        # Where only the hashes agree, a later task with this digest may yet match.
        for place, other in list(waiting.get(keys.digest, {}).items()):
            shared = _checked(keys, other, index.tasks[keys.digest] - 1)
            if shared and (place not in found or shared.pairs > found[place].pairs):
                found[place] = shared
            if other.digest != keys.digest or (shared and shared.how == "whole"):
                del waiting[keys.digest][place]
        advance()
    return [found[place] for place in sorted(found)]


def _checked(first: _Keys, second: _Keys, others: int) -> Shared | None:
    if first.content is None or second.content is None:
        return Shared(first.id, second.id, "whole", others=others)
    if first.digest == second.digest and (match := whole_match(first.content, second.content)):
        return Shared(first.id, second.id, "whole", **asdict(match), others=others)
    match = partial_match(first.content, second.content)
    if match and _enough(match.pairs, len(first.pairs), len(second.pairs)):
        return Shared(first.id, second.id, "part", **asdict(match), others=others)
    return None


def _enough(common: int, *sizes: int) -> bool:
    return common >= max(_FEWEST_PAIRS, min(sizes) / 2)
