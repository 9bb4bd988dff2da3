"""A page on which a person solves problems. It shows each prompt's own words, and holds no answer."""

import re
from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import replace
from hashlib import sha256
from typing import Any

import orjson

from causalarc.grids.colors import HEX, NAMES
from causalarc.problems.forms import LabelForm
from causalarc.problems.problem import Problem
from causalarc.problems.reading.grids import find_grid
from causalarc.prompts.cases import Case
from causalarc.prompts.wording import Phrasing, Wording
from causalarc.reports.pages import render_page

_WRITTEN_PAIR = re.compile(r"(\[\[[][\d, ]+\]\]) ->(?: (\[\[[][\d, ]+\]\]))?")  # as the published prompts have it


def play_page(cases: Sequence[Case], wording: Wording) -> bytes:
    for case in cases:
        case.require_one_turn()
    for_a_person = copy(wording)
    for_a_person.sources = wording.sources | {"answer.txt": ""}  # it says how to type a grid, and here one is painted
    images: dict[str, int] = {}
    problems = [_entry(case.prompt_id, _drawn(case.problem, for_a_person), images) for case in cases]
    data = {"problems": problems, "images": list(images), "colors": HEX, "names": NAMES}
    # A browser keeps a person's work under this key, so what only lays the page out must stay out of it.
    key = sha256(orjson.dumps(data)).hexdigest()[:16]
    for case, entry in zip(cases, problems, strict=True):
        entry["question"] = _start_of_question(case.problem, entry["blocks"])
    return render_page("play.html", data=data | {"key": key})


def _start_of_question(problem: Problem, blocks: list[dict[str, Any]]) -> int:
    """The first of the blocks that stand beside the answer. Those before it are the instructions and the demos."""
    starts = [
        place for place, block in enumerate(blocks) if block["lines"] and block["lines"][0].startswith("Question")
    ]
    if not starts:  # the wording is not ours, or the heading became a caption
        part = "figures" if problem.query or (problem.subject and problem.pictures) else "lines"
        starts = [place for place, block in enumerate(blocks) if block[part]]
    return max(starts, default=0)


def _drawn(problem: Problem, wording: Wording) -> Problem:
    if isinstance(problem.phrasing, Phrasing) and problem.examples:
        return replace(problem.phrasing, wording=wording, images=True)(problem)
    return problem


def _entry(name: str, problem: Problem, images: dict[str, int]) -> dict[str, Any]:
    entry: dict[str, Any] = {"id": name, "blocks": _blocks(problem, images)}
    if isinstance(problem.form, LabelForm):
        entry["choices"] = {label: problem.form.write(label) for label in problem.form.labels}
    elif problem.query:
        entry |= {"input": problem.query.input, "factual": problem.query.factual and problem.query.factual.output}
    return entry


def _blocks(problem: Problem, images: dict[str, int]) -> list[dict[str, Any]]:
    """A paragraph with its pictures. A line before a picture that ends in a colon is its caption."""
    blocks: list[dict[str, Any]] = [{"lines": [], "figures": []}]
    for piece in _pieces(problem, images):
        block = blocks[-1]
        if isinstance(piece, dict):
            captioned = block["lines"] and block["lines"][-1].endswith(":")
            block["figures"].append(piece | {"caption": block["lines"].pop()[:-1] if captioned else ""})
        elif piece:
            block["lines"].append(piece)
        elif block["lines"] or block["figures"]:
            blocks.append({"lines": [], "figures": []})
    return blocks


def _pieces(problem: Problem, images: dict[str, int]) -> Iterator[str | dict[str, Any]]:
    """The prompt's lines and pictures. An empty line ends a paragraph."""
    pictures = iter(problem.pictures)
    for message in problem.messages:
        content = message["content"]
        parts: list[dict[str, Any]] = [{"text": content}] if isinstance(content, str) else content
        for part in parts:
            if "text" in part:
                for line in part["text"].removeprefix("\n").splitlines():
                    yield from _line(line.rstrip())
            elif (picture := next(pictures)).kind == "grid":
                yield {"grid": picture.content}
            else:
                yield {"image": images.setdefault(part["image_url"]["url"], len(images))}
        yield ""


def _line(line: str) -> list[str | dict[str, Any]]:
    """A fixed prompt cannot be worded again with pictures, so its pairs are drawn from its text."""
    match = _WRITTEN_PAIR.fullmatch(line)
    grids = [find_grid(text) for text in match.groups() if text] if match else []
    if not grids or not all(grids):
        return [line]
    drawn = [
        piece for name, grid in zip(("Input:", "Output:"), grids, strict=False) for piece in (name, {"grid": grid})
    ]
    return [*drawn, ""]
