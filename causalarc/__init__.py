"""ARC-like tasks sampled from structural causal models, scored per rung of Pearl's ladder."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from causalarc import hooks
from causalarc.errors import InputError
from causalarc.version import __version__

if TYPE_CHECKING:
    from causalarc.api import evaluate, generate, horizon, load, make_prompts, report, save, score, show
    from causalarc.datasets.loader import Entry, Loader
    from causalarc.datasets.shared import shared_tasks
    from causalarc.datasets.sources import Source
    from causalarc.datasets.tree import File
    from causalarc.evaluators.runs import Run
    from causalarc.evaluators.submissions.marking import score_submission
    from causalarc.generators.augmentation import Augmentation
    from causalarc.grids.views import View
    from causalarc.lab.bench import ActionError
    from causalarc.methods.attribution.attribute import attribute
    from causalarc.methods.ensembles.combining import combine
    from causalarc.methods.ensembles.files import load_ensemble
    from causalarc.methods.ensembles.solver import Ensemble, Member
    from causalarc.methods.perception.perceivers import ModelPerceiver, Perceiver
    from causalarc.methods.perception.two_stage import TwoStage
    from causalarc.models.chat import Model, Reply
    from causalarc.models.endpoint import Endpoint
    from causalarc.models.local import LocalModel
    from causalarc.models.metered import Traffic
    from causalarc.problems.pictures import PromptImage
    from causalarc.problems.problem import Problem
    from causalarc.problems.solving import Attempt, Solution, Solver
    from causalarc.problems.subjects import Drawing, Labelled, Scene, Thing
    from causalarc.sandbox import Limits, Sandbox
    from causalarc.scms.model import SCM
    from causalarc.solvers.augarc import AugArc
    from causalarc.tasks.labelled import LabelTask
    from causalarc.tasks.record import Task
    from causalarc.tasks.rerun import world
    from causalarc.training.episode import Episode
    from causalarc.training.finetuning import train
    from causalarc.training.ttt import TTTSolver

__all__ = [
    "SCM",
    "ActionError",
    "Attempt",
    "AugArc",
    "Augmentation",
    "Drawing",
    "Endpoint",
    "Ensemble",
    "Entry",
    "Episode",
    "File",
    "InputError",
    "LabelTask",
    "Labelled",
    "Limits",
    "Loader",
    "LocalModel",
    "Member",
    "Model",
    "ModelPerceiver",
    "Perceiver",
    "Problem",
    "PromptImage",
    "Reply",
    "Run",
    "Sandbox",
    "Scene",
    "Solution",
    "Solver",
    "Source",
    "TTTSolver",
    "Task",
    "Thing",
    "Traffic",
    "TwoStage",
    "View",
    "__version__",
    "attribute",
    "combine",
    "evaluate",
    "generate",
    "horizon",
    "load",
    "load_ensemble",
    "make_prompts",
    "report",
    "save",
    "score",
    "score_submission",
    "shared_tasks",
    "show",
    "train",
    "world",
]  # fmt: skip

# Imported on first use, so that `causalarc --help` starts at once.
_HOMES = {
    "api": ("evaluate", "generate", "horizon", "load", "make_prompts", "report", "save", "score", "show"),
    "datasets.loader": ("Entry", "Loader"),
    "datasets.shared": ("shared_tasks",),
    "datasets.sources": ("Source",),
    "datasets.tree": ("File",),
    "methods.attribution.attribute": ("attribute",),
    "methods.ensembles.combining": ("combine",),
    "evaluators.submissions.marking": ("score_submission",),
    "training.episode": ("Episode",),
    "evaluators.runs": ("Run",),
    "generators.augmentation": ("Augmentation",),
    "grids.views": ("View",),
    "lab.bench": ("ActionError",),
    "models.chat": ("Model", "Reply"),
    "models.endpoint": ("Endpoint",),
    "models.local": ("LocalModel",),
    "models.metered": ("Traffic",),
    "problems.pictures": ("PromptImage",),
    "problems.problem": ("Problem",),
    "problems.solving": ("Attempt", "Solution", "Solver"),
    "problems.subjects": ("Drawing", "Labelled", "Scene", "Thing"),
    "sandbox": ("Limits", "Sandbox"),
    "scms.model": ("SCM",),
    "tasks.rerun": ("world",),
    "solvers.augarc": ("AugArc",),
    "methods.ensembles.solver": ("Ensemble", "Member"),
    "methods.ensembles.files": ("load_ensemble",),
    "methods.perception.perceivers": ("ModelPerceiver", "Perceiver"),
    "methods.perception.two_stage": ("TwoStage",),
    "tasks.labelled": ("LabelTask",),
    "tasks.record": ("Task",),
    "training.finetuning": ("train",),
    "training.ttt": ("TTTSolver",),
}

# The core imports none of the papers' methods, and nothing imports `reports` from below. They are plugged in here.
hooks.plug("solver", "causalarc.solvers.search:SearchSolver")
hooks.plug("checked prompt", "causalarc.methods.attribution.checked:with_steps")
hooks.plug("checked reply", "causalarc.methods.attribution.checks:with_checks")
hooks.plug(
    "summary", "causalarc.solvers.augarc.report:summary_keys", "causalarc.methods.ensembles.summary:summary_keys"
)
hooks.plug("run label", "causalarc.methods.perception.sight:sight")
hooks.plug("report notes", "causalarc.methods.perception.sight:sight_notes")
hooks.plug(
    "report section",
    "causalarc.solvers.augarc.report:section",
    "causalarc.methods.ensembles.report:section",
    "causalarc.methods.ensembles.overlaps:section",
    "causalarc.methods.perception.report:section",
    "causalarc.methods.attribution.report:section",
)
hooks.plug("notebook", "causalarc.reports.notebook:html_of")


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"causalarc.{module}"), name)
    raise AttributeError(f"module 'causalarc' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
