"""Tasks whose test pairs have no outputs, as in the test splits of Kaggle's competitions."""

from dataclasses import replace

from causalarc.datasets.loader import Entry


def lacks_outputs(entry: Entry) -> bool:
    """Whether its record has test inputs, and no output for any of them."""
    tests = entry.record.get("test") if entry.record else None
    if not isinstance(tests, list) or not tests:
        return False
    return all(isinstance(pair, dict) and "input" in pair and "output" not in pair for pair in tests)


def unanswered(entry: Entry, cause: str) -> Entry:
    record = entry.record | {"test": [], "unanswered": [pair["input"] for pair in entry.record["test"]]}
    notice = f"{cause}, so its tasks can be run and exported, but not scored."
    return replace(entry, record=record, notices=(*entry.notices, notice))


def left_out(place: str) -> Entry:
    """A run cannot mix tasks with and without answers, and such a split is a stand-in that repeats another's tasks."""
    return Entry(place, notices=(f"{place}: it has no solutions; it is read only when named.",))
