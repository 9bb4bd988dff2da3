"""Solvers that choose among the answers of other solvers."""

from causalarc.solvers.ensembles.members import Member
from causalarc.solvers.ensembles.solver import Ensemble

__all__ = ["Ensemble", "Member"]
