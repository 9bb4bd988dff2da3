"""What Python shows a person: an object that draws itself in a notebook, and a progress bar."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from causalarc.hooks import Hook

if TYPE_CHECKING:
    from rich.progress import Progress

_DRAWINGS: Hook[Callable[[object], str]] = Hook("notebook")


class Displayed:
    def _repr_html_(self) -> str:
        return "".join(html_of(self) for html_of in _DRAWINGS)


def progress_bar(shown: bool = True) -> "Progress":
    """On stderr, if that is a terminal."""
    from rich.console import Console  # every world imports this module, and most draw no bar
    from rich.progress import MofNCompleteColumn, Progress

    console = Console(stderr=True)
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    return Progress(*columns, console=console, transient=True, disable=not (shown and console.is_terminal))
