"""Finds the program in a model's reply. It reads lines, in linear time, and neither parses nor runs anything."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial

from causalarc.sandbox.unfenced import code_among_prose

MAX_REPLY = 1_000_000  # characters; of a longer reply only the end is read, since the last program counts

_OPENING = re.compile(r"(?P<before>[^`~]*+)(?P<fence>`{3,}+|~{3,}+)[ \t]*+(?P<info>[^`]*+)")
_TAKES_ARGUMENT = re.compile(r"def[ \t]++(?!test)\w++[ \t]*+\([ \t]*+(?!\))|\w++[ \t]*+=[ \t]*+lambda\b")
_DEFINITION = re.compile(r"(?:def|class)[ \t]++\w++[ \t]*+[(:]")
_NOT_CODE = {"bash", "console", "diff", "json", "output", "pseudo", "pseudocode", "pycon", "sh", "shell", "traceback"}


@dataclass
class _Block:
    language: str
    lines: list[str] = field(default_factory=list)


def extract_program(reply: str, function: str = "transform") -> str | None:
    """The last fenced block that defines the function; failing that, unfenced code that does; then any other.

    A block that does not compile is still returned, so that it is scored as a syntax error.
    """
    lines = reply[-MAX_REPLY:].replace("\r\n", "\n").replace("\r", "\n").removeprefix("\ufeff").split("\n")
    outside, *blocks = _split(lines)
    candidates = [code_among_prose(outside.lines)]
    candidates += [_dedent(block.lines) for block in blocks if block.language not in _NOT_CODE]
    name = re.escape(function)
    promise = partial(_promise, re.compile(rf"def[ \t]++{name}[ \t]*+\(|{name}[ \t]*+=(?!=)"))
    best = max(reversed(candidates), key=promise)
    return "\n".join(best).strip("\n") + "\n" if promise(best) else None


def _promise(wanted: re.Pattern[str], lines: list[str]) -> int:
    if any(map(wanted.match, lines)):
        return 3
    if any(map(_TAKES_ARGUMENT.match, lines)):
        return 2
    return any(_DEFINITION.match(line.lstrip()) for line in lines)


def _split(lines: list[str]) -> list[_Block]:
    """The text outside fences, and then each block. A block that is never closed runs to the end."""
    blocks, remaining = [_Block("")], iter(lines)
    for line in remaining:
        opening = _OPENING.fullmatch(line)
        before, info = (opening["before"].strip(), opening["info"].split()) if opening else ("", [])
        # After other words, only "Here it is: ```python" opens a block, and not a mention of fences.
        if opening and (not before or (opening["fence"][0] == "`" and len(info) == 1 and info[0].isalnum())):
            blocks.append(_Block(info[0].lower() if info else "", list(_until(opening["fence"], remaining))))
        else:
            blocks[0].lines.append(line)
    return blocks


def _until(fence: str, lines: Iterator[str]) -> Iterator[str]:
    in_docstring = False
    for line in lines:
        in_docstring ^= line.count('"""') % 2 == 1
        # A docstring may show a fenced example. An unindented fence still closes, in case the quotes are unmatched.
        if in_docstring and not line.startswith(fence):
            yield line
        elif line.lstrip().startswith(fence):
            return
        elif fence[0] == "`" and line.rstrip().endswith(fence) and "#" not in line:
            yield line.rstrip().rstrip("`")
            return
        else:
            yield line


def _dedent(lines: list[str]) -> list[str]:
    """Remove the first statement's indent. A less indented line, as inside a string, stays as it is."""
    first = next((line for line in lines if line.strip() and not line.lstrip().startswith("#")), "")
    indent = first[: len(first) - len(first.lstrip())]
    return [line.removeprefix(indent) for line in lines]
