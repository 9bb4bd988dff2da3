"""Test-time training: a fresh adapter learns from a problem's demonstrations, then its predictions vote."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from hashlib import sha256
from typing import TYPE_CHECKING, Any

from causalarc.errors import InputError
from causalarc.extras import require
from causalarc.methods.ensembles.vote import count_votes
from causalarc.models.call_log import current_log
from causalarc.models.chat import ChatError, Model, Reply
from causalarc.models.local import LocalModel, complete, decoding_settings
from causalarc.models.metered import MeteredModel
from causalarc.models.weights import TURN, Weights, out_of_memory, prompt_tokens
from causalarc.problems.problem import Message, Problem
from causalarc.problems.solving import Solution, Solver
from causalarc.problems.viewing import attempt_in
from causalarc.solvers.model import attempt_of
from causalarc.training.corpus import Corpus
from causalarc.training.lessons import lessons_of, views_of
from causalarc.training.recipes import FOR_MEMORY, TTTRecipe, checked

if TYPE_CHECKING:
    from causalarc.training.learner import Learner

LONGEST_REPLY = 2048  # tokens, unless the model has its own limit; a grid of 30x30 takes about 1,830


class TTTSolver(Solver):
    """Test-time training: a solver that fine-tunes on each problem's demos before it answers.

    `model` is a `LocalModel` or its name, and may be a fine-tuned adapter. `options` are those that `--ttt-set` takes.
    """

    def __init__(self, model: Model | str, **options: Any) -> None:
        self.recipe = checked(TTTRecipe, options)
        require("train", "test-time training")
        model = LocalModel(model) if isinstance(model, str) else model
        if not isinstance(model, LocalModel):
            raise InputError("test-time training needs local weights: --model hf:NAME")
        if model.weights.adapter and self.recipe.quantization:
            raise InputError(f"{model.name}: an adapter keeps the quantization that it was trained with")
        self.model, self.name = model, f"{model.name}+ttt"
        self._adapting = _Adapting(self.name, model, self.recipe)

    def settings(self) -> dict[str, Any]:
        return self._adapting.fixed

    def close(self) -> None:
        self._adapting.close()

    def solve(self, problem: Problem, attempts: int) -> Solution:
        if problem.query is None or problem.form.name != "grid":
            raise InputError(f"test-time training predicts grids: it goes with ar, ir and cr, not {problem.setting}")
        if problem.phrasing is None or problem.pictures or problem.form.sectioned:
            raise InputError("test-time training cannot reword a prompt that is fixed, --checked or has pictures")
        chats, views = [lesson.chat() for lesson in lessons_of(problem, self.recipe)], views_of(problem, self.recipe)
        predictions = []
        with TURN:  # one network serves every problem, so they take turns
            self._adapting.follow(chats)
            for view, viewed in views:
                try:
                    reply = self._adapting.chat(viewed.messages)
                except ChatError as error:  # a vote of the rest would pass for the method's answer
                    return Solution(error=str(error))
                predictions.append(attempt_in(view.inverse, problem.form, attempt_of(viewed.form, reply)))
        count = count_votes(problem, [(1.0, [prediction]) for prediction in predictions])
        # A reply is in its own view, and would not read as the answer.
        ranked = [replace(candidate.attempt(), reply=None) for candidate in count.candidates]
        voted = [[view.symmetry, pick] for (view, _), [pick] in zip(views, count.picks, strict=True)]
        evidence = {"ttt": {"examples": len(chats), "votes": voted}}
        return Solution(ranked[:attempts] or predictions[:1], evidence=evidence, candidates=ranked)


class _Adapting(MeteredModel):
    """Its replies are logged and cached under the lessons too, and it trains only when one is really needed."""

    def __init__(self, name: str, model: LocalModel, recipe: TTTRecipe) -> None:
        super().__init__(name, model.traffic)
        self._recipe = recipe
        self._weights = Weights(model.source, recipe.quantization or "none")
        self._sampling = replace(model.sampling, max_tokens=model.sampling.max_tokens or LONGEST_REPLY)
        self._dtype = self._weights.dtype_to_train_in(recipe.dtype)
        # A run that ran out of memory must be able to resume with the remedy.
        chosen = recipe.model_dump(mode="json", exclude=set(FOR_MEMORY))
        chosen["dtype"] = str(self._dtype).removeprefix("torch.")
        self.fixed = decoding_settings(self._weights, self._sampling) | {"ttt": chosen}
        self._network: Any = None
        self._learner: Learner | None = None
        self._learnt, self._warned = "", False
        self.follow([])

    def follow(self, chats: Sequence[Sequence[Message]]) -> None:
        self._chats, self._wanted = chats, sha256(repr(chats).encode()).hexdigest()

    def settings(self) -> dict[str, Any]:
        return self.fixed | {"lessons": self._wanted}

    def close(self) -> None:
        with TURN:
            self._network = self._learner = None

    def send(self, messages: Sequence[Message], attempt: int) -> Reply:
        prompt = prompt_tokens(self._weights.tokenizer, messages)
        if len(prompt) >= self._weights.context:
            raise ChatError(f"the prompt has {len(prompt)} tokens; the model takes {self._weights.context}")
        learner = self._trained()
        with learner.autocast():
            return complete(self._weights, learner.network.eval(), prompt, self._sampling, attempt, tuned=True)

    def _trained(self) -> "Learner":
        """Training is a pure function of the lessons, so the last adapter serves only where they are the same."""
        from causalarc.training.learner import Learner

        if self._learner and self._learnt == self._wanted:
            return self._learner
        if self._learner:
            self._learner.remove()
        # Taken out until all is well, so that no failure leaves a half-trained adapter for the next problem.
        network, self._network, self._learner = self._network or self._weights.whole(self._dtype), None, None
        try:
            learner = Learner(network, self._recipe, self._weights.device, self._dtype)
            self._train(learner)
        except (RuntimeError, MemoryError, FloatingPointError) as error:
            if out_of_memory(error):
                raise ChatError("out of memory; try --ttt-set micro_batch=1 or gradient_checkpointing=true") from None
            if isinstance(error, FloatingPointError):
                raise ChatError(f"{error}; try a lower learning_rate") from None
            raise
        self._network, self._learner, self._learnt = network, learner, self._wanted
        return learner

    def _train(self, learner: "Learner") -> None:
        recipe, longest = self._recipe, min(self._recipe.max_length, self._weights.context)
        with closing(Corpus(self._weights.tokenizer, self._chats, longest)) as corpus:
            if corpus.too_long and not corpus:
                raise ChatError(f"every example to train on is longer than {longest:,} tokens")
            if corpus.too_long and not self._warned:
                self._warned = True
                current_log().notice(f"Note: examples of more than {longest:,} tokens are left out of training.")
            steps = recipe.steps_for(len(corpus)) if corpus else 0
            for step, batch in zip(range(steps), corpus.batches(recipe.batch_size, recipe.seed), strict=False):
                learner.update(batch, step, steps)
