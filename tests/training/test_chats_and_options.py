import json
import re

import pytest

from causalarc import InputError, TTTSolver
from causalarc.training.recipes import Tuning, recipe_of
from tests.evaluators.support import read_rows
from tests.labels.support import write_acre


def test_a_chat_is_the_prompt_and_then_an_answer_that_scores(cli, task_file):
    chosen = ["--demos", "l1", "--demos", "all", "--setting", "ar", "--setting", "cr", "--setting", "lr", "--limit", 3]
    cli("prompts", task_file, *chosen, "-o", "prompts.jsonl")
    assert cli("export", task_file, "--format", "chat", *chosen, "-o", "chat.jsonl").status == 0
    prompts, chats = read_rows("prompts.jsonl"), read_rows("chat.jsonl")
    assert len(chats) == 2 * (3 + 3 + 1)
    for prompt, chat in zip(prompts, chats, strict=True):
        assert chat["id"] == prompt["id"]
        assert chat["messages"] == [*prompt["messages"], {"role": "assistant", "content": prompt["answer"]}]
    with open("replies.jsonl", "w") as file:  # noqa: PTH123
        file.writelines(json.dumps({"id": c["id"], "reply": c["messages"][-1]["content"]}) + "\n" for c in chats)
    assert cli("score", task_file, *chosen, "--replies", "replies.jsonl", "--json").json["correct"] == len(chats)


def test_a_limit_counts_tasks_before_they_are_augmented(cli, task_file):
    cli("export", task_file, "--format", "chat", "--setting", "ar", "--limit", 2, "--augment", "-o", "chat.jsonl")
    assert len({str(row["messages"]) for row in read_rows("chat.jsonl")}) == 2 * 5


def test_tasks_that_are_meant_for_testing_are_not_learnt_in_silence(cli):
    def said(source, *more):
        done = cli("export", source, "--format", "chat", *more, "-o", "chat.jsonl", "--overwrite")
        return done.out + done.err

    for split in ("train", "val", "test"):
        write_acre("acre", split=split)
    assert "2 of the tasks are of a held-out split (test, val)" in said("acre")
    assert "held-out" not in said("acre", "--split", "train") + said("acre", "--split", "test")
    cli("generate", "--suite", "ladder-v1", "-n", 2, "-o", "frozen.jsonl")
    assert "2 of the tasks are of the frozen benchmark ladder-v1" in said("frozen.jsonl")


@pytest.mark.parametrize("command", [["export", "--format", "chat"], ["train", "--model", "./none"]])
def test_a_lookup_table_is_never_taught(cli, task_file, tmp_path, command):
    cli(*command, task_file, "--setting", "ar", "--setting", "ps", "-o", "out").refused("ps", "lookup table")
    assert not (tmp_path / "out").exists()


def test_a_checked_target_has_every_section_that_its_prompt_asks_for(cli, task_file, tmp_path):
    cli("export", task_file, "--format", "chat", "--checked", "-o", "chat.jsonl").refused("as a program")
    assert not (tmp_path / "chat.jsonl").exists()
    write_acre("acre", split="train")
    assert cli("export", "acre", "--format", "chat", "--checked", "-o", "chat.jsonl").status == 0
    targets = [row["messages"][-1]["content"] for row in read_rows("chat.jsonl")]
    assert [re.findall(r"<(\w+)>", target) for target in targets] == [["demos", "rule", "test", "answer"]] * 4


def test_the_preset_has_the_papers_settings_and_options_go_on_top():
    recipe = recipe_of("AugARC", {"Learning-Rate": 1e-4})
    assert (recipe.rank, recipe.alpha, recipe.epochs, recipe.batch_size, recipe.micro_batch) == (32, 16, 24, 512, 8)
    assert (recipe.quantization, recipe.optimizer, recipe.loss) == ("nf4", "paged-adamw-8bit", "all")
    assert (recipe.learning_rate, recipe_of("augarc").learning_rate) == (1e-4, 4e-4)
    assert recipe.steps_for(2000) == 24 * 4
    assert (recipe_of().loss, recipe_of().quantization, recipe_of("lora").quantization) == ("answer", "nf4", "none")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--set", "learning_rat=1"], "did you mean 'learning_rate'"),
        (["--set", "quantization=nf8"], "quantization cannot be 'nf8'"),
        (["--set", "rank=0"], "rank cannot be 0"),
        (["--set", "rank=true"], "rank cannot be true"),
        (["--set", "learning_rate=nan"], "learning_rate cannot be"),
        (["--set", "epochs=2", "--set", "steps=3"], "not both"),
        (["--set", "lr=1"], "did you mean 'learning_rate'"),
        (["--set", "views=1"], "views goes with --ttt-set"),
        (["--preset", "augark"], "did you mean 'augarc'"),
        (["--images"], "text only"),
    ],
)
def test_a_bad_option_is_refused_before_anything_loads(cli, task_file, arguments, words):
    cli("train", task_file, "--model", "./none", *arguments, "-o", "out").refused(words)


def test_without_the_extra_the_message_says_how_to_get_it(cli, task_file, monkeypatch):
    monkeypatch.setattr("causalarc.extras.find_spec", lambda name: name != "peft")
    cli("train", task_file, "--model", "./none", "-o", "out").refused("pip install 'causalarc[train]'")
    with pytest.raises(InputError, match=r"causalarc\[train\]"):
        TTTSolver("./none")


def test_ttt_needs_local_weights(cli, task_file):
    cli("evaluate", task_file, "--solver", "oracle", "--ttt", "-o", "run").refused("--model hf:NAME")
    served = ["--model", "m", "--base-url", "http://127.0.0.1:9/v1"]
    cli("evaluate", task_file, *served, "--ttt", "-o", "run").refused("--model hf:NAME")
    cli("evaluate", task_file, *served, "--ttt-set", "view=2", "-o", "run").refused("did you mean 'views'")


def test_the_rate_warms_up_and_falls_away():
    rates = [Tuning(learning_rate=1, warmup=0.2).rate_at(step, 10) for step in range(10)]
    assert rates[:3] == [0.5, 1, 1]
    assert rates[6] == pytest.approx(0.5)
    assert rates[2:] == sorted(rates[2:], reverse=True)
    assert 0 < rates[-1] < 0.05
    assert Tuning(learning_rate=1, warmup=0, schedule="linear").rate_at(3, 4) == 0.25
    assert Tuning(learning_rate=1).rate_at(0, 1) == 1
