"""The settings `wm` and `lab-wm`: write the world down as one program, which is scored on each rung apart."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import orjson

from causalarc.errors import InputError, WorldError
from causalarc.grids.checks import Grid
from causalarc.grids.render import as_json
from causalarc.lab.environment import Lab
from causalarc.lab.review import belief_after
from causalarc.problems.problem import RUNGS, Example, Problem, Query, Rerun, Rung
from causalarc.problems.programs import ProgramForm
from causalarc.problems.reasoning import Reasoner, Review, question_of
from causalarc.questions.interface import Context, Detail, Question, QuestionType, Score
from causalarc.questions.lab import AfterExperiments, FollowUp
from causalarc.questions.programs import explained, reviewed
from causalarc.questions.registry import register
from causalarc.questions.trials import FRESH, passes_all
from causalarc.sandbox.runner import Runner
from causalarc.scms.certified import CertifiedSCM
from causalarc.scms.controls import Controls
from causalarc.scms.inference.interface import Belief, frozen
from causalarc.scms.interventions import Described, Intervention
from causalarc.scms.keyed import Pick, key_of, subkeys
from causalarc.scms.model import SCM
from causalarc.tasks.certificates import evidence_of
from causalarc.tasks.record import Certificate, Task
from causalarc.tasks.rerun import world_of

if TYPE_CHECKING:
    from causalarc.evaluators.answer_keys import AnswerKey

_FUNCTION = "predict"
_SIGNATURE = "predict(grid, intervention=None, factual=None)"
_DEFINITION = re.compile(r"^(?:[ \t]*+def[ \t]++predict[ \t]*+\(|predict[ \t]*+=[ \t]*+lambda\b)", re.MULTILINE)
_BATCH, _MOST_BATCHES = 32, 200
_SOME, _PATIENCE = 5, 300  # questions of each wanted sort, and the cases that are looked through for them
_BASELINES = {
    "copy-input": f"def {_SIGNATURE}:\n    return grid\n",
    "copy-factual": f'def {_SIGNATURE}:\n    return factual["output"] if factual else grid\n',
}
_LOOKUP = """\
# This is not the rule: it is a table of the calls that are graded.
import json

OUTPUTS = {{
{rows}}}


def predict(grid, intervention=None, factual=None):
    call = [argument for argument in (grid, intervention, factual) if argument is not None]
    return json.loads(OUTPUTS[json.dumps(call, separators=(",", ":"))])
