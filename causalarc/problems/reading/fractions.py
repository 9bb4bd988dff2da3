"""Finds the number that a reply gives as its answer. A decimal or a percentage counts at its exact value."""

import re
from fractions import Fraction
from typing import NamedTuple

from causalarc.problems.reading.markup import undress

_DIGITS = r"[0-9]{1,30}"
_LATEX = re.compile(rf"\\[dt]?frac *+(?:\{{ *+({_DIGITS}) *+\}}|([0-9])) *+(?:\{{ *+({_DIGITS}) *+\}}|([0-9]))")
_THOUSANDS = re.compile(r"(?<=[0-9])(?:,|\{,\})(?=[0-9]{3}(?![0-9]))")
_NUMBER = re.compile(
    rf"(?<![\w./])(?:({_DIGITS}) *+/ *+({_DIGITS})|({_DIGITS}(?:\.{_DIGITS})?+|\.{_DIGITS})( *+\\?%)?+)(?![\w/])"
)
_LABEL = re.compile(r"\banswer[\"' ]*+(?::|=|is\b:?)|\\boxed|<answer>", re.IGNORECASE)
_SENTENCE = re.compile(r"[\s$]*+(?:[^\n.<]|\.(?=[0-9]))*+")
_RETRACTED = re.compile(r"\b(?:wait|actually|correction|mistake|sorry|oops)\b", re.IGNORECASE)
_ASIDE = re.compile(r"\((?![0-9 /]*+\))[^()]*+\)|,? (?:because|since|not|unlike|whereas|which|given)\b.*+")
_WHAT_IT_IS_OF = re.compile(r"(/[0-9]++) (?:that|when|if|for)\b[^/]*+\Z")
_EITHER = re.compile(r"\bor\b")


class _Number(NamedTuple):
    value: Fraction | None  # None if it divides by 0
    step: Fraction  # of its last digit; 0 for a fraction


def _numbers(text: str) -> list[_Number]:
    """Without a decimal that only rounds the fraction before it."""
    numbers: list[_Number] = []
    for top, bottom, decimal, percent in _NUMBER.findall(text):
        if top:
            numbers.append(_Number(Fraction(int(top), int(bottom)) if int(bottom) else None, Fraction(0)))
            continue
        scale = 100 if percent else 1
        value, step = Fraction(decimal) / scale, Fraction(1, scale * 10 ** len(decimal.partition(".")[2]))
        before = numbers[-1] if numbers else None
        if not (before and before.value is not None and not before.step and abs(before.value - value) < step < 1):
            numbers.append(_Number(value, step))
    return numbers


def _plain(text: str) -> str:
    text = _THOUSANDS.sub("", undress(text)).replace("\u2044", "/")
    return _LATEX.sub(lambda found: f"{found[1] or found[2]}/{found[3] or found[4]}", text)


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
    sentence = _WHAT_IT_IS_OF.sub(r"\1", _ASIDE.sub(" ", sentence))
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
        offers = next(lines, offers)
    return offers[0] if len(offers) == 1 else None


def offered_fractions(text: str) -> set[Fraction | None]:
    """The answer, and whatever else is called the answer."""
    return {find_fraction(text), *(value for offers, _ in _stated(_plain(text)) for value in offers)}
