from collections import Counter
from fractions import Fraction
from itertools import combinations, product
from unittest.mock import patch

import networkx as nx
import numpy as np
import pytest
import sympy
from hypothesis import assume, given, settings
from sympy.core.symbol import Str

import causalarc
from causalarc.errors import InputError, WorldError
from causalarc.scms import SCM, Add, Choice, Copy, Switch, Vector, exogenous, mechanism
from tests.extras import needs
from tests.scms.random_worlds import Model, models, queries

SEEDED = settings(max_examples=60, derandomize=True, deadline=None, database=None)
LADDER = [
    "hidden-tally",
    "split-sum",
    "drift",
    "crossed-wires",
    "backup-lamp",
    "noisy-panels",
    "false-dials",
    "domino-chain",
]


class Lawn(SCM):
    """Small enough to be worked out by hand."""

    season = exogenous(Switch(0.5))
    drains = exogenous(Switch(0.3))
    coins = exogenous(Vector(Choice(["heads", "tails"], [1, 2]), 3))

    @mechanism(Switch())
    def rain(self, season):
        return season

    @mechanism(Switch())
    def sprinkler(self, season):
        return ~season

    @mechanism(Switch())
    def wet(self, rain, sprinkler, drains):
        return (rain | sprinkler) & ~drains

    @mechanism(Choice(range(4)))
    def heads(self, coins):
        return (coins == "heads").sum(1)

    @exogenous
    def weeds(self, rng):
        return rng.integers(0, 9)

    @mechanism
    def input(self, rain, sprinkler):
        return np.stack([rain * 1, sprinkler * 2], axis=1)[:, None]

    @mechanism
    def output(self, wet):
        return np.where(wet, 3, 4)[:, None, None]


LAWN, WET, DRY_DAY = Lawn(), {"wet": True}, {"rain": False}


def test_the_three_rungs_differ():
    assert LAWN.probability(WET, given=DRY_DAY, exact=True) == Fraction(7, 10)
    assert LAWN.probability(WET, do=DRY_DAY, exact=True) == Fraction(7, 20)
    assert LAWN.probability(WET, do=DRY_DAY, factual=WET, exact=True) == Fraction(1, 2)
    assert LAWN.do(rain=False).probability(WET, factual={"output": [[3]]}) == pytest.approx(0.5)


def test_soft_changes_vectors_and_grids():
    assert LAWN.probability({"heads": {2, 3}}, exact=True) == Fraction(7, 27)
    assert LAWN.probability({"coins": ["heads"] * 3}, given={"heads": {2, 3}}, exact=True) == Fraction(1, 7)
    assert LAWN.probability(
        {"heads": 3}, do=Add(variable="heads", amount=1), factual={"heads": {1, 2}}
    ) == pytest.approx(1 / 3)
    assert LAWN.probability(WET, do=Copy(variable="sprinkler", source="rain"), exact=True) == Fraction(7, 20)
    outputs = LAWN.posterior(do=DRY_DAY, factual={"input": [[0, 2]]}).distribution("output", exact=True)
    assert list(outputs.items()) == [(((3,),), Fraction(7, 10)), (((4,),), Fraction(3, 10))]


@SEEDED
@given(queries())
def test_probabilities_are_those_of_brute_force(query):
    model, event, seen, do, factual = query
    world, expected = model.world(), model.brute_force(event, seen, do, factual)
    if expected is None:
        with pytest.raises(WorldError, match="the evidence is impossible"):
            world.probability(event, given=seen, do=do, factual=factual)
        with pytest.raises(WorldError, match="the evidence is impossible"):
            world.posterior(seen, do=do, factual=factual)
        return
    assert world.probability(event, given=seen, do=do, factual=factual, exact=True) == expected
    posterior, weights = world.posterior(seen, do=do, factual=factual), Counter()
    assert posterior.probability(event) == pytest.approx(float(expected), abs=1e-12)
    *_, last_but_one, last = model.tables
    for weight, values in model.units(seen, do, factual):
        weights[values["u0"], ((values[last_but_one], values[last]),)] += weight
    joint = {values: Fraction(weight, weights.total()) for values, weight in weights.items() if weight}
    assert posterior.distribution("u0", "output", exact=True) == joint
    with patch("causalarc.scms.inference.queries._WIDE", 1):  # the route that large grids take
        assert posterior.distribution("u0", "output", exact=True) == joint
        assert world.probability(event, given=seen, do=do, factual=factual, exact=True) == expected
    drawn = world.do(**do).run(posterior.sample(2000))
    rows = drawn["output"][:, 0].tolist()
    counts = Counter((noise, (tuple(row),)) for noise, row in zip(drawn["u0"].tolist(), rows, strict=True))
    assert counts.keys() <= joint.keys()
    assert all(abs(counts[values] / 2000 - chance) < 0.05 for values, chance in joint.items())


