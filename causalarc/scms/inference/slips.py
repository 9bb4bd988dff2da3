"""The wrong answers that are as far from the right one as a given wrong answer is. They say what chance would do."""

from collections.abc import Collection
from random import Random
from typing import TypeAlias

import numpy as np

from causalarc.scms.inference.decoding import Decoder, Setting

# For each variable of a group, its values by the number of entries in which they differ from the right value.
_Rings: TypeAlias = list[dict[int, list[int]]]


class _Sphere:
    """All the settings of some variables that differ from the right one in so many entries. They are never listed."""

    def __init__(self, rings: _Rings, radius: int) -> None:
        self.rings, self.radius = rings, radius
        # For each variable, the number of ways in which it and the later ones can make up each distance.
        self.ways = [[1] + [0] * radius]
        for ring in reversed(rings):
            later = self.ways[-1]
            self.ways.append(
                [
                    sum([len(own) * later[d - step] for step, own in ring.items() if step <= d])
                    for d in range(radius + 1)
                ]
            )
        self.ways.reverse()
        self.size = self.ways[0][radius]

    def member(self, rank: int) -> list[int]:
        values, left = [], self.radius
        for ring, later in zip(self.rings, self.ways[1:], strict=True):
            for step, own in ring.items():
                block = len(own) * later[left - step] if step <= left else 0
                if rank < block:
                    rank, place = divmod(rank, len(own))
                    values.append(own[place])
                    left -= step
                    break
                rank -= block
        return values


def slips(
    outputs: Decoder, right: Setting, wrong: Setting, forced: Collection[str], most: int, random: Random
) -> tuple[list[Setting], bool]:
    """Settings with as many wrong entries as `wrong`, both among the `forced` variables and among the others.

    They are all but `wrong` itself, with True; or if those are more than `most`, so many even draws, with False.
    """
    names, groups = list(outputs.unknown), []
    for is_forced in (True, False):
        places = [place for place, name in enumerate(names) if (name in forced) == is_forced]
        rings: _Rings = [{} for _ in places]
        radius = 0
        for place, ring in zip(places, rings, strict=True):
            members = outputs.unknown[names[place]]
            steps = np.reshape(members != members[right[place]], (len(members), -1)).sum(1).tolist()
            radius += steps[wrong[place]]
            for value, step in enumerate(steps):
                ring.setdefault(step, []).append(value)
        groups.append((places, _Sphere(rings, radius)))
    (first_places, first), (second_places, second) = groups
    order = np.argsort([*first_places, *second_places]).tolist()

    def member(rank: int) -> Setting:
        values = first.member(rank % first.size) + second.member(rank // first.size)
        return tuple([values[place] for place in order])

    size = first.size * second.size
    if size <= most + 1:
        return [setting for setting in map(member, range(size)) if setting != wrong], True
    return [member(random.randrange(size)) for _ in range(most)], False
