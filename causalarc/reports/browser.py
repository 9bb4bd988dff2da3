"""The data behind the page's browser of problems.

Only an index is read when the page opens. Prompts and replies lie in small gzipped packs, each unpacked when one of
its problems is shown, and runs on the same problems share their prompts. Images lie in packs of their own.
"""

import gzip
from base64 import b64encode
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

import orjson

from causalarc.evaluators.records import Asked, Result
from causalarc.evaluators.runs import Run
from causalarc.evaluators.summary import MOST_LABELS, natural_order
from causalarc.reports.browser_images import ImagePacks
from causalarc.reports.captions import labels

PACK = 64  # problems


def browser_packs(runs: Sequence[Run]) -> dict[str, str]:
    """Each pack's text, by the id of the element that holds it."""
    packs: dict[str, str] = {}
    sets: dict[str, int] = {}
    images = ImagePacks(runs)
    index: dict[str, Any] = {"pack": PACK, "sets": [], "runs": []}
    for number, (label, run) in enumerate(zip(labels(runs), runs, strict=True)):
        new = run.manifest.digest not in sets
        shared = sets.setdefault(run.manifest.digest, len(sets))
        if new:
            images.begin_set(run)
            index["sets"].append({"ids": [mark.id for mark in run.marks], "facets": _facets(run)})
        index["runs"].append({"label": label, "set": shared, "verdicts": [mark.verdict for mark in run.marks]})
        if run.summary["programs"]:
            index["runs"][-1]["outcomes"] = [mark.program and mark.program.outcome for mark in run.marks]
        for place, some in enumerate(_in_packs(run)):
            results = [result.model_dump(exclude={"id", "models"}, exclude_defaults=True) for _, result in some]
            packs[f"results-{number}-{place}"] = _packed(results)
            if new:
                problems = [_shown(asked) | {"images": images.places(run, asked)} for asked, _ in some]
                packs[f"problems-{shared}-{place}"] = _packed(problems)
    packs |= {f"images-{place}": _packed(pack) for place, pack in enumerate(images.packs)}
    return packs | {"index": _packed(index)}


def _shown(asked: Asked) -> dict[str, Any]:
    """What a program is graded on is large, and its result holds the one pair that matters."""
    answers = set() if asked.form == "program" else {"expected", "answer"}
    return asked.model_dump(include={"messages", "setting", "form", "input", "factual_output", "tags", *answers})


def _in_packs(run: Run) -> Iterator[list[tuple[Asked, Result]]]:
    records = run.records()
    while some := list(islice(records, PACK)):
        yield some


def _facets(run: Run) -> dict[str, Any]:
    """For each tag that can filter, its values and which of them each problem has."""
    rows = [{**mark.labels, **({"apart": "true"} if mark.apart else {})} for mark in run.marks]
    facets = {}
    for name in dict.fromkeys(name for row in rows for name in row):
        each = [row.get(name) for row in rows]
        values = sorted({value for value in each if value is not None}, key=natural_order)
        if len(set(each)) > 1 and len(values) <= MOST_LABELS:
            codes: dict[str | None, int] = {value: code for code, value in enumerate(values)}
            facets[name] = {"values": values, "codes": [codes.get(value, -1) for value in each]}
    return facets


def _packed(value: object) -> str:
    return b64encode(gzip.compress(orjson.dumps(value), compresslevel=4, mtime=0)).decode()
