"""A second route to the answers of `circuit`. It reads a prompt's text, and shares no code with the package."""

import json
import re
from collections import Counter, defaultdict
from dataclasses import dataclass
from itertools import combinations, count, product
from operator import add, mul

from pysat.solvers import Glucose4

GATES = {"their sum": add, "their product": mul, "the larger": max, "the smaller": min}
GRID = r"\[\[[\d,\[\]\s]*?\]\]"


@dataclass
class Shown:
    given: dict  # the cells of rows a, b and c
    below: list | None  # the rest of the input, unless it is grey
    output: list | None
    sets: dict


def flat(text):
    return [cell for row in json.loads(text) for cell in row]


def read_cases(text):
    """Each case as a list of what is shown of it, the question last; and the width of an output."""
    cases, width = [], None
    for block in text.split("\n\n"):
        if not (found := re.search(rf"Input:\n({GRID})(?:\nOutput:\n({GRID}))?", block)):
            continue
        rows = json.loads(found[1])
        given = {f"{name}{k}": cell for name, row in zip("abc", rows, strict=False) for k, cell in enumerate(row)}
        below = [cell for row in rows[3:] for cell in row]
        sets = {name: int(value) for name, value in re.findall(r"Set (\w\d+) to (\d)\.", block)}
        shown = Shown(given, None if 5 in below else below, found[2] and flat(found[2]), sets)
        width = len(json.loads(found[2])[0]) if found[2] else width
        if "same case" in block:
            cases[-1].append(shown)
        else:
            cases.append([shown])
    return cases, width


def as_grid(cells, width):
    return tuple(tuple(cells[k : k + width]) for k in range(0, len(cells), width))


def answers(text):
    """Every output that the text leaves possible."""
    cases, width = read_cases(text)
    found = Printed(text).answers(cases[-1]) if "the whole rule" in text else Learnt(text, cases).answers()
    return {as_grid(cells, width) for cells in found}


def one_source(first, _second):
    return first


class Learnt:
    """A formula is a list of (gate, source, source)."""

    def __init__(self, text, cases):
        self.cases = cases
        self.cells = [f"y{k}" for k in range(int(re.search(r"cells are y0 (?:to|and) y(\d+)", text)[1]) + 1)]
        self.first_noisy = int(re.search(r"add h0 to y(\d+)", text)[1])
        said = re.search(r"A formula is (.*?)\. On top", text)[1]
        gates = [gate for words, gate in GATES.items() if words in said]
        self.places = {
            "a copy of one source": [[one_source]],
            "the sum of two different sources": [[add]],
            "the sum of three sources, of which two may be the same": [[add], [one_source]],
            "the sum of one gate and one source": [gates, [one_source]],
            "the sum of two gates": [gates, gates],
        }[said.split(".")[0]]

    def terms(self, k):
        sources = [*self.cases[0][0].given, *self.cells[:k]]
        pairs = {gate: list(combinations(sources, 2)) for gate in GATES.values()}
        pairs[one_source] = [(source, source) for source in sources]
        return [[(gate, a, b) for gate in gates for a, b in pairs[gate]] for gates in self.places]

    def known(self, shown):
        return shown.given | dict(zip(self.cells, shown.output or (), strict=False))

    def noise(self, k, shown):
        """None where grey covers it."""
        return 0 if k < self.first_noisy else shown.below and shown.below[k - self.first_noisy]

    def fitting(self, k):
        facts = []  # the cells' values, those in another sight of the same case or None, and the formula's difference
        for case in self.cases:
            free = [shown for shown in case if shown.output and self.cells[k] not in shown.sets]
            for shown in free:
                if (noise := self.noise(k, shown)) is not None:
                    facts.append((self.known(shown), None, shown.output[k] - noise))
                else:
                    facts.append((self.known(shown), self.known(free[0]), shown.output[k] - free[0].output[k]))

        def signature(term):
            gate, a, b = term
            return tuple((gate(own[a], own[b]) - (gate(base[a], base[b]) if base else 0)) % 3 for own, base, _ in facts)

        firsts, *others = self.terms(k)
        rests = defaultdict(list, {} if others else {(0,) * len(facts): [()]})
        for term in others[0] if others else ():
            rests[signature(term)].append((term,))
        return [
            (term, *rest)
            for term in firsts
            for rest in rests[tuple((fact[2] - own) % 3 for fact, own in zip(facts, signature(term), strict=True))]
        ]

    def answers(self):
        *before, asked = self.cases[-1]
        outputs = {()}
        for k, cell in enumerate(self.cells):
            formulas, longer = self.fitting(k), set()
            for output, formula in product(outputs, formulas):
                noise = self.noise(k, asked)
                if noise is None:
                    noise = before[0].output[k] - total(formula, self.known(before[0]))
                value = total(formula, asked.given | dict(zip(self.cells, output, strict=False))) + noise
                longer.add((*output, asked.sets.get(cell, value % 3)))
            outputs = longer
        return outputs

    def chances(self):
        """By brute force: every whole rule, with every value of what grey covers."""
        found = Counter()
        for rule in product(*(product(*self.terms(k)) for k in range(len(self.cells)))):
            weight = 1
            for case in self.cases[:-1]:
                weight *= len(self.outputs(rule, case))
                if not weight:
                    break
            for output in self.outputs(rule, self.cases[-1]) if weight else ():
                found[output] += weight
        return {output: weight / found.total() for output, weight in found.items()}

    def outputs(self, rule, case):
        """The last output under each choice of hidden values that gives what is shown."""
        unknown = product(range(3), repeat=len(self.cells) - self.first_noisy)
        runs = (
            [self.run(rule, shown, hidden) for shown in case]
            for hidden in [case[0].below] * bool(case[0].below) or unknown
        )
        return [own[-1] for own in runs if all(s.output in (None, list(o)) for s, o in zip(case, own, strict=True))]

    def run(self, rule, shown, hidden):
        values = dict(shown.given)
        for k, (cell, formula) in enumerate(zip(self.cells, rule, strict=True)):
            noise = hidden[k - self.first_noisy] if k >= self.first_noisy else 0
            values[cell] = shown.sets.get(cell, (total(formula, values) + noise) % 3)
        return tuple(values[cell] for cell in self.cells)


