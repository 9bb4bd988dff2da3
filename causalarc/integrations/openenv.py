"""The lab as an OpenEnv server. The rule and the answers stay in this process, and a client gets only the words."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from traceback import format_exc
from typing import Any, Self

import numpy as np
from pydantic import Field, model_validator
from pydantic_core import PydanticCustomError

from causalarc.errors import InputError, notices, unknown, whole_number
from causalarc.extras import require
from causalarc.integrations.episodes import EpisodePool, TaskSource, progress
from causalarc.lab.protocol import Channel
from causalarc.training.episode import Episode
from causalarc.training.streams import Stream
from causalarc.version import __version__

require("openenv", "this module")

from fastapi import FastAPI  # noqa: E402
from fastapi.responses import JSONResponse  # noqa: E402
from openenv.core.env_server import Action, Environment, Observation, State, create_fastapi_app  # noqa: E402
from openenv.core.env_server.types import EnvironmentMetadata  # noqa: E402

NAME = "causalarc"


class LabAction(Action):  # type: ignore[misc]
    """A model's reply, or one of its tool calls."""

    text: str | None = Field(None, description="A reply that ends with an action or, after the lab, with an answer.")
    tool: str | None = Field(None, description="The name of the tool that the model called.")
    arguments: Any = Field(None, description="The call's arguments, as an object or as JSON text.")

    @model_validator(mode="after")
    def _is_one_or_the_other(self) -> Self:
        if (self.text is None) == (self.tool is None):
            # OpenEnv cannot write a ValueError as JSON, and would drop the session.
            raise PydanticCustomError("action", "give either text, or tool with its arguments")
        return self


class LabObservation(Observation):  # type: ignore[misc]
    """The lab's next message. The reward, which is the share of questions that are right, comes with the last."""

    text: str = Field(description="The message to show the model.")
    experiments_left: int
    tools: list[dict[str, Any]] = Field([], description="After a reset: the tools to offer, if the server uses them.")
    scores: dict[str, bool] = Field({}, description="At the end: whether each rung is right.")


class LabSession(Environment):  # type: ignore[misc]
    """One client's episodes."""

    SUPPORTS_CONCURRENT_SESSIONS = True

    def __init__(self, pool: EpisodePool, actions: Channel) -> None:
        super().__init__()
        self._pool, self._actions, self._random, self._state = pool, actions, np.random.default_rng(), State()
        self._episode: Episode | None = None

    def reset(
        self,
        seed: int | None = None,
        episode_id: str | None = None,
        task: int | None = None,
        replicate: int | None = None,
        **others: Any,
    ) -> LabObservation:
        for name in others:
            raise InputError(unknown("argument of reset", name, ["seed", "episode_id", "task", "replicate"]))
        if seed is not None:
            self._random = np.random.default_rng(whole_number("seed", seed, 0))
        chosen, state = self._pool.choose(self._random, task, replicate), State(episode_id=episode_id)
        with _kept_from_the_client():
            self._episode = episode = self._pool.open(*chosen)
        self._state, tools = state, episode.tools if self._actions == "tools" else []
        return LabObservation(text=episode.opening, tools=tools, **progress(episode))

    def step(self, action: LabAction, timeout_s: float | None = None, **_others: Any) -> LabObservation:
        if (episode := self._episode) is None or episode.done:
            raise InputError("no episode is going on: reset first, and step in the same WebSocket session, at /ws")
        self._episode = None  # so that a fault ends it
        with _kept_from_the_client():
            text = (
                episode.say(action.text or "") if action.tool is None else episode.call(action.tool, action.arguments)
            )
        self._episode = episode
        self._state.step_count += 1
        reward = episode.reward if episode.done else 0.0
        return LabObservation(text=text, done=episode.done, reward=reward, **progress(episode))

    @property
    def state(self) -> State:
        return self._state

    def get_metadata(self) -> EnvironmentMetadata:
        about = "Find a grid world's causal rule by experiment, and then answer on each rung of Pearl's ladder."
        return EnvironmentMetadata(name=NAME, description=about, version=__version__)


@contextmanager
def _kept_from_the_client() -> Iterator[None]:
    """OpenEnv sends an error's words, and those of a faulty world may name what is hidden."""
    try:
        yield
    except Exception:
        notices.error("An episode failed:\n%s", format_exc())
        raise RuntimeError("the lab has failed, and the server's log says why") from None


def lab_app(
    tasks: TaskSource | Stream,
    experiments: int | None = None,
    up_to: str = "L3",
    actions: Channel = "text",
    setting: str = "lab",
    sessions: int = 64,
) -> FastAPI:
    """For any ASGI server. It takes `sessions` clients at once; the other arguments are those of `Episode`."""
    app: FastAPI = create_fastapi_app(
        partial(LabSession, EpisodePool(tasks, experiments, up_to, actions, setting), actions),
        LabAction,
        LabObservation,
        max_concurrent_envs=whole_number("sessions", sessions, 1),
        env_name=NAME,
    )
    app.add_exception_handler(InputError, lambda _request, error: JSONResponse({"detail": str(error)}, 400))
    return app
