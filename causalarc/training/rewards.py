"""Rewards for reinforcement learning, in TRL's signature. They are stricter than the evaluator."""

import re
import warnings
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from itertools import chain, pairwise
from statistics import mode
from typing import Any, TypeAlias

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from causalarc.errors import InputError, brief
from causalarc.evaluators.answer_keys import AnswerKey, shared_runner
from causalarc.evaluators.records import Judged
from causalarc.evaluators.scorers import form_of
from causalarc.grids.checks import DATASET_LIMITS, Array, Grid, grid_fault
from causalarc.grids.replay import replays
from causalarc.problems.logic.form import LogicForm
from causalarc.problems.reading.grids import find_grid, offered_grids
from causalarc.problems.reading.reasoning import finished_part
from causalarc.sandbox import Limits
from causalarc.sandbox.extraction import extract_program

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

        if self.workers == 1 or all(key.asked.form != "program" for key in keys.values()):
            return list(map(paid, completions, answer_key, cut_off))
        shared_runner(self.limits, unconfined=self.no_sandbox).start(self.workers)
        with ThreadPoolExecutor(self.workers) as pool:
            return list(pool.map(paid, completions, answer_key, cut_off))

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
        if truncated or _hedges(reply, key):
            return 0.0
        judged = key.judge(reply, None, shared_runner(self.limits, unconfined=self.no_sandbox))
        if judged.value is None or key.shows(judged.value):
            return 0.0
        if judged.verdict == "correct":
            return 1.0
        return self.partial_credit and self.partial_credit * _share_earned(key, judged)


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


_DEFINITION = re.compile(r"^(?:[ \t]*+def[ \t]++transform[ \t]*+\(|transform[ \t]*+=[ \t]*+lambda\b)", re.MULTILINE)
_SOLUTION = re.compile(r"^def[ \t]++(sol(?:ve|ution)\w*+)", re.MULTILINE)
_SENTENCE_END = re.compile(r"[\n;]|\.(?= )")
_LEFT_OPEN = re.compile(r"=[ \t]*+\n\s*+(?![^\n]*=)")  # the formula is on the next line
_STATES = r"[ *`]*+[:=]"
_CALLED_THE_ANSWER = re.compile(rf"\banswer(?:{_STATES}| is\b)|\\boxed|<answer>", re.IGNORECASE)
_MOST_SENTENCES = 200  # that are compared; a reply with more is a list by any measure


def _hedges(reply: str, key: AnswerKey) -> bool:
    """Whether it offers several answers, which training should not teach. Drafts in the reasoning are free,
    and so is saying the same answer twice."""
    said, form = finished_part(reply) or "", form_of(key.asked)
    if isinstance(form, LogicForm):
        return _rival_formulas(said, form)
    if form.name == "program":
        return _rival_programs(said)
    return form.name == "grid" and _rival_grids(said, key)


def _rival_grids(said: str, key: AnswerKey) -> bool:
    """A grid of the prompt is a quotation."""
    answer = find_grid(said)
    return any(grid != answer and not key.shows(grid) for grid in offered_grids(said))


def _rival_programs(said: str) -> bool:
    starts = [match.start() for match in _DEFINITION.finditer(said)]
    bodies = [said[start:end].partition("```")[0] for start, end in pairwise([*starts, len(said)])]
    if not starts:  # a function of any name is then run
        bodies = [program for block in said.split("```")[1::2] if (program := extract_program(f"```{block}```"))]
        uses = Counter(re.findall(r"\w++", "\n".join(set(bodies))))
        if sum(uses[name] == 1 for name in set(_SOLUTION.findall(said))) > 1:  # as in `solve` beside `solve_2`
            return True
    return len({" ".join(body.split()) for body in bodies}) > 1


def _rival_formulas(said: str, form: LogicForm) -> bool:
    """Only what is given as a function's formula, or as the answer, counts: other formulas may be steps."""
    sentences = set(_SENTENCE_END.split(_LEFT_OPEN.sub("= ", said)))
    answers = set(filter(_CALLED_THE_ANSWER.search, sentences))
    named = {name: set(filter(re.compile(rf"\b{name}{_STATES}", re.I).search, sentences)) for name in form.functions}
    if len(answers.union(*named.values())) > _MOST_SENTENCES:
        return True
    whole = list(map(form.read, answers))
    for name in form.functions:
        alone = LogicForm(form.parents, [name])
        # A sentence may give every function, and reading it for one alone would mix them up.
        stated = [*whole, *(form.read(sentence) or alone.read(sentence) for sentence in named[name])]
        if len({tables[name] for tables in stated if tables}) > 1:
            return True
    return False


def _share_earned(key: AnswerKey, judged: Judged) -> float:
    """From 0 up to, but not including, 1, for an answer that was read and is wrong. Other forms have no degrees."""
    if key.asked.form == "grid":
        return _grid_share(key, judged.value)
    return _program_share(key, judged) if key.asked.form == "program" else 0.0


def _is_legal(grid: object) -> bool:
    return not grid_fault(grid, DATASET_LIMITS)


def _grid_share(key: AnswerKey, grid: Grid) -> float:
    """It starts at half the errors of the best free guess.

    So a grid that earns anything is nearer to the answer than to every free guess. A free guess with k cells changed
    earns only if fewer than k are still wrong: with one cell changed, never.
    """
    if not (_is_legal(grid) and _is_legal(key.asked.expected)) or np.shape(grid) != np.shape(key.asked.expected):
        return 0.0
    answer = np.array(key.asked.expected)
    free = min(int((guesses != answer).sum((-2, -1)).min()) for guesses in _free_guesses(key, answer.shape))
    return max(0.0, 1 - 2 * int((answer != grid).sum()) / free) if free else 0.0


def _free_guesses(key: AnswerKey, shape: tuple[int, ...]) -> Iterator[Array]:
    """Grids of the answer's shape, some of them stacked, that take no rule to make."""
    yield np.broadcast_to(np.arange(10)[:, None, None], (10, *shape))
    for grid in (np.array(grid) for grid in (*key.inputs, *key.outputs) if _is_legal(grid)):
        if len(grid) >= shape[0] and len(grid[0]) >= shape[1]:
            yield sliding_window_view(grid, shape)  # the grid itself, or any piece of it, such as one panel
    outputs = [grid for grid in key.outputs if _is_legal(grid) and np.shape(grid) == shape]
    if outputs:
        yield (np.array(outputs)[..., None] == np.arange(10)).sum(0).argmax(-1)  # each cell's commonest colour
    if key.asked.factual_output and key.asked.input:
        before, after, output = map(np.array, (key.inputs[-2], key.asked.input, key.asked.factual_output))
        yield from (guess for guess in replays(before, after, output) if guess.shape == shape)


def _program_share(key: AnswerKey, judged: Judged) -> float:
    """The share of the graded inputs that it gets right, beyond all that lazy answers and one constant could."""
    graded = [*key.asked.expected["test"], *key.asked.expected["fresh"]]
    others = Counter(str(output) for given, output in graded if not (key.shows(output) or _is_lazy(given, output)))
    earnable = others.total() - max(others.values(), default=0)
    wrong = len(graded) - sum(judged.findings.get(group, {}).get("correct", 0) for group in ("test", "fresh"))
    return max(0.0, 1 - wrong / earnable) if earnable else 0.0


def _is_lazy(given: Grid, output: Grid) -> bool:
    """Whether the output is the input, or blank, or all of the input's commonest colour."""
    colors = set(chain.from_iterable(output))
    return output == given or colors in ({0}, {mode(chain.from_iterable(given))})
