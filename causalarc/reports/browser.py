"""The data behind the page's browser of problems.

Only an index is read when the page opens. Prompts, replies and images lie in small gzipped packs, each unpacked when
one of its problems is shown. Runs on the same problems share their prompts.
"""

import gzip
import re
from base64 import b64encode
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from hashlib import sha256
from itertools import islice
from typing import Any

import orjson

from causalarc.errors import InputError
from causalarc.evaluators.images import name_in
from causalarc.evaluators.records import Asked, ProblemResult
from causalarc.evaluators.rows import label_text, natural_order, row_of
from causalarc.evaluators.runs import Run
from causalarc.evaluators.summary import MOST_LABELS
from causalarc.problems.pictures import image_urls
from causalarc.problems.reading.grids import find_grid
from causalarc.questions.registry import logged_type
from causalarc.reports.captions import labels

MOST_IMAGE_BYTES = 12_000_000  # of PNG, in one page
_PROBLEMS_A_PACK, _IMAGE_BYTES_A_PACK = 64, 200_000
_LONGEST_LABEL = 40  # a longer finding is a message
_SHOWN = {"messages", "rung", "form", "tags", "input", "intervention", "factual_input", "factual_output"}
_WRITTEN_GRID = re.compile(r"\[\[[][\d,\s]+\]\]")


def browser_packs(runs: Sequence[Run]) -> dict[str, str]:
    """Each pack's text, by the id of the element that holds it."""
    packs: dict[str, str] = {}
    catalogue, images = _Catalogue(), _ImagePacks(runs)
    prompts_of: dict[str, int] = {}  # by digest, the first run that has them
    entries = []
    for number, (name, run) in enumerate(zip(labels(runs), runs, strict=True)):
        owner = prompts_of.setdefault(run.manifest.digest, number)
        if owner == number:
            images.make_room(run)
        problems: list[int] = []
        labelled, records = [], run.records()
        while some := list(islice(records, _PROBLEMS_A_PACK)):
            pack = len(problems) // _PROBLEMS_A_PACK
            problems += [catalogue.place_of(asked) for asked, _ in some]
            labelled += [filter_labels(asked, result) for asked, result in some]
            results = [result.model_dump(exclude={"id", "models"}, exclude_defaults=True) for _, result in some]
            packs[f"results-{number}-{pack}"] = _packed(results)
            if owner == number:
                shown = [_shown(asked) | {"images": images.places(run, asked)} for asked, _ in some]
                packs[f"problems-{number}-{pack}"] = _packed(shown)
        entries.append({"name": name, "prompts": owner, "problems": problems, "labels": _columns(labelled)})
    packs |= {f"images-{place}": _packed(pack) for place, pack in enumerate(images.packs)}
    return packs | {"index": _packed({"packSize": _PROBLEMS_A_PACK, "names": catalogue.names, "runs": entries})}


def filter_labels(asked: Asked, result: ProblemResult) -> dict[str, str | list[str]]:
    """What a reader can filter by: the problem's labels, the verdict, its mistakes, and the scorer's short findings."""
    row = row_of(asked, result)
    deciding = next((attempt.findings for attempt in result.attempts if attempt.verdict == result.verdict), {})
    found = {name: label_text(value) for name, value in deciding.items() if isinstance(value, str | bool)}
    outcome = getattr(row.outcome, "outcome", None)
    ours = {"verdict": result.verdict, "outcome": outcome, "apart": row.apart and "true"}
    short = {name: text for name, text in found.items() if len(text) <= _LONGEST_LABEL}
    mistakes = {"mistake": [kind.replace("_", " ") for kind in result.mistake.kinds]} if result.mistake else {}
    return {**row.labels, **short, **{name: text for name, text in ours.items() if text}, **mistakes}


