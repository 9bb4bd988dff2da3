"""Finds the label that a reply commits to. A reply that names several, or only denies one, commits to none."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

from causalarc.problems.reading.markup import undress

_LONGEST = 20_000  # characters from a reply's end
_WRAPPED = re.compile(r"\\(?:boxed|fbox)\s?\{([^{}]{0,200})\}|<answer>([^<>]{0,200})</answer>")
_DRESS = str.maketrans({"\u2019": "'", "\u2013": "-", "\u2014": " - "} | dict.fromkeys('*_`"$#{}[]\\\u201c\u201d', " "))
_QUOTE = re.compile(r"(?<![a-z])'|'(?![a-z])")
_STRONG, _WEAK = "answer", "label|conclusion|verdict|prediction|classification|decision|result|output"
_MARKS = [
    re.compile(rf"\b(?:{words})(?: ?[:=>-]+| (?:is|would be|should be|must be)\b:?| ?(?=\n))[ \n]*")
    for words in (_STRONG, _WEAK)
]
_SENTENCE = re.compile(r"(?:[^.!?\n]|\.(?=\d))+[.!?]*")
_THEREFORE = re.compile(r"\b(?:so|therefore|thus|hence|but|making it)\b")
_REASON = re.compile(r"\b(?:because|since|whereas|while|although|though|unlike|whether|if|unless|given)\b[^,;:]*")
_DENIED = re.compile(
    r"(?:\b(?:not|nothing|never|cannot|neither|nor|no|than|instead of|differ(?:s|ent)? from)|n't)"
    r"(?: (?!(?:and|but|so|therefore|thus|hence|making|it is|answer)\b)[a-z]+){0,5} ?$"
)
_UNSURE = re.compile(
    r"\b(?:might|may|could|necessarily|not (?:sure|certain|clear)|(?:not|n't|cannot) (?:say|tell|know))\b"
)
_SUPPOSED = re.compile(r"\b(?:if|unless|otherwise)\b[^.!?\n]*$")
_BECAUSE = r"\b(?:because|since|as)\b"
_OTHER_CASE = re.compile(r"\b(?:if|unless|only|had|were)\b")
_JOINS = r"(?:[ ,;/|&(.\n-]|\d[\d.%)]*|answer ?:|\b(?:the|an?|it|is|be|else|also|then)\b)*+"
_DOUBTS = r"\b(?:or|and|but|alternatively|otherwise|maybe|perhaps|possibly|could|might|may)\b"
_DOUBT = re.compile(rf"(?:{_JOINS}{_DOUBTS})+{_JOINS}")
_POSSIBLE = re.compile(r"[ ,;(.\n-]*(?:it )?(?:could|might|may) (?:be )?")
_BLIND = re.compile(
    r"(?:(?:\bcan ?not|n't|\bnot|able to) (?:see|view|access|open|process|analy[sz]e|tell what is in)|\bwithout)"
    r"(?: seeing)?(?: the| these| any| your)? (?:images|pictures)(?= ?(?:[.,;:!\n]|$)| (?:you|directly|here|so|and)\b)"
)
_LIST = re.compile(r"(?:[ ,;/|&\n-]|\d[\d.%)]*|\(\d[\d.%]*\)|answer ?\d? ?:)*+")
_OPENING = re.compile(r"(?:[ (>-]|\b(?:the|an?|it|is|clearly|definitely|probably|likely|most)\b)*+")
_RETRACTED = re.compile(r"\b(?:wait|correction|on second thoughts?|actually(?=,? (?:no|it|i|the answer)\b))\b")
_CHECKING = re.compile(r"[ ,.!-]*let(?: me|'s| us)\b")


@dataclass(frozen=True)
class Vocabulary:
    """For each label, a pattern of the words that give it. Where two match at one place, the earlier has it."""

    patterns: Mapping[str, str]
    idle: str  # words before and around a label that speak of the demonstrations, not of the question
    undecided: str | None = None  # the label which says that each of the others is possible

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        labels = "|".join(f"(?P<{label}>{words})" for label, words in self.patterns.items())
        return re.compile(rf"(?<![a-z])(?:{self.idle}|{labels})(?![a-z])")

    def mentions(self, text: str) -> Iterator[re.Match[str]]:
        return (match for match in self.pattern.finditer(text) if match.lastgroup)


def find_label(reply: str, words: Vocabulary) -> str | None:
    """The last marked answer. Without one, a label that opens the reply, or else the last sentence with one."""
    text = _plain(reply)
    ruled_out: set[str | None] = set()
    for marks in _MARKS:
        for mark in reversed(list(marks.finditer(text))[-50:]):
            sentence = _SENTENCE.match(text, mark.end())
            has_colon = ":" in mark[0]
            if not has_colon and _is_supposed(mark, sentence):
                continue
            if sentence and (mentions := list(words.mentions(sentence[0]))):
                label = _marked(text, sentence, words)
                # "The answer is not off" may only explain an answer that came before.
                if label is None and not has_colon and all(map(_denied, mentions)):
                    ruled_out.update(mention.lastgroup for mention in mentions)
                    continue
                label = _second_thought(text[sentence.end() :], words) or label
                return None if label in ruled_out else label
            if has_colon and marks is _MARKS[0]:
                return _unmarked(text[mark.end() :], words)
    label = None if ruled_out else _unmarked(text, words)
    # One who cannot tell for want of the images has refused, and has not found that the trials leave it open.
    return None if label and label == words.undecided and label not in text and _BLIND.search(text) else label


def _is_supposed(mark: re.Match[str], sentence: re.Match[str] | None) -> bool:
    """Whether it gives the answer to another case than the one that was asked."""
    if _SUPPOSED.search(mark.string[max(0, mark.start() - 200) : mark.start()]):
        return True
    return "would be" in mark[0] and bool(sentence and _OTHER_CASE.search(re.split(_BECAUSE, sentence[0])[0]))


def _second_thought(rest: str, words: Vocabulary) -> str | None:
    """The label that takes a marked one's place. A check names others in passing, so only its conclusion counts."""
    if not (retracted := _RETRACTED.search(rest)):
        return None
    rest = rest[retracted.end() :]
    naming = [sentence for sentence in _SENTENCE.findall(rest) if any(words.mentions(sentence))]
    if _CHECKING.match(rest) and not (naming and (_THEREFORE.search(naming[-1]) or _RETRACTED.search(naming[-1]))):
        return None
    return _unmarked(rest, words)


