"""A task, a world or a run as a piece of HTML, for a notebook. It has no script, and its styles stay inside it."""

from copy import copy
from inspect import getdoc

from causalarc.errors import printable
from causalarc.evaluators.runs import Run
from causalarc.reports.pages import render_page
from causalarc.reports.report import Report
from causalarc.reports.task_figure import FigurePanel, TaskFigure, figure_of
from causalarc.scms.interventions import Intervention
from causalarc.scms.model import SCM
from causalarc.tasks.labelled import LabelTask
from causalarc.tasks.record import Task

_UNITS = 2


def html_of(shown: object) -> str:
    if isinstance(shown, Run):
        return Report.of([shown])._repr_html_()
    if isinstance(shown, SCM):
        page = render_page("notebook_figure.html", figure=_world_figure(shown))
    elif isinstance(shown, Task | LabelTask):
        page = render_page("notebook_figure.html", figure=figure_of(shown))
    else:
        raise TypeError(f"cannot draw a {type(shown).__name__}")
    return page.decode()


def _world_figure(world: SCM) -> TaskFigure:
    """A few units under one rule. After `do`, each is shown as it was, beside what it would have been."""
    units = world.sample_units(_UNITS)
    pairs = world.run(units).pairs()
    if world.intervention.changes:
        left_alone = copy(world)
        left_alone.intervention = Intervention()
        factual, caption = left_alone.run(units).pairs(), printable(world.describe())
        rows = [
            [
                FigurePanel("L1", f"unit {k}", "", *was),
                FigurePanel("L3", f"unit {k}, under the intervention", caption, *pair),
            ]
            for k, (was, pair) in enumerate(zip(factual, pairs, strict=True), 1)
        ]
    else:
        rows = [[FigurePanel("L1", f"unit {k}", "", *pair) for k, pair in enumerate(pairs, 1)]]
    about = (getdoc(type(world)) or "").partition("\n\n")[0] if vars(type(world)).get("__doc__") else ""
    return TaskFigure(printable(world.name), printable(about), {"Some units": rows}, {"Causal graph": world.graph})
