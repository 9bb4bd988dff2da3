"""An answer that gives logical functions. Its value is each function's truth table, such as {"output": "0110"}."""

from collections.abc import Mapping, Sequence
from functools import cache
from itertools import product
from typing import Any

from causalarc.problems.forms import Form
from causalarc.problems.logic.answers import find_functions
from causalarc.problems.logic.grammar import Algebra, plain_logic, tokens_of


class LogicForm(Form):
    """It knows what the prompt calls the parents and the functions."""

    name = "logic"

    def __init__(self, parents: Sequence[str], functions: Sequence[str]) -> None:
        self.parents, self.functions = tuple(parents), tuple(functions)
        self.algebra = Algebra(parents)

    def read(self, text: str) -> Any:
        return find_functions(text, self.parents, self.functions)

    def accept(self, value: Any) -> Any:
        """A solver may give each function as a truth table, or as a formula."""
        if not isinstance(value, Mapping) or value.keys() != set(self.functions):
            return None
        tables = {name: self._table(value[name]) for name in self.functions}
        return tables if all(tables.values()) else None

    def _table(self, given: Any) -> str | None:
        if not isinstance(given, str):
            return None
        if len(given) == self.algebra.rows and not given.strip("01"):
            return given
        names = dict(zip(self.parents, self.algebra.parents, strict=True))
        table = self.algebra.parse(tokens_of(plain_logic(given)), names)
        return None if table is None else self.algebra.as_text(table)

    def write(self, value: Any) -> str:
        return "\n".join(f"{name} = {self._formula(value[name])}" for name in self.functions)

    def _formula(self, given: str) -> str:
        if given.strip("01"):
            return given
        rows = product(*((f"not {parent}", parent) for parent in self.parents))
        terms = [f"({' and '.join(row)})" for row, bit in zip(rows, given, strict=True) if bit == "1"]
        return " or ".join(terms) or f"{self.parents[0]} and not {self.parents[0]}"


@cache
def constant_guesses(parents: tuple[str, ...], functions: tuple[str, ...]) -> Mapping[str, Mapping[str, str]]:
    """The answers of solvers that always name the same two operators, or the first of them where one is wanted."""
    wanted = (len(parents) - 1) * len(functions)
    pairs = product(("and", "or", "xor"), repeat=2)
    guesses = {f"always {'/'.join(p)}": find_functions(", ".join(p[:wanted]), parents, functions) for p in pairs}
    return {name: guess for name, guess in guesses.items() if guess}