def _plain(reply: str) -> str:
    text = undress(reply[-_LONGEST:]).lower()
    text = _WRAPPED.sub(lambda match: f" answer: {(match[1] or match[2] or '').strip()}; ", text)
    text = re.sub(r"[^\S\n]+", " ", _QUOTE.sub(" ", text.translate(_DRESS)))
    return re.sub(r" ?\n[ \n]*", "\n", text).strip()


def _marked(text: str, sentence: re.Match[str], words: Vocabulary) -> str | None:
    """A label that comes first may be followed by reasons, which may name the others."""
    first = next(words.mentions(sentence[0]))
    if _OPENING.fullmatch(sentence[0], 0, first.start()) and not sentence[0].endswith("?"):
        return None if _hedged(text, sentence.start() + first.start(), words) else first.lastgroup
    return _stated(text, sentence, words)


def _unmarked(text: str, words: Vocabulary) -> str | None:
    sentences = [sentence for sentence in _SENTENCE.finditer(text) if any(words.mentions(sentence[0]))]
    if not sentences:
        return None
    opening, last = words.pattern.match(text), sentences[-1]
    if opening and opening.lastgroup and re.match(r" ?(?:[.!,:(\n-]|because|since|$)", text[opening.end() :]):
        label = _marked(text, sentences[0], words)
        concludes = _THEREFORE.search(last[0]) or _RETRACTED.search(last[0])
        return None if concludes and _stated(text, last, words) not in (None, label) else label
    return _stated(text, last, words)


def _stated(text: str, sentence: re.Match[str], words: Vocabulary) -> str | None:
    """The one label that a sentence's conclusion asserts."""
    said = _REASON.sub(lambda reason: " " * len(reason[0]), sentence[0])
    turns = [turn.end() for turn in _THEREFORE.finditer(said) if any(words.mentions(said[turn.end() :]))]
    found = [mention for mention in words.mentions(said) if mention.start() >= max(turns, default=0)]
    asserted = [mention for mention in found if not _denied(mention)]
    labels = {mention.lastgroup for mention in asserted}
    unsure = _UNSURE.search(said, max(turns, default=0)) or _SUPPOSED.search(sentence[0].rstrip(".!"))
    if said.endswith("?") or (unsure and labels != {"undetermined"}):
        return None
    if len(labels) == 1:
        return None if any(_hedged(text, sentence.start() + m.start(), words) for m in asserted[-5:]) else labels.pop()
    # Of two labels, to deny one is to give the other.
    left = words.patterns.keys() - {mention.lastgroup for mention in found}
    return left.pop() if not labels and len(left) == 1 and len(words.patterns) == 2 else None


