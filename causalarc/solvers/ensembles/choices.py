"""Finds which candidates a reflector's reply chooses. Where that would be a guess, it finds none."""

import re

_LONGEST = 4000  # characters at the end of a reply that are read
_WORD = r"(?:(?:candidate|option|number|no\.)s?\s*+)?+#?+"
_NUMBER = rf"{_WORD}\d{{1,6}}+(?!\w|\.\d)"
_LIST = rf"[\[(]?+\s*+(?P<list>{_NUMBER}(?:(?:[ \t]*+(?:[,>;]|->|→|\bthen\b|\band\b))*+[ \t]*+{_NUMBER})*+)"
_LEAD = r"\b(?:ranking|rank|choice|choose|chose|pick|select(?:ion)?|answer|best(?: candidate| one)?)\b"
_STATED = re.compile(rf"{_LEAD}[\"']?+(?: is| would be)?+\s*+[:=]?+\s*+[\"']?+{_LIST}", re.IGNORECASE)
_MARKED = re.compile(rf"(?:\\boxed\s*+\{{|<(?:answer|choice|ranking)>)\s*+{_LIST}", re.IGNORECASE)
_BARE = re.compile(rf"{_LIST}\s*+[\])]?+\.?+", re.IGNORECASE)
_VERDICT = re.compile(
    r"\bcandidate\s*+#?+(\d{1,6}+) (?:is|seems|looks) (?:the )?+(?:most likely )?+(?:right|correct|best)\b(?!\?)", re.I
)
_ITEM = re.compile(r"^[ \t]*+\d++[.)][ \t]++(?=candidate\b)", re.IGNORECASE | re.MULTILINE)
_RUN_OF_ITEMS = re.compile(r"(?<=\d)[ \t]*+\n\s*+(?=candidate\s*+#?+\d++[ \t]*+$)", re.IGNORECASE | re.MULTILINE)
_DENIAL = re.compile(r"(?:\bnot|n't|\bnever|\bcannot)\s*+\Z", re.IGNORECASE)
# After these, the number was a count, one of several guesses, or the first row of a grid.
_NOT_A_CHOICE = re.compile(r"[ \t]*+(?:or\b|of\b|/|[-\u2013]\d)|[ \t]*+[\])]?+[ \t]*+,?+\s*+(?:\[\d|\d[\d ]*+$)", re.M)


def find_choices(text: str, shown: int) -> list[int] | None:
    """The candidates' numbers, from 1 and best first. A number that no candidate has makes the reply unusable."""
    plain = _ITEM.sub("", re.sub(r"[*_`$]", "", text[-_LONGEST:]).strip())
    numbers = _numbers(_RUN_OF_ITEMS.sub(", ", plain))
    return list(dict.fromkeys(numbers)) if numbers and all(1 <= number <= shown for number in numbers) else None


def _numbers(text: str) -> list[int]:
    stated = sorted([*_STATED.finditer(text), *_MARKED.finditer(text)], key=lambda match: match.end())
    stated = [match for match in stated if not _DENIAL.search(text[max(0, match.start() - 12) : match.start()])]
    if stated:
        return [] if _NOT_A_CHOICE.match(text, stated[-1].end()) else _in(stated[-1]["list"])
    *before, last = [line.strip() for line in text.splitlines() if line.strip()] or [""]
    if (bare := _BARE.fullmatch(last)) and not (before and _BARE.fullmatch(before[-1].rstrip(","))):
        return _in(bare["list"])
    praised = {int(number) for number in _VERDICT.findall(text)}
    return list(praised) if len(praised) == 1 else []


def _in(listed: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", listed)]
