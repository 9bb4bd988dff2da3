"""Makes an ensemble from the TOML file that describes it."""

import json
import os
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from causalarc.errors import InputError, brief, unknown
from causalarc.files import read_text
from causalarc.methods.ensembles.members import Member
from causalarc.methods.ensembles.solver import Ensemble
from causalarc.methods.perception.perceivers import ExactPerceiver, PerceiverSpec
from causalarc.methods.perception.two_stage import TwoStage
from causalarc.models.chat import Model
from causalarc.models.endpoint import NO_KEY, Endpoint
from causalarc.models.local import PREFIX, LocalModel
from causalarc.models.metered import Traffic
from causalarc.problems.solving import Solver
from causalarc.sandbox.runner import Runner
from causalarc.solvers.augarc import AugArc
from causalarc.solvers.registry import as_solver, repairing
from causalarc.solvers.search.solver import is_search

FORMAT = "causalarc-ensemble/1"
MOST_CHARACTERS, MOST_DEPTH, MOST_MEMBERS = 2**20, 8, 100

_SAMPLING = {"max_tokens": int, "temperature": float, "reasoning_effort": str, "seed": int, "extra": dict}
_SERVER = {"base_url": str, "api": str, "api_key_env": str}
_TRAFFIC = {"rpm": float, "retries": int, "timeout": float, "cache": bool}
_MODEL = {"model": str, **_SERVER, **_SAMPLING, **_TRAFFIC}
_ENSEMBLE = {"members": list, "reflector": dict, "evidence": bool, "order_seed": int, "name": str}
_MEMBER = {"name": str, "weight": float, "attempts": int, "augarc": bool}
# A member is one of these, by the key that it has.
_KINDS = {
    "solver": {"solver": str, "time_limit": float},
    "model": _MODEL | {"repair": int, "perceiver": dict, "descriptions_only": bool},
    "members": _ENSEMBLE,
}
_TYPES = {int: "a whole number", float: "a number", str: "text in quotes", bool: "true or false", dict: "a table"}


def is_ensemble_file(spec: object) -> bool:
    return isinstance(spec, str | Path) and str(spec).lower().endswith(".toml")


def load_ensemble(
    path: Path | str, *, runner: Runner | None = None, workers: int = 1, needs_keys: bool = True
) -> Ensemble:
    """`runner` runs programs on the demos, and `workers` is for the search. A dry run needs no keys."""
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
        _check(table, _ENSEMBLE)
        return _Builder(runner or Runner(), workers, needs_keys).ensemble(table, 1)


