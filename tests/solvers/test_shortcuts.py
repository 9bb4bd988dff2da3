import pytest

from causalarc.problems.forms import GridForm
from causalarc.problems.problem import Example, Problem, Query
from causalarc.questions.registry import question_type
from causalarc.solvers.registry import as_solver
from tests.generators.support import rows


def pair(given, answer):
    return Example("L1", rows(given), rows(answer))


def guesses(solver, given, factual=None, demos=()):
    query = Query(rows(given), factual=factual)
    problem = Problem("cr", "L3", tuple(demos), query, (), GridForm(), question_type=question_type("cr"))
    return [attempt.value for attempt in as_solver(solver).solve(problem, 2).attempts]


def test_the_two_copies():
    assert guesses("copy-input", "12", pair("34", "56")) == [rows("12")]
    assert guesses("copy-factual", "12", pair("34", "56")) == [rows("56")]


@pytest.mark.parametrize("solver", ["copy-factual", "carry-over"])
def test_without_a_factual_pair_there_is_no_guess(solver):
    assert guesses(solver, "12", demos=[pair("12", "34")]) == []


@pytest.mark.parametrize(
    ("before", "after", "output", "guess"),
    [
        pytest.param("12/34", "21/43", "567", "765", id="a flip comes before a substitution"),
        pytest.param("123", "3/2/1", "45/67", "57/46", id="a turn"),
        pytest.param("110/020", "330/020", "14/21", "34/23", id="a substitution"),
        pytest.param("112/000", "221/000", "123", "213", id="two colours change places"),
        pytest.param("110/020", "000/020", "14/21", "04/20", id="an erasure"),
        pytest.param("110/020", "170/020", "444/444", "474/444", id="a cell edit"),
        pytest.param("110/020", "170/027", "44", "47", id="the edits that fall inside a smaller output"),
        pytest.param("12/34", "12/34", "567", "567", id="an unchanged input"),
        pytest.param("12", "345", "67", "67", id="no reading of the edit"),
    ],
)
def test_carry_over(before, after, output, guess):
    assert guesses("carry-over", after, pair(before, output)) == [rows(guess)]


def test_nearest_demo():
    demos = [pair("1234/5678", "1"), pair("19/99", "2"), pair("12/99", "3"), pair("99/56", "4")]
    assert guesses("nearest-demo", "12/56", demos=demos) == [rows("3")]  # the first of two that differ in two cells
    assert guesses("nearest-demo", "12/56", pair("12/59", "5"), demos) == [rows("5")]
