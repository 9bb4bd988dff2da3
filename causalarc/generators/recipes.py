"""Turns a suite or some worlds, options and a seed into the recipe of each task."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from math import prod
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from causalarc.errors import InputError, brief, unknown
from causalarc.generators.suites import find_suite
from causalarc.scms.certified import CertifiedSCM
from causalarc.scms.model import SCM, option_fault, structure_of
from causalarc.scms.registry import find_worlds

MAX_SEED = 2**63 - 1
_MOST_COMBINATIONS = 1000
WorldSpec = str | Path | type[SCM]


class TaskOptions(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    demos: int = Field(5, ge=1, le=50)
    counterfactuals: int = Field(1, ge=0, le=10)
    interventional: int = Field(3, ge=0, le=50)
    interventions: Literal["all", "paper"] = "all"
    shortcuts: Literal["reject", "allow"] = "reject"
    noisy: bool = False  # no output need be settled, and only the setting `chance` is asked

    def recorded(self) -> dict[str, Any]:
        """A task's id rests on this, so an option that is younger than the first release is left out unless used."""
        return self.model_dump(exclude=set() if self.noisy else {"noisy"})


class CertifiedOptions(TaskOptions):
    demos: int = Field(4, ge=1, le=50)
    counterfactuals: int = Field(1, ge=1, le=10)  # only these can rule out a hidden cause as the lever
    interventional: int = Field(4, ge=0, le=50)
    interventions: Literal["all"] = "all"
    ceiling: float = Field(0.5, ge=0.01, lt=1)
    null_effects: float = Field(0, ge=0, le=1)


def _task_options(world: type[SCM]) -> type[TaskOptions]:
    return CertifiedOptions if issubclass(world, CertifiedSCM) else TaskOptions


@dataclass(frozen=True, eq=False)
class Recipe:
    """With an index, it determines a task."""

    world: SCM
    options: TaskOptions
    suite: str | None
    seed: int


@dataclass(frozen=True)
class Plan:
    """Tasks take the worlds in turn, and each world's tasks take its recipes in turn."""

    recipes: tuple[tuple[Recipe, ...], ...]
    notices: tuple[str, ...] = ()
    size: int | None = None  # of a frozen release

    def indices(self, n: int | None, start: int = 0) -> range:
        """The tasks to make. A release has a number of its own."""
        if self.size is None and n is None:
            raise InputError("give the number of tasks (-n)")
        stop = start + n if n is not None else self.size or 0
        if self.size and not start < stop <= self.size:
            raise InputError(f"{self.recipes[0][0].suite} is frozen at {self.size} tasks")
        return range(start, stop)

    def recipe(self, index: int) -> Recipe:
        turn, world = divmod(index, len(self.recipes))
        return self.recipes[world][turn % len(self.recipes[world])]


def make_plan(
    suite: str | None = None,
    worlds: Sequence[WorldSpec] = (),
    seed: int = 0,
    options: Mapping[str, Any] | None = None,
) -> Plan:
    """An option goes to every world that has it; `WORLD.option` goes to that world alone."""
    if (suite is None) == (not worlds):
        raise InputError("name either a suite (--suite) or some worlds (--world)")
    if not 0 <= seed <= MAX_SEED:
        raise InputError(f"the seed must be from 0 to {MAX_SEED}")
    named = None if suite is None else find_suite(suite)
    if named and named.size and (seed or options):
        raise InputError(f"{named.name} is frozen: it takes no options, and no seed but 0")
    classes = list(dict.fromkeys(w for spec in (named.worlds if named else worlds) for w in find_worlds(spec)))
    given, notices = _by_world(classes, options or {})
    defaults, _ = _by_world(classes, named.options if named else {})
    recipes = [
        _recipes(world, defaults[world] | given[world], named.name if named else None, seed) for world in classes
    ]
    return Plan(tuple(recipes), tuple(notices), (named and named.size) or None)


