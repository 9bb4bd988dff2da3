"""Two Dask workers against one, and peak memory against that of a tenth of the work.

    python -m benchmarks.scaling [speed] [generate] [evaluate]

Needs the extra `cluster`, two idle cores and 6 GB of temporary disk. Exits with 1 if a target is missed.
"""

import os
import shutil
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.cluster.local import local_cluster

LEAST_SPEED_UP, MOST_GROWTH = 1.7, 1.3
# Small grids, or a million tasks would fill the disk. Memory that grows with the count shows all the more.
SMALL = ("--world", "count-corners", "--world", "two-panel-gate", "--set", "size=3")


def run(*arguments):
    """Seconds, and the peak memory in MB."""
    start = time.monotonic()
    command = [sys.executable, "-m", "causalarc", *map(str, arguments)]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, used = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"it failed: {' '.join(command)}")
    return time.monotonic() - start, used.ru_maxrss / 1024


def peak_of(process):
    lines = Path(f"/proc/{process.pid}/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith("VmHWM")) / 1024


def speed(folder):
    """Whole commands, on workers that have done a first small job."""
    jobs = {
        "generate": lambda n: ("generate", "--suite", "ladder", "-n", 400 * n, "--shard-size", 500),
        "evaluate": lambda n: ("evaluate", folder / "few.jsonl", "--solver", "search", "--setting", "ar", "--limit", n),
    }
    run("generate", "--suite", "ladder", "-n", 60, "-o", folder / "few.jsonl")
    seconds = {}
    for workers in (1, 2):
        with local_cluster(workers) as cluster:
            for name, job in jobs.items():
                for n in (2, 20):
                    seconds[name, workers], _ = run(*job(n), "--scheduler", cluster.address, "-o", folder / "out")
                    shutil.rmtree(folder / "out")
                print(f"{name} on {workers}: {seconds[name, workers]:.1f} s", flush=True)
    for name in jobs:
        one, two = seconds[name, 1], seconds[name, 2]
        print(f"{name}: one worker {one:.1f} s, two {two:.1f} s: {one / two:.2f} times", flush=True)
        yield one / two >= LEAST_SPEED_UP


def generate(folder):
    peaks = []
    for n in (100_000, 1_000_000):
        with local_cluster(2) as cluster:
            seconds, own = run("generate", *SMALL, "-n", n, "--scheduler", cluster.address, "-o", folder / "out")
            peaks.append([own, peak_of(cluster.scheduler), max(map(peak_of, cluster.workers))])
        shutil.rmtree(folder / "out")
        sizes = ", ".join(f"{size:.0f}" for size in peaks[-1])
        print(f"{n:,} tasks made in {seconds:.0f} s; MB in the command, scheduler and a worker: {sizes}", flush=True)
    yield all(large <= MOST_GROWTH * small for small, large in zip(*peaks, strict=True))


def evaluate(folder):
    """All three questions of each task, with the summary. The command is then run again, as when it resumes."""
    peaks = []
    for n in (10_000, 100_000):
        run("generate", *SMALL, "-n", n, "--overwrite", "-o", folder / "tasks.jsonl")
        command = ("evaluate", folder / "tasks.jsonl", "--solver", "carry-over", "-o", folder / "out")
        (seconds, first), (_, resumed) = run(*command), run(*command)
        peaks.append([first, resumed])
        shutil.rmtree(folder / "out")
        print(f"{n:,} tasks evaluated in {seconds:.0f} s and {first:.0f} MB; resumed in {resumed:.0f} MB", flush=True)
    yield all(large <= MOST_GROWTH * small for small, large in zip(*peaks, strict=True))


def main():
    parts = {part.__name__: part for part in (speed, generate, evaluate)}
    with TemporaryDirectory() as folder:
        met = [met for name in sys.argv[1:] or parts for met in parts[name](Path(folder))]
    sys.exit(not all(met))


if __name__ == "__main__":
    main()
