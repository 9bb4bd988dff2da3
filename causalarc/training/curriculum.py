"""Which levels a stream asks at: for each setting, a window that moves up as its rewards rise."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any, Literal

from pydantic import BaseModel, NonNegativeInt, ValidationError

from causalarc.errors import InputError, brief, whole_number
from causalarc.files import atomic_write, parse_json, read_text


class _Climb(BaseModel):
    moves: list[NonNegativeInt] = []  # the row from which each move holds, so that earlier rows stay as they were
    recent: list[float] = []  # the mean reward of each of the last questions at the window's lowest level


class _Standing(BaseModel):
    format: Literal["causalarc-curriculum/1"]
    levels: list[int]
    window: int
    rows: NonNegativeInt = 0  # how many have been handed out
    settings: dict[str, _Climb] = {}


class Curriculum:
    """A window moves up by one once the last `questions` at its lowest level have earned `threshold` on average."""

    def __init__(self, levels: Iterable[int], *, window: int = 3, threshold: float = 0.8, questions: int = 32) -> None:
        if not isinstance(levels, Iterable) or not (given := [whole_number("a level", level) for level in levels]):
            raise InputError(f"levels must be some levels, such as range(1, 9), not {brief(levels)}")
        if not 0 < threshold <= 1:
            raise InputError(f"threshold must be above 0 and at most 1, not {brief(threshold)}")
        self.levels, self.window = sorted(set(given)), whole_number("window", window, least=1)
        self.threshold, self.questions = threshold, whole_number("questions", questions, least=1)
        self._standing = _Standing(format="causalarc-curriculum/1", levels=self.levels, window=self.window)
        self.first_row = 0  # where going through the stream begins

    def window_of(self, setting: str) -> list[int]:
        """The levels at which the next questions of this setting are asked."""
        return self._window(setting, self._standing.rows)

    def hand_out(self, setting: str, row: int) -> list[int]:
        """The levels for this row, which from now on never change."""
        self._standing.rows = max(self._standing.rows, int(row) + 1)
        return self._window(setting, row)

    def _window(self, setting: str, row: int) -> list[int]:
        climb = self._standing.settings.get(setting)
        lowest = bisect_right(climb.moves, row) if climb else 0
        return self.levels[lowest : lowest + self.window]

    def observe(self, rows: Sequence[Mapping[str, Any]], rewards: Sequence[float]) -> None:
        """Tell it what replies earned: one row for each reply. Those to one question count once, with their mean."""
        if len(rows) != len(rewards):
            raise InputError(f"give one row for each reward, not {len(rows)} for {len(rewards)}")
        earned = defaultdict(list)
        for row, reward in zip(rows, rewards, strict=True):
            earned[row["setting"], row["level"], row["id"]].append(float(reward))
        for (setting, level, _), own in earned.items():
            window = self.window_of(setting)
            if level != window[0] or window[-1] == self.levels[-1]:
                continue
            climb = self._standing.settings.setdefault(setting, _Climb())
            climb.recent = [*climb.recent, fmean(own)][-self.questions :]
            if len(climb.recent) == self.questions and fmean(climb.recent) >= self.threshold:
                climb.moves, climb.recent = [*climb.moves, self._standing.rows], []

    def state(self) -> dict[str, Any]:
        """As JSON data."""
        return self._standing.model_dump()

    def restore(self, state: Any, source: str = "the state") -> None:
        """Go on from a `state`, with the row after the last that had been handed out."""
        try:
            standing = _Standing.model_validate(state)
        except ValidationError as error:
            first = error.errors()[0]
            cause = ": ".join([*map(str, first["loc"]), first["msg"]])
            raise InputError(f"{source}: it is not a curriculum's state ({cause})") from None
        if (standing.levels, standing.window) != (self.levels, self.window):
            raise InputError(f"{source}: it is of the levels {standing.levels}, with a window of {standing.window}")
        self._standing, self.first_row = standing, standing.rows

    def save(self, path: Path | str, *, overwrite: bool = False) -> None:
        with atomic_write(Path(path), overwrite) as file:
            file.write(self._standing.model_dump_json().encode() + b"\n")

    def load(self, path: Path | str) -> None:
        self.restore(parse_json(read_text(Path(path)), str(path)), str(path))
