"""How much searching is left: CPU seconds, or a count of steps where runs must repeat exactly."""

import time

# Ranking, and the step that is under way when time runs out, must fit in the limit too.
_USABLE_SHARE = 0.9


class Budget:
    """A node is one operation applied to all the grids of a puzzle, or other work of about that size."""

    def __init__(self, seconds: float, nodes: int | None = None, *, within: "Budget | None" = None) -> None:
        self._deadline = time.thread_time() + seconds * _USABLE_SHARE
        self._nodes, self._within = nodes, within

    def spend(self, nodes: int = 1) -> bool:
        """Charge for some work, and say whether the search may go on."""
        if self._nodes is not None:
            self._nodes -= nodes
        if self._within is not None:
            self._within.spend(nodes)
        return not self.exhausted

    @property
    def exhausted(self) -> bool:
        return time.thread_time() >= self._deadline if self._nodes is None else self._nodes <= 0

    def share(self, fraction: float) -> "Budget":
        """A part of what is left. What it spends is spent here too."""
        nodes = None if self._nodes is None else int(self._nodes * fraction)
        return Budget((self._deadline - time.thread_time()) * fraction, nodes, within=self)