@needs("pyagrum")
@pytest.mark.slow
@settings(SEEDED, max_examples=200)
@given(queries())
def test_probabilities_are_those_of_pyagrum(query):
    import pyagrum

    model, event, seen, do, factual = query
    assume(model.brute_force(event, seen, do, factual) is not None)
    engine, name = pyagrum.LazyPropagation(model.twin_network(do)), next(iter(event))
    for prime, evidence in (("'", seen), ("", factual)):
        for known, value in evidence.items():
            allowed = value if isinstance(value, set) else {value}
            engine.addEvidence(known + prime, [float(k in allowed) for k in range(model.sizes[known])])
    ours = model.world().posterior(seen, do=do, factual=factual).distribution(name)
    assert [ours.get(k, 0) for k in range(model.sizes[name])] == pytest.approx(engine.posterior(f"{name}'").tolist())


def test_a_long_chain_neither_underflows_nor_recurses():
    n, noisy_copy = 600, np.array([[0, 1], [1, 0]])
    odds = {f"u{k}": [9, 1] for k in range(n)}
    tables = {f"v{k}": ([f"v{k - 1}", f"u{k}"], noisy_copy) if k else (["u0"], np.arange(2)) for k in range(n)}
    world = Model(odds, tables, dict.fromkeys([*odds, *tables], 2)).world()
    flips = {f"v{k}": k % 2 for k in range(n - 1)}  # whose probability is below the smallest float
    assert world.probability({f"v{n - 1}": 0}, factual=flips) == pytest.approx(0.9)


def tangle():
    odds = {f"u{k}": [1, 1, 1] for k in range(24)}
    tables = {a + b: ([a, b], np.eye(3, dtype=int)) for a, b in combinations(odds, 2)}
    return Model(odds, tables, dict.fromkeys([*odds, *tables], 3)).world().probability(dict.fromkeys(tables, 0))


@pytest.mark.parametrize(
    ("query", "message"),
    [
        (lambda: LAWN.probability({"wett": True}), "unknown variable 'wett'; did you mean 'wet'"),
        (lambda: LAWN.probability(WET, do={"rian": True}), "did you mean 'rain'"),
        (lambda: LAWN.posterior().distribution("drain"), "did you mean 'drains'"),
        (lambda: LAWN.probability({"wet": "yes"}), "wet: 'yes' is not one of False, True"),
        (lambda: LAWN.probability(WET, do={"heads": 7}), "cannot change heads: 7 is not one of"),
        (lambda: LAWN.probability({"heads": 1}, do=Add(variable="heads", amount=1)), "cannot change heads: 4 is not"),
        (lambda: LAWN.probability("wet"), "the event must map variables to values"),
        (lambda: LAWN.probability(WET, given={"rain": True, "sprinkler": True}), "the evidence is impossible"),
        (lambda: LAWN.probability(WET, given={"rain": True}, do=DRY_DAY), "the evidence is impossible"),
        (lambda: LAWN.probability(WET, factual={"output": [[5]]}), "the evidence is impossible"),
        (lambda: LAWN.probability(WET, factual={"output": [[1], [1, 2]]}), "output: "),
        (lambda: LAWN.probability({"weeds": 3}), "depends on weeds, which a method draws"),
        (lambda: type(causalarc.world("drift"))().posterior(), "the rule does not give"),
        (lambda: LAWN.units_of([[1]]), "give pairs of a generated task"),
        (lambda: causalarc.world(3), "3 is not a generated task"),
        (tangle, "the query is too large"),
    ],
)
def test_a_bad_query_is_told_why(query, message):
    with pytest.raises(InputError, match=message):
        query()


def test_a_world_has_one_rule():
    rules = [causalarc.world("drift", seed=seed).rule for seed in (3, 3, 4, 5)]
    assert rules[0] == rules[1] != rules[2] != rules[3]
    for world in (causalarc.world("drift", seed=3), type(causalarc.world("drift"))()):
        first, second = (world.run(world.sample_units(2, seed)) for seed in (0, 1))
        assert all(first.one(name, 0) == second.one(name, 1) for name in rules[0])
    name, value = next(iter(rules[2].items()))
    assert causalarc.world("drift", {name: value}, seed=3).rule == rules[0] | {name: value}


