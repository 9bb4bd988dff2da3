"""Which of a program's functions to call: `transform`, or else the only one that could be meant."""

import ast
import inspect
from collections.abc import Callable
from typing import Any, cast

from .failures import ProgramError
from .wire import FailureKind

Function = Callable[[Any], object]


def find_function(source: str, namespace: dict[str, object]) -> Function:
    if callable(function := namespace.get("transform")):
        return cast(Function, function)
    definitions = _definitions(source)
    fitting = [name for name in definitions if _takes_one_argument(namespace.get(name))]
    # One that returns nothing, such as a printer, counts only where there is no other.
    fitting = [name for name in fitting if _returns_a_value(definitions[name])] or fitting
    helpers = {helper for name in fitting for helper in _reached_from(name, definitions) - {name}}
    candidates = [name for name in fitting if name not in helpers]
    if len(candidates) == 1:
        return cast(Function, namespace[candidates[0]])
    doubt = f", and any of {', '.join(candidates)} could be meant" if candidates else ""
    raise ProgramError(FailureKind.NO_PROGRAM, f"there is no function transform(grid){doubt}")


def _definitions(source: str) -> dict[str, ast.AST]:
    definitions: dict[str, ast.AST] = {}
    for statement in ast.parse(source).body:
        match statement:
            case ast.FunctionDef(name=name) | ast.ClassDef(name=name):
                definitions[name] = statement
            case ast.Assign(targets=[ast.Name(id=name)], value=ast.Lambda() as function):
                definitions[name] = function
    return definitions


def _takes_one_argument(function: object) -> bool:
    if not callable(function) or isinstance(function, type):
        return False
    try:
        inspect.signature(function).bind(None)
    except (TypeError, ValueError):
        return False
    return True


def _returns_a_value(definition: ast.AST) -> bool:
    returns = (node for node in ast.walk(definition) if isinstance(node, ast.Return))
    return isinstance(definition, ast.Lambda) or any(node.value for node in returns)


def _reached_from(start: str, definitions: dict[str, ast.AST]) -> set[str]:
    reached, waiting = {start}, [start]
    while waiting:
        used = {node.id for node in ast.walk(definitions[waiting.pop()]) if isinstance(node, ast.Name)}
        waiting += (new := (used & definitions.keys()) - reached)
        reached |= new
    return reached
