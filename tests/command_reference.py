"""Writes docs/commands.md from the commands themselves."""

import click

from causalarc.cli import COMMANDS, cli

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
    command = cli.get_command(click.Context(cli), name)
    context = click.Context(command, info_name=f"causalarc {name}")
    usage = " ".join([context.info_name, *command.collect_usage_pieces(context)])
    about = "\n\n".join(" ".join(part.split()) for part in command.help.replace("\b", "").split("\n\n"))
    options = [option for option in command.params if isinstance(option, click.Option)]
    if name == "horizon":
        about += "\n\nIt takes the options of [evaluate](#evaluate) too, but for " + _not_taken(options) + "."
        options = [option for option in options if option not in _evaluates_options()]
    records = [option.get_help_record(context) for option in options]
    rows = "".join(f"| `{flags}` | {text} |\n" for flags, text in (map(_in_a_cell, record) for record in records))
    return f"## {name}\n\n`{usage}`\n\n{about}\n" + (f"\n| option | meaning |\n|---|---|\n{rows}" if rows else "")


def _evaluates_options():
    return [option for option in cli.get_command(click.Context(cli), "evaluate").params if option.opts[0][0] == "-"]


def _not_taken(options):
    flags = {option.opts[0] for option in options}
    return ", ".join(f"`{option.opts[0]}`" for option in _evaluates_options() if option.opts[0] not in flags)


def _in_a_cell(text):
    return " ".join(text.split()).replace("|", "\\|")
