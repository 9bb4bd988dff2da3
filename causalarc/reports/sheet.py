"""What a picture of a task holds, whichever medium draws it."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from causalarc.errors import InputError, printable
from causalarc.grids.checks import Grid
from causalarc.grids.views import UPRIGHT
from causalarc.reports.sheet_cards import Card, about, cards_of
from causalarc.reports.sheet_published import formulas_of, graphs_of
from causalarc.scms.model import SCM
from causalarc.tasks.labelled import AnyTask, LabelTask
from causalarc.tasks.record import CounterfactualQuestion, Intervened, Pair
from causalarc.tasks.rerun import world_of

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
class Equation:
    text: str
    latex: str


@dataclass(frozen=True)
class Sheet:
    title: str
    subtitle: str
    sections: dict[str, list[list[FigurePanel]]]  # rows of panels that belong side by side
    graphs: "dict[str, nx.DiGraph[str]]"
    equations: list[Equation] = field(default_factory=list)
    cards: dict[str, list[Card]] = field(default_factory=dict)  # a label task has these in place of sections


def sheet_of(task: AnyTask) -> Sheet:
    if isinstance(task, LabelTask):
        return Sheet(printable(task.id), printable(about(task)), {}, {}, cards=cards_of(task))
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
        formulas = [Equation(*formula) for formula in formulas_of(task)]
        return Sheet(printable(task.id), printable(subtitle), sections, graphs_of(task), formulas)

    subtitle = "; ".join([task.world.theme, *(f"{name} = {value}" for name, value in task.world.rule.items())])
    if task.view and task.view.seen != UPRIGHT:
        subtitle += (
            f". A variant of {task.view.of}: its grids were {task.view.seen.words()}. "
            "The rule and the graph are those of the original"
        )
    equations: list[Equation] = []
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
    return Sheet(printable(task.id), printable(subtitle), sections, graphs, equations)


def _equations(world: SCM) -> list[Equation]:
    """The functions from input to output cells, or in a world that states none, each symbolic mechanism."""
    if logic := world.logic(world.rule):
        return [
            Equation(printable(f"output = {f['formula']}, for {f['cells']}"), f.get("latex", ""))
            for f in logic["functions"]
        ]
    return [Equation(f"{name} = {formula}", _latex(formula)) for name, formula in world.cell_formulas().items()]


def _latex(formula: object) -> str:
    from sympy import latex  # slow to import, and most worlds have no formula

    return str(latex(formula))


def _panel(rung: str, title: str, pair: Pair) -> FigurePanel:
    caption = printable(pair.do.description) if isinstance(pair, Intervened) else ""
    return FigurePanel(rung, title, caption, pair.input, pair.output)


def _in_twos(panels: list[FigurePanel]) -> list[list[FigurePanel]]:
    return [panels[start : start + 2] for start in range(0, len(panels), 2)]
