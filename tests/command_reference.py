"""Writes docs/commands.md from the commands themselves."""

import re

import click

from causalarc.cli import COMMANDS, cli

_MOST_REPEATED = 8  # a command that shares more options with `evaluate` only names them
_HEAD = """# Commands

Look up a command's options here, or with `causalarc COMMAND --help`, from which this page is made.

`SOURCE` is a file, folder or zip of generated tasks, or of any [dataset](datasets.md). `--json` prints one JSON
document on stdout, and progress goes to stderr. No command replaces a file without `--overwrite`.

| exit status | meaning |
|---|---|
| 0 | Done. |
| 1 | A check failed, or errors left some problems unanswered. |
| 2 | Bad usage or input. One line gives the file, the place and the cause. |
| 130 | Interrupted. |
"""


def command_reference():
    index = "\n".join(f"| [{name}](#{name}) | {summary} |" for name, summary in COMMANDS.items())
    return "\n".join([_HEAD, f"| command | does |\n|---|---|\n{index}\n", *map(_section, COMMANDS)])


def _section(name):
    command = _command(name)
    context = click.Context(command, info_name=f"causalarc {name}")
    usage = " ".join([context.info_name, *command.collect_usage_pieces(context)])
    about = "\n\n".join(" ".join(part.split()) for part in command.help.replace("\b", "").split("\n\n"))
    records = _records(command, context)
    shared = [record for record in records if record in _records(_command("evaluate"), context)]
    if name != "evaluate" and len(shared) > _MOST_REPEATED:
        flags = ", ".join(f"`{re.search('--[a-z-]+', flags)[0]}`" for flags, _ in shared)
        about += f"\n\nThese options are as in [evaluate](#evaluate): {flags}."
        records = [record for record in records if record not in shared]
    rows = "".join(f"| `{flags}` | {text} |\n" for flags, text in (map(_in_a_cell, record) for record in records))
    return f"## {name}\n\n`{usage}`\n\n{about}\n" + (f"\n| option | meaning |\n|---|---|\n{rows}" if rows else "")


def _command(name):
    return cli.get_command(click.Context(cli), name)


def _records(command, context):
    return [option.get_help_record(context) for option in command.params if isinstance(option, click.Option)]


def _in_a_cell(text):
    return " ".join(text.split()).replace("|", "\\|")
