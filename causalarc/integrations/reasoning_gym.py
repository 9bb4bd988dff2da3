"""Importing this module registers the datasets `causalarc` and `causalarc_circuit` with reasoning-gym."""

from dataclasses import dataclass, field
from functools import cached_property
from importlib.util import find_spec
from typing import Any, ClassVar

from causalarc.errors import InputError, whole_number
from causalarc.scms.circuit.levels import HIGHEST_LEVEL
from causalarc.training.rewards import Reward
from causalarc.training.streams import Row, Stream

if not find_spec("reasoning_gym"):
    raise ModuleNotFoundError("this module needs reasoning-gym: pip install reasoning-gym", name="reasoning_gym")

from reasoning_gym.coaching import BaseCurriculum, ScalarAttributeDefinition
from reasoning_gym.dataset import ProceduralDataset
from reasoning_gym.factory import DATASETS, register_dataset

NAME = "causalarc"
_READ_AHEAD = 64  # rows are made far faster in batches


@dataclass
class CausalArcConfig:
    """The arguments of `Stream` and `Reward`. With neither a suite nor worlds, the suite is `ladder`."""

    name: ClassVar[str] = NAME

    suite: str | None = None
    worlds: list[str] = field(default_factory=list)
    split: str = "train"
    difficulty: float | None = None
    options: dict[str, Any] = field(default_factory=dict)
    settings: list[str] = field(default_factory=list)
    demos: list[str] = field(default_factory=list)
    pairs: int | None = None
    partial_credit: float = 0.0
    seed: int | None = None
    size: int = 500

    def validate(self) -> None:
        if self.size < 1:
            raise InputError("size must be at least 1")
        Reward(partial_credit=self.partial_credit)
        self.stream(self.seed or 0)

    def stream(self, seed: int) -> Stream:
        shared = ("worlds", "split", "difficulty", "settings", "demos", "pairs")
        suite = self.suite or (None if self.worlds else "ladder")
        arguments = {name: getattr(self, name) for name in shared}
        return Stream(suite, seed=seed, chat=False, options=self.world_options(), **arguments)

    def world_options(self) -> dict[str, Any]:
        return self.options


@dataclass
class CircuitConfig(CausalArcConfig):
    """It asks at `window` levels, of which `level` is the highest."""

    name: ClassVar[str] = f"{NAME}_circuit"

    suite: str | None = "circuit"
    level: int = 1
    window: int = 3

    def world_options(self) -> dict[str, Any]:
        if "level" in self.options:
            raise InputError("give the level as an argument, not among the options")
        highest, window = whole_number("level", self.level, least=1), whole_number("window", self.window, least=1)
        return self.options | {"level": list(range(max(1, highest - window + 1), highest + 1))}


class CausalArcDataset(ProceduralDataset):  # type: ignore[misc]
    def __init__(self, config: CausalArcConfig) -> None:
        super().__init__(config=config, seed=config.seed, size=config.size)
        self._ready: dict[int, Row] = {}

    @cached_property
    def _stream(self) -> Stream:
        stream: Stream = self.config.stream(self.seed)
        return stream

    def __getitem__(self, idx: int) -> dict[str, Any]:
        ready, idx = self._ready, int(idx)  # a sampler may give one of numpy's, which is not JSON
        if idx not in ready:
            # Reading ahead pays only for a reader that goes in order.
            wanted = range(idx, max(idx + 1, min(idx + _READ_AHEAD, self.size)) if idx - 1 in ready else idx + 1)
            ready = self._ready = dict(zip(wanted, self._stream.rows(wanted), strict=True))
        row = ready[idx]
        metadata = {name: row[name] for name in ("id", "world", "setting", "rung", "demos", "answer_key")}
        metadata |= {
            "source_dataset": self.config.name,
            "source_index": idx,
            "difficulty": {"difficulty": row["difficulty"]} if row["level"] is None else {"level": row["level"]},
            "partial_credit": self.config.partial_credit,
        }
        return {"question": row["prompt"], "answer": row["answer"], "metadata": metadata}

    def score_answer(self, answer: str | None, entry: dict[str, Any]) -> float:
        """From the entry alone, since the scorer may belong to a dataset with the default configuration."""
        metadata = entry["metadata"]
        return Reward(partial_credit=metadata["partial_credit"]).score(answer, metadata)


class CausalArcCurriculum(BaseCurriculum):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__(type(self).__name__, CausalArcConfig)
        self._define_attributes(
            ScalarAttributeDefinition(
                name="difficulty",
                field_name="difficulty",
                levels=[0.0, 0.25, 0.5, 0.75, 1.0],
                description="Each world's own dial",
            )
        )


class CircuitCurriculum(BaseCurriculum):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__(type(self).__name__, CircuitConfig)
        self._define_attributes(
            ScalarAttributeDefinition(
                name="level",
                field_name="level",
                levels=list(range(1, HIGHEST_LEVEL + 1)),
                description="The highest level of circuit that is asked",
            )
        )


if NAME not in DATASETS:  # a notebook may reload this module
    register_dataset(NAME, CausalArcDataset, CausalArcConfig, CausalArcCurriculum)
    register_dataset(CircuitConfig.name, CausalArcDataset, CircuitConfig, CircuitCurriculum)
