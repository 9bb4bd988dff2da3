"""Tokens and money. Prices come from the user: a built-in list would go stale unnoticed."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from causalarc.problems.problem import Message

_PIECE = re.compile(r"[^\W\d]{1,10}|[^\s\w]{1,2}|\d|\n| (?=\d)")
_PER_MESSAGE, _PER_IMAGE = 8, 800


class Price(NamedTuple):
    """Per million tokens, in any currency. Output tokens include those of reasoning."""

    input: float
    output: float

    def of(self, usage: Mapping[str, int]) -> float:
        return (self.input * usage.get("input_tokens", 0) + self.output * usage.get("output_tokens", 0)) / 1e6


def cost_of(usage: Mapping[str, Mapping[str, int]], prices: Mapping[str, Price]) -> float | None:
    """The cost of each model's tokens together; None unless all of it is known."""
    if not usage or any(model not in prices or used.get("unmetered_calls") for model, used in usage.items()):
        return None
    return sum(prices[model].of(used) for model, used in usage.items())


def estimate_tokens(text: str) -> int:
    """In a grid each digit and each comma is a token, so the rule of four characters would be far too low."""
    return len(_PIECE.findall(text))


def estimate_prompt(messages: Sequence[Message]) -> int:
    total = 0
    for message in messages:
        content = message["content"]
        parts = [{"text": content}] if isinstance(content, str) else content
        total += _PER_MESSAGE + sum(estimate_tokens(part["text"]) if "text" in part else _PER_IMAGE for part in parts)
    return total
