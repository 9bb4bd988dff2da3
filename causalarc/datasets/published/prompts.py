"""Reads the CR, PS and LR prompts that were published with the CausalARC paper. Each prompt becomes a task."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import orjson

from causalarc.datasets.cells import first_value, values_of
from causalarc.datasets.documents import by_id
from causalarc.datasets.kaggle import holds_answers
from causalarc.datasets.loader import Entry, Loader
from causalarc.datasets.published.grids import Inspector, intervention
from causalarc.datasets.published.ids import tags_of
from causalarc.datasets.published.logic import logic_of
from causalarc.datasets.tree import File
from causalarc.errors import InputError
from causalarc.tasks.record import FORMAT

_DEMOS = {"L1": "l1", "L3": "l1+l3"}
_KINDS = {"fix": "hard", "colo": "recolour", "flip": "geometric", "function": "soft"}
_NOTES = {
    "cr": "Published CR prompts, sent word for word. Most can be answered without the rule: see the best shortcut. "
    "They show more pairs at l1+l3 than at l1, and a world's prompts share their few pairs.",
    "ps": "Published PS prompts, sent word for word. They come with no test, so a program is graded on the factual "
    "pairs that its world's other prompts in the file show and its own does not. The paper's figures are not "
    "comparable. Most of their counterfactuals belong to another example than the one that they follow.",
    "lr": "Published LR prompts, sent word for word. The operators come from the id, and a reply must name them in "
    "the order in which they apply, which the prompt does not say. Where all prompts have one answer, a constant "
    "reply gets them all: see the best shortcut.",
}


@dataclass
class _Prompt:
    text: str
    train: list[dict[str, Any]]
    question: dict[str, Any] | None

    @property
    def size(self) -> int:
        return sum(1 + len(demo["counterfactuals"]) for demo in self.train)

    def shows(self, pair: dict[str, Any]) -> bool:
        return any(_factual(own) == _factual(pair) for demo in self.train for own in (demo, *demo["counterfactuals"]))


class CausalPromptLoader(Loader):
    format = "causalarc-prompts"
    secondary = True

    def claims(self, file: File) -> bool:
        worlds = values_of(file.peek(), dict)
        if any(key.startswith("Replicate ") for world in worlds for level in values_of(world, dict) for key in level):
            return True
        return any(world.keys() <= _DEMOS.keys() and isinstance(first_value(world), dict) for world in worlds[:1])

    def accompanies(self, file: File) -> bool:
        return holds_answers(file)

    def entries(self, files: Sequence[File]) -> Iterator[Entry]:
        for file in files:
            try:
                for name, levels in _object(by_id(file), file.place).items():
                    yield from self._of_one_world(f"{file.place}, task {name}", name, levels)
            except InputError as error:
                yield Entry(file.place, fault=str(error))

    def _of_one_world(self, world_place: str, name: str, levels: Any) -> Iterator[Entry]:
        prompts: dict[tuple[str, str], _Prompt] = {}
        inspector = Inspector()
        for level, replicates in _object(levels, world_place).items():
            if level not in _DEMOS:
                raise InputError(f"{world_place}: its keys must be L1 and L3")
            for replicate, item in _object(replicates, f"{world_place}, {level}").items():
                try:
                    prompts[level, replicate] = _parsed(item, inspector)
                except InputError as error:
                    yield Entry(world_place, self.format, fault=f"{world_place}, {level}, {replicate}: {error}")
        # The prompts of one world in one file were drawn from one task, so they share its rule.
        pool = {str(demo["input"]): _factual(demo) for prompt in prompts.values() for demo in prompt.train}
        for (level, replicate), prompt in prompts.items():
            place = f"{world_place}, {level}, {replicate}"
            try:
                setting, asked = _asked(name, prompt, pool)
            except InputError as error:
                yield Entry(place, self.format, fault=f"{place}: {error}")
                continue
            notices = inspector.notices(world_place, [])
            if prompt.question and prompt.shows(prompt.question):
                notices += (f"{place}: as published, it shows its own answer among its pairs.",)
            fixed = {"setting": setting, "demos": _DEMOS[level], "text": prompt.text}
            record = {
                "format": FORMAT,
                "id": f"{name}-{setting}{prompt.size}-{level}-{replicate.removeprefix('Replicate ')}",
                "train": prompt.train,
                "test": asked.get("test", []),
                "questions": asked.get("questions", []),
                "tags": tags_of(name) | {"pairs": str(prompt.size), "rule": name, "note": _NOTES[setting]},
                "published": {"prompt": fixed, "logic": asked.get("logic")},
            }
            yield Entry(place, self.format, record, notices=notices)


def _object(value: Any, place: str) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise InputError(f"{place}: it must be a JSON object")
    return dict(sorted(value.items()))


def _factual(demo: dict[str, Any]) -> dict[str, Any]:
    return {"input": demo["input"], "output": demo["output"]}


def _asked(name: str, prompt: _Prompt, pool: dict[str, dict[str, Any]]) -> tuple[str, dict[str, Any]]:
    if prompt.question:
        return "cr", {"questions": [prompt.question]}
    instruction = prompt.text.lstrip().partition("\n")[0].lower()
    if "program" in instruction:
        shown = {str(pair["input"]) for demo in prompt.train for pair in (demo, *demo["counterfactuals"])}
        if unseen := [pair for given, pair in pool.items() if given not in shown]:
            return "ps", {"test": unseen}
        raise InputError("no other prompt of its world has a pair that it does not show, so no program can be graded")
    logic, faults = logic_of(name, ((demo["input"], demo["output"]) for demo in prompt.train))
    if logic is None:
        raise InputError(f"it has {faults[0]}" if faults else "it has no answer, and its id names no logical operators")
    return "lr", {"logic": logic}


def _parsed(item: Any, inspector: Inspector) -> _Prompt:
    """After the instruction, each pair is a caption and then a line with an arrow."""
    text, test = (item.get("prompt"), item.get("test")) if isinstance(item, dict) else (item, None)
    if not isinstance(text, str):
        raise InputError("a prompt is a string, or an object with the keys prompt and test")
    prompt, caption = _Prompt(text, [], None), ""
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        if not line.startswith("[[") or "->" not in line:
            caption = line or caption
            continue
        where, (given, _, output) = f"line {number} of the prompt", line.partition("->")
        if prompt.question or (not prompt.train and caption.startswith("Counterfactual")):
            raise InputError(f"{where}: this pair is out of place")
        pair: dict[str, Any] = {"input": inspector.grid(_list(given, where), where)}
        if output:
            pair["output"] = inspector.grid(_list(output, where), where)
        if not caption.startswith("Counterfactual") and output:
            prompt.train.append(pair | {"counterfactuals": []})
            continue
        pair |= intervention(next((kind for word, kind in _KINDS.items() if word in caption), "unknown"))
        if output:
            prompt.train[-1]["counterfactuals"].append(pair)
            continue
        answer = inspector.pair(test, "test")
        if not caption.startswith("Counterfactual") or answer["input"] != pair["input"]:
            raise InputError(f"{where}: it must be a counterfactual, with the same input as `test`")
        prompt.question = pair | answer | {"rung": "L3", "factual": _factual(prompt.train[-1])}
    if not prompt.train or (test is not None and prompt.question is None):
        raise InputError("the prompt has no question" if prompt.train else "the prompt has no pair of grids")
    return prompt


def _list(text: str, where: str) -> Any:
    try:
        # numpy writes the float 3.0 as "3.".
        return orjson.loads(re.sub(r"(?<=\d)\.(?!\d)", ".0", text))
    except orjson.JSONDecodeError:
        raise InputError(f"{where}: not a list of lists of numbers") from None
