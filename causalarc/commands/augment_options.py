"""The options that choose an augmentation."""

from typing import Any

import click
from click.core import ParameterSource

from causalarc.commands import options
from causalarc.commands.output import notice
from causalarc.errors import InputError, brief
from causalarc.generators.augmentation import SYMMETRY_SETS, Augmentation


def _orders(_context: click.Context, _option: click.Parameter, text: str) -> int | None:
    if text.strip().lower() == "all":
        return None
    if not text.strip().isdecimal() or len(text) > 100 or int(text) < 1:
        raise InputError(f"--max-permutations {brief(text)}: give a whole number from 1, or all")
    return int(text)


choices = options.together(
    click.option(
        "--max-permutations", metavar="K|all", default="1", show_default=True, callback=_orders,
        help="Orders of the demos, the given one included.",
    ),
    click.option(
        "--symmetries", type=click.Choice(list(SYMMETRY_SETS), case_sensitive=False), default="paper",
        show_default=True, help="paper: as given, two quarter turns and two mirrors. all: the eight.",
    ),
    click.option(
        "--recolorings", type=click.IntRange(min=0), metavar="N", default=0,
        help="Add N permutations of the colours to each task's own. Black stays black.",
    ),
    click.option("--color-seed", type=int, metavar="K", default=0, show_default=True, help="Chooses the permutations."),
)  # fmt: skip
optional = options.together(
    click.option("--augment", is_flag=True, help="Augment the tasks first. The next four options imply it."), choices
)


def take(given: dict[str, Any]) -> Augmentation | None:
    """Remove these options from a command's keyword arguments. None, if it has `optional` and none was typed."""
    context = click.get_current_context()
    chosen = {name: given.pop(name) for name in options.names(choices) if name in given}
    typed = {name for name in chosen if context.get_parameter_source(name) != ParameterSource.DEFAULT}
    if "color_seed" in typed and not chosen["recolorings"]:
        raise InputError("--color-seed goes with --recolorings")
    return Augmentation(**chosen) if given.pop("augment", bool(chosen)) or typed else None


def note(text: str) -> None:
    notice(f"Note: {text}")
