"""Answers the prompts of `circuit` from their text, by brute force. It shares no code with the package."""

import json
import re
from fractions import Fraction
from itertools import combinations, combinations_with_replacement, product
from math import prod

GRID = r"(\[\[.*?\]\])"
SIGHT = re.compile(
    rf"^(Example|Question, |That same)([^\n]*)\n(?:Intervention: ([^\n]*)\n)?Input:\n{GRID}(?:\nOutput:\n{GRID})?",
    re.DOTALL | re.MULTILINE,
)
GATES = {"their sum": "({}+{})", "their product": "{}*{}", "the larger": "max({},{})", "the smaller": "min({},{})"}


def value(formula, cells):
    return eval(formula, {"max": max, "min": min}, cells) % 3  # the text is this suite's own


class Prompt:
    def __init__(self, text):
        self.text, self.cases = text, []
        self.equations = dict(re.findall(r"^([gm]\d+) = (.+)$", text, re.MULTILINE))
        for start, rest, do, given, output in SIGHT.findall(text):
            rows = json.loads(given)
            below = [cell for row in rows[3:] for cell in row]
            sight = {
                "inputs": {f"{row}{k}": v for row, own in zip("abc", rows, strict=False) for k, v in enumerate(own)},
                "below": None if 5 in below else below,
                "set": {cell: int(v) for cell, v in re.findall(r"Set ([ym]\d+) to (\d)", do)},
                "outputs": [cell for row in json.loads(output) for cell in row] if output else None,
            }
            same = start == "That same" or "again" in rest
            self.cases.append([*(self.cases.pop() if same else ()), sight])
            self.width = len(rows[0])
        self.ys = [f"y{k}" for k in range(len(self.cases[0][0]["outputs"]))]
        self.added = dict(zip(self.ys[-self.width :], range(self.width), strict=True))
        self.hs = [f"h{k}" for k in range(sum(name[0] == "m" for name in self.equations) or self.width)]

    def space(self, y):
        sources = [*self.cases[0][0]["inputs"], *self.ys[: self.ys.index(y)]]
        form = re.search("A formula is (.*?) On top", self.text)[1]
        if "copy" in form:
            return sources
        if "two different sources." in form[:40]:
            return list(map("+".join, combinations(sources, 2)))
        if "three sources" in form:
            return ["+".join(three) for three in combinations_with_replacement(sources, 3) if len(set(three)) > 1]
        gates = [
            gate.format(*pair) for words, gate in GATES.items() if words in form for pair in combinations(sources, 2)
        ]
        assert "one gate and one source" in form
        return list(map("+".join, product(gates, sources)))

    def added_to(self, y, formula, case):
        """What may have been added to the cell in this case."""
        below = case[0]["below"]
        options = [0] if y not in self.added else [below[self.added[y]]] if below else [0, 1, 2]
        for sight in case:
            if sight["outputs"] and y not in sight["set"]:
                cells = sight["inputs"] | dict(zip(self.ys, sight["outputs"], strict=True))
                options = [h for h in options if (value(formula, cells) + h) % 3 == cells[y]]
        return options

    def fitting(self, y):
        compiled = ((text, compile(text, "", "eval")) for text in self.space(y))
        return [text for text, code in compiled if all(self.added_to(y, code, case) for case in self.cases)]

    def rule(self):
        """Each formula in full, causes first."""
        if self.equations:
            ys = {y: self.equations[f"g{y[1:]}"].replace("h", "m") for y in self.ys}
            return {name: text for name, text in self.equations.items() if name[0] == "m"} | ys
        return {y: self.fitting(y)[0] + (f"+h{self.added[y]}" if y in self.added else "") for y in self.ys}

    def units(self, rule):
        """The hidden values that fit the question."""
        for values in product(range(3), repeat=len(self.hs)):
            hidden, first = dict(zip(self.hs, values, strict=True)), self.cases[-1][0]
            gauges = [value(text, hidden) for name, text in self.equations.items() if name[0] == "g"] or list(values)
            if first["below"] in (None, gauges) and first["outputs"] in (
                None,
                self.out(run(rule, hidden | first["inputs"])),
            ):
                yield hidden

    def out(self, cells):
        return [cells[y] for y in self.ys]

    def open(self):
        case = self.cases[-1]
        last = case[-1]
        if self.equations:
            rule = self.rule()
            possible = [self.out(run(rule, hidden | last["inputs"], last["set"])) for hidden in self.units(rule)]
        else:
            possible = {()}
            for y in self.ys:
                ways = [(text, h) for text in self.fitting(y) for h in self.added_to(y, text, case)]
                possible = {
                    (*start, last["set"].get(y, (value(text, last["inputs"] | dict(zip(self.ys, start))) + h) % 3))  # noqa: B905
                    for start in possible
                    for text, h in ways
                }
        return [column[0] if len(set(column)) == 1 else 5 for column in zip(*possible, strict=True)]

    def graph(self):
        """For each cell, the causes that it has under every formula that fits, and under some."""
        read = {y: list(map(causes, self.fitting(y))) for y in self.ys}
        return {y: (set.intersection(*sets), set.union(*sets)) for y, sets in read.items()}

    def nested(self):
        rule, (factual, changed), answers = self.rule(), self.cases[-1], set()
        mediator, verb = re.search(r"but that (\w+) had been (held|set)", self.text).groups()
        source, target = (factual, changed) if verb == "held" else (changed, factual)
        for hidden in self.units(rule):
            held = run(rule, hidden | source["inputs"], source["set"])[mediator]
            answers.add(tuple(self.out(run(rule, hidden | target["inputs"], target["set"] | {mediator: held}))))
        [answer] = answers
        return list(answer)

    def chance(self):
        rule, noise = self.rule(), {}
        for name, words in re.findall(r"^- (.+?): (.+)$", self.text, re.MULTILINE):
            name = "u" + found[1] if (found := re.match(r"the value that a(\d+)", name)) else name
            noise[name] = [(int(v), Fraction(p or 1)) for v, p in re.findall(r"(\d)(?: with chance ([\d/]+))?", words)]
        inputs = {name: "u" + name[1:] for name in self.cases[0][0]["inputs"]}
        event, given, do, factual = question_in(self.text)
        part = whole = 0
        for drawn in product(*noise.values()):
            roots = {name: v for name, (v, _) in zip(noise, drawn, strict=True)}
            alone = run(inputs | rule, roots)
            if all(holds(statement, alone) for statement in (*given, *factual)):
                whole += (weight := prod(chance for _, chance in drawn))
                part += weight * holds(event, run(inputs | rule, roots, {name: int(v) for name, v in do.items()}))
        return Fraction(part, whole)


