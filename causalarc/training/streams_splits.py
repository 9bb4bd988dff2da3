"""Draws tasks for training and for testing, so that no task can be on both sides."""

from collections.abc import Callable, Mapping, Sequence
from itertools import count
from typing import Any, TypeVar

import orjson

from causalarc.errors import InputError, unknown
from causalarc.generators.recipes import MAX_SEED, WorldSpec, make_plan
from causalarc.generators.records import task_lines
from causalarc.generators.suites import RELEASES, find_suite
from causalarc.scms.keyed import Pick, key_of
from causalarc.tasks.record import Task

T = TypeVar("T")

SPLITS = ("train", "test")
_TEST_ONE_IN = 4
_TURNS = 2**40  # tasks of each world to choose from
_BATCH, _MOST_MISSES = 256, 1000


def split_of(task: Task) -> str:
    """By the input of its L1 question alone. So it is the same under any seed, options or name, and tells no answer."""
    return "test" if key_of("split", task.test[0].input) % _TEST_ONE_IN == 0 else "train"


class Split:
    def __init__(
        self, suite: str | None, worlds: Sequence[WorldSpec], name: str, seed: int, options: Mapping[str, Any]
    ) -> None:
        if name not in SPLITS:
            raise InputError(unknown("split", str(name), SPLITS))
        if suite is not None and find_suite(suite).name in RELEASES:
            raise InputError(f"{suite} is a frozen benchmark, which is for evaluation; stream the suite ladder")
        if any(key.rpartition(".")[2] == "split" for key in options):
            raise InputError("give the split as an argument, not among the options")
        # A world that can keep its rules apart is told to.
        given = make_plan(suite, worlds, seed).recipes
        by_rule = {
            f"{w.name}.split": name for w in (own[0].world for own in given) if "split" in w.Options.model_fields
        }
        # A seed that nobody would give to `generate`, whose tasks may be someone's benchmark.
        own_seed = key_of("stream", name, seed) & MAX_SEED | 2**62
        self.name, self._plan = name, make_plan(suite, worlds, own_seed, {**options, **by_rule})

    def samples(self) -> list[Task]:
        """One task of each world, of either side."""
        return self._tasks(range(len(self._plan.recipes)))

    def draw(self, places: Sequence[int], worlds: Sequence[int], use: Callable[[Task, Pick], T | None]) -> list[T]:
        """For each place, what `use` makes of the first of its own tasks that is on this side and is not refused."""
        batches = (places[start : start + _BATCH] for start in range(0, len(places), _BATCH))
        return [item for batch in batches for item in self._draw(batch, worlds, use)]

    def _draw(self, places: Sequence[int], worlds: Sequence[int], use: Callable[[Task, Pick], T | None]) -> list[T]:
        found: dict[int, T] = {}
        seed, stride, misses = self._plan.recipe(0).seed, len(self._plan.recipes), 0
        for attempt in count():
            picks = {place: Pick(key_of(seed, int(place), attempt)) for place in places if place not in found}
            if not picks:
                break
            indices = [pick.one(worlds) + stride * pick.between(0, _TURNS) for pick in picks.values()]
            for (place, pick), task in zip(picks.items(), self._tasks(indices), strict=True):
                misses += 1
                if split_of(task) == self.name and (item := use(task, pick)) is not None:
                    found[place], misses = item, 0
            if misses > _MOST_MISSES:
                raise InputError(
                    f"of {misses} tasks in a row, none is in the split {self.name} with an answer that takes more "
                    "than a copy or a shortcut; raise size, or lower demos"
                )
        return [found[place] for place in places]

    def _tasks(self, indices: Sequence[int]) -> list[Task]:
        return [Task.model_validate(orjson.loads(line)) for line in task_lines(self._plan, indices)]
