"""The laws of a structural causal model, for every registered world."""

import pickle
from functools import cache
from unittest.mock import patch

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from causalarc.scms import Intervention, Pick, Rng
from causalarc.scms.registry import built_in

UNITS = 4
every_world = pytest.mark.parametrize("name", built_in())
few = settings(max_examples=4)
seeds = st.integers(0, 2**63 - 1)


@cache
def world_named(name):
    return built_in()[name]()


def values(outcome, names=None):
    return {name: [value.tolist() for value in outcome.each(name)] for name in names or outcome}


def grids(outcome):
    return values(outcome, ["input", "output"])


def sound_units(world, seed):
    """Some units that a task could use, and their factual outcome."""
    outcome = world.run(world.sample_units(30 * UNITS, seed))
    sound = np.array([grid.size > 0 for grid in outcome.each("output")])
    for test in world.structure.tests("every pair", "factual pairs"):
        sound &= world.passes(test, outcome)
    units = outcome.units.take(np.flatnonzero(sound)[:UNITS])
    assert len(units) == UNITS
    return units, world.run(units)


def offered(world, factual, seed):
    """For each unit, an intervention that the world offers."""
    pick, kinds = Pick(seed), list(world.structure.offers)

    def for_unit(unit):
        return next(filter(None, (world.propose(pick.one(kinds), pick, factual, unit) for _ in range(100))))

    return [for_unit(unit) for unit in range(UNITS)]


@every_world
@few
@given(seed=seeds)
def test_an_empty_do_changes_nothing(name, seed):
    world = world_named(name)
    units = world.sample_units(UNITS, seed)
    factual = world.run(units)
    assert values(world.do().run(units)) == values(factual)
    assert values(world.counterfactual(factual, Intervention())) == values(factual)


@every_world
@settings(max_examples=2)
@given(seed=seeds)
def test_forcing_each_variable(name, seed):
    """It takes its value, non-descendants keep theirs, and its factual value gives the factual world."""
    world = world_named(name)
    units, factual = sound_units(world, seed)
    before, graph = values(factual), world.graph
    for variable, own in before.items():
        same = world.counterfactual(factual, [Intervention.of(**{variable: value}) for value in own])
        assert grids(same) == grids(factual), variable

        forced = world.do(**{variable: own[-1]}).run(units)
        assert values(forced, [variable]) == {variable: [own[-1]] * UNITS}
        untouched = set(before) - nx.descendants(graph, variable) - {variable}
        assert all(np.array_equal(forced[other], factual[other]) for other in untouched), variable


@every_world
@few
@given(seed=seeds)
def test_a_counterfactual_draws_no_noise_and_leaves_the_past_alone(name, seed):
    world = world_named(name)
    _, factual = sound_units(world, seed)
    before, interventions = values(factual), offered(world, factual, seed)
    with patch.object(Rng, "uniform", side_effect=AssertionError("noise was drawn")):
        changed = world.counterfactual(factual, interventions)
    assert values(changed) == values(world.counterfactual(factual, interventions))
    assert values(factual) == before
    for unit, intervention in enumerate(interventions):
        for noise in set(world.structure.named("exogenous")) - {change.variable for change in intervention.changes}:
            assert changed.each(noise)[unit].tolist() == before[noise][unit]


@every_world
@few
@given(seed=seeds)
def test_a_unit_is_the_same_alone_as_in_a_batch(name, seed):
    world = world_named(name)
    units, factual = sound_units(world, seed)
    interventions = offered(world, factual, seed)
    changed = world.counterfactual(factual, interventions)
    for unit, intervention in enumerate(interventions):
        rule = {variable: factual[variable][[unit]] for variable in world.structure.named("rule")}
        alone = world.draw_units([units.keys[unit]], rule)
        assert world.run(alone).pairs() == [factual.pairs()[unit]]
        assert world.do(intervention).run(alone).pairs() == [changed.pairs()[unit]]


@every_world
@few
@given(seed=seeds)
def test_an_intervention_survives_json_and_a_world_survives_pickle(name, seed):
    world = world_named(name)
    units, factual = sound_units(world, seed)
    sent = offered(world, factual, seed)
    received = [Intervention.model_validate_json(intervention.model_dump_json()) for intervention in sent]
    assert received == sent
    assert list(map(world.describe, received)) == list(map(world.describe, sent))
    twin = pickle.loads(pickle.dumps(world))
    assert grids(twin.counterfactual(twin.run(units), received)) == grids(world.counterfactual(factual, sent))
