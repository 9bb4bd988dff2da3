"""What `evaluate` does for trained models: test-time training, and a warning of tasks that were trained on."""

from collections.abc import Iterable
from typing import Any

import click

from causalarc.commands import options
from causalarc.commands.output import notice
from causalarc.errors import InputError
from causalarc.models.local import LocalModel
from causalarc.prompts.cases import Composer
from causalarc.solvers.registry import SolverSpec
from causalarc.tasks.labelled import AnyTask
from causalarc.training.seen import overlap_warning

choices = options.together(
    click.option("--ttt", is_flag=True, help="Train a fresh adapter on each task's demos, and vote over views."),
    click.option(
        "--ttt-set", metavar="KEY=VALUE", multiple=True, callback=options.parse_settings,
        help="An option of --ttt, which it implies: examples, views, learning_rate, and others. Repeatable.",
    ),
)  # fmt: skip


def take(spec: SolverSpec, given: dict[str, Any], tasks: Iterable[AnyTask], composer: Composer) -> SolverSpec:
    """Remove these options from a command's keyword arguments, and wrap the model if they ask for it."""
    wanted, chosen = given.pop("ttt"), given.pop("ttt_set")
    solver = _with_ttt(spec, chosen, composer) if wanted or chosen else spec
    if warning := overlap_warning(spec, composer.cases(tasks)):
        notice(warning)
    return solver


def _with_ttt(spec: SolverSpec, chosen: dict[str, Any], composer: Composer) -> SolverSpec:
    from causalarc.training.recipes import TTTRecipe, checked
    from causalarc.training.ttt import TTTSolver

    checked(TTTRecipe, chosen)
    if not isinstance(spec, LocalModel):
        raise InputError("--ttt goes with --model hf:NAME")
    if not set(composer.settings) <= {"ar", "ir", "cr"}:
        raise InputError("--ttt predicts grids, so it goes with the settings ar, ir and cr")
    return TTTSolver(spec, **chosen)
