"""Ties a stream's curriculum to one of TRL's trainers."""

from collections.abc import Sequence
from typing import Any

from accelerate.utils import gather_object
from transformers import TrainerCallback

from causalarc.errors import InputError
from causalarc.training.rewards import Completion, Reward
from causalarc.training.streams import Stream

_STATE = "causalarc-curriculum"  # among the callbacks' states, which every checkpoint holds


class CurriculumCallback(TrainerCallback):  # type: ignore[misc, unused-ignore]
    """Give it to the trainer twice: as a reward function, which pays as `reward` does, and among the callbacks."""

    def __init__(self, stream: Stream, reward: Reward | None = None) -> None:
        if stream.curriculum is None:
            raise InputError("the stream has no curriculum; give it levels")
        self._curriculum, self._reward = stream.curriculum, reward or Reward()
        self.__name__ = self._reward.__name__
        self._paid: list[tuple[dict[str, Any], float]] = []
        self._attached = False

    def __call__(self, completions: Sequence[Completion], **columns: Any) -> list[float | None]:
        if not self._attached:
            raise InputError("give the CurriculumCallback to the trainer among its callbacks too, or no level moves")
        rewards = self._reward(completions, **columns)
        rows = [{name: columns[name][at] for name in ("setting", "level", "id")} for at in range(len(rewards))]
        self._paid += [(row, reward) for row, reward in zip(rows, rewards, strict=True) if reward is not None]
        if log := columns.get("log_metric"):
            for setting in {row["setting"] for row, _ in self._paid}:
                log(f"curriculum/{setting}/lowest_level", self._curriculum.window_of(setting)[0])
        return rewards

    def on_init_end(self, args: Any, *_: Any, **__: Any) -> None:
        if getattr(args, "shuffle_dataset", False):
            raise InputError("set shuffle_dataset=False: shuffling reads far ahead, so the levels would lag")
        self._attached = True

    def on_train_begin(self, args: Any, state: Any, *_: Any, **__: Any) -> None:
        self.on_init_end(args)
        if _STATE in state.stateful_callbacks:
            self._curriculum.restore(state.stateful_callbacks[_STATE], "the checkpoint's curriculum")
            if not args.ignore_data_skip:  # the trainer itself passes over the rows that it has had
                self._curriculum.first_row = 0

    def on_step_begin(self, *_: Any, **__: Any) -> None:
        self._paid = []  # what was paid between two steps was an evaluation

    def on_step_end(self, args: Any, state: Any, *_: Any, **__: Any) -> None:
        # Each process goes through the whole stream for its share, so all must move their windows alike.
        paid = gather_object(self._paid)
        self._curriculum.observe([row for row, _ in paid], [reward for _, reward in paid])
        state.stateful_callbacks[_STATE] = self._curriculum.state()
