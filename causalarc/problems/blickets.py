"""ACRE's label rule. The machine lights when at least one of the objects on it is a cause."""

from collections.abc import Hashable, Iterable


def light_for(trials: Iterable[tuple[Iterable[Hashable], str]], query: Iterable[Hashable]) -> str:
    """What follows for the query from trials, each of which is some objects and their light."""
    seen = [(set(things), light) for things, light in trials]
    cleared = {thing for things, light in seen if light == "off" for thing in things}
    asked = set(query)
    if asked <= cleared:
        return "off"
    return "on" if any(light == "on" and things - cleared <= asked for things, light in seen) else "undetermined"
