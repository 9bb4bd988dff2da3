"""The setting `graph`: each variable's direct causes. An edge that the evidence leaves open is not scored."""

import re
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

from causalarc.problems.forms import Form
from causalarc.problems.problem import Problem
from causalarc.problems.reading.markup import undress
from causalarc.problems.reasoning import Reasoner
from causalarc.questions.interface import Context, Detail, Question, QuestionType, Score
from causalarc.questions.registry import register
from causalarc.sandbox.runner import Runner
from causalarc.scms.certified import CertifiedSCM
from causalarc.scms.inference.interface import Belief
from causalarc.scms.model import SCM
from causalarc.tasks.record import Certificate

if TYPE_CHECKING:
    from causalarc.evaluators.answer_keys import AnswerKey
    from causalarc.evaluators.records import Judged

_TEMPLATE = """
{% include "intro.txt" %}

{% include "examples.txt" %}
Question
{% for name, label in legend.items() %}
{{ name }} is {{ label }}.
{% endfor %}
What are the direct causes of {{ "each of " if effects | length > 1 else "" }}{{ effects | join(", ") }}, when nothing \
intervenes? Choose among {{ variables | join(", ") }}, and leave out all else, such as hidden values. One variable is \
a direct cause of another if setting it can change the other while all the rest of these are held fixed. Where the \
evidence leaves open whether it is one, either answer counts.

End your reply with these lines, each with the names of the causes, or with "none":
{% for name in effects %}
{{ name }}: <causes>
{% endfor %}
"""
Graph: TypeAlias = dict[str, list[str]]

_NAME = r"\b[a-z][0-9]{1,3}\b"
_NONE = r"(?:none|nothing|no (?:direct )?causes?|∅|\\emptyset|\\varnothing|\[ *+\]|\{ *+\})"
# A list may name a hidden value in words, which costs nothing. Where a sentence goes on from them, they are a remark.
_HIDDEN = (
    r"(?:(?:an?|the|its|some|one|two) )?(?:hidden|latent|unobserved|noise)(?: (?:value|variable|cause|noise)s?)?"
    rf"(?: ?\([^()\n]*+\))?(?=(?: {_NAME})*+ *+(?:[,;.|\n)\]}}>&]|and\b|\Z))"
)
_ITEM = rf"(?:{_NAME}|{_HIDDEN})"
_LIST = rf"{_ITEM}(?:(?:[ ,]|\b(?:and(?: also)?|as well as)\b|&)++(?!{_NAME} *+(?::|=|<-|←)){_ITEM})*+"
# A formula, such as "y0 = a0 + h0", is working and no list.
_ENDED = r"(?=[ \]})>]*+(?:[.,;|\n(#<]|\Z|(?<= )[-\u2013\u2014] |only\b|alone\b|[a-z][0-9]))"
_ENTRY = re.compile(rf"({_NAME}) *+(:|=|<-|←|\|) *+(?:only )?[\[{{(<]? *+(?:{_NONE}|({_LIST})){_ENDED}")
# What may stand between the names of one list: a remark on a name, a semicolon, or a line's end before a bare name.
_BETWEEN = re.compile(
    rf"(?<=[0-9]) ?\([^()\n:]*+\)|;(?= *+{_NAME} *+(?:[,;.\n]|\Z))"
    rf"|\n[-• ]*+(?=(?:{_LIST}|none)(?: ?\([^()\n]*+\))?[ ,.]*+(?:\n|\Z))"
)
_SUBSCRIPT = re.compile(r"(?<=\b[a-z])\\?_(?:\{([0-9]{1,3})\}|(?=[0-9]))")
_SUBSCRIPT_DIGITS = str.maketrans("₀₁₂₃₄₅₆₇₈₉~、", "0123456789 ,", "\"'`$*")
_OPEN_BRACKETS = re.compile(r"\[[^\[\]]*+\]")


class GraphForm(Form):
    """Its value has the sorted causes of each effect. A reply must give them all, and its last word on each counts."""

    name = "graph"

    def __init__(self, effects: Sequence[str]) -> None:
        self.effects = tuple(effects)

    def entries(self, text: str) -> list[tuple[str, list[str]]]:
        text = _SUBSCRIPT.sub(r"\1", undress(text).lower().translate(_SUBSCRIPT_DIGITS))
        text = _OPEN_BRACKETS.sub(lambda found: " ".join(found[0].split()), text)  # JSON, a name to a line
        text = text.replace("\\leftarrow", "<-").replace("\\{", "{").replace("\\}", "}").replace("\t", " ")
        found = [entry for entry in _ENTRY.findall(_BETWEEN.sub(" ", text)) if entry[0] in self.effects]
        lists = [entry for entry in found if entry[1] != "="]  # "y0 = a0" may be a formula, so it is a last resort
        found = lists if len({effect for effect, *_ in lists}) == len(self.effects) else found
        return [(effect, sorted(set(re.findall(_NAME, causes)))) for effect, _, causes in found]

    def read(self, text: str) -> Graph | None:
        found = dict(self.entries(text))
        return {effect: found[effect] for effect in self.effects} if len(found) == len(self.effects) else None

    def write(self, value: Graph) -> str:
        return "\n".join(f"{effect}: {', '.join(value[effect]) or 'none'}" for effect in self.effects)


