"""What a run folder holds."""

from collections.abc import Mapping
from typing import Any, Final, Literal, NamedTuple, Self, TypeAlias

import orjson
from pydantic import BaseModel

from causalarc.grids.checks import Grid
from causalarc.models.costs import Price
from causalarc.problems.problem import Message, Rung
from causalarc.problems.solving import Access
from causalarc.scms.inference.mistakes import OTHER, Diagnosis

RUN_FORMAT: Final = "causalarc-run/1"
MANIFEST, PROBLEMS, RESULTS, CALLS = "run.json", "problems.jsonl", "results.jsonl", "calls.jsonl"
NOT_RUN, SANDBOX_FAILED = "not run", "the program could not be scored"

Verdict: TypeAlias = Literal["correct", "wrong", "unreadable", "truncated", "refused", "missing", "error", "unscored"]
Usage: TypeAlias = dict[str, int]


class SolverRecord(BaseModel):
    name: str
    access: Access = "problem"
    sampled: bool = False
    reordered: bool = False  # its attempts are samples, and those that are programs were then ranked by their fit
    settings: dict[str, Any] = {}


class SandboxRecord(BaseModel):
    """How a run's programs were run."""

    confined: bool
    limits: dict[str, Any]
    guards: list[str] = []
    notices: list[str] = []


class LevelSearch(BaseModel):
    """How a run that chooses its levels makes its tasks, and which it has chosen so far."""

    seed: int
    options: dict[str, Any]
    problems: int  # when it is whole
    chosen: list[list[int]] = []  # for each track, such as a rung, the indices of its tasks


class Manifest(BaseModel):
    """`run.json`. It is written with every problem before the first is solved, which fixes the denominator."""

    format: Literal["causalarc-run/1"] = RUN_FORMAT
    version: str
    source: str
    fingerprint: str  # of the tasks
    digest: str  # of the problems; compare runs by `Run.digest`, which is the same in every release
    solver: SolverRecord
    attempts: int
    prompts: dict[str, Any]
    n: int
    scored: bool = True  # the answers are known
    options: list[str] = []  # the tags that are options of the tasks
    adaptive: LevelSearch | None = None
    prices: dict[str, Price] = {}
    sandbox: SandboxRecord | None = None
    rescored_by: str | None = None  # the release that read the replies again


class Asked(BaseModel):
    """A line of `problems.jsonl`: the row that `prompts` writes, and all that scoring and reports need."""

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
    input: Grid | None = None
    intervention: str | None = None  # its sentence
    factual_input: Grid | None = None
    factual_output: Grid | None = None
    shortcuts: dict[str, bool] = {}  # whether each shortcut that has a guess is right
    truth: dict[str, Any] | None = None  # under --checked, what each step of a reply is compared with
    drawn: list[str | None] = []  # what each image in the messages shows, where words can say it
    part_of: str | None = None  # the id of the prompt, where one prompt gets several results


def sent_and_expected(row: Mapping[str, Any]) -> bytes:
    """What identifies a row of `problems.jsonl`. Its tags and other fields may differ from release to release."""
    return orjson.dumps([row["id"], row["messages"], row["expected"]], option=orjson.OPT_SORT_KEYS)


class Judged(BaseModel):
    verdict: Verdict
    value: Any = None
    reply: str | None = None
    evidence: dict[str, Any] = {}  # from the solver
    findings: dict[str, Any] = {}  # the details of its score
    score: float | None = None  # kept only where it is neither 0 nor 1

    @property
    def points(self) -> float:
        return float(self.verdict == "correct") if self.score is None else self.score


class Mistake(BaseModel):
    """Which faulty reasoners give a wrong answer. Its peers are the wrong answers as far from the right one."""

    fits: dict[str, float] = {}  # the kinds that it fits, each with the share that fit among itself and its peers
    chance: dict[str, float] = {}  # for each kind and for `other`, the chance that a peer fits, unless that is 0

    @classmethod
    def of(cls, diagnosis: Diagnosis) -> Self:
        fits, chance = ({kind: round(share, 4) for kind, share in shares.items()} for shares in diagnosis)
        return cls(fits=fits, chance=chance)

    @property
    def kinds(self) -> list[str]:
        return list(self.fits) or [OTHER]


class ProblemResult(BaseModel):
    """A line of `results.jsonl`. One with an `error` is unfinished, even if an attempt was right."""

    id: str
    verdict: Verdict
    attempts: list[Judged] = []
    error: str | None = None
    usage: Usage = {}
    models: dict[str, Usage] = {}  # each model's part of `usage`
    evidence: dict[str, Any] = {}  # from the solver, about the whole solution
    candidates: list[Judged] = []  # what the attempts were chosen from; they never count
    conversation: list[Message] = []  # where the solver took several turns
    mistake: Mistake | None = None  # of `wrong_answer`, on a certified question at L2 or L3

    @property
    def wrong_answer(self) -> Any:
        """The first attempt that is wrong, if that is the problem's verdict."""
        return next((attempt.value for attempt in self.attempts if attempt.verdict == self.verdict == "wrong"), None)

    def with_mistake_of(self, *earlier: "ProblemResult") -> Self:
        """A log holds no world, so a diagnosis is taken over from a result that had the same wrong answer."""
        same = (other.mistake for other in earlier if other.mistake and other.wrong_answer == self.wrong_answer)
        return self.model_copy(update={"mistake": next(same, None)})


class Logged(NamedTuple):
    """A problem of a run, with its result."""

    asked: Asked
    result: ProblemResult

    @property
    def id(self) -> str:
        return self.asked.id
