"""From what a user names to a solver, for the command and the function alike."""

from collections.abc import Sequence

from causalarc.methods.ensembles.files import is_ensemble_file, load_ensemble
from causalarc.problems.solving import Solver
from causalarc.sandbox.runner import Runner
from causalarc.solvers.registry import SolverSpec, as_solver, repairing


def build_solver(
    spec: SolverSpec,
    runner: Runner,
    settings: Sequence[str],
    *,
    repair: int,
    time_limit: float | None,
    workers: int,
    needs_keys: bool = True,
) -> Solver:
    if is_ensemble_file(spec):
        spec = load_ensemble(str(spec), runner=runner, workers=workers, needs_keys=needs_keys)
    if repair:
        spec = repairing(spec, repair, runner, settings)
    return as_solver(spec, time_limit=time_limit, workers=workers)