def _columns(rows: Sequence[dict[str, str | list[str]]]) -> dict[str, Any]:
    """For each label with few enough values to choose from: those values, and which of them each problem has.

    A problem that has several has a list of them.
    """
    columns = {}
    for name in dict.fromkeys(["verdict", *(name for row in rows for name in row)]):
        held = [[own] if isinstance(own := row.get(name, []), str) else own for row in rows]
        values = sorted({value for own in held for value in own}, key=natural_order)
        if len(values) <= MOST_LABELS:
            code = {value: code for code, value in enumerate(values)}
            codes = [[code[value] for value in own] or [-1] for own in held]
            columns[name] = {"values": values, "codes": [own if own[1:] else own[0] for own in codes]}
    return columns


class _Catalogue:
    """The problems of all runs, each once. An id is not enough: two files may give it to different questions."""

    def __init__(self) -> None:
        self.names: list[str] = []
        self._places: dict[bytes, int] = {}
        self._uses: Counter[str] = Counter()

    def place_of(self, asked: Asked) -> int:
        answer = asked.answer if logged_type(asked.setting).runs_programs else asked.expected
        question = sha256(orjson.dumps([asked.id, asked.input, asked.factual_output, answer])).digest()
        if question not in self._places:
            self._places[question] = len(self.names)
            self._uses[asked.id] += 1
            self.names.append(asked.id if self._uses[asked.id] == 1 else f"{asked.id} ({self._uses[asked.id]})")
        return self._places[question]


def _shown(asked: Asked) -> dict[str, Any]:
    """What a program is graded on is large, and its result holds the one pair that matters."""
    answers = set() if logged_type(asked.setting).runs_programs else {"expected", "answer"}
    shown = asked.model_dump(include=_SHOWN | answers, exclude_none=True)
    return shown | _read_from_prompt(asked) if asked.input and asked.rung != "L1" and not asked.intervention else shown


def _read_from_prompt(asked: Asked) -> dict[str, Any]:
    """Runs of release 0.1.0 hold the intervention and the factual input only in the prompt, so its wording is read."""
    content = asked.messages[-1]["content"]
    text = content if isinstance(content, str) else "".join(part.get("text", "") for part in content)
    _, heading, question = text.rpartition("\nQuestion, a new case")
    sentences = re.findall(r"^Intervention: (.*)\nInput:", question, re.MULTILINE)
    if not heading or len(sentences) != 1:
        return {}
    grids = [find_grid(written) for written in _WRITTEN_GRID.findall(question)]
    is_whole = grids[1:3] == [asked.factual_output, asked.input]
    return {"intervention": sentences[0], "factual_input": grids[0] if is_whole else None}


class _ImagePacks:
    """The images of the prompts: each once, and only so many that the page stays easy to open."""

    def __init__(self, runs: Sequence[Run]) -> None:
        sets = len({run.manifest.digest for run in runs if run.images.path.exists()})
        self.packs: list[dict[str, str]] = []
        self._places: dict[str, int] = {}
        self._share, self._room, self._in_pack = MOST_IMAGE_BYTES // max(1, sets), 0, _IMAGE_BYTES_A_PACK

    def make_room(self, run: Run) -> None:
        """Each set of problems has an equal share of the room, and what those before it left."""
        self._room += self._share * run.images.path.exists()

    def places(self, run: Run, asked: Asked) -> dict[str, int]:
        """The pack of each of a problem's images that is in the page."""
        names = list(_image_names(asked))
        for name in names:
            if name not in self._places and self._room > 0:
                with suppress(InputError):  # the scores are worth showing without it
                    self._add(name, run.images.png(name))
        return {name: self._places[name] for name in names if name in self._places}

    def _add(self, name: str, png: bytes) -> None:
        if len(png) > self._room:
            self._room = 0
            return
        self._room -= len(png)
        if self._in_pack >= _IMAGE_BYTES_A_PACK:
            self.packs.append({})
            self._in_pack = 0
        self.packs[-1][name], self._places[name] = b64encode(png).decode(), len(self.packs) - 1
        self._in_pack += len(png)


def _image_names(asked: Asked) -> Iterator[str]:
    return filter(None, map(name_in, image_urls(asked.messages)))


def _packed(value: object) -> str:
    return b64encode(gzip.compress(orjson.dumps(value), compresslevel=4, mtime=0)).decode()
