"""Messages as a local model's tokens."""

from collections.abc import Sequence
from typing import Any

from jinja2 import TemplateError

from causalarc.errors import InputError
from causalarc.models.chat import Message


def prompt_tokens(tokenizer: Any, messages: Sequence[Message]) -> list[int]:
    """Training and prediction both come here, so a model is asked in the very tokens that it was trained on."""
    if not all(isinstance(message["content"], str) for message in messages):
        raise InputError("these prompts hold pictures, and local weights take text only")
    try:
        encoded = tokenizer.apply_chat_template(list(messages), add_generation_prompt=True, return_dict=True)
    except TemplateError as error:
        raise InputError(f"the model's chat template refuses these prompts: {error}") from None
    return list(encoded["input_ids"])


def end_of_turn(tokenizer: Any) -> int:
    """In many models it is not the tokenizer's end of sequence, so it is read from the chat template."""
    turns = [{"role": "user", "content": "?"}, {"role": "assistant", "content": "[[0]]"}]
    tail = tokenizer.apply_chat_template(turns, tokenize=False).rpartition("[[0]]")[2]
    added = tokenizer.added_tokens_decoder
    marks = [t for t in tokenizer.encode(tail, add_special_tokens=False) if t in added and added[t].content.strip()]
    return int(marks[0] if marks else tokenizer.eos_token_id)
