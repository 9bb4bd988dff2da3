"""Finds pairs that a task holds twice."""

from collections.abc import Iterator

from causalarc.tasks.record import Task


def repeats(task: Task) -> Iterator[str]:
    """Only a counterfactual may share an input, with pairs of its own unit, and then not the output too."""
    first_input: dict[str, tuple[str, str]] = {}
    first_pair: dict[str, str] = {}
    for place, pair in task.pairs():
        family = place.partition(".")[0]
        earlier, earlier_family = first_input.setdefault(str(pair.input), (place, family))
        twin = first_pair.setdefault(str([pair.input, pair.output]), place)
        if twin != place:
            yield f"{place}: it repeats {twin}"
        elif earlier_family != family:
            yield f"{place}: it repeats the input of {earlier}"
