"""The cost of making tasks, in CPU time on one core with the file written, beside peers in the same run.

    python -m benchmarks.generation

Needs `pip install reasoning-gym`, here or in the Python that PEER_PYTHON names. Exits with 1 if a target is missed.
"""

import json
import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from causalarc.files import atomic_write
from causalarc.generators.fanout import stream_lines
from causalarc.generators.recipes import Plan, make_plan

TASKS_PER_WORLD = 384
MOST_OF_JSON, LEAST_OF_REARC = 3, 20
MOST_OF_STANDARD = {"ladder": 5, "composed": 20}
REARC = """
import time, reasoning_gym
dataset = reasoning_gym.create_dataset("rearc", seed=1, size=400)
start = time.process_time()
pairs = sum(item["question"].count("Output:") + 1 for item in dataset)
print(pairs / (time.process_time() - start))
"""


def make(plan, n, path):
    """Seconds to make and write n tasks. Imports are left out; filling a certified world's tables is not."""
    list(stream_lines(plan, range(n, n + len(plan.recipes))))
    start = time.process_time()
    with atomic_write(path, overwrite=True) as file:
        file.writelines(stream_lines(plan, range(n)))
    return time.process_time() - start


def load_and_dump(path):
    start = time.process_time()
    with path.open() as source, path.with_suffix(".copy").open("w") as copy:
        copy.writelines(json.dumps(json.loads(line)) + "\n" for line in source)
    return time.process_time() - start


def row(name, plan, n, path):
    seconds, baseline = make(plan, n, path), load_and_dump(path)
    rate = path.read_bytes().count(b'"output":') / seconds
    print(f"| {name} | {1000 * seconds / n:.2f} | {rate:,.0f} | {seconds / baseline:.2f} |", flush=True)
    return seconds / baseline, rate


def main():
    peer = subprocess.run([os.environ.get("PEER_PYTHON", sys.executable), "-c", REARC], capture_output=True, text=True)
    if peer.returncode:
        sys.exit(f"reasoning-gym did not run: {peer.stderr.strip().splitlines()[-1]}")
    rearc, paper = float(peer.stdout), make_plan("paper")
    with TemporaryDirectory() as folder:
        path = Path(folder) / "tasks.jsonl"
        print("| world | ms a task | pairs a second | times json |\n|---|---|---|---|")
        for recipes in paper.recipes:
            row(recipes[0].world.name, Plan((recipes,)), TASKS_PER_WORLD, path)
        of_json, rate = row("**paper**", paper, 20 * TASKS_PER_WORLD, path)
        print(f"\nrearc: {rearc:,.0f} pairs a second; paper makes {rate / rearc:.0f} times as many\n")
        sizes = {"standard": 5120, "ladder": 4096, "composed": 2048}
        cost = {suite: make(make_plan(suite), n, path) / n for suite, n in sizes.items()}
    for suite, seconds in cost.items():
        print(f"{suite}: {1000 * seconds:.2f} ms a task, {seconds / cost['standard']:.1f} times standard")
    certified = all(cost[suite] <= most * cost["standard"] for suite, most in MOST_OF_STANDARD.items())
    return 0 if of_json <= MOST_OF_JSON and rate >= LEAST_OF_REARC * rearc and certified else 1


if __name__ == "__main__":
    sys.exit(main())
