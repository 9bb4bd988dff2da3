"""Says why a world gives no task: the rung, the condition that failed, and a small example."""

from collections.abc import Iterable, Sequence
from enum import IntEnum
from math import ceil
from typing import Any, NamedTuple

from causalarc.errors import brief
from causalarc.scms.inference.interface import Demand, NoTaskError, Rule
from causalarc.scms.inference.tables.actions import Offered
from causalarc.scms.inference.tables.automata import Automaton, likeliest
from causalarc.scms.inference.tables.beliefs import Rules, Twins, alive, answers, both_answers, rules_in, simulate
from causalarc.scms.inference.tables.ceilings import answers_of, asked_cases, effect_of, look_alikes, without_outputs
from causalarc.scms.inference.tables.compiled import CompiledModel, Masks, Values

_MOST_NAMED = 8
_SHOW_SOMETIMES = "Draw those values in some inputs, and cover them in the others, which L3 needs."
_RIVAL = "Or, if a rule makes such a value the cause, give that rule the weight 0: it is then a rival."
_NO_LOOK_ALIKE = (
    "It needs rules that agree when left alone and differ under an intervention, and no other rule agrees with this "
    "one: let two possible causes follow one hidden value, so that they are equal unless one is set."
)
_FEW_LOOK_ALIKES = (
    "The rules that agree with this one when left alone favour that answer: add more such rules, or offer an "
    "intervention under which they give more different outputs."
)
_NO_NOISE = (
    "It needs hidden noise that some inputs cover, and several values of it under which the intervention {}, each "
    "revealed by the factual output and each with its own answer: for example, several cells with noise of their own."
)
_SHORTCUTS = {
    "blank": "an output that is all black",
    "copy-input": "a copy of the input",
    "copy-factual": "a copy of the factual output",
    "carry-over": "the factual output, turned, recoloured or edited as the intervention changed the input",
}


class Flaw(IntEnum):
    """The conditions on a question, in the order in which they are tested."""

    OLD = 1  # a demo shows the same case
    EFFECT = 2  # at L3, the output does not change; or does, where it should not
    OPEN = 3  # hidden values leave the answer open
    CEILING = 4
    TELLING = 5  # at L2, only some of the rules that look alike settle it
    SHORTCUT = 6


class Rejected(NamedTuple):
    flaw: Flaw
    noise: Values
    twins: Twins
    option: Offered | None
    ceiling: float
    shortcut: str = ""


