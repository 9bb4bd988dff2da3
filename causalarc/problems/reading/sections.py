"""Parts a checked reply into its sections, so that no transcript and no program passes for the answer."""

import re

_TAG = re.compile(r"<(/?)[ \t]*+(demos|rule|test|answer)[ \t]*+>", re.IGNORECASE)
_PROGRAM = re.compile(r"^[ \t]*+def[ \t].*+(?:\n(?:[ \t].*+)?+$)*+", re.MULTILINE)
_WORKING = re.compile(
    r"<(?:demos|rule|test)>|\b(?:example|question|trial)\b[^\n:]{0,30}+:|^\W{0,6}+(?:input|causes|undecided)\W{0,3}:",
    re.IGNORECASE | re.MULTILINE,
)
_HEADING = re.compile(r"^[ \t#*_>\d.]*+answer[ \t*_]*+(?::|$)|\bfinal answer\b", re.IGNORECASE | re.MULTILINE)


def sections_in(text: str) -> dict[str, str]:
    """The last section of each name. One that is never closed runs to the next tag."""
    return {name: text[start:end] for name, start, end, _ in _spans(text)}


def answer_part(text: str) -> str:
    """The section for the answer. Without one, only what follows all the working can be an answer."""
    spans = _spans(text)
    if answers := [(start, end) for name, start, end, _ in spans if name == "answer"]:
        return text[slice(*answers[-1])]
    tail = text[max((end for _, _, end, closed in spans if closed), default=0) :]
    ends = [match.end() for match in _WORKING.finditer(tail)]
    for program in list(_PROGRAM.finditer(tail))[-1:]:
        fenced = tail.count("```", 0, program.start()) % 2
        closing = tail.find("```", program.end())
        ends.append(program.end() if not fenced else len(tail) if closing < 0 else closing + 3)
    if not ends:
        return _TAG.sub("", tail)
    heading = _HEADING.search(tail, max(ends))
    return tail[heading.start() :] if heading else ""


def _spans(text: str) -> list[tuple[str, int, int, bool]]:
    """Each section's name, start and end, and whether its own tag closed it."""
    tags = list(_TAG.finditer(text))
    closers = _closers(tags)
    spans, position = [], 0
    for index, tag in enumerate(tags):
        closer, name = closers[index], tag[2].lower()
        if tag[1] or tag.start() < position or not (closer or _stands_alone(text, tag.start())):
            continue
        # A program may print a tag, so only its own ends a rule.
        following = closer if closer and name == "rule" else next(iter(tags[index + 1 : index + 2]), None)
        position = following.start() if following else len(text)
        spans.append((name, tag.end(), position, closer is not None and following is closer))
    return spans


def _closers(tags: list[re.Match[str]]) -> list[re.Match[str] | None]:
    """For each tag, the next of its name, if that one closes."""
    nearest: dict[str, re.Match[str] | None] = {}
    found = []
    for tag in reversed(tags):
        found.append(nearest.get(tag[2].lower()))
        nearest[tag[2].lower()] = tag if tag[1] else None
    return found[::-1]


def _stands_alone(text: str, start: int) -> bool:
    """Otherwise a tag that nothing closes is only being talked about."""
    before = text[max(0, start - 40) : start].rpartition("\n")[2].strip(" \t\r*#")
    return not before or before.endswith(">")
