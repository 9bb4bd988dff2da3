"""AugARC's augmentation: each task turned and mirrored, times orders of its demos, times colourings."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, permutations
from math import factorial, perm
from typing import Any, TypeVar

from causalarc.errors import InputError, unknown
from causalarc.grids.colors import COLORS
from causalarc.grids.views import PAPER_SYMMETRIES, SYMMETRIES, Symmetry, View
from causalarc.scms.glossary import Glossary
from causalarc.scms.keyed import Pick, key_of
from causalarc.scms.model import SCM
from causalarc.tasks.content import Content
from causalarc.tasks.labelled import AnyTask
from causalarc.tasks.record import Task
from causalarc.tasks.rerun import world_of
from causalarc.tasks.viewing import cluster_of, fixed_colors, record_in

T = TypeVar("T")
Notify = Callable[[str], None]

SYMMETRY_SETS: dict[str, tuple[Symmetry, ...]] = {"paper": PAPER_SYMMETRIES, "all": SYMMETRIES, "none": ("identity",)}


@dataclass(frozen=True)
class Augmentation:
    """Makes a task's variants: turned, mirrored, recoloured, and with its demos in other orders.

    `symmetries` is "paper" (five), "all" (eight) or "none". `max_permutations` counts the given order of the demos as
    one; None is every order.

    `recolorings` are added to a task's own colours. They are drawn for each task, and no two look alike on it.
    """

    max_permutations: int | None = 1
    symmetries: str = "paper"
    recolorings: int = 0
    color_seed: int = 0

    def __post_init__(self) -> None:
        if self.symmetries not in SYMMETRY_SETS:
            raise InputError(unknown("set of symmetries", self.symmetries, SYMMETRY_SETS))
        if (self.max_permutations is not None and self.max_permutations < 1) or self.recolorings < 0:
            raise InputError("max_permutations must be at least 1, and recolorings at least 0")

    def count(self, task: AnyTask) -> int:
        """The number of a task's variants, without making them."""
        task, world = _accepted(task)
        return len(SYMMETRY_SETS[self.symmetries]) * (1 + self._recolorings(task, world)) * self._orders(task)

    def variants(self, task: AnyTask) -> Iterator[Task]:
        """A task's variants, one at a time. The first is the task as given."""
        return map(Task.model_validate, self.records(task))

    def records(self, task: AnyTask) -> Iterator[dict[str, Any]]:
        """The variants as JSON data. Those that differ only in order share their grids."""
        task, world = _accepted(task)
        glossary, lineage = Glossary.of(world), {"of": task.id, "digest": Content.of(task).digest}
        if release := task.origin and task.origin.release:
            lineage["release"] = release
        for coloring, colors in enumerate(self._colorings(task, world)):
            for symmetry in SYMMETRY_SETS[self.symmetries]:
                record = record_in(View(symmetry, colors), task, glossary)
                record["tags"] = {"rule": cluster_of(task.id)} | task.tags
                if release:
                    record["origin"]["release"] = None
                name = task.id + f"~{symmetry}" * (symmetry != "identity") + f"~c{coloring}" * (coloring > 0)
                view = lineage | {"symmetry": symmetry} | ({"colors": list(colors)} if coloring else {})
                # Lexicographic by index, as in the paper's code.
                for number, order in zip(range(self._orders(task)), permutations(range(len(task.train))), strict=False):
                    yield record | {
                        "id": f"{name}~o{number}" if number else name,
                        "train": [record["train"][place] for place in order],
                        "view": view | {"order": list(order)},
                    }

    def apply(
        self, tasks: Iterable[AnyTask], source: str = "the tasks", notify: Notify | None = None
    ) -> Iterator[Task]:
        return self.over(tasks, self.variants, source, notify)

    def over(
        self, tasks: Iterable[AnyTask], make: Callable[[AnyTask], Iterable[T]], source: str, notify: Notify | None
    ) -> Iterator[T]:
        """What `make` gives for each task, and then a word on the tasks that got fewer colourings than were asked."""
        short: Counter[str] = Counter()
        for task in tasks:
            try:
                yield from make(task)
                if self.recolorings and self._recolorings(*(accepted := _accepted(task))) < self.recolorings:
                    short[world.name if (world := accepted[1]) and world.fixed_colors == COLORS else ""] += 1
            except InputError as error:
                raise InputError(f"{source}: task {task.id}: {error}") from None
        if notify and (few := short.pop("", 0)):
            notify(f"{few} of the tasks have too few colours for {self.recolorings} recolourings, and got fewer")
        if notify and short:
            worlds = ", ".join(sorted(short))
            notify(f"{short.total()} of the tasks keep their colours, since their rule uses the digits: {worlds}")

    def _orders(self, task: Task) -> int:
        every = factorial(len(task.train))
        return min(every, self.max_permutations or every)

    def _recolorings(self, task: Task, world: SCM | None) -> int:
        if not self.recolorings:
            return 0
        free, used = _free_colors(task, world)
        return min(self.recolorings, perm(len(free), len(used)) - 1)

    def _colorings(self, task: Task, world: SCM | None) -> Iterator[tuple[int, ...]]:
        yield COLORS
        if not (wanted := self._recolorings(task, world)):
            return
        free, used = _free_colors(task, world)
        pick, looks = Pick(key_of("recolorings", str(self.color_seed), task.id)), {bytes(used)}
        while len(looks) <= wanted:
            shown = dict(zip(free, pick.several(free, len(free)), strict=True))
            if (look := bytes(map(shown.__getitem__, used))) not in looks:
                looks.add(look)
                yield tuple(shown.get(color, color) for color in COLORS)


def _accepted(task: AnyTask) -> tuple[Task, SCM | None]:
    if not isinstance(task, Task):
        raise InputError("it asks for labels, and has no grids to turn")
    if task.view:
        raise InputError(f"it is a variant of {task.view.of} already; augment the original tasks")
    if task.published and task.published.prompt:
        raise InputError("its prompt is fixed text, which would be false of turned grids")
    return task, world_of(task) if task.world else None


def _free_colors(task: Task, world: SCM | None) -> tuple[list[int], list[int]]:
    """The colours that may move, and those of them that the task shows."""
    grids = chain(task.unanswered, *((pair.input, pair.output) for _, pair in task.pairs()))
    free = set(COLORS).difference(fixed_colors(task, world))
    return sorted(free), sorted(free.intersection(chain.from_iterable(chain.from_iterable(grids))))
