"""Reads the static tasks that were published with the CausalARC paper. Their `scm` string is never looked at."""

from collections.abc import Iterator, Sequence
from typing import Any

from causalarc.datasets.cells import first_value, items, values_of
from causalarc.datasets.documents import by_id
from causalarc.datasets.kaggle import holds_answers
from causalarc.datasets.loader import Entry, Loader
from causalarc.datasets.published.grids import LIMITS_NOTE, Inspector, intervention
from causalarc.datasets.published.ids import tags_of
from causalarc.datasets.published.logic import graph_of, logic_of
from causalarc.datasets.records import NOT_A_TASK
from causalarc.datasets.tree import File
from causalarc.errors import InputError
from causalarc.tasks.record import FORMAT

MAX_FILE = 512 * 2**20  # the published logical file has 337 MB, most of it adjacency matrices

_LISTS = ("cf_types", "cf_inputs", "cf_outputs")
_OWN_KEYS = {"scm", "latex", "parent_to_children_dict", "directed_adjacency_matrix"}
_NOTE = (
    "Published CausalARC tasks: some of their counterfactuals are known to be wrong, or to redraw the noise, so they "
    f"are shown as demonstrations and never asked. {LIMITS_NOTE}"
)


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
        inspector = Inspector()
        train = [_demo(inspector, demo, f"train[{k}]") for k, demo in enumerate(task["train"])]
        test = [inspector.pair(pair, f"test[{k}]") for k, pair in enumerate(task["test"])]
        logic, faults = logic_of(name, ((pair["input"], pair["output"]) for pair in train + test))
        graph, more = graph_of(task)
        record = {
            "format": FORMAT,
            "id": name,
            "train": train,
            "test": test,
            "tags": tags_of(name) | {"note": _NOTE},
            "published": {key: value for key, value in {"graph": graph, "logic": logic}.items() if value},
        }
        return Entry(place, self.format, record, notices=inspector.notices(place, faults + more))


def _is_published(task: dict[str, Any]) -> bool:
    demos = items(task.get("train"), dict)
    return not _OWN_KEYS.isdisjoint(task) or any(not demo.keys().isdisjoint(_LISTS) for demo in demos)


def _demo(inspector: Inspector, demo: Any, where: str) -> dict[str, Any]:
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
