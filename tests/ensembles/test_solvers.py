import re
from collections import Counter
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

import causalarc
from causalarc import Task
from causalarc.errors import InputError
from causalarc.methods.ensembles.reflection import find_choices
from causalarc.methods.ensembles.solver import Ensemble, Member
from causalarc.models.chat import ChatError, HaltError, Reply
from causalarc.problems.problem import Query
from causalarc.problems.solving import Attempt
from causalarc.prompts.cases import Composer
from causalarc.solvers.augarc import AugArc
from tests.ensembles.support import PROBLEM, Fixed, Scripted, candidates_in, cells, choosing, text_of


def reflection(solution):
    return solution.evidence["ensemble"]["reflection"]


def test_votes_are_weighted_and_ties_go_to_the_earlier_member_then_attempt():
    assert cells(Ensemble([Fixed(1, 2), Fixed(3, 2), Fixed(4)]).solve(PROBLEM, 4)) == [2, 1, 3, 4]
    assert cells(Ensemble([Fixed(1, 2), Fixed(3, 2), Member(Fixed(4), 2.5)]).solve(PROBLEM, 2)) == [4, 2]
    tenths = [Member(Fixed(1), 0.3), Member(Fixed(2), 0.1), Member(Fixed(2), 0.2)]
    assert cells(Ensemble(tenths).solve(PROBLEM, 1)) == [1]


@given(st.lists(st.tuples(st.integers(1, 4), st.lists(st.integers(0, 5), max_size=3)), min_size=1, max_size=4))
def test_the_vote_agrees_with_a_plain_count(ballots):
    count = Counter(answer for weight, answers in ballots for answer in answers for _ in range(weight))
    solution = Ensemble([Member(Fixed(*answers), weight) for weight, answers in ballots]).solve(PROBLEM, 3)
    assert cells(solution) == [answer for answer, _ in count.most_common(3)]


def test_a_member_casts_no_more_attempts_than_it_is_allowed():
    assert cells(Ensemble([Fixed(1, 2, 2), Fixed(3)]).solve(PROBLEM, 1)) == [1]
    assert cells(Ensemble([Member(Fixed(1, 2, 2), attempts=3), Fixed(3)]).solve(PROBLEM, 1)) == [2]


def test_an_invalid_grid_never_displaces_a_valid_one():
    members = [Fixed(12, 12), Fixed([[1], [2, 3]], Attempt([[5]], lapse="truncated")), Fixed(4)]
    assert cells(Ensemble(members).solve(PROBLEM, 3)) == [4, 12]
    assert reflection(Ensemble(members, Scripted("1")).solve(PROBLEM, 3))["outcome"] == "not asked"
    assert cells(Ensemble(members).solve(replace(PROBLEM, query=Query([[11]])), 3)) == [12, 4]


def test_ensembles_nest():
    inner = Ensemble([Fixed(1), Fixed(2)], Scripted(choosing("[[2]]")))
    assert cells(Ensemble([Fixed(3), inner, Ensemble([Fixed(2)])]).solve(PROBLEM, 1)) == [2]


def found(cell, **evidence):
    return Fixed(Attempt([[cell]], evidence={"program": "mirror", "fit": 3, "demos": 3} | evidence))


@pytest.mark.parametrize(
    ("evidence", "rivals", "wins"),
    [({"doubt": 2}, 3, True), ({"doubt": 20}, 1, False), ({}, 1, True), ({}, 3, False), ({"fit": 2}, 1, False)],
)
def test_evidence_counts_by_option_and_a_full_fit_does_not_excuse_doubt(evidence, rivals, wins):
    members = [Member(Fixed(1), rivals), found(2, **evidence)]
    assert cells(Ensemble(members, evidence=True).solve(PROBLEM, 1)) == [2 if wins else 1]
    assert cells(Ensemble(members).solve(PROBLEM, 1)) == [1]
    assert cells(Ensemble([members[0], Ensemble(members[1:])], evidence=True).solve(PROBLEM, 1)) == [2 if wins else 1]


