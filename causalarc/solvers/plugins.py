"""Solvers that other packages offer, through an entry point."""

from importlib.metadata import EntryPoint, entry_points
from typing import Any

from causalarc.errors import InputError
from causalarc.problems.solving import Solver

ENTRY_POINTS = "causalarc.solvers"


def installed() -> dict[str, EntryPoint]:
    return {point.name.lower(): point for point in entry_points(group=ENTRY_POINTS)}


def load(point: EntryPoint) -> Any:
    """A Solver, made here if the entry point names its class; or a function from a problem to its answer."""
    try:
        found = point.load()
        made = found() if isinstance(found, type) and issubclass(found, Solver) else found
        if isinstance(made, type) or not (isinstance(made, Solver) or callable(made)):
            raise TypeError("it is neither a Solver nor a function")
    except (Exception, SystemExit) as error:
        raise InputError(f"the solver {point.name} ({point.value}) failed: {type(error).__name__}: {error}") from error
    if isinstance(made, Solver) and not hasattr(made, "name"):
        made.name = point.name
    return made
