"""Right values are truth tables written by hand, or worked out by Python's own operators."""

import time
from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from causalarc.problems.solving import read_reply
from causalarc.questions.logic import LogicForm

ONE = LogicForm(["top", "bottom"], ["output"])
CHAIN = LogicForm(["top", "middle", "bottom"], ["output"])
TWO = LogicForm(["top", "bottom"], ["even", "odd"])
AND, OR, XOR = "0001", "0111", "0110"

SPELLINGS = {
    AND: [
        "output = top and bottom", "AND", "and.", "`a && b`", "A ∧ B", r"$\text{top} \land \text{bottom}$", "And(a, b)",
        "The operator is **AND**.", "np.logical_and(top, bottom)", "not (not top or not bottom)", "x1 * x2",
        "output[i][j] = top[i][j] != 0 and bottom[i][j] != 0", "It is the conjunction of the two panels.",
        "The output is on when top and bottom.", "Answer: logical AND", '{"output": "top and bottom"}',
    ],
    OR: [
        "or", "output = top | bottom", "p || q", r"\boxed{top \vee bottom}", "inclusive or", "Or(top, bottom)",
        "f(a, b) = a + b", "(a xor b) or (a and b)", "not a -> b", "The logical operator is OR",
        "I tried XOR.\nIt fails on example 2.\n\nFinal answer: OR", "```\noutput = top or bottom\n```",
        "<think>output = top and bottom</think>output = top or bottom",
    ],
    XOR: [
        "XOR", "output = top ^ bottom", "a ⊕ b", "top != bottom", "exclusive-or", "XOR (exclusive OR)",
        "output = (not not top) xor bottom", "XOR (one or the other, not both)",
        "*xor*", "It's XOR.",
        "output = top xor bottom\nTherefore the parents are top and bottom.", "output = <top xor bottom> ✅",
        "upper xor lower", "'xor'",
        r"\[ \mathrm{output}_{i,j} = \mathrm{top}_{i,j} \oplus \mathrm{bottom}_{i,j} \]", "xor(top, bottom)",
        "(top and not bottom) or (not top and bottom)", "**output = top XOR bottom**", "t ^ b",
        "The output is the XOR of the top and bottom panels.", "The output cell is the top cell XOR the bottom cell.",
        "Candidates:\n- AND\n- OR\n- XOR\n\noutput = top xor bottom", "Maybe it is AND.\n\noutput = top xor bottom",
        "output = top and bottom\nWait, that fails on example 3. The answer is XOR.",
        "top=1, bottom=1: output = 0\ntop=1, bottom=0: output = 1\noutput = top xor bottom\nSo it is not OR.",
        "output = (a or b) and not (a and b)\noutput = a xor b", "output = top xor bottom  # exactly one is on",
        "output = top xor bottom (exactly one is on)", "It is XOR, because two lit cells give black.",
        "output = (top or bottom) and not (top and bottom) = top xor bottom", "### Answer\n\nXOR",
        "output = top xor bottom\nSo output = 0 when top and bottom.\nAlso, output = 0 if top = bottom.",
    ],
    "0100": ["not(a) and b", "b & ~a", "¬top ∧ bottom", "!a && b", r"\overline{a} \cdot b", "a' * b", "And(Not(a), b)"],
    "1110": ["NAND", "nand(a, b)", "not (a and b)"],
    "1001": ["xnor", "output = top iff bottom", "a == b", "a <-> b"],
    "0011": ["output = top", "top or top and bottom"],
}  # fmt: skip


@pytest.mark.parametrize("table", SPELLINGS)
def test_one_function(table):
    assert [reply for reply in SPELLINGS[table] if read_reply(ONE, reply).value != {"output": table}] == []


@pytest.mark.parametrize(
    "reply",
    [
        "output = (top xor middle) or bottom", "Or(Xor(a, b), c)", "xor, or", "XOR then OR", "xor or", "(t ^ m) | b",
        "The logical operators are XOR and OR.", "first XOR, then OR", "XOR followed by OR", "1. XOR\n2. OR",
        "First operator: XOR\nSecond operator: OR", "The second is OR. The first is XOR.", '["xor", "or"]',
        "inner = top xor middle\noutput = inner or bottom", "bottom or middle xor top", "first: xor, second: or",
        "output = (top xor middle) or bottom\nThe first step is top xor middle.", "XOR, and then OR",
        "output = ((top xor middle)\n  or bottom)", "output = (top xor middle) or\n  bottom", "XOR -> OR",
    ],
)  # fmt: skip
def test_a_chain(reply):
    assert CHAIN.read(reply) == {"output": "01111101"}


