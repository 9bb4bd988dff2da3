"""Lets an object draw itself in a notebook."""

from importlib import import_module


class Displayed:
    """`reports` does the drawing, and lies above the classes that are drawn, so it is looked up only when needed."""

    def _repr_html_(self) -> str:
        html: str = import_module("causalarc.reports.notebook").html_of(self)
        return html
