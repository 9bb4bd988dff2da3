"""Takes a training from wherever it stands to its last step."""

import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from causalarc.training.checkpoints import load_checkpoint, save_adapter, save_checkpoint
from causalarc.training.corpus import Corpus, Encoded
from causalarc.training.curve import draw_curve
from causalarc.training.folder import CHECKPOINT, CURVE, Training, write_record
from causalarc.training.learner import Learner


class Loop:
    """It keeps `training` true to the adapter on disk."""

    def __init__(self, folder: Path, training: Training, learner: Learner, held_out: Sequence[Encoded]) -> None:
        self.folder, self.training, self.learner, self.held_out = folder, training, learner, held_out
        self.losses = load_checkpoint(folder / CHECKPOINT, learner) if (folder / CHECKPOINT).exists() else []

    def run(self, corpus: Corpus, on_step: Callable[[dict[str, Any], int], None]) -> None:
        recipe, steps = self.training.recipe, self.training.steps
        batches = corpus.batches(recipe.batch_size, recipe.seed, len(self.losses))
        saved = time.monotonic()
        try:
            for step in range(len(self.losses), steps):
                self._step(next(batches), step)
                last = step + 1 == steps
                if last or time.monotonic() - saved >= 60 * recipe.checkpoint_minutes:
                    if self.held_out:
                        self.losses[-1]["held_out_loss"] = self.learner.loss(self.held_out)
                    self.save()
                    saved = time.monotonic()
                on_step(self.losses[-1], steps)
        except FloatingPointError:
            raise  # the weights that gave it are not worth a checkpoint
        except BaseException:
            if self.learner.whole:
                with suppress(Exception):  # the checkpoint before is still there, and the first error matters more
                    self.save()
            raise
        self.save()  # a crash may have come between the last checkpoint and its adapter

    def _step(self, batch: Sequence[Encoded], step: int) -> None:
        began, steps = time.monotonic(), self.training.steps
        loss = self.learner.update(batch, step, steps)
        rate, tokens = self.training.recipe.rate_at(step, steps), sum(len(example.tokens) for example in batch)
        seconds = round(time.monotonic() - began, 3)
        self.losses.append(
            {"step": step + 1, "loss": loss, "learning_rate": rate, "tokens": tokens, "seconds": seconds}
        )
        self.learner.whole = True

    def save(self) -> None:
        training, losses = self.training, self.losses
        if training.step == len(losses):
            return
        save_checkpoint(self.folder / CHECKPOINT, self.learner, losses)
        save_adapter(self.folder, self.learner, training.base)
        draw_curve(self.folder / CURVE, losses)
        recent = [row["loss"] for row in losses[-max(1, len(losses) // 20) :]]
        training.step, training.loss = len(losses), sum(recent) / len(recent)
        training.held_out_loss = losses[-1].get("held_out_loss")
        training.seconds = round(sum(row["seconds"] for row in losses), 1)
        write_record(self.folder, training, losses)
