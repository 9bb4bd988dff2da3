"""A few real steps of QLoRA on a pretrained model."""

import math
from pathlib import Path

import pytest

import causalarc
from causalarc.prompts.cases import Composer
from tests.evaluators.support import read_rows
from tests.extras import needs

NAME = "HuggingFaceTB/SmolLM2-135M-Instruct"
SHORT = Path(__file__).parents[2] / "examples" / "short_prompts"


@pytest.mark.real_model
@needs("torch", "transformers", "peft", "bitsandbytes")
def test_nf4_steps_lower_the_loss_and_the_adapter_reloads(cli, monkeypatch):
    import torch

    from causalarc.models.weights import Weights
    from causalarc.training.chats import chat_of
    from causalarc.training.corpus import encode
    from causalarc.training.learner import Learner

    layers, begin = set(), Learner.begin

    def watched(learner, *given):
        weights = (getattr(module, "weight", None) for module in learner.network.modules())
        layers.update(getattr(weight, "quant_type", None) for weight in weights)
        return begin(learner, *given)

    monkeypatch.setattr(Learner, "begin", watched)
    causalarc.save(tasks := causalarc.generate(worlds="count-corners", n=1, options={"size": 3}), "tasks.jsonl")
    prompts = ["--setting", "ar", "--demos", "l1", "--pairs", 1, "--templates", SHORT]
    options = ["--set", "steps=10", "--set", "learning_rate=0.001", "--eval", "tasks.jsonl"]
    done = cli("train", "tasks.jsonl", *prompts, "--model", NAME, *options, "-o", "tuned", "--json")
    assert done.status == 0, done.err
    assert layers == {"nf4", None}
    first, last = read_rows("tuned/loss.jsonl")[0]["loss"], done.json["held_out_loss"]
    assert last < first / 100

    weights = Weights("tuned")
    [case] = Composer(["ar"], ["l1"], 1, templates=SHORT).cases(tasks)
    example = encode(weights.tokenizer, chat_of(case, "tasks")["messages"])
    assert weights.tokenizer.decode(example.tokens[example.prompt :]) == f"{case.question.answer}<|im_end|>"
    tokens = torch.tensor([example.tokens])
    labels = torch.where(torch.arange(tokens.shape[1]) < example.prompt, -100, tokens)
    with torch.no_grad():
        reloaded = weights.whole(torch.float32)(input_ids=tokens, labels=labels).loss.item()
    assert reloaded == pytest.approx(last, abs=0.003)
    # An answer that is likelier than all others together is the greedy one, however the processor rounds.
    assert reloaded * (len(example.tokens) - example.prompt) < math.log(2)
    scored = cli("evaluate", "tasks.jsonl", *prompts, "--model", "hf:tuned", "--max-tokens", 16, "-o", "run", "--json")
    assert scored.json["correct"] == 1
