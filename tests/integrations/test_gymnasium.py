import warnings

import pytest

import causalarc
from causalarc import InputError
from causalarc.training.streams import Stream
from tests.extras import needs
from tests.integrations.episodes import BUDGET, LINES, SCORES, answers, assert_same_words, circuits, evaluated, examples

pytestmark = needs("gymnasium")
NAME = "causalarc.integrations.gymnasium:causalarc/Lab-v0"


def make(**arguments):
    import gymnasium

    return gymnasium.make(NAME, **arguments)


@pytest.mark.parametrize(
    "given",
    [
        lambda: {"tasks": circuits()},
        pytest.param(dict, marks=pytest.mark.slow),
        pytest.param(lambda: {"tasks": Stream("ladder"), "up_to": "L2"}, marks=pytest.mark.slow),
    ],
)
def test_gymnasium_s_checker_has_nothing_to_say(given):
    from gymnasium.utils.env_checker import check_env

    with warnings.catch_warnings():
        warnings.simplefilter("error", UserWarning)
        check_env(make(**given()).unwrapped)


def test_the_words_and_scores_are_the_evaluator_s_and_nothing_else_is_shown():
    from gymnasium.error import ResetNeeded

    task, env = circuits()[1], make(tasks=circuits(), experiments=BUDGET)
    opening, info = env.reset(options={"task": 1})
    messages, rewards, ended, truncated, infos = zip(*map(env.step, [*LINES, *answers(task)]), strict=True)
    scores, requests = evaluated(task)
    assert_same_words([opening, *messages], requests)
    assert scores == SCORES
    assert (rewards, ended, any(truncated)) == ((0,) * 6 + (2 / 3,), (False,) * 6 + (True,), False)
    left = [{"experiments_left": count} for count in (3, 2, 2, 1, 0, 0, 0)]
    assert [info, *infos] == [*left, {"experiments_left": 0, "scores": scores}]
    with pytest.raises(ResetNeeded):  # else it would be paid twice
        env.step("again")


def test_the_example_in_the_manual_plays_to_the_end(capsys):
    exec(*examples("Gymnasium"), {})
    assert capsys.readouterr().out == "0.0 {'L1': False, 'L2': False, 'L3': False}\n"


def test_a_drawn_task_has_new_cases_each_time_and_a_seed_repeats_them():
    env = make(tasks=circuits()[0])
    seen = [env.reset(seed=seed) and [env.step("ACTION: observe")[0] for _ in range(2)] for seed in (1, None, 1)]
    assert seen[0] == seen[2] != seen[1]


@pytest.mark.slow
@pytest.mark.parametrize("mode", ["sync", "async"])
def test_several_run_at_once_on_any_text(mode):
    import gymnasium

    apart = {"shared_memory": False} if mode == "async" else {}
    envs = gymnasium.make_vec(NAME, 2, mode, apart, tasks=circuits())
    envs.reset(seed=0)
    messages = envs.step(("ACTION: observe", "ACTION: наблюдать"))[0]
    envs.close()
    assert messages[0].startswith("Case 1")
    assert "наблюдать" in messages[1]


def test_bad_arguments_are_refused_at_once():
    plain = causalarc.generate("standard", n=1)
    for arguments, cause in [
        ({"tasks": [*circuits(), *plain]}, f"{plain[0].id} has no lab"),
        ({"tasks": []}, "no tasks"),
        ({"tasks": ["tasks.jsonl"]}, "give tasks"),
        ({"tasks": circuits(), "setting": "ar"}, "has no lab"),
        ({"tasks": circuits(), "up_to": "L4"}, "L1, L2 or L3"),
    ]:
        with pytest.raises(InputError, match=cause):
            make(**arguments)
    env = make(tasks=circuits()).unwrapped
    for options, cause in [({"task": 2}, "from 0 to 1"), ({"task": -1}, "from 0 to 1"), ({"tsak": 0}, "task")]:
        with pytest.raises(InputError, match=cause):
            env.reset(options=options)
    env.reset()
    with pytest.raises(InputError, match="text"):
        env.step(3)