def _names(world: CertifiedSCM) -> dict[str, str]:
    """What the prompt calls each variable: its label if that is as short as y0, and else v1, v2 and so on."""
    possible, variables = world.inference().possible_causes(), world.structure.variables
    among = {*possible, *(cause for causes in possible.values() for cause in causes)}
    labels = {name: str(variable.label) for name, variable in variables.items() if name in among}
    if len(set(labels.values())) == len(labels) and all(re.fullmatch(_NAME, label) for label in labels.values()):
        return labels
    return {name: f"v{number}" for number, name in enumerate(labels, 1)}


@register
class CausalGraph(QuestionType):
    name, form, template = "graph", GraphForm(["y0"]), _TEMPLATE  # each question has its own form
    title, meaning = "the causal graph", "asks for each variable's direct causes, and scores the edges that are settled"
    needs = (
        "it needs unturned tasks of circuit with hidden equations, or of another world whose prompt describes many "
        "possible graphs, such as composed; and demos that settle some edge"
    )
    details = {  # noqa: RUF012
        "exact": Detail("exact match", unanswered=0),
        "f1": Detail("edge F1", unanswered=0),
        "precision": Detail("edge precision"),
        "recall": Detail("edge recall", unanswered=0),
    }

    def draw(self, context: Context) -> list[Question]:
        world, inference, ground_rules = context.world, context.inference, context.evidence.ground_rules
        assert isinstance(world, CertifiedSCM)
        if not ground_rules or not inference.possible_causes():
            return []
        names, belief = _names(world), inference.not_ruled_out(context.evidence)
        found = {names[effect]: belief.causes(effect) for effect in inference.possible_causes()}
        causes = {effect: sorted(names[name] for name in own.certain) for effect, own in found.items()}
        unsettled = {effect: sorted(names[n] for n in own.possible - own.certain) for effect, own in found.items()}
        if not any(causes.values()):  # naming no cause would pass
            return []
        labels = {short: str(world.structure.variables[name].label) for name, short in names.items()}
        form = GraphForm(list(causes))
        given = {
            "certified": True,
            "settled": False,
            "ground_rules": ground_rules,
            "effects": list(causes),
            "variables": list(labels),
            "legend": {short: label for short, label in labels.items() if short != label},
        }
        return [
            Question(
                given=given,
                form=form,
                expected={"causes": causes, "unsettled": unsettled, "variables": list(labels)},
                answer=form.write(causes),
                certificate=Certificate(determined=True),
                tags={"open_edges": "some" if any(unsettled.values()) else "none"},
            )
        ]

    def form_of(self, name: str, expected: Any) -> GraphForm:
        return GraphForm(list(expected["causes"]))

    def score(self, expected: Any, answer: Graph, runner: Runner) -> Score:
        """A name that is not among the variables, such as a hidden value's, is passed over."""
        right, scored = _edges(expected["causes"]), _edges(answer) - _edges(expected["unsettled"])
        given = {edge for edge in scored if edge[0] in expected["variables"]}
        hits = len(right & given)
        f1 = 2 * hits / (len(right) + len(given))
        details = {"exact": float(given == right), "f1": f1, "recall": hits / len(right)}
        return Score(given == right, details | ({"precision": hits / len(given)} if given else {}))

    def baselines(self, problem: Problem) -> Mapping[str, Graph]:
        effects, variables = problem.given["effects"], problem.given["variables"]
        others = [name for name in variables if name not in effects]
        return {
            "all-inputs": dict.fromkeys(effects, others),
            "input-in-turn": {effect: others[place : place + 1] for place, effect in enumerate(effects)},
            "no-causes": {effect: [] for effect in effects},
        }

    def ideal(self, problem: Problem, reasoner: Reasoner, attempts: int) -> Graph:
        return _drawn(reasoner.world, reasoner.belief)

    def oracle(self, problem: Problem, world: SCM) -> Graph:
        assert isinstance(world, CertifiedSCM)
        return _drawn(world, world.inference().knowing(world.rule))

    def hedges(self, said: str, key: "AnswerKey") -> bool:
        """It gives two whole graphs that differ. A list for one variable alone may be a step."""
        form = self.form_of(key.asked.form, key.asked.expected)
        entries, size = form.entries(said), len(form.effects)
        runs = (entries[start : start + size] for start in range(len(entries)))
        return len({str(run) for run in runs if tuple(effect for effect, _ in run) == form.effects}) > 1

    def credit(self, key: "AnswerKey", judged: "Judged") -> float:
        """It starts at an F1 of 2/3. Naming every variable earns no more, unless most of them are causes."""
        return max(0.0, 3 * float(judged.findings.get("f1", 0)) - 2)


def _drawn(world: CertifiedSCM, belief: Belief) -> Graph:
    names, effects = _names(world), world.inference().possible_causes()
    return {names[effect]: sorted(names[cause] for cause in belief.causes(effect).certain) for effect in effects}


def _edges(graph: Graph) -> set[tuple[str, str]]:
    return {(cause, effect) for effect, causes in graph.items() for cause in causes}
