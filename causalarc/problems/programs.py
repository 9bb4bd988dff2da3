"""An answer that is a program. Here it is only text: nothing outside the sandbox parses or runs it."""

from collections.abc import Iterable
from itertools import accumulate
from typing import Any

import orjson

from causalarc.grids.checks import Grid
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

    def read(self, text: str) -> Any:
        return extract_program(text)

    def accept(self, value: Any) -> Any:
        return value if isinstance(value, str) and value.strip() else None

    def write(self, value: Any) -> str:
        return f"```python\n{value.rstrip()}\n```"


def lookup_program(pairs: Iterable[tuple[Grid, Grid]]) -> str:
    """A program that knows these pairs and nothing else. The last are left out if a reply has no room."""
    outputs = {orjson.dumps(given).decode(): orjson.dumps(output).decode() for given, output in pairs}
    rows = [f'    "{given}": "{output}",\n' for given, output in outputs.items()]
    room, lengths = MAX_REPLY - 2 * len(_LOOKUP), accumulate(map(len, rows))
    return _LOOKUP.format(rows="".join(row for row, length in zip(rows, lengths, strict=True) if length <= room))
