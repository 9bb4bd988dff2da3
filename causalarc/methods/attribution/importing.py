"""A sample as rows to label, and those rows read back."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from causalarc.errors import InputError, brief
from causalarc.evaluators.folder import held
from causalarc.evaluators.records import Asked, Result
from causalarc.evaluators.runs import Run
from causalarc.methods.attribution import store
from causalarc.methods.attribution.dossier import dossier_of, written
from causalarc.methods.attribution.spreadsheets import read_rows
from causalarc.methods.attribution.steps import APART, STEPS, label_named, title
from causalarc.methods.attribution.traces import settled_label

COLUMNS = ("item", "label", "note", "id", "key", "right answer", "answer given", "trace", "prompt")
_CHOICES = f"write one of {', '.join(map(title, STEPS))}, or unclear"


def sample_rows(run: Run, records: Iterable[tuple[Asked, Result]]) -> Iterator[Sequence[str]]:
    """A problem with no error to attribute has its label already. No other labelling is shown, so none can sway."""
    yield COLUMNS
    for item, (asked, result) in enumerate(records, 1):
        settled, shown = settled_label(run, asked, result), [""] * 4
        if not settled:
            case = dossier_of(run, asked, result)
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
        read: dict[str, store.Entry] = {}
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
            entry = store.Entry.model_validate({"id": name, "key": key, "label": label, "note": row["note"]})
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


def _differs(earlier: store.Entry | None, entry: store.Entry) -> bool:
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
