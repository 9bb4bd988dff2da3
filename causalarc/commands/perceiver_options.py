"""The options of a second model, which may be on another endpoint, and those that make it a first stage."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import click

from causalarc.commands.model_options import ModelOptions, parse_extra
from causalarc.commands.options import POSITIVE, together
from causalarc.errors import InputError
from causalarc.models.chat import Model
from causalarc.models.endpoint import NO_KEY, address_or_default
from causalarc.models.local import PREFIX
from causalarc.models.metered import MeteredModel
from causalarc.models.protocols import PROTOCOLS

_OWN: dict[str, dict[str, Any]] = {
    "base_url": {
        "metavar": "URL",
        "help": "Its endpoint, if that is another. No credential but its own goes there.",
    },
    "api_key_env": {"metavar": "NAME", "help": "The variable that holds its key."},
    "api": {"type": click.Choice(list(PROTOCOLS)), "help": "Its protocol."},
    "rpm": {"type": float, "metavar": "N", "help": "At most N requests a minute to it."},
    "max_tokens": {"type": POSITIVE, "metavar": "N", "help": "Its longest reply, reasoning included."},
    "temperature": {"type": float, "metavar": "T", "help": "Its temperature."},
    "reasoning_effort": {"metavar": "LEVEL", "help": "Its reasoning effort."},
    "seed": {"type": int, "metavar": "K", "help": "Its seed for sampling."},
    "extra": {
        "metavar": "KEY=VALUE",
        "multiple": True,
        "callback": parse_extra,
        "help": "Another field of its requests.",
    },
}


def second_model(role: str) -> Callable[[Any], Any]:
    """--ROLE-base-url and so on."""
    return together(*(click.option(_flag(role, name), **details) for name, details in _OWN.items()))


def _flag(role: str, name: str) -> str:
    return f"--{role}-{name.replace('_', '-')}"


@dataclass(frozen=True)
class SecondModel:
    role: str
    name: str | None
    own: dict[str, Any]  # the options that were given for it
    first: ModelOptions

    @classmethod
    def take(cls, given: dict[str, Any], role: str) -> "SecondModel":
        """Remove its options from a command's keyword arguments, while the first model's are still there."""
        own = {name: value for name in _OWN if (value := given.pop(f"{role}_{name}")) is not None}
        second = cls(role, given.pop(role), own, ModelOptions.take(dict(given)))
        if second.name is None:
            second.refuse(f"--{role}")
        elif not second.name.removeprefix(PREFIX).strip():
            raise InputError(f"--{role} needs a name")
        return second

    def refuse(self, needs: str) -> None:
        for name in self.own:
            raise InputError(f"{_flag(self.role, name)} goes with {needs}")

    def open(self, first: object, needs_key: bool, *inherited: str) -> Model:
        """On the first model's endpoint it has that one's key, protocol and rate. `inherited` are further options."""
        name = self.name or ""
        address = address_or_default(self.own.get("base_url", self.first.base_url))
        same = address == address_or_default(self.first.base_url) and not name.startswith(PREFIX)
        shared = {"retries", "timeout", "cache", *inherited}
        # An extra field is meant for one server, and may hold a secret.
        shared = shared | {"base_url", "api_key_env", "api", "rpm"} if same else shared - {"extra"}
        chosen = replace(ModelOptions(**{option: getattr(self.first, option) for option in shared}), **self.own)
        # The key in the environment is for the endpoint in the environment, or for the one that --base-url names.
        withheld = not same and chosen.api_key_env is None and address != address_or_default(None)
        try:
            model = chosen.open(name, needs_key, NO_KEY if withheld else None)
        except InputError as error:
            raise InputError(f"--{self.role}: {str(error).replace('--', f'--{self.role}-')}") from None
        if same and "rpm" not in self.own and isinstance(first, MeteredModel) and isinstance(model, MeteredModel):
            model.pace_with(first)
        return model


descriptions_only = click.option(
    "--descriptions-only", is_flag=True, help="Give the reasoner the descriptions without the pictures."
)
perceiver = together(
    click.option(
        "--perceiver", metavar="MODEL",
        help="A model that first describes each picture alone, or `exact` for descriptions by code. Implies --images.",
    ),
    descriptions_only,
    second_model("perceiver"),
)  # fmt: skip
