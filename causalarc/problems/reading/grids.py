"""Finds the grid that a reply gives as its answer. It is never told the right one, nor even its size.

The prompt says to end with the answer, so a grid that ends the reply is the answer, unless the reply says that it is
something else. Boxes, tags and the words "final answer" decide only where it does not.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, TypeAlias

from causalarc.grids.checks import Grid
from causalarc.problems.reading.markup import undress
from causalarc.problems.reading.notations import Found, bracketed, in_lines

# A box or an <output> tag may also hold a count or a demo. An inline box has more of its sentence after it.
_Wrapper: TypeAlias = Literal["answer", "output", "box", "inline box"]

_LEAD = 80  # characters before a grid that may say what it is
_OPENING = re.compile(r"\\(?:boxed|fbox)\s*+\{|<(answer|final_answer|final|solution|output)>", re.IGNORECASE)
_EDGE = '\n"\n\n'  # stands for a wrapper's end or start: it ends a line and a grid, and is no word
_THEN = r"""[\s:="'`$(]*+(?:(?:json|python|text|plaintext)\s++)?+(?:\w++ = )?(?:(?:np\.)?array\()?\Z"""
_IS = r"(?: is| \w{2,4}(?:ld|ll|st) (?:be|have been)| becomes)"
_ANSWER = r"(?:answer|output|result)(?: grid)?"
_CALLED_FINAL = re.compile(rf"final[ _]\n?(?:(answer)|output|grid|result)(?: grid)?{_IS}?{_THEN}", re.IGNORECASE)
_CALLED_AN_ANSWER = re.compile(rf"(?:(?:{_ANSWER}|grid){_IS}?|```){_THEN}", re.IGNORECASE)
# Narrow on purpose: "the output for this input is" leads to an answer.
_CALLED_SOMETHING_ELSE = re.compile(
    rf"(?:[.\n]|\b(?:since|because|whereas|while|that))\s*+the (?:original )?input(?: grid)? (?:was|is){_THEN}"
    rf"""|[\n"']input(?: grid)?{_THEN}|\b(?:cells at|positions|coordinates) \Z|\n(?:the )?number of \w++:\s*+\Z""",
    re.IGNORECASE,
)
_COMPARED = re.compile(r"\b(?:unlike|compare|with|from|than|instead of|not|(?:demo|example) ?\d*:) \Z", re.IGNORECASE)
_RETRACTED = re.compile(
    r"\b(?:wait|actually|however|instead|correct(?:ion|ed)|revis|mistake|wrong|sorry|oops)", re.IGNORECASE
)
_CHECKED = re.compile(r"\b(?:check|verif|demo|example)[^.\n]*+\s*+\Z", re.IGNORECASE)
_NO_MORE_WORDS = re.compile(r"(?:</\w++>|dtype=[\w.]++|[\W_])*+\Z")
_INPUT_KEY = re.compile(r"""\s*+,\s*+["']input["']\s*+:\s*+""")
_MORE_ON_THE_LINE = re.compile(r"[^\w\n]*+\w")
# After these, a row begins in the middle of a line.
_INLINE_LABEL = re.compile(rf"{_ANSWER}{_IS}?:(?=[ \t]*+[\d\[])|```\w{{0,12}}+(?<!\d)", re.IGNORECASE)
_ROW = r"[`$]?\[?\d[\d ,]*+\]?"
_STATED = rf"{_ANSWER}(?:{_IS}| =|:)"
_STATED_ROW = re.compile(rf"({_STATED}) ({_ROW})(?=[`$]?(?:[.;\n]| ?or\b))", re.IGNORECASE)
_LAST_ROW = re.compile(rf"(?:({_STATED})|[a-z]:)(?= {_ROW}[\s`$.]*+\Z)", re.IGNORECASE)


@dataclass(frozen=True)
class _GridInText:
    found: Found
    lead: str
    wrapper: _Wrapper | None
    ends_reply: bool

    @property
    def final(self) -> re.Match[str] | None:
        return _CALLED_FINAL.search(self.lead)

    @property
    def declared(self) -> bool:
        """Whether its wrapper makes it the answer."""
        return self.wrapper == "answer" or (self.wrapper in ("box", "inline box") and not self.found.doubtful)

    @property
    def is_grid(self) -> bool:
        """A lone row may be any list of numbers, unless it stands where an answer does."""
        placed = self.ends_reply or self.wrapper not in (None, "inline box")
        return not self.found.doubtful or placed or bool(_CALLED_AN_ANSWER.search(self.lead))


def find_grid(text: str) -> Grid | None:
    """None if there is none, or if the one that is meant is broken."""
    answer = _answer(*_candidates(text))
    return answer.found.grid if answer else None


def offered_grids(text: str) -> list[Grid]:
    """The answer and its rivals. What comes before an answer that is wrapped or called final is only a draft."""
    answer = _answer(*_candidates(text))
    _, candidates = _candidates(_STATED_ROW.sub("\\1\n\\2\n", text))
    if not answer or not answer.found.grid:
        return []
    first = next((place for place, each in enumerate(candidates) if each.final), 0)
    offered = [each for place, each in enumerate(candidates) if each.wrapper or (place >= first and not answer.wrapper)]
    if not answer.found.doubtful:  # a lone row is then any list of numbers, unless it may be a rival of one row
        one_row = len(answer.found.grid) == 1
        offered = [each for each in offered if not each.found.doubtful or (one_row and not each.wrapper)]
    return [each.found.grid for each in offered if each.found.grid]


def _answer(text: str, candidates: list[_GridInText]) -> _GridInText | None:
    candidates = [each for each in candidates if not _CALLED_SOMETHING_ELSE.search(each.lead)] or candidates
    grids = [each for each in candidates if each.is_grid]
    if all(each.found.doubtful for each in grids):  # where all grids are one row, a row is not in doubt
        grids = [each for each in candidates if each.is_grid or not each.wrapper] or candidates
    if not grids:
        return None
    last, marked = grids[-1], next((each for each in reversed(grids) if each.declared or each.final), None)
    if marked is None or marked is last:
        return last
    if _COMPARED.search(last.lead):
        return marked
    # "The final output" may be that of a demo or of the factual case, so one that is set out later outweighs it.
    outweighed = not marked.declared and marked.final and not marked.final[1] and last.lead.rstrip(" ")[-1] in ":\n"
    replaced = outweighed or _RETRACTED.search(text, marked.found.end, last.found.start)
    return last if last.ends_reply or (replaced and not _CHECKED.search(last.lead)) else marked


def _candidates(reply: str) -> tuple[str, list[_GridInText]]:
    """The text without its markup, and all in it that may be a grid."""
    text, spans = _unwrapped(_INLINE_LABEL.sub("\n\\g<0>\n", undress(reply)))
    everything = _everything(text)
    # "The colours are: 1, 2" is no grid, unless there is no other that it could be a remark on.
    if (row := _LAST_ROW.search(text)) and (row[1] or all(found.doubtful for found in everything)):
        text = f"{text[: row.end()]}\n{text[row.end() + 1 :]}"
        everything = _everything(text)
    candidates, ending = [], _ending(text, everything)
    spans.reverse()
    for found in everything:
        while spans and spans[-1][1] <= found.start:
            spans.pop()
        wrapper = spans[-1][2] if spans and spans[-1][0] <= found.start else None
        ends_reply = found is ending
        candidates.append(_GridInText(found, text[max(0, found.start - _LEAD) : found.start], wrapper, ends_reply))
    return text, candidates


def _ending(text: str, everything: list[Found]) -> Found | None:
    """The grid that ends the reply. A JSON object ends it with its answer, also where its input is the later key."""
    if not everything or not _NO_MORE_WORDS.match(text, everything[-1].end):
        return None
    in_one_object = len(everything) > 1 and _INPUT_KEY.fullmatch(text, everything[-2].end, everything[-1].start)
    return everything[-2 if in_one_object else -1]


def _unwrapped(text: str) -> tuple[str, list[tuple[int, int, _Wrapper]]]:
    """Without its boxes and tags, and with the span of what each one held. One left open runs to the next."""
    openings = list(_OPENING.finditer(text))
    limits = [*(opening.start() for opening in openings), len(text)]
    pieces, length = [text[: limits[0]]], limits[0]
    spans: list[tuple[int, int, _Wrapper]] = []
    for opening, limit in zip(openings, limits[1:], strict=True):
        part, tag = text[opening.end() : limit], (opening[1] or "").lower()
        held, *rest = re.split(f"(?i)</{tag}>", part, maxsplit=1) if tag else _at_closing_brace(part)
        after = "".join(rest)
        box: _Wrapper = "inline box" if _MORE_ON_THE_LINE.match(after) else "box"
        wrapper: _Wrapper = "output" if tag == "output" else "answer" if tag else box
        spans.append((length + len(_EDGE), length + len(_EDGE) + len(held), wrapper))
        pieces.append(_EDGE + held + _EDGE + after)
        length += len(pieces[-1])
    return "".join(pieces), spans


def _at_closing_brace(text: str) -> list[str]:
    depth = 1
    for brace in re.finditer("[{}]", text):
        depth += 1 if brace[0] == "{" else -1
        if depth == 0:
            return [text[: brace.start()], text[brace.end() :]]
    return [text]


def _everything(text: str) -> list[Found]:
    """In order of place. Nested lists are blotted out first, so that their rows are not read a second time."""
    lists = list(bracketed(text))
    pieces, position = [], 0
    for found in lists:
        pieces += [text[position : found.start], "x" * (found.end - found.start)]
        position = found.end
    rows = _joined(text, in_lines("".join([*pieces, text[position:]])))
    return sorted([*lists, *rows], key=lambda found: found.start)


def _joined(text: str, stretches: Iterable[Found]) -> list[Found]:
    """Lone rows of one length with only blank lines between them are one grid, so its last row is no answer."""
    joined: list[Found] = []
    rows: Grid = []
    for found in stretches:
        row = found.grid[0] if found.grid and found.doubtful else []
        if rows and len(row) == len(rows[0]) and text[joined[-1].end : found.start].isspace():
            rows.append(row)
            joined[-1] = Found(joined[-1].start, found.end, rows)
        else:
            rows = [row] if row else []
            joined.append(found)
    return joined
