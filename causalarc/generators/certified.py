"""Draws certified tasks: takes a draft of each from the world, draws the grids of all at once, and certifies them."""

from collections.abc import Mapping, Sequence
from dataclasses import fields, replace
from itertools import islice
from typing import Any

from causalarc.errors import WorldError
from causalarc.generators.batches import Batch, ChangedPair, Drawn, Part, mark
from causalarc.generators.recipes import CertifiedOptions, Recipe
from causalarc.grids.replay import same, shortcut
from causalarc.scms.certified import CertifiedSCM
from causalarc.scms.inference.interface import Demand, Draft, Drafted, Evidence, NoTaskError, Observation, Unit

_MOST_DRAFTS = 60
_MOST_TRIALS, _TASKS_IN_A_TRIAL = 8, 16  # of other options, once a task has failed
_REPEAT, _SHORTCUT = "two of its cases have the same input", "a shortcut answers one of its questions"
_QUESTIONS: tuple[Part, ...] = ("L1", "L2", "L3")


def _parts(draft: Draft) -> list[tuple[Part, Drafted]]:
    return [
        *(("train", unit) for unit in draft.train),
        *(("interventional", unit) for unit in draft.interventional),
        *zip(_QUESTIONS, draft.questions, strict=True),
    ]


def _shown(unit: Drawn) -> Unit:
    changed = [Observation(*found.pair, found.intervention) for found in unit.found]
    return changed if unit.part in ("interventional", "L2") else [Observation(*unit.factual), *changed]


