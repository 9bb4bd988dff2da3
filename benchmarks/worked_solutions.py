"""Trains a small model on `circuit` from scratch, with worked solutions and without, and measures its horizons.

python -m benchmarks.worked_solutions FOLDER [--steps N]

It needs torch, and one core. It prints each command that it runs. It may be stopped, and goes on when it is run again.
"""

import argparse
import json
import os
import random
import re
import shlex
import subprocess
import sys
import time
from collections import Counter, defaultdict
from itertools import count, cycle, islice
from pathlib import Path

import torch

import causalarc
from benchmarks.small_model import Muon, Network, Tokenizer

TASKS = {1: 1500, 2: 6000, 3: 500}  # to train on, at each level; each has a question on every rung
BATCHES = [{1: 4, 2: 8}, {1: 4, 2: 8}, {2: 8, 3: 1}]  # the updates take turns; each has so many problems of each level
TESTED, EACH = (1, 2, 3), 200
# For each way to train: the option of `export`, and the most tokens that a reply may then have.
ARMS = {"traces": (" --traces", 600), "answers": ("", 32)}
SHOWN = "--suite circuit --set equations=shown"


def make(out, command):
    if not Path(out).exists():
        print(f"$ causalarc {command} -o {out}", flush=True)
        arguments = [sys.executable, "-m", "causalarc", *shlex.split(command), "-o", out]
        subprocess.run(arguments, check=True, stdout=subprocess.DEVNULL)
    return out


def rows_of(path):
    with Path(path).open() as file:
        yield from map(json.loads, file)


def read(prompt):
    """The equations and the question, as they stand. The rest is the same at each level, or only illustrates them."""
    before, _, question = prompt.partition("\nQuestion")
    return "\n".join([*re.findall(r"^\w+ = .*$", before, re.MULTILINE), question])


def examples_of(arm, tokenizer):
    found = {}
    for level, n in TASKS.items():
        tasks = make(f"train-{level}.jsonl", f"generate {SHOWN} --set level={level} --split train -n {n} --seed 1")
        chats = rows_of(make(f"{arm}-{level}.jsonl", f"export {tasks} --format chat{ARMS[arm][0]}"))
        texts = ((read(row["messages"][-2]["content"]), row["messages"][-1]["content"]) for row in chats)
        found[level] = [[tokenizer.encode(text, learn=True) for text in pair] for pair in texts]
    return found


def shuffled(examples):
    """Both arms meet the same problems in the same order."""
    for epoch in count():
        yield from random.Random(epoch).sample(examples, len(examples))


def train(network, examples, steps, path):
    matrices = [weights for weights in network.blocks.parameters() if weights.ndim == 2]
    others = [weights for weights in network.parameters() if all(weights is not matrix for matrix in matrices)]
    optimizers = {
        0.01: Muon(matrices, 0, weight_decay=0.03),
        0.008: torch.optim.AdamW(others, 0, betas=(0.9, 0.98), weight_decay=0.01, fused=True),
    }
    parts, done, seconds = [network, *optimizers.values()], 0, 0.0
    if path.exists():
        done, seconds, states = torch.load(path)
        for part, state in zip(parts, states, strict=True):
            part.load_state_dict(state)
    began, losses, whole = time.process_time() - seconds, defaultdict(list), defaultdict(list)
    streams = {level: shuffled(own) for level, own in examples.items()}
    for step, batch in enumerate(islice(cycle(BATCHES), steps), 1):
        groups = [list(islice(streams[level], size)) for level, size in batch.items()]
        if step <= done:
            continue
        network.zero_grad()
        sizes = [sum(len(reply) for _, reply in group) for group in groups]
        for level, group, size in zip(batch, groups, sizes, strict=True):
            loss, right = network.loss(group)
            (loss / sum(sizes)).backward()
            losses[level].append(loss.item() / size)
            whole[level].append(right / len(group))
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1)
        for rate, optimizer in optimizers.items():
            optimizer.param_groups[0]["lr"] = rate * min(1, step / 50, 3 * (1 - (step - 1) / steps))
            optimizer.step()
        if step % 200 == 0 or step == steps:
            seconds = time.process_time() - began
            torch.save((step, seconds, [part.state_dict() for part in parts]), part := path.with_suffix(".part"))
            part.replace(path)
            said = (f"level {k}: loss {mean(losses.pop(k)):.3f}, {mean(whole.pop(k)):.0%} whole" for k in TASKS)
            print(f"{path.stem}: step {step}, {seconds:.0f} s; {'; '.join(said)}", flush=True)
    return seconds


