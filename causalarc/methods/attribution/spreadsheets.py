"""A sample to label in a spreadsheet: CSV that opens safely, and that is read back however it was saved."""

import codecs
import csv
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from io import StringIO
from pathlib import Path
from typing import Any

from causalarc.errors import InputError, brief, notices
from causalarc.evaluators.folder import held
from causalarc.evaluators.records import Asked, ProblemResult
from causalarc.evaluators.runs import Run
from causalarc.files import atomic_write, inert_cell
from causalarc.grids.checks import grid_fault
from causalarc.methods.attribution import store
from causalarc.methods.attribution.steps import APART, MEANINGS, STEPS, label_named, title
from causalarc.methods.attribution.traces import judge_input_of, sample, settled_label, written

COLUMNS = ("item", "label", "note", "id", "key", "right answer", "answer given", "trace", "prompt")
_CHOICES = f"write one of {', '.join(map(title, STEPS))}, or unclear"


def export_sample(run: Run, sheet: Path, size: int, seed: int, overwrite: bool) -> dict[str, Any]:
    if sheet.suffix.lower() != ".csv":
        raise InputError(f"{sheet}: the name must end in .csv")
    page, records = sheet.with_suffix(".html"), list(sample(run, size, seed))
    with atomic_write(sheet, overwrite) as rows, atomic_write(page, overwrite) as shown:
        rows.write(csv_bytes(sample_rows(run, records)))
        shown.write(labelling_page(run, records, sheet.name))
    wrong = sum(not settled_label(run, *record) for record in records)
    notices.info(f"Wrote {len(records)} problems to {sheet}. {wrong} need a label; {page} shows those, and says how.")
    return {"csv": str(sheet), "page": str(page), "n": len(records), "to_label": wrong}


def sample_rows(run: Run, records: Iterable[tuple[Asked, ProblemResult]]) -> Iterator[Sequence[str]]:
    """A problem with no error to attribute has its label already. No other labelling is shown, so none can sway."""
    yield COLUMNS
    for item, (asked, result) in enumerate(records, 1):
        settled, shown = settled_label(run, asked, result), [""] * 4
        if not settled:
            case = judge_input_of(run, asked, result)
            shown = [written(case.expected), written(case.given), case.trace, "".join(map(str, case.prompt))]
        yield str(item), title(settled or ""), "", asked.id, store.key_of(asked, result), *shown


def import_labels(run: Run, path: Path, overwrite: bool = False) -> int:
    """Add a file's labels to the run, all or none, and return their number. A blank never erases a label."""
    rows = [(f"{path}, row {n}", row) for n, row in read_rows(path, ("key", "label"), ("id", "note"))]
    with held(run.path):
        known = {store.key_of(*record): (record[0].id, settled_label(run, *record)) for record in run.records()}
        ids, earlier = {name: key for key, (name, _) in known.items()}, store.load(run, "imported")
        entries = dict(earlier.entries) if earlier else {}
        entries = {name: entry for name, entry in entries.items() if entry.key in known}
        read: dict[str, store.StoredLabel] = {}
        for place, row in rows:
            key = row["key"].lstrip("'").lower()
            if not (key or row["label"] or row["id"] in ids):
                continue
            if key not in known and row["id"] in ids and _is_unlabelled(row["label"]):
                key, row["label"] = ids[row["id"]], ""  # as when a resumed run has redone a problem that had failed
            if key not in known:
                raise InputError(f"{place}: {_unknown(run, key, row['id'] in ids)}")
            name, settled = known[key]
            if row["id"] != name and row["id"] in ids:
                raise InputError(f"{place}: its id and its key are of different problems; was one column sorted alone?")
            label = _label(place, row["label"], settled)
            entry = store.StoredLabel.model_validate({"id": name, "key": key, "label": label, "note": row["note"]})
            if _differs(read.get(name), entry):
                raise InputError(f"{place}: an earlier row gives this problem another label")
            if _differs(entries.get(name), entry) and not overwrite:
                raise InputError(f"{place}: {entries[name].by} labelled it {entries[name].label}; pass --overwrite")
            if label or not (name in entries and entries[name].label):
                read[name] = entries[name] = entry.model_copy(update={"by": path.name})
        count = sum(entry.label is not None for entry in read.values())
        if not count and (not read or any(known[entry.key][1] is None for entry in read.values())):
            raise InputError(f"{path}: no wrong answer in it has a label; in the column label, {_CHOICES}")
        store.save(run, "imported", store.Heading(), entries.values())
    return count


def _is_unlabelled(cell: str) -> bool:
    return not cell or cell.lower() in map(title, set(APART) - {"unclear"})


def _unknown(run: Run, key: str, has_id: bool) -> str:
    if not key:
        return "it has no key"
    if has_id:
        return f"it was exported from another run than {run.path}, or the problem's result has changed since"
    return f"{run.path} has no problem with the key {brief(key)}"


def _differs(earlier: store.StoredLabel | None, entry: store.StoredLabel) -> bool:
    return bool(earlier and earlier.label and entry.label and earlier.label != entry.label)


def _label(place: str, cell: str, settled: str | None) -> str | None:
    if not cell or (settled and cell.lower().replace("_", " ") == title(settled)):
        return None
    label = label_named(cell)
    if settled and label != settled:
        raise InputError(
            f"{place}: it is labelled {brief(cell)}, but has no error to attribute: it is {title(settled)}"
        )
    if not settled and label in (None, "correct"):
        fault = "the answer was scored wrong, so it cannot be correct" if label else f"{brief(cell)} is not a label"
        raise InputError(f"{place}: {fault}; {_CHOICES}")
    return None if settled else label


def labelling_page(run: Run, records: Iterable[tuple[Asked, ProblemResult]], sheet: str) -> bytes:
    """Each wrong answer whole, with its images. It does not name the solver, which could sway a labeller."""
    from causalarc.reports.pages import render_page  # matplotlib is slow to import

    items = [
        (item, asked.id, judge_input_of(run, asked, result))
        for item, (asked, result) in enumerate(records, 1)
        if not settled_label(run, asked, result)
    ]
    return render_page("labelling.html", items=items, sheet=sheet, meanings=MEANINGS, written=written, fault=grid_fault)


MOST_IN_A_CELL = 32_000  # UTF-16 units; Excel's limit is 32,767
MOST_BYTES = 256 * 2**20
_CUT = "\n[... cut to fit a cell; the page has all of it ...]\n"
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f]")
_MOST_TITLE_ROWS = 50


def csv_bytes(rows: Iterable[Sequence[str]]) -> bytes:
    """With a byte order mark, without which Excel does not take it for UTF-8."""
    text = StringIO()
    csv.writer(text).writerows(map(_cell, row) for row in rows)
    return text.getvalue().encode("utf-8-sig", "replace")


def _cell(text: str) -> str:
    text = inert_cell(_CONTROL.sub("", text))
    units = text.encode("utf-16-le", "replace")
    if len(units) <= 2 * MOST_IN_A_CELL:
        return text
    half = (MOST_IN_A_CELL - 2 * len(_CUT)) // 2 * 2
    return units[:half].decode("utf-16-le", "ignore") + inert_cell(_CUT + units[-half:].decode("utf-16-le", "ignore"))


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
