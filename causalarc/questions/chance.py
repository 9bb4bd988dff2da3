"""The setting `chance`: one claim's probability on seeing a cause, on setting it, and had it been set.

No demo can tell a chance exactly, so the prompt states the noise's. They are drawn for the task, since a world's own
give few answers. Where the ground rules do not define the mechanisms, the prompt prints those too, in place of demos.
"""

from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from itertools import pairwise, product
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from causalarc.errors import WorldError
from causalarc.grids.views import UPRIGHT
from causalarc.problems.forms import Form
from causalarc.problems.problem import RUNGS, Problem
from causalarc.problems.reading.fractions import find_fraction, offered_fractions
from causalarc.problems.reasoning import Reasoner
from causalarc.questions.interface import ALWAYS, Context, Detail, Question, QuestionType, Score, is_certified
from causalarc.questions.registry import register
from causalarc.sandbox.runner import Runner
from causalarc.scms.certified import CertifiedSCM
from causalarc.scms.domains import Finite
from causalarc.scms.inference.populations import Claim, Law, Odds, Population, Setting, WorldLaws, upstream
from causalarc.scms.keyed import Pick
from causalarc.scms.model import SCM
from causalarc.tasks.record import Certificate, Task
from causalarc.tasks.viewing import view_of

if TYPE_CHECKING:
    from causalarc.evaluators.answer_keys import AnswerKey

_TEMPLATE = """
{% if mechanisms %}
A process makes one case after another. An intervention sets one or more of its parts from outside. Whatever depends \
on those parts follows, and everything else works as before. A case keeps what was drawn for it under any intervention.

These parts are drawn anew for each case, each independently of the others:
{% else %}
{% include "intro.txt" %}

{% include "examples.txt" %}
The question is about other cases, which follow the same rule. In each of them these values are drawn independently \
of one another:
{% endif %}
{% for line in noise %}
- {{ line }}
{% endfor %}
{% if mechanisms %}

The other parts follow from them:
{% for line in mechanisms %}
- {{ line }}
{% endfor %}
{% endif %}

Question
{{ asked }} End your reply with "Answer:" and the exact probability, as a fraction.
"""
_VARYING = 4  # of the noise that bears on a claim; the rest is fixed, so there are at most 81 cases to weigh
_MOST_ROWS = 100  # of the mechanisms that are printed
# For each try: how many variables the cause and the effect have, and whether L3 tells what the cause really was. In
# small worlds one of each cannot tell three rungs apart, and necessity and sufficiency may be only 0 or 1.
_TRIES = (
    *[(1, 1, True)] * 24,
    *[(2, 1, True)] * 24,
    *[(1, 1, True), (2, 1, True), (2, 2, True), (2, 2, True)] * 25,
    *[(1, 1, False), (2, 1, False)] * 25,
)
_PEARLS_NAMES = {
    (True, True): "sufficiency",
    (True, False): "necessity",
    (False, True): "enablement",
    (False, False): "disablement",
}


class FractionForm(Form):
    """Its value is a fraction in lowest terms, such as "7/20"."""

    name = "fraction"

    def read(self, text: str) -> str | None:
        return None if (found := find_fraction(text)) is None else str(found)

    def write(self, value: Any) -> str:
        return f"Answer: {value}"


class _Triple(NamedTuple):
    claim: Claim
    odds: Odds
    chances: tuple[Fraction, ...]

    @property
    def uncertain(self) -> int:
        return sum(0 < chance < 1 for chance in self.chances)


