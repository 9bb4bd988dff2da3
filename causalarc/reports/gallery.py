"""A Markdown gallery of worlds: each one's picture, rule, graph and interventions."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from inspect import getdoc
from itertools import groupby
from typing import Any

from causalarc.reports.task_figure import figure_of
from causalarc.reports.task_picture import task_picture
from causalarc.scms.model import SCM
from causalarc.tasks.record import Intervened, Task
from causalarc.tasks.rerun import world_of

_HEAD = """# Gallery

Made by `causalarc gallery`. Each picture shows the last demo of one task with its counterfactual, and the world's
causal graph. Interventions marked * are in the paper's mix; each comes with one example of its description.
"""


def gallery_files(samples: Sequence[Sequence[Task]]) -> Iterator[tuple[str, bytes]]:
    """Each file's name and content, from some tasks of each world."""
    worlds = sorted(((world_of(tasks[0]), tasks) for tasks in samples), key=lambda entry: _section(entry[0]))
    text = [_HEAD]
    for (_, heading), entries in groupby(worlds, key=lambda entry: _section(entry[0])):
        text.append(f"## {heading}\n")
        for world, tasks in entries:
            text.append(_entry(world, tasks))
            yield f"{world.name}.png", _picture(world, tasks[0])
    yield "README.md", "\n".join(text).encode()


def _section(world: SCM) -> tuple[bool, str]:
    return world.separating, "Certified worlds" if world.separating else world.theme.capitalize()


def _picture(world: SCM, task: Task) -> bytes:
    figure = figure_of(task.model_copy(update={"train": task.train[-1:], "interventional": []}))
    sections, graphs = list(figure.sections.items()), list(figure.graphs.items())
    return task_picture(replace(figure, title=world.name, sections=dict(sections[:1]), graphs=dict(graphs[:1])), ".png")


def _entry(world: SCM, tasks: Sequence[Task]) -> str:
    pairs = [pair for task in tasks for _, pair in task.pairs() if isinstance(pair, Intervened)]
    examples = {pair.kind: pair.do.description for pair in reversed(pairs)}
    specs = world.Options.model_json_schema()["properties"]
    facts = [
        *([f"Paper id: `{world.paper_id}`"] if world.paper_id else []),
        f"Fixed per task: {', '.join(f'`{name}`' for name in world.structure.named('rule')) or 'nothing'}",
        *(_option(name, specs[name]) for name in ("size", "difficulty", "level", "equations") if name in specs),
    ]
    rows = [
        f"| {kind}{' *' * bool(offer.paper)} | {examples.get(kind, '')} |"
        for kind, offer in world.structure.offers.items()
    ]
    parts = [
        f"### {world.name}",
        getdoc(type(world)) or "",
        f'<img src="{world.name}.png" alt="{world.name}" width="560">',
        "\n".join(f"- {fact}" for fact in facts),
        "\n".join(["| intervention | example |", "|---|---|", *rows]),
    ]
    return "\n\n".join(parts) + "\n"


def _option(name: str, spec: dict[str, Any]) -> str:
    span = f", {spec['minimum']} to {spec['maximum']}" if spec["type"] == "integer" and "maximum" in spec else ""
    return f"`{name}`{span}, default {spec['default']}: {spec.get('description')}"
