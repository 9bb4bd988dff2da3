"""What a training was shown, kept beside its adapter, so that a score on the same tasks is not taken for skill."""

from array import array
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from itertools import groupby
from pathlib import Path

import numpy as np

from causalarc.errors import InputError
from causalarc.files import atomic_write
from causalarc.methods.ensembles.files import is_ensemble_file, load_ensemble
from causalarc.methods.ensembles.solver import Ensemble, Member
from causalarc.models.adapters import SEEN
from causalarc.models.local import LocalModel
from causalarc.problems.solving import Solver
from causalarc.prompts.cases import Case
from causalarc.scms.keyed import key_of
from causalarc.tasks.content import family
from causalarc.tasks.labelled import AnyTask
from causalarc.tasks.record import Task


class Seen:
    """A 64-bit key for each task, the same in all its views, and one for each pair in a prompt or an answer."""

    def __init__(self) -> None:
        self._keys = array("Q")

    def noting(self, cases: Iterable[Case]) -> Iterator[Case]:
        for task, own in _by_task(cases):
            shown = [example for case in own for example in case.problem.examples]
            shown += [case.problem.query.factual for case in own if case.problem.query and case.problem.query.factual]
            pairs = [(example.input, example.output) for example in shown]
            self._keys.extend({_task_key(task), *map(key_of, pairs), *_asked_keys(own)})
            yield from own

    def warning(self, cases: Iterable[Case]) -> str | None:
        known, tasks = np.unique(self._keys), 0
        same: list[str] = []
        answered: list[str] = []
        for task, own in _by_task(cases):
            keys, tasks = np.array([_task_key(task), *_asked_keys(own)], np.uint64), tasks + 1
            found = np.searchsorted(known, keys, "right") > np.searchsorted(known, keys)
            if found.any():
                (same if found[0] else answered).append(task.id)
        kinds = {"were trained on, in some view": same, "ask for a pair that training showed": answered}
        parts = [f"{len(ids):,} of the {tasks:,} tasks {kind} (such as {ids[0]})" for kind, ids in kinds.items() if ids]
        return f"Warning: {', and '.join(parts)}. A score on them is not held out." if parts else None

    def save(self, path: Path) -> None:
        with atomic_write(path, overwrite=True) as file:
            np.save(file, np.unique(self._keys).astype("<u8"), allow_pickle=False)

    @classmethod
    def load(cls, path: Path) -> "Seen":
        seen = cls()
        try:
            seen._keys.frombytes(np.load(path, mmap_mode="r", allow_pickle=False).astype(np.uint64).tobytes())
        except (ValueError, EOFError, AttributeError):
            raise InputError(f"{path}: it is damaged; without it, only the check for overlap is lost") from None
        return seen


def overlap_warning(solver: object, cases: Iterable[Case]) -> str | None:
    """For a model that `train` made, or a solver or an ensemble's file that is built on any."""
    paths = {folder / SEEN for folder in _adapters_under(solver) if (folder / SEEN).is_file()}
    if not paths:
        return None
    seen = Seen()
    for path in sorted(paths):
        seen._keys.extend(Seen.load(path)._keys)
    try:
        return seen.warning(cases)
    except InputError:  # the run meets the same fault, and can name its place
        return None


def _adapters_under(solver: object) -> Iterator[Path]:
    if is_ensemble_file(solver):
        with suppress(InputError), closing(load_ensemble(str(solver), needs_keys=False)) as ensemble:
            yield from _adapters_under(ensemble)
    elif isinstance(model := getattr(solver, "model", solver), LocalModel):
        yield from [model.weights.adapter.folder] if model.weights.adapter else []
    elif isinstance(solver, Solver | Member):
        members = solver.members if isinstance(solver, Ensemble) else []
        for part in (*members, *(getattr(solver, name, None) for name in ("solver", "reasoner"))):
            yield from _adapters_under(part)


def _by_task(cases: Iterable[Case]) -> Iterator[tuple[AnyTask, list[Case]]]:
    for _, group in groupby(cases, lambda case: case.task.id):
        own = list(group)
        yield own[0].task, own


def _task_key(task: AnyTask) -> int:
    if isinstance(task, Task) and (task.train or task.test):
        return key_of("task", family(task))
    return key_of("task", task.model_dump_json(exclude={"id", "tags"}))


def _asked_keys(cases: Iterable[Case]) -> list[int]:
    return [key_of((case.problem.query.input, case.question.expected)) for case in cases if case.problem.query]