def total(formula, values):
    return sum(gate(values[a], values[b]) for gate, a, b in formula)


class Printed:
    def __init__(self, text):
        self.formulas = [
            [self.term(part) for part in line.split(" + ")] for line in re.findall(r"^g\d+ = (.*)$", text, re.MULTILINE)
        ]
        self.added = re.findall(r"^m\d+ = h\d+ \+ (\w+)$", text, re.MULTILINE)

    @staticmethod
    def term(text):
        places = [int(number) for number in re.findall(r"\d+", text)]
        marks = {"max": max, "min": min, "*": mul, "+": add}
        return next((gate for mark, gate in marks.items() if mark in text), one_source), places[0], places[-1]

    def read_out(self, values):
        return [total(formula, values) % 3 for formula in self.formulas]

    def mediators(self, shown, hidden):
        pairs = enumerate(zip(hidden, self.added, strict=True))
        return [shown.sets.get(f"m{k}", (value + shown.given[name]) % 3) for k, (value, name) in pairs]

    def output(self, shown, hidden):
        return tuple(self.read_out(self.mediators(shown, hidden)))

    def every(self):
        return product(range(3), repeat=len(self.added))

    def hidden(self, case):
        seen = case[0].below or case[0].output
        small = len(self.added) < 8
        found = [values for values in self.every() if self.read_out(values) == seen] if small else self.solve(seen)
        shifts = [0 if case[0].below else case[0].given[name] for name in self.added]
        return [[(value - shift) % 3 for value, shift in zip(values, shifts, strict=True)] for values in found]

    def answers(self, case):
        return {self.output(case[-1], hidden) for hidden in self.hidden(case)}

    def solve(self, seen):
        """A plain encoding, and another solver than the package's."""
        numbers = defaultdict(count(1).__next__)
        unknowns, found = range(len(self.added)), []
        with Glucose4() as solver:
            for row, (formula, wanted) in enumerate(zip(self.formulas, seen, strict=True)):
                for (place, (gate, a, b)), x, y in product(enumerate(formula), range(3), range(3)):
                    solver.add_clause([-numbers[a, x], -numbers[b, y], numbers[(row, place), gate(x, y) % 3]])
                for x, y in product(range(3), repeat=2):
                    rest = numbers[(row, 2), (wanted - x - y) % 3]
                    solver.add_clause([-numbers[(row, 0), x], -numbers[(row, 1), y], rest])
            for name in dict.fromkeys(name for name, _ in numbers):
                solver.add_clause([numbers[name, value] for value in range(3)])
                solver.append_formula([-numbers[name, x], -numbers[name, y]] for x, y in combinations(range(3), 2))
            while solver.solve():
                true = set(solver.get_model())
                found.append([next(value for value in range(3) if numbers[k, value] in true) for k in unknowns])
                solver.add_clause([-numbers[k, value] for k, value in enumerate(found[-1])])
        return found
