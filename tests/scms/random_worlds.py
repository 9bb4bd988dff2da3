"""Random finite models, each as a world and as plain tables that two other routes compute with."""

from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import product
from math import prod

import numpy as np
from hypothesis import strategies as st

from causalarc.scms import SCM, Choice, exogenous, mechanism


@dataclass
class Model:
    odds: dict  # for each noise variable, a whole number for each of its values
    tables: dict  # for each mechanism, causes first: its parents, and an array of its values with an axis for each
    sizes: dict

    def world(self):
        def declared(domain, parents, function):
            return replace(mechanism(domain), function=function, parents=tuple(parents))

        def drawn(_, *cells):
            return np.stack(cells, 1)[:, None]

        body = {
            name: exogenous(Choice(range(len(odds)), [odd / sum(odds) for odd in odds]))
            for name, odds in self.odds.items()
        }
        for name, (parents, table) in self.tables.items():
            body[name] = declared(Choice(range(self.sizes[name])), parents, lambda _, *at, table=table: table[at])
        names = list(self.tables)
        body |= {"input": declared(None, names[:1], drawn), "output": declared(None, names[-2:], drawn)}
        return type("Random", (SCM,), body)()

    def run(self, noise, do):
        values = noise | {name: value for name, value in do.items() if name in noise}
        for name, (parents, table) in self.tables.items():
            values[name] = do.get(name, int(table[tuple(values[parent] for parent in parents)]))
        return values

    def units(self, given, do, factual):
        """Each unit that fits the evidence: its weight, and its values after `do`."""
        for row in product(*(range(len(odds)) for odds in self.odds.values())):
            noise = dict(zip(self.odds, row, strict=True))
            after = self.run(noise, do)
            if holds(factual, self.run(noise, {})) and holds(given, after):
                yield prod(self.odds[name][value] for name, value in noise.items()), after

    def brute_force(self, event, given, do, factual):
        """None if the evidence is impossible."""
        units = list(self.units(given, do, factual))
        whole = sum(weight for weight, _ in units)
        return Fraction(sum(weight for weight, values in units if holds(event, values)), whole) if whole else None

    def twin_network(self, do):
        """For pyAgrum: each variable left alone, and as `do` makes it, with a prime."""
        import pyagrum

        net = pyagrum.BayesNet()

        def add(name, size, parents, weights):
            net.add(pyagrum.RangeVariable(name, "", 0, size - 1))
            for parent in reversed(parents):
                net.addArc(parent, name)
            net.cpt(name).fillWith(np.ravel(weights).tolist())

        for name, size in self.sizes.items():
            if name in self.odds:
                add(name, size, [], np.divide(self.odds[name], sum(self.odds[name])))
                parents, table = [name], np.arange(size)
            else:
                parents, table = self.tables[name]
                add(name, size, parents, np.eye(size)[table])
                parents = [f"{parent}'" for parent in parents]
            add(f"{name}'", size, [] if name in do else parents, np.eye(size)[do.get(name, table)])
        return net


def holds(event, values):
    return all(values[name] in (value if isinstance(value, set) else {value}) for name, value in event.items())


@st.composite
def models(draw):
    weights = st.lists(st.integers(0, 6), min_size=2, max_size=3).filter(any)
    odds = {f"u{k}": draw(weights) for k in range(draw(st.integers(2, 4)))}
    sizes, tables = {name: len(each) for name, each in odds.items()}, {}
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    for name in (f"v{k}" for k in range(draw(st.integers(2, 6)))):
        parents = rng.choice(list(sizes), min(len(sizes), rng.integers(1, 4)), replace=False).tolist()
        sizes[name] = int(rng.integers(2, 4))
        tables[name] = parents, rng.integers(0, sizes[name], [sizes[parent] for parent in parents])
    return Model(odds, tables, sizes)


@st.composite
def queries(draw):
    """A model, then an event, `given`, `do` and `factual`. Most evidence is taken from a unit, and so is possible."""
    model = draw(models())

    def names(least, most):
        return draw(st.lists(st.sampled_from(list(model.sizes)[::-1]), min_size=least, max_size=most, unique=True))

    def value(name):
        return draw(st.integers(0, model.sizes[name] - 1))

    def event(chosen, unit):
        kinds = {name: draw(st.sampled_from(["true"] * 4 + ["set", "any"])) for name in chosen}
        return {
            name: unit[name] if kind == "true" else value(name) if kind == "any" else {unit[name], value(name)}
            for name, kind in kinds.items()
        }

    do = {name: value(name) for name in names(0, 2)}
    noise = {name: draw(st.sampled_from(np.flatnonzero(odds).tolist())) for name, odds in model.odds.items()}
    before, after = model.run(noise, {}), model.run(noise, do)
    return model, event(names(1, 2), after), event(names(0, 2), after), do, event(names(0, 3), before)
