"""What the HTML pages share. A page is one file that loads nothing, and foreign text in it stays text."""

from base64 import b64encode
from functools import cache
from hashlib import sha256
from importlib.resources import files
from typing import Any

import orjson
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from causalarc.grids.checks import Grid
from causalarc.grids.colors import PALETTE, hex_of
from causalarc.reports import style
from causalarc.reports.graph_picture import LEGEND, graph_svg
from causalarc.version import __version__


def grid_svg(grid: Grid) -> Markup:
    height, width = len(grid), len(grid[0])
    squares: dict[int, list[str]] = {}
    for y, row in enumerate(grid):
        for x, color in enumerate(row):
            squares.setdefault(color, []).append(f"M{x} {y}h1v1h-1z")
    paths = "".join(f'<path fill="{hex_of(color)}" d="{"".join(cells)}"/>' for color, cells in squares.items())
    size = f'viewBox="0 0 {width} {height}" style="width:{width * 12}px"'
    return Markup(f'<svg class="grid" role="img" aria-label="{height} by {width} grid" {size}>{paths}</svg>')


def data_url(svg: bytes) -> str:
    return f"data:image/svg+xml;base64,{b64encode(svg).decode()}"


def joined_script(*names: str) -> Markup:
    """These scripts as one, after the palette and the drawing code that they all use."""
    sources = [
        files("causalarc.reports").joinpath("templates", name).read_text("utf-8") for name in ("drawing.js", *names)
    ]
    return Markup("\n".join(['"use strict";', f"const PALETTE = {orjson.dumps(PALETTE).decode()};", *sources]))


def security_policy(script: str) -> str:
    """The browser itself then refuses any request, and any script but this one."""
    digest = b64encode(sha256(script.encode()).digest()).decode()
    return f"default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'sha256-{digest}'"


@cache
def _environment() -> Environment:
    loader = PackageLoader("causalarc.reports")
    environment = Environment(
        loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= {"grid_svg": grid_svg, "graph_svg": graph_svg, "data_url": data_url}
    environment.globals |= {"style": style, "version": __version__, "legend": LEGEND}
    environment.globals |= {"joined_script": joined_script, "security_policy": security_policy}
    return environment


def render_page(template: str, **values: Any) -> bytes:
    return _environment().get_template(template).render(values).encode()
