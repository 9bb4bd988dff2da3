"""What a user is told, each in one line: errors that they can mend, which exit with 2, and notices."""

import logging
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from numbers import Integral
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pydantic import ValidationError

_MOST_NAMES_LISTED = 12

# A message names an option by its flag, and these tables give it in Python. Other flags, such as a server's, stay.
_ARGUMENTS = """actions attempts base-url budget demos experiments export extra flow judge limit max-tokens model pairs
    perceiver reasoning-effort repair replicates retries sample scheduler seed shard suite temperature templates
    time-limit timeout up-to workers"""
_SWITCHES = "augarc cache checked descriptions-only dry-run images no-sandbox overwrite traces"
_IN_PYTHON = {
    **{f"--{name}": name.replace("-", "_") for name in _ARGUMENTS.split()},
    **{f"--{name}": f"{name.replace('-', '_')}=True" for name in _SWITCHES.split()},
    "--no-cache": "cache=False",
    "--list": "Report.names",
    "-o": "out",
    "-n": "n",
    "--import": "labels",
    "--price": "prices",
    "--problems": "problems",
    "--rpm": "per_minute",
    "--setting": "settings",
    "--setting lab": "the setting lab",
    "--setting ps": "the setting ps",
    "--split": "splits",
    "--split train or --split test": "the option split, train or test",
    "--split is for": "the option split is for",
    "--world": "worlds",
    "a --model": "a model",
    "with --model": "with a model",
    "attribute --judge": "attribute with a judge",
    "--model hf:NAME": "a LocalModel",
    "--solver search": "the solver search",
    "--set": "the option",
    "--ttt-set": "the TTTSolver option",
    "name its file with --world-file": "first load its file with causalarc.world(FILE)",
    "score --submission": "score_submission",
}
_FLAG = re.compile(rf"(?<![^\s(])({'|'.join(sorted(_IN_PYTHON, key=len, reverse=True))})(?![\w/-]|\.\w)( [0-9])?")
_command_lines: list[None] = []


@contextmanager
def on_command_line() -> Iterator[None]:
    """While a command runs, messages keep their flags, in every thread."""
    _command_lines.append(None)
    try:
        yield
    finally:
        _command_lines.pop()


def in_callers_terms(message: str) -> str:
    """With flags on the command line, and with the names of arguments in Python."""
    return (
        message
        if _command_lines
        else _FLAG.sub(lambda flag: _IN_PYTHON[flag[1]] + (flag[2] or "").replace(" ", "="), message)
    )


class InputError(ValueError):
    """A bad option, name or file. The message is one line, with the place and the cause."""

    def __str__(self) -> str:
        return in_callers_terms(super().__str__())


class WorldError(InputError):
    """A world, or an intervention on it, is not a sound causal model."""


def unknown(what: str, name: str, known: Iterable[str]) -> str:
    """Say that a name is not known, and suggest the nearest one."""
    by_lower_case = {option.lower(): option for option in known}
    few = len(by_lower_case) <= _MOST_NAMES_LISTED
    wanted = name.lower()[:100]
    # Likeness alone would let the hash that ends a task's id decide.
    begun = [option for option in by_lower_case if wanted and option.startswith(f"{wanted}-")]
    nearest = begun or get_close_matches(wanted, by_lower_case, n=1, cutoff=0.5 if few else 0)
    message = f"unknown {what} {brief(name)}"
    if nearest:
        return f"{message}; did you mean {by_lower_case[nearest[0]]!r}?"
    return f"{message}; choose from {', '.join(by_lower_case.values())}" if by_lower_case else message


def invalid(place: str, error: "ValidationError") -> InputError:
    """The first fault in a stored record, with the field that has it."""
    first = error.errors()[0]
    return InputError(": ".join(filter(None, [place, ".".join(map(str, first["loc"])), first["msg"]])))


def whole_number(name: str, value: object, least: int | None = None) -> int:
    """An integer of any type, such as numpy's, as a plain one."""
    if not isinstance(value, Integral):
        raise InputError(f"{name} must be a whole number, not {brief(value)}")
    if least is not None and int(value) < least:
        raise InputError(f"{name} must be at least {least}")
    return int(value)


def brief(value: object, width: int = 60) -> str:
    """Quote a user's value, cut to fit in a message."""
    try:
        text = repr(value)
    except RecursionError:
        text = f"a {type(value).__name__} that is nested too deeply"
    return text if len(text) <= width else text[: width - 3] + "..."


def printable(text: str) -> str:
    """One line without control characters, so that foreign text cannot drive a terminal."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in " ".join(text.splitlines()))


def _as_one_line(record: logging.LogRecord) -> bool:
    record.msg, record.args = in_callers_terms(printable(record.getMessage())), ()
    return True


# Python shows its warnings unless logging is set up otherwise. The command line shows its information too.
notices = logging.getLogger("causalarc")
notices.addFilter(_as_one_line)


def counted(number: int, noun: str) -> str:
    return f"{number or 'no'} {noun}{'s' * (number != 1)}"


def listed(items: Iterable[object], conjunction: str = "and") -> str:
    *others, last = map(str, items)
    return f"{', '.join(others)} {conjunction} {last}" if others else last


def either(items: Iterable[object]) -> str:
    return listed(items, "or")
