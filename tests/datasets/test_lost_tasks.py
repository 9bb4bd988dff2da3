"""A fault must be named, and must not make tasks vanish from the denominator."""

import json

import pytest

import causalarc
from causalarc.datasets.kaggle import read_solutions
from causalarc.datasets.sources import Source
from causalarc.datasets.validation import validate
from causalarc.errors import InputError
from tests.datasets.downloads import arc, challenges, cr_prompts, pair, ps_prompts, solutions, static, write
from tests.labels.support import HOOK, TRIANGLE, acre_problem

PAIRS = [pair([[k]], [[k, k]]) for k in range(6)]
PROGRAM = [[[TRIANGLE]] * 7, [[HOOK]] * 7]
LOWER_CASE = {"SCMz750": {"l1": ps_prompts()["SCMz750"]["L1"]}}


@pytest.mark.parametrize(
    ("sound", "spoilt", "place"),
    [
        ([acre_problem()], [[], acre_problem()], "problem 0"),
        ([acre_problem()], [[{"objects": [3]}, *acre_problem()[1:]]], "problem 0: panel 0"),
        (PAIRS, [None, *PAIRS], "pair 0"),
        ({"bd_a_0000": PROGRAM}, {"bd_b_0000": [], "bd_c_0000": PROGRAM}, "problem bd_b_0000"),
        (static([[1]]), {"SCMa": None, "SCMb": static([[1]])["SCMesea!1x2"]}, "task SCMa"),
        (cr_prompts(), {"SCMa": None} | ps_prompts(), "task SCMa"),
        (cr_prompts(), LOWER_CASE, "task SCMz750"),
    ],
)
def test_a_fault_in_the_first_item_does_not_hide_its_file(tmp_path, sound, spoilt, place):
    source = Source(write(tmp_path, {"a.json": sound, "b.json": spoilt}))
    (problem,) = validate(source).problems
    assert problem.startswith(str(tmp_path / "b.json"))
    assert place in problem
    with pytest.raises(InputError):
        list(source)


def joined(*documents):
    return ("{" + ",".join(json.dumps(document)[1:-1] for document in documents) + "}").encode()


@pytest.mark.parametrize(
    "files",
    [
        {"x.json": joined({"t\u00e9": arc(2)}, {"t\u00e9": arc(3)})},
        {"x_challenges.json": challenges(2), "x_solutions.json": joined(solutions(2), {"t2": [[[5]]]})},
        {"x.json": joined(static([[1]]), static([[2]]))},
        {"x.json": joined(cr_prompts(), ps_prompts())},
    ],
)
def test_an_id_with_two_contents_is_refused(tmp_path, files):
    with pytest.raises(InputError, match="is there twice"):
        list(causalarc.load(write(tmp_path, files)))


def test_solutions_may_repeat_an_answer_but_not_change_it(tmp_path):
    write(tmp_path, {"same.json": joined(*[solutions(2)] * 2), "other.json": joined(solutions(2), {"t2": [[[5]]]})})
    assert read_solutions(tmp_path / "same.json") == {"t2": [[[2]]]}
    with pytest.raises(InputError, match="'t2' is there twice"):
        read_solutions(tmp_path / "other.json")
