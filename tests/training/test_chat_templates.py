"""Training and rewards with the chat templates of real models, which TRL ships."""

from importlib.resources import files

import pytest

from causalarc.problems.forms import FORMS
from causalarc.problems.solving import read_reply
from causalarc.training.corpus import encode
from causalarc.training.rewards import Reward
from causalarc.training.streams import Stream
from tests.extras import needs
from tests.training.tiny import tiny, tiny_weights  # noqa: F401

pytestmark = [pytest.mark.slow, needs("torch", "transformers", "trl")]


def tokenizer_with(folder, template, *marks):
    from transformers import AutoTokenizer

    path = files("trl") / "chat_templates" / f"{template}.jinja"
    if not path.is_file():
        pytest.skip(f"this version of TRL has no template {template}")
    tokenizer = AutoTokenizer.from_pretrained(folder, chat_template=path.read_text("utf-8"), bos_token="<|eos|>")
    tokenizer.add_tokens(list(marks), special_tokens=True)
    return tokenizer


@pytest.mark.parametrize(
    ("template", "end", "before"),
    [
        ("qwen3_5_think", "<|im_end|>", "\n</think>\n\n"),
        ("qwen3_5_nothink", "<|im_end|>", ""),
        ("qwen3", "<|im_end|>", "<think>\n\n</think>\n\n"),
        ("deepseek_r1_distill", "<\uff5cend\u2581of\u2581sentence\uff5c>", "\n</think>\n\n"),
        ("glm4_7", "<|eos|>", "</think>"),
        ("gptoss", "<|return|>", "<|channel|>final<|message|>"),
        ("gemma3", "<end_of_turn>", ""),
        ("gemma4_v6", "<turn|>", ""),
    ],
)
def test_the_answer_is_taught_outside_the_reasoning(tiny, template, end, before):  # noqa: F811
    tokenizer = tokenizer_with(tiny, template, end)
    question = [{"role": "user", "content": "Which grid?"}]
    example = encode(tokenizer, [*question, {"role": "assistant", "content": "[[1,2]]"}])
    sent = tokenizer.apply_chat_template(question, add_generation_prompt=True, return_dict=True)["input_ids"]
    assert example.tokens[: example.prompt] == sent
    assert tokenizer.decode(example.tokens[example.prompt :]) == f"{before}[[1,2]]{end}"
    assert read_reply(FORMS["grid"], tokenizer.decode(example.tokens).partition("Which grid?")[2]).value == [[1, 2]]


@pytest.mark.parametrize(("template", "end"), [("gemma3", "<end_of_turn>"), ("phi3_5", "<|end|>")])
def test_trl_pays_a_turn_that_ends_on_its_own_token(tiny, tmp_path, template, end):  # noqa: F811
    from transformers import AutoModelForCausalLM
    from trl import GRPOConfig, GRPOTrainer

    tokenizer, stream = tokenizer_with(tiny, template, end), Stream(worlds="drift", difficulty=0)
    [row] = stream.rows(1)
    rewards = [Reward(), Reward(eos_ids=tokenizer.eos_token_id)]
    model = AutoModelForCausalLM.from_pretrained(tiny)
    model.generation_config.eos_token_id = tokenizer.convert_tokens_to_ids([tokenizer.eos_token, end])  # as they ship
    config = GRPOConfig(str(tmp_path), use_cpu=True, bf16=False, report_to="none")
    trainer = GRPOTrainer(model, rewards, config, train_dataset=stream.dataset(1), processing_class=tokenizer)
    ids = [tokenizer.encode(row["answer"] + last) for last in (end, " ")]
    earned = trainer._calculate_rewards([row] * 2, [row["prompt"]] * 2, [row["answer"]] * 2, ids)
    assert earned.tolist() == [[1, 1], [0, 0]]