def _denied(mention: re.Match[str]) -> bool:
    return bool(_DENIED.search(mention.string, max(0, mention.start() - 80), mention.start()))


def _hedged(text: str, place: int, words: Vocabulary) -> bool:
    """Whether the label at this place is listed with another, or has one as an alternative."""
    start = max(0, place - 200)
    near = text[start : place + 300]
    found = [mention for mention in words.mentions(near) if not _denied(mention)]
    at = next((index for index, mention in enumerate(found) if start + mention.start() == place), None)
    if at is None:
        return False
    for step in (1, -1):
        index = at
        while 0 <= index + step < len(found):
            first, second = sorted((found[index], found[index + step]), key=lambda mention: mention.start())
            between = near[first.end() : second.start()]
            # Reasoning may well end on another label just before the marked answer.
            reasoned = step < 0 and "answer" in between and not re.search(r"answer ?\d? ?: ?$", near[: first.start()])
            # "Undetermined. It could be on" explains the label, and offers no other.
            explained = step > 0 and first.lastgroup == words.undecided and _POSSIBLE.fullmatch(between)
            if reasoned or explained or not (_DOUBT.fullmatch(between) or _LIST.fullmatch(between)):
                break
            index += step
            if found[index].lastgroup != found[at].lastgroup:
                return True
    return False


# "On" and "off" are prepositions too, and are labels only where no noun follows.
_ALONE = (
    r"(?= ?(?:[^a-z -]|-(?![a-z])|$)"
    r"| (?:or|and|nor|but|so|because|since|as|if|when|with|for|in|given|due|based|here|again|too|rather|instead)\b"
    r"| (?:on|off|undetermined)\b)"
)
_LIGHTS = (
    rf"(?:lights? up|lit(?: up)?|activat(?:es?|ed)|(?:turn|switch|come|go)(?:e?s)? on(?:{_ALONE}|(?= the machine)))"
)
_CANNOT = r"(?:can ?not|can't|impossible to|not possible to|unable to|no way to|not enough \w+ to)"
_DARK = "unlit|inactive|deactivated|not (?:lit|activated)"
_EITHER = r"(?:on or off|off or on)(?!,? (?:or )?undetermined)"
_WILL_NOT = r"(?:will not|won't|would not|wouldn't|does not|doesn't|can ?not|can't)"

LIGHT_WORDS = Vocabulary(
    {
        "undetermined": r"undetermined|indeterminate|undeterminable|inconclusive"
        rf"|(?:unknown|uncertain|unclear)(?:{_ALONE}|(?= whether))"
        rf"|{_CANNOT} (?:be )?(?:determined?|tell|told|known?|decided?)|not determined",
        "off": rf"off{_ALONE}|{_DARK}|{_WILL_NOT} (?:be on{_ALONE}|(?:be )?{_LIGHTS})",
        "on": rf"on{_ALONE}|{_LIGHTS}",
    },
    idle=r"(?:was|were|stayed|remained|turned|went|came) (?:on|off|lit|unlit)(?= (?:in|for|with|when)\b| ?[.,;])"
    r"|(?:put|placed|so|depends?|later|go|hold|hang|move|moving) on(?! or)|trial \d+ ?(?::|is|was) ?(?:on|off)"
    rf"|(?:could|might|may|can) be (?:either )?{_EITHER}|{_EITHER} (?:is|are)",
    undecided="undetermined",
)

_GROUP = r"(?:images|examples|pictures|drawings|shapes|ones|samples|sets?|sides?|groups?|class(?:es)?|category)"
_JOINING = (
    r"(?:(?:belongs?|fits?|match(?:es)?|goes|go|falls?|is|be)(?: (?:to|with|in|into|on|among|one of|part of))? the )"
)

SIDE_WORDS = Vocabulary(
    {side: rf"{_JOINING}?{side}" for side in ("positive", "negative")},
    idle=r"(?:the|all|every|each|no|some|most|any|\d\d?|six) (?:positive|negative)"
    rf"(?: and (?:the )?negative)? {_GROUP}(?= [a-z]|:)"
    rf"|(?:positive|negative) (?:images|examples|pictures|drawings|ones|samples|\d+)|non-?(?:positive|negative)"
    r"|(?:seen|found|present|shown) in the (?:positive|negative)|drawing \d+ \((?:positive|negative)",
)
