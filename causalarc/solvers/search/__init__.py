"""A solver that searches for a program which turns the demos' inputs into their outputs. It needs numba."""

from causalarc.solvers.search.solver import SearchSolver

__all__ = ["SearchSolver"]
