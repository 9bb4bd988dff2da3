"""The settings open, graph, nested and chance, against a reader of their text and against pyAgrum."""

import json
import re
import shutil
from collections import Counter
from fractions import Fraction
from functools import cache
from itertools import chain
from pathlib import Path

import pytest

import causalarc
from causalarc.evaluators.answer_keys import AnswerKey
from causalarc.problems.reading.fractions import find_fraction
from causalarc.prompts.cases import Composer
from causalarc.questions.graph import GraphForm
from causalarc.training.rewards import Reward
from tests.extras import needs
from tests.manual import ROOT, blocks, follow, page_of
from tests.questions.text_reader import Prompt, question_in

KINDS = ("open", "graph", "nested", "chance")
SPRINKLER = ROOT / "examples" / "sprinkler.py"


def slow(*values):
    return pytest.param(*values, marks=pytest.mark.slow)


@cache
def circuit(level, equations="hidden", n=4):
    return list(causalarc.generate("circuit", n=n, options={"level": level, "equations": equations}))


def cases(kind, tasks, **choices):
    return list(Composer([kind], **choices).cases(tasks))


def text_of(case):
    return case.problem.messages[-1]["content"]


def flat(grid):
    return list(chain.from_iterable(grid))


def scored(case, reply):
    return AnswerKey.of(case).judge(reply, None, None)


def paid(case, reply, partial_credit=0):
    return Reward(partial_credit=partial_credit).score(reply, {"answer_key": AnswerKey.of(case).model_dump_json()})


LEVELS = [
    (1, "hidden"),
    slow(3, "hidden"),
    (2, "shown"),
    slow(2, "hidden"),
    slow(5, "hidden"),
    slow(1, "shown"),
    slow(3, "shown"),
]


@pytest.mark.parametrize(("level", "equations"), [*LEVELS, slow(6, "hidden")])
def test_open_marks_what_a_reader_cannot_settle(level, equations):
    drawn = cases("open", circuit(level, equations))
    assert [Prompt(text_of(case)).open() for case in drawn] == [flat(case.question.expected) for case in drawn]
    assert any(5 in flat(case.question.expected) for case in drawn)
    assert not any("enough to settle" in text_of(case) for case in drawn)


@pytest.mark.parametrize(("level", "equations"), LEVELS)
def test_nested_is_what_a_reader_finds(level, equations):
    drawn = cases("nested", circuit(level, equations)[:2])
    assert [case.tags["effect"] for case in drawn] == ["direct", "indirect"] * 2
    for case in drawn:
        assert Prompt(text_of(case)).nested() == flat(case.question.expected) != flat(case.problem.query.factual.output)


@pytest.mark.parametrize(("level", "equations"), [*LEVELS[:4], slow(1, "shown"), slow(3, "shown")])
def test_chance_is_what_a_reader_finds(level, equations):
    drawn = cases("chance", circuit(level, equations)[:1])
    assert [case.problem.rung for case in drawn] == ["L1", "L2", "L3"]
    found = [Prompt(text_of(case)).chance() for case in drawn]
    assert [f"Answer: {chance}" for chance in found] == [case.question.answer for case in drawn]
    assert len(set(found)) == 3


@pytest.mark.parametrize(("level", "pairs"), [(1, None), (3, None), (3, 5), slow(5, 8), slow(6, 10)])
def test_graph_scores_the_edges_that_a_reader_can_settle(level, pairs):
    drawn = cases("graph", circuit(level)[:2], pairs=pairs)
    for case in drawn:
        causes, unsettled = (case.question.expected[key] for key in ("causes", "unsettled"))
        assert Prompt(text_of(case)).graph() == {y: ({*causes[y]}, {*causes[y], *unsettled[y]}) for y in causes}
        generous = case.problem.form.write({y: causes[y] + unsettled[y] for y in causes})
        assert scored(case, generous).verdict == scored(case, case.question.answer).verdict == "correct"
    assert {case.tags["open_edges"] for case in drawn} == {"some" if pairs else "none"}


@pytest.mark.slow
def test_the_graph_of_composed_is_in_the_text_of_its_rule():
    for case in cases("graph", causalarc.generate("composed", n=3)):
        world = causalarc.world(case.task)
        short = {label: name for name, label in case.problem.given["legend"].items()}
        name_of = {name: short.get(variable.label) for name, variable in world.structure.variables.items()}
        read = {
            name_of[part.removesuffix("_rule")]: sorted(map(name_of.get, re.findall(r"(?:in|out)put_\w+", formula)))
            for part, formula in world.rule.items()
            if part.startswith("output")
        }
        assert case.question.expected["causes"] == read