def run(rule, cells, forced=None):
    cells = dict(cells)
    for name, formula in rule.items():
        cells[name] = (forced or {}).get(name, value(formula, cells))
    return cells


def causes(formula):
    names = sorted(set(re.findall(r"[a-z]\d+", formula)))
    settings = [dict(zip(names, values, strict=True)) for values in product(range(3), repeat=len(names))]
    return {name for name in names if any(value(formula, own | {name: 0}) != value(formula, own) for own in settings)}


def holds(statement, cells):
    setting, true = statement
    return all(str(cells[name]) == v for name, v in setting.items()) == true


def statement_in(words):
    verb = r" (is not|was not|would not have been|would have been|is|was|to) "
    names, verb, values = re.split(verb, words.removeprefix("the pair "), maxsplit=1)
    setting = dict(zip(*(side.strip("()").split(", ") for side in (names, values)), strict=True))
    return setting, "not" not in verb


def question_in(text):
    """The event, what is seen, what is set, and what really was."""
    asked = text.rpartition("Question\n")[2]

    def found(pattern):
        return [statement_in(each) for words in re.findall(pattern, asked) for each in words.split(" and that ")]

    [event], do = found(r"probability that (.*?)\?"), found(r"intervention sets? (.*?)(?:\.| in that)")
    return event, found(r"see of it is that (.*?)\."), do[0][0] if do else {}, found(r"know of it is that (.*?)\.")
