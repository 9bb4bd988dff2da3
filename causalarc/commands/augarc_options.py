"""The option --augarc of `evaluate`."""

from typing import Any

import click
from click.core import ParameterSource

from causalarc.errors import InputError
from causalarc.problems.solving import Solver
from causalarc.prompts.cases import Composer
from causalarc.solvers.augarc import TURNS, AugArc

flag = click.option(
    "--augarc", is_flag=True, help="Three attempts: as given, and turned by 90 and 270 degrees, each turned back."
)


def take(solver: Solver, given: dict[str, Any], composer: Composer) -> Solver:
    """With the flag, the solver is wrapped and `given["attempts"]` becomes three."""
    if not given.pop("augarc"):
        return solver
    typed = click.get_current_context().get_parameter_source("attempts") != ParameterSource.DEFAULT
    if typed and given["attempts"] != len(TURNS):
        raise InputError(f"--augarc makes {len(TURNS)} attempts; leave out --attempts")
    if composer.checked:
        raise InputError("--augarc does not go with --checked, whose steps are checked on the grids as given")
    given["attempts"] = len(TURNS)
    return AugArc(solver)
