"""The three ways in which ARC scores are added up. They differ wherever a task has several test inputs."""

from collections.abc import Mapping
from typing import Any

from causalarc.evaluators.records import Manifest


def is_arc_style(summary: Mapping[str, Any], manifest: Manifest) -> bool:
    """Whether the run's problems are its tasks' test inputs, each asked once."""
    once = len(summary["by_demos"]) == 1 and manifest.prompts.get("replicates", 1) == 1
    return list(summary["by_setting"]) == ["ar"] and once and not summary["apart"]


def arc_rules(summary: Mapping[str, Any], manifest: Manifest) -> dict[str, Any] | None:
    if not is_arc_style(summary, manifest):
        return None
    tasks = summary["tasks"]
    points = round(tasks["fraction"] * tasks["n"], 9)
    return {
        "whole_task": {"n": tasks["n"], "correct": tasks["correct"], "accuracy": tasks["correct"] / tasks["n"]},
        "task_fraction": {"n": tasks["n"], "correct": points, "accuracy": tasks["fraction"]},
        "per_grid": {key: summary[key] for key in ("n", "correct", "accuracy")},
    }
