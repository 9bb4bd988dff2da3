"""Solvers that each make one mistake. They run the true world, and use none of its inference."""

import re
from random import Random

import numpy as np

from causalarc.problems.solving import Attempt, Solution, Solver
from causalarc.problems.viewing import in_the_worlds_frame
from causalarc.scms import Intervention
from causalarc.scms.engine import Units


class Truth:
    def __init__(self, problem):
        known = problem.privileged
        self.world = known.world_class(known.rule, **known.options)
        self.query, self.do, self.random = problem.query, problem.query.do or Intervention(), Random(known.unit)
        self.variables, self.set = self.world.structure.variables, {change.variable for change in self.do.changes}
        self.alone = self.world.run(self.world.draw_units([known.unit]))
        self.changed = self.world.counterfactual(self.alone, self.do)
        self.right = self.changed.one("output", 0)
        self.parts = [p for p in self.variables["output"].parents if p not in self.variables["input"].parents]

    def redrawn(self, n):
        """The unit many times over, with its noise drawn again but for the scenery."""
        fresh = self.world.draw_units([self.random.getrandbits(64) for _ in range(n)])
        scenery = [name for name, v in self.variables.items() if v.role == "exogenous" and v.function]
        return Units(fresh.keys, {**fresh.values, **{name: self.alone[name].repeat(n, 0) for name in scenery}})

    def painted(self, parts):
        return self.world.counterfactual(self.alone, Intervention.of(self.do, **parts)).one("output", 0)

    def any_value(self, name):
        return self.random.choice(self.variables[name].domain.members()[0].tolist())


def equal(many, one):
    return (many == one).reshape(len(many), -1).all(1)


def sets_nothing(truth):
    return truth.alone.one("output", 0)


def skips_the_words(truth):
    """It makes only the changes without which the input would look different."""
    changes = truth.do.changes
    if not changes:
        return truth.right
    without = [Intervention.of(*changes[:k], *changes[k + 1 :]) for k in range(len(changes))]
    inputs = truth.world.counterfactual(truth.alone.take([0] * len(changes)), without)["input"]
    kept = [change for change, same in zip(changes, equal(inputs, truth.changed["input"]), strict=True) if not same]
    return truth.world.counterfactual(truth.alone, Intervention.of(*kept)).one("output", 0)


def conditions(truth):
    """Of the cases in which the set values come about by themselves, it takes the one most like the question's."""
    caused = [name for name in truth.set if truth.variables[name].role == "mechanism"]
    uncaused = [change for change in truth.do.changes if change.variable not in caused]
    units = truth.redrawn(600)
    values = {name: own.copy() for name, own in units.values.items()}
    for name in truth.world.structure.named("exogenous"):  # half stay, so that the most alike case is among them
        values[name][[truth.random.random() < 0.5 for _ in range(len(units))]] = truth.alone[name][0]
    cases = truth.world.do(*uncaused).run(Units(units.keys, values))
    seen = np.flatnonzero(np.all([equal(cases[name], truth.changed[name]) for name in caused], axis=0))
    if not caused or not len(seen):
        return truth.right
    alike = sum(equal(cases[name], truth.alone[name]) for name in truth.world.structure.named("exogenous"))
    return cases.one("output", seen[alike[seen].argmax()])


def takes_a_look_alike(truth):
    """It changes the rule so that every case left alone stays as it is, and this answer does not."""
    world, rule = truth.world, truth.world.rule
    if world.name == "circuit" and world.options.equations == "shown":
        return truth.right
    if world.name == "circuit":
        rows = lambda text: re.sub(r"[abc](?=\d)", lambda _: truth.random.choice("abc"), text)  # noqa: E731
        rules = [{name: rows(text) for name, text in rule.items()}]
    else:
        rules = [rule | {name: new} for name in rule for new in truth.variables[name].domain.members()[0].tolist()]

    def under(rules, keys):
        arrays = {name: values.repeat(len(keys), 0) for name, values in world.rule_arrays(rules).items()}
        return world.with_rule({}).run(world.draw_units(np.tile(keys, len(rules)), arrays))

    for keys in (np.arange(2), np.arange(8), np.arange(200)):
        tried, true = under(rules, keys), under([rule], keys)
        same = [equal(tried[grid].reshape(len(rules), -1), true[grid].ravel()) for grid in ("input", "output")]
        rules = [each for each, kept in zip(rules, np.all(same, axis=0), strict=True) if kept]
    changed = world.counterfactual(under(rules, truth.alone.units.keys), truth.do).pairs()
    others = [output for given, output in changed if given == truth.query.input and output != truth.right.tolist()]
    return truth.random.choice(others or [truth.right])


def copies(truth):
    return truth.query.factual.output if truth.query.factual else truth.right


def copies_and_sets(truth):
    kept = {name: truth.alone.one(name, 0) for name in truth.parts if name not in truth.set}
    return truth.painted(kept) if truth.query.factual else truth.right


def redraws(truth):
    if not truth.query.factual:
        return truth.right
    cases = truth.world.do(truth.do).run(truth.redrawn(100))
    return next((output for given, output in cases.pairs() if given == truth.query.input), truth.right)


def guesses(truth):
    return truth.painted({name: truth.any_value(name) for name in truth.parts})


def guesses_the_rest(truth):
    """It obeys the words that set a part of the output."""
    return truth.painted({name: truth.any_value(name) for name in truth.parts if name not in truth.set})


def slips(truth):
    """It changes one entry of the right answer."""
    parts = {name: truth.changed.one(name, 0) for name in truth.parts}
    entries = [(name, k) for name, value in parts.items() for k in range(np.size(value))]
    name, k = truth.random.choice(entries)
    new = truth.any_value(name)
    parts[name] = [*parts[name][:k], new[k], *parts[name][k + 1 :]] if isinstance(new, list) else new
    return truth.painted(parts)


def scribbles(truth):
    return [[truth.random.randrange(3) for _ in row] for row in truth.right]


# The kind of mistake that each one makes.
PLANTED = {
    sets_nothing: "ignored_intervention",
    skips_the_words: "ignored_intervention",
    conditions: "observed_instead",
    takes_a_look_alike: "wrong_cause",
    copies: "copied_factual",
    copies_and_sets: "copied_factual",
    redraws: "no_abduction",
    **dict.fromkeys([guesses, guesses_the_rest, slips, scribbles]),
}


class Planted(Solver):
    access, read_only = "unit", True

    def __init__(self, answer):
        self.answer, self.name = answer, answer.__name__.replace("_", "-")

    @in_the_worlds_frame
    def solve(self, problem, attempts):
        return Solution([Attempt(np.asarray(self.answer(Truth(problem))).tolist())])