def by_pyagrum(text):
    """A twin network of the printed tables. A name with a prime is the part under the intervention."""
    import pyagrum

    event, given, do, factual = question_in(text)
    net, parts = pyagrum.BayesNet(), re.findall(r"^- (.+?):((?: .+|(?:\n    .+)+))", text, re.MULTILINE)
    roots = {name for name, words in parts if "\n" not in words}
    for name, words in parts:
        rows = [
            (v, dict(re.findall(r"(?:if|and) (.+?) is (on|off)", rest)))
            for v, rest in re.findall(r"\n +(\w+)(.*)", words)
        ]
        for prime in ["", "'"][: 1 if name in roots else 2]:
            net.add(pyagrum.LabelizedVariable(own := name + prime, "", ["off", "on"]))
            if name in roots:
                chances = {
                    v: float(Fraction(p or 1)) for v, p in re.findall(r"(on|off)(?: with chance ([\d/]+))?", words)
                }
                net.cpt(own).fillWith([chances.get(v, 0) for v in ("off", "on")])
                continue
            table = [(do[name], {})] if prime and name in do else rows
            parents = {parent: parent + prime * (parent not in roots) for parent in table[0][1]}
            for parent in parents.values():
                net.addArc(parent, own)
            net.cpt(own).fillWith(0.5)
            for v, row in table:
                net.cpt(own)[{parents[parent]: state for parent, state in row.items()}] = [v == "off", v == "on"]

    def evidence(statement, prime=""):
        setting, true = statement
        return {name + prime: v if true else {"on": "off", "off": "on"}[v] for name, v in setting.items()}

    engine = pyagrum.LazyPropagation(net)
    engine.setEvidence({name: v for each in (*given, *factual) for name, v in evidence(each).items()})
    [(name, v)] = evidence(event, "'").items()
    return engine.posterior(name)[{name: v}]


@needs("pyagrum")
@pytest.mark.slow
def test_the_sprinkler_s_chances_are_those_of_pyagrum():
    drawn = cases("chance", causalarc.generate(worlds=[SPRINKLER], n=6, options={"noisy": True}))
    assert {case.problem.rung for case in drawn} == {"L1", "L2", "L3"}
    for case in drawn:
        assert float(find_fraction(case.question.answer)) == pytest.approx(by_pyagrum(text_of(case)))


@pytest.mark.slow
def test_a_noisy_task_is_asked_nothing_but_chance(cli):
    assert cli("generate", "--world", SPRINKLER, "--set", "noisy=true", "-n", 1, "-o", "noisy.jsonl").status == 0
    assert cli("validate", "noisy.jsonl", "--world-file", SPRINKLER).status == 0
    cli("evaluate", "noisy.jsonl", "--solver", "guess", "-o", "run").refused("use --setting chance")
    cli("audit", "--world", SPRINKLER, "--set", "noisy=true").refused("noisy=true makes none")
    assert "noisy" not in circuit(1)[0].origin.options


@pytest.mark.parametrize(
    ("suite", "options", "asked"),
    [
        ("circuit", {"level": 4}, KINDS),
        slow("circuit", {"level": 9}, KINDS),
        slow("circuit", {"level": 6, "equations": "shown"}, ("open", "nested", "chance")),
        slow("composed", {}, KINDS),
        slow("ladder", {}, ("open", "chance")),
    ],
)
def test_ideal_and_oracle_are_always_right(suite, options, asked):
    tasks = list(causalarc.generate(suite, n=1 if suite == "circuit" else 4, options=options))
    for solver in ("ideal", "oracle"):
        summary = causalarc.evaluate(tasks, solver, settings=asked, progress=False).summary
        assert (summary["accuracy"], summary["uncertified"], set(summary["by_setting"])) == (1, 0, set(asked))


@pytest.mark.parametrize(
    ("kind", "equations", "demos"), [("graph", "shown", "all"), ("nested", "hidden", "l1"), ("chance", "hidden", "l1")]
)
def test_a_question_with_no_settled_answer_is_refused(kind, equations, demos):
    with pytest.raises(causalarc.InputError, match=f"no task has a question for the setting {kind}: it needs"):
        cases(kind, circuit(1, equations)[:1], demos=[demos])


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["open", "graph"])  # these have the fewest answers; a benchmark measures them all
def test_no_answer_is_common(kind):
    answers = Counter(case.question.answer for case in cases(kind, circuit(1, n=120)))
    assert max(answers.values()) <= answers.total() / 4