class Refusals:
    """Each error carries the options that might help. They are tried before a user is told of them."""

    def __init__(self, model: CompiledModel, rule: Rule, demand: Demand, null: bool) -> None:
        self.model, self.rule, self.demand, self.null = model, rule, demand, null
        self.masks = model.rule_masks(rule)

    def _error(self, text: str, *remedies: dict[str, Any]) -> NoTaskError:
        rule = _listed([f"{name}={brief(value, 30)}" for name, value in self.rule.items()])
        under = f" under the rule {rule}" if rule else ""
        return NoTaskError(f"{self.model.world.name}: no task{under}. {text}", remedies)

    @property
    def _more(self) -> list[dict[str, Any]]:
        demand = self.demand
        more = {"demos": min(2 * demand.demos, 50), "interventional": min(max(2 * demand.interventional, 4), 50)}
        return [more, {"counterfactuals": min(demand.counterfactuals + 2, 10)}]

    @property
    def _fewer(self) -> list[dict[str, Any]]:
        demand = self.demand
        halved = {"demos": ceil(demand.demos / 2), "interventional": demand.interventional // 2}
        return [halved, {"counterfactuals": 1}]

    def no_question(self, rung: str, tried: Iterable[Rejected | None]) -> NoTaskError:
        """Tells of the question that came closest."""
        rejected = list(filter(None, tried))
        closest = max(rejected, key=lambda each: (each.flaw, -each.ceiling), default=None)
        if closest is None or closest.flaw == Flaw.OLD:
            unchanged = ", or its intervention changes neither grid" * (rung != "L1")
            return self._error(
                f"{rung} needs a case that the task does not show already, but each one drawn repeats an input"
                f"{unchanged}. Let the inputs vary more, as with a visible variable that feeds nothing.",
                *self._fewer,
            )
        case = self._case(rung, closest)
        match closest.flaw:
            case Flaw.EFFECT:
                wanted = "leaves the output alone" if self.null else "changes the output"
                text = f"L3 needs an intervention that {wanted}, and none that is offered does. Example: {case}."
                return self._error(text, *[{"null_effects": 0}] * self.null)
            case Flaw.OPEN:
                return self._error(self._open(rung, closest))
            case Flaw.CEILING:
                unsettled, besides = next((each for each in rejected if each.flaw == Flaw.OPEN), None), ""
                # Noise that some inputs cover is meant to leave those cases open.
                if unsettled and (rung == "L3" or self._cannot_show(rung, unsettled)):
                    besides = f" Other cases fail another condition. {self._open(rung, unsettled)}"
                return self._too_easy(rung, closest, besides)
            case Flaw.TELLING:
                hidden = self._named(self._culprits(rung, closest, self._nearest_look_alikes()))
                return self._error(
                    "L2 needs an answer that is settled under every rule that looks the same when left alone, but "
                    f"under some, hidden values ({hidden}) leave it open. Example: {case}. {_SHOW_SOMETIMES} {_RIVAL}"
                )
        return self._error(
            f"{rung} needs a question that no shortcut can answer, but {closest.shortcut!r} gives a possible answer to "
            f"each: {_SHORTCUTS[closest.shortcut]}. Example: {case}. Give the output colours or a layout of its own.",
            {"shortcuts": "allow"},
        )

    def _open(self, rung: str, rejected: Rejected) -> str:
        case = self._case(rung, rejected)
        twins, hidden = self._asked(rung, rejected), self._named(self._culprits(rung, rejected, [self.masks]))
        possible, _ = answers(self.model, rules_in(self.model, self.masks), twins)
        if rung == "L3":
            return (
                f"L3 needs an answer that the factual pair settles, but hidden values ({hidden}) leave it open. "
                f"Example: {case}, the answer may be {self._either(possible)}. Let the factual output reveal them."
            )
        keep = "Or keep the noise: with noisy=true, its tasks serve the setting chance."
        return (
            f"{rung} needs an answer that the input settles, but hidden values ({hidden}) leave it open. "
            f"Example: {case}, the output may show {self._either(possible)}. {_SHOW_SOMETIMES} "
            f"{_RIVAL if rung == 'L2' else keep}"
        )

    def _too_easy(self, rung: str, rejected: Rejected, besides: str) -> NoTaskError:
        model, ceiling, case = self.model, rejected.ceiling, self._case(rung, rejected)
        if rung == "L2":
            possible, _ = answers(model, look_alikes(model, self.masks), without_outputs(rejected.twins[1:]))
            source = "from L1 demos alone"
            cure = _NO_LOOK_ALIKE if alive(model, look_alikes(model, self.masks)) == self.masks else _FEW_LOOK_ALIKES
        else:
            possible = answers_of(asked_cases(model, rules_in(model, self.masks), rejected.twins, self.null)[0])
            source = "without the factual output"
            cure = _NO_NOISE.format("leaves the output alone" if self.null else "changes the output")
        [(_, guess)] = likeliest(possible, 1)
        text = (
            f"{rung} needs a ceiling of at most {self.demand.ceiling:g}, but the lowest that was found is {ceiling:g}. "
            f"Example: {case}, the guess {self._values(model.effects, effect_of(guess))}, made {source}, is right "
            f"{ceiling:.0%} of the time. {cure}{besides}"
        )
        rounded = ceil(round(100 * ceiling, 6)) / 100
        return self._error(text, *[{"ceiling": rounded if rounded < 1 else ceiling}] * (ceiling < 1))

    def unsettled(self, rung: str, rejected: Rejected, belief: Rules) -> NoTaskError:
        possible, _ = answers(self.model, belief, self._asked(rung, rejected))
        if len(likeliest(possible, 2)) < 2:  # it is another factual output whose answer is open
            possible = answers_of(both_answers(self.model, belief, without_outputs(rejected.twins)))
        return self._error(
            f"{rung} needs demos that settle its answer, but none that were drawn do. Example: "
            f"{self._case(rung, rejected)}, rules that fit the demos give {self._either(possible)}. They leave open "
            f"{self._open_rules(alive(self.model, belief))}. Offer an intervention that tells those rules apart.",
            *self._more,
        )

    def many_rules(self, left: Masks) -> NoTaskError:
        text = f"Its demos must single out its rule, but they leave open {self._open_rules(left)}."
        return self._error(text, *self._more)

    def never_varies(self, node: int) -> NoTaskError:
        name = self.model.nodes[node].name
        return self._error(f"Its demos must show every visible variable vary, but {name} does not.", *self._more)

    def no_demo(self, kind: str) -> NoTaskError:
        return self._error(
            f"It needs a further {kind} demo, but each one drawn is unfit or repeats a case that the task has already. "
            "Let the inputs vary more, as with a visible variable that feeds nothing.",
            *self._fewer,
            *[{"ceiling": 0.5}] * (kind == "L3" and self.demand.ceiling < 0.5),
        )

    def _asked(self, rung: str, rejected: Rejected) -> Twins:
        return (*rejected.twins[: rung == "L3"], rejected.twins[-1]._replace(effect=None))

    def _nearest_look_alikes(self) -> list[Masks]:
        """Some that differ from the rule in one factor."""
        found = []
        for k, mask in enumerate(alive(self.model, look_alikes(self.model, self.masks))):
            bits = [1 << bit for bit in range(mask.bit_length()) if mask >> bit & 1]
            found += [(*self.masks[:k], bit, *self.masks[k + 1 :]) for bit in bits[:_MOST_NAMED]]
        return found

    def _culprits(self, rung: str, rejected: Rejected, rules: Sequence[Masks]) -> list[int]:
        """The noise that, changed alone under one of the rules, changes the answer and nothing that is shown."""
        model, noise, asked = self.model, rejected.noise, self._asked(rung, rejected)

        def matters(place: int, rule: Masks) -> bool:
            effects = set()
            for value, _ in model.nodes[model.noise[place]].prior or ():
                other = (*noise[:place], value, *noise[place + 1 :])
                *before, last = (simulate(model, rule, other, twin.action) for twin in asked)
                if (*before, last._replace(effect=None)) == asked:
                    effects.add(last.effect)
            return len(effects) > 1

        return [k for place, k in enumerate(model.noise) if any(matters(place, rule) for rule in rules)]

    def _named(self, noise: Sequence[int]) -> str:
        return _listed([self.model.nodes[k].name for k in noise]) or "several together"

    def _cannot_show(self, rung: str, rejected: Rejected) -> bool:
        """Whether some noise that leaves the answer open is no cause of the input, under this case's intervention."""
        causes, cut = set(self.model.shown), {remap.node for remap in rejected.twins[-1].action if remap.hard}
        for k in reversed(range(len(self.model.nodes))):
            causes.update(self.model.nodes[k].parents if k in causes and k not in cut else ())
        return not causes.issuperset(self._culprits(rung, rejected, [self.masks]))

    def _case(self, rung: str, rejected: Rejected) -> str:
        model, factual = self.model, rejected.twins[0]
        shown = self._values(model.shown, (factual if rung == "L3" else rejected.twins[-1]).shown)
        done = f' "{model.world.describe(rejected.option.intervention)}"' if rejected.option else ""
        if rung == "L3":
            return f"with {shown} and the output {self._values(model.effects, factual.effect or ())}, after{done}"
        return f"after{done}, with {shown}" if done else f"with {shown}"

    def _values(self, nodes: Sequence[int], values: Values, among: Sequence[bool] | None = None) -> str:
        named = [(self.model.nodes[k], value) for k, value in zip(nodes, values, strict=True)]
        words = [f"{node.name}={node.members[value].tolist()!r}" for node, value in named]
        return _listed([word for k, word in enumerate(words) if among is None or among[k]]) or "any input"

    def _either(self, possible: Automaton) -> str:
        effects = [effect_of(labels) for _, labels in likeliest(possible, 2)]
        differs = [a != b for a, b in zip(effects[0], effects[-1], strict=True)] if len(effects) > 1 else None
        return " or ".join(self._values(self.model.effects, effect, differs) for effect in effects)

    def _open_rules(self, left: Masks) -> str:
        words = []
        for factor, mask in zip(self.model.factors, left, strict=True):
            for name, column in factor.columns.items():
                values = dict.fromkeys(brief(v, 30) for bit, v in enumerate(column.tolist()) if mask >> bit & 1)
                words += [f"{name} ({_listed(list(values))})"] * (len(values) > 1)
        return _listed(words)


def _listed(words: Sequence[str]) -> str:
    return ", ".join(words[:_MOST_NAMED]) + ", ..." * (len(words) > _MOST_NAMED)
