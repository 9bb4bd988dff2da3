"""Scripted members and reflectors, and submissions for the tiny tasks in which tK has the answer [[K]]."""

import json
import re
from pathlib import Path

from causalarc.models.chat import Model, Reply
from causalarc.problems.forms import GridForm
from causalarc.problems.problem import Example, Problem, Query
from causalarc.problems.solving import Attempt, Solution, Solver

PROBLEM = Problem(
    "ar", "L1", (Example("L1", [[0]], [[0]]),), Query([[1]]), ({"role": "user", "content": "the task"},), GridForm()
)


class Fixed(Solver):
    """Gives the same attempts to every problem. A number stands for a grid of one cell."""

    def __init__(self, *answers, name="fixed"):
        self.name, self.seen = name, []
        self.answers = [a if isinstance(a, Attempt) else Attempt([[a]] if isinstance(a, int) else a) for a in answers]

    def solve(self, problem, attempts):
        self.seen.append(problem)
        return Solution(self.answers)


class Scripted(Model):
    """`script` is a reply, or makes one from the prompt's text."""

    name = "scripted"

    def __init__(self, script):
        self.script, self.calls = script, []

    def chat(self, messages, attempt=0):
        self.calls.append(messages)
        reply = self.script(text_of(messages[-1]["content"])) if callable(self.script) else self.script
        return reply if isinstance(reply, Reply) else Reply(reply)


def text_of(content):
    return content if isinstance(content, str) else "".join(part.get("text", "") for part in content)


def candidates_in(prompt):
    """The first line of each, in the order shown."""
    return re.findall(r"^Candidate \d+:\n(.*)", prompt, re.MULTILINE)


def choosing(*wanted):
    """A script that ranks the candidates with these first lines, if it is shown them."""

    def script(prompt):
        shown = candidates_in(prompt)
        return "Ranking: " + ", ".join(str(shown.index(text) + 1) for text in wanted if text in shown)

    return script


def cells(solution):
    return [attempt.value[0][0] for attempt in solution.attempts]


def write_json(path, document):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(json.dumps(document))
    return path


def entry(*attempts):
    return {f"attempt_{n}": [[a]] if type(a) is int else a for n, a in enumerate(attempts, 1)}


def saved(cli, name, *answers, source="tasks.jsonl"):
    """A run in which task tK got the Kth tuple of attempts."""
    write_json(f"{name}.json", {f"t{k}": [entry(*own)] for k, own in enumerate(answers, 1)})
    assert cli("score", source, "--submission", f"{name}.json", "-o", name, "--json").status == 0
    return name