@dataclass(frozen=True)
class _Builder:
    runner: Runner
    workers: int
    needs_keys: bool

    def ensemble(self, table: dict[str, Any], depth: int) -> Ensemble:
        listed = table.get("members", [])
        if not 0 < len(listed) <= MOST_MEMBERS or depth > MOST_DEPTH:
            raise InputError(f"an ensemble has 1 to {MOST_MEMBERS} [[members]], nested at most {MOST_DEPTH} deep")
        members: list[Member] = []
        for number, given in enumerate(listed, 1):
            with _at(f"member {number}"):
                members.append(self._member(given, depth))
                _refuse_twin(members)
        reflector = self._helper(table, "reflector") if "reflector" in table else None
        if reflector is None and "order_seed" in table:
            raise InputError("order_seed goes with a [reflector]")
        options = {"evidence": table.get("evidence", False), "order_seed": table.get("order_seed", 0)}
        return Ensemble(members, reflector, name=table.get("name"), runner=self.runner, **options)

    def _member(self, table: Any, depth: int) -> Member:
        if not isinstance(table, dict):
            raise InputError("write each member as a table, under [[members]]")
        kinds = [kind for kind in _KINDS if kind in table]
        if len(kinds) != 1:
            _check(table, _MEMBER | {key: kind for keys in _KINDS.values() for key, kind in keys.items()})
            raise InputError("it needs exactly one of solver, model and members")
        _check(table, _MEMBER | _KINDS[kinds[0]])
        solver: Solver
        if "members" in table:
            solver = self.ensemble(table, depth + 1)
        elif "model" in table:
            solver = self._reasoner(table)
        elif "time_limit" in table and not is_search(table["solver"]):
            raise InputError('time_limit goes with solver = "search"')
        else:
            solver = as_solver(table["solver"], time_limit=table.get("time_limit"), workers=self.workers)
        solver = AugArc(solver) if table.get("augarc") else solver
        return Member(solver, table.get("weight", 1), attempts=table.get("attempts"), name=table.get("name"))

    def _reasoner(self, table: dict[str, Any]) -> Solver:
        model = self._model(table)
        solver = repairing(model, table["repair"], self.runner, ["ps"]) if table.get("repair") else as_solver(model)
        if "perceiver" in table:
            return TwoStage(solver, self._perceiver(table), table.get("descriptions_only", False))
        if "descriptions_only" in table:
            raise InputError("descriptions_only goes with a perceiver")
        return solver

    def _perceiver(self, table: dict[str, Any]) -> PerceiverSpec:
        """As on the command line, `exact` is code and no model's name."""
        if str(table["perceiver"].get("model")).strip().lower() != ExactPerceiver.name:
            return self._helper(table, "perceiver")
        if len(table["perceiver"]) > 1:
            raise InputError('perceiver: model = "exact" describes by code, and takes no other key')
        return ExactPerceiver()

    def _helper(self, table: dict[str, Any], role: str) -> Model:
        with _at(role):
            _check(table[role], _MODEL)
            return self._model(table[role])

    def _model(self, table: dict[str, Any]) -> Model:
        name = table.get("model", "").strip()
        if not name.removeprefix(PREFIX):
            raise InputError("it needs the name of a model")
        sampling = {key: table[key] for key in _SAMPLING if key in table}
        try:
            json.dumps(table.get("extra"), allow_nan=False)
        except (TypeError, ValueError):
            raise InputError("extra is sent as JSON, which has no dates, times, nan or inf; put it in quotes") from None
        traffic = Traffic(**{key.replace("rpm", "per_minute"): table[key] for key in _TRAFFIC if key in table})
        if name.startswith(PREFIX):
            for key in _SERVER.keys() & table.keys():
                raise InputError(f"{key} goes with a server, not with local weights")
            return LocalModel(name, traffic=traffic, **sampling)
        # One file may name several providers, and none of them may get another's key by an oversight.
        withheld = "base_url" in table and "api_key_env" not in table
        secret = NO_KEY if withheld else self._key(table.get("api_key_env"))
        return Endpoint(
            name, table.get("base_url"), api_key=secret, api=table.get("api", "chat"), traffic=traffic, **sampling
        )

    def _key(self, variable: str | None) -> str | None:
        if not self.needs_keys:
            return "unused"
        if variable is not None and not os.environ.get(variable):
            # The value is not quoted: it may be the key itself, given by mistake.
            raise InputError("no API key: the variable that api_key_env names is not set")
        return None if variable is None else os.environ[variable]


def _check(table: dict[str, Any], kinds: dict[str, Any]) -> None:
    """No value is ever quoted, since it may be a key."""
    for key, value in table.items():
        if key.lower().replace("-", "_") in ("api_key", "key", "token"):
            raise InputError("a key does not belong in a file: name its environment variable with api_key_env")
        if key not in kinds and key in ("evidence", "order_seed", "format"):
            raise InputError(f"{key} is the ensemble's: put it at the top of the file, above the first [table]")
        if key not in kinds:
            raise InputError(unknown("key", key, kinds))
        if kinds[key] is float and type(value) is int and abs(value) < 2**63:
            table[key] = float(value)  # as the command line has it, so that both share the cache
        elif key in ("reflector", "perceiver") and type(value) is not dict:
            raise InputError(f'{key} must be one table, such as {key} = {{ model = "NAME" }}')
        elif type(value) is not kinds[key]:
            raise InputError(f"{key} must be {_TYPES.get(kinds[key], 'tables, each under [[members]]')}")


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
