"""The dataset card of an export: what it holds, and the command that makes it. It names no place on the machine."""

import shlex
from collections.abc import Mapping, Sequence
from typing import Any

import orjson

from causalarc.datasets.parquet import LAYOUT
from causalarc.errors import InputError, printable
from causalarc.generators.recipes import Plan, Recipe, make_plan
from causalarc.generators.records import task_lines
from causalarc.scms.registry import built_in
from causalarc.tasks.content import Fingerprint
from causalarc.tasks.labelled import AnyTask
from causalarc.tasks.record import Task
from causalarc.version import __version__

DATA = "tasks.parquet"

_CARD = """\
---
pretty_name: causalarc tasks
tags:
- causalarc
- reasoning
configs:
- config_name: default
  data_files:
  - split: "{split}"
    path: {data}
---

# causalarc tasks

Each row is one task: its demonstrations, and its questions **with their answers**.

| | |
|---|---|
| tasks | {tasks} |
| questions | {questions} |
| written by | causalarc {version} |
| layout | `{layout}` |
| fingerprint | `{fingerprint}` |

A run on all of these tasks has the same fingerprint, whichever format it reads them from.
{remarks}
## How it was made

```sh
{commands}
```
{checked}
## Columns

| column | holds |
|---|---|
| `id`, `format`, `layout` | the task's name, and the versions of its record and of these columns |
| `world`, `origin` | the world, suite, seed and index of a generated task |
| `train` | the demonstrations, each with its `counterfactuals` |
| `interventional` | demonstrations under an intervention, `do` |
| `test` | the L1 questions; or, where the answers are labels, all questions |
| `questions` | the L2 and L3 questions |
| `details` | in every object, its other keys as JSON |

To score a model on it: `causalarc evaluate FOLDER --model NAME -o RUN`.
"""
_FOREIGN = "\nSome tasks come from another dataset, whose licence and credit still apply.\n"
_RELEASE = "\nIt holds tasks of a frozen benchmark. Do not train on it.\n"


def is_card(page: bytes) -> bool:
    return b"| written by | causalarc " in page


class DatasetCard:
    """`source` is the bare name of what was exported, and `options` are the other words of the command."""

    def __init__(self, source: str, options: Sequence[str], split: str | None = None) -> None:
        self._source, self._options, self.split = source, options, split
        self.tasks, self.fingerprint, self._provenance = 0, Fingerprint(), Provenance()
        self._questions, self._foreign, self._released, self._held_out = 0, False, False, False

    def add(self, task: AnyTask) -> None:
        self.tasks += 1
        self.fingerprint.add(task)
        self._provenance.add(task)
        self._questions += len(task.test)
        if isinstance(task, Task):
            self._questions += len(task.questions) + len(task.unanswered)
            self._released |= bool(task.origin and task.origin.release)
            self._held_out |= bool(task.world and task.world.options.get("split") == "test")
        self._foreign |= not (isinstance(task, Task) and task.origin)

    def text(self) -> str:
        commands = [["causalarc", "export", self._source, *self._options]]
        if generate := self._provenance.command():
            # Where the source was not the file that `generate` wrote, it still held these tasks.
            name = self._source if self._source.lower().endswith(".jsonl") else "tasks.jsonl"
            commands.insert(0, [*generate, "-o", name])
        checked = f"\nThe first command was read from the tasks, and checked on the first {min(REMADE, self.tasks)}.\n"
        return _CARD.format(
            split=self.split or ("test" if self._released or self._held_out else "train"),
            data=DATA,
            tasks=self.tasks,
            questions=self._questions,
            version=__version__,
            layout=LAYOUT,
            fingerprint=self.fingerprint,
            remarks=_RELEASE * self._released + _FOREIGN * self._foreign,
            commands="\n".join(printable(shlex.join(words)) for words in commands),
            checked=checked if generate else "",
        )


REMADE = 64  # the first tasks, from which the options are read, and which are made again to check them


