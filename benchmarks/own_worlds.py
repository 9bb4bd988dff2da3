"""Queries and certificates on worlds as a user writes them.

    python -m benchmarks.own_worlds [queries | certificates | ceilings]...

Exits with 1 if a target is missed. Times are CPU times, beside pyAgrum's or a `ladder` task's in the same run.
"""

import sys
import time
from dataclasses import replace
from math import sqrt
from pathlib import Path
from statistics import median

import numpy as np

import causalarc
from benchmarks.circuit import cost
from causalarc.audit.guesser import guess
from causalarc.generators.recipes import make_plan
from causalarc.scms import SCM, CertifiedSCM, Choice, Set, Switch, Vector, exogenous, mechanism, offer, rule
from causalarc.scms.registry import load_file

EXAMPLES = Path(__file__).parents[1] / "examples"
[Garden], [ThreeLamps] = load_file(EXAMPLES / "garden.py"), load_file(EXAMPLES / "three_lamps.py")
THREE, PRIOR = Choice(range(3)), (0.6, 0.3, 0.1)
PARENT = {"chain": lambda k: k - 1, "tree": lambda k: (k - 1) // 2}
LAMPS = ("a", "b", "c")


def node(function, *parents, domain=THREE, visible=False):
    return replace(mechanism(domain, visible=visible), function=function, parents=parents)


def row(_world, *cells):
    return np.stack(cells, axis=1)[:, None]


def noisy(shape, tables):
    """Each variable is a table of its parent and of its own noise."""
    body = {"input": node(row, "x0", domain=None), "output": node(row, "x1", domain=None)}
    for k, table in enumerate(tables):
        body[f"u{k}"] = exogenous(Choice(range(3), PRIOR))
        parents = (f"x{PARENT[shape](k)}", f"u{k}") if k else ("u0",)
        body[f"x{k}"] = node(lambda _, *at, table=table: table[at], *parents)
    return type("Noisy", (SCM,), body)()


def twin_network(shape, tables, cause):
    """The same model for pyAgrum, with primed copies of the cause, which is set to 0, and of its descendants."""
    import pyagrum

    net = pyagrum.BayesNet()

    def add(name, parents, weights):
        net.add(name, 3)
        for parent in reversed(parents):
            net.addArc(parent, name)
        net.cpt(name).fillWith(np.ravel(weights).tolist())

    for k, table in enumerate(tables):
        parent = f"x{PARENT[shape](k)}"
        add(f"u{k}", [], PRIOR)
        add(f"x{k}", [parent, f"u{k}"] if k else ["u0"], np.eye(3)[table])
        if k == cause:
            add(f"x{k}'", [], [1, 0, 0])
        elif f"{parent}'" in net.names():
            add(f"x{k}'", [f"{parent}'", f"u{k}"], np.eye(3)[table])
    return net


def timed(function, *arguments):
    start = time.process_time()
    return function(*arguments), 1000 * (time.process_time() - start)


def queries(n=40, models=9, repeats=9):
    """Had x1 been 0, what would the last variable have been, given some that were seen?"""
    import pyagrum

    pyagrum.setNumberOfThreads(1)
    rng, passed = np.random.default_rng(0), True

    def ours(world, seen):
        return world.probability({f"x{n - 1}": 0}, do={"x1": 0}, factual=seen)

    def theirs(shape, tables, seen):
        engine = pyagrum.LazyPropagation(net := twin_network(shape, tables, 1))
        engine.setEvidence(seen)
        engine.addTarget(f"x{n - 1}'")
        return engine.posterior(f"x{n - 1}'")[0], net

    def on_a_built_network(net, seen):
        engine = pyagrum.LazyPropagation(net)
        engine.setEvidence(seen)
        engine.addTarget(f"x{n - 1}'")
        return engine.posterior(f"x{n - 1}'")[0]

    print("| graph | seen | first query | pyAgrum | later query | pyAgrum, twin network built |")
    print("|---|---|---|---|---|---|")
    for shape in PARENT:
        for names in ([f"x{n - 1}"], [f"x{k}" for k in range(n)]):
            times = []
            for _ in range(models):
                tables = [np.arange(3), *(np.array([rng.permutation(3) for _ in range(3)]) for _ in range(n - 1))]
                world = noisy(shape, tables)
                units = world.run(world.sample_units(repeats))
                first, *later = ({name: units.one(name, k) for name in names} for k in range(repeats))
                (own, own_first), ((other, net), other_first) = (
                    timed(ours, world, first),
                    timed(theirs, shape, tables, first),
                )
                pairs = [(timed(ours, world, seen), timed(on_a_built_network, net, seen)) for seen in later]
                assert np.allclose([own, *(a[0] for a, _ in pairs)], [other, *(b[0] for _, b in pairs)])
                times.append((own_first, other_first, *(median(pair[k][1] for pair in pairs) for k in range(2))))
            found = np.median(times, axis=0)
            print(f"| {shape} | {len(names)} | {' | '.join(f'{each:.2f} ms' for each in found)} |", flush=True)
            passed &= found[0] <= found[1]
    return passed


def users_world(shape, shown, n=20):
    """Three confounded lamps, and `n` variables. Each adds to its parent a lamp that its own rule names.

    The first three add noise too, which some inputs cover. The output shows them all, or only the last three.
    """

    def step(_world, lever, a, b, c, *others):
        return (np.choose(lever, [a, b, c]) + sum(others)) % 3

    def read(_world, grid):
        return dict(zip((*LAMPS, "g0", "g1", "g2"), grid[0], strict=False))

    def set_lamps(_world, pick):
        return [Set(variable=lamp, value=pick.one(range(3))) for lamp in LAMPS]

    body = {"signal": exogenous(THREE), "covered": exogenous(Switch(0.4)), "read": read, "set_lamps": offer(set_lamps)}
    body["frame"] = exogenous(Choice(range(6, 10)), visible=True)
    body |= {lamp: node(lambda _, signal: signal, "signal", visible=True) for lamp in LAMPS}
    for k in range(3):
        body[f"u{k}"] = exogenous(THREE)
        gauge = Choice([0, 1, 2, 5])
        body[f"g{k}"] = node(
            lambda _, u, covered: np.where(covered, 5, u), f"u{k}", "covered", domain=gauge, visible=True
        )
    for k in range(n):
        body[f"lever{k}"] = rule(THREE)
        body[f"x{k}"] = node(step, f"lever{k}", *LAMPS, *[f"x{PARENT[shape](k)}"] * (k > 0), *[f"u{k}"] * (k < 3))
    body["input"] = node(row, *LAMPS, "g0", "g1", "g2", "frame", domain=None)
    drawn = [f"x{k}" for k in range(0 if shown else n - 3, n)]
    body["output"] = node(lambda *cells: 1 + row(*cells), *drawn, domain=None)  # an all-black answer is a shortcut
    return type(f"{shape.title()}{'Shown' if shown else 'Hidden'}", (CertifiedSCM,), body)


def certificates(n=8):
    ladder, passed = cost(make_plan("ladder"), 1024), True
    print(f"ladder: {1000 * ladder:.1f} ms a task\n\n| graph | the output shows | ladder tasks |\n|---|---|---|")
    for shape in PARENT:
        for shown in (True, False):
            _, took = timed(lambda world: causalarc.generate(worlds=world, n=n), users_world(shape, shown))
            print(f"| {shape} | {'all 20' if shown else 'the last 3'} | {took / 1000 / n / ladder:.0f} |", flush=True)
            passed &= took / 1000 / n < 200 * ladder
    return passed


class Clay(Garden):
    """Noise that seldom stops the effect, so that one answer is far likelier than the rest."""

    drains = exogenous(Vector(Switch(0.1), 4))


class Sand(Garden):
    """Noise that seldom lets the effect through."""

    drains = exogenous(Vector(Switch(0.8), 4))


class Lopsided(Garden):
    """Two of its three rules agree under half of its interventions."""

    source = rule(Choice(["rain", "sprinkler", "more", "season"], [1, 1, 1, 0]))


def ceilings(n=200):
    """The audit's guesser learns from `n` tasks. It and `ideal-below` are scored on as many more."""
    passed = True
    print("| world | rung | ceiling | trained guesser | ideal-below |\n|---|---|---|---|---|")
    for world, ceiling in ((ThreeLamps, 0.5), (Garden, 0.5), (Clay, 0.9), (Sand, 0.5), (Lopsided, 0.7)):
        tasks = causalarc.generate(worlds=world, n=2 * n, options={"ceiling": ceiling})
        below = causalarc.evaluate(tasks[n:], "ideal-below").summary["by_rung"]
        for rung in ("L2", "L3"):
            found = guess(tasks[:n], tasks[n:], rung)
            scores = (found.ceiling, found.accuracy, below[rung]["accuracy"])
            print(f"| {world.name} | {rung} | {' | '.join(f'{score:.1%}' for score in scores)} |", flush=True)
            passed &= max(scores) <= found.ceiling + 3 * sqrt(found.ceiling * (1 - found.ceiling) / n)
    return passed


if __name__ == "__main__":
    parts = {"queries": queries, "certificates": certificates, "ceilings": ceilings}
    passed = [parts[name]() for name in sys.argv[1:] or parts]
    sys.exit(0 if all(passed) else 1)