def test_a_solver_of_plain_outputs_is_not_scored_on_another_question():
    with pytest.raises(causalarc.InputError, match="limited-9 has no answer in the setting nested"):
        causalarc.evaluate(circuit(3)[:1], "limited-9", settings=["nested"], progress=False)


def test_false_certainty_and_false_doubt_are_counted_apart():
    case = next(case for case in cases("open", circuit(3)) if case.tags["open_cells"] == "some")
    [right] = case.question.expected
    sure, timid = ([[cell % 5 for cell in right]], [[5] * len(right)])
    assert scored(case, json.dumps(sure)).findings == {"false_certainty": 1, "false_doubt": 0, "wrong_color": 0}
    assert scored(case, json.dumps(timid)).findings == {"false_certainty": 0, "false_doubt": 1, "wrong_color": 0}
    assert scored(case, "[[5]]").verdict == "wrong"
    assert (paid(case, case.question.answer), paid(case, json.dumps(timid), 1)) == (1, 0)


def test_a_graph_gets_its_f1_and_a_scattergun_no_reward():
    [case] = cases("graph", circuit(3)[:1])
    causes, write = case.question.expected["causes"], case.problem.form.write
    judged = scored(case, write(causes | {"y0": [causes["y0"][0], "y3", "y2"]}))  # 7 of 8 edges, and 2 false ones
    assert judged.findings == pytest.approx({"exact": 0, "f1": 14 / 17, "precision": 7 / 9, "recall": 7 / 8})
    assert scored(case, write(causes | {"y3": [*causes["y3"], "h2"]})).verdict == "correct"
    everything = write(dict.fromkeys(causes, case.problem.given["variables"]))
    assert [paid(case, reply, 1) for reply in (write(causes), everything, f"{everything}\nor\n{write(causes)}")] == [
        1,
        0,
        0,
    ]


def test_a_reply_that_was_cut_off_or_failed_is_in_no_detail(cli):
    drawn = cases("graph", tasks := circuit(3))
    replies = [{"reply": drawn[0].question.answer}, {"reply": "No idea."}]
    replies += [{"reply": "So", "finish_reason": "length"}, {"reply": None, "error": "overloaded"}]
    rows = (json.dumps({"id": case.id, **reply}) for case, reply in zip(drawn, replies, strict=True))
    Path("replies.jsonl").write_text("\n".join(rows))
    f1 = causalarc.score(tasks, "replies.jsonl", settings=["graph"], progress=False).summary["details"]["graph"]["f1"]
    assert (f1["n"], f1["mean"]) == (2, 0.5)


@pytest.mark.slow
def test_the_horizon_of_nested_asks_for_both_effects():
    run = causalarc.horizon("oracle", problems=8, options={"level": [1, 2]}, settings=["nested"], progress=False)
    assert set(run.summary["by_effect"]) == {"direct", "indirect"}


def test_a_wrong_fraction_names_the_rung_that_it_belongs_to(cli):
    drawn = cases("chance", circuit(3)[:1])
    seen = drawn[0].question.answer
    assert cli("generate", "--suite", "circuit", "--set", "level=3", "-n", 1, "-o", "t.jsonl").status == 0
    Path("replies.jsonl").write_text("".join(json.dumps({"id": case.id, "reply": seen}) + "\n" for case in drawn))
    done = cli("score", "t.jsonl", "--setting", "chance", "--replies", "replies.jsonl", "-o", "run")
    details = causalarc.Run("run").summary["details"]
    assert {name: own["mean"] for name, own in details["chance L3"].items()} == {"as_L1": 1, "as_L2": 0, "as_none": 0}
    assert "chance L1" not in details
    assert "Details of chance L2" in done.out
    assert (paid(drawn[0], seen), paid(drawn[0], f"Answer: 1/97\n{seen}")) == (1, 0)


