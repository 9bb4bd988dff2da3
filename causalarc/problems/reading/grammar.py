"""A small, bounded grammar of Boolean formulas, and the many ways to spell them.

A formula is parsed straight to its truth table, held as the bits of an integer, so two formulas are equivalent
exactly when they parse to the same number.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import reduce
from operator import and_, or_, xor

MOST_TOKENS, MOST_DEPTH, MOST_PARENTS = 400, 24, 8

# Each connective: how tightly it binds, its operation, and whether the outcome is negated.
CONNECTIVES: dict[str, tuple[int, Callable[[int, int], int], bool]] = {
    "iff": (0, xor, True),
    "implies": (1, lambda left, right: ~left | right, False),
    "or": (2, or_, False),
    "nor": (2, or_, True),
    "xor": (3, xor, False),
    "xnor": (3, xor, True),
    "and": (4, and_, False),
    "nand": (4, and_, True),
    "==": (5, xor, True),
    "!=": (5, xor, False),
}
_TOKEN = re.compile(r"\w+|[=!]=|\S")


class _NotAFormulaError(Exception):
    pass


def tokens_of(text: str) -> list[str]:
    return _TOKEN.findall(text)


class Algebra:
    """Truth tables over some parents. Rows count up in binary, and the first parent is the highest bit."""

    def __init__(self, parents: Sequence[str]) -> None:
        self.rows = 1 << len(parents)
        self.true = (1 << self.rows) - 1
        shifts = reversed(range(len(parents)))
        self.parents = [sum((row >> shift & 1) << row for row in range(self.rows)) for shift in shifts]

    def join(self, connective: str, operands: Sequence[int]) -> int:
        _, operation, negated = CONNECTIVES[connective]
        table: int = reduce(operation, operands)
        return (~table if negated else table) & self.true

    def chain(self, connectives: Sequence[str]) -> int:
        """The first connective joins the first two parents, and each further one brings in the next."""
        table = self.parents[0]
        for connective, parent in zip(connectives, self.parents[1:], strict=True):
            table = self.join(connective, [table, parent])
        return table

    def as_text(self, table: int) -> str:
        return "".join(str(table >> row & 1) for row in range(self.rows))

    def parse(self, tokens: Sequence[str], names: Mapping[str, int]) -> int | None:
        """None unless all of the tokens make one formula."""
        if len(tokens) > MOST_TOKENS:
            return None
        parser = _Parser(self, tokens, {"0": 0, "false": 0, "1": self.true, "true": self.true, **names})
        try:
            table = parser.formula(0, 0)
        except _NotAFormulaError:
            return None
        return None if parser.left else table


class _Parser:
    def __init__(self, algebra: Algebra, tokens: Sequence[str], names: Mapping[str, int]) -> None:
        self._algebra, self._names = algebra, names
        self.left = list(reversed(tokens))

    def formula(self, weakest: int, depth: int) -> int:
        table = self._operand(depth)
        while self.left and self.left[-1] in CONNECTIVES and CONNECTIVES[self.left[-1]][0] >= weakest:
            connective = self.left.pop()
            # Implication alone groups to the right.
            right = self.formula(CONNECTIVES[connective][0] + (connective != "implies"), depth + 1)
            table = self._algebra.join(connective, [table, right])
        return table

    def _operand(self, depth: int) -> int:
        if depth > MOST_DEPTH or not self.left:
            raise _NotAFormulaError
        token = self.left.pop()
        if token == "not":
            return self._operand(depth + 1) ^ self._algebra.true
        if token == "(":
            table = self.formula(0, depth + 1)
            self._expect(")")
        elif token in CONNECTIVES:
            table = self._call(token, depth + 1)
        elif token in self._names:
            table = self._names[token]
        else:
            raise _NotAFormulaError
        while self._take("'"):
            table ^= self._algebra.true
        return table

    def _call(self, connective: str, depth: int) -> int:
        self._expect("(")
        operands = [self.formula(0, depth)]
        while self._take(","):
            operands.append(self.formula(0, depth))
        self._expect(")")
        if len(operands) < 2 or (len(operands) > 2 and connective in ("implies", "iff")):
            raise _NotAFormulaError
        return self._algebra.join(connective, operands)

    def _take(self, token: str) -> bool:
        return self.left[-1:] == [token] and bool(self.left.pop())

    def _expect(self, token: str) -> None:
        if not self._take(token):
            raise _NotAFormulaError


_SPELLINGS = {
    "iff": r"<->|<=>|[↔⇔⟺≡]|\\(?:iff|equiv|leftrightarrow)|\bequivalent(?=\()",
    "implies": r"->|=>|[→⇒⟹]|\\(?:implies|rightarrow|to)\b",
    "xnor": r"\bexclusive[ -]nor\b|[⊙]|\\odot",
    "xor": r"\bexclusive[ -](?:or|disjunction)\b|[\^⊕⊻]|\\(?:oplus|veebar)",
    "nand": r"[⊼↑]|\\barwedge",
    "nor": r"[⊽↓]",
    "and": r"\bconjunction\b|&&?|[∧·⋅*]|\\(?:land|wedge|cdot)",
    "or": r"\binclusive[ -]or\b|\bdisjunction\b|\|\|?|[\u2228+]|\\(?:lor|vee)",
    "!=": r"≠|\\neq?\b",
    "not": r"!(?=[ \t]?[\w(!~])|[~¬]|\\(?:neg|lnot|sim|overline|bar)",
}
_CONNECTIVE = re.compile("|".join(f"({pattern})" for pattern in _SPELLINGS.values()))
_WORDS = list(_SPELLINGS)

# In this order.
_DRESS = [
    (re.compile(pattern, re.MULTILINE), replacement)
    for pattern, replacement in [
        (r"^[ \t]*+```\w*+[ \t]*+$", ""),
        (r'^[ \t]*+\{(?=[ \t]*+")(.*)\}[ \t]*+$', r"\1"),  # a JSON object
        (r"\*\*|__|[`$\"“”]|\\[()\[\]]|\\(?:left|right|bigg?[lr]?)\b|\\(?:begin|end)\{\w++\*?\}", ""),
        (r"^[ \t]*+(?:[-*•>]|#{1,6}|\d[.)])[ \t]++", ""),
        (r"(?<![\w)])([*'])(\w[\w ]*+)\1", r"\2"),  # in italics, or in quotes
        (r"\\\\|</?answer>", "\n"),
        (r"(?<== )<(\w[^<>\n]*+)>", r"\1"),  # in the brackets of the prompt's placeholder
        (r"(?<=\bit)['\u2019]s\b", " is"),
        (r"[\u2600-\u27bf\ufe0f\U0001f300-\U0001faff]", ""),  # ticks and emoji
        (r"\\[,;:! ]|\\q?quad|\\displaystyle", " "),
        (r"&[ \t]*+=|:=", "="),
        # Which cell is meant is never in doubt: top[i][j], top(r, c), top_{ij}.
        (r"(?<=[\w}])(?:\[[ijrcxy]\]\[[ijrcxy]\]|\[[ijrcxy], ?[ijrcxy]\]|\((?:i, ?j|r, ?c)\))", ""),
        (r"(?<=[\w}])(?:_\{[ijrc],? ?[ijrc]\}|_(?:ij|cell|panel|on)\b|\[row\]\[col\]|[\[(]row, ?col[\])])", ""),
        (r"\bnp\.|\b(?:logical|bitwise)_", ""),
        (r"[ \t]*+>[ \t]*+0\b", " != 0"),
    ]
]
_STYLED = re.compile(r"\\(?:text\w{0,2}|math\w{2,3}|operatorname|boxed)\{((?:[^{}]|\{[^{}]*+\})*+)\}")
_MOST_NESTED_STYLES = 4
_ROUND = str.maketrans("[]{}\r", "()()\n")


def plain_logic(text: str) -> str:
    text = re.sub(r"[^\S\n]++", " ", text.lower())
    for _ in range(_MOST_NESTED_STYLES):
        text = _STYLED.sub(r"\1", text)
    for pattern, replacement in _DRESS:
        text = pattern.sub(replacement, text)
    return _CONNECTIVE.sub(lambda match: f" {_WORDS[(match.lastindex or 1) - 1]} ", text).translate(_ROUND)
