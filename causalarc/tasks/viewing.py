"""A task's record in another view, and the way back from a variant to its original."""

import re
from collections.abc import Mapping
from typing import Any

from causalarc.errors import InputError
from causalarc.grids.checks import Grid
from causalarc.grids.colors import GREY
from causalarc.grids.views import UPRIGHT, Shape, View
from causalarc.scms.glossary import Glossary
from causalarc.scms.interventions import Described
from causalarc.scms.model import SCM
from causalarc.scms.phrases import SIDES, Voice
from causalarc.tasks.record import Task

_SIDE = re.compile(rf"(?<!\\)\b({'|'.join(SIDES)})\b")
_CELL = re.compile(r"([xy])_(-?\d+)_(-?\d+)")


def view_of(task: Task) -> View:
    return task.view.seen if task.view else UPRIGHT


def shape_of(grid: Grid) -> Shape:
    return len(grid), len(grid[0])


def fixed_colors(task: Task, world: SCM | None) -> tuple[int, ...]:
    """Black is the background, and the prompts of certified tasks say what grey is."""
    certified = any(pair.certificate for pair in (*task.test, *task.questions))
    return tuple(sorted({0, *(world.fixed_colors if world else ()), *([GREY] if certified else [])}))


def renamed(text: str, view: View) -> str:
    """A panel is named after its side, in a list of parents and in a formula."""
    return _SIDE.sub(lambda found: Voice(view).side(found[1]), text)


def logic_in(logic: Any, glossary: Glossary, old: View, new: View) -> Any:
    """The panels keep their order, so every truth table stays as it is."""
    if old == new:
        return logic
    step = old.inverse.then(new)
    try:
        functions = [
            function
            | {key: renamed(function[key], step) for key in ("formula", "latex") if key in function}
            | {"cells": glossary.reworded(function["cells"], old, new)}
            for function in logic["functions"]
        ]
        return logic | {"parents": [renamed(name, step) for name in logic["parents"]], "functions": functions}
    except (KeyError, TypeError, AttributeError):
        raise InputError("its logic has no parents and functions that could be turned; run validate") from None


def record_in(view: View, task: Task, glossary: Glossary) -> dict[str, Any]:
    """The record with every grid, and every word about one, in `view`. Its own key `view` is for the caller to set.

    The rule and the changes of interventions speak of the world's variables, and stay in the world's frame.
    """
    old, record = view_of(task), task.record()
    step = old.inverse.then(view)
    if step == UPRIGHT:
        return record

    def turn(pair: dict[str, Any]) -> None:
        if "do" in pair:
            do = glossary.retold(Described.model_validate(pair["do"]), shape_of(pair["input"]), old, view)
            pair["do"]["description"] = do.description
        pair.update(input=step.grid(pair["input"]), output=step.grid(pair["output"]))
        for other in (*pair.get("counterfactuals", ()), *filter(None, [pair.get("factual")])):
            turn(other)

    for group in ("train", "interventional", "test", "questions"):
        for pair in record.get(group, ()):
            turn(pair)
    if task.unanswered:
        record["unanswered"] = list(map(step.grid, task.unanswered))
    for part in filter(None, map(record.get, ("world", "published"))):
        if part.get("logic"):
            part["logic"] = logic_in(part["logic"], glossary, old, view)
        if part.get("ground_rules"):
            part["ground_rules"] = glossary.reworded(part["ground_rules"], old, view)
        if part.get("graph"):
            first = task.train[task.view.order.index(0) if task.view else 0]
            part["graph"] = _graph_in(step, part["graph"], {"x": shape_of(first.input), "y": shape_of(first.output)})
    return record


def _graph_in(view: View, graph: Mapping[str, list[str]], shapes: Mapping[str, Shape]) -> dict[str, list[str]]:
    def moved(name: str) -> str:
        found = _CELL.fullmatch(name)
        return (
            "{}_{}_{}".format(found[1], *view.cell(int(found[2]), int(found[3]), shapes[found[1]])) if found else name
        )

    return {moved(parent): list(map(moved, children)) for parent, children in graph.items()}


def cluster_of(original_id: str) -> str:
    """The tag `rule` of variants, unless the original has one. Statistics then count them as one cluster."""
    return f"variants of {original_id}"


def restored(task: Task, world: SCM | None) -> Task:
    """The task that a variant was made from, exactly."""
    if task.view is None:
        return task
    if len(task.view.order) != len(task.train):
        raise InputError(f"view.order: it has {len(task.view.order)} places for {len(task.train)} demos")
    record = record_in(UPRIGHT, task, Glossary.of(world))
    del record["view"]
    record["id"] = task.view.of
    record["train"] = [record["train"][task.view.order.index(place)] for place in range(len(task.train))]
    if task.view.release and task.origin:
        record["origin"]["release"] = task.view.release
    if task.tags.get("rule") == cluster_of(task.view.of):
        del record["tags"]["rule"]
        if not record["tags"]:
            del record["tags"]
    return Task.model_validate(record)
