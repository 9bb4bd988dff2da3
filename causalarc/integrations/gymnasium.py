"""Importing this module registers the lab with Gymnasium, as `causalarc/Lab-v0`."""

import string
from typing import Any

from causalarc.errors import InputError, brief, unknown
from causalarc.extras import require
from causalarc.integrations.episodes import EpisodePool, TaskSource, progress
from causalarc.training.episode import Episode
from causalarc.training.streams import Stream

require("gymnasium", "this module")

import gymnasium  # noqa: E402

NAME = "causalarc/Lab-v0"
_CHOICES = "task", "replicate"


class AnyText(gymnasium.Space[str]):
    """Gymnasium's own `Text` needs a fixed alphabet and length, which neither a model nor a user's world keeps to."""

    def sample(self, mask: None = None, probability: None = None) -> str:
        return "".join(self.np_random.choice(list(string.printable), self.np_random.integers(80)))

    def contains(self, x: Any) -> bool:
        return isinstance(x, str)

    @property
    def is_np_flattenable(self) -> bool:
        return False

    def __eq__(self, other: object) -> bool:
        return isinstance(other, AnyText)

    def __repr__(self) -> str:
        return "AnyText()"


class LabEnv(gymnasium.Env[str, str]):
    """An observation is the lab's message, and an action is the model's reply. The last step pays the share right.

    Without `tasks`, each episode has a fresh task of `circuit`. `episode` holds the answers, and is not for the policy.
    """

    def __init__(
        self,
        tasks: TaskSource | Stream | None = None,
        experiments: int | None = None,
        up_to: str = "L3",
        setting: str = "lab",
    ) -> None:
        self._pool = EpisodePool(Stream("circuit") if tasks is None else tasks, experiments, up_to, "text", setting)
        self.observation_space, self.action_space = AnyText(), AnyText()
        self.episode: Episode | None = None

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[str, dict[str, Any]]:
        """`options` may name the `task`, by its place, and the `replicate`."""
        super().reset(seed=seed)
        for name in (options or {}).keys() - _CHOICES:
            raise InputError(unknown("option of reset", str(name), _CHOICES))
        self.episode = self._pool.open(*self._pool.choose(self.np_random, **options or {}))
        return self.episode.opening, progress(self.episode)

    def step(self, action: str) -> tuple[str, float, bool, bool, dict[str, Any]]:
        """An episode always ends by its own rules, so none is truncated."""
        if (episode := self.episode) is None or episode.done:
            raise gymnasium.error.ResetNeeded("no episode is going on; call reset")
        if not isinstance(action, str):
            raise InputError(f"an action is the text of the model's reply, not {brief(action)}")
        message = episode.say(action)
        return message, episode.reward if episode.done else 0.0, episode.done, False, progress(episode)


if NAME not in gymnasium.registry:  # a notebook may reload this module
    gymnasium.register(NAME, f"{__name__}:{LabEnv.__name__}")