class CertifiedSampler(Batch):
    world: CertifiedSCM
    options: CertifiedOptions

    def __init__(self, recipe: Recipe, indices: Sequence[int]) -> None:
        super().__init__(recipe, indices)
        self.recipe, self.indices = recipe, indices
        self.drafting = 0  # the task in hand, which is the one to blame for an error

    def fill(self) -> list[list[Drawn]]:
        try:
            return self._tasks()
        except NoTaskError as error:
            raise NoTaskError(f"{error} {self._advice(error.remedies)}".strip()) from None

    def _advice(self, remedies: Sequence[Mapping[str, Any]]) -> str:
        """Try other options on the task that failed and on some more. One that fails may lead to further ones."""
        failed = self.indices[self.drafting]
        indices = list(dict.fromkeys([failed, *range(_TASKS_IN_A_TRIAL)]))
        own, waiting, tried, last = self.options.model_dump(), list(remedies), list[str](), ""
        while waiting and len(tried) < _MOST_TRIALS:
            changes = {name: value for name, value in waiting.pop(0).items() if own[name] != value}
            words = " and ".join(f"{name}={value}" for name, value in changes.items())
            if not changes or words in tried:
                continue
            tried.append(words)
            try:
                CertifiedSampler(
                    replace(self.recipe, options=self.options.model_copy(update=changes)), indices
                )._tasks()
            except WorldError as error:
                further = error.remedies if isinstance(error, NoTaskError) else ()
                waiting = [*({**changes, **more} for more in further[:1]), *waiting]
                last = last if further else f" With {words}: {str(error).removeprefix(f'{self.world.name}: ')}"
            else:
                return f"With {words}, this task and {len(indices) - 1} others could be made."
        return f"Other options were tried, and did not help.{last}" if tried else ""

    def _tasks(self) -> list[list[Drawn]]:
        demand = Demand(**{field.name: getattr(self.options, field.name) for field in fields(Demand)})
        drafts = self.world.inference().drafts(self.keys, self.task_rules, demand)
        done: dict[int, list[Drawn]] = {}
        waiting = dict.fromkeys(range(len(drafts)), "the world drafts none")  # with why the last draft would not do
        for _ in range(_MOST_DRAFTS):
            tried = {}
            for self.drafting, reason in waiting.items():
                if not (draft := next(drafts[self.drafting], None)):
                    raise self._refusal(reason)
                tried[self.drafting] = draft
            for task, (units, fault) in self._drawn(tried).items():
                waiting[task] = fault or self._flaw(task, tried[task], units) or self._certify(task, tried[task], units)
                done[task] = units
            waiting = {task: reason for task, reason in waiting.items() if reason}
            if not waiting:
                return [done[task] for task in sorted(done)]
        self.drafting = min(waiting)
        raise self._refusal(waiting[self.drafting])

    def _refusal(self, reason: str) -> NoTaskError:
        fewer = {"demos": -(-self.options.demos // 2), "interventional": self.options.interventional // 2}
        remedies: dict[str, list[dict[str, Any]]] = {_REPEAT: [fewer], _SHORTCUT: [{"shortcuts": "allow"}]}
        # A fault in a grid comes with advice that was not tried.
        cause = reason.partition(";")[0]
        return NoTaskError(f"{self.world.name}: no draft gave a task. In the last, {cause}.", remedies.get(reason, ()))

    def _drawn(self, drafts: dict[int, Draft]) -> dict[int, tuple[list[Drawn], str | None]]:
        """Run the world on every draft: each task's units, and why their grids will not do."""
        parts = {task: _parts(draft) for task, draft in drafts.items()}
        units = [(task, part, unit) for task, own in parts.items() for part, unit in own]
        factual = self.run([unit.key for *_, unit in units], [task for task, *_ in units])
        rows, kinds, interventions = zip(
            *((row, *each) for row, (*_, unit) in enumerate(units) for each in unit.interventions), strict=True
        )
        changed = self.world.counterfactual(factual.take(rows), interventions)
        found = [*enumerate(self.faults(factual)), *zip(rows, self.faults(changed, "every pair"), strict=True)]
        faults = {units[row][0]: fault for row, fault in found if fault}
        drawn = [Drawn(part, unit.key, self.pair(factual, row)) for row, (_, part, unit) in enumerate(units)]
        for index, (row, kind, intervention) in enumerate(zip(rows, kinds, interventions, strict=True)):
            drawn[row].found.append(ChangedPair(kind, intervention, self.pair(changed, index)))
        remaining = iter(drawn)
        return {task: (list(islice(remaining, len(own))), faults.get(task)) for task, own in parts.items()}

    def _flaw(self, task: int, draft: Draft, units: Sequence[Drawn]) -> str:
        inputs = [{mark(pair[0]) for pair in (unit.factual, *(found.pair for found in unit.found))} for unit in units]
        if len(set().union(*inputs)) < sum(map(len, inputs)):
            return _REPEAT
        l1, l2, l3 = units[-3:]
        solved = (
            shortcut(l1.factual)
            or shortcut(l2.found[0].pair)
            or shortcut(l3.found[0].pair, None if draft.null else l3.factual)
            or (
                not draft.null
                and self.world.has_shortcut(l3.factual[0], l3.found[0].intervention, self.task_rules[task])
            )
        )
        return _SHORTCUT if solved and self.options.shortcuts == "reject" else ""

    def _certify(self, task: int, draft: Draft, units: list[Drawn]) -> str:
        """Give each question its certificate, or say why one cannot be asked."""
        rule, shown = self.task_rules[task], list(map(_shown, units))
        evidence, questions = Evidence(shown[:-3], self.world.with_rule(rule).ground_rules()), shown[-3:]
        if draft.certify:
            proofs = draft.certify(evidence, questions)
        else:
            proofs = self.world.inference().certify(rule, evidence, questions)
        for unit, proof in zip(units[-3:], proofs, strict=True):
            if not proof["determined"]:
                return f"the demos do not settle the {unit.part} answer"
            if proof.get("ceiling", 0) > self.options.ceiling + 1e-9:
                return f"the ceiling at {unit.part} is {proof['ceiling']}"
            certificate: dict[str, Any] = dict(proof)
            for found in unit.found:
                unchanged = same(unit.factual[1], found.pair[1])
                certificate["query"] = self.world.query_kind(found.intervention, unchanged, rule)
            unit.certificate = certificate
        return ""
