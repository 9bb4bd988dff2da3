"""Draws certified tasks: drafts each one, draws the grids of all at once, and certifies what they show."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count, islice

import numpy as np

from causalarc.errors import WorldError
from causalarc.generators.batches import REPEAT, SHORTCUT, SIZE_HINT, Batch, Drawn, Found, Part, mark
from causalarc.generators.drafts import Candidate, Chosen, Drafter, NoDraftError
from causalarc.generators.recipes import CertifiedOptions, Recipe
from causalarc.generators.shortcuts import GridPair, shortcut
from causalarc.scms.certified import CertifiedSCM
from causalarc.scms.inference.beliefs import Belief, View
from causalarc.scms.inference.ceilings import certify
from causalarc.scms.inference.reading import Reading
from causalarc.scms.inference.skeleton import Masks, hashable
from causalarc.scms.keyed import Pick, subkeys

_MOST_DRAFTS = 60
_POOL = 64  # candidate units that are drawn for a task at a time
_MOST_EMPTY_POOLS = 20
_QUESTIONS: tuple[Part, ...] = ("L1", "L2", "L3")


@dataclass
class _Job:
    task: int
    rule: Masks
    candidates: Iterator[Candidate]
    pick: Pick
    null: bool
    drafts: int = 0
    reason: str = ""
    belief: Belief = ()
    chosen: Sequence[tuple[Part, Chosen]] = ()


class CertifiedSampler(Batch):
    world: CertifiedSCM
    options: CertifiedOptions

    def __init__(self, recipe: Recipe, indices: Sequence[int]) -> None:
        super().__init__(recipe, indices)
        self.skeleton = self.world.skeleton()
        self._outputs_to_read = 20

    def fill(self) -> list[list[Drawn]]:
        rules = {name: values.tolist() for name, values in self.rules.items()}
        picks = map(Pick, subkeys(self.keys, "offer").tolist())
        waiting = []
        for task, (pool, pick) in enumerate(zip(self._pools(range(len(self.keys)), 0), picks, strict=True)):
            rule = self.skeleton.rule_masks({name: values[task] for name, values in rules.items()})
            waiting.append(
                _Job(task, rule, self._stream(task, pool), pick, pick.fraction() < self.options.null_effects)
            )
        done: dict[int, list[Drawn]] = {}
        while waiting:
            for job in waiting:
                self._draft(job)
            for job, units in zip(waiting, self._drawn(waiting), strict=True):
                if not job.reason:
                    done[job.task] = self._certified(job, units)
            waiting = [job for job in waiting if job.reason]
        return [done[task] for task in sorted(done)]

    def _pools(self, tasks: Sequence[int], number: int) -> list[list[Candidate]]:
        rows = np.repeat(tasks, _POOL)
        keys = subkeys(self.keys[rows], "unit", np.tile(number * _POOL + np.arange(_POOL), len(tasks)))
        values = self.world.draw_units(keys, {}).values
        nodes = [self.skeleton.nodes[k] for k in self.skeleton.noise]
        noise = zip(*([n.numbers[hashable(v)] for v in values[n.name].tolist()] for n in nodes), strict=True)
        parts = [
            np.ascontiguousarray(values[name]).reshape(len(keys), -1).view(np.uint8) for name in self.skeleton.scenery
        ]
        scenery = map(bytes, np.hstack([np.zeros((len(keys), 0), np.uint8), *parts]))
        candidates = list(map(Candidate, keys.tolist(), noise, scenery))
        faults: list[str | None] = [None] * len(keys)
        if self.world.structure.tests("every pair", "factual pairs"):
            faults = self.faults(self.run(keys, rows), "every pair", "factual pairs")
        starts = range(0, len(keys), _POOL)
        return [[candidates[k] for k in range(start, start + _POOL) if not faults[k]] for start in starts]

    def _stream(self, task: int, pool: list[Candidate]) -> Iterator[Candidate]:
        empty = 0
        for number in count(1):
            empty = 0 if pool else empty + 1
            if empty > _MOST_EMPTY_POOLS:
                raise WorldError(f"{self.world.name}: no unit passes its requirements; {SIZE_HINT}")
            yield from pool
            [pool] = self._pools([task], number)

    def _draft(self, job: _Job) -> None:
        """Only units are drawn again, never the rule."""
        while job.drafts < _MOST_DRAFTS:
            job.drafts += 1
            drafter = Drafter(self.skeleton, job.rule, self.options, job.candidates, job.pick)
            try:
                train, fresh = drafter.demos()
                questions = drafter.questions(job.null)
            except NoDraftError as error:
                job.reason = f"it found no {error}"
                continue
            parts: list[Part] = ["train"] * len(train)
            parts += ["interventional"] * len(fresh)
            job.chosen = list(zip([*parts, *_QUESTIONS], [*train, *fresh, *questions], strict=True))
            job.belief, job.reason = drafter.belief, ""
            return
        raise WorldError(f"{self.world.name}: no certified task after {_MOST_DRAFTS} tries: {job.reason}")

    def _drawn(self, jobs: Sequence[_Job]) -> list[list[Drawn]]:
        """Run the world on every draft. A job whose grids will not do is given the reason."""
        units = [(job, part, chosen) for job in jobs for part, chosen in job.chosen]
        factual = self.run([chosen.candidate.key for *_, chosen in units], [job.task for job, *_ in units])
        rows, options = zip(*((row, o) for row, (*_, c) in enumerate(units) for o in c.options), strict=True)
        changed = self.world.counterfactual(factual.take(rows), [option.intervention for option in options])
        faults = [*enumerate(self.faults(factual)), *zip(rows, self.faults(changed, "every pair"), strict=True)]
        for row, fault in faults:
            units[row][0].reason = fault or units[row][0].reason
        drawn = [Drawn(part, c.candidate.key, self.pair(factual, row)) for row, (_, part, c) in enumerate(units)]
        for index, (row, option) in enumerate(zip(rows, options, strict=True)):
            drawn[row].found.append(Found(option.kind, option.intervention, self.pair(changed, index)))
        remaining = iter(drawn)
        by_job = [list(islice(remaining, len(job.chosen))) for job in jobs]
        for job, own in zip(jobs, by_job, strict=True):
            job.reason = job.reason or self._flaw(own, job.null)
        return by_job

    def _flaw(self, units: Sequence[Drawn], null: bool) -> str:
        inputs = [{mark(pair[0]) for pair in (unit.factual, *(found.pair for found in unit.found))} for unit in units]
        if len(set().union(*inputs)) < sum(map(len, inputs)):
            return REPEAT
        l1, l2, l3 = units[-3:]
        solved = (
            shortcut(l1.factual)
            or shortcut(l2.found[0].pair)
            or shortcut(l3.found[0].pair, None if null else l3.factual)
        )
        return SHORTCUT if solved and self.options.shortcuts == "reject" else ""

    def _certified(self, job: _Job, units: list[Drawn]) -> list[Drawn]:
        for unit, (part, chosen) in zip(units, job.chosen, strict=True):
            for pair, view in zip((unit.factual, *(found.pair for found in unit.found)), chosen.views, strict=True):
                self._check_reading(pair, view)
            if part in _QUESTIONS:
                question = chosen.views if part == "L3" else chosen.views[-1:]
                unit.certificate = dict(certify(self.skeleton, job.belief, job.rule, question))
                if chosen.options:
                    rule = {name: values[job.task].tolist() for name, values in self.rules.items()}
                    unchanged = chosen.views[0].effect == chosen.views[1].effect
                    unit.certificate["query"] = self.world.query_kind(chosen.options[0].intervention, unchanged, rule)
        return units

    def _check_reading(self, pair: GridPair, view: View) -> None:
        """The drafts conditioned on these values, so the grids must give back exactly them."""
        reading = Reading(self.world, pair[0])
        # Reading an output draws every possible one, so a sample must do here; `validate` reads them all.
        self._outputs_to_read -= 1
        if reading.shown != view.shown or (self._outputs_to_read >= 0 and reading.view(pair[1]).effect != view.effect):
            self.skeleton.refuse("`read` does not give back the variables that the input was drawn from")
