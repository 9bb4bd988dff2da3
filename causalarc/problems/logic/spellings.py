"""Brings the many ways of writing logic to one: lower-case words, with round brackets."""

import re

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