def test_a_doubtful_fit_loses_a_tie_that_it_would_win_by_order():
    assert cells(Ensemble([found(2, doubt=20), Fixed(1)], evidence=True).solve(PROBLEM, 1)) == [1]


def test_the_reflector_sees_evidence_only_by_option():
    for evidence in (False, True):
        model = Scripted("1")
        Ensemble([Fixed(1), found(2, doubt=20, reasoning="private")], model, evidence=evidence).solve(PROBLEM, 1)
        prompt = model.calls[0][0]["content"]
        assert ("3 of the 3" in prompt, "seldom right" in prompt, "private" in prompt) == (evidence, evidence, False)


def test_the_reflector_sees_the_task_and_nothing_of_the_members():
    def prompt(members, **options):
        model = Scripted("1")
        Ensemble(members, model, **options).solve(PROBLEM, 3)
        [[message]] = model.calls
        return message["content"]

    first = prompt([Fixed(1, 2, name="alpha"), Fixed(2, 3, name="beta")])
    assert first.startswith("the task")
    assert sorted(candidates_in(first)) == ["[[1]]", "[[2]]", "[[3]]"]
    assert first == prompt([Member(Fixed(3, 3, 3), 9), Fixed(2), Fixed(1)])
    orders = {tuple(candidates_in(prompt([Fixed(1, 2, 3)], order_seed=seed))) for seed in range(40)}
    assert len(orders) == 6


def test_the_reflectors_choices_come_first_and_the_vote_fills_the_rest():
    members = [Fixed(1, 2), Fixed(2, 3), Fixed(4)]
    assert cells(Ensemble(members, Scripted(choosing("[[4]]", "[[3]]"))).solve(PROBLEM, 3)) == [4, 3, 2]
    assert cells(Ensemble(members, Scripted(" [[ 3 ]] ")).solve(PROBLEM, 2)) == [3, 2]


@pytest.mark.parametrize("members", [[Fixed()], [Fixed(1), Fixed(1, None)]])
def test_the_reflector_is_not_asked_without_a_choice_to_make(members):
    model = Scripted("1")
    assert reflection(Ensemble(members, model).solve(PROBLEM, 2)) == {"outcome": "not asked"}
    assert model.calls == []


@pytest.mark.parametrize(
    "reply", ["No idea.", "", None, "[[9]]", "Choice: 3", "<think>Choice: 1", Reply("Choice: 1", "truncated")]
)
def test_an_unusable_reply_falls_back_on_the_vote(reply):
    solution = Ensemble([Fixed(1), Fixed(2), Fixed(2)], Scripted(reply)).solve(PROBLEM, 2)
    assert (cells(solution), solution.error, reflection(solution)["outcome"]) == ([2, 1], None, "unusable")


