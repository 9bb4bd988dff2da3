"""Proves that a server read only a part of a prompt, as Ollama does in silence when its context is too small.

A low count of input tokens proves nothing: tokenizers differ, and some servers leave cached tokens out. So a count that
raises a doubt is put to a test. The prompt is sent again with some digits before it. A server that reads it all now
counts more. One that cuts it counts the same as before.
"""

import math
import secrets
from collections.abc import Callable, Sequence
from threading import Lock

from causalarc.models.chat import Message
from causalarc.models.costs import estimate_prompt

_SMALLEST_CUT = 250  # half of the smallest context in use
_PADDING = 48  # characters, each of which is about a token
_WOBBLE = 8  # tokens by which two cut prompts may differ; far less than the padding adds


class CutDetector:
    """It remembers what a server was shown to read whole, so a run needs a few probes however long it is."""

    def __init__(self, count_tokens: Callable[[Sequence[Message]], int | None]) -> None:
        self._count_tokens, self._lock = count_tokens, Lock()
        self._longest_whole = 0  # this and all sizes are our estimates, and counts are the server's
        self._counts_per_size = 1.0
        self._whole_sizes: dict[int, int] = {}  # by their counts
        self._cut_sizes: dict[int, int] = {}
        self._most_held, self._least_outgrown = 0, math.inf  # counts of a prompt and its reply

    def was_cut(self, messages: Sequence[Message], count: int, known_to_cut: bool = False) -> bool:
        if count < _SMALLEST_CUT and not known_to_cut:
            return False
        size = estimate_prompt(messages)
        if not self._doubts(size, count, known_to_cut):
            return False
        with self._lock:  # other workers wait for the verdict, which may settle their doubt too
            if count in self._cut_sizes and size >= self._cut_sizes[count]:
                return True
            if not self._doubts(size, count, known_to_cut):
                return False
            if self._probe(messages, size, count):
                self._cut_sizes[count] = size
                return True
            self._longest_whole, self._whole_sizes[count] = max(size, self._longest_whole), size
            return False

    def was_outgrown(self, messages: Sequence[Message], count: int, reply_tokens: int) -> bool:
        """Whether the context filled up during the reply. Ollama then forgets the prompt's start, and writes on.

        The proof is that it cuts a prompt with as many characters more as the reply had tokens.
        """
        total = count + reply_tokens
        with self._lock:
            if self._most_held < total < self._least_outgrown:
                padded = self._count_tokens(_padded(messages, reply_tokens)) or total
                full = padded < total and padded == self._count_tokens(_padded(messages, reply_tokens + _PADDING))
                if full:
                    self._least_outgrown = total
                else:
                    self._most_held = total
            return total >= self._least_outgrown

    def _doubts(self, size: int, count: int, known_to_cut: bool) -> bool:
        longest, low = size > self._longest_whole, count < 0.9 * self._counts_per_size * size
        if longest and (known_to_cut or (low and count > 1000)):
            return True
        # A prompt that is only just too long has a likely count, but that count is the context's size, or its half.
        round_number = (count + 2) % 256 <= 6 or (count > 1000 and (count + 2) % 500 <= 6)
        near_the_longest = size > max(0.8 * self._longest_whole, 1.25 * self._whole_sizes.get(count, 0))
        return round_number and near_the_longest and count < 2 * size

    def _probe(self, messages: Sequence[Message], size: int, count: int) -> bool:
        counts = []
        for length in (_PADDING, 2 * _PADDING):  # twice, since a cache could make one count agree by chance
            padded = self._count_tokens(_padded(messages, length))
            if not padded:
                return False
            if padded < _WOBBLE:  # all was in its cache, so the new digits were cut off
                return True
            if abs(padded - count) >= _WOBBLE:
                self._counts_per_size = max(count, padded - length) / size
                self._most_held = max(self._most_held, count, padded)
                return False
            counts.append(padded)
        return not counts[0] == counts[1] > count  # else it only just fitted


def _padded(messages: Sequence[Message], length: int) -> list[Message]:
    """The digits are new, so no cache holds what follows. They go in the first turn, which a server drops first."""
    padding = ",".join(str(secrets.randbelow(10)) for _ in range(length // 2)) + "\n"
    first = next((place for place, message in enumerate(messages) if message["role"] == "user"), 0)
    content = messages[first]["content"]
    longer = padding + content if isinstance(content, str) else [{"type": "text", "text": padding}, *content]
    return [*messages[:first], {**messages[first], "content": longer}, *messages[first + 1 :]]
