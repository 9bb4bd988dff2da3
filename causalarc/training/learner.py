"""A fresh adapter on frozen weights, and the parts of an update that trains it."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from typing import Any

import peft
import torch
from peft.helpers import disable_input_dtype_casting

from causalarc.errors import InputError, unknown
from causalarc.scms.keyed import key_of
from causalarc.training.corpus import Encoded
from causalarc.training.recipes import Tuning

NAME = "learner"  # of the adapter, beside any that the weights came with


class Learner:
    """The adapter's weights are float32, whatever the arithmetic is. Hold `weights.TURN` while using one."""

    def __init__(self, network: Any, tuning: Tuning, device: str, dtype: torch.dtype) -> None:
        self.tuning, self.device, self.dtype = tuning, device, dtype
        torch.manual_seed(key_of("adapter", tuning.seed))
        self._earlier = list(network.active_adapters) if isinstance(network, peft.PeftModel) else []
        self.network = self._adapted(network)
        self.trained = {name: p for name, p in self.network.named_parameters() if NAME in name.split(".")}
        self.network.requires_grad_(False)
        for parameter in self.trained.values():
            parameter.data = parameter.data.float()
            parameter.requires_grad_(True)
        if tuning.gradient_checkpointing:
            self._checkpointing("enable")({"use_reentrant": False})
        self.optimizer = self._optimizer()
        self.scaler = torch.amp.GradScaler(device, enabled=dtype == torch.float16)
        self.whole = True  # false while an update has changed only some of the weights

    def update(self, examples: Sequence[Encoded], step: int, steps: int) -> None:
        """A whole step of the optimiser, for test-time training. A trainer would change state that solvers share."""
        self.begin(step)
        self.network.train()
        self.optimizer.zero_grad()
        loss = 0.0
        for share in self._losses(examples):
            with self.uncast():
                self.scaler.scale(share).backward()
            loss += share.item()
        self.ready(loss, step, steps)
        self.scaler.step(self.optimizer)
        self.scaler.update()

    def begin(self, step: int, process: int = 0) -> None:
        """Dropout depends on the step alone, so a resumed training needs no stored random state."""
        torch.manual_seed(key_of("dropout", self.tuning.seed, step) ^ process)

    def ready(self, loss: float, step: int, steps: int) -> None:
        """What comes between the gradients and the optimiser's step."""
        self.scaler.unscale_(self.optimizer)
        norm = torch.nn.utils.clip_grad_norm_(self.trained.values(), self.tuning.clip).item()
        # In float16 a gradient overflows now and then, and the scaler skips that step.
        if not math.isfinite(loss) or not (math.isfinite(norm) or self.scaler.is_enabled()):
            raise FloatingPointError(f"the loss is not a number at step {step + 1}")
        for group in self.optimizer.param_groups:
            group["lr"] = self.tuning.rate_at(step, steps)
        self.whole = False

    def loss(self, examples: Sequence[Encoded]) -> float:
        """The mean loss of a token."""
        self.network.eval()
        with torch.no_grad():
            return sum(share.item() for share in self._losses(examples))

    @contextmanager
    def autocast(self) -> Iterator[None]:
        with torch.autocast(self.device, self.dtype, self.dtype != torch.float32), self.uncast():
            yield

    def uncast(self) -> Any:
        """Left alone, PEFT widens each input to float32, only for autocast to narrow it again.

        A backward pass needs it too: gradient checkpointing runs the layers again, and they must do the same.
        """
        return disable_input_dtype_casting(self.network, self.dtype != torch.float32)

    def remove(self) -> None:
        """Leave the network as it was found."""
        if self.tuning.gradient_checkpointing:
            self._checkpointing("disable")()
        if self._earlier:
            self.network.base_model.set_adapter(self._earlier)
            self.network.delete_adapter(NAME)
        else:
            vars(self.network.unload()).pop("peft_config", None)

    def _checkpointing(self, switch: str) -> Any:
        """transformers 5.23 renamed it."""
        renamed = getattr(self.network, f"activation_checkpointing_{switch}", None)
        return renamed or getattr(self.network, f"gradient_checkpointing_{switch}")

    def _losses(self, examples: Sequence[Encoded]) -> Iterator[Any]:
        """Parts of the mean loss that add up to the same, however many examples are in memory at once."""
        for share in self.shares(examples, self.tuning.micro_batch):
            yield self.summed_loss(share, self.network) / self.scored(examples)

    def shares(self, examples: Sequence[Encoded], size: int) -> list[list[Encoded]]:
        ordered = sorted(examples, key=lambda example: -len(example.tokens))  # like lengths need little padding
        return [ordered[at : at + size] for at in range(0, len(ordered), size)]

    def scored(self, examples: Sequence[Encoded]) -> int:
        return sum(len(example.tokens) - self._first(example) for example in examples)

    def _first(self, example: Encoded) -> int:
        return example.prompt if self.tuning.loss == "answer" else 1

    def summed_loss(self, examples: Sequence[Encoded], network: Any) -> torch.Tensor:
        """`network` may be a trainer's wrapping of it. With no examples it still runs, and every gradient is 0."""
        # Padding on the right needs no mask, since no token looks ahead.
        rows = [torch.tensor(tokens) for tokens in [example.tokens for example in examples] or [[0, 0]]]
        tokens = torch.nn.utils.rnn.pad_sequence(rows, batch_first=True)
        scored = torch.zeros_like(tokens, dtype=torch.bool)
        for row, example in zip(scored, examples, strict=False):
            row[self._first(example) : len(example.tokens)] = True
        tokens, scored = tokens.to(self.device), scored[:, 1:].to(self.device)
        # A vocabulary's logits at every position would take most of the memory, so the head sees only those scored.
        head = self.network.get_output_embeddings()
        with head.register_forward_pre_hook(lambda _, given: (given[0][scored][None],)), self.autocast():
            logits = network(input_ids=tokens[:, :-1], use_cache=False).logits
        return torch.nn.functional.cross_entropy(logits[0].float(), tokens[:, 1:][scored], reduction="sum")

    def _adapted(self, network: Any) -> Any:
        tuning = self.tuning
        config = peft.LoraConfig(
            task_type="CAUSAL_LM", r=tuning.rank, lora_alpha=tuning.alpha, lora_dropout=tuning.dropout,
            target_modules=_targets(tuning.targets, network),
        )  # fmt: skip
        try:
            if not self._earlier:
                return peft.get_peft_model(network, config, NAME)
            network.add_adapter(NAME, config)
        except ValueError as error:
            raise InputError(f"the training option targets: {str(error).partition(chr(10))[0][:300]}") from None
        network.base_model.set_adapter([*self._earlier, NAME])
        return network

    def _optimizer(self) -> Any:
        options: dict[str, Any] = {"lr": self.tuning.learning_rate, "weight_decay": self.tuning.weight_decay}
        if self.tuning.optimizer == "adamw":
            return torch.optim.AdamW(self.trained.values(), fused=True, **options)
        small = import_module("bitsandbytes.optim")
        paged = self.tuning.optimizer.startswith("paged") and self.device == "cuda"  # only a GPU has paging
        return (small.PagedAdamW8bit if paged else small.AdamW8bit)(self.trained.values(), **options)


def _targets(names: Sequence[str], network: Any) -> str | list[str] | None:
    """PEFT passes over a misspelt name in silence, if another one matches."""
    if tuple(names) in (("all-linear",), ("default",)):
        return None if names[0] == "default" else names[0]
    matrices = (name for name, part in network.named_modules() if getattr(getattr(part, "weight", 0), "ndim", 0) > 1)
    ends = (name.rpartition(".")[2] for name in matrices)
    layers = {end.lower(): end for end in ends if end and not end.isdecimal()}
    for name in names:
        if name.lower() not in layers:
            raise InputError(f"the training option targets: {unknown('layer', name, layers.values())}")
    return [layers[name.lower()] for name in names]
