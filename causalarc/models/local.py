"""Weights that run in this process, through transformers."""

from collections.abc import Sequence
from typing import Any

from causalarc.errors import InputError
from causalarc.models.chat import ChatError, Message, Reply, Sampling
from causalarc.models.metered import MeteredModel, Traffic
from causalarc.models.weights import PREFIX, TURN, Weights, end_of_turn, out_of_memory, prompt_tokens

__all__ = ["PREFIX", "LocalModel"]

# The settings of `generate` that change which token is chosen, each with the value that turns it off.
_PLAIN_SCORES: dict[str, Any] = {
    "repetition_penalty": 1.0, "encoder_repetition_penalty": 1.0, "no_repeat_ngram_size": 0,
    "encoder_no_repeat_ngram_size": 0, "num_beams": 1, "num_beam_groups": 1, "num_return_sequences": 1,
    "min_length": 0, "min_new_tokens": 0,
    **dict.fromkeys((
        "bad_words_ids", "sequence_bias", "suppress_tokens", "begin_suppress_tokens", "forced_bos_token_id",
        "forced_eos_token_id", "exponential_decay_length_penalty", "penalty_alpha", "guidance_scale", "dola_layers",
        "watermarking_config", "stop_strings", "max_time",
    )),
}  # fmt: skip
_PLAIN_SAMPLING: dict[str, Any] = {
    "top_p": 1.0, "typical_p": 1.0, "min_p": None, "top_h": None, "epsilon_cutoff": 0.0, "eta_cutoff": 0.0,
}  # fmt: skip


class LocalModel(MeteredModel):
    """A model that runs on this machine. It needs the extra `local`.

    `name` is a name on the Hugging Face Hub, or the folder of a model or a PEFT adapter. `sampling` is as in
    `Endpoint`. It decodes greedily unless a temperature is given, and takes no sampling settings from the checkpoint.
    """

    def __init__(self, name: str, *, traffic: Traffic | None = None, **sampling: Any) -> None:
        self.source = name.removeprefix(PREFIX)
        super().__init__(PREFIX + self.source, traffic)
        self.sampling = Sampling(**sampling)
        if self.sampling.reasoning_effort:
            raise InputError(f"{self.name}: --reasoning-effort needs a server; local weights have no such setting")
        self.weights = Weights(name)
        self._network: Any = None

    def settings(self) -> dict[str, Any]:
        return decoding_settings(self.weights, self.sampling)

    def close(self) -> None:
        self._network = None

    def send(self, messages: Sequence[Message], attempt: int) -> Reply:
        if not all(isinstance(message["content"], str) for message in messages):
            raise InputError(f"{self.name}: local weights take text only; put a model for images behind a server")
        with TURN:
            prompt = prompt_tokens(self.weights.tokenizer, messages)
            if self._network is None:
                self._network = self.weights.whole(self.weights.dtype_to_predict_in())
            return complete(self.weights, self._network, prompt, self.sampling, attempt, bool(self.weights.adapter))


def decoding_settings(weights: Weights, sampling: Sampling) -> dict[str, Any]:
    """All that changes the replies of `complete`."""
    plain = _plain_decoding(weights, sampling)
    return weights.identity() | sampling.record() | ({"decoding": plain} if plain else {})


def _plain_decoding(weights: Weights, sampling: Sampling) -> dict[str, Any]:
    """What undoes the checkpoint's own settings. A penalty on repetition, for one, spoils every grid."""
    shipped = weights.generation_settings
    plain = {name: value for name, value in _PLAIN_SCORES.items() if shipped.get(name) not in (None, value)}
    if sampling.temperature:
        plain |= {name: value for name, value in _PLAIN_SAMPLING.items() if shipped.get(name) not in (None, value)}
        plain["top_k"] = 0  # transformers itself keeps only the likeliest 50
    return {name: value for name, value in plain.items() if name not in sampling.extra}


def complete(weights: Weights, network: Any, prompt: list[int], sampling: Sampling, attempt: int, tuned: bool) -> Reply:
    """Hold `TURN`. A network that was `tuned` also stops at the token that ended its training examples."""
    torch, tokenizer, length, context = weights.torch, weights.tokenizer, len(prompt), weights.context
    if length >= context:
        raise ChatError(f"the prompt has {length} tokens, and the model takes at most {context}")
    room = min(context - length, sampling.max_tokens or context)
    usual = network.generation_config.eos_token_id
    stops = [stop for stop in (usual if isinstance(usual, list) else [usual]) if stop is not None]
    options: dict[str, Any] = {"max_new_tokens": room, "do_sample": bool(sampling.temperature)}
    options |= _plain_decoding(weights, sampling)
    if sampling.temperature:
        options["temperature"] = sampling.temperature
    if tuned:
        options["eos_token_id"] = stops = [*stops, end_of_turn(tokenizer)]
    if (seed := sampling.seed_for(attempt)) is not None:
        torch.manual_seed(seed)
    given = torch.tensor([prompt], device=weights.device)
    try:
        output = network.generate(
            input_ids=given, attention_mask=torch.ones_like(given), **options | {**sampling.extra}
        )
    except (TypeError, ValueError) as error:
        raise InputError(f"{weights.name}: {error}") from None
    except (RuntimeError, MemoryError) as error:
        if out_of_memory(error):
            raise ChatError("out of memory") from None
        raise
    tokens = output[0, length:].tolist()
    cut_off = len(tokens) >= room and tokens[-1] not in stops
    # Special tokens stay in the text, since some models mark their reasoning with them.
    text = tokenizer.decode(tokens[:-1] if tokens[-1] in (*tokenizer.all_special_ids, *stops) else tokens)
    return Reply(text, "truncated" if cut_off else None, {"input_tokens": length, "output_tokens": len(tokens)})
