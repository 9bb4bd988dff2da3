"""The lab itself, and `Episode`."""

import gc
import json
from types import BuiltinFunctionType, FunctionType, ModuleType

import pytest
from hypothesis import given
from hypothesis import strategies as st

import causalarc
from causalarc import ActionError, Episode
from causalarc.lab.environment import Lab
from causalarc.lab.opening import lab_of
from causalarc.scms.certified import CertifiedSCM
from causalarc.scms.engine import Outcome
from causalarc.scms.keyed import Pick


def right_answers(task):
    return [json.dumps(pair.output) for pair in (*task.test, *task.questions)]


@pytest.mark.parametrize("equations", ["hidden", "shown"])
@pytest.mark.parametrize("level", [1, 4, pytest.param(9, marks=pytest.mark.slow)])
def test_the_circuits_quick_replay_is_the_engines(level, equations):
    world, pick = causalarc.world("circuit", seed=level, level=level, equations=equations), Pick(0)
    units, controls = world.run(world.sample_units(12)), world.inference().controls
    quick, engine = world.replay(units), CertifiedSCM.replay(world, units)
    for row in range(12):
        do = {name: pick.one(list(own)) for name, own in controls.items() if pick.fraction() < row / 11}
        assert quick(row, controls.intervention(do)) == engine(row, controls.intervention(do))


def test_a_replay_keeps_the_hidden_values_and_no_earlier_setting(task):
    lab = lab_of(task, 20)
    for _ in range(4):
        alone = lab.observe()
        changed = lab.counterfactual(alone, {"a0": (alone.input[0][0] + 1) % 3, "y0": (alone.output[0][0] + 1) % 3})
        assert changed.input[0][0] != alone.input[0][0]
        assert changed.output[0][0] != alone.output[0][0]
        again = lab.counterfactual(alone, {"b0": alone.input[1][0]})
        assert (again.case, again.input, again.output) == (alone.case, alone.input, alone.output)


def test_the_same_actions_give_the_same_cases_and_a_replicate_gives_others(task):
    def watched(replicate):
        lab = lab_of(task, 4, replicate=replicate)
        return [lab.observe() for _ in range(4)]

    assert watched(0) == watched(0) != watched(1)


@pytest.mark.parametrize(
    ("text", "rung", "do"),
    [
        ("ACTION: observe", "L1", {}),
        ("I could write ACTION: stop, but\r\n**Action:** `Intervene` A0 = 1, y1=2.", "L2", {"a0": 1, "y1": 2}),
        ('action: intervene({"do": {"a0": "2"}})', "L2", {"a0": 2}),
        ("<think>ACTION: stop</think>```\ncounterfactual case 1 b1=0\n```", "L3", {"b1": 0}),
    ],
)
def test_an_action_is_read_as_models_write_it(task, text, rung, do):
    lab = lab_of(task)
    lab.observe()
    lab.say(text)
    assert (len(lab.experiments), lab.experiments[-1].rung, lab.experiments[-1].do) == (2, rung, do)


@pytest.mark.parametrize(
    ("name", "arguments", "words"),
    [
        ("peek", {}, "Choose observe, intervene or stop"),
        ("counterfactual", {"case": 1, "do": {}}, "does not allow counterfactual"),
        ("intervene", "{", "not valid JSON"),
        ("intervene", {"a0": 1}, 'must look like {"do":{"a0":0}}'),
        ("intervene", {"do": {"a0": 7}}, "a0 takes 0, 1 or 2, not 7"),
        ("intervene", {"do": {"a0": True}}, "a0 takes 0, 1 or 2"),
        ("intervene", {"do": {"h0": 1}}, "unknown control 'h0'"),
        ("intervene", {"do": {"y0_rule": 1}}, "unknown control"),
        ("intervene", {"do": {}}, "use observe"),
    ],
)
def test_a_bad_action_is_explained_and_costs_a_turn_but_no_experiment(task, name, arguments, words):
    lab = lab_of(task, 3, "L2")
    for _ in range(4):
        assert words in lab.call(name, arguments)
    assert lab.left == 3
    assert lab.call(name, arguments).endswith("The lab is closed.")
    with pytest.raises(ActionError, match="closed"):
        lab.observe()


_JSON = st.recursive(
    st.none() | st.integers() | st.floats() | st.text(max_size=4),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["do", "case", "a0", "answer"]), inner),
    max_leaves=4,
)
_NAMES = st.sampled_from(["observe", "intervene", "counterfactual", "answer", ""])


@pytest.mark.slow
@given(st.lists(st.tuples(_NAMES, _JSON) | st.text().map("ACTION: counterfactual {}".format), min_size=1, max_size=5))
def test_no_nonsense_raises_and_an_episode_always_ends(task, turns):
    episode = Episode(task, 3)
    for turn in (turns * episode.most_turns)[: episode.most_turns]:
        assert episode.say(turn) if isinstance(turn, str) else episode.call(*turn)
    assert (episode.done, episode.reward) == (True, 0)


@pytest.mark.parametrize("actions", ["text", "tools"])
def test_an_episode_asks_only_once_the_lab_has_closed_and_scores_each_rung(task, actions):
    episode = Episode(task, 2, actions=actions)
    assert "Question" not in episode.opening + episode.call("observe")
    assert "Question" in episode.call("observe")
    assert "closed" in episode.call("observe")  # which uses up no question
    first, _, third = right_answers(task)
    for answer in (first, "[[9]]", third):
        episode.say(answer) if actions == "text" else episode.call("answer", {"answer": json.loads(answer)})
    assert (episode.done, episode.scores) == (True, {"L1": True, "L2": False, "L3": True})


def reachable(root):
    found, waiting = {}, [root]
    while waiting:
        each = waiting.pop()
        if id(each) not in found and not isinstance(each, type | ModuleType | BuiltinFunctionType):
            found[id(each)] = each
            waiting += each.__closure__ or () if isinstance(each, FunctionType) else gc.get_referents(each)
    return list(found.values())


def test_nothing_that_a_solver_can_reach_holds_the_rule_a_unit_or_a_question(task):
    held = []

    def looks_around(problem):
        if problem.lab:
            seen = problem.lab.observe()
            with pytest.raises(ActionError) as refusal:
                problem.lab.intervene({"h0": 1})
            held.extend(reachable([problem, seen, refusal.value.args, refusal.value.__context__]))

    causalarc.evaluate(task, looks_around, settings=["lab"])
    assert any(isinstance(each, str) and "These are the controls" in each for each in held)
    assert not [each for each in held if isinstance(each, Lab | causalarc.SCM | causalarc.Task | Outcome)]
    secrets = [*causalarc.world(task).rule.values(), *(pair.input for pair in task.questions)]
    assert not [each for each in held if type(each) in (str, list) and any(each == secret for secret in secrets)]
