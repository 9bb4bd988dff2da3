"""Conversations as tokens, and the order in which training meets them."""

import re
from array import array
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from hashlib import sha256
from itertools import count
from tempfile import SpooledTemporaryFile
from typing import Any

from causalarc.models.weights import end_of_turn, prompt_tokens
from causalarc.problems.problem import Message
from causalarc.problems.reading.reasoning import finished_part
from causalarc.scms.keyed import Pick, key_of

_IN_MEMORY = 2**26  # bytes; a larger corpus goes to a temporary file
_ANSWER = "[[0]]"  # stands for any
_LAST_TAG = re.compile(r"<([\w:]++)>(\s*+)\Z")


@dataclass(frozen=True)
class Encoded:
    tokens: Sequence[int]
    prompt: int  # how many of them come before the answer


def encode(tokenizer: Any, messages: Sequence[Message]) -> Encoded:
    """The prompt as evaluation sends it, then the model's turn as its chat template writes it, up to its end."""
    prompt = prompt_tokens(tokenizer, messages[:-1])
    asked = tokenizer.apply_chat_template(list(messages[:-1]), add_generation_prompt=True, tokenize=False)
    turn = _before_answer(tokenizer, messages[:-1], asked) + messages[-1]["content"]
    whole = tokenizer.encode(asked + turn, add_special_tokens=False)
    if whole[: len(prompt)] != prompt:  # a token spans the join, where the model could not write it
        whole = prompt + tokenizer.encode(turn, add_special_tokens=False)
    return Encoded([*whole, end_of_turn(tokenizer)], len(prompt))


def _before_answer(tokenizer: Any, messages: Sequence[Message], asked: str) -> str:
    """What a model writes between the prompt and its answer, such as the end of its reasoning or a channel's name."""
    chat = tokenizer.apply_chat_template([*messages, {"role": "assistant", "content": _ANSWER}], tokenize=False)
    before: str = chat.rpartition(_ANSWER)[0]
    if before.startswith(asked):
        return before[len(asked) :]
    # Some templates open the reasoning in a prompt, and leave it out of a finished turn.
    opened = _LAST_TAG.search(asked)
    return f"{opened[2]}</{opened[1]}>{opened[2] * 2}" if opened and finished_part(opened[0]) is None else ""


class Corpus:
    """An example that is too long is left out whole: one that was cut would teach half an answer, or none."""

    def __init__(self, tokenizer: Any, chats: Iterable[Sequence[Message]], max_length: int) -> None:
        self._file = SpooledTemporaryFile(_IN_MEMORY)  # noqa: SIM115
        self._ends, self._prompts, digest = array("q", [0]), array("i"), sha256()
        self.too_long, self.shortest_left_out = 0, 0
        for messages in chats:
            example = encode(tokenizer, messages)
            if (length := len(example.tokens)) > max_length:
                self.too_long, self.shortest_left_out = self.too_long + 1, min(self.shortest_left_out or length, length)
                continue
            self._file.write(array("i", example.tokens))
            self._ends.append(self._ends[-1] + length)
            self._prompts.append(example.prompt)
            # Not the tokens: some chat templates write today's date, and a training must resume tomorrow.
            digest.update(repr(list(messages)).encode())
        self.tokens, self.digest = self._ends[-1], digest.hexdigest()[:16]

    def __len__(self) -> int:
        return len(self._prompts)

    def __getitem__(self, index: int) -> Encoded:
        tokens, (start, end) = array("i"), self._ends[index : index + 2]
        self._file.seek(start * tokens.itemsize)
        tokens.frombytes(self._file.read((end - start) * tokens.itemsize))
        return Encoded(tokens.tolist(), self._prompts[index])

    def close(self) -> None:
        self._file.close()

    def batches(self, size: int, seed: int, start: int = 0) -> Iterator[list[Encoded]]:
        """Without end, from any update on. Each epoch is its own shuffle, so a resumed run needs no stored state."""
        first_epoch, skipped = divmod(start, -(-len(self) // size))
        for epoch in count(first_epoch):
            order = Pick(key_of("epoch", seed, epoch)).several(list(range(len(self))), len(self))
            for at in range(skipped * size if epoch == first_epoch else 0, len(self), size):
                yield [self[index] for index in order[at : at + size]]