@register
class Probability(QuestionType):
    name, form, template = "chance", FractionForm(), _TEMPLATE
    title, meaning = "probabilities", "asks for an exact chance, whose value differs on each rung"
    needs = (
        "it needs unturned tasks of a world with finite variables and a confounder, such as circuit, and demos that "
        "settle any rule that the prompt does not print"
    )
    takes_noisy = True
    details = {  # noqa: RUF012
        **{f"as_{rung}": Detail(f"wrong answers that are the value at {rung}") for rung in RUNGS},
        "as_none": Detail("wrong answers that are no rung's value"),
    }

    def applies(self, task: Task) -> bool:
        return task.world is not None and view_of(task) == UPRIGHT

    def draw(self, context: Context) -> list[Question]:
        """A rung whose value is 0 or 1 is not asked: those would be common enough to guess."""
        world = context.world
        names = context.inference.names() if isinstance(world, CertifiedSCM) and is_certified(context.task) else {}
        if names and context.belief.only_rule() is None:
            return []
        laws, best = WorldLaws(world), None
        for triple in _triples(world, laws, names, context.pick):
            best = triple if best is None or triple.uncertain > best.uncertain else best
            if best.uncertain == len(RUNGS):
                break
        if best is None:
            return []
        claim, odds, chances = best
        used = upstream(laws, [*claim.cause, *claim.effect])
        words = _Words(world, laws, names or _labels(world, used))
        given: dict[str, Any] = {"claim": claim, "odds": odds, "noise": words.noise(odds), "mechanisms": []}
        if not names:
            given |= {"laws": {name: laws[name] for name in used}, "mechanisms": words.mechanisms(used, odds, claim)}
        values = dict(zip(RUNGS, map(str, chances), strict=True))
        return [
            Question(
                rung=rung,
                examples=None if names else (),
                given=given | {"asked": asked},
                expected={"rung": rung, "values": values},
                answer=self.form.write(chance),
                certificate=Certificate(determined=True),
                tags={"probability_of": _PEARLS_NAMES[bool(claim.actual), claim.holds]} if rung == "L3" else {},
            )
            for rung, chance, asked in zip(RUNGS, chances, words.questions(claim), strict=True)
            if 0 < chance < 1
        ]

    def score(self, expected: Any, answer: str, runner: Runner) -> Score:
        values = expected["values"]
        if answer == values[expected["rung"]]:
            return Score(1)
        matches = {f"as_{rung}": float(answer == value) for rung, value in values.items() if rung != expected["rung"]}
        return Score(0, matches | {"as_none": float(answer not in values.values())})

    def baselines(self, problem: Problem) -> Mapping[str, str]:
        return {ALWAYS + guess: guess for guess in ("1/2", "1/3", "2/3", "1/4", "3/4")}

    def ideal(self, problem: Problem, reasoner: Reasoner, attempts: int) -> str | None:
        if "laws" in problem.given and not reasoner.lacks:
            return _computed(problem, problem.given["laws"])
        rule = reasoner.belief.only_rule()
        return None if rule is None else _computed(problem, WorldLaws(reasoner.world.with_rule(rule)))

    def oracle(self, problem: Problem, world: SCM) -> str | None:
        return _computed(problem, WorldLaws(world))

    def hedges(self, said: str, key: "AnswerKey") -> bool:
        return len(offered_fractions(said)) > 1


def _computed(problem: Problem, laws: Mapping[str, Law | None]) -> str | None:
    claim: Claim = problem.given["claim"]
    chances = Population(laws, problem.given["odds"], [*claim.cause, *claim.effect]).chances(claim)
    return str(chances[RUNGS.index(problem.rung)]) if chances and problem.rung else None


def _triples(world: SCM, laws: WorldLaws, names: Mapping[str, str], pick: Pick) -> Iterator[_Triple]:
    """Claims about what the output draws whose three chances differ."""
    variables = world.structure.variables
    finite = [name for name, own in variables.items() if own.role == "mechanism" and isinstance(own.domain, Finite)]
    settable = [name for name in finite if name in names or not names]
    drawn, painted = variables["input"].parents, variables["output"].parents
    effects = [name for name in finite if name in painted and name not in drawn]
    shown = [name for name in settable if name in drawn]
    for causes, count, told in _TRIES if effects else ():
        try:
            effect = pick.several(effects, min(count, len(effects)))
            above = upstream(laws, effect)
            related = [name for name in shown if not set(upstream(laws, [name])).isdisjoint(above)]
            among = [name for name in settable if name in (*above, *related) and name not in effect]
            if len(among) < causes:
                continue
            cause = pick.several(among, causes)
            used = upstream(laws, [*cause, *effect])
            if not names and sum(law.table.size for name in used if (law := laws[name])) > _MOST_ROWS:
                continue
            # Where the rule is to be found, all noise is listed, so that the list does not tell what bears on what.
            roots = [n for n in (names or used) if variables[n].role != "mechanism"]
            odds = _drawn_odds(laws, roots, upstream(laws, cause), used, pick)
            cause, effect = ([name for name in variables if name in chosen] for chosen in (cause, effect))
            if triple := _triple(Population(laws, odds, used), odds, cause, effect, told, pick):
                yield triple
        except WorldError:  # a mechanism that cannot be listed
            continue


def _drawn_odds(laws: WorldLaws, roots: Sequence[str], first: Sequence[str], used: Sequence[str], pick: Pick) -> Odds:
    """The roots of the cause are the `first` to vary."""
    supports = {root: laws.support(root) for root in roots}
    free = [root for root in pick.several(roots, len(roots)) if root in used and len(supports[root]) > 1]
    own = [root for root in free if root in first][: _VARYING - 1]
    varying = [*own, *(root for root in free if root not in own)][:_VARYING]
    odds = {}
    for root, support in supports.items():
        varies = root in varying if root in used else pick.between(1, len(free) or 1) <= _VARYING
        values = sorted(pick.several(support, min(len(support), pick.between(2, 3) if varies else 1)))
        whole = pick.one((4, 5, 6, 10) if len(support) == 2 else (4, 5, 6))
        cuts = sorted(pick.several(range(1, whole), len(values) - 1))
        odds[root] = {value: b - a for value, (a, b) in zip(values, pairwise([0, *cuts, whole]), strict=True)}
    return odds


