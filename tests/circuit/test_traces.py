"""Reads each worked solution as a strict marker would: line by line, knowing only the prompt and the lines above."""

import json
import re
from copy import deepcopy
from itertools import product
from pathlib import Path

import pytest

import causalarc
from causalarc.evaluators.answer_keys import AnswerKey
from causalarc.prompts.cases import Composer
from causalarc.training.chats import chat_of
from causalarc.training.rewards import Reward
from tests.circuit.from_text import Learnt, flat, read_cases
from tests.circuit.support import both_designs, cases_at, levels, tasks_at, text_of
from tests.evaluators.support import read_rows

NAME = r"[a-z]\d+"
HEADINGS = (
    "The gauges tell the hidden values.",
    "The real output tells what the mediators were.",
    "The real case tells the hidden values, which stay the same.",
    "The examples tell each cell's formula.",
)


def worked_out(text, values):
    """A name that is not among `values` raises NameError."""
    return eval(text, {"__builtins__": {"max": max, "min": min}}, dict(values)) % 3


def terms(text):
    return sorted(re.findall(NAME, text))


def named(letter, cells):
    return {f"{letter}{k}": cell for k, cell in enumerate(cells or ())}


class Marker:
    def __init__(self, case):
        text, world, do = text_of(case), causalarc.world(case.task), case.problem.query.do
        self.cases, _ = read_cases(text)
        *before, self.asked = self.cases[-1]
        self.learnt = None if "the whole rule" in text else Learnt(text, self.cases)
        self.equations = dict(re.findall(rf"^({NAME}) = (.*)$", text, re.MULTILINE))
        self.equations |= {f"y{g[1:]}": f.replace("h", "m") for g, f in self.equations.items() if g[0] == "g"}
        self.now = self.asked.given | ({} if self.learnt else named("g", self.asked.below))
        self.then = before[0].given | named("y", before[0].output) if before else {}
        self.possible, self.cut = [{}], not do
        # Only for comparison, never for working.
        units, self.rule = world.draw_units([int(case.question.unit, 16)]), world.rule
        self.true_then, self.true_now = (
            {name: column[0] for name, column in own.run(units).table().items()}
            for own in (world, world.do(do) if do else world)
        )

    def mark(self, reply):
        *lines, last = reply.splitlines()
        for line in (line for line in lines if line not in HEADINGS):
            [(step, found)] = [(step, found) for form, step in STEPS.items() if (found := re.fullmatch(form, line))]
            step(self, *found.groups())
        answer = flat(last.removeprefix("Final answer: "))
        assert answer == [self.now[f"y{k}"] for k in range(len(answer))]

    def learn(self, name, value, factual=False):
        assert int(value) == (self.true_then if factual else self.true_now)[name]
        (self.then if factual else self.now)[name] = int(value)

    def narrow(self, cell, formula, reading, names, listed):
        assert (formula, int(reading)) == (self.equations[cell], (self.then or self.now)[cell])
        names = re.findall(NAME, names)
        assert set(names) == {*self.possible[0], *terms(formula)}
        every = (dict(zip(names, values, strict=True)) for values in product(range(3), repeat=len(names)))
        fitting = [values for values in every if worked_out(formula, values) == int(reading)]
        self.possible = [new for new in fitting if any(old.items() <= new.items() for old in self.possible)]
        assert [re.findall(r"\d", one) for one in listed.split(" or ")] == [
            list(map(str, values.values())) for values in self.possible
        ]

    def settle(self, said):
        found = re.findall(rf"({NAME})(=| was )(\d)", said)
        assert self.possible == [{name: int(value) for name, _, value in found}]
        for name, verb, value in found:
            self.learn(name, value, factual=verb != "=")

    def read_off(self, said):
        for name, value in re.findall(rf"({NAME})=(\d)", said):
            assert named("h", self.asked.below)[name] == int(value)
            self.learn(name, value)

    def abduce(self, name, cell, rest, filled, value):
        assert terms(self.equations[cell]) == terms(f"{name} {rest}")
        assert filled == re.sub(NAME, lambda found: str(self.then[found[0]]), f"{cell} - {rest}")
        assert worked_out(filled, {}) == int(value)
        self.learn(name, value)

    def intervene(self, cells):
        assert not self.cut
        assert terms(cells) == sorted(self.asked.sets)
        self.cut = True

    def force(self, name, value):
        assert self.cut
        assert self.asked.sets[name] == int(value)
        self.learn(name, value)

    def predict(self, name, steps, value):
        formula, filled, *added = steps.split(" = ")
        assert self.cut
        assert name not in self.asked.sets
        assert formula == self.equations[name]
        assert filled == re.sub(NAME, lambda found: str(self.now[found[0]]), formula)
        assert added in ([], [" + ".join(str(worked_out(term, {})) for term in filled.split(" + "))])
        assert worked_out(filled, {}) == int(value)
        self.learn(name, value)

    def begin(self, cell, count):
        [every] = self.learnt.terms(int(cell[1:]))
        self.cell, self.formulas = cell, ["+".join(sorted({first, second})) for _, first, second in every]
        number = int(cell[1:]) - self.learnt.first_noisy
        self.noise = f"h{number}" if number >= 0 else None
        assert len(self.formulas) == int(count)

    def example(self, words):
        number, again, place = re.fullmatch(r"example (\d+)( again)?(?: \(no. (\d)\))?", words).groups()
        shown = self.cases[:-1][int(number) - 1][int(place or bool(again))]
        assert self.cell not in shown.sets
        return shown.given | named("y", shown.output) | named("h", shown.below)

    def keep(self, value_of, value, listed):
        self.formulas = [formula for formula in self.formulas if value_of(formula) % 3 == int(value)]
        assert sorted(listed.split(" or ")) == sorted(self.formulas)

    def rule_out(self, example, steps, value, listed):
        values, (left, *filled) = self.example(example), steps.split(" = ")
        assert left == " - ".join(filter(None, [self.cell, self.noise]))
        assert filled in ([], [re.sub(NAME, lambda found: str(values[found[0]]), left)])
        assert worked_out(left, values) == int(value)
        self.keep(lambda formula: worked_out(formula, values), value, listed)

    def rule_out_under_grey(self, first, second, noise, change, value, listed):
        before, after = self.example(first), self.example(second)
        assert (first.split()[1], noise) == (second.split()[1], self.noise)
        assert (change, worked_out(change, {})) == (f"{after[self.cell]} - {before[self.cell]}", int(value))
        self.keep(lambda formula: worked_out(formula, after) - worked_out(formula, before), value, listed)

    def conclude(self, cell, formula):
        [left] = self.formulas
        assert cell == self.cell
        assert terms(left) == terms(self.rule[f"{cell}_rule"])
        assert terms(formula) == terms(f"{left} {self.noise}")
        self.equations[cell] = formula


