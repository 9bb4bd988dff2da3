"""Checks a rule that is a program, by running it on what is truly there and not on what the reply says it sees."""

from collections.abc import Mapping, Sequence
from typing import Any

from causalarc.grids.checks import Grid
from causalarc.methods.attribution.steps import Finding
from causalarc.sandbox.extraction import extract_program
from causalarc.sandbox.runner import Runner

# The sandbox sends a grid alone. This goes after the program, so its lines keep their numbers, and puts the name
# `transform` back on the first call, so the program may call itself. It may also leave out arguments that it needs not.
_ADAPTER = """
def _with_arguments(rule, arguments):
    def called(grid):
        import copy, inspect

        globals()["transform"] = rule
        for count in range(len(arguments), 0, -1):
            try:
                inspect.signature(rule).bind(grid, *arguments[:count])
            except TypeError:
                continue
            return rule(grid, *copy.deepcopy(arguments[:count]))
        return rule(grid)

    return called


transform = _with_arguments(transform, {arguments!r})
"""


def check_program(section: str | None, truth: Mapping[str, Any], expected: Grid, runner: Runner) -> Finding:
    """Only a wrong grid shows a wrong rule. A crash may be a slip of the pen, so it shows nothing."""
    source = extract_program(section) if section else None
    if source is None:
        return Finding(None, "the reply has no program in a section for the rule")
    demos, arguments = truth["demos"], truth["arguments"]
    pairs = [(demos[f"{name} input"], demos[f"{name} output"]) for name in truth["fits"]]
    question = (list(truth["test"].values())[-1], expected)
    # Apart from the question, so that a program which is slow on one is still heard on the other.
    checks = runner.check(_given(source, [None] * len(arguments)), pairs)
    checks += runner.check(_given(source, arguments), [question])
    named = list(zip([*truth["fits"], "the question"], checks, strict=True))
    for name, check in named:
        if not check.right and check.result.failure is None:
            return Finding(False, f"the program gives a wrong output for {name}")
    for name, check in named:
        if check.result.failure:
            return Finding(None, f"the program fails on {name}: {check.result.failure}", "no_rule")
    return Finding(True)


def _given(source: str, arguments: Sequence[Any]) -> str:
    return source + _ADAPTER.format(arguments=list(arguments)) if arguments else source
