"""Finds which candidates a reflector's reply chooses. Where that would be a guess, it finds none."""

import re

_LONGEST = 4000  # characters at the end of a reply that are read
_NUMBER = r"(?:(?:candidate|option|number|no\.)s?\s*+)?+#?+\d{1,6}+(?!\w|\.\d)"
_LIST = rf"[\[(]?+\s*+(?P<list>{_NUMBER}(?:(?:[ \t]*+(?:[,>;]|->|→|\bthen\b|\band\b))*+[ \t]*+{_NUMBER})*+)"
_BEST = r"(?:best|most likely)(?: candidate| one)?(?: to be (?:right|correct))?|(?:right|correct) (?:candidate|one)"
_LEAD = rf"\b(?:ranking|rank|choice|choose|chose|pick|select(?:ion)?|answer|{_BEST})\b"
_STATED = re.compile(rf"{_LEAD}[\"']?+(?: is| would be)?+\s*+[:=]?+\s*+[\"']?+{_LIST}")
_MARKED = re.compile(rf"(?:\\boxed\s*+\{{|<(?:answer|choice|ranking)>)\s*+{_LIST}")
_BARE = re.compile(rf"{_LIST}\s*+[\])]?+\.?+")
_PRAISED = re.compile(
    r"\bcandidate\s*+#?+(\d{1,6}+) (?:is|seems|looks) (?:the )?+(?:most likely (?:to be )?+)?+(?:right|correct|best)\b"
)
_ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth")
_ORDINAL = re.compile(rf"\b(?:the )?({'|'.join(_ORDINALS)}) candidate\b")

# A ranking that is set out as a numbered list, whose own numbers are not candidates.
_ITEM = re.compile(r"^[ \t]*+\d++[.)][ \t]++(?:candidate\b|(?=\d++[ \t]*+$))", re.MULTILINE)
_NEXT_ITEM = re.compile(r"(?<=\d)[ \t]*+\n\s*+(?=candidate\s*+#?+\d++[ \t]*+$)", re.MULTILINE)
# The same in any style, with remarks: "Rank 1: Candidate 3 (fits)", or "Ranking: 1) 3, 2) 1".
_RANKING = re.compile(r"\b(?:ranking\s*+:|(?=rank 1\b))")
_PLACED = re.compile(
    r"[\s,;]*+(?:-[ \t]*+)?+(?:rank |#)?+(?P<place>\d{1,6}+)(?:st|nd|rd|th)?+[ \t]*+"
    r"(?:[-.):=\u2013\u2014][ \t]*+(?:candidate|option)[ \t]*+#?+|[.):][ \t]++(?=\d++[ \t]*+(?:[,;(]|\.?+$)))"
    r"(?P<number>\d{1,6}+)(?!\w|\.\d|[ \t]*+(?:or\b|/))(?:[,;](?=[ \t]*+(?:rank |#)?+\d)|[^\n]*+)",
    re.MULTILINE,
)
_LABEL = re.compile(r"\b(?:choice|answer) #?+(\d{1,6}+)\b")

_AS_ASKED = re.compile(r"(?:choice|ranking)[\"']?+\s*+:")
_DENIAL = re.compile(r"(?:n't|\b(?:not|never|cannot|second|third|next|other|worst))[\s-]*+\Z")
_COUNTS_THINGS = re.compile(r" (?!(?:as|because|is|or|since)\b)[a-z]")  # "the answer is 3 rows high"
# One of several guesses, the first row of a grid, or the start of a numbered paragraph.
_NO_CHOICE = re.compile(r"[ \t]*+(?:or\b|/|[-\u2013]\d)|[ \t]*+[\])]?+[ \t]*+,?+\s*+(?:\[\d|\d[\d ]*+$)", re.MULTILINE)
_PARAGRAPH = re.compile(r"^[ \t]*+\d++[.)] ++\S", re.MULTILINE)


def find_choices(text: str, shown: int) -> list[int] | None:
    """The candidates' numbers, from 1 and best first. A number that no candidate has makes the reply unusable."""
    plain = re.sub(r"[*_`$\r]", "", text[-_LONGEST:].lower()).strip()
    plain = _ORDINAL.sub(lambda match: f"candidate {_ORDINALS.index(match[1]) + 1}", plain)
    if len(set(_LABEL.findall(plain))) > 1:  # "Choice 1 is wrong. Choice 2 is right." only names them so
        plain = _LABEL.sub(r"candidate \1", plain)
    plain = _without_places(plain)
    numbers = _numbers(_NEXT_ITEM.sub(", ", _ITEM.sub("candidate ", plain)))
    return list(dict.fromkeys(numbers)) if numbers and all(1 <= number <= shown for number in numbers) else None


def _without_places(text: str) -> str:
    """The last ranking as a plain list, if its items are numbered 1, 2 and so on."""
    for ranking in reversed(list(_RANKING.finditer(text))):
        numbers: list[str] = []
        end = ranking.end()
        while (item := _PLACED.match(text, end)) and int(item["place"]) == len(numbers) + 1:
            numbers.append(item["number"])
            end = item.end()
        # One item alone may be a choice and then a sentence: "Ranking: 1. Candidate 3 is too wide."
        if len(numbers) > 1:
            return f"{text[: ranking.start()]}ranking: {', '.join(numbers)}.{text[end:]}"
    return text


def _numbers(text: str) -> list[int]:
    """The last stated choice; else a last line that holds only numbers; else the one candidate that is called right."""
    if stated := [match for pattern in (_STATED, _MARKED) for match in pattern.finditer(text) if _is_meant(match)]:
        return _final(sorted(stated, key=lambda match: match.end()))
    *before, last = [line.strip() for line in text.splitlines() if line.strip()] or [""]
    if (bare := _BARE.fullmatch(last)) and not (before and _BARE.fullmatch(before[-1].rstrip(","))):
        return _in(bare["list"])
    praised = set(_PRAISED.findall(text))
    return _in(praised.pop()) if len(praised) == 1 else []


def _final(stated: list[re.Match[str]]) -> list[int]:
    """Looser words after the line that was asked for may be a remark or a change of mind, so they must agree."""
    last = stated[-1]
    if _NO_CHOICE.match(last.string, last.end()):
        return []
    asked = next((match for match in reversed(stated) if _AS_ASKED.match(match[0])), last)
    if _NO_CHOICE.match(last.string, asked.end()):
        return _in(last["list"])
    return _in(asked["list"]) if _in(asked["list"])[0] == _in(last["list"])[0] else []


def _is_meant(match: re.Match[str]) -> bool:
    text = match.string
    if _DENIAL.search(text[max(0, match.start() - 12) : match.start()]) or _PARAGRAPH.match(text, match.start("list")):
        return False
    return "candidate" in match["list"] or not _COUNTS_THINGS.match(text, match.end())


def _in(listed: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", listed)]
