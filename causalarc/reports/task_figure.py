"""What a picture of a task holds, whichever medium draws it."""

from dataclasses import dataclass, field
from io import BytesIO
from typing import TYPE_CHECKING, Any

from PIL import Image

from causalarc.errors import InputError, printable
from causalarc.grids.checks import Grid
from causalarc.grids.views import UPRIGHT
from causalarc.problems.pictures import data_url
from causalarc.problems.subjects import Scene, Thing
from causalarc.scms.model import SCM
from causalarc.tasks.labelled import AnyTask, LabelQuestion, LabelTask
from causalarc.tasks.pictures import pictures_of
from causalarc.tasks.record import CounterfactualQuestion, Intervened, Pair, Task
from causalarc.tasks.rerun import world_of


@dataclass(frozen=True)
class Card:
    rung: str
    title: str
    label: str
    png: bytes = field(repr=False)
    things: tuple[Thing, ...] = ()

    @property
    def url(self) -> str:
        return data_url(self.png)

    def image(self) -> Image.Image:
        return Image.open(BytesIO(self.png)).convert("RGB")


def cards_of(task: LabelTask) -> dict[str, list[Card]]:
    sections: dict[str, list[Card]] = {}
    for number, ((_, item), picture) in enumerate(zip(task.items(), pictures_of(task), strict=True), 1):
        heading, rung, title = f"The {item.label} set", "L1", f"drawing {number}"
        if isinstance(item, LabelQuestion):
            heading, rung, title = "Questions, with their answers", item.rung, item.type or "question"
        elif task.kind == "acre":
            heading, title = "Trials", f"trial {number}"
        things = picture.content.things if isinstance(picture.content, Scene) else ()
        sections.setdefault(heading, []).append(Card(rung, title, item.label, picture.png, things))
    return sections


def about(task: LabelTask) -> str:
    tags = [f"{name.replace('_', ' ')} = {value}" for name, value in task.tags.items() if name not in ("rule", "note")]
    return "; ".join([*tags, "the dataset's own images" if task.has_images else "the pictures are drawn, not its own"])


if TYPE_CHECKING:
    import networkx as nx

UNKNOWN = -1  # the one cell of an output that is not known
_MOST_NODES = 150


@dataclass(frozen=True)
class FigurePanel:
    rung: str
    title: str
    caption: str
    input: Grid
    output: Grid


@dataclass(frozen=True)
class ShownEquation:
    text: str
    latex: str


@dataclass(frozen=True)
class TaskFigure:
    title: str
    subtitle: str
    sections: dict[str, list[list[FigurePanel]]]  # rows of panels that belong side by side
    graphs: "dict[str, nx.DiGraph[str]]"
    equations: list[ShownEquation] = field(default_factory=list)
    cards: dict[str, list[Card]] = field(default_factory=dict)  # a label task has these in place of sections


