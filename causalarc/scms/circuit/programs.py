"""A rule as the source of `predict(grid, intervention=None, factual=None)`, written as one might by hand."""

import re

from causalarc.scms.circuit.formulas import CELL, Formula, cells_of, renamed
from causalarc.scms.circuit.wiring import MOST_LISTED, Wiring

MOST_SEARCHED = 40  # with more hidden values, the beam search can run past the sandbox's default limit
_SPELLINGS = {CELL: "{}", "sum": "{} + {}", "product": "{} * {}", "max": "max({}, {})", "min": "min({}, {})"}
_HIDDEN_EQUATIONS = '''\
def predict(grid, intervention=None, factual=None):
    h = grid[3]
    if 5 in h and factual:
        h = hidden_values(factual["input"], factual["output"])
    return [run(grid, h, intervention or {{}})]


def run(grid, h, intervention):
    """The input already shows the cells of a, b and c that were set."""
    a, b, c = grid[:3]
    y = []

    def add(value):
        y.append(intervention.get(f"y{{len(y)}}", value % 3))

{steps}
    return y


def hidden_values(grid, output):
    """Each is what its output cell has beyond that cell's formula."""
    a, b, c = grid[:3]
    [y] = output
    return [
{remainders}
    ]
'''

_SHOWN_EQUATIONS = '''\
{imports}


def predict(grid, intervention=None, factual=None):
    intervention = intervention or {{}}
    h = hidden_values(grid, factual)
    m = [intervention.get(f"m{{k}}", (h[k] + added) % 3) for k, added in enumerate(shifts(grid))]
    y = equations(m)
    return [y[start : start + {width}] for start in range(0, len(y), {width})]


def shifts(grid):
    """What each m adds to its h. The input already shows the cells that were set."""
    a, b, c = grid[:3]
    return [{shifts}]


def hidden_values(grid, factual):
    gauges = sum(grid[3:], [])
    if not factual:
        return next(solutions(gauges))
    # The factual output gives the factual m, and so h.
    for m in solutions(sum(factual["output"], [])):
        h = [(value - added) % 3 for value, added in zip(m, shifts(factual["input"]))]
        if 5 in gauges or equations(h) == gauges:
            return h


{solving}'''

_BY_LISTING = '''\
def equations(x):
    """They give the gauges from h, and the output from m."""
    return [
{equations}
    ]


def solutions(readings):
    return (x for x in product(range(3), repeat={unknowns}) if equations(x) == readings)
'''

_BY_BEAM = '''\
# They give the gauges from h, and the output from m. Each comes after the places that it reads.
EQUATIONS = [
{equations}
]
UNKNOWNS = {unknowns}
OPEN = 3  # an unknown that has no value yet


def equations(x):
    return [equation(x) % 3 for _, equation in EQUATIONS]


def solutions(readings):
    """There are too many values to try, so a beam search keeps the likeliest, and widens until it has kept all."""
    tables = [log_chances(*equation, reading) for equation, reading in zip(EQUATIONS, readings)]
    order = search_order()
    for power in count(3):
        beam, scores, complete = np.full((UNKNOWNS, 1), OPEN, np.uint8), np.zeros(1, np.float32), True
        for place in order:
            gains = np.zeros((len(scores), 4), np.float32)
            for (places, _), table in zip(EQUATIONS, tables):
                if place in places:
                    rows = np.zeros(len(scores), np.uint16)
                    for other in places:
                        if other != place:
                            rows = 4 * rows + beam[other]
                    gains += np.moveaxis(table, places.index(place), -1).reshape(-1, 4).take(rows, 0)
            scores = (scores[:, None] + gains[:, :OPEN] - gains[:, OPEN:]).ravel()
            kept = np.flatnonzero(scores > -np.inf)
            if len(kept) > 4**power:
                kept, complete = kept[np.argpartition(-scores[kept], 4**power)[: 4**power]], False
            beam, scores = beam.take(kept // 3, 1), scores[kept]
            beam[place] = kept % 3
        yield from beam.T.tolist()
        if complete:
            return


def log_chances(places, equation, reading):
    """How likely the equation is to give its reading, for each value of each place, or OPEN."""
    holds = [equation(dict(zip(places, values))) % 3 == reading for values in product(range(3), repeat=len(places))]
    table = np.reshape(holds, [3] * len(places))
    for axis in range(len(places)):
        table = np.concatenate([table, table.mean(axis, keepdims=True)], axis)
    with np.errstate(divide="ignore"):
        return np.log(table).astype(np.float32)


def search_order():
    """Next comes the unknown that brings the most equations nearest to being decided."""
    waiting, order = [set(places) for places, _ in EQUATIONS], []
    while left := [place for place in range(UNKNOWNS) if place not in order]:
        order.append(max(left, key=lambda place: sum(3.0 ** -len(own) for own in waiting if place in own)))
        waiting = [own - {{order[-1]}} for own in waiting]
    return order
'''


def program_of(wiring: Wiring) -> str:
    return _with_shown_equations(wiring) if wiring.tier.shown else _with_hidden_equations(wiring)


def _python(formula: Formula) -> str:
    spaced = " + ".join(_SPELLINGS[kind].format(*cells) for kind, *cells in formula)
    return re.sub(r"([a-z])([0-9]+)", r"\1[\2]", spaced)


def _with_hidden_equations(wiring: Wiring) -> str:
    steps = [f"    add({_python(formula)})  # {cell}" for cell, formula in wiring.equations.items()]
    remainders = [f"        (y[{y[1:]}] - ({_python(wiring.formulas[y])})) % 3," for y in wiring.tier.noise]
    return _HIDDEN_EQUATIONS.format(steps="\n".join(steps), remainders="\n".join(remainders))


def _with_shown_equations(wiring: Wiring) -> str:
    tier = wiring.tier
    formulas = [renamed(wiring.formulas[g], {h: f"x{h[1:]}" for h in tier.hidden}) for g in tier.gauges]
    if tier.unknowns <= MOST_LISTED:
        imports, solving = "from itertools import product", _BY_LISTING
        lines = [f"        ({_python(formula)}) % 3," for formula in formulas]
    else:
        imports, solving = "from itertools import count, product\n\nimport numpy as np", _BY_BEAM
        lines = [f"    ({[int(x[1:]) for x in cells_of(own)]}, lambda x: {_python(own)})," for own in formulas]
    return _SHOWN_EQUATIONS.format(
        imports=imports,
        width=tier.output_width,
        shifts=", ".join(_python(wiring.formulas[cell]) for cell in tier.mediators),
        solving=solving.format(equations="\n".join(lines), unknowns=tier.unknowns),
    )
