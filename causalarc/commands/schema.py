import click

from causalarc.commands.output import print_json
from causalarc.tasks.schema import task_schema


@click.command("schema")
def command() -> None:
    """Print the JSON Schema of a task record."""
    print_json(task_schema())
