"""Whether a prompt, as it is sent, holds all the evidence that a certificate was computed on."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain

from causalarc.grids.checks import Grid
from causalarc.problems.problem import Problem

COMMON_GROUND_RULES = (
    "Some parts of the process are hidden: no grid draws them, and they may differ from case to case. Things that "
    "agree when left alone need not be causes of each other, or of the output. A case keeps its hidden values under "
    "any intervention, except those that the intervention changes. Grey cells cover something that is there all the "
    "same."
)


def holds_evidence(problem: Problem, ground_rules: str | None) -> bool:
    """Every grid, every intervention's words and the ground rules, each as often as the problem has it.

    A grid counts as a picture, or as its digits in reading order with anything else between them. What is written in
    another way cannot be checked, so it does not count.
    """
    text = " ".join(" ".join(_texts(problem)).split())
    told = [shown.do.description for shown in (*problem.examples, problem.query) if shown and shown.do]
    sentences = Counter(" ".join(words.split()) for words in (*told, COMMON_GROUND_RULES, ground_rules) if words)
    digits = re.sub("[^0-9]", "", text)
    drawn = Counter(_digits(picture.content) for picture in problem.pictures if isinstance(picture.content, list))
    grids = Counter(map(_digits, problem.grids())) - drawn
    return all(
        whole.count(part) >= times
        for whole, parts in ((text, sentences), (digits, grids))
        for part, times in parts.items()
    )


def _texts(problem: Problem) -> Iterator[str]:
    for message in problem.messages:
        content = message["content"]
        yield from [content] if isinstance(content, str) else (part.get("text", "") for part in content)


def _digits(grid: Grid) -> str:
    return "".join(map(str, chain.from_iterable(grid)))
