"""Writes tasks as ARC task files, or as Kaggle's files. Neither has room for anything causal."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from hashlib import blake2b
from pathlib import Path
from typing import Any

import orjson

from causalarc.errors import InputError, brief
from causalarc.files import atomic_folder, json_line
from causalarc.grids.checks import grid_fault
from causalarc.tasks.labelled import AnyTask
from causalarc.tasks.record import Task

_LONGEST_NAME = 150
_SAFE = re.compile(r"[A-Za-z0-9]([\w.~-]*[\w~-])?", re.ASCII)
_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.IGNORECASE)  # names that Windows keeps for itself
_FILLER = [[0, 0], [0, 0]]


@dataclass
class Exported:
    tasks: int = 0
    renamed: int = 0  # tasks whose id is no safe file name
    variants: int = 0
    unanswered: int = 0
    dropped: Counter[str] = field(default_factory=Counter)
    skipped: list[str] = field(default_factory=list)  # each task that was left out, and why

    def legal(self, tasks: Iterable[AnyTask]) -> Iterator[tuple[Task, dict[str, Any]]]:
        """Each task that is within ARC's limits, with its ARC record."""
        for task in tasks:
            if not isinstance(task, Task):
                raise InputError(f"task {task.id}: it asks for labels, and an ARC task has grids")
            if fault := _illegal(task):
                self.skipped.append(f"{task.id} ({fault})")
                continue
            self.tasks += 1
            self.variants += task.view is not None
            self.unanswered += not task.answered
            self.dropped += _causal_parts(task)
            train, test = ([{"input": p.input, "output": p.output} for p in part] for part in (task.train, task.test))
            yield task, {"train": train, "test": test or [{"input": grid} for grid in task.unanswered]}
        if not self.tasks:
            raise InputError(f"no task can be written as an ARC task: {next(iter(self.skipped), 'there are none')}")


def _illegal(task: Task) -> str | None:
    if not (task.test or task.unanswered):
        return "it has no test"
    grids = [*(grid for pair in (*task.train, *task.test) for grid in (pair.input, pair.output)), *task.unanswered]
    return next(filter(None, map(grid_fault, grids)), None)


def _causal_parts(task: Task) -> Counter[str]:
    return Counter(
        {
            "counterfactual demos": sum(len(demo.counterfactuals) for demo in task.train),
            "interventional demos": len(task.interventional),
            "L2 and L3 questions": len(task.questions),
            "certificates": sum(pair.certificate is not None for pair in (*task.test, *task.questions)),
            "worlds and graphs": bool(task.world or (task.published and task.published.graph)),
        }
    )


def write_arc(tasks: Iterable[AnyTask], folder: Path, overwrite: bool = False) -> Exported:
    """One file for each task. It keeps the key `id` if it is not named after it, and a variant's lineage."""
    done, taken = Exported(), set()
    with atomic_folder(folder, overwrite) as partial:
        for task, record in done.legal(tasks):
            name = file_stem(task.id)
            if name.lower() in taken:  # many file systems ignore letter case
                name = _hashed(task.id)
            if name.lower() in taken:
                raise InputError(f"task {task.id}: its id is used twice")
            taken.add(name.lower())
            if name != task.id:
                record["id"] = task.id
                done.renamed += 1
            if task.view and task.answered:
                record |= {"format": task.format, "id": task.id, "view": task.view.model_dump(exclude_unset=True)}
                record["tags"] = {key: value for key, value in task.tags.items() if key == "rule"}
            (partial / f"{name}.json").write_bytes(json_line(record))
    return done


def file_stem(task_id: str) -> str:
    safe = len(task_id) <= _LONGEST_NAME and _SAFE.fullmatch(task_id) and not _DEVICE.match(task_id)
    return task_id if safe else _hashed(task_id)


def _hashed(task_id: str) -> str:
    words = re.sub(r"[^A-Za-z0-9]+", "-", task_id)[:60].strip("-") or "task"
    return f"{words}-{blake2b(task_id.encode(errors='backslashreplace'), digest_size=6).hexdigest()}"


def write_kaggle(
    tasks: Iterable[AnyTask], folder: Path, split: str = "evaluation", overwrite: bool = False
) -> Exported:
    """The challenges, their solutions where they are known, and a sample submission."""
    if not re.fullmatch(r"[A-Za-z0-9_-]{1,50}", split):
        raise InputError(f"the split {brief(split)} goes in a file name, so use only letters, digits, - and _")
    done, names = Exported(), (f"arc-agi_{split}_challenges", f"arc-agi_{split}_solutions", "sample_submission")
    with atomic_folder(folder, overwrite) as partial:
        paths = [partial / f"{name}.json" for name in names]
        with paths[0].open("wb") as challenges, paths[1].open("wb") as solutions, paths[2].open("wb") as sample:
            files = (challenges, solutions, sample)
            for task, record in done.legal(tasks):
                if done.unanswered not in (0, done.tasks):
                    raise InputError(f"task {task.id}: Kaggle's files cannot mix tasks with and without test outputs")
                values = (
                    record | {"test": [{"input": pair["input"]} for pair in record["test"]]},
                    [pair.output for pair in task.test],
                    [{"attempt_1": _FILLER, "attempt_2": _FILLER}] * len(record["test"]),
                )
                for file, value in zip(files, values, strict=True):
                    file.write((b"{" if done.tasks == 1 else b",") + orjson.dumps({task.id: value})[1:-1])
            for file in files:
                file.write(b"}\n")
        if done.unanswered:
            paths[1].unlink()
    return done