STEPS = {
    r"([gy]\d+) = (.+) = (\d), so (\S+) is (.+)\.": Marker.narrow,
    r"So (\w+(?:=| was ).+)\.": Marker.settle,
    r"The input shows (.+)\.": Marker.read_off,
    r"(h\d+) = (\w+) - (.+) = (.+), so \1=(\d)\.": Marker.abduce,
    r"The intervention cuts the rows from their shared cause(.*)\.": Marker.intervene,
    r"(\w+) is set, so \1=(\d)\.": Marker.force,
    r"([my]\d+) = (.+), so \1=(\d)\.": Marker.predict,
    r"For (\w+) there are (\d+) formulas\.": Marker.begin,
    r"In (.+) it gives (.+) = (\d), which leaves (.+)\.": Marker.rule_out,
    r"From (.+) to (.+), with one (\w+), it gains (.+) = (\d), which leaves (.+)\.": Marker.rule_out_under_grey,
    r"So (\w+) = (.+)\.": Marker.conclude,
}


def reply_to(case):
    return chat_of(case, "tasks", traces=True)["messages"][-1]["content"]


@both_designs
@levels([1, 2], slow=[3, 4])
def test_every_step_is_true_and_follows_from_the_prompt_and_the_steps_before(equations, level):
    for case in cases_at(equations, level, 2 if level == 4 else 4):
        Marker(case).mark(reply := reply_to(case))
        row = {"answer_key": AnswerKey.of(case).model_dump_json()}
        assert Reward().score(reply, row) == Reward().score(case.question.answer, row)


def test_examples_are_named_as_the_prompt_has_them():
    tasks = causalarc.generate("circuit", n=2, options={"level": 2, "counterfactuals": 2})
    for case in Composer(["cr"], replicates=3).cases(tasks):
        Marker(case).mark(reply_to(case))


@both_designs
def test_the_marker_notices_any_wrong_value_and_a_step_that_comes_too_soon(equations):
    case = cases_at(equations, 1, 4)[2]
    reply, marker = reply_to(case), Marker(case)
    lines = reply.splitlines()
    values = [found.start() for found in re.finditer(r"(?<!example )\b\d", reply)]
    wrong = [f"{reply[:at]}{(int(reply[at]) + 1) % 3}{reply[at + 1 :]}" for at in values]
    # Nothing comes first but the heading, and the last step needs all the others.
    for text in [*wrong, "\n".join([lines[-2], *lines[:-2], lines[-1]]), "\n".join([lines[0], *lines[3:]])]:
        with pytest.raises((AssertionError, KeyError, AttributeError)):
            deepcopy(marker).mark(text)
    marker.mark(reply)


def test_exported_solutions_score_as_right(cli):
    causalarc.save([*tasks_at("hidden", 1, 4), *tasks_at("shown", 2, 4)], "tasks.jsonl")
    assert cli("export", "tasks.jsonl", "--format", "chat", "--traces", "-o", "chat.jsonl").status == 0
    replies = [{"id": row["id"], "reply": row["messages"][-1]["content"]} for row in read_rows("chat.jsonl")]
    assert all(row["reply"].count("\n") > 5 for row in replies)
    Path("replies.jsonl").write_text("\n".join(map(json.dumps, replies)))
    assert causalarc.score("tasks.jsonl", "replies.jsonl").summary["correct"] == 24


@pytest.mark.parametrize(
    ("generated", "exported", "cause"),
    [
        ("--suite circuit --set level=5", "", "level 5 needs more search than one can hold; use levels 1 to 4"),
        ("--suite circuit --set level=2", "--demos l1", "the demos that are shown leave"),
        ("--suite circuit --set level=1", "--augment", "turned or recoloured"),
        ("--suite circuit --set level=1", "--setting ar --templates short", "these templates leave some out"),
        ("--world drift", "", "the world drift has none"),
        ("--world count-corners", "", "it is not certified"),
    ],
)
def test_where_there_is_no_solution_to_write_it_says_why(cli, generated, exported, cause):
    Path("short").mkdir()
    Path("short/ar.txt").write_text("{{ query.input | grid }}")
    cli("generate", *generated.split(), "-n", 1, "-o", "tasks.jsonl")
    cli("export", "tasks.jsonl", "--format", "chat", "--traces", *exported.split(), "-o", "chat.jsonl").refused(cause)
    assert not Path("chat.jsonl").exists()
