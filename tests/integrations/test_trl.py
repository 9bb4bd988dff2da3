import json
from inspect import getmembers, isfunction

import pytest

from causalarc import InputError
from causalarc.integrations.trl import lab_dataset, lab_factory
from causalarc.training.streams import Stream
from tests.extras import needs
from tests.integrations.episodes import BUDGET, CALLS, SCORES, answers, circuits, evaluated, examples, pairs


def opened(task, **terms):
    rollout = lab_factory(**terms)()
    return rollout, rollout.reset(task=json.dumps(task.record()), prompt=[])


def test_the_words_and_scores_are_the_evaluator_s():
    rollout, opening = opened(task := circuits()[0], experiments=BUDGET)
    replies = [getattr(rollout, name)(**arguments) for name, arguments in CALLS]
    for answer in answers(task):
        rollout.answer(answer=answer)
    scores, requests = evaluated(task, [*CALLS, *answers(task)], actions="tools")
    sent = [request.prompt for request in requests]
    assert [opening, *replies[:-1]] == sent[: len(CALLS)]
    assert replies[-1].startswith(sent[len(CALLS)])  # and then it names the tool for answers
    assert rollout.episode.scores == scores == SCORES
    assert rollout.get_reward() == 2 / 3


def test_the_model_can_call_only_the_lab_s_tools_and_the_lab_refuses_bad_arguments():
    rollout, _ = opened(circuits()[0], up_to="L2")
    public = {name for name, _ in getmembers(type(rollout), isfunction) if not name.startswith("_")}
    assert public - {"reset", "get_reward"} == {"observe", "intervene", "stop", "answer"}
    assert rollout.intervene(self=1, a0=1).startswith("Nothing was done.")
    assert len(rollout.episode.lab.refusals) == 1
    with pytest.raises(InputError, match="has no lab"):
        lab_factory(setting="ar")


def test_a_fault_stops_the_training_and_is_kept_from_the_model(monkeypatch):
    rollout, _ = opened(circuits()[0])
    monkeypatch.setattr(rollout.episode.lab, "call", lambda *_: {}["the hidden value"])
    assert "hidden" not in rollout.observe()
    with pytest.raises(KeyError):
        rollout.get_reward()


def save_tiny_model(folder, calls, text):
    """Random weights. Each call is one token, and its decoding says one of those and then ends the turn."""
    from tokenizers import ByteLevelBPETokenizer
    from transformers import LlamaConfig, LlamaForCausalLM, PreTrainedTokenizerFast, set_seed
    from trl.chat_template_utils import qwen3_chat_template

    words = ByteLevelBPETokenizer()
    words.train_from_iterator([text], min_frequency=1, special_tokens=["<|im_start|>", "<|im_end|>", "<pad>"])
    tokenizer = PreTrainedTokenizerFast(
        tokenizer_object=words._tokenizer, eos_token="<|im_end|>", pad_token="<pad>", chat_template=qwen3_chat_template
    )
    written = [f"<tool_call>\n{json.dumps({'name': name, 'arguments': given})}\n</tool_call>" for name, given in calls]
    tokenizer.add_tokens(written)
    end, tokens = tokenizer.eos_token_id, tokenizer.convert_tokens_to_ids(written)
    set_seed(0)
    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1}
    model = LlamaForCausalLM(
        LlamaConfig(vocab_size=len(tokenizer), max_position_embeddings=2**14, eos_token_id=end, **sizes)
    )
    model.generation_config.sequence_bias = [
        bias for token in tokens for bias in ([[token], 40.0], [[token, end], 80.0])
    ]
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return model


@pytest.mark.slow
@needs("trl", "datasets", "torch")
def test_the_example_takes_a_real_step_in_which_the_model_s_calls_reach_the_lab(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TRL_EXPERIMENTAL_SILENCE", "1")
    [task] = Stream("circuit", options={"level": 1}).tasks(1)
    right = [json.dumps(pair.output) for pair in pairs(task)]
    calls = [("observe", {}), ("intervene", {"do": {"a0": 1}}), *(("answer", {"answer": grid}) for grid in right)]
    opening = opened(task, experiments=1)[1]
    before = save_tiny_model("tiny", calls, opening)
    seen = {}

    def spy(prompts, completions, environments, **_):
        seen.update(prompts=prompts, completions=completions, rewards=[each.get_reward() for each in environments])
        return [0.0] * len(prompts)

    [code] = examples("TRL")
    on_a_cpu = "max_steps=1, use_cpu=True, bf16=False, learning_rate=0.01, logging_steps=1, save_strategy='no'"
    for shown, used in {
        '"Qwen/Qwen3-0.6B",': '"tiny", spy,',
        "tasks(1000)": "tasks(1)",
        "experiments=4": "experiments=1",
        "iterations=12": f"iterations=6, num_generations=6, per_device_train_batch_size=6, {on_a_cpu}",
    }.items():
        assert shown in code
        code = code.replace(shown, used)
    exec(code, scope := {"spy": spy})

    trainer, rewards = scope["trainer"], seen["rewards"]
    assert all(prompt == [{"role": "user", "content": opening}] for prompt in seen["prompts"])
    for turns, reward in zip(seen["completions"], rewards, strict=True):
        made = [turn["tool_calls"][0]["function"] for turn in turns if turn["role"] == "assistant"]
        told = [turn["content"] for turn in turns if turn["role"] == "tool"]
        again, _ = opened(task, experiments=1)
        assert told == [again.episode.call(call["name"], call["arguments"]) for call in made[:6]]
        closed = next((place for place, text in enumerate(told) if "The lab is closed." in text), 6)
        given = [call["arguments"]["answer"] for call in made[closed + 1 : 6] if call["name"] == "answer"]
        assert reward == sum(map(str.__eq__, given, right)) / 3
    assert len(set(rewards)) > 1
    assert trainer.state.log_history[0]["rewards/Lab/mean"] == pytest.approx(sum(rewards) / len(rewards))
    assert (trainer.model.lm_head.weight != before.lm_head.weight).any()

    from transformers.utils import get_json_schema

    offered = {tool.__name__: get_json_schema(tool)["function"] for tool in trainer.tools}
    for tool in again.episode.tools:
        assert offered[tool["name"]]["description"] == tool["description"]
        assert offered[tool["name"]]["parameters"].get("required") == tool["parameters"].get("required")
    assert lab_dataset(circuits(), replicates=2)["replicate"] == [0, 0, 1, 1]
