"""ARC-like tasks sampled from structural causal models, scored per rung of Pearl's ladder."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from causalarc.errors import InputError
from causalarc.version import __version__

if TYPE_CHECKING:
    from causalarc.api import evaluate, generate, load, report, save, show
    from causalarc.evaluators.runs import Run
    from causalarc.models.chat import Model, Reply
    from causalarc.models.endpoint import Endpoint
    from causalarc.models.local import LocalModel
    from causalarc.models.metered import Traffic
    from causalarc.problems.problem import Problem
    from causalarc.problems.solving import Attempt, Solution, Solver
    from causalarc.sandbox import Limits, Sandbox
    from causalarc.scms.model import SCM
    from causalarc.scms.registry import world
    from causalarc.tasks.record import Task

__all__ = [
    "SCM", "Attempt", "Endpoint", "InputError", "Limits", "LocalModel", "Model", "Problem", "Reply", "Run", "Sandbox",
    "Solution", "Solver", "Task", "Traffic", "__version__", "evaluate", "generate", "load", "report", "save", "show",
    "world",
]  # fmt: skip

# Imported on first use, so that `causalarc --help` starts at once.
_HOMES = {
    "api": ("evaluate", "generate", "load", "report", "save", "show"),
    "evaluators.runs": ("Run",),
    "models.chat": ("Model", "Reply"),
    "models.endpoint": ("Endpoint",),
    "models.local": ("LocalModel",),
    "models.metered": ("Traffic",),
    "problems.problem": ("Problem",),
    "problems.solving": ("Attempt", "Solution", "Solver"),
    "sandbox": ("Limits", "Sandbox"),
    "scms.model": ("SCM",),
    "scms.registry": ("world",),
    "tasks.record": ("Task",),
}


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"causalarc.{module}"), name)
    raise AttributeError(f"module 'causalarc' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
