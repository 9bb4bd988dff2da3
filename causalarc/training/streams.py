"""Fresh prompts for reinforcement learning: an endless stream, or its first rows."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from importlib.util import find_spec
from itertools import count
from pathlib import Path
from typing import Any, TypeAlias

from causalarc.errors import InputError, brief
from causalarc.evaluators.answer_keys import AnswerKey
from causalarc.generators.recipes import WorldSpec
from causalarc.prompts.cases import SETTINGS, Case, Composer
from causalarc.scms.changes import plain
from causalarc.scms.keyed import Pick
from causalarc.tasks.record import Task
from causalarc.training.streams_splits import Split

Row: TypeAlias = dict[str, Any]

_TEXT_COLUMNS = ("id", "task_id", "world", "setting", "rung", "demos", "answer", "answer_key")
_BATCH = 128


class Stream:
    """Rows that each ask one question of a task of their own. Row `i` depends only on the arguments and `i`.

    `difficulty` is from 0 to 1, or a list of values to mix. The arguments from `settings` to `templates` are those of
    `evaluate`. Without `chat`, a prompt is plain text, for a model that has no chat template.
    """

    def __init__(
        self,
        suite: str | None = None,
        *,
        worlds: WorldSpec | Sequence[WorldSpec] = (),
        split: str = "train",
        seed: int = 0,
        difficulty: float | Sequence[float] | None = None,
        options: Mapping[str, Any] | None = None,
        settings: Sequence[str] = (),
        demos: Sequence[str] = (),
        pairs: int | None = None,
        templates: Path | str | None = None,
        chat: bool = True,
    ) -> None:
        options, difficulty = dict(options or {}), plain(difficulty)
        if difficulty is not None and options.setdefault("difficulty", difficulty) != difficulty:
            raise InputError("give the difficulty once: as an argument, or among the options")
        self._split = Split(suite, [worlds] if isinstance(worlds, str | Path | type) else worlds, split, seed, options)
        asked = Composer(settings, demos, pairs)
        for name in asked.settings:
            if name not in SETTINGS:
                raise InputError(f"no world has a question for the setting {name}")
        self._composers = {name: Composer([name], demos, pairs, templates=templates) for name in asked.settings}
        self._named, self._chat = bool(settings), chat

    def __iter__(self) -> Iterator[Row]:
        for start in count(0, _BATCH):
            yield from self.rows(range(start, start + _BATCH))

    def rows(self, indices: int | Sequence[int]) -> list[Row]:
        """The first so many rows, or those with these indices."""
        return self._split.draw(_indices(indices), self._askable, self._row)

    def tasks(self, n: int) -> list[Task]:
        """Whole tasks of this split, with no question left out, for `evaluate` or `save`."""
        return self._split.draw(_indices(n), self._askable, lambda task, _: task)

    def dataset(self, n: int | None = None) -> Any:
        """A `datasets.Dataset` of the first `n` rows; without `n`, an endless `datasets.IterableDataset`."""
        if not find_spec("datasets"):
            raise InputError("a stream needs the package datasets to become one: pip install datasets")
        from datasets import Dataset, Features, IterableDataset, Value

        text = Value("string")
        prompt = [{"role": text, "content": text}] if self._chat else text
        features = Features({"prompt": prompt, **dict.fromkeys(_TEXT_COLUMNS, text), "difficulty": Value("float64")})
        if n is not None:
            return Dataset.from_list(self.rows(n), features)
        self.rows(1)  # a fault is raised now, and not inside the trainer
        rows: Callable[[], Iterator[Row]] = self.__iter__
        return IterableDataset.from_generator(rows, features)

    @cached_property
    def _askable(self) -> list[int]:
        """The worlds that have a question in some setting."""
        samples = self._split.samples()
        for name in self._composers if self._named else ():
            if not any(map(SETTINGS[name].applies, samples)):
                raise InputError(f"no world has a question for the setting {name}: {SETTINGS[name].needs}")
        return [place for place, task in enumerate(samples) if self._settings_of(task)]

    def _settings_of(self, task: Task) -> list[str]:
        return [name for name in self._composers if SETTINGS[name].applies(task)]

    def _row(self, task: Task, pick: Pick) -> Row | None:
        """None where a copy or a shortcut gives the grid: these are never paid, and a right answer always is."""
        case = pick.one(list(self._composers[pick.one(self._settings_of(task))].cases([task], "the stream")))
        key = AnswerKey.of(case)
        if key.asked.form == "grid" and (key.shows(case.question.expected) or any(key.asked.shortcuts.values())):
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
            "difficulty": task.world.options["difficulty"],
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
