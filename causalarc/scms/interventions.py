"""An intervention: changes to variables, made in order."""

from typing import Any, Self

from causalarc.errors import WorldError, brief
from causalarc.scms.changes import Change, Copy, Edit, Set, Use
from causalarc.scms.regions import Frozen


class Intervention(Frozen):
    changes: tuple[Change, ...] = ()

    @classmethod
    def of(cls, /, *parts: "Intervention | Change", **forced: Any) -> Self:
        """Join interventions and changes. `name=value` is short for `Set(variable=name, value=value)`."""
        changes: list[Change] = []
        for part in parts:
            if isinstance(part, Intervention):
                changes.extend(part.changes)
            elif isinstance(part, Edit | Copy | Use):
                changes.append(part)
            else:
                raise WorldError(f"{brief(part)} is neither an intervention nor a change")
        for name, value in forced.items():
            if callable(value):
                raise WorldError(f"{name}: a function is not data; declare it with @alternative and pass Use")
            changes.append(Set(variable=name, value=value))
        return cls(changes=tuple(changes))

    def in_force(self) -> dict[str, list[Change]]:
        """The changes by variable, without those that a later replacement of the mechanism undoes."""
        by_variable: dict[str, list[Change]] = {}
        for change in self.changes:
            if replaces_mechanism(change):
                by_variable[change.variable] = [change]
            else:
                by_variable.setdefault(change.variable, []).append(change)
        return by_variable


class Described(Intervention):
    """An intervention as tasks store it and solvers see it: the data, and the same in plain English."""

    description: str


def replaces_mechanism(change: Change | Edit) -> bool:
    """Whether the old value no longer matters, so that the edges into the variable are cut."""
    return isinstance(change, Copy | Use) or (isinstance(change, Set) and change.where is None)
