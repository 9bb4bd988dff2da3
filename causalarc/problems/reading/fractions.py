"""Finds the number that a reply gives as its answer. A decimal or a percentage counts at its exact value."""

import re
import unicodedata
from fractions import Fraction
from typing import NamedTuple

from causalarc.problems.reading.markup import undress

_DIGITS = r"[0-9]{1,30}"
_LATEX = re.compile(r"\\[a-z]{0,4}frac *+(?:\{([^{}]{1,200}+)\}|([0-9])) *+(?:\{([^{}]{1,200}+)\}|([0-9]))")
_DEEPEST = 3  # fractions within fractions
_ONE_SIGN = re.compile(r"[¼-¾⅐-⅞]|[⁰¹²³⁴-⁹]{1,9}+[/\u2044][₀-₉]++")
_SLASH = re.compile(r"[\u2044\u2215]|(?<=[0-9]) ?(?:\\over|out of) ?(?=[0-9])")
_TIMES = re.compile(r"\\(?:cdot|times|div)(?![a-z])|[\u00d7·÷]")
_EMPHASIS = re.compile(r"(?<!\w)_++|(?<!_)_++(?![\w{])")
_THOUSANDS = re.compile(r"(?<=[0-9])(?:,|\{,\})(?=[0-9]{3}(?![0-9]))")
_NUMBER = re.compile(
    rf"(?<![\w./])(?:({_DIGITS}) *+/ *+({_DIGITS})|({_DIGITS}(?:\.{_DIGITS})?+|\.{_DIGITS})( *+\\?%)?+)(?![\w/])"
)
_OPERATOR = re.compile(r"[ )}]*+[-+*/^\u2212][ ({]*+")
_LABEL = re.compile(r"\banswer[\"' ]*+(?::|=|is\b:?)|\\boxed|<answer>", re.IGNORECASE)
_SENTENCE = re.compile(r"[\s$]*+(?:[^\n.<]|\.(?=[0-9]))*+")
_RETRACTED = re.compile(r"\b(?:wait|actually|correction|mistake|sorry|oops)\b", re.IGNORECASE)
_IN_BRACKETS = re.compile(r"\((?![-+*/^\u22120-9 ]*+\))[^()]*+\)")
_AFTERTHOUGHT = re.compile(r" (?:because|since|not|unlike|whereas|which|given)\b")
_STATE = re.compile(  # such as "y0 is not 2", whose number is no probability
    r"\b[a-z]_?\{?[0-9]{1,3}\}?[ $]*+(?:(?:=|is|was|equals|to|would|not|have|been|be|actually)[ $]*+)++"
    r"[0-9]++(?! ?/|\.[0-9]|%)"
)
_WHAT_IT_IS_OF = re.compile(r"(/[0-9]++) (?:that|when|if|for|is the|chance|probability)\b[^/]*+\Z")
_EITHER = re.compile(r"\bor\b")


class _Number(NamedTuple):
    value: Fraction | None  # None if it divides by 0, or is a term of a calculation
    step: Fraction  # of its last digit; 0 for a fraction


def _numbers(text: str) -> list[_Number]:
    """Without a decimal that only rounds the fraction before it."""
    numbers: list[_Number] = []
    end = 0
    for found in _NUMBER.finditer(text):
        top, bottom, decimal, percent = found.groups()
        is_term, end = bool(numbers and _OPERATOR.fullmatch(text, end, found.start())), found.end()
        if top:
            known = int(bottom) and not is_term
            numbers.append(_Number(Fraction(int(top), int(bottom)) if known else None, Fraction(0)))
            continue
        scale = 100 if percent else 1
        value, step = Fraction(decimal) / scale, Fraction(1, scale * 10 ** len(decimal.partition(".")[2]))
        before = numbers[-1] if numbers else None
        if not (before and before.value is not None and not before.step and abs(before.value - value) < step < 1):
            numbers.append(_Number(None if is_term else value, step))
    return numbers


def _plain(text: str) -> str:
    text = _ONE_SIGN.sub(lambda found: " " + unicodedata.normalize("NFKC", found[0]), undress(text))
    text = _TIMES.sub("*", _SLASH.sub("/", _EMPHASIS.sub("", _THOUSANDS.sub("", text))))
    for _ in range(_DEEPEST):
        text = _LATEX.sub(_on_one_line, text)
    return text


def _on_one_line(fraction: re.Match[str]) -> str:
    top, bottom = (part.strip() for part in fraction.groups() if part)
    return f" {top}/{bottom}" if (top + bottom).isdecimal() else f"({top})/({bottom})"


def _stated(text: str) -> list[tuple[list[Fraction | None], int]]:
    """For each place that calls a number the answer: what it offers, and where it ends."""
    found, labels = [], list(_LABEL.finditer(text))
    for label, limit in zip(labels, [*(each.start() for each in labels[1:]), len(text)], strict=False):
        sentence = _SENTENCE.match(text, label.end(), limit)
        assert sentence is not None
        if offers := _offers(sentence[0]):
            found.append((offers, sentence.end()))
    return found


def _offers(sentence: str) -> list[Fraction | None]:
    """The number that it ends on; or one for each side of an "or", unless they are the same."""
    sentence = _STATE.sub(" ", _IN_BRACKETS.sub(" ", sentence))
    if (first := _NUMBER.search(sentence)) and (afterthought := _AFTERTHOUGHT.search(sentence, first.end())):
        sentence = sentence[: afterthought.start()]
    sentence = _WHAT_IT_IS_OF.sub(r"\1", sentence)
    values = [number.value for number in _numbers(sentence)]
    return list(dict.fromkeys(values)) if _EITHER.search(sentence) else values[-1:]


def find_fraction(text: str) -> Fraction | None:
    """The last that is called the answer, unless the reply goes on to take it back; else the one that it ends on."""
    text = _plain(text)
    stated = _stated(text)
    offers, end = stated[-1] if stated else ([], 0)
    if not stated or _RETRACTED.search(text, end):
        lines = (
            own for line in reversed(text[end:].splitlines()) if (own := _offers(line.rpartition(". ")[2] or line))
        )
        offers = next((own for own in lines if not stated or (own[-1] or 0) <= 1), offers)  # a count is no correction
    return offers[0] if len(offers) == 1 else None


def offered_fractions(text: str) -> set[Fraction | None]:
    """The answer, and whatever else is called the answer."""
    return {find_fraction(text), *(value for offers, _ in _stated(_plain(text)) for value in offers)}
