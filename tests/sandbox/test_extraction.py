import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from causalarc.sandbox import extract_program
from causalarc.sandbox.extraction import MAX_REPLY

PROGRAM = '''import numpy as np
from collections import (
    Counter,
)

BLUE = 1
shift: int = 2
moves = {
"up": (-1, 0),  # the smiley :( and the apostrophe's end
}
low, high = 0, 9.

# Mirror it, as the examples do
@np.errstate(all="ignore")
def transform(grid):
    """Mirror the grid.

This line is not indented.
    """
    return helper(grid)

def helper(grid):
    return np.fliplr(grid)
'''
DRAFT = "def transform(grid):\n    return grid\n"
SOLVE = "def solve(grid):\n    return grid[::-1]\n"


def fenced(code: str, language: str = "python") -> str:
    return f"```{language}\n{code}```\n"


REPLIES = {
    "bare": PROGRAM,
    "fenced": f"Here it is.\n{fenced(PROGRAM)}That is all.",
    "no language": fenced(PROGRAM, ""),
    "other spelling": fenced(PROGRAM, " Python3 title=a.py"),
    "tildes": f"~~~py\n{PROGRAM}~~~",
    "after a draft": fenced(DRAFT) + "No, rather:\n" + fenced(PROGRAM),
    "after an unfenced draft": DRAFT + "No, rather:\n" + fenced(PROGRAM),
    "before usage": fenced(PROGRAM) + fenced("grid = [[1]]\nprint(transform(grid))\n"),
    "before a test": fenced(PROGRAM) + fenced("def check(grid):\n    assert transform(grid) == grid\n"),
    "before output": fenced(PROGRAM) + fenced("[[1]]\n", "") + fenced(DRAFT, "output"),
    "in a list item": "1. The code:\n" + textwrap.indent(fenced(PROGRAM), "   "),
    "opened after words": f"Here: ```python\n{PROGRAM}```",
    "closed after code": f"```python\n{PROGRAM.rstrip()}```\nDone.",
    "never closed": f"```python\n{PROGRAM}",
    "fences mentioned": f"I put it in a ```python fence, as asked.\n{fenced(PROGRAM)}",
    "Windows line ends": fenced(PROGRAM).replace("\n", "\r\n"),
    "among prose": f"Let's see (it isn't hard:\nNote: mirror\n\n{PROGRAM}\nThis flips it.\n    Indented prose.",
    "among prose like code": f"output = input.T\nso:\nimport numpy first\n{PROGRAM}from the left, it is mirrored",
    "before a sentence like a call": f"{PROGRAM}\ntransform(grid) returns the mirror image.",
    "before a sentence like a condition": f"{PROGRAM}\nif empty, fine.",
    "indented among prose": f"The code:\n\n{textwrap.indent(PROGRAM, '    ')}\nThat is all.",
    "unfenced, among fenced grids": "```\n1 2\n```\n" + PROGRAM + "```\n2 1\n```",
}


@pytest.mark.parametrize("name", REPLIES)
def test_the_program_is_found(name):
    assert extract_program(REPLIES[name]) == PROGRAM


@pytest.mark.parametrize(
    "reply", ["", "I cannot tell.", "Call `def transform(grid)` on it.", fenced("[[1, 2]]\n"), "import tax is high"]
)
def test_a_reply_without_a_function_has_no_program(reply):
    assert extract_program(reply) is None


def test_a_function_under_another_name_is_found_before_its_usage():
    assert extract_program(fenced(SOLVE) + fenced("def main():\n    solve([[1]])\n")) == SOLVE


def test_a_broken_last_program_is_not_swapped_for_an_earlier_draft():
    broken = "def transform(grid):\n    return [row for\n"
    assert extract_program(fenced(DRAFT) + fenced(broken)) == broken


def test_a_fence_in_a_docstring_does_not_end_the_block():
    program = 'def transform(grid):\n    """\n    ```\n    1 2\n    ```\n    """\n    return grid\n'
    assert extract_program(fenced(program)) == program


def test_unfenced_parts_are_joined_across_prose():
    assert (
        extract_program(f"First:\nimport math\nThen a helper.\n{SOLVE}Last:\n{DRAFT}") == f"import math\n{SOLVE}{DRAFT}"
    )


@pytest.mark.parametrize("unit", ["(", "-", "`", "~", " ", "a.", "a,", "'\\", '"""', "def ", "```\n", "x=(\n"])
def test_a_flood_that_would_stall_a_pattern_or_overflow_the_parser_is_survived(unit):
    # At this size, quadratic time would be minutes.
    flood = unit * (120_000 // len(unit))
    assert extract_program(f"{fenced(DRAFT)}x = {flood}\n{flood}") == DRAFT


def test_only_the_end_of_a_huge_reply_is_read():
    assert extract_program(fenced(DRAFT) + " " * MAX_REPLY) is None
    assert extract_program(" " * MAX_REPLY + "\n" + fenced(DRAFT)) == DRAFT


@given(st.text(st.characters(exclude_characters="`~")), st.text(st.characters(exclude_characters="`~")))
def test_no_prose_changes_a_fenced_program(before, after):
    assert extract_program(f"{before}\n{fenced(PROGRAM)}{after}") == PROGRAM


@given(st.lists(st.sampled_from([*PROGRAM.splitlines(), "```", "```python", "Some words.", "  ~~~"])))
def test_every_line_of_a_program_comes_from_the_reply(lines):
    program = extract_program("\n".join(lines)) or ""
    assert {line.strip() for line in program.splitlines()} <= {"", *map(str.strip, lines)}