@pytest.mark.parametrize(
    "reply",
    [
        "even = top and bottom\nodd = top or bottom", "odd = a | b\nThis fits all.\neven = a & b", "and, or",
        "AND and OR",
        "Even columns: AND, odd columns: OR", "Odd rows use OR and even rows use AND.", "a & b, a | b", "AND\nOR",
        "top AND bottom in even columns, top OR bottom in odd columns", "AND for even rows and OR for odd rows",
        "- **Even columns (0, 2, 4):** AND\n- **Odd columns (1, 3):** OR", "even = a and b; odd = a or b",
        '{"even": "and", "odd": "or"}', "even(top, bottom) = top and bottom\nodd(top, bottom) = top or bottom",
        "\\begin{aligned}\\text{even} &= a \\land b \\\\ \\text{odd} &= a \\lor b\\end{aligned}",
    ],
)  # fmt: skip
def test_two_functions(reply):
    assert TWO.read(reply) == {"even": AND, "odd": OR}


def test_the_order_of_two_names_matters():
    assert TWO.read("or, and") == {"even": OR, "odd": AND}
    assert CHAIN.read("or, xor") == {"output": "01101010"}


@pytest.mark.parametrize(
    "reply",
    [
        "", "I do not know.", "and or xor", "AND, OR, XOR", "AND\nOR\nXOR", "either AND or XOR", "It is not XOR.",
        "It is AND, or XOR", "and/or", "It could be AND. It could be OR. It could be XOR.", "output = <formula>",
        "output = top and bottom\noutput = top or bottom", "output = top and bottom\nor\noutput = top xor bottom",
        "output = top and bottom. Or maybe XOR.", "output = a & b, a | b, a ^ b", "output = top and left",
        "output = (top + bottom) % 2", "output = top and", "output = (top and bottom", "output = 1", "OR or XOR",
        "even = top and bottom\neven = top or bottom\nodd = top xor bottom", "Answer: AND\nAlternatively: XOR\nor OR",
        "and, or\nor, xor\nxor, and", "__import__('os').system('true') and top", "not " * 5000 + "top",
        "(" * 3000 + "top and bottom" + ")" * 3000, "If it were XOR, example 2 would differ.",
        "XOR (or it could be AND)", "It is AND or it is XOR", "It could be AND, it could be XOR",
        "I thought that output = top and bottom.\nThen I looked again.\nFinal answer: either AND or XOR",
    ],
    ids=lambda reply: reply[:40],
)  # fmt: skip
def test_hedges_and_nonsense_are_no_answer(reply):
    assert [form.read(reply) for form in (ONE, CHAIN, TWO)] == [None] * 3


_CONNECTIVES = {
    "&": ["and", "AND", "&", "&&", "∧", r"\land"],
    "|": ["or", "OR", "|", "||", r"\lor"],
    "^": ["xor", "XOR", "^", "⊕", r"\oplus"],
}


@st.composite
def formulas(draw, depth=3):
    """The same formula as a model might write it, and in Python."""
    if not depth or (depth < 3 and draw(st.booleans())):
        return (draw(st.sampled_from(CHAIN.parents)),) * 2
    (left, python_left), (right, python_right) = draw(formulas(depth - 1)), draw(formulas(depth - 1))
    operator = draw(st.sampled_from(list(_CONNECTIVES)))
    spelt, python = draw(st.sampled_from(_CONNECTIVES[operator])), f"({python_left} {operator} {python_right})"
    text = f"{spelt}({left}, {right})" if spelt.isalpha() and draw(st.booleans()) else f"({left} {spelt} {right})"
    negation = draw(st.sampled_from(["", "", "not ", "~", "¬", "!"]))
    return negation + text, f"(1 - {python})" if negation else python


@given(formulas())
def test_any_formula_has_the_table_that_python_gives_it(formula):
    text, python = formula
    rows = (dict(zip(CHAIN.parents, row, strict=True)) for row in product((0, 1), repeat=3))
    assert CHAIN.read(f"output = {text}") == {"output": "".join(str(eval(python, row)) for row in rows)}


def test_every_function_of_three_parents_survives_being_written():
    for number in range(256):
        value = {"output": f"{number:08b}"}
        assert CHAIN.read(CHAIN.write(value)) == value


_PIECES = [*"=:,()'.\n\\{}", "and", "or", "not", "iff", "is", "even", "odd", "output", "top", "b", "second", "of"]


@given(st.lists(st.sampled_from(_PIECES), max_size=12).map(" ".join))
def test_any_text_gives_an_answer_or_none(text):
    for form in (ONE, CHAIN, TWO):
        value = form.read(text)
        assert value is None or form.accept(value) == value


@pytest.mark.parametrize("piece", ["(", "a ", "* ", "'a ", r"\text{", "even ", "(a b ", "a", "and of ", "even iff a\n"])
def test_long_replies_are_read_quickly(piece):
    start = time.process_time()
    TWO.read(piece * 200_000)
    assert time.process_time() - start < 1
