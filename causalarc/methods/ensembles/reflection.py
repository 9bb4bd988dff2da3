"""A model looks at the problem and the candidates, and chooses. It never writes an answer of its own."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from hashlib import sha256
from typing import Any, Literal, TypeAlias

import orjson

from causalarc.methods.ensembles.choices import find_choices
from causalarc.methods.ensembles.vote import Candidate
from causalarc.models.call_log import current_log
from causalarc.models.chat import ChatError, Model, Reply
from causalarc.models.metered import metered
from causalarc.problems.forms import Form
from causalarc.problems.problem import Message, Problem
from causalarc.problems.reading.reasoning import finished_part

Outcome: TypeAlias = Literal["chose", "unusable", "failed", "not asked"]

_OPENING = (
    "Do not write that answer yourself. Here are {count} candidates for it, in no particular order. "
    "Check each against the examples."
)
_CHOOSE = 'Which candidate is most likely to be right? End your reply with "Choice:" and its number.'
_RANK = (
    'Which candidates are most likely to be right? End your reply with "Ranking:" and the numbers of the best {count}, '
    "with commas between them and the likeliest first."
)


@dataclass(frozen=True)
class Reflection:
    """`shown` and `chosen` hold places in the vote's order."""

    outcome: Outcome
    shown: list[int] = field(default_factory=list)
    chosen: list[int] = field(default_factory=list)
    reply: str | None = None
    lapse: str | None = None
    error: str | None = None


class Reflector:
    def __init__(self, model: Model, seed: int = 0, evidence: bool = False) -> None:
        self.model, self.seed, self.evidence = metered(model), seed, evidence

    def reflect(self, problem: Problem, candidates: Sequence[Candidate], attempts: int) -> Reflection:
        shown = self._order(problem, candidates)
        if len(shown) < 2:
            return Reflection("not asked")
        listed = [candidates[place] for place in shown]
        try:
            reply = self.model.chat(_followed_by(problem.messages, self._question(problem.form, listed, attempts)))
        except ChatError as error:
            return Reflection("failed", shown, error=str(error))
        chosen = [shown[number - 1] for number in _read(reply, problem.form, listed)]
        return Reflection("chose" if chosen else "unusable", shown, chosen, reply.text, reply.lapse)

    def foresee(self, problem: Problem, candidates: Sequence[Candidate], attempts: int) -> None:
        """In a dry run a model's reply is blank, so count the request that its real one may call for."""
        question = self._question(problem.form, candidates, attempts)
        current_log().stand_in(self.model, _followed_by(problem.messages, question))

    def _order(self, problem: Problem, candidates: Sequence[Candidate]) -> list[int]:
        """It follows from the seed, the prompt and the answers, so it tells nothing of the members or their votes."""
        salt = sha256(orjson.dumps([str(self.seed), list(problem.messages)])).digest()
        places = [place for place, candidate in enumerate(candidates) if candidate.regular]
        return sorted(places, key=lambda place: sha256(salt + candidates[place].key).digest())

    def _question(self, form: Form, listed: Sequence[Candidate], attempts: int) -> str:
        parts = [_OPENING.format(count=len(listed))]
        for number, candidate in enumerate(listed, 1):
            support = candidate.support if self.evidence else None
            remark = f"\n{support.in_words(form.name == 'program')}" if support else ""
            parts.append(f"Candidate {number}:\n{form.write(candidate.value)}{remark}")
        return "\n\n".join([*parts, _CHOOSE if attempts == 1 else _RANK.format(count=min(attempts, len(listed)))])


def _followed_by(messages: Sequence[Message], text: str) -> list[Message]:
    """In the same turn, since some servers refuse two turns in a row from the user."""
    if not messages or messages[-1]["role"] != "user":
        return [*messages, {"role": "user", "content": text}]
    content: Any = messages[-1]["content"]
    longer = f"{content}\n\n{text}" if isinstance(content, str) else [*content, {"type": "text", "text": f"\n\n{text}"}]
    return [*messages[:-1], {**messages[-1], "content": longer}]


def _read(reply: Reply, form: Form, listed: Sequence[Candidate]) -> list[int]:
    """A reply that is nothing but a candidate, written out, chooses that one."""
    said = None if reply.lapse else finished_part(reply.text or "")
    if not said:
        return []
    written = ["".join(form.write(candidate.value).split()) for candidate in listed]
    if (squeezed := "".join(said.split())) in written:
        return [written.index(squeezed) + 1]
    return find_choices(said, len(listed)) or []
