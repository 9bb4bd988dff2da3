"""Checks each step that a reply writes down against the truth, when the reply is scored."""

from collections.abc import Mapping
from typing import Any

from causalarc.evaluators.records import SANDBOX_FAILED, Judged
from causalarc.methods.attribution.rules import check_program
from causalarc.methods.attribution.scenes import check_causes, check_scenes
from causalarc.methods.attribution.transcripts import check_grids
from causalarc.problems.reading.reasoning import finished_part
from causalarc.problems.reading.sections import sections_in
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
