from pathlib import Path
from typing import Any

import click

from causalarc import api
from causalarc.commands import evaluate
from causalarc.commands import options as shared
from causalarc.commands.output import conclude, notice, print_plan
from causalarc.errors import InputError

_NOT_HERE = ("source", "seed", "limit", "replicates", "splits", "shard")
_GROUPS = evaluate.GROUPS | {"Main options": ("problems", "options", "task_seed", *evaluate.GROUPS["Main options"])}


@click.command("horizon", cls=shared.GroupedCommand, groups=_GROUPS)
@click.option(
    "--problems", type=shared.POSITIVE, metavar="N", default=api.HORIZON_PROBLEMS, show_default=True,
    help="How many to ask, over all rungs.",
)  # fmt: skip
@click.option(
    "--set", "options", metavar="KEY=VALUE", multiple=True, callback=shared.parse_settings,
    help="An option of circuit, such as equations=shown. level=1,2,3,4 limits the levels to ask. Repeatable.",
)  # fmt: skip
@click.option(
    "--seed", "task_seed", type=int, metavar="K", default=0, help="Of the tasks. For the model's: --extra seed=K."
)
def command(out: Path | None, dry_run: bool, as_json: bool, task_seed: int, **given: Any) -> int:
    """Find the level of circuit at which a solver is right half the time, above guessing, on each rung.

    It makes fresh tasks in rounds, each at the levels that the results so far point to. The same command resumes a run
    that was stopped, and with more --problems it narrows the intervals of one that is whole.
    """
    if out is None and not dry_run:
        raise InputError("name a folder for the run with -o")
    solver = evaluate.take_solver(given, dry_run)
    if not dry_run:
        return conclude(api.horizon(solver, out, seed=task_seed, **given), as_json, "The same command goes on.")
    plan = api.horizon(solver, out, seed=task_seed, dry_run=True, **given)
    print_plan(plan, as_json)
    if plan["requests"]:
        notice(
            "Note: the levels depend on the replies. These figures suppose a spread, and an upper bound the highest."
        )
    return 0


command.params += [option for option in evaluate.command.params if option.name not in _NOT_HERE]
