"""Fresh prompts for reinforcement learning, from splits that share no task."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property, partial
from importlib.util import find_spec
from itertools import count
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

import orjson

from causalarc.errors import InputError, brief, unknown
from causalarc.evaluators.answer_keys import AnswerKey
from causalarc.generators.recipes import MAX_SEED, WorldSpec, make_plan
from causalarc.generators.records import task_lines
from causalarc.generators.suites import RELEASES, find_suite
from causalarc.prompts.cases import Case, Composer
from causalarc.questions.registry import question_type
from causalarc.scms.changes import plain
from causalarc.scms.keyed import Pick, key_of
from causalarc.tasks.record import Task
from causalarc.training.curriculum import Curriculum

Row: TypeAlias = dict[str, Any]

_TEXT_COLUMNS = ("id", "task_id", "world", "setting", "rung", "demos", "answer", "answer_key")
_BATCH = 128


class Stream:
    """Rows that each ask one question of a task of their own. Row `i` depends only on the arguments and `i`.

    With `levels`, or a `Curriculum` of them, it also depends on the rewards that were observed before it was first
    drawn. `difficulty` is from 0 to 1, or a list of values to mix. The arguments from `settings` to `templates` are
    those of `evaluate`. Without `chat`, a prompt is plain text, for a model that has no chat template.
    """

    def __init__(
        self,
        suite: str | None = None,
        *,
        worlds: WorldSpec | Sequence[WorldSpec] = (),
        split: str = "train",
        seed: int = 0,
        difficulty: float | Sequence[float] | None = None,
        levels: Iterable[int] | Curriculum | None = None,
        options: Mapping[str, Any] | None = None,
        settings: Sequence[str] = (),
        demos: Sequence[str] = (),
        pairs: int | None = None,
        templates: Path | str | None = None,
        setting_options: Mapping[str, Any] | None = None,
        chat: bool = True,
    ) -> None:
        options, difficulty = dict(options or {}), plain(difficulty)
        if difficulty is not None and options.setdefault("difficulty", difficulty) != difficulty:
            raise InputError("give the difficulty once: as an argument, or among the options")
        self.curriculum = levels if levels is None or isinstance(levels, Curriculum) else Curriculum(levels)
        if self.curriculum and "level" in options:
            raise InputError("give levels as an argument, to climb them, or level among the options, to mix them")
        split_with = partial(Split, suite, [worlds] if isinstance(worlds, str | Path | type) else worlds, split, seed)
        ladder = self.curriculum.levels if self.curriculum else []
        self._at_level = {level: split_with(options | {"level": level}) for level in ladder}
        self._split, self._seed = split_with(options | ({"level": ladder} if ladder else {})), seed
        asked = Composer(settings, demos, pairs, setting_options=setting_options)
        for name in asked.settings:
            if question_type(name).task_class is not Task:
                raise InputError(f"no world has a question for the setting {name}")
        self._composers = {
            kind.name: Composer([kind.name], demos, pairs, templates=templates, setting_options=kind.options)
            for kind in asked.question_types
            if kind.name in asked.settings
        }
        self._named, self._chat = bool(settings), chat

    def __iter__(self) -> Iterator[Row]:
        # A row that is drawn ahead keeps its level, whatever is earned meanwhile.
        first, size = (self.curriculum.first_row, 1) if self.curriculum else (0, _BATCH)
        for start in count(first, size):
            yield from self.rows(range(start, start + size))

    def rows(self, indices: int | Sequence[int]) -> list[Row]:
        """The first so many rows, or those with these indices."""
        if self.curriculum:
            return [self._climbing_row(self.curriculum, index) for index in _indices(indices)]
        return self._split.draw(_indices(indices), list(self._askable), self._row)

    def _climbing_row(self, curriculum: Curriculum, index: int) -> Row:
        pick = Pick(key_of("curriculum", self._seed, int(index)))
        world = pick.one(list(self._askable))
        setting = pick.one(self._askable[world])
        split = self._at_level[pick.one(curriculum.hand_out(setting, index))]
        return split.draw([index], [world], partial(self._row, setting=setting))[0]

    def tasks(self, n: int | Sequence[int]) -> list[Task]:
        """Whole tasks of this split, for `evaluate` or `save`: the first so many, or those with these indices."""
        return self._split.draw(_indices(n), list(self._askable), lambda task, _: task)

    def dataset(self, n: int | None = None) -> Any:
        """A `datasets.Dataset` of the first `n` rows; without `n`, an endless `datasets.IterableDataset`."""
        if not find_spec("datasets"):
            raise InputError("a stream needs the package datasets to become one: pip install datasets")
        from datasets import Dataset, Features, IterableDataset, Value

        text = Value("string")
        prompt = [{"role": text, "content": text}] if self._chat else text
        dials = {"difficulty": Value("float64"), "level": Value("int64")}
        features = Features({"prompt": prompt, **dict.fromkeys(_TEXT_COLUMNS, text), **dials})
        if n is not None:
            if self.curriculum:
                raise InputError("a dataset of n rows is drawn at once, so its levels cannot move; leave out n")
            return Dataset.from_list(self.rows(n), features)
        self.rows(1)  # a fault is raised now, and not inside the trainer

        def rows() -> Iterator[Row]:  # a method would be copied with its stream, and the copy would hear no reward
            yield from self

        return IterableDataset.from_generator(rows, features)

    @cached_property
    def _askable(self) -> dict[int, list[str]]:
        """The worlds that have a question in some setting, each with its settings."""
        samples = next(iter(self._at_level.values()), self._split).samples()
        for name in self._composers if self._named else ():
            if not any(map(question_type(name).applies, samples)):
                raise InputError(f"no world has a question for the setting {name}: {question_type(name).needs}")
        return {place: own for place, task in enumerate(samples) if (own := self._settings_of(task))}

    def _settings_of(self, task: Task) -> list[str]:
        return [name for name in self._composers if question_type(name).applies(task)]

    def _row(self, task: Task, pick: Pick, setting: str | None = None) -> Row | None:
        """None where a copy or a shortcut gives the grid: these are never paid, and a right answer always is."""
        cases = self._composers[setting or pick.one(self._settings_of(task))].cases_of(task, "the stream")
        if not cases:
            return None
        key = AnswerKey.of(case := pick.one(cases))
        if not key.question_type.rewards_only_work(key):
            return None
        assert task.world is not None
        return {
            "prompt": self._prompt(case),
            "id": case.id,
            "task_id": task.id,
            "world": task.world.name,
            "setting": case.problem.setting,
            "rung": case.problem.rung or "",
            "demos": case.demos,
            "answer": case.question.answer,
            "answer_key": key.model_dump_json(),
            "difficulty": task.world.options.get("difficulty"),
            "level": level if type(level := task.world.options.get("level")) is int else None,
        }

    def _prompt(self, case: Case) -> Any:
        messages = list(case.problem.messages)
        return messages if self._chat else "\n\n".join(message["content"] for message in messages)


def _indices(given: int | Sequence[int]) -> Sequence[int]:
    given = plain(given)
    indices = range(given) if isinstance(given, int) else given
    if not len(indices) or min(indices) < 0:
        raise InputError(f"ask for at least one row, and for indices from 0 up, not {brief(given)}")
    return indices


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
