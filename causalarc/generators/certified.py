"""Draws certified tasks: takes a draft of each from the world, draws the grids of all at once, and certifies them."""

from collections.abc import Sequence
from dataclasses import fields
from itertools import islice
from typing import Any

from causalarc.errors import WorldError
from causalarc.generators.batches import REPEAT, SHORTCUT, Batch, ChangedPair, Drawn, Part, mark, shortcut
from causalarc.generators.recipes import CertifiedOptions
from causalarc.grids.replay import same
from causalarc.scms.certified import CertifiedSCM
from causalarc.scms.inference.interface import Demand, Draft, Drafted, Evidence, Observation, Unit

_MOST_DRAFTS = 60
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

    def fill(self) -> list[list[Drawn]]:
        demand = Demand(**{field.name: getattr(self.options, field.name) for field in fields(Demand)})
        drafts = self.world.inference().drafts(self.keys, self.task_rules, demand)
        done: dict[int, list[Drawn]] = {}
        waiting = dict.fromkeys(range(len(drafts)), "the world drafts none")  # with why the last draft would not do
        for _ in range(_MOST_DRAFTS):
            tried = {task: draft for task in waiting if (draft := next(drafts[task], None))}
            if len(tried) < len(waiting):
                waiting = {task: reason for task, reason in waiting.items() if task not in tried}
                break
            for task, (units, fault) in self._drawn(tried).items():
                waiting[task] = fault or self._flaw(units, tried[task].null) or self._certify(task, tried[task], units)
                done[task] = units
            waiting = {task: reason for task, reason in waiting.items() if reason}
            if not waiting:
                return [done[task] for task in sorted(done)]
        raise WorldError(f"{self.world.name}: no draft gave a certified task: {next(iter(waiting.values()))}")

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
