"""Certificates by running every rule on every unit and comparing whole grids. It shares no code with inference."""

from collections import Counter
from itertools import product

import numpy as np

from causalarc.scms import Units
from causalarc.scms.domains import Finite
from causalarc.tasks.rerun import world_of


def _joint(world, names):
    """Every combination of the variables' values, with its probability."""
    domains = [list(zip(*world.structure.variables[name].domain.members(), strict=True)) for name in names]
    rows = list(product(*domains))
    return {name: np.array([row[k][0] for row in rows]) for k, name in enumerate(names)}, [
        float(np.prod([chance for _, chance in row])) for row in rows
    ]


class BruteForce:
    def __init__(self, task):
        self.task, true = task, world_of(task)
        self.world = world = type(true)(**task.world.options)
        variables = world.structure.variables
        hidden = [name for name in world.structure.named("exogenous") if not variables[name].visible]
        assert all(isinstance(variables[name].domain, Finite) for name in hidden)
        self.rules, self.rule_prior = _joint(world, world.structure.named("rule"))
        self.noise, self.noise_prior = _joint(world, hidden)
        self.all = list(range(len(self.rule_prior)))
        [self.truth] = [k for k in self.all if all(v[k].tolist() == true.rule[n] for n, v in self.rules.items())]

    def worlds(self, rules, pair, changed):
        """For each rule and hidden value on the pair's scenery: its chance, its pair, and its pair under each do."""
        rule_rows, noise_rows = map(np.array, zip(*product(rules, range(len(self.noise_prior))), strict=True))
        units = self.world.draw_units([int(pair.unit, 16)], {}).take(np.zeros(len(rule_rows), int))
        values = {**units.values, **{name: column[rule_rows] for name, column in self.rules.items()}}
        values |= {name: column[noise_rows] for name, column in self.noise.items()}
        factual = self.world.run(Units(units.keys, values))
        outcomes = [factual, *(self.world.counterfactual(factual, each.do) for each in changed)]
        pairs = [zip(*(map(_key, o.each(name)) for name in ("input", "output")), strict=True) for o in outcomes]
        return zip(rule_rows.tolist(), (self.noise_prior[k] for k in noise_rows), *pairs, strict=True)

    def rules_that_fit(self):
        rules = self.all
        for demo in self.task.train:
            seen = [_keys(pair) for pair in (demo, *demo.counterfactuals)]
            rules = sorted(
                {rule for rule, _, *pairs in self.worlds(rules, demo, demo.counterfactuals) if pairs == seen}
            )
        for pair in self.task.interventional:
            rules = sorted({rule for rule, _, _, made in self.worlds(rules, pair, [pair]) if made == _keys(pair)})
        return rules

    def look_alikes(self):
        drawn = [rule for rule in self.all if self.rule_prior[rule]]
        pairs = {rule: Counter() for rule in drawn}
        for rule, chance, pair in self.worlds(drawn, self.task.test[0], []):
            pairs[rule][pair] += round(chance * 1e9)
        return [rule for rule in drawn if pairs[rule] == pairs[self.truth]]

    def answers(self, rules, question):
        """The chance of each output, given all else that the question shows."""
        factual, found = getattr(question, "factual", None), Counter()
        for _, chance, *pairs in self.worlds(rules, question, [question] if hasattr(question, "do") else []):
            if pairs[-1][0] == _key(question.input) and (not factual or pairs[0] == _keys(factual)):
                found[pairs[-1][1]] += chance
        return {answer: chance / found.total() for answer, chance in found.items()}

    def guesses(self, rules, question):
        """The same at L3 without the factual output, among the cases that could have been asked as this one was."""
        cases, found = Counter(), Counter()
        for _, chance, (factual_input, before), (given, after) in self.worlds(rules, question, [question]):
            if (factual_input, given) == (_key(question.factual.input), _key(question.input)):
                cases[before, after] += chance
        answers, null = Counter(before for before, _ in cases), question.output == question.factual.output
        for (before, after), chance in cases.items():
            if answers[before] == 1 and (before == after) == null:
                found[after] += chance
        return {answer: chance / found.total() for answer, chance in found.items()}


def _key(grid):
    return len(grid), np.asarray(grid, np.int8).tobytes()


def _keys(pair):
    return _key(pair.input), _key(pair.output)


def assert_certificates_hold(task):
    force = BruteForce(task)
    rules, (l2, l3) = force.rules_that_fit(), task.questions
    for question in (*task.test, l2, l3):
        assert question.certificate.determined
        assert force.answers(rules, question) == {_key(question.output): 1}
    assert abs(max(force.answers(force.look_alikes(), l2).values()) - l2.certificate.ceiling) < 1e-5
    assert abs(max(force.guesses(rules, l3).values()) - l3.certificate.ceiling) < 1e-5