@pytest.mark.parametrize(
    ("reply", "numbers"),
    [
        ("2", [2]),
        ("Candidate 2.", [2]),
        ("3, 1, 2", [3, 1, 2]),
        ("[3, 1]", [3, 1]),
        ("Candidate 1 fails example 3.\n\n**Choice:** 2", [2]),
        ("Choice: 1\nWait, that is wrong.\nChoice: #3", [3]),
        ("Ranking: Candidate 3 > Candidate 1 > Candidate 3", [3, 1]),
        ("Ranking: 2, 3, and 1.", [2, 3, 1]),
        ("Ranking:\n1. Candidate 3\n2. Candidate 1", [3, 1]),
        ('{"choice": 3}', [3]),
        ('{"ranking": [3, 2]}', [3, 2]),
        (r"So $\boxed{2}$", [2]),
        ("I choose candidate 2 because candidate 1 is too wide.", [2]),
        ("The best candidate is 3.", [3]),
        ("The most likely candidate to be right is Candidate 3, which has two rows.", [3]),
        ("The second candidate is the most likely to be right.", [2]),
        ("Examples correct: 2", None),
        ("Candidate 2 is correct, unlike candidate 1.", [2]),
        ("Candidate 1 is too wide.\n3", [3]),
        ("Candidate 1 is too wide.", None),
        ("Candidate 1 is right. Candidate 2 is right.", None),
        ("I would not choose 1.", None),
        ("Choice: 1 or 2", None),
        ("My first choice is 2 and my second choice is 1.", None),
        ("Choice: 2\nSecond-best candidate: 3", [2]),
        ("The worst choice is 1.", None),
        ("Ranking: 2, 1, 3\nSo the best candidate is 2.", [2, 1, 3]),
        ("Ranking: 2, 1, 3\n\nNote: answer 1 is close.", None),
        ("Choice: 2\n\nWere it wider, I would choose 1.", None),
        ("I would pick 1 at first sight.\nChoice: 2", [2]),
        ("Choice: 1 or 2. In the end I choose 2.", [2]),
        ("Choice: 0", None),
        ("Ranking: 2, 7", None),
        ("Choice: 1.5", None),
        ("[[1]]", None),
        ("Answer: [[1, 2], [2, 1]]", None),
        ("Answer:\n1 2\n2 1", None),
        ("1 2\n2 1", None),
        ("Ranking:\n1. the wide one\n2. the other", None),
        ("Ranking:\n1. Candidate 3, which fits\n2. Candidate 1", [3, 1]),
        ("Ranking: 1) 3, 2) 1", [3, 1]),
        ("Ranking: 1st: 3, 2nd: 1.", [3, 1]),
        ("Ranking: 1. Candidate 3, 2. Candidate 1", [3, 1]),
        ("Ranking:\n1 - Candidate 3\n2 - Candidate 1", [3, 1]),
        ("Ranking:\n#1: Candidate 2 (fits 3 examples)\n#2: Candidate 3\n\nThat is all.", [2, 3]),
        ("**Rank 1:** Candidate 3\n**Rank 2:** Candidate 1", [3, 1]),
        ("Ranking: 1) 3, 2) 1\nNo, wait.\nRanking: 2, 1", [2, 1]),
        ("Ranking: 1. Candidate 3 is too wide.", [1]),
        ("Ranking:\n1. Candidate 3 or 2\n2. Candidate 1", None),
        ("Choice 1 is wrong.\nChoice 2 is right.\nChoice 3 is wrong.", [2]),
        ("Choice 1: too wide.\nChoice 2: fits.\nChoice 3: too tall.", None),
        ("Choice 1: too wide.\nChoice 2: fits.\nChoice 3: too tall.\nChoice: 2", [2]),
        ("Ranking:\n1. 3\n2. 2", [3, 2]),
        ("Choice: 2. The answer is 3 rows high.", [2]),
        ("Choice:\r\n2\r\n", [2]),
        ("9" * 5000, None),
        ("Choice:" + " " * 100_000 + "," * 100_000, None),
    ],
    ids=lambda value: str(value)[:30],
)
def test_reading_a_choice(reply, numbers):
    assert find_choices(reply, 3) == numbers


class Failing(Fixed):
    def __init__(self, error):
        super().__init__(name="flaky")
        self.error = error

    def solve(self, problem, attempts):
        self.seen.append(problem)
        raise self.error


def test_a_failure_loses_no_other_answer_and_is_reported():
    solution = Ensemble([Failing(ValueError("boom")), Fixed(1)]).solve(PROBLEM, 1)
    assert (cells(solution), solution.error) == ([1], "member flaky: ValueError: boom")

    def down(_prompt):
        raise ChatError("no route")

    solution = Ensemble([Fixed(1), Fixed(2)], Scripted(down)).solve(PROBLEM, 1)
    assert (cells(solution), solution.error) == ([1], "reflector scripted: no route")
    with pytest.raises(InputError, match="member flaky: bad key"):
        Ensemble([Fixed(1), Failing(InputError("bad key"))]).solve(PROBLEM, 1)


