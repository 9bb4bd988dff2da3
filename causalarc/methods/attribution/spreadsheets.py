"""CSV that a spreadsheet opens safely, and that is read back however it was saved."""

import codecs
import csv
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from io import StringIO
from pathlib import Path

from causalarc.errors import InputError

MOST_IN_A_CELL = 32_000  # UTF-16 units; Excel's limit is 32,767
MOST_BYTES = 256 * 2**20
_CUT = "\n[... cut to fit a cell; the page has all of it ...]\n"
# Where the list separator is a semicolon, a spreadsheet starts a new cell at each one, and at each new line.
_FORMULA = re.compile(r"""(\A|[;\t\n])([ "]*+[=+\-@\uff1d\uff0b\uff0d\uff20])""")
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f]")
_MOST_TITLE_ROWS = 50


def csv_bytes(rows: Iterable[Sequence[str]]) -> bytes:
    """With a byte order mark, without which Excel does not take it for UTF-8."""
    text = StringIO()
    csv.writer(text).writerows(map(_cell, row) for row in rows)
    return text.getvalue().encode("utf-8-sig", "replace")


def _cell(text: str) -> str:
    text = _inert(_CONTROL.sub("", text))
    units = text.encode("utf-16-le", "replace")
    if len(units) <= 2 * MOST_IN_A_CELL:
        return text
    half = (MOST_IN_A_CELL - 2 * len(_CUT)) // 2 * 2
    return units[:half].decode("utf-16-le", "ignore") + _inert(_CUT + units[-half:].decode("utf-16-le", "ignore"))


def _inert(text: str) -> str:
    return _FORMULA.sub(r"\1'\2", text)


def read_rows(path: Path, needed: Sequence[str], optional: Sequence[str]) -> Iterator[tuple[int, dict[str, str]]]:
    """Each row under the header, with its number as a spreadsheet shows it, and these of its cells."""
    text = _text(path).lstrip("\ufeff")
    csv.field_size_limit(max(csv.field_size_limit(), 2**24))
    for delimiter in ",;\t|":
        rows = enumerate(csv.reader(StringIO(text, newline=""), delimiter=delimiter, strict=True), 1)
        if found := _header(rows, needed):
            break
    else:
        raise InputError(f"{path}: no row has the headings {' and '.join(needed)}, as a sample from --export does")
    number, header = found
    for name in (name for name in (*needed, *optional) if header.count(name) > 1):
        raise InputError(f"{path}, row {number}: two columns are headed {name}")
    try:
        for number, row in rows:
            cells = dict(zip(header, (cell.strip() for cell in row), strict=False))
            if any(_heading(cells.get(name, "")) != name for name in needed):  # else the header, once more
                yield number, {name: cells.get(name, "") for name in (*needed, *optional)}
    except csv.Error as error:
        raise InputError(f"{path}, row {number + 1}: it is cut off, or has a stray quote ({error})") from None


def _header(rows: Iterator[tuple[int, list[str]]], needed: Sequence[str]) -> tuple[int, list[str]] | None:
    for _ in range(_MOST_TITLE_ROWS):
        try:
            number, row = next(rows)
        except csv.Error:  # a title may have any quotes in it
            continue
        except StopIteration:
            break
        if set(needed) <= set(header := [_heading(cell) for cell in row]):
            return number, header
    return None


def _heading(cell: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", cell[:200].lower()))


def _text(path: Path) -> str:
    if not path.is_file():
        raise InputError(f"{path}: {'not a regular file' if path.exists() else 'no such file'}")
    if path.stat().st_size > MOST_BYTES:
        raise InputError(f"{path}: larger than the limit of {MOST_BYTES // 2**20} MiB")
    raw = path.read_bytes()
    if raw.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise InputError(f"{path}: it is a workbook; save the sheet as CSV")
    try:
        return raw.decode(json.detect_encoding(raw))
    except UnicodeDecodeError:  # keys and labels are ASCII, so another code page can spoil only a note
        return raw.removeprefix(codecs.BOM_UTF8).decode("cp1252", "replace")
