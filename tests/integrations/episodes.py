"""One play of a lab, and what the evaluator makes of it. A script proves plumbing, never a score."""

import json
from functools import cache

import causalarc
from tests.manual import blocks, page_of
from tests.stub_server import StubServer, completion

BUDGET = 3
# The second is refused, and the last spends the budget.
CALLS = [
    ("observe", {}),
    ("intervene", {"do": {"nothing": 1}}),
    ("counterfactual", {"case": 1, "do": {"a0": 1}}),
    ("intervene", {"do": {"a0": 0}}),
]
LINES = ["ACTION: observe", "ACTION: intervene nothing=1", "ACTION: counterfactual 1 a0=1", "ACTION: intervene a0=0"]
SCORES = {"L1": True, "L2": False, "L3": True}


def examples(heading):
    """The code in one section of the manual."""
    return [code for _, code in blocks(page_of("integrations").partition(f"### {heading}\n")[2].partition("\n##")[0])]


@cache
def circuits():
    return causalarc.generate("circuit", n=2, options={"level": 3})


def pairs(task):
    return [task.test[0], *task.questions]


def answers(task):
    """Wrong at L2 alone."""
    first, _, third = (json.dumps(pair.output) for pair in pairs(task))
    return [first, "[[0]]", third]


def evaluated(task, moves=None, **options):
    """The scores of `evaluate` for a model that makes these moves, and each of its requests."""
    moves = iter(moves or [*LINES, *answers(task)])

    def script(request):
        if isinstance(move := next(moves), str):
            return completion(move)
        call = {"id": "call", "type": "function", "function": {"name": move[0], "arguments": json.dumps(move[1])}}
        return completion(None, "tool_calls", tool_calls=[call])

    options = {"experiments": BUDGET, "actions": "text", **options}
    with StubServer(script) as server:
        run = causalarc.evaluate(task, causalarc.Endpoint("stub", base_url=server.url), settings=["lab"], **options)
    return {row["rung"]: row["correct"] for row in run.table()}, server.requests


def assert_same_words(messages, requests):
    """A policy was told what the evaluator tells a model, and then only that its answers were noted."""
    sent, closing = [request.prompt for request in requests], len(CALLS)
    assert messages[: closing + 1] == sent[: closing + 1]
    questions = [prompt.partition("The lab is closed.")[2] for prompt in sent[closing + 1 :]]
    assert messages[closing + 1 :] == [
        *(f"Your answer is noted.{asked}" for asked in questions),
        "The episode is over.",
    ]
