"""The command line. A command's module is imported only when that command is run."""

import logging
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from typing import NoReturn

import click

from causalarc import interrupts
from causalarc.errors import InputError, notices, on_command_line, printable, unknown
from causalarc.version import __version__

COMMANDS = {
    "demo": "Generate tasks, score the built-in solvers and write a report.",
    "worlds": "List the worlds.",
    "generate": "Sample tasks from a suite or from worlds.",
    "show": "Draw a task.",
    "validate": "Check a file or folder of tasks.",
    "audit": "Check worlds for broken laws, duplicates and shortcuts.",
    "prompts": "Write the prompts, to run a model elsewhere.",
    "evaluate": "Score a model or a built-in solver.",
    "horizon": "Find the level at which a model is right half the time.",
    "score": "Score replies, or a submission, made elsewhere.",
    "report": "Compare runs, in the terminal or as a page.",
    "ensemble": "Combine finished runs, by a vote or a reflector.",
    "attribute": "Find the step at which each wrong answer went wrong.",
    "perception": "Run and compare the four configurations of two-stage perception.",
    "augment": "Turn, mirror and reorder tasks.",
    "export": "Write tasks or a run in another tool's format.",
    "train": "Fine-tune a model on tasks.",
    "serve": "Serve the lab as an OpenEnv environment.",
    "play": "Write a page on which a person solves the problems.",
    "gallery": "Draw every world, with its rule, graph and interventions.",
    "schema": "Print the JSON Schema of a task record.",
}


class LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            if ctx.resilient_parsing:
                return None
            raise InputError(unknown("command", cmd_name, COMMANDS))
        command: click.Command = import_module(f"causalarc.commands.{cmd_name}").command
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))


@click.group(cls=LazyGroup, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(__version__, message="causalarc %(version)s")
def cli() -> None:
    """Find the rung of Pearl's ladder at which a model stops: observation, intervention or counterfactual."""


@contextmanager
def _notices_on_stderr() -> Iterator[None]:
    handler, level = _StderrHandler(), notices.level
    notices.addHandler(handler)
    notices.setLevel(logging.INFO)
    try:
        yield
    finally:
        notices.removeHandler(handler)
        notices.setLevel(level)


class _StderrHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        # Looked up each time, since a progress bar takes the place of stderr to keep lines above itself.
        print(record.getMessage(), file=sys.stderr)


@on_command_line()
@_notices_on_stderr()
def run(arguments: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit status."""
    try:
        with interrupts.listening("SIGTERM", "SIGHUP"):
            return cli.main(arguments, prog_name="causalarc", standalone_mode=False) or 0
    except click.exceptions.NoArgsIsHelpError as error:
        click.echo(error.format_message())
        return 0
    except click.ClickException as error:
        return _complain(error.format_message())
    except InputError as error:
        return _complain(str(error))
    except OSError as error:
        return _complain(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    except (click.Abort, KeyboardInterrupt):
        return _complain("interrupted", 130)


def _complain(message: str, status: int = 2) -> int:
    notices.setLevel(logging.CRITICAL)  # a source that is left half read would add its notes after the error
    click.echo(f"causalarc: {printable(message)}", err=True)
    return status


def main() -> NoReturn:
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="replace")
    # The arrays here are small, and idle BLAS threads only slow the start.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    sys.exit(run())
