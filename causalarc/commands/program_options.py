"""The options that say how programs are run."""

from dataclasses import replace
from typing import Any

import click

from causalarc.commands.options import together
from causalarc.errors import InputError
from causalarc.questions.registry import question_type
from causalarc.sandbox.limits import Limits
from causalarc.sandbox.runner import Runner

_FLAGS = {
    "cpu_seconds": "--time-limit",
    "wall_seconds": "--wall-limit",
    "memory_mb": "--memory-limit",
    "output_kb": "--output-limit",
}

limits = together(
    click.option(
        "--time-limit", "cpu_seconds", type=float, metavar="S",
        help=f"CPU seconds for a run of a program [default: {Limits.cpu_seconds:g}], or for a search [default: 2].",
    ),
    click.option(
        "--wall-limit", "wall_seconds", type=float, metavar="S",
        help="Seconds to wait for a run of a program. [default: three times --time-limit, and at least 10]",
    ),
    click.option(
        "--memory-limit", "memory_mb", type=int, metavar="MB", help=f"A program's memory. [default: {Limits.memory_mb}]"
    ),
    click.option(
        "--output-limit", "output_kb", type=int, metavar="KB",
        help=f"A program's result, and its printed text. [default: {Limits.output_kb}]",
    ),
    click.option(
        "--no-sandbox", is_flag=True,
        help="Run programs with limits only: they can do whatever you can. The run and its reports are marked.",
    ),
)  # fmt: skip


def take_runner(given: dict[str, Any], needed: bool, usual: Limits | None = None) -> Runner:
    chosen = take_limits(given, needed, usual)
    return Runner(chosen["limits"], unconfined=chosen["no_sandbox"])


def asks_for_programs(prompts: dict[str, Any]) -> bool:
    return any(question_type(name.lower()).runs_programs for name in prompts["settings"]) or bool(prompts["checked"])


def take_limits(given: dict[str, Any], needed: bool, usual: Limits | None = None) -> dict[str, Any]:
    """Turn these options into arguments of `evaluate`. One that would do nothing is a mistake."""
    chosen = {name: value for name in _FLAGS if (value := given.pop(name, None)) is not None}
    unconfined = given.pop("no_sandbox")
    if not needed:
        for flag in [*(_FLAGS[name] for name in chosen), *["--no-sandbox"] * unconfined]:
            raise InputError(
                f"{flag} goes with --setting ps, wm or lab-wm, or with --checked"
                + ", or with --solver search" * (flag == "--time-limit")
            )
    try:
        merged = replace(usual or Limits(), **chosen)
        if "cpu_seconds" in chosen and "wall_seconds" not in chosen:
            merged = merged.with_cpu(chosen["cpu_seconds"])
    except InputError as error:
        name, _, fault = str(error).partition(" ")
        raise InputError(f"{_FLAGS[name]} {fault}") from None
    return {"limits": merged, "no_sandbox": unconfined}
