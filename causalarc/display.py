"""Lets an object draw itself in a notebook."""

from collections.abc import Callable

from causalarc.hooks import Hook

_DRAWINGS: Hook[Callable[[object], str]] = Hook("notebook")


class Displayed:
    def _repr_html_(self) -> str:
        return "".join(html_of(self) for html_of in _DRAWINGS)
