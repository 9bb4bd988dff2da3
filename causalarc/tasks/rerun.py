"""From a record back to the world that made it, and the faults that the record has against that world."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from causalarc.errors import InputError, WorldError, brief
from causalarc.grids.colors import color_words
from causalarc.scms.glossary import Glossary
from causalarc.scms.interventions import Intervention
from causalarc.scms.model import SCM
from causalarc.scms.registry import find_worlds, lookup
from causalarc.tasks.certificates import certificate_faults
from causalarc.tasks.record import Intervened, Task
from causalarc.tasks.viewing import fixed_colors, record_in, restored, view_of


def world(
    source: str | Path | type[SCM] | Task, /, rule: Mapping[str, Any] | None = None, seed: int = 0, **options: Any
) -> SCM:
    """A world with one rule: a task's own, or that of a name, a paper id, a class or a `.py` file.

    What `rule` leaves open is drawn once, from the seed. `world.rule` holds it all.
    """
    if isinstance(source, Task):
        if rule or seed or options:
            raise InputError("a task has its own rule and options; to change them, ask for its world by name")
        try:
            return world_of(source)
        except InputError as error:
            raise InputError(f"task {source.id}: {error}") from None
    if not isinstance(source, str | Path | type):
        raise InputError(f"{brief(source)} is not a generated task, nor a world's name, class or file")
    first, *others = find_worlds(source)
    if others:
        raise InputError(f"{source}: it defines several worlds; load it, then ask for one by name")
    own_seed = {"seed": seed} if "seed" in first.Options.model_fields and seed else {}
    return first(rule, **options, **own_seed).seeded(seed)


def world_of(task: Task) -> SCM:
    """The task's world under the task's rule. Raises InputError where that world is not at hand."""
    if task.world is None:
        raise InputError("it does not come from a causal world")
    world_class = lookup(task.world.name)
    if world_class is None:
        raise InputError(f"the world {task.world.name!r} is not installed; name its file with --world-file")
    if task.world.version not in (world_class.version, *world_class.earlier_versions):
        raise InputError(
            f"it was made by version {task.world.version} of {task.world.name}, "
            f"and version {world_class.version} is installed"
        )
    if "rule" in task.world.options:
        raise WorldError(f"{task.world.name}: unknown option 'rule'")
    options = {**task.world.options, **world_class.earlier_versions.get(task.world.version, {})}
    return world_class(task.world.rule, **options)


def stale_pairs(task: Task, world: SCM) -> list[str]:
    """Run every unit of the task again, and name each grid or description that comes out otherwise."""
    if task.view:
        return _stale_variant(task, world)
    pairs = dict(task.pairs())
    faults = [f"{place}: it records no unit to rerun" for place, pair in pairs.items() if pair.unit is None]
    units = {place: int(pair.unit, 16) for place, pair in pairs.items() if pair.unit}
    interventions = {place: pair.do for place, pair in pairs.items() if isinstance(pair, Intervened)}
    for place, unit in units.items():
        factual = place.partition(".counterfactuals")[0] if place.startswith("train") else f"{place}.factual"
        if units.get(factual, unit) != unit:
            faults.append(f"{place}: it is not the same unit as its factual pair")
    if task.world and task.world.logic != world.logic(world.rule):
        faults.append("world.logic: it differs from what the world gives")
    if not units:
        return faults
    try:
        outcome = world.run(world.draw_units(list(units.values())))
        outcome = world.counterfactual(outcome, [interventions.get(place, Intervention()) for place in units])
        descriptions = {place: world.describe(do) for place, do in interventions.items()}
    except InputError as error:
        return [*faults, f"it cannot be rerun: {error}"]
    for place, grids in zip(units, outcome.pairs(), strict=True):
        for name, grid in zip(("input", "output"), grids, strict=True):
            if getattr(pairs[place], name) != grid:
                faults.append(f"{place}.{name}: it differs from what the world gives")
    wrong = [place for place, do in interventions.items() if do.description != descriptions[place]]
    faults += certificate_faults(task, world)
    return faults + [f"{place}.do.description: the world says {descriptions[place]!r}" for place in wrong]


def _stale_variant(task: Task, world: SCM) -> list[str]:
    """A variant is sound if its original is, and gives it again."""
    view = view_of(task)
    if moved := sorted(set(view.moved_colors) & set(fixed_colors(task, world))):
        return [f"view.colors: {color_words(moved[0])} has a meaning in this task, and must stay"]
    try:
        original = restored(task, world)
        again = Task.model_validate(record_in(view, original, Glossary.of(world)))
    except InputError as error:
        return [str(error).removesuffix(", so it cannot be turned; run validate")]
    faults = [f"its original, {original.id}: {fault}" for fault in stale_pairs(original, world)]
    if (again.world, _descriptions(again)) != (task.world, _descriptions(task)):
        faults.append("view: its words are not those that the world gives in this view")
    return faults


def _descriptions(task: Task) -> list[str]:
    return sorted(pair.do.description for _, pair in task.pairs() if isinstance(pair, Intervened))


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
