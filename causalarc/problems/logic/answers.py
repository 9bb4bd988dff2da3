"""Finds the one answer that a reply settles on. A reply that offers several at once has given none."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from causalarc.problems.logic.grammar import Algebra
from causalarc.problems.logic.spellings import plain_logic
from causalarc.problems.logic.statements import DOUBTS, Statement, StatementReader

MOST_READ = 20_000  # characters, from the end
_LONGEST_EQUATION = 1000
_SENTENCE_END = re.compile(
    r"[\n;]|(?<!\bi\.e)(?<!\.)[.?](?= |$)|,(?= *+(?:and )?(?:the )?second\b[\w ]*?(?:[:=]|\bis\b))", re.MULTILINE
)
_CONCLUDES = re.compile(r"\b(?:answer|final|conclusion|correction|actually)\b")
_MOVES_ON = re.compile(r"\b(?:therefore|thus|hence|finally)\b")
_LEFT_OPEN = re.compile(r"[\w)] ++(?:and|or|xor) *+$")
_ALTERNATIVE = re.compile(r"^ *+or ++(?=\w++ *+=|maybe|perhaps|possibly)")


@dataclass(frozen=True)
class _Claim:
    table: int | None  # None for a hedge
    firm: bool  # in the form that was asked for, or called the answer
    passage: int


def find_functions(text: str, parents: Sequence[str], functions: Sequence[str]) -> dict[str, str] | None:
    """Each function's truth table, or None unless the reply settles all of them."""
    reader = StatementReader(parents, functions)
    claims: dict[str, _Claim] = {}
    for passage, (statements, concludes, doubts) in enumerate(_passages(reader, text)):
        for name, table, as_asked in _claims(reader.algebra, functions, statements, doubts):
            claims[name] = _weighed(claims.get(name), _Claim(table, as_asked or concludes, passage), doubts)
    tables = {name: claims[name].table for name in functions if name in claims}
    found = {name: reader.algebra.as_text(table) for name, table in tables.items() if table is not None}
    return found if len(found) == len(functions) else None


def _weighed(old: _Claim | None, new: _Claim, doubts: bool) -> _Claim:
    """A later claim replaces an earlier, but a passing remark does not replace a firm one, and rivals cancel out."""
    if old is None:
        return new
    rivals = old.passage == new.passage and (old.firm == new.firm or doubts)
    if rivals:
        return _Claim(new.table if new.table == old.table else None, old.firm or new.firm, new.passage)
    return old if old.firm and not new.firm else new


def _sentences(text: str) -> Iterator[str]:
    """An equation that a line leaves open goes on in the next."""
    begun = ""
    for piece in filter(str.strip, _SENTENCE_END.split(text)):
        if begun and "=" in piece:
            yield begun
            begun = ""
        begun += f" {piece}"
        formula = begun.partition("=")[2]
        if len(begun) > _LONGEST_EQUATION or not (
            formula.count("(") > formula.count(")") or _LEFT_OPEN.search(formula)
        ):
            yield begun
            begun = ""
    yield begun


def _passages(reader: StatementReader, text: str) -> Iterator[tuple[list[Statement], bool, bool]]:
    """Runs of statements with no other prose between them; whether each is called the answer, and is in doubt."""
    statements: list[Statement] = []
    concludes = doubts = False
    for sentence in _sentences(plain_logic(text[-MOST_READ:])):
        said = reader.read(_ALTERNATIVE.sub("", sentence))
        # Between two formulas, a line that says only "or" offers a choice.
        if sentence.strip() == "or" and statements and statements[-1].tables:
            said = []
        in_doubt = bool(DOUBTS.search(sentence) or _ALTERNATIVE.match(sentence)) and sentence.strip() != "or"
        concluding = bool(_CONCLUDES.search(sentence))
        if concluding or _MOVES_ON.search(sentence) or not (said or in_doubt or sentence.strip() == "or"):
            yield statements, concludes, doubts
            statements, concludes, doubts = [], concluding, False
        doubts |= in_doubt and bool(statements)
        statements += said
    yield statements, concludes, doubts


def _claims(
    algebra: Algebra, functions: Sequence[str], statements: list[Statement], doubts: bool
) -> Iterator[tuple[str, int | None, bool]]:
    """Pieces that name no function, such as one operator to a line, are put together in their order."""
    each = len(algebra.parents) - 1
    loose_tables: list[int] = []
    loose_operators: list[str] = []

    def chains(operators: Sequence[str]) -> list[int]:
        return [algebra.chain(operators[at : at + each]) for at in range(0, len(operators), each)]

    whole: list[tuple[str, int | None, bool]] = []
    subjects: set[str | None] = set()
    for statement in sorted(statements, key=lambda statement: statement.second):
        names = functions if statement.function is None else [statement.function]
        if len(statement.tables) == len(names) or len(statement.operators) == each * len(names):
            tables = statement.tables or chains(statement.operators)
            whole += [(name, table, statement.as_asked) for name, table in zip(names, tables, strict=True)]
        elif doubts or len(statement.tables) > len(names) or not (statement.tables or statement.operators):
            whole += [(name, None, statement.as_asked) for name in names]
        elif statement.function is None and not (statement.subject and statement.subject in subjects):
            subjects.add(statement.subject)
            loose_tables += statement.tables
            loose_operators += statement.operators
    if len(loose_operators) == each * len(functions):
        loose_tables = chains(loose_operators)
    if len(loose_tables) == len(functions):
        yield from ((name, table, False) for name, table in zip(functions, loose_tables, strict=True))
    yield from whole
