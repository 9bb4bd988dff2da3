"""Reads the tasks and prompts that were published with the CausalARC paper. Their `scm` string is never looked at."""

import operator
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import orjson

from causalarc.datasets.documents import by_id, first_value, items, round_whole_numbers, values_of
from causalarc.datasets.kaggle import holds_answers
from causalarc.datasets.loader import Entry, Loader
from causalarc.datasets.records import NOT_A_TASK
from causalarc.datasets.tree import File
from causalarc.errors import InputError
from causalarc.grids.checks import MAX_SIDE, PUBLISHED_LIMITS, Array, Grid, grid_fault
from causalarc.scms.model import SCM
from causalarc.scms.registry import built_in
from causalarc.tasks.record import FORMAT

# The published labels are free text that can be wrong, or give the rule away, so prompts get these instead.
_DESCRIPTIONS = {
    "hard": "Some cells were set to a fixed colour.",
    "recolour": "One colour was changed to another.",
    "geometric": "The input was mirrored or turned.",
    "soft": "The way in which part of the input is made was changed.",
    "unknown": "Some part of the process was changed.",
}
_LIMITS_NOTE = (
    "Grids are as published, even with values above 9 or a side over 30, and an attempt equal to its answer is right."
)

MAX_FILE = 512 * 2**20  # the published logical file has 337 MB, most of it adjacency matrices

_LISTS = ("cf_types", "cf_inputs", "cf_outputs")
_OWN_KEYS = {"scm", "latex", "parent_to_children_dict", "directed_adjacency_matrix"}
_TASK_NOTE = (
    "Published CausalARC tasks: some of their counterfactuals are known to be wrong, or to redraw the noise, so they "
    f"are shown as demonstrations and never asked. {_LIMITS_NOTE}"
)

_DEMOS = {"L1": "l1", "L3": "l1+l3"}
_KIND_BY_CAPTION = {"fix": "hard", "colo": "recolour", "flip": "geometric", "function": "soft"}
_PROMPT_NOTES = {
    "cr": "Published CR prompts, sent word for word. Most can be answered without the rule: see the best shortcut. "
    "They show more pairs at l1+l3 than at l1, and a world's prompts share their few pairs.",
    "ps": "Published PS prompts, sent word for word. They come with no test, so a program is graded on the factual "
    "pairs that its world's other prompts in the file show and its own does not. The paper's figures are not "
    "comparable. Most of their counterfactuals belong to another example than the one that they follow.",
    "lr": "Published LR prompts, sent word for word. The operators come from the id, and a reply must name them in "
    "the order in which they apply, which the prompt does not say. Where all prompts have one answer, a constant "
    "reply gets them all: see the best shortcut.",
}

_ID = re.compile(r"SCM([0-9a-z]{4})(.*)")
_AXES = {"axis0": "row", "axis1": "column"}

_GATES = {"and": operator.and_, "or": operator.or_, "xor": operator.xor}


def intervention(kind: str) -> dict[str, Any]:
    """No variable is named in the data, so there are no changes to record."""
    return {"do": {"description": _DESCRIPTIONS[kind]}, "kind": kind}


class _Inspector:
    """Checks one task's grids, and counts the faults that are tolerated."""

    def __init__(self) -> None:
        self._faults: Counter[str] = Counter()

    def grid(self, value: Any, where: str) -> Grid:
        if grid_fault(value) and round_whole_numbers(value):
            self._faults["floats"] += 1
        if grid_fault(value):
            if fault := grid_fault(value, PUBLISHED_LIMITS):
                raise InputError(f"{where}: {fault}")
            self._faults["values above 9"] += max(map(max, value)) > 9
            self._faults[f"a side over {MAX_SIDE}"] += max(len(value), len(value[0])) > MAX_SIDE
        grid: Grid = value
        return grid

    def pair(self, value: Any, where: str) -> dict[str, Any]:
        if not isinstance(value, dict) or not {"input", "output"} <= value.keys():
            raise InputError(f"{where}: a pair is an object with the keys input and output")
        return {side: self.grid(value[side], f"{where}.{side}") for side in ("input", "output")}

    def notices(self, place: str, others: list[str]) -> tuple[str, ...]:
        faults = [f"{n} grid{'s' * (n > 1)} with {fault}" for fault, n in (+self._faults).items()] + others
        return (f"{place}: as published, it has {'; '.join(faults)}.",) if faults else ()


class CausalTaskLoader(Loader):
    format = "causalarc-published"

    def claims(self, file: File) -> bool:
        value = file.peek()
        # The first may be cut off before its pairs.
        tasks = (task for task in values_of(value, dict) if "train" in task or task is first_value(value))
        return any(map(_is_published, tasks))

    def accompanies(self, file: File) -> bool:
        return holds_answers(file)

    def entries(self, files: Sequence[File]) -> Iterator[Entry]:
        for file in files:
            try:
                tasks = by_id(file, MAX_FILE)
            except InputError as error:
                yield Entry(file.place, fault=str(error))
                continue
            for name, task in sorted(tasks.items()):
                place = f"{file.place}, task {name}"
                try:
                    yield self._entry(place, name, task)
                except InputError as error:
                    yield Entry(place, self.format, fault=f"{place}: {error}")

    def _entry(self, place: str, name: str, task: Any) -> Entry:
        if not isinstance(task, dict) or not all(isinstance(task.get(key), list) for key in ("train", "test")):
            raise InputError(NOT_A_TASK)
        inspector = _Inspector()
        train = [_demo(inspector, demo, f"train[{k}]") for k, demo in enumerate(task["train"])]
        test = [inspector.pair(pair, f"test[{k}]") for k, pair in enumerate(task["test"])]
        logic, faults = logic_of(name, ((pair["input"], pair["output"]) for pair in train + test))
        graph, more = graph_of(task)
        record = {
            "format": FORMAT,
            "id": name,
            "train": train,
            "test": test,
            "tags": tags_of(name) | {"note": _TASK_NOTE},
            "published": {key: value for key, value in {"graph": graph, "logic": logic}.items() if value},
        }
        return Entry(place, self.format, record, notices=inspector.notices(place, faults + more))


