"""Takes LaTeX, HTML, Markdown and numpy dress off a reply, leaving brackets and digits."""

import re
import unicodedata

_STYLED = re.compile(r"\\(?:text(?:bf|tt|it|rm)?|math(?:bf|tt|rm)|(?:text)?color\{\w{1,20}\})\{([^{}]*+)\}")
_SPACING = re.compile(
    r"\\\\(?:\[[\d.]{1,5}(?:pt|em|ex|mm)\])?|\\(?:left|right|[bB]igg?[lr]?|q?quad|hline)\b|\\[,;:! ()]"
)
_MATRIX = re.compile(
    r"\\begin\{(?:\w{0,6}matrix|array|tabular|aligned)\*?\}(?:\{[lcr| ]*+\})?"
    r"((?:(?!\\begin|\\end).)*+)(\\end\{\w{1,12}\*?\})?",
    re.DOTALL,
)
_HTML_TABLE = re.compile(r"<table[^<>]*+>((?:(?!</?table).)*+)(</table>)?", re.DOTALL | re.IGNORECASE)
_HTML_HEADING = re.compile(r"<th\b[^<>]*+>[^<>]*+|<[^<>]*+>", re.IGNORECASE)
_NUMPY = re.compile(r"(?:np\.)?(?:u?int\d{1,2}\((\d{1,9})\)|array\((\[[^\[\]]*+\])\))")
_NO_BRACKETS = str.maketrans("[]&", "   ")
_INVISIBLE = dict.fromkeys(map(ord, "\u200b\u200c\u200d\u2060\ufeff"))


def undress(text: str) -> str:
    if not text.isascii():
        # Superscripts and circled digits are left alone: a footnote's mark is not a cell.
        plain = {ord(c): unicodedata.normalize("NFKC", c) for c in set(text) if unicodedata.category(c) != "No"}
        text = text.translate({**plain, **_INVISIBLE})
    text = text.replace("\r\n", "\n").replace("\r", "\n").replace("**", "")
    text = _NUMPY.sub(lambda match: match[1] or match[2], text)
    text = _HTML_TABLE.sub(_html_table, text).replace("<br>", "\n")
    if "\\" not in text:
        return text
    text = _STYLED.sub(r"\1", text)
    text = _SPACING.sub(lambda match: "\\\\" if match[0].startswith("\\\\") else " ", text)
    text = _MATRIX.sub(_matrix, text).replace("\\\\", "\n")
    # Doubled, these are brackets that Markdown escaped; alone, they open and close displayed mathematics.
    opening, closing = "[]" if "\\[\\[" in text else "\n\n"
    return re.sub(r"\\n(?![a-z])", "\n", text.replace("\\[", opening).replace("\\]", closing))


def _nested(rows: list[str], closed: bool) -> str:
    return " [" + ",".join(f"[{' '.join(row.split())}]" for row in rows if row.strip(" \n\t,")) + "]" * closed + "\n\n"


def _matrix(match: re.Match[str]) -> str:
    if "=" in match[1]:  # equations, which may hold a grid but are not one
        return match[1].replace("&", " ")
    return _nested(match[1].translate(_NO_BRACKETS).split("\\\\"), bool(match[2]))


def _html_table(match: re.Match[str]) -> str:
    return _nested([_HTML_HEADING.sub(" ", row) for row in re.split("(?i)</tr>", match[1])], bool(match[2]))
