"""Makes an ensemble from the TOML file that describes it."""

import json
import os
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, Field, ValidationError

from causalarc.errors import InputError, brief, unknown
from causalarc.files import read_text
from causalarc.methods.ensembles.solver import Ensemble, Member
from causalarc.methods.perception.perceivers import ExactPerceiver, PerceiverSpec
from causalarc.methods.perception.two_stage import TwoStage
from causalarc.models.chat import Model, Sampling
from causalarc.models.endpoint import NO_KEY, Endpoint
from causalarc.models.local import PREFIX, LocalModel
from causalarc.models.metered import Traffic
from causalarc.problems.solving import Solver
from causalarc.sandbox.runner import Runner
from causalarc.solvers.augarc import AugArc
from causalarc.solvers.registry import as_solver, repairing
from causalarc.solvers.search import is_search

FORMAT = "causalarc-ensemble/1"
MOST_CHARACTERS, MOST_DEPTH, MOST_MEMBERS = 2**20, 8, 100

_SERVER = ("base_url", "api", "api_key_env")
_SAMPLING = {field.name for field in fields(Sampling)}
_TRAFFIC = {"per_minute", "retries", "timeout", "cache"}
_WANTED = {
    "int_type": "a whole number",
    "float_type": "a number",
    "string_type": "text in quotes",
    "bool_type": "true or false",
    "list_type": "tables, each under [[members]]",
}


class _TomlTable(BaseModel, strict=True, extra="forbid"):
    """The keys that one table of the file may have."""

    @classmethod
    def of(cls, table: dict[str, Any]) -> Self:
        """No value is ever quoted, since it may be a key."""
        if any(key.lower().replace("-", "_") in ("api_key", "key", "token") for key in table):
            raise InputError("a key does not belong in a file: name its environment variable with api_key_env")
        try:
            return cls.model_validate(table)
        except ValidationError as error:
            key, kind = str(error.errors()[0]["loc"][0]), error.errors()[0]["type"]
        if kind == "extra_forbidden" and key in ("evidence", "order_seed", "format"):
            raise InputError(f"{key} is the ensemble's: put it at the top of the file, above the first [table]")
        if kind == "extra_forbidden":
            raise InputError(unknown("key", key, (field.alias or name for name, field in cls.model_fields.items())))
        if key in ("reflector", "perceiver"):
            raise InputError(f'{key} must be one table, such as {key} = {{ model = "NAME" }}')
        raise InputError(f"{key} must be {_WANTED.get(kind, 'a table')}")


class _ModelKeys(_TomlTable):
    model: str = ""
    base_url: str | None = None
    api: str = "chat"
    api_key_env: str | None = None
    max_tokens: int | None = None
    temperature: float | None = None
    reasoning_effort: str | None = None
    seed: int | None = None
    extra: dict[str, Any] | None = None
    per_minute: float | None = Field(None, alias="rpm")
    retries: int | None = None
    timeout: float | None = None
    cache: bool | None = None


class _EnsembleKeys(_TomlTable):
    members: list[Any] = Field(default_factory=list)
    reflector: dict[str, Any] | None = None
    evidence: bool = False
    order_seed: int = 0
    name: str | None = None


class _MemberKeys(_TomlTable):
    name: str | None = None
    weight: float = 1
    attempts: int | None = None
    augarc: bool = False


class _SolverMember(_MemberKeys):
    solver: str = ""
    time_limit: float | None = None


class _ModelMember(_MemberKeys, _ModelKeys):
    repair: int = 0
    perceiver: dict[str, Any] | None = None
    descriptions_only: bool = False


class _EnsembleMember(_MemberKeys, _EnsembleKeys):
    pass


class _AnyMember(_SolverMember, _ModelMember, _EnsembleMember):
    """To name a misspelt key, where that leaves a member of no kind."""


def is_ensemble_file(spec: object) -> bool:
    return isinstance(spec, str | Path) and str(spec).lower().endswith(".toml")


def load_ensemble(
    path: Path | str, *, runner: Runner | None = None, workers: int = 1, needs_keys: bool = True
) -> Ensemble:
    """The `Ensemble` that a `.toml` file describes.

    `runner` runs programs on the demos, and `workers` is for the search. A dry run needs no keys.
    """
    text = read_text(Path(path))
    with _at(str(path)):
        if len(text) > MOST_CHARACTERS:
            raise InputError("larger than the limit of 1 MiB")
        try:
            table = tomllib.loads(text)
        except tomllib.TOMLDecodeError as error:
            raise InputError(f"not valid TOML: {error}") from None
        except (RecursionError, ValueError):
            raise InputError("not valid TOML: a value is too long, or nested too deeply") from None
        if (stated := table.pop("format", FORMAT)) != FORMAT:
            raise InputError(f"its format is {brief(stated)}, and this release reads {FORMAT}")
        return _Builder(runner or Runner(), workers, needs_keys).ensemble(_EnsembleKeys.of(table), 1)


