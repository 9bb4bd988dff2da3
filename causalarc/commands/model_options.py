"""The options that name a model and say how to talk to it, and those of a second model beside it."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

import click
import orjson

from causalarc.commands.options import POSITIVE, together
from causalarc.errors import InputError, brief
from causalarc.models.chat import Model, Sampling
from causalarc.models.costs import Price
from causalarc.models.endpoint import NO_KEY, Endpoint, address_or_default
from causalarc.models.local import PREFIX, LocalModel
from causalarc.models.metered import MeteredModel, Traffic
from causalarc.models.protocols import PROTOCOLS


def parse_extra(_context: click.Context, option: click.Parameter, given: Sequence[str]) -> dict[str, Any] | None:
    extra = {}
    for text in given:
        name, equals, value = text.partition("=")
        if not equals or not name.strip():
            raise InputError(f"{option.opts[-1]} {brief(text)}: write it as KEY=VALUE")
        try:
            extra[name.strip()] = orjson.loads(value)
        except orjson.JSONDecodeError:
            if value.lstrip().startswith(("{", "[")) or value in ("True", "False", "None"):
                raise InputError(f"{option.opts[-1]} {name}: the value is not valid JSON") from None
            extra[name.strip()] = value
    return extra or None


request = together(
    click.option("--api", type=click.Choice(list(PROTOCOLS)), help="The protocol. [default: chat]"),
    click.option("--max-tokens", type=POSITIVE, metavar="N", help="The longest reply, reasoning included."),
    click.option("--temperature", type=float, metavar="T", help="The temperature of sampling. [default: the server's]"),
    click.option("--reasoning-effort", metavar="LEVEL", help="Such as low, medium, high or xhigh."),
    click.option("--seed", type=int, metavar="K", help="The model's seed for sampling."),
    click.option(
        "--extra", metavar="KEY=VALUE", multiple=True, callback=parse_extra,
        help="Another field of the request; the value is JSON or text. Repeatable.",
    ),
)  # fmt: skip
connection = together(
    click.option("--base-url", metavar="URL", help="The endpoint, such as http://127.0.0.1:8000/v1."),
    click.option("--api-key-env", metavar="NAME", help="The variable that holds the key. [default: OPENAI_API_KEY]"),
    click.option("--rpm", type=float, metavar="N", help="At most N requests a minute."),
    click.option("--retries", type=int, metavar="N", help=f"Retries of a failed request. [default: {Traffic.retries}]"),
    click.option(
        "--timeout", type=float, metavar="S", help=f"Seconds for a whole request. [default: {Traffic.timeout:g}]"
    ),
    click.option(
        "--cache/--no-cache",
        default=None,
        help="Share replies with other runs that have --cache, in place of asking again. [default: no-cache]",
    ),
)
price = click.option(
    "--price", "prices", metavar="[MODEL=]IN,OUT", multiple=True, help="The price of a million input and output tokens."
)
budget = click.option(
    "--budget", type=float, metavar="AMOUNT", help="Send no more once the run has cost this. Needs --price."
)
attempts = click.option(
    "--attempts", type=click.IntRange(1, 10_000), metavar="K", default=1, help="A problem is right if any attempt is."
)


@dataclass(frozen=True)
class ModelOptions:
    """The values of `request` and `connection`. None is an option that was not given."""

    api: str | None = None
    max_tokens: int | None = None
    temperature: float | None = None
    reasoning_effort: str | None = None
    seed: int | None = None
    extra: dict[str, Any] | None = None
    base_url: str | None = None
    api_key_env: str | None = None
    rpm: float | None = None
    retries: int | None = None
    timeout: float | None = None
    cache: bool | None = None

    @classmethod
    def take(cls, given: dict[str, Any]) -> "ModelOptions":
        """Remove these options from a command's keyword arguments."""
        return cls(**{field.name: given.pop(field.name, None) for field in fields(cls)})

    def refuse(self, needs: str, *names: str) -> None:
        """An option that would do nothing is a mistake. Without names, all are looked at."""
        for name in names or vars(self):
            if getattr(self, name) is not None:
                flag = "no-cache" if getattr(self, name) is False else name.replace("_", "-")
                raise InputError(f"--{flag} goes with {needs}")

    def sampling(self) -> dict[str, Any]:
        return _given({field.name: getattr(self, field.name) for field in fields(Sampling)})

    def open(self, name: str, needs_key: bool = True, key: str | None = None) -> Model:
        if not name.removeprefix(PREFIX).strip():
            raise InputError("--model needs a name")
        limits = _given({"retries": self.retries, "per_minute": self.rpm, "timeout": self.timeout})
        traffic = Traffic(cache=bool(self.cache), **limits)
        if name.startswith(PREFIX):
            self.refuse("a server, not with local weights", "api", "base_url", "api_key_env")
            return LocalModel(name, traffic=traffic, **self.sampling())
        key = key or (self._key() if needs_key else "unused")
        return Endpoint(name, self.base_url, api_key=key, api=self.api or "chat", traffic=traffic, **self.sampling())

    def _key(self) -> str | None:
        if self.api_key_env is None:
            return None
        if not os.environ.get(self.api_key_env):
            # The value is not quoted: it may be the key itself, given by mistake.
            raise InputError("no API key: the variable that --api-key-env names is not set")
        return os.environ[self.api_key_env]


def _given(values: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}


def parse_prices(given: Sequence[str], model: str) -> dict[str, Price]:
    """A price with no name is that of `model`."""
    prices = {}
    for text in given:
        name, _, numbers = text.rpartition("=")
        try:
            inward, outward = (float(number.strip().lstrip("$")) for number in numbers.split(","))
        except ValueError:
            raise InputError(f"--price {brief(text)}: write it as IN,OUT per million tokens, such as 1.25,10") from None
        prices[name or model] = Price(inward, outward)
    return prices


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
