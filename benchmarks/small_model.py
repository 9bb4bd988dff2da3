"""A language model that is small enough to learn from scratch on one core, for `benchmarks.worked_solutions`.

It knows nothing of circuits. Its tokens are made for text that is mostly fixed words around names and digits.
"""

import re

import torch
from torch import nn
from torch.nn import functional

WIDTH, LAYERS, HEADS = 96, 3, 4
WINDOW = 5  # a token is embedded together with those just before it, which spares the network a layer
PARTS = (160, 96, 11)  # how many different runs of words, names and digits there may be; 0 is none, or an unknown one
LONGEST, LONGEST_PROMPT = 2048, 255
_TOKEN = re.compile(r"(.*?)(?:([a-z][0-9]+)(?:=([0-9]))?|([0-9])|\Z)", re.DOTALL)


class Tokenizer:
    """A token is a run of words and the name or digit that follows it, or both as in `h0=2`. The last has neither."""

    def __init__(self):
        self.numbers = [{"": 0}, {"": 0}, {digit: number for number, digit in enumerate(["", *"0123456789"])}]

    def encode(self, text, learn=False):
        tokens = []
        for words, name, value, digit in _TOKEN.findall(text):
            parts = zip(self.numbers, (words, name, value or digit), strict=True)
            tokens.append([own.setdefault(part, len(own)) if learn else own.get(part, 0) for own, part in parts])
            if not (name or digit):
                break
        return torch.tensor(tokens, dtype=torch.int16)

    def decode(self, tokens):
        texts = [dict(enumerate(own)) for own in self.numbers]
        parts = ([own.get(number, "") for own, number in zip(texts, token, strict=True)] for token in tokens)
        return "".join(words + name + "=" * bool(name and digit) + digit for words, name, digit in parts)


def _norm(x):
    return functional.layer_norm(x, x.shape[-1:])


class Block(nn.Module):
    def __init__(self):
        super().__init__()
        self.qkv, self.mix = nn.Linear(WIDTH, 3 * WIDTH, bias=False), nn.Linear(WIDTH, WIDTH, bias=False)
        self.up, self.down = nn.Linear(WIDTH, 3 * WIDTH), nn.Linear(3 * WIDTH, WIDTH, bias=False)
        nn.init.zeros_(self.mix.weight)
        nn.init.zeros_(self.down.weight)

    def forward(self, x, turns, cache, start):
        rows, length, _ = x.shape
        pairs = torch.view_as_complex(self.qkv(_norm(x)).view(rows, length, 3, HEADS, -1, 2))
        q, k, v = torch.view_as_real(pairs * turns).flatten(-2).permute(2, 0, 3, 1, 4)
        if cache is not None:
            cache[0, :, :, start : start + length], cache[1, :, :, start : start + length] = k, v
            k, v = cache[:, :, :, : start + length]
        seen = functional.scaled_dot_product_attention(q, k, v, is_causal=not start)
        x = x + self.mix(seen.transpose(1, 2).flatten(2))
        return x + self.down(functional.relu(self.up(_norm(x))))


