"""Checks each step that a reply writes down against the truth, when the reply is scored."""

from collections.abc import Mapping, Sequence
from typing import Any

from causalarc.evaluators.records import SANDBOX_FAILED, Judged
from causalarc.grids.checks import Grid
from causalarc.methods.attribution.scenes import check_causes, check_scenes
from causalarc.methods.attribution.steps import Finding
from causalarc.methods.attribution.transcripts import check_grids
from causalarc.problems.reading.reasoning import finished_part
from causalarc.problems.reading.sections import sections_in
from causalarc.sandbox.extraction import extract_program
from causalarc.sandbox.results import SandboxError
from causalarc.sandbox.runner import Runner


def with_checks(attempt: Judged, truth: Mapping[str, Any], expected: Any, runner: Runner) -> Judged:
    """Right answers are checked too: a misreading that is as common among them explains little."""
    if not attempt.reply or attempt.verdict not in ("correct", "wrong"):
        return attempt
    sections = sections_in(finished_part(attempt.reply) or "")
    found: dict[str, Any]
    try:
        if truth["kind"] == "grids":
            look, rule = check_grids, check_program(sections.get("rule"), truth, expected, runner)
        else:
            look, rule = check_scenes, check_causes(sections.get("rule"), truth, expected)
        demo, test = (look(sections.get(part), truth[part]) for part in ("demos", "test"))
        found = {"steps": {"demo": demo.record(), "inductive": rule.record(), "test": test.record()}}
    except SandboxError as error:
        found = {"error": f"{SANDBOX_FAILED}: {error}"}
    return attempt.model_copy(update={"findings": attempt.findings | found})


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
