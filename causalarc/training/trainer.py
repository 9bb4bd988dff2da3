"""Takes a training from wherever it stands to its last step, on transformers' trainer, in one process or several."""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import torch
from transformers import PrinterCallback, Trainer, TrainerCallback, TrainingArguments

from causalarc.errors import InputError
from causalarc.training.checkpoints import save_adapter, save_checkpoint
from causalarc.training.corpus import Corpus, Encoded
from causalarc.training.curve import draw_curve
from causalarc.training.folder import CHECKPOINT, CURVE, Training, write_record
from causalarc.training.learner import Learner

_WHOLE_COPIES = ("NO", "MULTI_CPU", "MULTI_GPU")


class _Arguments(TrainingArguments):  # type: ignore[misc, unused-ignore]
    @property
    def n_gpu(self) -> int:
        """A process has one device. Left alone, the trainer spreads over every GPU that it sees."""
        return min(1, int(super().n_gpu))


def join_processes(folder: Path, device: str) -> Any:
    """The trainer's arguments. Making them gives this process its GPU, so it comes before any weights are loaded."""
    arguments: Any = _Arguments(
        output_dir=str(folder), use_cpu=device == "cpu", lr_scheduler_type="constant", max_grad_norm=0,
        save_strategy="no", logging_strategy="no", report_to="none", disable_tqdm=True,
    )  # fmt: skip
    arguments.mixed_precision = "no"  # the recipe's dtype holds, and not the launcher's
    if (kind := arguments.distributed_state.distributed_type.value) not in _WHOLE_COPIES:
        raise InputError(f"accelerate is set up for {kind}; training needs a whole copy of the model in each process")
    return arguments


class AdapterTrainer(Trainer):  # type: ignore[misc, unused-ignore]
    """An update has the same examples however many processes share it, so a training may resume with more or fewer."""

    def __init__(self, arguments: Any, corpus: Corpus, keeper: "StepKeeper") -> None:
        self._corpus, self._keeper, learner = corpus, keeper, keeper.learner
        largest, processes = min(learner.tuning.batch_size, len(corpus)), arguments.world_size
        self._at_once = min(learner.tuning.micro_batch, math.ceil(largest / processes))
        arguments.gradient_accumulation_steps = math.ceil(largest / (self._at_once * processes))
        arguments.max_steps = keeper.training.steps - len(keeper.losses)
        self._shares = arguments.gradient_accumulation_steps * processes
        super().__init__(learner.network, arguments, callbacks=[keeper], optimizers=(learner.optimizer, None))
        self.remove_callback(PrinterCallback)
        if learner.scaler.is_enabled():
            self.accelerator.scaler = learner.scaler  # accelerate would make one only on a GPU

    def get_train_dataloader(self) -> Any:
        return self._own_shares()

    def _own_shares(self) -> Iterator[dict[str, Any]]:
        learner, tuning = self._keeper.learner, self._keeper.learner.tuning
        for batch in self._corpus.batches(tuning.batch_size, tuning.seed, len(self._keeper.losses)):
            # An epoch's last batch may be short, and every process must still take each of its turns.
            shares, self._keeper.tokens = learner.shares(batch, self._at_once), sum(len(e.tokens) for e in batch)
            shares += [[]] * (self._shares - len(shares))
            for examples in shares[self.args.process_index :: self.args.world_size]:
                yield {"examples": examples, "scored": learner.scored(batch)}

    def compute_loss(self, model: Any, inputs: Any, *_: Any, **__: Any) -> Any:
        share = self._keeper.learner.summed_loss(inputs["examples"], model) / inputs["scored"]
        self._keeper.loss += share.item()
        return share * self._shares  # the trainer takes their mean

    def training_step(self, *given: Any, **named: Any) -> Any:
        with self._keeper.learner.uncast():
            return super().training_step(*given, **named)


class StepKeeper(TrainerCallback):  # type: ignore[misc, unused-ignore]
    """It logs each step, and keeps `training` true to the adapter on disk. Only the first process has a `folder`."""

    def __init__(
        self, folder: Path | None, training: Training, learner: Learner, losses: list[dict[str, Any]],
        held_out: Sequence[Encoded], on_step: Callable[[dict[str, Any], int], None],
    ) -> None:  # fmt: skip
        self.folder, self.training, self.learner, self.losses = folder, training, learner, losses
        self._held_out, self._on_step = held_out if folder else (), on_step
        self.loss, self.tokens = 0.0, 0
        self._began = self._saved = time.monotonic()

    def run(self, arguments: Any, corpus: Corpus) -> None:
        try:
            if len(self.losses) < self.training.steps:
                AdapterTrainer(arguments, corpus, self).train()
        except FloatingPointError:
            raise  # the weights that gave it are not worth a checkpoint
        except BaseException:
            if self.learner.whole:
                with suppress(Exception):  # the checkpoint before is still there, and the first error matters more
                    self._save()
            raise
        self._save()  # a crash may have come between the last checkpoint and its adapter
        arguments.distributed_state.wait_for_everyone()

    def on_step_begin(self, args: Any, *_: Any, **__: Any) -> None:
        self.loss, self._began = 0.0, time.monotonic()
        self.learner.begin(len(self.losses), args.process_index)

    def on_pre_optimizer_step(self, args: Any, *_: Any, **__: Any) -> None:
        if args.world_size > 1:
            torch.distributed.all_reduce(total := torch.tensor(self.loss, device=args.device))
            self.loss = total.item()
        self.learner.ready(self.loss, len(self.losses), self.training.steps)

    def on_step_end(self, *_: Any, **__: Any) -> None:
        recipe, step, steps, now = self.training.recipe, len(self.losses), self.training.steps, time.monotonic()
        row = {"step": step + 1, "loss": self.loss, "learning_rate": recipe.rate_at(step, steps), "tokens": self.tokens}
        self.losses.append(row := row | {"seconds": round(now - self._began, 3)})
        self.learner.whole = True
        if step + 1 == steps or now - self._saved >= 60 * recipe.checkpoint_minutes:
            if self._held_out:
                row["held_out_loss"] = self.learner.loss(self._held_out)
            self._save()
            self._saved = time.monotonic()
        self._on_step(row, steps)

    def _save(self) -> None:
        folder, training, losses = self.folder, self.training, self.losses
        if training.step == len(losses):
            return
        if folder:
            save_checkpoint(folder / CHECKPOINT, self.learner, losses)
            save_adapter(folder, self.learner, training.base)
            draw_curve(folder / CURVE, losses)
        recent = [row["loss"] for row in losses[-max(1, len(losses) // 20) :]]
        training.step, training.loss = len(losses), sum(recent) / len(recent)
        training.held_out_loss = losses[-1].get("held_out_loss")
        training.seconds = round(sum(row["seconds"] for row in losses), 1)
        if folder:
            write_record(folder, training, losses)