CERTIFIED = [
    *((name, {}) for name in LADDER),
    pytest.param("composed", {}, marks=pytest.mark.slow),
    ("circuit", {"level": 5}),
    ("circuit", {"level": 3, "equations": "shown"}),
]


@pytest.mark.parametrize(("name", "options"), CERTIFIED)
def test_queries_agree_with_a_tasks_answers_and_certificates(name, options):
    [task] = causalarc.generate(worlds=name, n=1, options=options)
    world, question = causalarc.world(task), task.questions[-1]
    assert world.rule == task.world.rule
    assert world.run(world.units_of(*task.train)).pairs() == [(pair.input, pair.output) for pair in task.train]
    assert world.probability({"output": question.output}, do=question.do, factual=question.factual, exact=True) == 1
    guesses = world.posterior({"input": question.input}, do=question.do, factual={"input": question.factual.input})
    assert max(guesses.distribution("output").values()) <= question.certificate.ceiling + 1e-6
    units = world.posterior(question.factual).sample(8)
    assert world.run(units).pairs() == [(question.factual.input, question.factual.output)] * 8
    assert world.do(question.do).run(units).pairs() == [(question.input, question.output)] * 8


def value_of(expression, values):
    def constant(value):
        if isinstance(value, list):
            return sympy.Tuple(*map(constant, value))
        return Str(value) if isinstance(value, str) else sympy.sympify(value)

    known = {sympy.Symbol(name): constant(value) for name, value in values.items()}
    for name, value in values.items():
        if isinstance(value, list):
            known |= {sympy.Symbol(f"{name}[{k}]"): constant(entry) for k, entry in enumerate(value)}
    return expression.xreplace(known).doit(), constant


@settings(SEEDED, max_examples=15)
@given(models())
def test_equations_give_their_tables(model):
    equations = model.world().equations()
    assert equations.keys() == model.tables.keys()
    for name, (parents, table) in model.tables.items():
        for row in product(*map(range, table.shape)):
            assert value_of(equations[name], dict(zip(parents, row, strict=True)))[0] == table[row]


@pytest.mark.slow
@pytest.mark.parametrize(("name", "options"), CERTIFIED)
def test_equations_give_what_the_world_gives(name, options):
    world = causalarc.world(name, seed=1, **options)
    equations, outcome = world.equations(), world.run(world.sample_units(6))
    variables = world.structure.variables
    assert equations.keys() == world.latex().keys()
    assert equations.keys() >= {
        n for n in world.structure.named("mechanism") if isinstance(variables[n].domain, Choice)
    }
    for (variable, expression), unit in product(equations.items(), range(6)):
        found, constant = value_of(expression, {p: outcome.one(p, unit) for p in variables[variable].parents})
        assert found == constant(outcome.one(variable, unit)), variable


def test_equations_are_formulas_where_one_fits_and_follow_do():
    season, rain, sprinkler, drains = sympy.symbols("season rain sprinkler drains")
    assert LAWN.equations()["wet"] == (rain | sprinkler) & ~drains
    changed = LAWN.do(Copy(variable="sprinkler", source="drains"), wet=False).equations()
    assert (changed["rain"], changed["sprinkler"], changed["wet"]) == (season, drains, sympy.false)
    assert LAWN.latex()["sprinkler"] == r"\neg \mathrm{season}"


def test_the_graph_goes_to_dot_and_samples_to_a_table():
    changed = LAWN.do(rain=False)
    dot = changed.to_dot()
    assert dot.count(" -> ") == changed.graph.number_of_edges() == LAWN.graph.number_of_edges() - 1
    assert '"season" -> "sprinkler";' in dot
    assert '"season" -> "rain"' not in dot
    assert nx.ancestors(LAWN.graph, "rain") & nx.ancestors(LAWN.graph, "sprinkler") == {"season"}
    outcome = LAWN.run(LAWN.sample_units(3000))
    table, codes = outcome.table(), outcome.table(codes=True)
    assert list(table) == ["season", "drains", "coins", "rain", "sprinkler", "wet", "heads", "weeds"]
    assert table["heads"] == [coins.count("heads") for coins in table["coins"]]
    assert np.array(list(codes.values())).dtype == int
    assert np.mean(codes["wet"]) == pytest.approx(0.7, abs=0.03)
    # A code means the same in every table, whatever values occur in it.
    assert codes["coins[0]"] == [["heads", "tails"].index(coins[0]) for coins in table["coins"]]
    one = outcome.take([codes["coins[0]"].index(1)])
    assert one.table(codes=True) == {name: [column[codes["coins[0]"].index(1)]] for name, column in codes.items()}