def _is_published(task: dict[str, Any]) -> bool:
    demos = items(task.get("train"), dict)
    return not _OWN_KEYS.isdisjoint(task) or any(not demo.keys().isdisjoint(_LISTS) for demo in demos)


def _demo(inspector: _Inspector, demo: Any, where: str) -> dict[str, Any]:
    pair = inspector.pair(demo, where)
    lists = [demo.get(key, []) for key in _LISTS]
    if not all(isinstance(each, list) for each in lists) or len(set(map(len, lists))) > 1:
        raise InputError(f"{where}: cf_types, cf_inputs and cf_outputs must be lists of one length")
    pair["counterfactuals"] = [
        {
            "input": inspector.grid(given, f"{where}.cf_inputs[{k}]"),
            "output": inspector.grid(output, f"{where}.cf_outputs[{k}]"),
            "label": label,
            **intervention(_kind(str(label))),
        }
        for k, (label, given, output) in enumerate(zip(*lists, strict=True))
    ]
    return pair


def _kind(label: str) -> str:
    if label.startswith("do_hard"):
        return "hard"
    if not label.startswith("do_soft"):
        return "unknown"
    if any(word in label for word in ("flipud", "fliplr", "rot90")):
        return "geometric"
    return "soft" if "(fun)" in label else "recolour"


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
        inspector = _Inspector()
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
                "tags": tags_of(name) | {"pairs": str(prompt.size), "rule": name, "note": _PROMPT_NOTES[setting]},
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


def _parsed(item: Any, inspector: _Inspector) -> _Prompt:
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
        pair |= intervention(next((kind for word, kind in _KIND_BY_CAPTION.items() if word in caption), "unknown"))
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


def paper_world(task_id: str) -> type[SCM] | None:
    """Our world with the same rule."""
    match = _ID.fullmatch(task_id)
    return next((world for world in built_in().values() if world.paper_id == match[1]), None) if match else None


def theme_of(task_id: str) -> str | None:
    world = paper_world(task_id)
    return world.theme if world else None


def tags_of(task_id: str) -> dict[str, str]:
    world = paper_world(task_id)
    return {"world": world.name, "theme": world.theme} if world else {}


def logical_rule(task_id: str) -> dict[str, Any] | None:
    """The operators that an id such as SCMu3am!and!xor!axis0!4x4 names, in our world's terms."""
    match = _ID.fullmatch(task_id)
    words = re.findall("xor|and|or|axis[01]", match[2]) if match else []
    axes, operators = [_AXES[word] for word in words if word in _AXES], [word for word in words if word not in _AXES]
    match match and match[1], operators, axes:
        case "dky5", [operator], []:
            return {"operator": operator}
        case "u3am", [_, _], [axis]:
            return {"operators": operators, "axis": axis}
        case "tcbq", [first, second], []:
            return {"first": first, "second": second}
    return None


def logic_of(task_id: str, pairs: Iterable[tuple[Grid, Grid]]) -> tuple[dict[str, Any] | None, list[str]]:
    """The functions that `lr` asks for, and any fault. Only the id states them."""
    world, rule = paper_world(task_id), logical_rule(task_id)
    if world is None or rule is None:
        return None, []
    if not all(_obeys(rule, np.array(given) != 0, np.array(output) != 0) for given, output in pairs):
        return None, ["pairs that break the operators in its id, so lr is not asked"]
    return world.logic(rule), []


def _obeys(rule: dict[str, Any], given: Array, output: Array) -> bool:
    count = 3 if "second" in rule else 2
    if given.shape != (count * len(output), output.shape[1]):
        return False
    panels = np.split(given, count)
    if "axis" in rule:
        odd = np.indices(output.shape)[int(rule["axis"] == "column")] % 2
        result = np.choose(odd, [_GATES[name](*panels) for name in rule["operators"]])
    elif count == 3:
        result = _GATES[rule["second"]](_GATES[rule["first"]](*panels[:2]), panels[2])
    else:
        result = _GATES[rule["operator"]](*panels)
    return bool((result == output).all())


def graph_of(task: dict[str, Any]) -> tuple[dict[str, list[str]] | None, list[str]]:
    """Each input cell's children, and any fault. The matrix says the same again, so it is only compared."""
    graph, matrix = task.get("parent_to_children_dict"), task.get("directed_adjacency_matrix")
    if graph is None:
        return None, []
    if not isinstance(graph, dict) or not all(
        isinstance(children, list) and all(isinstance(child, str) for child in children) for children in graph.values()
    ):
        raise InputError("parent_to_children_dict: it must map each cell's name to a list of names")
    if matrix is None or _is_matrix_of(graph, matrix):
        return graph, []
    return graph, ["an adjacency matrix that differs from its graph"]


def _is_matrix_of(graph: dict[str, list[str]], matrix: Any) -> bool:
    nodes = sorted({*graph, *(child for children in graph.values() for child in children)})
    if not isinstance(matrix, list) or len(matrix) != len(nodes):
        return False
    position = {node: index for index, node in enumerate(nodes)}
    for node, row in zip(nodes, matrix, strict=True):
        wanted = [0] * len(nodes)
        for child in graph.get(node, ()):
            wanted[position[child]] = 1
        if row != wanted:
            return False
    return True