def _keys(world: type[SCM]) -> list[str]:
    rule = [] if issubclass(world, CertifiedSCM) else structure_of(world).named("rule")
    return [*_task_options(world).model_fields, *world.Options.model_fields, *rule]


def _by_world(
    worlds: Sequence[type[SCM]], options: Mapping[str, Any]
) -> tuple[dict[type[SCM], dict[str, Any]], list[str]]:
    by_world: dict[type[SCM], dict[str, Any]] = {world: {} for world in worlds}
    notices = []
    # General options come first, so that one for a single world overrides them.
    for key, value in sorted(options.items(), key=lambda item: "." in item[0]):
        prefix, _, name = key.rpartition(".")
        among = [world for world in worlds if not prefix or prefix in (world.name, world.paper_id)]
        if not among:
            raise InputError(f"{key}: {unknown('world', prefix, [world.name for world in worlds])}")
        takers = [world for world in among if name in _keys(world)]
        if not takers and any(name in structure_of(world).named("rule") for world in among):
            raise InputError(f"{key}: a certified world's rule cannot be fixed, since its ceilings assume it is drawn")
        if not takers and name == "split":
            raise InputError(
                "--split is for the suites circuit and composed; other suites draw their rules from the same few"
            )
        if not takers:
            raise InputError(unknown("option", name, [known for world in among for known in _keys(world)]))
        for world in takers:
            by_world[world][name] = value
        if name == "size" and len(takers) > 1:
            notices += _fit_sizes(takers, _swept(name, value), by_world)
    return by_world, notices


def _fit_sizes(worlds: Sequence[type[SCM]], sizes: list[Any], by_world: dict[type[SCM], dict[str, Any]]) -> list[str]:
    """Give each world the nearest size that it has. A size that suits no world is left to be refused."""
    ranges = {world: world.sizes() for world in worlds}
    if not all(type(size) is int and any(size in allowed for allowed in ranges.values()) for size in sizes):
        return []
    moved = []
    for world, allowed in ranges.items():
        by_world[world]["size"] = fitted = [min(max(size, allowed[0]), allowed[-1]) for size in sizes]
        if fitted != sizes:
            moved.append(f"{world.name} {','.join(map(str, fitted))}")
    return [f"some worlds take the nearest size that they have: {'; '.join(moved)}"] if moved else []


def _swept(name: str, value: Any) -> list[Any]:
    values = list(value) if isinstance(value, list | tuple | range) else [value]
    if not values:
        raise InputError(f"{name}={brief(value)} gives no value")
    return values


def _recipes(world: type[SCM], options: Mapping[str, Any], suite: str | None, seed: int) -> tuple[Recipe, ...]:
    """One for each combination of the options that are given as lists."""
    model = _task_options(world)
    rule = {name: options[name] for name in structure_of(world).named("rule") if name in options}
    worlds = [world(rule, **own) for own in _combinations(world.Options, options)]
    try:
        return tuple(
            Recipe(each, model(**{**each.task_defaults(), **own}), suite, seed)
            for each, own in product(worlds, _combinations(model, options))
        )
    except ValidationError as error:
        raise InputError(option_fault(model, error)) from None


def _combinations(model: type[BaseModel], options: Mapping[str, Any]) -> list[dict[str, Any]]:
    sweeps = {}
    for name in filter(options.__contains__, model.model_fields):
        spec = model.model_json_schema()["properties"][name]
        is_a_list = any(kind.get("type") == "array" for kind in spec.get("anyOf", [spec]))
        sweeps[name] = [options[name]] if is_a_list else _swept(name, options[name])
    if prod(map(len, sweeps.values())) > _MOST_COMBINATIONS:
        raise InputError(f"{', '.join(sweeps)}: these lists give more than {_MOST_COMBINATIONS:,} combinations")
    return [dict(zip(sweeps, values, strict=True)) for values in product(*sweeps.values())]
