"""Reads a step's number that is followed by a few words on it, as in "2 (wrong rule)".

No list of hedges is ever complete. So the words must all be among those that restate that one step.
"""

import re
from typing import NamedTuple

from causalarc.methods.attribution.steps import STEPS

_HEAD = re.compile(r"""[\s*_`$"':({\[]*+(?:(?:step ?)?(?P<number>[1-4])|unclear)(?![^\W_])""")
_MARKUP = re.compile(r"""['\u2019]s\b|[*_`$"'\u201c\u201d\\{}]""")
_WORD = re.compile(r"\w+|[^\s.,:;()\[\]\-\u2013\u2014]")  # any other sign, such as ? or /, is a word of no step

_DEMO = r"(?:training )?(?:demo(?:nstration)?|example|trial)s?"
_ONE_DEMO = rf"(?:(?:first|second|third|fourth|fifth|sixth|last) )?{_DEMO}(?: \d+(?: and \d+)?)?"
_RIGHT_RULE = r"(?:rule(?: and (?:the )?reading)? (?:(?:is|was|are|were) )?(?:right|correct)|(?:right|correct) rule)"
_BUT = r"(?:,? but)?"
_PLAIN = "the a an of in is was are were it its model step error mistake fault failure"
_SEEING = (
    "perception perceptual misperception misperceived misread misreading misreads miscounted misidentified "
    "misdescribed read described description false wrong wrongly incorrect incorrectly "
    "input output grid image picture drawing scene object objects shape colour color cell cells"
)


class _Restating(NamedTuple):
    words: str
    phrases: str  # whose words could, in another order, name another step or deny this one


_RESTATING = {
    "demo": _Restating(f"{_SEEING} something", rf"{_ONE_DEMO}|one of(?: them)?"),
    "inductive": _Restating(
        "inductive induction reasoning rule pattern hypothesis concept transformation wrong wrongly incorrect "
        "incorrectly faulty flawed drawn drew inferred inference induced derived learned",
        rf"{_DEMO} (?:were )?read (?:properly|correctly){_BUT}|from the {_DEMO}",
    ),
    "test": _Restating(f"{_SEEING} test question query own", _RIGHT_RULE + _BUT),
    "deductive": _Restating(
        "deductive deduction reasoning misapplied misapplication application execution",
        rf"{_RIGHT_RULE}{_BUT}|(?:wrong|incorrect|faulty) (?:application|execution)(?: of the rule)?"
        r"|(?:misapplied|misapplication of|application of|applying) (?:the |its )?(?:own )?rule"
        r"|rule (?:was |is )?(?:misapplied|misapplication|application)"
        r"|(?:rule (?:was |is )?)?applied (?:it |the rule )?(?:wrongly|incorrectly)|to the test(?: input)?",
    ),
}


def glossed_label(text: str) -> str | None:
    """Anything may follow `unclear`, which is no step."""
    text = text.lower()
    if not (head := _HEAD.match(text)):
        return None
    if not head["number"]:
        return "unclear"
    step = STEPS[int(head["number"]) - 1]
    gloss = " ".join(_MARKUP.sub("", text[head.end() :]).split())
    if set(_WORD.findall(gloss)) <= {*_PLAIN.split(), "false", "wrong", "incorrect"}:
        return None  # as in "1 is wrong", which may take the verdict back
    left = _WORD.findall(re.sub(rf"\b(?:{_RESTATING[step].phrases})\b", " ", gloss))
    return step if set(left) <= {*_PLAIN.split(), *_RESTATING[step].words.split()} else None
