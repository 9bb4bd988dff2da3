"""The rewards here are made up, so as to steer the windows. No model is scored."""

from collections import defaultdict
from itertools import islice
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from causalarc import InputError
from causalarc.training.curriculum import Curriculum
from causalarc.training.rewards import Reward
from causalarc.training.streams import Stream
from tests.extras import needs
from tests.training.tiny import tiny, tiny_weights  # noqa: F401


def climbing(**arguments):
    return Stream("circuit", levels=Curriculum([1, 2, 3, 4], window=2, questions=2), **arguments)


def play(stream, n):
    """As one who solves L1 at every level, L2 at level 1, and nothing at L3."""
    rows = []
    for row in islice(stream, n):
        stream.curriculum.observe([row], [row["rung"] == "L1" or (row["rung"], row["level"]) == ("L2", 1)])
        rows.append(row)
    return rows


@pytest.mark.slow
def test_each_rung_climbs_as_far_as_it_earns_and_a_saved_stream_goes_on_alike(tmp_path):
    whole, first, second = climbing(), climbing(), climbing()
    rows = play(whole, 45)
    asked = {rung: {row["level"] for row in rows if row["rung"] == rung} for rung in ("L1", "L2", "L3")}
    assert asked == {"L1": {1, 2, 3, 4}, "L2": {1, 2, 3}, "L3": {1, 2}}
    assert [whole.curriculum.window_of(setting) for setting in ("ar", "ir", "cr")] == [[3, 4], [2, 3], [1, 2]]
    assert whole.rows([0, 7, 20]) == [rows[0], rows[7], rows[20]]
    assert all(Reward().score(row["answer"], row) == 1 for row in rows)

    before = play(first, 11)
    first.curriculum.save(tmp_path / "state.json")
    second.curriculum.load(tmp_path / "state.json")
    assert before + play(second, 34) == rows


def test_many_replies_to_one_question_count_once():
    curriculum, row = Curriculum([1, 2], window=1, threshold=0.75, questions=2), {"setting": "ar", "level": 1}
    curriculum.observe([row | {"id": "a"}] * 8, [1] * 8)
    curriculum.observe([row | {"id": "b"}] * 4, [1, 0, 0, 0])
    assert curriculum.window_of("ar") == [1]
    curriculum.observe([row | {"id": "c"}, row | {"id": "d"}, row | {"id": "d"}], [1, 1, 0])
    assert curriculum.window_of("ar") == [2]


@settings(max_examples=30)
@given(st.lists(st.tuples(st.sampled_from(["ar", "cr"]), st.booleans())), st.integers(1, 4))
def test_a_row_keeps_its_window_and_windows_only_rise(events, window):
    curriculum, windows = Curriculum([2, 3, 5], window=window, questions=1), []
    for number, (setting, right) in enumerate(events):
        windows.append(curriculum.hand_out(setting, number))
        curriculum.observe([{"setting": setting, "level": windows[-1][0], "id": number}], [right])
        earned = events[: number + 1].count((setting, True))
        assert curriculum.window_of(setting) == [2, 3, 5][min(earned, max(0, 3 - window)) :][:window]
    assert [curriculum.hand_out(setting, number) for number, (setting, _) in enumerate(events)] == windows


def test_held_out_tasks_come_from_every_level():
    assert {task.world.options["level"] for task in climbing(split="test").tasks(16)} == {1, 2, 3, 4}


def test_rewards_are_logged_by_rung_and_level():
    rows, logged = Stream("circuit", options={"level": [1, 2]}, settings=["ar", "cr"]).rows(12), defaultdict(list)
    replies = [row["answer"] * ((row["rung"], row["level"]) != ("L3", 2)) for row in rows]
    columns = {name: [row[name] for row in rows] for name in rows[0]}
    Reward()(replies, **columns, log_metric=lambda name, value: logged[name.split("causalarc/")[1]].append(value))
    assert {name: set(values) for name, values in logged.items()} == {
        "L1": {1}, "L1/level_1": {1}, "L1/level_2": {1}, "L3": {0, 1}, "L3/level_1": {1}, "L3/level_2": {0},
    }  # fmt: skip


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: Stream("circuit", levels=[1, 99]), "level"),
        (lambda: Stream("circuit", levels=3), "such as range"),
        (lambda: Stream("circuit", levels=[]), "such as range"),
        (lambda: Stream(worlds="drift", levels=[1]), "level"),
        (lambda: Stream("circuit", levels=[1], options={"level": 2}), "to climb them"),
        (lambda: Curriculum([1], threshold=float("nan")), "threshold"),
        (lambda: Curriculum([1]).restore(Curriculum([1, 2]).state()), r"of the levels \[1, 2\]"),
        (lambda: Curriculum([1]).restore({"levels": [1]}), "not a curriculum's state"),
    ],
)
def test_bad_arguments_are_named(call, cause):
    with pytest.raises(InputError, match=cause):
        call()


def climb_in_trl(weights, folder, resume=None, **options):
    """Returns the trainer, and the level and id of each question that it trained on."""
    from trl import GRPOConfig, GRPOTrainer

    from causalarc.training.callback import CurriculumCallback

    class Generous(Reward):
        def _earned(self, completion, key, truncated):
            return 1.0

    class Noting(CurriculumCallback):
        def __call__(self, completions, **columns):
            asked.append((columns["level"][0], columns["id"][0]))
            return super().__call__(completions, **columns)

    (templates := Path(folder, "templates")).mkdir(parents=True, exist_ok=True)
    (templates / "ar.txt").write_text("{{ query.input | grid }}")
    curriculum, asked = Curriculum([1, 2, 3], window=1, questions=2), []
    stream = Stream("circuit", levels=curriculum, settings=["ar"], templates=templates)
    callback = Noting(stream, Generous())
    usual = {"max_steps": 8, "save_steps": 4, "logging_steps": 1, "max_completion_length": 1, "shuffle_dataset": False}
    small = {"num_generations": 2, "per_device_train_batch_size": 2, "use_cpu": True, "bf16": False}
    config = GRPOConfig(str(folder), report_to="none", **usual | small | options)
    trainer = GRPOTrainer(str(weights), callback, config, train_dataset=stream.dataset(), callbacks=[callback])
    trainer.train(resume)
    return trainer, asked


@pytest.mark.slow
@needs("torch", "transformers", "trl")
def test_trl_climbs_logs_and_resumes(tiny, tmp_path):  # noqa: F811
    trainer, asked = climb_in_trl(tiny, tmp_path / "whole")
    # The trainer's loader is one batch ahead.
    assert [level for level, _ in asked] == [1, 1, 1, 2, 2, 2, 3, 3]
    assert trainer.state.log_history[3]["rewards/causalarc/L1/level_2"] == 1
    assert trainer.state.log_history[7]["curriculum/ar/lowest_level"] == 3
    saved = tmp_path / "whole" / "checkpoint-4"
    assert "causalarc-curriculum/1" in (saved / "trainer_state.json").read_text()
    assert climb_in_trl(tiny, tmp_path / "again", str(saved))[1] == asked[4:]
    assert climb_in_trl(tiny, tmp_path / "quick", str(saved), ignore_data_skip=True)[1][0] == asked[5]
    with pytest.raises(InputError, match="shuffle_dataset=False"):
        climb_in_trl(tiny, tmp_path / "shuffled", shuffle_dataset=True)