class Provenance:
    """Is shown each task in turn. A command that it cannot confirm, it does not give."""

    def __init__(self) -> None:
        self._first: list[Task] = []
        self._found: tuple[Plan, list[str]] | None = None
        self._count, self._lost = 0, False

    def add(self, task: AnyTask) -> None:
        self._count += 1
        if self._lost or not isinstance(task, Task) or not (task.origin and task.world):
            self._lost = True
        elif len(self._first) < REMADE:
            self._first.append(task)
        else:
            self._lost = not self._follows(task)

    def command(self) -> list[str] | None:
        """Its words, without the output."""
        found = self._settled()
        return found and ["causalarc", "generate", *found[1], "-n", str(self._count)]

    def _settled(self) -> tuple[Plan, list[str]] | None:
        if not self._lost and self._found is None:
            try:
                self._found = _worked_out(self._first) if self._first else None
            except InputError:  # a world that is not here, or options that it no longer takes
                self._found = None
            self._lost = self._found is None
        return None if self._lost else self._found

    def _follows(self, task: Task) -> bool:
        found, start = self._settled(), self._first[0].origin
        if not (found and start and task.origin and task.world) or task.origin.index != start.index + self._count - 1:
            return False
        recipe = found[0].recipe(task.origin.index)
        made_by = task.world.name, task.world.version, task.origin.suite, task.origin.seed, _options(task)
        planned = recipe.world.name, recipe.world.version, recipe.suite, recipe.seed, _planned(recipe)
        return made_by == planned and task.id.startswith(f"{task.world.name}-{task.origin.index}-")


def _options(task: Task) -> dict[str, Any]:
    return task.origin.options | task.world.options if task.origin and task.world else {}


def _planned(recipe: Recipe) -> dict[str, Any]:
    return recipe.options.recorded() | recipe.world.options.model_dump(mode="json")


def _worked_out(tasks: list[Task]) -> tuple[Plan, list[str]] | None:
    origin = tasks[0].origin
    assert origin is not None
    seen: dict[str, list[dict[str, Any]]] = {}
    for task in tasks:
        assert task.world is not None
        seen.setdefault(task.world.name, []).append(_options(task))
    names = list(seen)
    turn = -origin.index % len(names)
    worlds = [] if origin.suite else names[turn:] + names[:turn]
    # The names are foreign text, and one that is the path of a Python file would be run.
    if not set(worlds) <= built_in().keys():
        return None
    plain = make_plan(origin.suite, worlds, origin.seed)
    options = _differences(plain, seen, origin.index)
    plan = make_plan(origin.suite, worlds, origin.seed, options)
    remade = task_lines(plan, plan.indices(len(tasks), origin.index))
    if [Task.model_validate(orjson.loads(line)) for line in remade] != tasks:
        return None
    words = ["--suite", origin.suite] if origin.suite else [word for name in worlds for word in ("--world", name)]
    words += ["--seed", str(origin.seed)] + (["--start", str(origin.index)] if origin.index else [])
    return plan, words + [word for key, value in options.items() for word in ("--set", f"{key}={_spelt(value)}")]


def _differences(plain: Plan, seen: Mapping[str, list[dict[str, Any]]], start: int) -> dict[str, Any]:
    """The options that are not the plan's own. One that has the same value in every world is said once."""
    by_key: dict[str, dict[str, Any]] = {}
    for place, recipes in enumerate(plain.recipes):
        world = recipes[0].world.name
        first_turn = -(-(start - place) // len(plain.recipes))
        found = seen.get(world, [])
        usual = [_planned(recipes[(first_turn + k) % len(recipes)]) for k in range(len(found))]
        for key in found[0] if found else ():
            values = [options.get(key) for options in found]
            if values != [options.get(key) for options in usual]:
                swept = [value for k, value in enumerate(values) if value not in values[:k]]
                by_key.setdefault(key, {})[world] = swept if len(swept) > 1 else swept[0]
    options: dict[str, Any] = {}
    for key, values_by_world in by_key.items():
        first, *others = values_by_world.values()
        shared = len(values_by_world) == len(seen) and all(value == first for value in others)
        options |= {key: first} if shared else {f"{world}.{key}": value for world, value in values_by_world.items()}
    return options


def _spelt(value: Any) -> str:
    if isinstance(value, list):
        return ",".join(map(_spelt, value))
    return value if isinstance(value, str) else orjson.dumps(value).decode()