@dataclass(frozen=True)
class _Builder:
    runner: Runner
    workers: int
    needs_keys: bool

    def ensemble(self, keys: _EnsembleKeys, depth: int) -> Ensemble:
        if not 0 < len(keys.members) <= MOST_MEMBERS or depth > MOST_DEPTH:
            raise InputError(f"an ensemble has 1 to {MOST_MEMBERS} [[members]], nested at most {MOST_DEPTH} deep")
        members: list[Member] = []
        for number, table in enumerate(keys.members, 1):
            with _at(f"member {number}"):
                members.append(self._member(table, depth))
                _refuse_twin(members)
        reflector = None if keys.reflector is None else self._helper(keys.reflector, "reflector")
        if reflector is None and "order_seed" in keys.model_fields_set:
            raise InputError("order_seed goes with a [reflector]")
        return Ensemble(
            members, reflector, evidence=keys.evidence, order_seed=keys.order_seed, name=keys.name, runner=self.runner
        )

    def _member(self, table: Any, depth: int) -> Member:
        if not isinstance(table, dict):
            raise InputError("write each member as a table, under [[members]]")
        if len(table.keys() & {"solver", "model", "members"}) != 1:
            _AnyMember.of(table)
            raise InputError("it needs exactly one of solver, model and members")
        keys: _MemberKeys
        solver: Solver
        if "members" in table:
            solver = self.ensemble(keys := _EnsembleMember.of(table), depth + 1)
        elif "model" in table:
            solver = self._reasoner(keys := _ModelMember.of(table))
        else:
            solver = self._named(keys := _SolverMember.of(table))
        return Member(AugArc(solver) if keys.augarc else solver, keys.weight, attempts=keys.attempts, name=keys.name)

    def _named(self, keys: _SolverMember) -> Solver:
        if keys.time_limit is not None and not is_search(keys.solver):
            raise InputError('time_limit goes with solver = "search"')
        return as_solver(keys.solver, time_limit=keys.time_limit, workers=self.workers)

    def _reasoner(self, keys: _ModelMember) -> Solver:
        model = self._model(keys)
        solver = repairing(model, keys.repair, self.runner) if keys.repair else as_solver(model)
        if keys.perceiver is not None:
            return TwoStage(solver, self._perceiver(keys.perceiver), keys.descriptions_only)
        if "descriptions_only" in keys.model_fields_set:
            raise InputError("descriptions_only goes with a perceiver")
        return solver

    def _perceiver(self, table: dict[str, Any]) -> PerceiverSpec:
        """As on the command line, `exact` is code and no model's name."""
        if str(table.get("model")).strip().lower() != ExactPerceiver.name:
            return self._helper(table, "perceiver")
        if len(table) > 1:
            raise InputError('perceiver: model = "exact" describes by code, and takes no other key')
        return ExactPerceiver()

    def _helper(self, table: dict[str, Any], role: str) -> Model:
        with _at(role):
            return self._model(_ModelKeys.of(table))

    def _model(self, keys: _ModelKeys) -> Model:
        name = keys.model.strip()
        if not name.removeprefix(PREFIX):
            raise InputError("it needs the name of a model")
        try:
            json.dumps(keys.extra, allow_nan=False)
        except (TypeError, ValueError):
            raise InputError("extra is sent as JSON, which has no dates, times, nan or inf; put it in quotes") from None
        sampling = {key: getattr(keys, key) for key in _SAMPLING & keys.model_fields_set}
        traffic = Traffic(**{key: getattr(keys, key) for key in _TRAFFIC & keys.model_fields_set})
        if name.startswith(PREFIX):
            for key in filter(keys.model_fields_set.__contains__, _SERVER):
                raise InputError(f"{key} goes with a server, not with local weights")
            return LocalModel(name, traffic=traffic, **sampling)
        # One file may name several providers, and none of them may get another's key by an oversight.
        secret = NO_KEY if keys.base_url is not None and keys.api_key_env is None else self._key(keys.api_key_env)
        return Endpoint(name, keys.base_url, api_key=secret, api=keys.api, traffic=traffic, **sampling)

    def _key(self, variable: str | None) -> str | None:
        if not self.needs_keys:
            return "unused"
        if variable is not None and not os.environ.get(variable):
            # The value is not quoted: it may be the key itself, given by mistake.
            raise InputError("no API key: the variable that api_key_env names is not set")
        return None if variable is None else os.environ[variable]


def _refuse_twin(members: list[Member]) -> None:
    """The second would be answered from the first one's log, and so only repeat it."""
    *earlier, last = [member.seat.settings for member in members]
    if last in earlier:
        raise InputError(f"it is the same as member {earlier.index(last) + 1}; raise that one's weight or attempts")


@contextmanager
def _at(place: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from None