"""


@dataclass(frozen=True, kw_only=True)
class ShownCall(Example):
    """An example that a right program reproduces: `predict(*arguments)` gives its output."""

    arguments: list[Any]


class _Probe(NamedTuple):
    """One question that a program is asked."""

    query: Query
    output: Grid
    rerun: Rerun


@register
class WorldModel(QuestionType):
    name, form, runs_programs = "wm", ProgramForm(_FUNCTION), True
    title, meaning = "world model", "asks for one program that answers new questions on every rung"
    details = MappingProxyType({"share": Detail("questions that the program gets right", unanswered=0)})
    unreadable = MappingProxyType({"outcome": "no_program"})
    answer_tokens = 600

    def draw(self, context: Context) -> list[Question]:
        """The questions are the same whichever demos are shown, and are certified if those settle them all."""
        task, inference, probes = context.task, context.inference, context.once(_draw)
        controls, belief = inference.controls, inference.not_ruled_out(context.evidence)
        shows_all = len(context.examples) == sum(map(len, evidence_of(task).demos))
        parts = {}
        for rung, own in probes.items():
            queries = tuple(probe.query for probe in own)
            parts[str(rung)] = Question(
                rung=rung,
                queries=queries,
                expected={
                    "calls": [_arguments(query, controls) for query in queries],
                    "outputs": [probe.output for probe in own],
                },
                certificate=Certificate(determined=shows_all or _settles(belief, queries)),
            )
        program = inference.program(inference.knowing(context.world.rule))
        every = [probe for own in probes.values() for probe in own]
        return [
            Question(
                given={"controls": controls.words(), "sample": _sample(controls)},
                checks=tuple(_shown_calls(context.examples, belief, controls)),
                queries=tuple(probe.query for probe in every),
                reruns=tuple(probe.rerun for probe in every),
                answer=self.form.write(program or _lookup(((p.query, p.output) for p in every), controls)),
                unteachable="" if program else _unteachable(context.world),
                tags={"release": task.origin.release} if task.origin and task.origin.release else {},
                parts=parts,
            )
        ]

    def score(self, expected: Any, answer: Any, runner: Runner) -> Score:
        checks = runner.check_apart(answer, _FUNCTION, expected["calls"], expected["outputs"])
        right = sum(check.right for check in checks)
        details = {"outcome": "right", "questions": {"n": len(checks), "correct": right}, "share": right / len(checks)}
        for check, arguments in zip(checks, expected["calls"], strict=True):
            if not check.right:
                details |= explained(check)
                details |= dict(zip(("intervention", "factual"), arguments[1:], strict=False))
                break
        return Score(right == len(checks), details)

    def review(self, problem: Problem, answer: Any, runner: Runner) -> Review | None:
        shown = [check for check in problem.checks if isinstance(check, ShownCall)]
        calls, outputs = [check.arguments for check in shown], [check.output for check in shown]
        checks = runner.check_apart(answer, _FUNCTION, calls, outputs) if answer else None
        return reviewed(checks, _SIGNATURE, list(map(_in_words, calls)))

    def baselines(self, problem: Problem) -> Mapping[str, Any]:
        return _BASELINES

    def shortcuts(self, question: Question, problem: Problem, runner: Runner) -> dict[str, bool]:
        """What those two programs return is known without running them."""
        queries, outputs = question.queries, question.expected["outputs"]
        return {
            "copy-input": [query.input for query in queries] == outputs,
            "copy-factual": [query.factual.output if query.factual else query.input for query in queries] == outputs,
        }

    def ideal(self, problem: Problem, reasoner: Reasoner, attempts: int) -> str:
        """Where the world writes no programs, a table of its likeliest answer to each question, taken by itself."""
        assert problem.privileged is not None
        if not reasoner.lacks and (program := reasoner.inference.program(reasoner.belief)):
            return program
        predict = reasoner.predict if reasoner.lacks else reasoner.belief.predict
        answers = ((query, grid) for query in problem.privileged.queries for grid in predict(question_of(query), 1))
        return _lookup(answers, reasoner.inference.controls)

    def oracle(self, problem: Problem, world: SCM) -> str:
        assert problem.privileged is not None
        assert isinstance(world, CertifiedSCM)
        inference, reruns = world.inference(), problem.privileged.reruns
        if program := inference.program(inference.knowing(world.rule)):
            return program
        factual = world.run(world.draw_units([rerun.unit for rerun in reruns]))
        pairs = world.counterfactual(factual, [rerun.do or Intervention() for rerun in reruns]).pairs()
        answers = zip(problem.privileged.queries, (output for _, output in pairs), strict=True)
        return _lookup(answers, inference.controls)

    def hedges(self, said: str, key: "AnswerKey") -> bool:
        starts = [match.start() for match in _DEFINITION.finditer(said)]
        bodies = (said[start:end].partition("```")[0] for start, end in pairwise([*starts, len(said)]))
        return len({" ".join(body.split()) for body in bodies}) > 1


@register
class WorldModelAfterLab(AfterExperiments, WorldModel):
    name, follow_ups = "lab-wm", ("wm",)
    meaning = "shows no demos, but lets the solver experiment before it writes a program for every rung"
    afterwards = (
        "Afterwards you will be asked for a Python program that predicts the outputs of many new cases: left alone, "
        "under an intervention, and as they would have been under an intervention, given how they really were."
    )

    def posed(self, problem: Problem, follow_up: FollowUp, lab: Lab, briefed: bool) -> Problem:
        asked = super().posed(problem, follow_up, lab, briefed)
        try:
            return replace(asked, checks=tuple(_shown_calls(asked.examples, belief_after(lab), lab.controls)))
        except WorldError:  # inference cannot follow these experiments, so none is known to be fair to check
            return asked

    def review(self, problem: Problem, answer: Any, runner: Runner) -> None:
        """The experiments need no repair. The program is asked for afterwards, as a problem of `wm`."""

    def settles(self, belief: Belief, part: Question) -> bool:
        return _settles(belief, part.queries)


# Drawing the questions


def _draw(task: Task) -> dict[Rung, list[_Probe]]:
    drawer = _ProbeDrawer(task)
    return {rung: drawer.probes(rung) for rung in RUNGS}


class _ProbeDrawer:
    """Draws cases that are nowhere in the task, and whose outputs all its demos together settle."""

    def __init__(self, task: Task) -> None:
        world, evidence = world_of(task), evidence_of(task)
        assert isinstance(world, CertifiedSCM)
        self._world, self._inference, self._key = world, world.inference(), key_of("probes", task.id)
        self._belief, self._truth = self._inference.not_ruled_out(evidence), self._inference.knowing(world.rule)
        self._shown = {_changes(seen.do) for unit in evidence.demos for seen in unit}
        self._taken: set[object] = {(frozen(p.input), _changes(getattr(p, "do", None))) for _, p in task.pairs()}

    def probes(self, rung: Rung) -> list[_Probe]:
        """The first `FRESH`, and then more until there are some of each wanted sort, if the world has them."""
        kept: list[_Probe] = []
        lacking = dict.fromkeys(self._wanted(rung), _SOME)
        for tried, probe in enumerate(self._cases(rung)):
            if len(kept) >= FRESH and (not lacking or tried > _PATIENCE):
                return kept
            query = probe.query
            mark = frozen(query.input), _changes(query.do), *([frozen(query.factual.output)] if query.factual else [])
            if mark in self._taken or mark[:2] in self._taken or not self._is_fair(probe):
                continue
            sorts = [sort for sort in lacking if sort(probe)]
            if sorts or len(kept) < FRESH:
                kept.append(probe)
                self._taken.add(mark)
                lacking = {sort: left for sort, count in lacking.items() if (left := count - (sort in sorts))}
        raise InputError(f"wm needs {FRESH} new {rung} questions that the demos settle, and its world gave {len(kept)}")

    def _wanted(self, rung: Rung) -> Iterator[Callable[[_Probe], bool]]:
        if rung != "L1":
            yield lambda probe: _changes(probe.query.do) not in self._shown
        if rung == "L2" and not self._inference.prompts_state_the_rule:
            look_alikes = self._inference.look_alikes(self._world.rule)
            yield lambda probe: not _settles(look_alikes, [probe.query])
        if rung == "L3":
            yield lambda probe: probe.query.factual is not None and probe.query.factual.output != probe.output

    def _is_fair(self, probe: _Probe) -> bool:
        """The demos settle it; and at L3, not even the rule does without the factual output."""
        question = question_of(probe.query)
        if len(question) > 1 and len(self._truth.predict([seen._replace(output=None) for seen in question], 2)) == 1:
            return False
        possible = self._belief.predict(question, 2)
        if len(possible) < 2 and frozen(probe.output) not in possible:
            raise InputError("wm cannot draw its questions: its demos differ from what its world gives; run validate")
        return len(possible) == 1

    def _cases(self, rung: Rung) -> Iterator[_Probe]:
        world, pick, kinds = self._world, Pick(key_of(self._key, rung)), list(self._world.structure.offers)
        for batch in range(_MOST_BATCHES):
            keys = subkeys(self._key, rung, batch * _BATCH + np.arange(_BATCH))
            units = world.run(world.draw_units(keys))
            replay, pairs = world.replay(units), units.pairs()
            for row in np.flatnonzero(passes_all(world, units, "every pair", "factual pairs")).tolist():
                if rung == "L1":
                    yield _Probe(Query(pairs[row][0]), pairs[row][1], Rerun(int(keys[row])))
                elif offered := world.propose(pick.one(kinds), pick):
                    do = Described.model_construct(changes=offered.changes, description=world.describe(offered))
                    given, output = replay(row, offered)
                    factual = Example("L1", *pairs[row]) if rung == "L3" else None
                    yield _Probe(Query(given, do, factual), output, Rerun(int(keys[row]), offered))


def _changes(do: Intervention | None) -> frozenset[str]:
    return frozenset(map(repr, do.changes if do else ()))


def _settles(belief: Belief, queries: Iterable[Query]) -> bool:
    return all(len(belief.predict(question_of(query), 2)) == 1 for query in queries)


# Between questions and calls


def _arguments(query: Query, controls: Controls) -> list[Any]:
    factual = [{"input": query.factual.input, "output": query.factual.output}] if query.factual else []
    return [query.input, controls.data(query.do), *factual] if query.do else [query.input]


def _shown_calls(examples: Sequence[Example], belief: Belief, controls: Controls) -> Iterator[ShownCall]:
    """Those whose output a call's arguments settle, judged from the examples alone."""
    factual = None
    for example in examples:
        if example.rung != "L3":
            factual = None
        query = Query(example.input, example.do, factual if example.do else None)
        if _settles(belief, [query]):
            yield ShownCall(**vars(example), arguments=_arguments(query, controls))
        if not example.do:
            factual = Example("L1", example.input, example.output)


def _sample(controls: Controls) -> dict[str, str]:
    """One intervention in words and as data. It depends on the controls alone."""
    names = list(controls)
    do = {names[0]: max(controls[names[0]]), names[-1]: min(controls[names[-1]])}
    return {"words": " ".join(controls[name][number].words for name, number in do.items()), "data": _json(do)}


def _in_words(arguments: Sequence[Any]) -> str:
    grid, *others = arguments
    named = [f"{name}: {_json(value)}" for name, value in zip(("intervention", "factual"), others, strict=False)]
    return "\n".join([f"grid: {as_json(grid)}", *named])


def _json(value: object) -> str:
    return orjson.dumps(value).decode()


def _lookup(answers: Iterable[tuple[Query, Any]], controls: Controls) -> str:
    rows = (f"    {json.dumps(_arguments(q, controls), separators=(',', ':'))!r}: {_json(a)!r},\n" for q, a in answers)
    return _LOOKUP.format(rows="".join(rows))


def _unteachable(world: SCM) -> str:
    return (
        f"in the world {world.name} its reference program is a lookup table, not the rule; "
        "use the suite circuit, or train with a reward"
    )
