"""What a run's reasoner was shown: text, pictures, or a perceiver's words."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from causalarc.evaluators.runs import Run
from causalarc.methods.perception.perceivers import ExactPerceiver
from causalarc.solvers.augarc import SETTING as AUGARC

EXACT_MARK = "¶"
_EXACT = (
    f"{EXACT_MARK} Each picture was described by code, from the data that it was drawn from. This is the score under "
    "perfect perception, and no measure of the model's sight."
)
_PROGRAMS = "A LOGO program also settles where a shape begins and which way it runs, which no picture shows."


def perceiver_of(run: Run) -> str | None:
    name = run.manifest.solver.settings.get("perceiver")
    return None if name is None else str(name)


def is_exact(run: Run) -> bool:
    return perceiver_of(run) == ExactPerceiver.name


def described_exactly(settings: Mapping[str, Any]) -> bool:
    """Whether code described the pictures for a solver, or for any member within it."""
    within = settings.get("member_settings", ())
    return settings.get("perceiver") == ExactPerceiver.name or any(map(described_exactly, within))


def sight(run: Run) -> str:
    """What follows the solver's name in a run's label."""
    perceiver = perceiver_of(run)
    if perceiver is None:
        shown = ", images" if run.manifest.prompts.get("images") else ""
        return shown + f" {EXACT_MARK}" * described_exactly(run.manifest.solver.settings)  # for an ensemble's member
    shown = "only descriptions" if run.manifest.solver.settings.get("descriptions_only") else "described"
    by = f"code {EXACT_MARK}" if is_exact(run) else "itself" if describes_itself(run) else perceiver
    return f", {shown} by {by}"


def describes_itself(run: Run) -> bool:
    return identity(run) == identity(run, "perceiver_")


def identity(run: Run, prefix: str = "") -> tuple[object, ...]:
    """What tells the reasoner from another model; or the perceiver, with the prefix of its settings."""
    solver = run.manifest.solver
    named = (solver.settings.get(prefix + name) for name in ("base_url", "reasoning_effort"))
    return perceiver_of(run) if prefix else solver.settings.get(AUGARC, solver.name), *named


def sight_notes(runs: Sequence[Run]) -> Iterator[str]:
    if exact := [run for run in runs if is_exact(run)]:
        drawings = any(next(run.problems()).form == "side" for run in exact)
        yield _EXACT + f" {_PROGRAMS}" * drawings
