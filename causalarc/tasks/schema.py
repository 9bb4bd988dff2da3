"""The published JSON Schema of the task record, and the faults that a record has against it."""

from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any

from pydantic import ValidationError

from causalarc.errors import InputError, brief
from causalarc.grids.checks import DATASET_LIMITS, MAX_SIDE, PUBLISHED_LIMITS
from causalarc.tasks.published import fault_in_task, limits_for
from causalarc.tasks.record import FORMAT, GRID_MARK, Task

_GRID_REFERENCE = "#/$defs/Grid"
_SIDE = {"type": "array", "minItems": 1, "maxItems": MAX_SIDE}
_GRID = {
    "description": f"Rows from the top, all of one length. causalarc also reads sides up to {DATASET_LIMITS.side} in a "
    f"task with no `world`, and cells up to {PUBLISHED_LIMITS.cell} in one marked `published`.",
    **_SIDE,
    "items": {**_SIDE, "items": {"type": "integer", "minimum": 0, "maximum": 9}},
}
_NEEDS_NO_TEST = [
    {"required": ["unanswered"], "properties": {"unanswered": {"minItems": 1}}},
    {"required": ["published"], "properties": {"published": {"type": "object", "required": ["prompt"]}}},
]


def task_schema() -> dict[str, Any]:
    schema = _portable(Task.model_json_schema())
    schema["$defs"]["Grid"] = _GRID
    schema["required"] = ["format", *schema["required"]]
    schema |= {"if": {"anyOf": _NEEDS_NO_TEST}, "else": {"properties": {"test": {"minItems": 1}}}}
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema, "title": FORMAT}


def _portable(node: Any) -> Any:
    """Name the grid once, and spell pydantic's tagged unions in standard words, so faults name the right branch."""
    if isinstance(node, list):
        return [_portable(item) for item in node]
    if not isinstance(node, dict):
        return node
    if node.get("title") == GRID_MARK:
        return {"$ref": _GRID_REFERENCE}
    if "discriminator" in node:
        tag, branches = node["discriminator"]["propertyName"], node["discriminator"]["mapping"]
        return {
            "type": "object",
            "required": [tag],
            "properties": {tag: {"enum": list(branches)}},
            "allOf": [
                {"if": {"required": [tag], "properties": {tag: {"const": name}}}, "then": {"$ref": branch}}
                for name, branch in branches.items()
            ],
        }
    return {key: _portable(value) for key, value in node.items() if key != "title"}


@cache
def _validator() -> Any:
    from jsonschema import Draft202012Validator, validators
    from jsonschema.exceptions import ValidationError as SchemaFault

    follow = Draft202012Validator.VALIDATORS["$ref"]

    def reference(validator: Any, target: str, instance: Any, schema: Any) -> Iterator[Any]:
        # A schema cannot say that rows are equally long, and visiting each cell through it is 100 times slower.
        if target != _GRID_REFERENCE:
            yield from follow(validator, target, instance, schema)
        elif fault := fault_in_task(instance):
            yield SchemaFault(fault)

    return validators.extend(Draft202012Validator, {"$ref": reference})(task_schema())  # type: ignore[no-untyped-call]


def schema_faults(record: object) -> list[str]:
    """Every place where a record breaks the schema."""
    from jsonschema.exceptions import best_match

    faults = (best_match([fault]) for fault in _validator().iter_errors(record))
    try:
        with limits_for(record):
            return [_at(f.absolute_path, f.message.replace(repr(f.instance), brief(f.instance))) for f in faults]
    except RecursionError:
        return ["its lists or objects are nested too deeply"]


def parse_task(record: object) -> Task:
    """Read a record, or raise its first fault."""
    try:
        return Task.model_validate(record)
    except ValidationError as error:
        first = error.errors()[0]
        fallback = _at(first["loc"], first["msg"].removeprefix("Value error, "))
        raise InputError(next(iter(schema_faults(record)), fallback)) from None


def _at(path: Iterable[str | int], message: str) -> str:
    place = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in path).removeprefix(".")
    return f"{place}: {message}" if place else message
