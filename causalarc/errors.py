"""The errors that a user can mend. The command line prints each as one line and exits with 2."""

from collections.abc import Iterable
from difflib import get_close_matches

_MOST_NAMES_LISTED = 12


class InputError(ValueError):
    """A bad option, name or file. The message gives the place and the cause."""


class WorldError(InputError):
    """A world, or an intervention on it, is not a sound causal model."""


def unknown(what: str, name: str, known: Iterable[str]) -> str:
    """Say that a name is not known, and suggest the nearest one."""
    by_lower_case = {option.lower(): option for option in known}
    listed = len(by_lower_case) <= _MOST_NAMES_LISTED
    wanted = name.lower()[:100]
    # Likeness alone would let the hash that ends a task's id decide.
    begun = [option for option in by_lower_case if wanted and option.startswith(f"{wanted}-")]
    nearest = begun or get_close_matches(wanted, by_lower_case, n=1, cutoff=0.5 if listed else 0)
    message = f"unknown {what} {brief(name)}"
    if nearest:
        return f"{message}; did you mean {by_lower_case[nearest[0]]!r}?"
    return f"{message}; choose from {', '.join(by_lower_case.values())}" if by_lower_case else message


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