def test_a_member_that_halts_sits_out_until_the_next_sitting():
    down = Failing(HaltError("unreachable"))
    ensemble = Ensemble([down, Fixed(1)])
    for solution in [ensemble.solve(PROBLEM, 1) for _ in range(3)]:
        assert (cells(solution), solution.error) == ([1], "member flaky: unreachable")
    ensemble.close()
    ensemble.solve(PROBLEM, 1)
    assert len(down.seen) == 2
    with pytest.raises(HaltError):
        Ensemble([down, Failing(HaltError("budget"))]).solve(PROBLEM, 1)


def test_a_privileged_member_marks_the_ensemble_and_shares_nothing(tasks):
    plain, classy = Fixed(1), Fixed(2)
    classy.access = "class"
    summary = causalarc.evaluate(tasks[:1], Ensemble(["oracle", plain, classy])).summary
    assert (summary["access"], summary["accuracy"], set(summary["by_rung"])) == ("unit", 1, {"L1", "L2", "L3"})
    assert [problem.privileged for problem in plain.seen] == [None] * 3
    assert {(problem.privileged.rule, problem.privileged.unit) for problem in classy.seen} == {(None, None)}


def test_the_reflector_is_shown_the_pictures(tasks):
    model, member = Scripted("2"), Fixed(1)
    causalarc.evaluate(tasks[:1], Ensemble([member, Fixed(2)], model), settings=["ar"], images=True)
    [[message]], [problem] = model.calls, member.seen
    assert len(problem.pictures) > 2
    assert message["content"][:-1] == problem.messages[0]["content"]
    assert len(candidates_in(text_of(message["content"]))) == 2


def test_equivalent_formulas_are_one_candidate(tasks):
    def said(text):
        return lambda problem: f"{problem.form.functions[0]} = " + text.format(*problem.form.parents)

    members = [said("{0} and {1}"), said("{0} or {1}"), said("not (not {1} and not {0})")]
    [(_, result)] = causalarc.evaluate(tasks[2:3], Ensemble(members), settings=["lr"]).records()
    assert [list(one.value.values()) for one in result.candidates] == [["0111"], ["0001"]]


def test_labels(data):
    source, options = data / "acre" / "ACRE_IID" / "config" / "val.json", {"limit": 3}
    members = [Fixed("on"), Fixed("off"), Fixed("undetermined"), Fixed("maybe")]
    alone = causalarc.evaluate(source, Fixed("off"), **options).summary
    summary = causalarc.evaluate(source, Ensemble(members, Scripted(choosing("Answer: off"))), **options).summary
    assert 0 < summary["correct"] == alone["correct"] < 12
    assert summary["ensemble"]["union"]["correct"] == 12
    assert summary["ensemble"]["reflection"]["chance"] == pytest.approx(1 / 3)


def test_a_reflector_is_told_that_a_program_was_found_on_turned_grids():
    pair = {"input": [[1]], "output": [[1]]}
    found = Attempt([[1, 2]], evidence={"program": "shift left", "fit": 1, "demos": 1})
    problem = next(Composer().cases([Task.model_validate({"id": "t", "train": [pair], "test": [pair]})])).problem
    reflector = Scripted("Choice: 1")
    Ensemble([AugArc(Fixed(found))], reflector, evidence=True).solve(problem, 1)
    told = re.findall(
        r"Candidate \d:\n(.*)\nIt comes from a program \((.*)\)", text_of(reflector.calls[0][-1]["content"])
    )
    assert dict(told) == {
        "[[1,2]]": "shift left",
        "[[2],[1]]": "on grids turned 90 degrees clockwise, shift left",
        "[[1],[2]]": "on grids turned 270 degrees clockwise, shift left",
    }
