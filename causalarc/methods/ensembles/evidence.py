"""What a solver can say for an answer: `fit` of its `demos` are reproduced by a `program`, with some `doubt`."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from causalarc.errors import printable

# The chance that the search is right, against its doubt, as a logistic curve through its scores on ARC-1 training.
_EVEN_DOUBT, _SPREAD = 8.5, 1.5
_CERTAIN = 4.0  # a sure answer outvotes a member that gives one answer three times
_FULL_FIT, _PART_FIT = 2.0, 0.2
_LONGEST_ACCOUNT = 300


@dataclass(frozen=True)
class Support:
    fit: int
    demos: int
    doubt: float | None = None
    program: str | None = None

    @classmethod
    def of(cls, evidence: Mapping[str, Any]) -> "Support | None":
        """Nothing but these four keys is ever read."""
        fit, demos, doubt, program = (evidence.get(key) for key in ("fit", "demos", "doubt", "program"))
        if not (isinstance(fit, int) and isinstance(demos, int) and 0 <= fit <= demos and demos):
            return None
        doubt = doubt if isinstance(doubt, int | float) and abs(doubt) < 1e9 else None
        return cls(fit, demos, doubt, program if isinstance(program, str) else None)

    @property
    def strength(self) -> float:
        """What a vote is multiplied by. A long enough table fits any demos, so a stated doubt outranks the fit."""
        if self.doubt is not None:
            return _CERTAIN / (1 + math.exp(min(100, (self.doubt - _EVEN_DOUBT) / _SPREAD)))
        return _FULL_FIT if self.fit == self.demos else _PART_FIT * (1 + self.fit) / (1 + self.demos)

    def in_words(self, is_program: bool) -> str:
        """For a reflector."""
        fits = f"reproduces {self.fit} of the {self.demos} examples"
        if is_program:
            return f"It was run, and {fits}."
        account = f" ({printable(self.program[:_LONGEST_ACCOUNT])})" if self.program else ""
        text = f"It comes from a program{account} that {fits}."
        if self.doubt is None:
            return text
        if self.strength < 1:
            return f"{text} Programs as long or as ill-fitting as this one are seldom right on a new case."
        return f"{text} Programs this short are {'usually' if self.strength > 3 else 'sometimes'} right on a new case."
