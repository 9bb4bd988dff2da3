"""Options that several commands take."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click
import orjson
from click.core import ParameterSource

from causalarc.errors import InputError, brief
from causalarc.scms.registry import load_file

if TYPE_CHECKING:
    from causalarc.prompts.cases import Composer

F = TypeVar("F", bound=Callable[..., Any])

PATH = click.Path(path_type=Path, readable=False)
POSITIVE = click.IntRange(min=1)


def together(*decorators: Callable[[Any], Any]) -> Callable[[F], F]:
    def apply(function: F) -> F:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return apply


def names(*decorators: Callable[[Any], Any]) -> tuple[str, ...]:
    """The keyword arguments that some options give a command."""
    return tuple(option.name or "" for option in reversed(together(*decorators)(click.Command("")).params))


class GroupedCommand(click.Command):
    """Its help lists the options under headings. Each goes under the first that names it, or else under the last."""

    def __init__(self, *arguments: Any, groups: Mapping[str, Sequence[str]], **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.groups = groups

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        left = {option.name: record for option in self.get_params(ctx) if (record := option.get_help_record(ctx))}
        for number, (heading, chosen) in enumerate(self.groups.items(), 1):
            listed = [*chosen, *left] if number == len(self.groups) else chosen
            with formatter.section(heading):
                formatter.write_dl([left.pop(name) for name in listed if name in left])


def _load_worlds(_context: click.Context, _option: click.Parameter, paths: Sequence[Path]) -> None:
    for path in paths:
        load_file(path)


def parse_settings(_context: click.Context, option: click.Parameter, settings: Sequence[str]) -> dict[str, Any]:
    parsed = {}
    for setting in settings:
        key, equals, text = setting.partition("=")
        if not equals or not key.strip() or not text.strip():
            raise InputError(f"{option.opts[-1]} {brief(setting)}: write it as KEY=VALUE")
        values = [_value(part.strip()) for part in text.strip().strip("[]").split(",")]
        parsed[key.strip().lower()] = values if len(values) > 1 or "[" in text else values[0]
    return parsed


def _value(text: str) -> Any:
    try:
        return orjson.loads(text)
    except orjson.JSONDecodeError:
        return text.strip("'").lower()


as_json = click.option("--json", "as_json", is_flag=True, help="Print one JSON document, and nothing else.")
traces = click.option("--traces", is_flag=True, help="Put a worked solution before each answer.")
overwrite = click.option("--overwrite", is_flag=True, help="Replace the output if it exists.")
world_file = click.option(
    "--world-file", type=PATH, multiple=True, expose_value=False, callback=_load_worlds,
    help="A Python file with your own worlds. It is run.",
)  # fmt: skip
dry_run = click.option(
    "--dry-run", is_flag=True, help="Count the requests and estimate the tokens; send and write nothing."
)
workers = click.option("--workers", type=click.IntRange(1, 1024), metavar="N", default=1, help="Problems at a time.")
spread = together(
    click.option("--scheduler", metavar="ADDRESS", help="Do the work on the Dask cluster at this address."),
    click.option("--shard", metavar="I/N", help="Do job I's share, in an array of N jobs with one -o."),
)
source = together(click.argument("source", type=PATH), world_file)

worlds = together(
    click.option("--suite", metavar="NAME", help="A named mix of worlds, such as standard."),
    click.option("--world", "worlds", metavar="NAME", multiple=True, help="A name, paper id or .py file. Repeatable."),
    click.option("--seed", type=int, default=0, show_default=True, help="The same seed gives the same tasks."),
    click.option(
        "--set", "options", metavar="KEY=VALUE", multiple=True, callback=parse_settings,
        help="An option, such as level, size, difficulty or demos. A list, as in level=1,2,4, is swept. Repeatable.",
    ),
)  # fmt: skip

# Their names are the arguments of Composer.
prompts = together(
    click.option(
        "--setting", "settings", metavar="S", multiple=True,
        help="The kind of question: ar, ir or cr (an output at L1, L2 or L3), classify (a label), ps (a program), "
        "wm (a program for all rungs), lr (the logical functions), open (unsettled cells), graph (direct causes), "
        "nested (mediated effects), chance (a probability), or lab and lab-wm (after the solver's own experiments). "
        "Repeatable. [default: those of the first four that the source has]",
    ),
    click.option(
        "--setting-option", "setting_options", metavar="KEY=VALUE", multiple=True, callback=parse_settings,
        help="An option of a setting that a plug-in adds. Repeatable.",
    ),
    click.option("--demos", metavar="D", multiple=True, help="l1, l1+l2, l1+l3 or all. Repeatable. [default: all]"),
    click.option("--pairs", type=POSITIVE, metavar="N", help="Show exactly N pairs under every choice of demos."),
    click.option("--replicates", type=POSITIVE, metavar="N", default=1, help="Ask N times, each with its own demos."),
    click.option("--split", "splits", metavar="NAME", multiple=True, help="Only this split, such as test. Repeatable."),
    click.option("--limit", type=POSITIVE, metavar="N", help="Use only the first N tasks."),
    click.option("--templates", type=PATH, metavar="DIR", help="A folder of templates that replace the built-in ones."),
    click.option("--images", is_flag=True, help="Show grids and scenes as pictures, not as text."),
    click.option("--checked", is_flag=True, help="Ask for each step, so that code can attribute errors."),
)  # fmt: skip


def typed() -> dict[str, str]:
    """The running command's options that were typed: the flag of each, by its keyword argument."""
    context = click.get_current_context()
    flags = {option.name: option.opts[0] for option in context.command.params if option.name}
    return {name: flags[name] for name in flags if context.get_parameter_source(name) is ParameterSource.COMMANDLINE}


def refuse_typed(needs: str, *names: str) -> None:
    """An option that would do nothing is a mistake."""
    for name, flag in typed().items():
        if name in names:
            raise InputError(f"{flag} goes with {needs}")


def take_prompts(given: dict[str, Any]) -> dict[str, Any]:
    """Remove the options of `prompts` from a command's keyword arguments."""
    return {name: given.pop(name) for name in names(prompts) if name in given}


def take_composer(given: dict[str, Any]) -> "Composer":
    from causalarc.prompts.cases import Composer  # not for the commands that write no prompt

    return Composer(**take_prompts(given))


def refuse_same(out: Path, source: Path) -> None:
    if out.exists() and out.samefile(source):
        raise InputError(f"{out}: it is the source; write to another file")
