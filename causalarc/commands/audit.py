from dataclasses import asdict
from typing import Any

import click
from rich.box import SIMPLE_HEAD
from rich.table import Table
from rich.text import Text

from causalarc.audit.worlds import Audit, audit_world
from causalarc.commands import options as shared
from causalarc.commands.output import notice, print_json, print_rich, progress
from causalarc.errors import printable
from causalarc.generators.recipes import make_plan
from causalarc.solvers.baselines import SHORTCUTS


@click.command("audit")
@shared.worlds
@click.option(
    "-n", type=click.IntRange(1, 20_000), metavar="N", default=100, show_default=True, help="Tasks per world."
)
@shared.as_json
def command(
    suite: str | None, worlds: tuple[str, ...], seed: int, options: dict[str, Any], n: int, as_json: bool
) -> int:
    """Check each world's causal laws, grids, duplicates, shortcuts and certificates. Exits with 1 on a violation."""
    plan = make_plan(suite, worlds, seed, options)
    audits = []
    with progress("Auditing", len(plan.recipes)) as advance:
        for recipes in plan.recipes:
            audits.append(audit_world(recipes, n))
            advance()
    violations = [f"{audit.world}: {violation}" for audit in audits for violation in audit.violations]
    if as_json:
        print_json({"ok": not violations, "violations": violations, "worlds": list(map(asdict, audits))})
    else:
        print_rich(_table(audits))
        click.echo("\n".join(map(printable, violations)) or "No violations.")
    for text in plan.notices:
        notice(f"Note: {text}")
    return 1 if violations else 0


def _table(audits: list[Audit]) -> Table:
    guessed = any(audit.guesser for audit in audits)
    headings = ["laws", "legal", "dupli-\ncates", "no\neffect", *(s.name.replace("-", "-\n") for s in SHORTCUTS)]
    caption = "No effect: counterfactuals that keep the output. Shortcuts: percent right on L1/L2/L3."
    table = Table(box=SIMPLE_HEAD, pad_edge=False, collapse_padding=True, caption=caption, caption_justify="left")
    table.add_column("world", no_wrap=True)
    for heading in headings + ["L2 guess\n/ceiling", "L3 guess\n/ceiling"] * guessed:
        table.add_column(heading, justify="right")
    for audit in audits:
        cells = [
            f"{sum(audit.laws.values())}/{len(audit.laws)}",
            {True: "yes", False: "no", None: ""}[audit.legal_grids],
        ]
        if audit.shortcuts:
            cells += [str(audit.duplicates), f"{audit.no_effect:.0%}"]
            cells += ["/".join(f"{100 * score:.0f}" for score in rungs.values()) for rungs in audit.shortcuts.values()]
            cells += [f"{100 * found.accuracy:.0f}/{100 * found.ceiling:.0f}" for found in audit.guesser.values()]
        table.add_row(Text(printable(audit.world), "red" if audit.violations else ""), *cells)
    return table