def _triple(
    cases: Population, odds: Odds, cause: list[str], effect: list[str], told: bool, pick: Pick
) -> _Triple | None:
    def one_case(names: list[str]) -> Setting:
        row = pick.between(1, len(cases.left_alone[names[0]])) - 1
        return {name: int(cases.left_alone[name][row]) for name in names}

    holds, found = pick.one((True, False)), []
    for _ in range(6):
        claim = Claim(one_case(effect), holds, one_case(cause), one_case(cause) if told else {})
        if all(claim.cause[name] != value for name, value in claim.actual.items()):
            chances = cases.chances(claim)
            found += [_Triple(claim, odds, chances)] if chances and len(set(chances)) == len(RUNGS) else []
    return max(found, key=lambda triple: triple.uncertain, default=None)


def _labels(world: SCM, used: Sequence[str]) -> dict[str, str]:
    """Those that share a label are told apart by numbers."""
    labels = {name: str(world.structure.variables[name].label) for name in used}
    alike = [name for name, label in labels.items() if list(labels.values()).count(label) > 1]
    return labels | {name: f"{labels[name]} {number}" for number, name in enumerate(alike, 1)}


class _Words:
    def __init__(self, world: SCM, laws: WorldLaws, names: Mapping[str, str]) -> None:
        self.variables, self.laws, self.names = world.structure.variables, laws, names

    def value(self, name: str, place: int) -> str:
        value = self.laws.tables.declared(name).array[place]
        words = self.variables[name].domain.words(value.tolist())
        return f"[{words}]" if np.ndim(value) else words

    def state(self, setting: Setting, verb: str) -> str:
        [name, *others] = setting
        if " not" in verb and not others and len(self.laws.tables.declared(name).array) == 2:  # "on" for "not off"
            return self.state({name: 1 - setting[name]}, verb.replace(" not", ""))
        sides = [self.names[name] for name in setting], [self.value(*each) for each in setting.items()]
        left, right = (side[0] if len(side) == 1 else f"({', '.join(side)})" for side in sides)
        return f"{'the pair ' * (len(setting) > 1)}{left} {verb} {right}"

    def noise(self, odds: Odds) -> list[str]:
        def spread(root: str) -> str:
            shares, whole = odds[root].items(), sum(odds[root].values())
            if len(shares) == 1:
                return f"always {self.value(root, *odds[root])}"
            return ", ".join(f"{self.value(root, value)} with chance {Fraction(n, whole)}" for value, n in shares)

        return [f"{self.names[root]}: {spread(root)}" for root in odds]

    def mechanisms(self, used: Sequence[str], odds: Odds, claim: Claim) -> list[str]:
        """Each as a table, without the rows that no case reaches, left alone or under the intervention."""
        possible, lines = {root: list(values) for root, values in odds.items()}, []
        for name in used:
            if law := self.laws[name]:
                rows = {row: int(law.table[row]) for row in product(*(possible[parent] for parent in law.parents))}
                rows = {row: value for row, value in rows.items() if value >= 0}
                possible[name] = sorted({*rows.values(), claim.cause.get(name, -1)} - {-1})
                cases = [
                    self.value(name, value)
                    + " if " * bool(row)
                    + " and ".join(self.state({parent: k}, "is") for parent, k in zip(law.parents, row, strict=True))
                    for row, value in rows.items()
                ]
                lines.append(f"{self.names[name]}:" + "".join(f"\n    {case}" for case in cases))
        return lines

    def questions(self, claim: Claim) -> tuple[str, str, str]:
        effect, cause = claim.effect, claim.cause
        actual = f"{self.state(claim.actual, 'was')} and that " if claim.actual else ""
        now, then, instead = (
            ("is", "was not", "would have been") if claim.holds else ("is not", "was", "would not have been")
        )
        return (
            f"A case is left alone. All that you see of it is that {self.state(cause, 'is')}. "
            f"What is the probability that {self.state(effect, now)}?",
            f"In a new case, of which you see nothing, an intervention sets {self.state(cause, 'to')}. "
            f"What is the probability that {self.state(effect, now)}?",
            f"A case was left alone. All that you know of it is that {actual}{self.state(effect, then)}. "
            f"Had an intervention set {self.state(cause, 'to')} in that same case, "
            f"what is the probability that {self.state(effect, instead)}?",
        )
