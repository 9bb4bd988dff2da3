"""A model of random weights that is built offline, with a token for each character."""

import re
import string

import pytest

from tests.extras import needs
from tests.manual import SMALL_MODEL

heavy = [pytest.mark.slow, needs("torch", "transformers", "peft", "bitsandbytes")]
TEMPLATE = (
    "{% for m in messages %}<|turn|>{{ m.role[0] }}{{ m.content }}<|end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|turn|>a{% endif %}"
)


def briefly(page, weights):
    """A page's examples, cut down to one task and a few tokens of this model."""
    page = re.sub(r"-n \d+", "-n 1", page.replace(SMALL_MODEL, str(weights)))
    page = re.sub(r"(max.tokens.)\d+", r"\g<1>2", page)
    return page.replace("--ttt -o", "--ttt-set examples=2 --ttt-set views=2 -o")


@pytest.fixture(scope="session")
def tiny_weights(tmp_path_factory):
    import tokenizers
    import torch
    import transformers

    torch.set_num_threads(1)
    torch.manual_seed(0)
    marks = ["<|eos|>", "<|turn|>", "<|end|>"]
    vocabulary = {token: number for number, token in enumerate([*marks, *string.printable])}
    plain = tokenizers.Tokenizer(tokenizers.models.BPE(vocabulary, []))
    plain.decoder = tokenizers.decoders.Fuse()
    plain.add_special_tokens(marks)
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_object=plain, eos_token=marks[0], chat_template=TEMPLATE)
    config = transformers.LlamaConfig(
        vocab_size=len(vocabulary), hidden_size=64, intermediate_size=64, num_hidden_layers=1, num_attention_heads=2,
        max_position_embeddings=4096, bos_token_id=0, eos_token_id=0, initializer_range=0.1,
    )  # fmt: skip
    folder = tmp_path_factory.mktemp("tiny")
    transformers.LlamaForCausalLM(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


@pytest.fixture
def tiny(tiny_weights, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    monkeypatch.setattr("huggingface_hub.constants.ENDPOINT", "http://127.0.0.1:9")
    return tiny_weights
