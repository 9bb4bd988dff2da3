"""What a run folder holds."""

from typing import Any, Final, Literal, TypeAlias

from pydantic import BaseModel

from causalarc.problems.problem import Message, Rung
from causalarc.problems.solving import Access

RUN_FORMAT: Final = "causalarc-run/1"

Verdict: TypeAlias = Literal["correct", "wrong", "unreadable", "truncated", "refused", "missing", "error"]


class SolverRecord(BaseModel):
    name: str
    access: Access = "problem"
    settings: dict[str, Any] = {}


class Manifest(BaseModel):
    """`run.json`. It is written with every problem before the first is solved, which fixes the denominator."""

    format: Literal["causalarc-run/1"] = RUN_FORMAT
    version: str
    source: str
    fingerprint: str
    solver: SolverRecord
    attempts: int
    prompts: dict[str, Any]
    n: int


class Asked(BaseModel):
    """A line of `problems.jsonl`: the row that `prompts` writes, and all that scoring needs."""

    id: str
    task_id: str
    setting: str
    rung: Rung | None
    demos: str
    tags: dict[str, Any]
    messages: list[Message]
    answer: str | None
    form: str
    expected: Any


class Judged(BaseModel):
    verdict: Verdict
    value: Any = None
    reply: str | None = None
    evidence: dict[str, Any] = {}  # from the solver
    findings: dict[str, Any] = {}  # from the scorer


class Result(BaseModel):
    """A line of `results.jsonl`."""

    id: str
    verdict: Verdict
    attempts: list[Judged] = []
    error: str | None = None
    usage: dict[str, int] = {}
