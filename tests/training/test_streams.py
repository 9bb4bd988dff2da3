import json
import os
import pickle
import re
import subprocess
import sys
from itertools import islice
from pathlib import Path

import numpy as np
import pytest

import causalarc
from causalarc import InputError
from causalarc.prompts.cases import Composer
from causalarc.training import streams
from causalarc.training.rewards import reward
from causalarc.training.streams import Stream
from tests.extras import needs
from tests.manual import page_of

ROOT = Path(__file__).parents[2]
TINY = {
    "worlds": "count-corners",
    "difficulty": 0,
    "options": {"size": 3, "demos": 2, "counterfactuals": 0, "interventional": 0},
}


def test_a_row_is_the_same_however_it_is_reached(monkeypatch):
    monkeypatch.setattr(streams, "_BATCH", 8)
    stream = Stream(**TINY)
    rows = stream.rows(20)
    assert list(islice(pickle.loads(pickle.dumps(stream)), 20)) == rows
    assert stream.rows([17, 3]) == [rows[17], rows[3]]
    assert len({row["task_id"] for row in rows + Stream(**TINY, seed=1).rows(20)}) == 40
    assert {row["rung"] for row in rows} == {"L1", "L2", "L3"}
    assert reward([row["answer"] for row in rows], [row["answer_key"] for row in rows]) == [1] * 20


def test_numpy_numbers_serve_as_plain_ones():
    mixed = [Stream(**TINY | {"difficulty": dial}) for dial in (np.linspace(0, 1, 2), [0, 1])]
    assert mixed[0].rows(np.int64(2)) == mixed[1].rows(2)


def test_a_prompt_is_the_one_that_evaluation_asks():
    stream = Stream(worlds="drift", settings=["ar"], demos=["l1+l3"])
    asked = {case.id: case.row() for case in Composer(["ar"], ["l1+l3"]).cases(stream.tasks(4))}
    shared = [row for row in stream.rows(4) if row["id"] in asked]
    assert shared
    for row in shared:
        assert (row["prompt"], row["answer"]) == (asked[row["id"]]["messages"], asked[row["id"]]["answer"])
    [plain] = Stream(worlds="drift", settings=["ar"], demos=["l1+l3"], chat=False).rows(1)
    assert plain["prompt"] == stream.rows(1)[0]["prompt"][0]["content"]


def test_no_answer_is_in_its_prompt():
    """In this world, with 20 demos, it often would be."""
    stream = Stream(worlds="count-corners", options={"size": 3, "demos": 20}, settings=["ar"], demos=["l1"], chat=False)
    assert any(task.test[0].output in [demo.output for demo in task.train] for task in stream.tasks(15))
    assert not any(row["answer"] in re.sub(r"\s", "", row["prompt"]) for row in stream.rows(15))


def test_no_row_pays_for_repeating_the_input_s_edit_on_the_factual_output():
    """In the paper's suite, most counterfactual questions would."""
    stream = Stream("paper", settings=["cr"], options={"size": 10})
    solved = {row["id"] for row in causalarc.evaluate(stream.tasks(6), "carry-over").table() if row["correct"]}
    assert solved
    assert not solved & {row["id"] for row in stream.rows(6)}


@pytest.mark.slow
def test_the_splits_share_no_question_even_where_different_seeds_do():
    def questions(split, seed):
        return {str(task.test[0].input) for task in Stream(**TINY, split=split, seed=seed).tasks(150)}

    train, test = questions("train", 0), questions("test", 0)
    assert train & questions("train", 1)
    assert not train & test
    assert not train & questions("test", 1)


def test_a_task_s_split_follows_from_its_question_alone():
    for split in ("train", "test"):
        for task in Stream(**TINY, split=split).tasks(5):
            renamed = causalarc.Task(id="other", train=task.train[:1], test=task.test)
            assert streams.split_of(renamed) == split


def test_training_never_draws_what_generate_does():
    seeds = {task.origin.seed for seed in (0, 1) for task in Stream(**TINY, seed=seed).tasks(1)}
    assert len(seeds) == 2
    assert min(seeds) >= 2**62


