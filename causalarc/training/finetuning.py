"""Fine-tunes a model on tasks."""

import logging
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, nullcontext
from dataclasses import asdict, dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any

from causalarc.datasets.sources import Source
from causalarc.errors import InputError, printable
from causalarc.extras import require
from causalarc.generators.augmentation import Augmentation
from causalarc.models.adapters import SEEN, digests_of
from causalarc.models.weights import PREFIX, TURN, Weights, out_of_memory
from causalarc.prompts.cases import Composer
from causalarc.tasks.labelled import AnyTask
from causalarc.training import folder
from causalarc.training.chats import cases_to_learn, chat_of, of_every_task
from causalarc.training.corpus import Corpus, Encoded, encode
from causalarc.training.folder import Data, Training
from causalarc.training.recipes import TrainingRecipe, recipe_of
from causalarc.training.seen import Seen
from causalarc.version import __version__

MOST_HELD_OUT = 64  # problems; their loss is taken at every checkpoint
LESS_MEMORY = "--set micro_batch=1 or --set gradient_checkpointing=true"


def is_first_process() -> bool:
    """Of those that accelerate or torchrun started. It alone writes the folder and speaks."""
    return os.environ.get("RANK", "0") == "0" or "MASTER_ADDR" not in os.environ


class Observer:
    """Hears how a training goes."""

    def notice(self, text: str) -> None:
        """Something that the user should know."""
        if is_first_process():
            logging.getLogger("causalarc").warning(printable(text))

    def stage(self, text: str) -> None:
        """What is being done."""

    def step(self, row: dict[str, Any], steps: int) -> None:
        """A line of the loss log."""


