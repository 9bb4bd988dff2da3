"""Solvers that choose among the answers of other solvers."""

from causalarc.methods.ensembles.members import Member
from causalarc.methods.ensembles.solver import Ensemble

__all__ = ["Ensemble", "Member"]
