"""An answer that is a program. Here it is only text: nothing outside the sandbox parses or runs it."""

from collections.abc import Iterable
from itertools import accumulate
from typing import Any

import orjson

from causalarc.grids.checks import Grid
from causalarc.grids.views import STEPS, View
from causalarc.problems.forms import Form
from causalarc.sandbox.extraction import MAX_REPLY, extract_program

_LOOKUP = """\
# This is not the rule: it is a table of the inputs that are graded, to check the pipeline.
import json

OUTPUTS = {{
{rows}}}


def transform(grid):
    return json.loads(OUTPUTS[json.dumps(grid, separators=(",", ":"))])
"""


class ProgramForm(Form):
    name = "program"

    def __init__(self, function: str = "transform") -> None:
        self.function = function

    def read(self, text: str) -> Any:
        return extract_program(text, self.function)

    def accept(self, value: Any) -> Any:
        return value if isinstance(value, str) and value.strip() else None

    def write(self, value: Any) -> str:
        return f"```python\n{value.rstrip()}\n```"

    def in_view(self, view: View, value: Any) -> Any:
        return program_in(view, value)


def lookup_program(pairs: Iterable[tuple[Grid, Grid]]) -> str:
    """A program that knows these pairs and nothing else. The last are left out if a reply has no room."""
    outputs = {orjson.dumps(given).decode(): orjson.dumps(output).decode() for given, output in pairs}
    rows = [f'    "{given}": "{output}",\n' for given, output in outputs.items()]
    room, lengths = MAX_REPLY - 2 * len(_LOOKUP), accumulate(map(len, rows))
    return _LOOKUP.format(rows="".join(row for row, length in zip(rows, lengths, strict=True) if length <= room))


# The program gets a module of its own, so that a `transform` that calls itself does not call the wrapper.
_WRAPPER = """\
# The program below was written for grids that were {words}.
import ast, sys, types

SOURCE = (
{source}
)
inner = sys.modules["inner"] = types.ModuleType("inner")
try:
    exec(compile(SOURCE, "inner", "exec"), vars(inner))
except SystemExit as stop:
    if stop.code:
        raise


def entry():
    if callable(vars(inner).get("transform")):
        return inner.transform
    functions = [node for node in ast.parse(SOURCE).body if isinstance(node, ast.FunctionDef)]
    used = {{n.id for f in functions for n in ast.walk(f) if isinstance(n, ast.Name) and n.id != f.name}}
    fitting = [f.name for f in functions if f.args.args and len(f.args.args) - len(f.args.defaults) <= 1]
    entries = {{"transform", "solve", "solver", "solution", "main", "predict", "program", "rule"}}
    ranks = {{n: (n[0] != "_", n in entries, not entries.isdisjoint(n.split("_"))) for n in fitting if n not in used}}
    [name] = [name for name in ranks if ranks[name] == max(ranks.values())]
    return vars(inner)[name]


def is_listed(value):
    return isinstance(value, (list, tuple)) or getattr(value, "ndim", 0) > 0


def shown(grid, swap, down, across, colors):
    if not (is_listed(grid) and all(map(is_listed, grid))):
        return grid  # no grid in any view
    rows = list(zip(*grid, strict=True)) if swap else list(grid)
    moved = {{old: new for old, new in enumerate(colors) if old != new}}
    return [[moved.get(cell, cell) if moved else cell for cell in row[::across]] for row in rows[::down]]


def transform(grid):
    return shown(entry()(shown(grid, {there})), {back})
"""


def program_in(view: View, source: str) -> str:
    """Where `source` takes x to y, the result takes `view.grid(x)` to `view.grid(y)`."""
    there, back = (", ".join(map(str, (*STEPS[each.symmetry], each.colors))) for each in (view.inverse, view))
    lines = "\n".join(f"    {line!r}" for line in source.splitlines(keepends=True))
    return _WRAPPER.format(words=view.inverse.words(), source=lines, there=there, back=back)
