"""The dataset card of an export: what it holds, and how it was made. It names no place on the machine."""

import shlex
from collections.abc import Sequence

from causalarc.datasets.parquet import LAYOUT
from causalarc.errors import printable
from causalarc.integrations.provenance import REMADE, Provenance
from causalarc.tasks.fingerprints import Fingerprint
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
