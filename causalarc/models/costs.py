"""Tokens and money. Prices come from the user: a built-in list would go stale unnoticed."""

import json
from collections.abc import Mapping, Sequence
from io import BytesIO
from math import ceil
from string import ascii_letters, digits, punctuation
from typing import NamedTuple

from causalarc.models.chat import Message
from causalarc.problems.pictures import image_urls, png_in

_LETTERS, _DIGITS = ascii_letters.encode() + bytes(range(128, 256)), digits.encode()
_KINDS = bytes.maketrans(
    _LETTERS + _DIGITS + punctuation.encode(), b"a" * len(_LETTERS) + b"0" * len(_DIGITS) + b"." * len(punctuation)
)
_WORDS = bytes.maketrans(b"0.\n\t", b"    ")
_PER_MESSAGE = 8
_SIZE_IF_UNKNOWN = 900, 900
_PATCH, _TILE = 32, 512  # pixels a side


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
    kinds = text.encode(errors="replace").translate(_KINDS)  # many times quicker than a regular expression
    words = (b" " + kinds).translate(_WORDS).count(b" a") + kinds.count(b"a" * 11)
    marks = kinds.count(b".") - kinds.count(b"..")  # two to a token
    return words + marks + kinds.count(b"0") + kinds.count(b" 0") + kinds.count(b"\n")


def estimate_prompt(messages: Sequence[Message]) -> int:
    return _estimate_words(messages) + sum(_estimate_image(*size) for size in image_sizes(messages))


def image_sizes(messages: Sequence[Message]) -> list[tuple[int, int]]:
    """Each one's width and height."""
    return [_size_of(png_in(url) or b"") for url in image_urls(messages)]


def _size_of(png: bytes) -> tuple[int, int]:
    from PIL import PngImagePlugin

    try:
        return PngImagePlugin.PngImageFile(BytesIO(png)).size
    except (OSError, SyntaxError, ValueError):
        return _SIZE_IF_UNKNOWN


def seems_blind(messages: Sequence[Message], input_tokens: int) -> bool:
    """Whether a server counted about the tokens of the text alone, as one does that drops images in silence."""
    words = _estimate_words(messages)
    least = sum(min(64, width * height // _PATCH**2) for width, height in image_sizes(messages))
    return least > 0 and 0.8 * words < input_tokens < words + least / 2


def _estimate_image(width: int, height: int) -> int:
    """Models count by patches or by tiles, and the larger count is taken."""
    return max(ceil(width / _PATCH) * ceil(height / _PATCH), 85 + 170 * ceil(width / _TILE) * ceil(height / _TILE))


def _estimate_words(messages: Sequence[Message]) -> int:
    total = 0
    for message in messages:
        content = message.get("content") or ""
        parts = [{"text": content}] if isinstance(content, str) else content
        total += _PER_MESSAGE + sum(estimate_tokens(part.get("text", "")) for part in parts)
        total += sum(estimate_tokens(json.dumps(message[key])) for key in ("tools", "tool_calls") if message.get(key))
    return total


def priced(prices: Mapping[str, tuple[float, float]] | None) -> dict[str, Price]:
    return {model: Price(*price) for model, price in (prices or {}).items()}
