"""A model looks at the problem and the candidates, and chooses. It never writes an answer of its own."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from hashlib import sha256
from typing import Any, Literal, TypeAlias

import orjson

from causalarc.methods.ensembles.vote import Candidate
from causalarc.models.call_log import current_log
from causalarc.models.chat import ChatError, Model, Reply
from causalarc.models.metered import metered
from causalarc.problems.forms import Form
from causalarc.problems.problem import Message, Problem
from causalarc.problems.reading.reasoning import finished_part

Outcome: TypeAlias = Literal["chose", "unusable", "failed", "not asked"]

_OPENING = (
    "Do not write that answer yourself. Here are {count} candidates for it, in no particular order. "
    "Check each against the examples."
)
_CHOOSE = 'Which candidate is most likely to be right? End your reply with "Choice:" and its number.'
_RANK = (
    'Which candidates are most likely to be right? End your reply with "Ranking:" and the numbers of the best {count}, '
    "with commas between them and the likeliest first."
)


@dataclass(frozen=True)
class Reflection:
    """`shown` and `chosen` hold places in the vote's order."""

    outcome: Outcome
    shown: list[int] = field(default_factory=list)
    chosen: list[int] = field(default_factory=list)
    reply: str | None = None
    lapse: str | None = None
    error: str | None = None


class Reflector:
    def __init__(self, model: Model, seed: int = 0, evidence: bool = False) -> None:
        self.model, self.seed, self.evidence = metered(model), seed, evidence

    def reflect(self, problem: Problem, candidates: Sequence[Candidate], attempts: int) -> Reflection:
        shown = self._order(problem, candidates)
        if len(shown) < 2:
            return Reflection("not asked")
        listed = [candidates[place] for place in shown]
        try:
            reply = self.model.chat(_followed_by(problem.messages, self._question(problem.form, listed, attempts)))
        except ChatError as error:
            return Reflection("failed", shown, error=str(error))
        chosen = [shown[number - 1] for number in _read(reply, problem.form, listed)]
        return Reflection("chose" if chosen else "unusable", shown, chosen, reply.text, reply.lapse)

    def foresee(self, problem: Problem, candidates: Sequence[Candidate], attempts: int) -> None:
        """In a dry run a model's reply is blank, so count the request that its real one may call for."""
        question = self._question(problem.form, candidates, attempts)
        current_log().stand_in(self.model, _followed_by(problem.messages, question))

    def _order(self, problem: Problem, candidates: Sequence[Candidate]) -> list[int]:
        """It follows from the seed, the prompt and the answers, so it tells nothing of the members or their votes."""
        salt = sha256(orjson.dumps([str(self.seed), list(problem.messages)])).digest()
        places = [place for place, candidate in enumerate(candidates) if candidate.regular]
        return sorted(places, key=lambda place: sha256(salt + candidates[place].key).digest())

    def _question(self, form: Form, listed: Sequence[Candidate], attempts: int) -> str:
        parts = [_OPENING.format(count=len(listed))]
        for number, candidate in enumerate(listed, 1):
            support = candidate.support if self.evidence else None
            remark = f"\n{support.in_words(form.name == 'program')}" if support else ""
            parts.append(f"Candidate {number}:\n{form.write(candidate.value)}{remark}")
        return "\n\n".join([*parts, _CHOOSE if attempts == 1 else _RANK.format(count=min(attempts, len(listed)))])


def _followed_by(messages: Sequence[Message], text: str) -> list[Message]:
    """In the same turn, since some servers refuse two turns in a row from the user."""
    if not messages or messages[-1]["role"] != "user":
        return [*messages, {"role": "user", "content": text}]
    content: Any = messages[-1]["content"]
    longer = f"{content}\n\n{text}" if isinstance(content, str) else [*content, {"type": "text", "text": f"\n\n{text}"}]
    return [*messages[:-1], {**messages[-1], "content": longer}]


def _read(reply: Reply, form: Form, listed: Sequence[Candidate]) -> list[int]:
    """A reply that is nothing but a candidate, written out, chooses that one."""
    said = None if reply.lapse else finished_part(reply.text or "")
    if not said:
        return []
    written = ["".join(form.write(candidate.value).split()) for candidate in listed]
    if (squeezed := "".join(said.split())) in written:
        return [written.index(squeezed) + 1]
    return find_choices(said, len(listed)) or []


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
    """The candidates' numbers, from 1 and best first. None where that would be a guess, or one is no candidate's."""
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