@pytest.mark.parametrize(
    "reply",
    [
        "Answer: 7/20", "**Answer:** 14/40.", r"so $\boxed{\dfrac{7}{20}}$", "Answer: 0.35", "The answer is 35%.",
        "Answer: 1/2 * 7/10 = 7/20", "Answer: 7/20 (about 0.4)", "Answer: 7/20 ≈ 0.4", "Answer:\n\\[\\frac{7}{20}\\]",
        "Answer: 7/20\n\nOn seeing it, it would be 7/10.", "Answer: 1/2\nWait, I forgot h0. It is 7/20.",
        "P(y0 = 1) = 7 / 20", "Answer: 7/20, not 7/10", "Answer: 7/20 or 0.35", "Answer: P(y1 = 2 | a0 = 1) = 7/20",
        '{"answer": "7/20"}', "Answer: 1,400/4,000", "Answer: 7/20 that y0 is 1",
        r"**Answer:** \(\frac{7}{20}\)", r"Answer: \( \boxed{\cfrac{7}{20}} \).", r"Answer: {7 \over 20}",
        "Answer: 7 out of 20", "Answer: ⁷/₂₀", "Answer: __7/20__", "Answer: 7/20 is the chance that the count is 2",
        "Answer: The probability that y0 is 2, given that a0 is 1, is 7/20.", "Answer: 7/20 - the chance that y0 is 1",
        r"Answer: the chance that \(y_0\) would not have been 2 is \(\frac{7}{20}\)", "Answer: 7/20, since 1/2 go",
        r"Answer: \frac{\frac{7}{40}}{\frac{1}{2}} = \frac{7}{20}", "Answer:\n- 7/20",
        "Answer: 7/20\nThis is so because y0 is actually 1 in 7 of 20 cases.",
    ],
)  # fmt: skip
def test_a_fraction_is_read_however_it_is_written(reply):
    assert find_fraction(reply) == Fraction(7, 20)


@pytest.mark.parametrize(
    "reply",
    [
        "", "It depends on h0.", "Answer: 1/0", "Answer: 1/2 or 1/3", "Answer: " + "9" * 9999, "Answer: 1 - 5/8",
        r"Answer: \frac{1}{2}\cdot\frac{3}{4}", "Answer: (1/4)/(2/3)", r"Answer: \frac{\frac{1}{4}}{\frac{2}{3}}",
        "Answer: 1/4 + 1/8", r"Answer: \frac{3}{2^3}", r"Answer: \frac{1+2}{8}",
    ],
)  # fmt: skip
def test_what_is_no_one_number_is_unreadable(reply):
    assert find_fraction(reply) is None


@pytest.mark.parametrize(
    "reply",
    [
        "y0: a0, b1\ny1: none", "- **y0**: b1 and a0.\n- **Y1**: None", '{"y0": [\n "a0",\n "b1"\n], "y1": []}',
        "y0: c0\ny1: c1\nNo, rather\n```\ny0: a0 b1\ny1: none\n```", "$y_0$: $a_{0}$, $b_1$\ny₁: ∅",
        "y0: a0, b1; y1: none", "y0: a0, hidden value, b1\ny1: only hidden values", "y0: a0, and also b1\ny1: none",
        "y0: a hidden value (unseen), a0 and b1\ny1: noise", "y0:\n- a0\n- hidden value\n- b1\ny1: none",
        "y0: a0, b1 and a hidden value\ny1: none", "y0: a0, b1, hidden value h0 aside\ny1: none",
        "y0 <- a0, b1 (a sum)\ny1 <- none", "y0: a0, b1, y1: none", "| y0 | a0, b1 |\n| y1 | none |",
        "y0: a0, b1\ny1: none\n\nThat is since y0 = a0 + b1 and y1 = h1.",
        r"\(y_0\): \(a_0\),~\(b_1\)" + "\n" + r"\(y_1\): \(\emptyset\)", "y0: <a0, b1>\ny1: <none>",
        "y0: a0 (directly), b1 (a sum)\ny1: (none)", "y0: a0; b1\ny1: none; a0 has no effect", "y0: a0,\nb1\ny1: none",
        "y0:\n- a0\n- b1 (weakly)\ny1:\n- none\n- a0 has no effect", "*y0*: *a0*, *b1*\n*y1*: *none*",
        "y0: a0\ny1: a1\nCorrected:\ny0: a0, b1 only\ny1: none", "y0: a0, b1 - a sum\ny1: none — it is constant",
    ],
)  # fmt: skip
def test_a_graph_is_read_however_it_is_written(reply):
    assert GraphForm(["y0", "y1"]).read(reply) == {"y0": ["a0", "b1"], "y1": []}


def test_a_graph_must_give_every_effect():
    assert GraphForm(["y0", "y1"]).read("y0: a0\ny1: <causes>") is None


@pytest.mark.slow
def test_the_manual_s_examples_are_real(cli):
    shutil.copytree(ROOT / "examples", "examples")
    follow(cli, page := page_of("questions"))
    rows = [json.loads(line) for path in Path().glob("*prompts.jsonl") for line in path.read_text().splitlines()]
    said = [f"{row['messages'][-1]['content']}\n\n{row['answer']}\n" for row in rows]
    shown = [text for language, text in blocks(page) if language == "text"]
    assert len(shown) >= len(KINDS)
    assert all(any(whole.endswith(text) for whole in said) for text in shown)
