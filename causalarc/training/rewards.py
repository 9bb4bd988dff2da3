"""Rewards for reinforcement learning, in TRL's signature. They are stricter than the evaluator."""

import re
import warnings
from collections.abc import Collection, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from causalarc.errors import InputError, brief
from causalarc.evaluators.answer_keys import AnswerKey, shared_runner
from causalarc.problems.reading.reasoning import finished_part
from causalarc.sandbox import Limits

Completion: TypeAlias = str | Sequence[Mapping[str, Any]] | None

_HALF_A_CHARACTER = re.compile("[\ud800-\udfff]")


@dataclass(frozen=True, kw_only=True)
class Reward:
    """1 for a right answer, and else 0, or less than `partial_credit` for one that is nearly right.

    A reply that ran into the length limit earns nothing, whatever it holds. The tokens that end a reply are taken from
    TRL's trainer, and `eos_ids` adds to them. `limits`, `no_sandbox` and `workers` are for programs.
    """

    partial_credit: float = 0.0
    eos_ids: int | Collection[int] | None = None
    limits: Limits | None = None
    no_sandbox: bool = False
    workers: int = 1
    _ends_seen: set[int] = field(default_factory=set, init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        if not 0 <= self.partial_credit <= 1:
            raise InputError(f"partial_credit must be from 0 to 1, not {brief(self.partial_credit)}")
        if self.workers < 1:
            raise InputError("workers must be at least 1")
        if self.eos_ids is not None:
            ids = (self.eos_ids,) if isinstance(self.eos_ids, int) else tuple(self.eos_ids)
            if not ids or not all(isinstance(token, int) for token in ids):
                raise InputError(f"eos_ids must be the numbers of some tokens, not {brief(self.eos_ids)}")
            object.__setattr__(self, "eos_ids", ids)

    @property
    def __name__(self) -> str:
        """What TRL's logs call it."""
        return "causalarc_partial" if self.partial_credit else "causalarc"

    def __call__(
        self,
        completions: Sequence[Completion],
        answer_key: Sequence[str | None],
        completion_ids: Sequence[Sequence[int]] | None = None,
        **others: Any,
    ) -> list[float | None]:
        """One reward for each completion. A row with no key comes from another dataset, and gets None."""
        ids = completion_ids
        cut_off = [False] * len(completions) if ids is None else self._cut_off(ids, _trainers_ends(others))
        if not len(completions) == len(answer_key) == len(cut_off):
            raise InputError("give one answer_key, and one list of completion_ids or none, for each completion")
        keys = {text: AnswerKey.read(text) for text in set(answer_key) if text is not None}

        def paid(completion: Completion, key: str | None, truncated: bool | None) -> float | None:
            earned = None if key is None else self._earned(completion, keys[key], bool(truncated))
            if earned and truncated is None:
                raise InputError(
                    f"no reply has ended on eos_ids {brief(self.eos_ids)}, so a right one cannot be told from one that "
                    "was cut off; give every token that ends the model's turn, as in generation_config.eos_token_id"
                )
            return earned

        if self.workers == 1 or not any(key.question_type.runs_programs for key in keys.values()):
            rewards = list(map(paid, completions, answer_key, cut_off))
        else:
            shared_runner(self.limits, unconfined=self.no_sandbox).start(self.workers)
            with ThreadPoolExecutor(self.workers) as pool:
                rewards = list(pool.map(paid, completions, answer_key, cut_off))
        if log := others.get("log_metric"):
            levels = others.get("level") or [None] * len(rewards)
            for key, level, earned in zip(answer_key, levels, rewards, strict=True):
                for name in self._metrics(keys[key], level) if key else ():
                    log(name, earned)
        return rewards

    def _metrics(self, key: AnswerKey, level: int | None) -> list[str]:
        """The means that a reward counts towards in TRL's log: its rung's, and its level's on that rung."""
        rung = f"rewards/{self.__name__}/{key.question_type.column(key.asked.rung)}"
        return [rung] if level is None else [rung, f"{rung}/level_{level}"]

    def score(self, reply: Completion, row: Mapping[str, Any], *, truncated: bool = False) -> float:
        """The reward of one reply to one row, for a trainer other than TRL's."""
        return self._earned(reply, AnswerKey.read(row["answer_key"]), truncated)

    def _cut_off(self, completion_ids: Sequence[Sequence[int]], trainers_ends: Sequence[int]) -> Sequence[bool | None]:
        """None where `eos_ids` may be the wrong tokens: a tokenizer's own is often not the one that ends a turn."""
        ends = {*trainers_ends, *(self.eos_ids if isinstance(self.eos_ids, tuple) else ())}
        lasts = [int(ids[-1]) if len(ids) else None for ids in completion_ids]
        if trainers_ends:
            return [last not in ends for last in lasts]
        if not ends:
            warnings.warn(
                "this trainer does not say which tokens end a reply, so one that is cut off just after a whole answer "
                "will be paid; give them as Reward(eos_ids=...)",
                stacklevel=3,
            )
            return [False] * len(lasts)
        # A reply that is shorter than another did not run into the limit, so its last token is one that ends a turn.
        longest = max(map(len, completion_ids), default=0)
        ends.update(int(ids[-1]) for ids in completion_ids if 0 < len(ids) < longest)
        self._ends_seen.update(ends.intersection(lasts))
        return [False if last in ends | self._ends_seen else True if self._ends_seen else None for last in lasts]

    def _earned(self, completion: Completion, key: AnswerKey, truncated: bool) -> float:
        reply = _HALF_A_CHARACTER.sub("\ufffd", _text_of(completion))
        # Training should not teach a model to offer several answers. Drafts in the reasoning are free.
        if truncated or key.question_type.hedges(finished_part(reply) or "", key):
            return 0.0
        judged = key.judge(reply, None, shared_runner(self.limits, unconfined=self.no_sandbox))
        if judged.value is None or key.shows(judged.value):
            return 0.0
        if judged.verdict == "correct":
            return 1.0
        return self.partial_credit and self.partial_credit * key.question_type.credit(key, judged)


def reward(completions: Sequence[Completion], answer_key: Sequence[str | None], **others: Any) -> list[float | None]:
    """1 for each right answer, and else 0. `Reward` has the options."""
    return Reward()(completions, answer_key, **others)


def _trainers_ends(passed: Mapping[str, Any]) -> Sequence[int]:
    """The tokens at which TRL stops a reply. It does not pass them, but it passes a method of the trainer."""
    trainer = getattr(passed.get("log_metric"), "__self__", None)
    return getattr(trainer, "eos_token_ids", ())


def _text_of(completion: Completion) -> str:
    """What the last message says. Reasoning that was parsed into a field or a part of its own is left there."""
    if not completion or isinstance(completion, str):
        return completion if isinstance(completion, str) else ""
    last = completion[-1]
    content = last.get("content") if last.get("role", "assistant") == "assistant" else None
    if isinstance(content, list):
        return "\n".join(part["text"] for part in content if part.get("type") == "text")
    return content or ""
