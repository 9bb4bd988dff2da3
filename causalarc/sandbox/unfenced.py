"""Tells Python from the prose around it, where no fence does."""

import keyword
import re
from collections.abc import Iterator

_DEF = re.compile(r"([ \t]*+)(?:def|class)[ \t]++\w++[ \t]*+[(:]")
_DECLARATION = re.compile(r"(?:def|class|import)\b|from \S++ import\b|[A-Z][A-Z0-9_, ]*+=")
_STATEMENT = re.compile(
    r"""(?:def|class|import|from|assert)\b | [@\#] | \"\"\" | '''
    | (?:if|elif|else|for|while|try|except|finally|with)\b
    | [^\W\d][\w.]*+ (?: [(\[] | (?:,[ ]?\w++)*+ (?::[^=]++)? [ ]*+ [-+*|]?= )""",
    re.VERBOSE,
)
_TOKEN = re.compile(r"""\#.*|\"\"\"|'''|"(?:[^"\\]|\\.)*+"?|'(?:[^'\\]|\\.)*+'?|\w++|\S""")
_KEYWORDS = frozenset(keyword.kwlist)
_NESTING = {"(": 1, "[": 1, "{": 1, ")": -1, "]": -1, "}": -1}


def code_among_prose(lines: list[str]) -> list[str]:
    """Every stretch of code that declares something. The others are examples, or formulas within the prose."""
    indent = min((found[1] for found in map(_DEF.match, lines) if found), key=len, default="")
    stretches = _stretches([line.removeprefix(indent) for line in lines])
    return [line for stretch in stretches if any(map(_DECLARATION.match, stretch)) for line in stretch]


def _stretches(lines: list[str]) -> Iterator[list[str]]:
    stretch: list[str] = []
    scanner = _Scanner()
    for line in lines:
        if scanner.unfinished or (stretch and (not line or line[0] in " \t")):
            scanner.scan(line)
        elif not _STATEMENT.match(line) or (scanner.scan(line) and not _DEF.match(line)):
            yield stretch
            stretch, scanner = [], _Scanner()
            continue
        stretch.append(line)
    yield stretch


class _Scanner:
    """Follows brackets and long strings from line to line."""

    def __init__(self) -> None:
        self._depth = 0
        self._quote = ""
        self._backslash = False

    @property
    def unfinished(self) -> bool:
        return bool(self._depth > 0 or self._quote or self._backslash)

    def scan(self, line: str) -> bool:
        """Take in a line, and say whether it reads as prose: two names in a row, or a full stop after a word."""
        prose, after_name, tokens = False, False, ["", ""]
        for token in self._tokens(line):
            self._depth = max(0, self._depth + _NESTING.get(token, 0))
            is_name = token.isidentifier() and token not in _KEYWORDS
            prose |= (is_name and after_name) or token in ("`", "?") or not (token.isascii() or token[0] in "\"'")
            after_name, tokens = is_name, [tokens[1], token]
        self._backslash = tokens[1] == "\\"
        return prose or (tokens[1] == "." and not tokens[0].isdigit() and tokens[0] != ".")

    def _tokens(self, line: str) -> Iterator[str]:
        position = 0
        while True:
            if self._quote:
                if (end := line.find(self._quote, position)) < 0:
                    return
                position, self._quote = end + 3, ""
            if not (token := _TOKEN.search(line, position)) or token[0][0] == "#":
                return
            position = token.end()
            if token[0] in ('"""', "'''"):
                self._quote = token[0]
            yield token[0]
