"""Finds the final grid in a reply, from the text alone. It is never told the answer, nor even its size."""

import re
from collections.abc import Iterator

from causalarc.grids.checks import Grid
from causalarc.problems.reading.markup import undress
from causalarc.problems.reading.notations import Found, bracketed, in_lines

_LEAD = 80  # characters before a grid that may say what it is
_MARKED = re.compile(r"\\(?:boxed|fbox)\s*+\{|<(answer|final_answer|final|solution|output)>", re.IGNORECASE)
_BRACE = re.compile("[{}]")
_THEN = r"""[\s:="'`$(]*+(?:(?:json|python|text|plaintext)\s++)?+(?:np\.array\()?\Z"""
_FINAL = re.compile(rf"final[ _]\n?(?:answer|output|grid|result)(?: grid)?(?: is)?{_THEN}", re.IGNORECASE)
_ANSWER = re.compile(rf"(?:(?:answer|output|result|grid)(?: is| would be)?|```){_THEN}", re.IGNORECASE)
# Narrow on purpose: "the output for this input is" leads to an answer.
_ASIDE = re.compile(
    rf"(?:[.\n]|\b(?:since|because|whereas|while|that))\s*+the (?:original )?input(?: grid)? (?:was|is){_THEN}"
    rf"""|[\n"']input(?: grid)?{_THEN}|\b(?:cells at|positions|coordinates) \Z""",
    re.IGNORECASE,
)
_SECOND_THOUGHTS = re.compile(r"\b(?:wait|actually|correct(?:ion|ed)|instead|revis|mistake|sorry|oops)", re.IGNORECASE)
_INLINE_LABEL = re.compile(
    r"(?:answer|output|result)(?: grid)?(?: is)?:(?=[ \t]*+[\d\[])|```\w{0,12}+(?<!\d)", re.IGNORECASE
)


def find_grid(text: str) -> Grid | None:
    """The grid in the last box or answer tag; else the one called final; else the last. A broken one is no answer."""
    text = undress(text)
    for part in [*reversed(list(_marked_parts(text))), text]:
        if chosen := _choose(_INLINE_LABEL.sub("\n\\g<0>\n", part)):
            return chosen.grid
    return None


def offered_grids(text: str) -> list[Found]:
    """All that a reply puts forward: those in boxes or answer tags; else from the first called final; else all."""
    text = undress(text)
    for parts in (list(_marked_parts(text)), [text]):
        offered: list[Found] = []
        for part in (_INLINE_LABEL.sub("\n\\g<0>\n", part) for part in parts):
            grids = _everything(part) if _choose(part) else []
            finals = (
                k for k, found in enumerate(grids) if _FINAL.search(part, max(0, found.start - _LEAD), found.start)
            )
            offered += grids[next(finals, 0) :]
        if offered:
            return offered
    return []


def _marked_parts(text: str) -> Iterator[str]:
    marks = list(_MARKED.finditer(text))
    for mark, limit in zip(marks, [*(mark.start() for mark in marks[1:]), len(text)], strict=False):
        part = text[mark.end() : limit]
        if mark[1] is None:
            part = _up_to_closing_brace(part)
        elif closing := re.search(f"</{mark[1]}>", part, re.IGNORECASE):
            # An <output> may quote a demonstration, so it counts only if no grid follows it.
            if mark[1].lower() == "output" and (limit < len(text) or _choose(part[closing.end() :])):
                continue
            part = part[: closing.start()]
        # A boxed number beside a grid is a count or a colour.
        if not part.strip().isdigit() or (len(text) < len(part) + _LEAD and "[[" not in text):
            yield part


def _up_to_closing_brace(text: str) -> str:
    depth = 1
    for brace in _BRACE.finditer(text):
        depth += 1 if brace[0] == "{" else -1
        if depth == 0:
            return text[: brace.start()]
    return text


def _choose(text: str) -> Found | None:
    def lead(found: Found) -> str:
        return text[max(0, found.start - _LEAD) : found.start]

    grids = [
        found
        for found in _everything(text)
        if not found.doubtful or _ANSWER.search(lead(found)) or len(text) == found.end - found.start
    ] or [found for found in in_lines(text.strip()) if found.end - found.start == len(text.strip())]
    grids = [found for found in grids if not _ASIDE.search(lead(found))] or grids
    final = next((found for found in reversed(grids) if _FINAL.search(lead(found))), None)
    if final and not _SECOND_THOUGHTS.search(text, final.end, grids[-1].start):
        return final
    return grids[-1] if grids else None


def _everything(text: str) -> list[Found]:
    """In order of place. Nested lists are blotted out first, so that their rows are not read a second time."""
    lists = list(bracketed(text))
    pieces, position = [], 0
    for found in lists:
        pieces += [text[position : found.start], "x" * (found.end - found.start)]
        position = found.end
    return sorted([*lists, *in_lines("".join([*pieces, text[position:]]))], key=lambda found: found.start)