def mean(values):
    return sum(values) / len(values)


def score(name, network, tokenizer, most):
    """The model writes in batches, so its replies are scored from a file. One that is cut off counts as wrong."""
    if not (replies := Path(f"replies-{name}.jsonl")).exists():
        alike, lines = defaultdict(dict), []
        for row in rows_of(make("prompts.jsonl", "prompts test.jsonl")):
            prompt = tokenizer.encode(read(row["messages"][-1]["content"]))
            alike[len(prompt)][row["id"]] = prompt
        for prompts in alike.values():
            for key, tokens in zip(prompts, network.write(list(prompts.values()), most), strict=True):
                lines.append(json.dumps({"id": key, "reply": tokenizer.decode(tokens)}) + "\n")
        replies.write_text("".join(lines))
    return causalarc.score("test.jsonl", replies, f"runs/{name}", name=name, progress=False)


def rules_of(path):
    return {json.dumps(row["world"]["rule"], sort_keys=True) for row in rows_of(path)}


def print_tables(runs):
    """Beside the models: the best shortcut on these very problems, which flatters it, and the mean ceiling."""
    right, asked_at = defaultdict(list), defaultdict(list)
    for name, run in runs.items():
        for asked, result in run.records():
            right[name, asked.rung, asked.tags["level"]].append(result.verdict == "correct")
    for asked, _ in runs["traces"].records():
        asked_at[asked.rung, asked.tags["level"]].append(asked)
    print(f"| rung | level | n | {' | '.join(runs)} | best shortcut | commonest answer | ceiling |")
    for (rung, level), own in sorted(asked_at.items()):
        solved = Counter(name for asked in own for name, is_right in asked.shortcuts.items() if is_right)
        answers = Counter(str(asked.expected) for asked in own)
        guessed = [max(counts.values(), default=0) / len(own) for counts in (solved, answers)]
        ceiling = [] if rung == "L1" else [mean([asked.tags["ceiling"] for asked in own])]
        shares = [*(mean(right[name, rung, level]) for name in runs), *guessed, *ceiling]
        print(f"| {rung} | {level} | {len(own)} | {' | '.join(f'{share:.1%}' for share in shares)} |")
    for name, run in runs.items():
        for rung, found in run.summary["horizon"].items():
            said = {key: found[key] for key in ("level", "interval", "bound", "n", "cut_off")}
            print(f"{name}: horizon at {rung}: {said}")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--steps", type=int, default=4800)
    chosen = parser.parse_args()
    chosen.folder.mkdir(parents=True, exist_ok=True)
    os.chdir(chosen.folder)
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    levels = ",".join(map(str, TESTED))
    make("test.jsonl", f"generate {SHOWN} --set level={levels} --split test -n {EACH * len(TESTED)} --seed 2")
    runs = {}
    for arm, (_, most) in ARMS.items():
        torch.manual_seed(0)
        network, tokenizer = Network(), Tokenizer()
        examples = examples_of(arm, tokenizer)
        if arm == "answers":
            runs["untrained"] = score("untrained", network, tokenizer, most)
        seconds = train(network, examples, chosen.steps, Path(f"{arm}.pt"))
        print(f"{arm}: {sum(map(torch.numel, network.parameters())):,} weights, trained in {seconds:.0f} s")
        runs[arm] = score(arm, network, tokenizer, most)
    taught, tested = set().union(*(rules_of(f"train-{level}.jsonl") for level in TASKS)), rules_of("test.jsonl")
    print(f"{len(taught):,} rules in training, {len(tested):,} in the test, {len(taught & tested)} in both")
    runs = {name: runs[name] for name in ("untrained", "answers", "traces")}
    print_tables(runs)
    make("report.html", f"report {' '.join(f'runs/{name}' for name in runs)}")


if __name__ == "__main__":
    main()
