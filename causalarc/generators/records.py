"""Writes sampled tasks as lines of JSON.

The records are built as plain data around numpy arrays: going through the pydantic models would cost more than
sampling does. Tests hold the result to the published schema.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from causalarc.files import json_line
from causalarc.generators.batches import ChangedPair, Drawn
from causalarc.generators.certified import CertifiedSampler
from causalarc.generators.recipes import Plan, Recipe
from causalarc.generators.sampler import NoisySampler, Sampler
from causalarc.generators.suites import release_lines
from causalarc.scms.certified import CertifiedSCM
from causalarc.scms.keyed import key_of
from causalarc.scms.model import SCM
from causalarc.tasks.record import FORMAT


def task_lines(plan: Plan, indices: Sequence[int]) -> list[bytes]:
    """The tasks with these indices, in the order given."""
    if plan.size:
        stored = release_lines(str(plan.recipe(0).suite))
        return [stored[index] for index in indices]
    by_recipe: dict[Recipe, list[int]] = defaultdict(list)
    for index in indices:
        by_recipe[plan.recipe(index)].append(index)
    lines: dict[int, bytes] = {}
    for recipe, own in by_recipe.items():
        lines.update(zip(own, map(json_line, _records(recipe, own)), strict=True))
    return [lines[index] for index in indices]


def _records(recipe: Recipe, indices: list[int]) -> Iterator[dict[str, Any]]:
    world = recipe.world
    world_options, options = world.options.model_dump(mode="json"), recipe.options.recorded()
    kind = NoisySampler if recipe.options.noisy else CertifiedSampler if isinstance(world, CertifiedSCM) else Sampler
    sampler = kind(recipe, indices)
    for index, rule, slots in zip(indices, sampler.task_rules, sampler.fill(), strict=True):
        made_by: dict[str, dict[str, Any]] = {
            "world": {
                "name": world.name, "version": world.version, "theme": world.theme,
                "rule": rule, "options": world_options,
            },
            "origin": {"suite": recipe.suite, "seed": recipe.seed, "index": index, "options": options},
        }  # fmt: skip
        if logic := world.logic(rule):
            made_by["world"]["logic"] = logic
        if isinstance(world, CertifiedSCM) and (ground_rules := world.with_rule(rule).ground_rules()):
            made_by["world"]["ground_rules"] = ground_rules
        name = f"{world.name}-{index}-{key_of(made_by) >> 32:08x}"
        yield {"format": FORMAT, "id": name, **made_by, **_pairs(world, slots)}


def _pairs(world: SCM, slots: list[Drawn]) -> dict[str, list[dict[str, Any]]]:
    parts: dict[str, list[dict[str, Any]]] = {"train": [], "interventional": [], "test": [], "questions": []}
    for slot in slots:
        unit = f"{slot.unit:016x}"
        factual: dict[str, Any] = {"input": slot.factual[0], "output": slot.factual[1], "unit": unit}
        changed = [_intervened(world, found, unit) for found in slot.found]
        if slot.certificate:
            (changed[0] if changed else factual)["certificate"] = slot.certificate
        match slot.part:
            case "train":
                parts["train"].append({**factual, "reveals": slot.reveals, "counterfactuals": changed})
            case "interventional":
                parts["interventional"] += changed
            case "L1":
                parts["test"].append(factual)
            case "L2":
                parts["questions"].append({"rung": "L2", **changed[0]})
            case "L3":
                parts["questions"].append({"rung": "L3", "factual": factual, **changed[0]})
    return parts


def _intervened(world: SCM, found: ChangedPair, unit: str) -> dict[str, Any]:
    do = found.intervention.model_dump(exclude_none=True)
    do["description"] = world.describe(found.intervention)
    return {"do": do, "kind": found.kind, "input": found.pair[0], "output": found.pair[1], "unit": unit}