class Network(nn.Module):
    """A causal transformer with rotary positions. A token of the prompt also knows how far it is from its end."""

    def __init__(self):
        super().__init__()
        self.starts = torch.tensor([0, *PARTS[:-1]]).cumsum(0) + sum(PARTS) * torch.arange(WINDOW)[:, None]
        self.embedding = nn.EmbeddingBag(WINDOW * sum(PARTS) + LONGEST_PROMPT + 1, WIDTH, mode="sum")
        nn.init.normal_(self.embedding.weight, std=0.25)
        self.blocks = nn.ModuleList(Block() for _ in range(LAYERS))
        self.head = nn.Linear(WIDTH, sum(PARTS))
        pairs = WIDTH // HEADS // 2
        speeds = torch.cat([torch.logspace(0, -2, pairs // 2), torch.zeros(pairs // 2)])  # half of a head does not turn
        angles = torch.arange(LONGEST)[:, None, None, None] * torch.tensor([1, 1, 0])[:, None, None] * speeds
        self.turns = torch.polar(torch.ones_like(angles), angles)

    def forward(self, tokens, prompts, caches=(None,) * LAYERS, start=0):
        """The state at each place from `start` on. `prompts` holds the length of each row's prompt."""
        length = tokens.shape[1]
        windows = functional.pad(tokens, (0, 0, WINDOW - 1, 0)).unfold(1, WINDOW, 1)[:, start:].transpose(2, 3)
        places = WINDOW * sum(PARTS) + (prompts[:, None] - torch.arange(start, length)).clamp(0, LONGEST_PROMPT)
        bags = torch.cat([(windows + self.starts).flatten(2), places[..., None]], 2)
        x = self.embedding(bags.flatten(0, 1)).view(*places.shape, WIDTH)
        for block, cache in zip(self.blocks, caches, strict=True):
            x = block(x, self.turns[start:length], cache, start)
        return _norm(x)

    def loss(self, examples):
        """The summed loss of the replies, and how many of them it would have written whole."""
        tokens = nn.utils.rnn.pad_sequence([torch.cat(example) for example in examples], batch_first=True).long()
        prompts, replies = torch.tensor([list(map(len, example)) for example in examples]).T
        places = torch.arange(1, tokens.shape[1]) - prompts[:, None]
        scored = (places >= 0) & (places < replies[:, None])
        logits, wanted = self.head(self(tokens[:, :-1], prompts)[scored]).split(PARTS, 1), tokens[:, 1:][scored].T
        loss = sum(functional.cross_entropy(*part, reduction="sum") for part in zip(logits, wanted, strict=True))
        right = (torch.stack([part.argmax(1) for part in logits]) == wanted).all(0)
        return loss, sum(bool(own.all()) for own in right.split(replies.tolist()))

    @torch.no_grad()
    def write(self, prompts, most):
        """The greedy reply to each of some prompts of one length, cut off after `most` tokens."""
        tokens, start, length = torch.stack(prompts).long(), 0, len(prompts[0])
        caches = torch.empty(LAYERS, 2, len(prompts), HEADS, length + most, WIDTH // HEADS)
        lengths, ends = torch.full([len(prompts)], length), torch.full([len(prompts)], most)
        for count in range(1, most + 1):
            logits = self.head(self(tokens, lengths, caches, start)[:, -1]).split(PARTS, 1)
            new = torch.stack([part.argmax(1) for part in logits], 1)
            start, tokens = tokens.shape[1], torch.cat([tokens, new[:, None]], 1)
            ends[(new[:, 1:] == 0).all(1) & (ends > count)] = count
            if ends.max() <= count:
                break
        return [row[length : length + end].tolist() for row, end in zip(tokens, ends, strict=True)]


class Muon(torch.optim.Optimizer):
    """Momentum, made orthogonal (Jordan and others, 2024). torch's own works in bfloat16, which many CPUs emulate."""

    def __init__(self, matrices, lr, weight_decay):
        super().__init__(matrices, {"lr": lr, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self):
        [group] = self.param_groups
        for matrix in group["params"]:
            momentum = self.state[matrix].setdefault("momentum", torch.zeros_like(matrix)).lerp_(matrix.grad, 0.05)
            x, tall = matrix.grad.lerp(momentum, 0.95), len(matrix) > matrix.shape[1]
            x = (x.T if tall else x) / (x.norm() + 1e-12)
            for _ in range(5):
                square = x @ x.T
                x = torch.addmm(x, torch.addmm(square, square, square, beta=-4.775, alpha=2.0315), x, beta=3.4445)
            matrix.mul_(1 - group["lr"] * group["weight_decay"])
            matrix.sub_(x.T if tall else x, alpha=group["lr"] * max(1, len(matrix) / matrix.shape[1]) ** 0.5)