@dataclass
class FineTuning:
    tasks: Iterable[AnyTask]
    source: str
    model: str
    composer: Composer = field(default_factory=Composer)
    recipe: TrainingRecipe = field(default_factory=TrainingRecipe)
    augmentation: Augmentation | None = None
    held_out: Iterable[AnyTask] | None = None
    observer: Observer = field(default_factory=Observer)
    traces: bool = False
    _seen: Seen = field(default_factory=Seen, init=False)

    def run(self, out: Path, overwrite: bool = False) -> Training:
        """The same call resumes a training that was stopped."""
        cases = cases_to_learn(self.composer, self.tasks, self.source, self.augmentation, self._note)
        if self.composer.images:
            raise InputError("--images does not go with training: local weights take text only")
        require("train", "training")
        chats = (chat_of(case, self.source, self.traces)["messages"] for case in self._seen.noting(cases))
        with folder.held(out) if is_first_process() else nullcontext(), TURN:
            before = None if overwrite else folder.earlier(out)
            weights = self._weights(before)
            tokenizer, longest = weights.tokenizer, min(self.recipe.max_length, weights.context)
            with closing(Corpus(tokenizer, chats, longest)) as corpus:
                training = self._planned(weights, corpus, longest)
                if before:
                    folder.refuse_to_resume(out, before, training)
                held_out = self._held_out(tokenizer, longest)
                training.step = before.step if before and folder.has_adapter(out) else 0
                if before and training.step == training.steps:
                    untested = ", so no held-out loss is taken" if held_out else ""
                    self.observer.stage(f"{out}: this training is finished already{untested}.")
                    return before
                self._train(out, training, weights, corpus, held_out, not before, overwrite)
                return training

    def _note(self, text: str) -> None:
        self.observer.notice(f"Note: {text}")

    def _weights(self, before: Training | None) -> Weights:
        name = self.model.removeprefix(PREFIX)
        if not name.strip():
            raise InputError("--model needs a name")
        # An adapter names its base, and must find it from any folder.
        weights = Weights(str(Path(name).resolve()) if Path(name).is_dir() else name, self.recipe.quantization)
        if weights.adapter:
            raise InputError(f"{name}: it is an adapter; train from its base, {weights.base.source}, or merge it first")
        if before and before.base.source == weights.base.source and not Path(name).is_dir():
            # The Hub's newest revision may have moved on, if only by a word of its README.
            weights.base = weights.base.model_copy(update={"revision": before.base.revision})
        if self.recipe.device == "cuda" and weights.device != "cuda":
            raise InputError("the training option device cannot be 'cuda': torch finds no GPU")
        if self.recipe.device == "cpu":
            weights.device = "cpu"
        return weights

    def _planned(self, weights: Weights, corpus: Corpus, longest: int) -> Training:
        if not corpus:
            fault = f"all {corpus.too_long:,} examples are longer than {longest:,} tokens"
            raise InputError(f"{self.source}: {fault}; the shortest has {corpus.shortest_left_out:,}")
        if corpus.too_long:
            share = f"{corpus.too_long:,} of {corpus.too_long + len(corpus):,} examples"
            self._note(f"{share} are longer than {longest:,} tokens, and are left out.")
        data = Data(
            source=self.source, augment=self.augmentation and asdict(self.augmentation), examples=len(corpus),
            too_long=corpus.too_long, tokens=corpus.tokens, digest=corpus.digest,
        )  # fmt: skip
        return Training(
            version=__version__, base=weights.base, recipe=self.recipe, device=weights.device,
            dtype=str(weights.dtype_to_train_in(self.recipe.dtype)).removeprefix("torch."),
            prompts=self.composer.record(), traces=self.traces, data=data, steps=self.recipe.steps_for(len(corpus)),
            base_digests=digests_of(Path(weights.base.source)),
        )  # fmt: skip

    def _held_out(self, tokenizer: Any, longest: int) -> list[Encoded]:
        if self.held_out is None:
            return []
        composer, name = of_every_task(self.composer), _name_of(self.held_out)
        if warning := self._seen.warning(composer.cases(self.held_out, name)):
            self.observer.notice(warning)
        chats = (chat_of(case, name, self.traces) for case in composer.cases(self.held_out, name))
        examples = (encode(tokenizer, chat["messages"]) for chat in chats)
        kept = list(islice((example for example in examples if len(example.tokens) <= longest), MOST_HELD_OUT))
        if not kept:
            self._note(f"every example of {name} is longer than {longest:,} tokens, so there is no held-out loss.")
        return kept

    def _train(
        self, out: Path, training: Training, weights: Weights, corpus: Corpus, held_out: list[Encoded], fresh: bool,
        overwrite: bool,
    ) -> None:  # fmt: skip
        from causalarc.training.checkpoints import load_checkpoint
        from causalarc.training.learner import Learner
        from causalarc.training.trainer import StepKeeper, join_processes

        dtype, arguments = weights.dtype_to_train_in(training.dtype), join_processes(out, training.device)
        if is_first_process() != (arguments.process_index == 0):  # else nothing would be saved, or saved twice
            raise InputError("the variable RANK is not this process's rank; unset it, or use accelerate launch")
        method = "QLoRA in NF4" if self.recipe.quantization == "nf4" else "LoRA"
        where = training.device + f", {arguments.world_size} processes" * (arguments.world_size > 1)
        size = f"{len(corpus):,} examples of {corpus.tokens:,} tokens in all, to step {training.steps:,}"
        self.observer.stage(f"{method} on {where}, in {training.dtype}: {size}.")
        try:
            learner = Learner(weights.network(dtype), self.recipe, training.device, dtype)
            losses = [] if fresh else load_checkpoint(out / folder.CHECKPOINT, learner)
            arguments.distributed_state.wait_for_everyone()  # nothing is written until all have read the folder
            own = out if is_first_process() else None
            if own and fresh:
                folder.clear(out)
                folder.write_record(out, training, [])
                self._seen.save(out / SEEN)
            if losses:
                self.observer.stage(f"Resuming after step {len(losses):,}.")
            StepKeeper(own, training, learner, losses, held_out, self.observer.step).run(arguments, corpus)
        except Exception as error:
            kept = f"the checkpoint of step {training.step:,} is kept" if training.step else "no step was saved"
            if out_of_memory(error):
                advice = self._less_memory(would_wipe=overwrite and training.step > 0)
                raise InputError(f"out of memory; {kept}. {advice}") from None
            if isinstance(error, FloatingPointError):
                raise InputError(f"{error}; {kept}. Start again with a lower learning_rate, or in float32") from None
            raise

    def _less_memory(self, would_wipe: bool) -> str:
        if self.recipe.micro_batch == 1 and self.recipe.gradient_checkpointing:
            return "It needs more memory to go on, or a new start with a lower max_length or a smaller model"
        return f"Run the command again{', without --overwrite and' * would_wipe} with {LESS_MEMORY}"


def train(
    tasks: Iterable[AnyTask] | Path | str,
    model: str,
    out: Path | str,
    *,
    preset: str = "qlora",
    options: Mapping[str, Any] | None = None,
    augmentation: Augmentation | None = None,
    held_out: Iterable[AnyTask] | Path | str | None = None,
    traces: bool = False,
    overwrite: bool = False,
    **prompts: Any,
) -> Training:
    """Fine-tune a model on some tasks, and write a PEFT adapter to `out`. It needs the extra `train`.

    - `model`: a name on the Hugging Face Hub, or a folder.
    - `preset`, `options`: a named set of hyperparameters, and changes to it, as `--set` takes them.
    - `augmentation`: an `Augmentation`, to train on each task's variants too.
    - `held_out`: tasks on which to measure the loss, and not to train.
    - `traces`: teach a worked solution before each answer.
    - `prompts`: what is asked and shown, as in `evaluate`.
    """
    tasks = Source(tasks) if isinstance(tasks, str | Path) else tasks
    if isinstance(held_out, str | Path | Iterator):
        held_out = Source(held_out) if isinstance(held_out, str | Path) else list(held_out)
    recipe, composer = recipe_of(preset, options), Composer(**prompts)
    tuning = FineTuning(tasks, _name_of(tasks), model, composer, recipe, augmentation, held_out, traces=traces)
    return tuning.run(Path(out), overwrite)


def _name_of(tasks: Iterable[AnyTask]) -> str:
    return str(tasks.path) if isinstance(tasks, Source) else "tasks"
