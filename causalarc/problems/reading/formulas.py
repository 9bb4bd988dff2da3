"""Finds the formulas that a reply settles on, sentence by sentence. A reply that offers several has given none."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from causalarc.problems.reading.grammar import CONNECTIVES, MOST_TOKENS, Algebra, plain_logic, tokens_of

_LEADS_UP = {"=", ":", "is", "are", "be", "use", "uses", "using", "as", "apply", "applies", "computes", "iff", "when"}
_DENIALS = {"not", "never", "cannot", "isn", "aren", "doesn", "can", "couldn", "neither", "if", "whether", "wrong"}
_FILLER = {
    "the", "an", "logical", "boolean", "bitwise", "simply", "operator", "operators", "operation", "operations", "gate",
    "gates", "function", "functions", "panel", "panels", "cell", "cells", "row", "rows", "column", "columns", "for",
    "in", "on", "at", "applied", "respectively", "maybe", "perhaps", "possibly", "probably", "alternatively", "?", "!",
}  # fmt: skip
_NOT_THE_FUNCTION = {"parents", "inputs", "panels", "halves", "variables", "names", "causes"}
_BETWEEN_NAMES = {",", "then", "first", "second", "followed", "by", "(", ")", "a"}
_LINKS = {",", "and", "while", "whereas", "but"}
_ASIDE = re.compile(
    r"\(?\b(?:because|since|where|which|meaning|i\.e|that is|between|of (?:the )?(?:two |both |input )++)\b.*"
    r"| [-\u2013\u2014] .*|#.*"
)
DOUBTS = re.compile(r"\b(?:maybe|perhaps|possibly|alternatively|could|might|otherwise)\b|^ *+(?:or|either) *+[:,]?$")
_GLOSS = re.compile(r"(?<!\w)\( ?(?:[\d ,.…]++(?:and so on)?|(?:[\w'-]++,? ++){2,}+[\w'-]++)\)")
_OPERATOR_OF = re.compile(r"\b(\w++) ++of (?:the )?(\w++)(?: \w++)?? and (?:the )?(\w++)")


@dataclass(frozen=True)
class Statement:
    """With neither tables nor operators, it is an answer that cannot be read."""

    function: str | None  # None where the sentence does not say
    tables: tuple[int, ...] = ()
    operators: tuple[str, ...] = ()
    as_asked: bool = False  # it has the form `function = ...`
    second: bool = False  # it calls its operator the second
    subject: str | None = None  # what stands before its equals sign


class StatementReader:
    """For one reply, since it remembers the names that the reply defines, as in `inner = top and middle`."""

    def __init__(self, parents: Sequence[str], functions: Sequence[str]) -> None:
        self.algebra, self._functions = Algebra(parents), functions
        numbered = [f"x{place}" for place in range(1, len(parents) + 1)]
        # Each family is tried whole, because b is the second parent in one and may be the last in another.
        initials, heights = [parent[0] for parent in parents], ["upper", *parents[1:-1], "lower"]
        families = [parents, initials, "abcdefgh", "xyz", "pqr", numbered, heights]
        named = [dict(zip(family, self.algebra.parents, strict=False)) for family in families]
        self._families = [family for family in named if len(family) == len(parents)]
        self._defined: dict[str, int] = {}

    def read(self, sentence: str) -> list[Statement]:
        tokens = tokens_of(_OPERATOR_OF.sub(_as_call, _GLOSS.sub(self._unless_formula, _ASIDE.sub("", sentence))))
        if len(tokens) > MOST_TOKENS:
            return []
        places = [place for place, token in enumerate(tokens) if token in self._functions]
        if len(self._functions) == 1 or not places:
            return [statement] if (statement := self._clause(tokens, None)) else []
        # Each function's name comes before its formula, or each comes after.
        for cuts in (places[1:], [place + 1 for place in places[:-1]]):
            clauses = [tokens[start:end] for start, end in zip([0, *cuts], [*cuts, None], strict=True)]
            found = [self._clause(clause, tokens[place]) for clause, place in zip(clauses, places, strict=True)]
            if all(found):
                return [statement for statement in found if statement]
        return []

    def _unless_formula(self, brackets: re.Match[str]) -> str:
        """Drops a remark in brackets, unless it may be part of a formula, or offers another answer."""
        words = set(tokens_of(brackets[0]))
        prose = words.difference(CONNECTIVES, _FILLER, _BETWEEN_NAMES, self._defined, *self._families)
        return "" if prose - {"not", "0", "1", "'", "true", "false"} and not DOUBTS.search(brackets[0]) else brackets[0]

    def _clause(self, tokens: list[str], function: str | None) -> Statement | None:
        start = max((place + 1 for place, token in enumerate(tokens) if token in _LEADS_UP), default=0)
        lead, rest = tokens[:start], tokens[start:]
        # In `f = a iff b` the word is a connective, and in `f is on iff a and b` it leads up to the formula.
        if lead[-1:] == ["iff"] and (whole := self._clause(["xnor" if t == "iff" else t for t in tokens], function)):
            return whole
        if not _asserts(lead):
            return None
        subject = lead[lead.index("=") - 1] if lead[1:][-1:] == ["="] else None
        as_asked = subject is not None and (lead[0] in self._functions or subject in self._functions)
        if function is None and as_asked:
            function = self._functions[0]
        rest = [token for token in rest if token not in _FILLER and token != function]
        for body in _without_links(rest, linked=len(self._functions) > 1 and function is not None):
            if tables := self._formulas(body):
                if subject and not as_asked and not any(subject in family for family in self._families):
                    self._defined[subject] = tables[0]
                return Statement(function, tables, as_asked=as_asked, subject=subject)
            if operators := self._operators(body, len(self._functions) if function is None else 1):
                return Statement(function, (), operators, as_asked, "second" in lead and len(operators) == 1, subject)
        # A last word that is a choice, or a broken formula, must not let an earlier thought pass for the answer.
        words = {token for token in rest if token.isalpha()}.difference(*self._families, ["either", "not"])
        if (as_asked or "answer" in lead) and words and words <= CONNECTIVES.keys():
            return Statement(function, as_asked=True)
        return None

    def _formulas(self, tokens: list[str]) -> tuple[int, ...]:
        """One formula, or a list of them. Constants alone are a row of a truth table, and no answer."""
        parts: list[list[str]] = [[]]
        depth = 0
        for token in tokens:
            depth += (token == "(") - (token == ")")
            parts.append([]) if token == "," and not depth else parts[-1].append(token)
        for family in self._families:
            names = family | self._defined
            tables = [self.algebra.parse(part, names) if names.keys() & part else None for part in parts]
            if None not in tables and (set(tokens) & {*CONNECTIVES, "not"} or family is self._families[0]):
                return tuple(table for table in tables if table is not None)
        return ()

    def _operators(self, tokens: list[str], functions: int) -> tuple[str, ...]:
        """Plain names, and no more of them than there are to give."""
        names = [token for token in tokens if token not in _BETWEEN_NAMES]
        most = functions * (len(self.algebra.parents) - 1)
        if len(names) == most + 1 > 2 and names[-2] in ("and", "implies") and tokens.count(",") < most:  # "xor and or"
            del names[-2]
        if len(names) == 2 > most and names[0] == names[1]:  # "xor (exclusive or)"
            del names[1]
        return tuple(names) if len(names) <= most and all(n in CONNECTIVES and n.isalpha() for n in names) else ()


def _asserts(lead: list[str]) -> bool:
    """Whether the words before a formula give it as the function, and do not deny it or speak of one case."""
    if _DENIALS & set(lead[: lead.index("=")] if "=" in lead else lead):
        return False
    if lead[-1:] == ["are"] and _NOT_THE_FUNCTION & set(lead[-2:]):  # "the parents are top and bottom"
        return False
    if lead[-1:] in (["is"], ["be"]) and ("or" in lead or lead.count("be") > 1):  # "it is and, or it is xor"
        return False
    if lead[-1:] in (["when"], ["iff"]):
        return not {"0", "black", "off", "false"} & set(lead)
    return not {"if", "when"} & set(lead)


def _as_call(match: re.Match[str]) -> str:
    return f"{match[1]}({match[2]}, {match[3]})" if match[1] in CONNECTIVES else match[0]


def _without_links(tokens: list[str], linked: bool) -> Iterator[list[str]]:
    """As it stands, and then without the words that tie it to a neighbouring clause, where `and` is no operator."""
    most = 3 if linked else 1
    for start in range(most):
        for end in range(len(tokens), len(tokens) - most, -1):
            if start < end and {*tokens[:start], *tokens[end:]} <= _LINKS | {","}:
                yield tokens[start:end]
    if tokens[-1:] == [","]:
        yield tokens[:-1]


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