@pytest.mark.slow
def test_composed_keeps_its_rules_apart_too():
    sides = {name: Stream("composed", split=name, options={"size": 6}).tasks(2) for name in ("train", "test")}
    for name, tasks in sides.items():
        for task in tasks:
            options = task.world.options
            assert causalarc.world("composed", **options | {"split": name}).space.admits(rule_of(task))
            other = "test" if name == "train" else "train"
            assert not causalarc.world("composed", **options | {"split": other}).space.admits(rule_of(task))


def rule_of(task):
    return {name.removesuffix("_rule"): value for name, value in task.world.rule.items()}


def test_the_dial_reaches_the_world():
    assert {row["difficulty"] for row in Stream(worlds="two-panel-gate", difficulty=[0, 1]).rows(12)} == {0.0, 1.0}


def test_worlds_without_the_setting_are_passed_over():
    rows = Stream(worlds=["drift", "two-panel-gate"], settings=["lr"]).rows(3)
    assert {(row["world"], row["rung"]) for row in rows} == {("two-panel-gate", "")}


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"suite": "ladder-v1"}, "frozen benchmark"),
        ({"suite": "ladder", "split": "tset"}, "did you mean 'test'"),
        ({"suite": "composed", "options": {"split": "test"}}, "as an argument"),
        ({"worlds": "drift", "difficulty": 2}, "from 0 to 1"),
        ({"worlds": "drift", "difficulty": 0, "options": {"difficulty": 1}}, "difficulty once"),
        ({"worlds": "drift", "settings": ["ps"]}, "no world has a question for the setting ps"),
        ({"worlds": "drift", "seed": -1}, "seed"),
        ({}, "either a suite"),
    ],
)
def test_an_impossible_stream_is_refused(arguments, words):
    with pytest.raises(InputError, match=words):
        Stream(**arguments).rows(1)


def test_a_stream_with_nothing_to_give_ends_with_a_message(monkeypatch):
    monkeypatch.setattr(streams, "_MOST_MISSES", 5)
    monkeypatch.setattr(streams, "split_of", lambda task: "train")
    with pytest.raises(InputError, match="none is in the split test"):
        Stream(**TINY, split="test").rows(2)


@pytest.mark.slow
def test_neither_rewards_nor_streams_load_torch():
    code = "import sys, causalarc.training.rewards, causalarc.training.streams; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


@pytest.mark.slow
@needs("datasets")
@pytest.mark.parametrize("chat", [True, False])
def test_every_setting_fits_one_arrow_schema(chat, tmp_path, monkeypatch):
    import pyarrow as pa

    monkeypatch.setattr("datasets.config.HF_DATASETS_CACHE", tmp_path)
    monkeypatch.setattr(streams, "_BATCH", 16)
    stream = Stream(worlds="two-panel-gate", options={"size": 4}, settings=["ar", "cr", "ps", "lr"], chat=chat)
    rows = stream.rows(20)
    assert {row["setting"] for row in rows} == {"ar", "cr", "ps", "lr"}
    assert len({str(pa.Table.from_pylist([row]).schema) for row in rows}) == 1
    assert stream.dataset(20).to_list() == rows
    assert list(stream.dataset().take(20)) == rows


@pytest.mark.real_model
@needs("trl", "peft")
def test_the_example_trains(tmp_path):
    from safetensors.numpy import load_file

    command = [sys.executable, ROOT / "examples" / "grpo.py", "--steps", "2", "--generations", "8", "-o", "out"]
    environment = os.environ | {"OMP_NUM_THREADS": "1", "HF_HUB_DISABLE_TELEMETRY": "1"}
    subprocess.run(command, cwd=tmp_path, env=environment, check=True)
    history = json.loads((tmp_path / "out" / "trainer_state.json").read_text())["log_history"]
    rewards = [step["rewards/causalarc/mean"] for step in history if "reward" in step]
    assert len(rewards) == 2
    # An adapter begins at zero, and moves only where a group's rewards differ.
    weights = load_file(tmp_path / "out" / "adapter_model.safetensors")
    moved = any(values.any() for name, values in weights.items() if "lora_B" in name)
    assert moved == any(0 < mean < 1 for mean in rewards)


def test_the_manual_s_examples_work():
    blocks = re.findall(r"```python\n(.*?)```", page_of("rewards"), re.DOTALL)
    names = {}
    exec("\n".join(blocks), names)
    assert len(names["held_out"]) == 2
