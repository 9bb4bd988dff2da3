"""The lab for TRL's `GRPOTrainer`: a `train_dataset` of tasks, and an `environment_factory` that opens their labs."""

from collections.abc import Callable, Mapping
from functools import partial
from inspect import Parameter, Signature
from typing import Any

import orjson

from causalarc.errors import whole_number
from causalarc.extras import require
from causalarc.integrations.episodes import TaskSource, lab_setting, lab_tasks
from causalarc.lab import protocol
from causalarc.lab.bench import Terms
from causalarc.lab.environment import checked_terms
from causalarc.tasks.record import Task
from causalarc.training.episode import Episode

_HINTS = {"integer": int, "string": str, "object": dict[str, int]}


def lab_dataset(tasks: TaskSource, replicates: int = 1) -> Any:
    """A `datasets.Dataset` with a row for each episode. Its prompt is empty, since the lab writes it."""
    require("trl", "lab_dataset")
    from datasets import Dataset

    count, prompt = whole_number("replicates", replicates, 1), [{"role": "user", "content": ""}]
    records = [orjson.dumps(task.record()).decode() for task in lab_tasks(tasks)]
    return Dataset.from_list([{"prompt": prompt, "task": t, "replicate": r} for r in range(count) for t in records])


def lab_factory(experiments: int | None = None, up_to: str = "L3", setting: str = "lab") -> Callable[[], "Rollout"]:
    """The arguments are those of `Episode`. TRL logs the reward as `rewards/Lab`."""
    budget, reach = checked_terms(experiments, up_to)
    # TRL reads the tools once, before it has a task. So they name no control; each task's first message does.
    tools = protocol.tools(Terms(0, reach, {}, "", "", rule_is_told=False, seed=0), answering=True)
    with_tools = type("Lab", (Rollout,), {tool["name"]: _as_method(tool) for tool in tools})
    return partial(with_tools, experiments=budget, up_to=reach, setting=lab_setting(setting).name)


class Rollout:
    """TRL offers the model every public method but these two. `episode` is for the user's own reward functions."""

    episode: Episode

    def __init__(self, **terms: Any) -> None:
        self._terms = terms
        self._fault: Exception | None = None

    def reset(self, task: str, replicate: int = 0, **_columns: Any) -> str:
        self.episode = Episode(Task.model_validate_json(task), actions="tools", replicate=replicate, **self._terms)
        self._fault = None
        return self.episode.opening

    def get_reward(self) -> float:
        if self._fault:
            raise self._fault
        return self.episode.reward

    def _call(self, name: str, arguments: Mapping[str, Any]) -> str:
        try:
            return self.episode.call(name, arguments)
        except Exception as fault:
            # TRL would show it to the model and train on. It may name what is hidden, and is no wrong answer.
            self._fault = fault
            return "The lab has failed."


def _as_method(tool: Mapping[str, Any]) -> Callable[..., str]:
    """TRL makes a tool's schema from its signature and docstring. Any arguments get through, for the lab to refuse."""

    def method(self: Rollout, /, **arguments: Any) -> str:
        return self._call(tool["name"], arguments)

    wanted = tool["parameters"]["properties"]
    described = "".join(f"\n    {name}: {schema['description']}" for name, schema in wanted.items())
    method.__name__, method.__doc__ = tool["name"], tool["description"] + (described and f"\n\nArgs:{described}")
    method.__annotations__ = hints = {name: _HINTS[schema["type"]] for name, schema in wanted.items()}
    parameters = [Parameter(name, Parameter.KEYWORD_ONLY, annotation=hint) for name, hint in hints.items()]
    method.__signature__ = Signature([Parameter("self", Parameter.POSITIONAL_ONLY), *parameters])  # type: ignore[attr-defined]
    return method
