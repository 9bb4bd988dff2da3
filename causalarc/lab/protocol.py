"""The words of a lab: the briefing, the tools, the plain-text actions, and what is said back."""

import re
from typing import Any, Literal, TypeAlias

from causalarc.errors import either
from causalarc.grids.render import as_json
from causalarc.lab.bench import ActionError, Experiment, Terms
from causalarc.problems.reading.reasoning import finished_part
from causalarc.scms.certified import COMMON_GROUND_RULES

Channel: TypeAlias = Literal["tools", "text"]

CHANNELS = ("tools", "text")
SPARE_TURNS = 5  # for actions that are refused
RUNG_OF = {"observe": "L1", "intervene": "L2", "counterfactual": "L3", "stop": "L1"}
_PURPOSES = {
    "observe": "Watch a new case, left alone.",
    "intervene": "Set some controls on a new case, and watch it.",
    "counterfactual": (
        "Replay a case that you have seen, with the same hidden values, under other settings. "
        "No earlier setting carries over."
    ),
    "stop": "End the experiments, and go on to the questions.",
}
_OPENING = """\
A process makes pairs of grids. In each case it draws an input grid, and an output grid by a fixed rule. You are in a \
lab, where you can study the rule by experiment.

A grid is a list of rows, top row first. Rows and columns are counted from 0. Each cell is a colour: 0 black, 1 blue, \
2 red, 3 green, 4 yellow, 5 grey, 6 magenta, 7 orange, 8 light blue, 9 maroon.

An intervention changes one or more parts of the process from outside. Whatever depends on those parts follows, and \
everything else works as before. The input shown with an intervention is the input after it."""
ANSWER_BY_TOOL = "Give that to the tool answer, in place of a reply."

_MARKED = re.compile(r"\baction[\s*_`]{0,8}:[\s*_`]*+(\w.*)", re.IGNORECASE)
_BARE = re.compile(rf"[\s*_`>]*+((?:{'|'.join(RUNG_OF)})\b(?:[^a-z]*+$|.*=.*))", re.IGNORECASE)
_WORD = re.compile(r"[=:]|-?\w[\w.]*+")
_LONGEST_ACTION = 20_000


def actions(terms: Terms) -> list[str]:
    return [name for name, rung in RUNG_OF.items() if rung <= terms.up_to]


def _written(terms: Terms, name: str) -> str:
    """How an action is written in plain text."""
    settings = " ".join(f"{control}={min(numbers)}" for control, numbers in list(terms.controls.items())[:2])
    return f"ACTION: {name}" + {"intervene": f" {settings}", "counterfactual": f" 1 {settings}"}.get(name, "")


def briefing(terms: Terms, channel: Channel, afterwards: str) -> str:
    parts = [_OPENING, COMMON_GROUND_RULES, terms.ground_rules]
    if terms.rule_is_told:
        parts.append("Since you have the whole rule, an experiment can only check that you have read it rightly.")
    if terms.up_to != "L1":
        parts.append(f"These are the controls. You may set any of them together, each to one number.\n{terms.legend}")
    how = "End each reply with one action, on a line of its own, and wait for its result. For example:"
    if channel == "tools":  # some servers drop the tools in silence
        how = (
            "Act by calling the tools of the names below, and read each result before you choose the next. If you "
            "have no tools, end each reply with one action, on a line of its own. For example:"
        )
    listed = [f"{_written(terms, name)}\n  {_PURPOSES[name]}" for name in actions(terms)]
    if terms.up_to == "L3":
        listed[2] += " The first number is the case."
    parts.append("\n".join([how, *listed]))
    parts.append(
        f"You have {_experiments(terms.budget)}, and gain nothing by leaving any unused. An action that is refused "
        f"costs no experiment, but the lab closes after {SPARE_TURNS} of those. {afterwards} The reply to your last "
        "action will tell you what to do, and you cannot experiment after it."
    )
    return "\n\n".join(filter(None, parts))


def tools(terms: Terms, answering: bool = False) -> list[dict[str, Any]]:
    """Each with `name`, `description` and `parameters`, a JSON schema. `answering` adds the tool `answer`."""
    # Not every server takes an enum of numbers.
    numbers = {
        name: {"type": "integer", "minimum": min(own), "maximum": max(own)} for name, own in terms.controls.items()
    }
    do = {
        "type": "object",
        "description": "A number for each control that is to be set.",
        "properties": numbers,
    }
    case = {"type": "integer", "description": "The number of a case that you have seen."}
    answer = {"type": "string", "description": "Your answer, written as the question asks."}
    arguments: dict[str, dict[str, Any]] = {
        "intervene": {"do": do},
        "counterfactual": {"case": case, "do": do},
        "answer": {"answer": answer},
    }
    purposes = {name: _PURPOSES[name] for name in actions(terms)}
    if answering:
        purposes["answer"] = "Answer the question that was just asked."
    schemas = {name: {"type": "object", "properties": own, "required": list(own)} for name, own in arguments.items()}
    return [
        {"name": name, "description": purpose, "parameters": schemas.get(name, {"type": "object", "properties": {}})}
        for name, purpose in purposes.items()
    ]


def read_action(terms: Terms, text: str) -> tuple[str, dict[str, Any]]:
    """The last line that is marked as an action, or else a last line that is nothing but one."""
    lines = [line for line in (finished_part(text) or "").splitlines() if line.strip(" `")]
    marked = next(filter(None, map(_MARKED.search, reversed(lines))), None)
    found = marked or (_BARE.match(lines[-1][:_LONGEST_ACTION]) if lines else None)
    if not found:
        examples = either(f'"{_written(terms, name)}"' for name in actions(terms))
        raise ActionError(f"Your reply has no action. End it with a line such as {examples}.")
    name, *words = (word.rstrip(".") for word in _WORD.findall(found[1][:_LONGEST_ACTION]))
    name, words = name.lower().strip("_"), [word for word in words if word not in "=:" and word.lower() != "do"]
    if name not in ("intervene", "counterfactual"):
        return name, {}
    arguments: dict[str, Any] = {}
    if name == "counterfactual":
        words = words[1:] if words and words[0].lower() == "case" else words
        arguments["case"] = words.pop(0) if words and words[0].isdecimal() else None
    do = dict(zip(words[::2], words[1::2], strict=False))
    if len(words) % 2 or len(do) < len(words) // 2:
        raise ActionError(f'Write each setting once, as a name, "=" and a number: "{_written(terms, name)}".')
    return name, arguments | {"do": do}


def _experiments(count: int) -> str:
    return f"{count} experiment{'s' * (count != 1)}"


def told(experiment: Experiment) -> str:
    case, changed = experiment.case, "under an intervention" if experiment.do else "left alone"
    heading = (
        f"Case {case} again, as that same case would have been" if experiment.rung == "L3" else f"Case {case}, new,"
    )
    lines = [f"{heading} {changed}", *([f"Intervention: {experiment.description}"] if experiment.do else [])]
    return "\n".join([*lines, "Input:", as_json(experiment.input), "Output:", as_json(experiment.output)])


def standing(left: int) -> str:
    return f"You have {_experiments(left)} left." if left else "The lab is closed."
