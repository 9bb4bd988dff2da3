"""Fine-tunes a small model on the easiest grids, and scores it before and after. It prints each command that it runs.

python -m benchmarks.learning FOLDER [--only fine-tuning|ttt|steps]

It needs the extra `train`, and two hours of one core or more. Every step resumes, so it may be stopped and run again.
"""

import argparse
import os
import shlex
import subprocess
import sys
from collections import Counter
from pathlib import Path

import numpy as np

import causalarc
from causalarc.evaluators.statistics import difference_interval, share_interval

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
EXAMPLES = Path(__file__).resolve().parents[1] / "examples"
CONTROL = [shlex.quote(str(EXAMPLES / "repainting.py"))]
TAUGHT, NEW = ["first-color-wins", "overlap-drips", "row-beams"], ["latest-color-wins", "column-beams"]
SHORTCUTS = ["copy-input", "nearest-demo"]  # the other two need a factual pair


def run(command: str) -> None:
    print(f"$ causalarc {command}", flush=True)
    arguments = [sys.executable, "-m", "causalarc", *shlex.split(command)]
    subprocess.run(arguments, check=True, stdout=subprocess.DEVNULL, env=os.environ | {"OMP_NUM_THREADS": "1"})


def prompts(pairs: int, templates: str = "short_prompts") -> str:
    return f"--setting ar --demos l1 --pairs {pairs} --templates {shlex.quote(str(EXAMPLES / templates))}"


def generate(worlds: list[str], n: int, seed: int, out: str, options: str = "") -> None:
    if not Path(out).exists():
        named = " ".join(f"--world {world}" for world in worlds)
        run(f"generate {named} --set size=4 --set difficulty=0{options} -n {n} --seed {seed} -o {out}")


def hold_out(worlds: list[str], each: int, seed: int, out: str) -> None:
    """Grids this small recur by chance, so a task is dropped if any training task holds its test input."""
    if Path(out).exists():
        return
    generate(worlds, 3 * each * len(worlds), seed, drawn := f"drawn-{out}")
    seen = {str(pair.input) for task in causalarc.load("train.jsonl") for _, pair in task.pairs()}
    kept, counts, dropped = [], Counter(), Counter()
    for task in causalarc.load(drawn):
        if counts[task.world.name] < each:
            if str(task.test[0].input) in seen:
                dropped[task.world.name] += 1
            else:
                counts[task.world.name] += 1
                kept.append(task)
    print(f"{out}: kept {dict(counts)}; dropped for a shared input {dict(dropped)}")
    causalarc.save(kept, out)


def wrong_cells(expected: list[list[int]], given: list[list[int]] | None) -> int:
    """All of them, for an answer of another size."""
    same_size = given is not None and np.shape(given) == np.shape(expected)
    return int(np.not_equal(given, expected).sum() if same_size else np.size(expected))


def compare(source: str, asking: str, solvers: dict[str, str]) -> None:
    """Prints exact match with its 95% interval, and the paired gain of the last of `solvers` over the first."""
    right, cells = {}, Counter()
    for name, solver in ({name: f"--solver {name}" for name in SHORTCUTS} | solvers).items():
        out = f"runs/{Path(source).stem}-{name}"
        run(f"evaluate {source} {asking} {solver} -o {out}")
        records = list(causalarc.Run(out).records())
        right[name] = {(asked.tags["world"], asked.id): result.verdict == "correct" for asked, result in records}
        cells[name] = sum(wrong_cells(asked.expected, result.attempts[0].value) for asked, result in records)
    for name, marks in right.items():
        low, high = share_interval(list(marks.values()), [problem for _, problem in marks])
        worlds = Counter()
        for (world, _), correct in marks.items():
            worlds[world] += correct
        print(f"{name:>14}: {sum(marks.values()):3} of {len(marks)}, {low:.0%} to {high:.0%}; {dict(worlds)}", end="")
        print(f"; {cells[name]} cells wrong")
    first, *_, last = solvers
    gains = [right[last][key] - right[first][key] for key in right[last]]
    low, high = difference_interval(gains, [problem for _, problem in right[last]])
    print(f"{last} less {first}: {sum(gains) / len(gains):+.0%}, {low:+.0%} to {high:+.0%}")


def at_test_time(tuned: str, option: str) -> dict[str, str]:
    """The model as it is; with a vote over views, and no training; and trained on 32 examples."""
    voting = f"{tuned} --ttt-set views=3 --ttt-set {option} --ttt-set examples"
    return {"tuned": tuned, "vote": f"{voting}=0", "ttt": f"{voting}=32"}


def by_steps() -> None:
    """The base model, and a prompt without demos: all that it knows of the rule comes from test-time training."""
    generate(CONTROL, 4, 4, "many-demos.jsonl", " --set demos=24")
    model = f"--model hf:{MODEL} --max-tokens 48 --ttt-set views=3 --ttt-set recolor=false"
    model += " --ttt-set learning_rate=0.001"
    solvers = {
        f"{examples * epochs // 2}-steps": f"{model} --ttt-set {examples=} --ttt-set {epochs=}"
        for examples, epochs in ((0, 1), (32, 1), (192, 3))
    }
    compare("many-demos.jsonl", prompts(24, "bare_prompts"), solvers)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", choices=["fine-tuning", "ttt", "steps"])
    chosen = parser.parse_args()
    chosen.folder.mkdir(parents=True, exist_ok=True)
    os.chdir(chosen.folder)
    if chosen.only in (None, "steps"):
        by_steps()
    if chosen.only == "steps":
        return
    generate(TAUGHT, 3200, 1, "train.jsonl")
    run(f"train train.jsonl {prompts(2)} --model {MODEL} --set batch_size=4 --set learning_rate=0.001 -o tuned")
    tuned = "--model hf:tuned --max-tokens 48"  # an answer takes 34
    if chosen.only != "ttt":
        hold_out(TAUGHT, 30, 2, "held-out.jsonl")
        compare("held-out.jsonl", prompts(2), {"before": f"--model hf:{MODEL} --max-tokens 48", "after": tuned})
    if chosen.only != "fine-tuning":
        # The new rules have a direction, and the control's rule is its colours: neither may be augmented away.
        hold_out(NEW, 10, 3, "new-rules.jsonl")
        compare("new-rules.jsonl", prompts(3), at_test_time(tuned, "symmetries=none"))
        hold_out(CONTROL, 20, 4, "control.jsonl")
        compare("control.jsonl", prompts(3), at_test_time(tuned, "recolor=false"))


if __name__ == "__main__":
    main()