def figure_of(task: AnyTask) -> TaskFigure:
    if isinstance(task, LabelTask):
        return TaskFigure(printable(task.id), printable(about(task)), {}, {}, cards=cards_of(task))
    demos = [
        [_panel("L1", f"demo {k}", demo), *(_panel("L3", f"demo {k}, counterfactual", c) for c in demo.counterfactuals)]
        for k, demo in enumerate(task.train, 1)
    ]
    if all(len(row) == 1 for row in demos):
        demos = _in_twos([row[0] for row in demos])
    fresh = _in_twos([_panel("L2", "a fresh unit", pair) for pair in task.interventional])
    alone = [_panel("L1", "question", pair) for pair in task.test]
    alone += [_panel("L2", "question", question) for question in task.questions if question.rung == "L2"]
    counterfactuals = [question for question in task.questions if isinstance(question, CounterfactualQuestion)]
    paired = [[_panel("L1", "the factual pair", q.factual), _panel("L3", "question", q)] for q in counterfactuals]
    sections = {"Demonstrations": demos + fresh, "Questions, with their answers": _in_twos(alone) + paired}
    unanswered = [FigurePanel("L1", "question", "", given, [[UNKNOWN]]) for given in task.unanswered]
    sections["Questions, whose answers are not known"] = _in_twos(unanswered)
    sections = {heading: rows for heading, rows in sections.items() if rows}
    if task.world is None:
        subtitle = "; ".join(task.tags[name] for name in ("theme", "world", "concept") if name in task.tags)
        formulas = [ShownEquation(*formula) for formula in formulas_of(task)]
        return TaskFigure(printable(task.id), printable(subtitle), sections, graphs_of(task), formulas)

    subtitle = "; ".join([task.world.theme, *(f"{name} = {value}" for name, value in task.world.rule.items())])
    if task.view and task.view.seen != UPRIGHT:
        subtitle += (
            f". A variant of {task.view.of}: its grids were {task.view.seen.words()}. "
            "The rule and the graph are those of the original"
        )
    equations: list[ShownEquation] = []
    try:
        world = world_of(task)
        equations = _equations(world)
        if (variables := len(world.structure.variables)) > _MOST_NODES:
            raise InputError(f"its {variables} variables are too many to read")
        graphs = {"Causal graph": world.graph}
        if counterfactuals:
            graphs["Under the L3 question's intervention"] = world.do(counterfactuals[0].do).graph
    except InputError as error:
        graphs, subtitle = {}, f"{subtitle}. No graph: {error}"
    return TaskFigure(printable(task.id), printable(subtitle), sections, graphs, equations)


def _equations(world: SCM) -> list[ShownEquation]:
    """The functions from input to output cells, or in a world that states none, each symbolic mechanism."""
    if logic := world.logic(world.rule):
        return [
            ShownEquation(printable(f"output = {f['formula']}, for {f['cells']}"), f.get("latex", ""))
            for f in logic["functions"]
        ]
    return [ShownEquation(f"{name} = {formula}", _latex(formula)) for name, formula in world.cell_formulas().items()]


def _latex(formula: object) -> str:
    from sympy import latex  # slow to import, and most worlds have no formula

    return str(latex(formula))


def _panel(rung: str, title: str, pair: Pair) -> FigurePanel:
    caption = printable(pair.do.description) if isinstance(pair, Intervened) else ""
    return FigurePanel(rung, title, caption, pair.input, pair.output)


def _in_twos(panels: list[FigurePanel]) -> list[list[FigurePanel]]:
    return [panels[start : start + 2] for start in range(0, len(panels), 2)]


if TYPE_CHECKING:
    import networkx as nx

_MOST_PARENTS = 8


def formulas_of(task: Task) -> list[tuple[str, str]]:
    """Each function of a logical task, as text and as LaTeX."""
    logic: Any = (task.published and task.published.logic) or {}
    functions = logic.get("functions")
    return [
        (printable(f"output = {function.get('formula')}, for {function.get('cells')}"), str(function.get("latex", "")))
        for function in (functions if isinstance(functions, list) else ())
        if isinstance(function, dict)
    ]


def graphs_of(task: Task) -> "dict[str, nx.DiGraph[str]]":
    """The whole graph has a node for every cell, so one output cell stands for the rest."""
    import networkx as nx

    whole = task.published.cell_graph() if task.published else nx.DiGraph()
    children = [node for node, degree in whole.in_degree() if degree]
    if not children:
        return {}
    child, *parents = dict.fromkeys(printable(node)[:40] for node in (children[0], *whole.predecessors(children[0])))
    parents = parents[:_MOST_PARENTS]
    graph: nx.DiGraph[str] = nx.DiGraph(cut=[])
    graph.add_nodes_from([*parents, child], role="mechanism", intervened=None)
    graph.add_edges_from((parent, child) for parent in parents)
    return {f"Causal graph of one output cell, of {len(children)}": graph}
