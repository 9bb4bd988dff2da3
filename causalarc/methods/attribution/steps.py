"""The five labels, and the reasons why a problem may have none."""

import re
import unicodedata
from collections.abc import Mapping
from typing import Any, Literal, NamedTuple, TypeAlias

Method: TypeAlias = Literal["checked", "imported", "judged"]
METHODS: tuple[Method, ...] = ("checked", "imported", "judged")

CORRECT = "correct"
STEPS = ("demo", "inductive", "test", "deductive")
LABELS = (CORRECT, *STEPS)
MEANINGS = {
    "demo": "Perception of the demonstrations: something in one of them was misread.",
    "inductive": "Inductive reasoning: the demonstrations were read properly, but the wrong rule was drawn.",
    "test": "Perception of the test: the rule is right, but the question's own input was misread.",
    "deductive": "Deductive reasoning: the rule and the reading are right, but the rule was misapplied.",
}
APART = {
    "error": "the solver or the scorer failed",
    "missing": "there is no reply",
    "truncated": "the reply was cut off",
    "refused": "the model refused",
    "unreadable": "the reply holds no answer that can be read",
    "no_test": "the setting asks for a rule, and has no test input",
    "no_trace": "the answer does not come from one reply to the problem as it was posed",
    "incomplete": "a section is missing or cannot be read, and no earlier one is wrong",
    "no_rule": "the program does not run, and no earlier section is wrong",
    "unclear": "the labeller could not tell from the trace",
    "unusable": "the judge gave no verdict that can be read",
    "unlabelled": "it has no label yet",
    "stale": "its label was made on another result",
}
_NAMES = {
    "correct": "0 correct",
    "demo": "1 demo demos demonstration demonstrations perception",
    "inductive": "2 inductive induction reasoning rule",
    "test": "3 test perception input",
    "deductive": "4 deductive deduction reasoning",
    "unclear": "unclear unsure unknown",
}
_FILLERS = ("step", "of", "the", "error")


class Finding(NamedTuple):
    """What code made of one step. `right` is None where the reply shows it neither right nor wrong."""

    right: bool | None
    note: str = ""
    lack: str = "incomplete"  # the reason to count it apart under, if `right` is None

    def record(self) -> dict[str, Any]:
        return {"right": self.right, "note": self.note} | ({"lack": self.lack} if self.right is None else {})


def earliest(findings: Mapping[str, Mapping[str, Any]]) -> tuple[str, str]:
    """A wrong answer's label and why. A step is the earliest only if all before it are shown to be right."""
    for step in STEPS[:-1]:
        finding = findings[step]
        if not finding["right"]:
            return step if finding["right"] is False else finding["lack"], finding["note"]
    return STEPS[-1], "the stated rule gives the right answer on the question as it was read"


def title(label: str) -> str:
    return f"{LABELS.index(label)} {label}" if label in STEPS else label.replace("_", " ")


def label_named(text: str) -> str | None:
    """The label that some text names, by number or in words; None unless every word of it fits the same one."""
    text = unicodedata.normalize("NFKC", text).lower().strip()
    if text == "?":
        return "unclear"
    if re.match(r"['\s]*+[-\u2212]\d", text):
        return None
    words = re.findall(r"\d++(?:[.,]\d++)?+|[^\W\d_]++|\?", text)
    words = [re.sub(r"^0*(\d)(?:[.,]0+)?$", r"\1", word) for word in words]
    fitting = [label for label, own in _NAMES.items() if words and set(words) <= {*own.split(), *_FILLERS}]
    return fitting[0] if len(fitting) == 1 else None
