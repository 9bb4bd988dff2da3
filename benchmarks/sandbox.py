"""Programs per second in the sandbox, beside a fresh Python process; scaling with cores; memory over a long run.

    python benchmarks/sandbox.py [--programs 10000]

Linux only. Exits with 1 if a target is missed.
"""

import argparse
import json
import os
import platform
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from causalarc.grids.checks import Grid
from causalarc.sandbox import Sandbox

TARGET_SPEEDUP = 20
TARGET_EFFICIENCY = 0.75  # of perfect scaling
TARGET_GROWTH_MB = 2
ROUNDS = 7

NUMPY = "import numpy as np\ndef transform(grid):\n    return np.rot90(np.array(grid))\n"
SCIPY = "import numpy as np\nfrom scipy import ndimage\ndef transform(grid):\n    return ndimage.label(grid)[0] % 10\n"
FRESH = "import json, sys\nprint(json.dumps([transform(grid).tolist() for grid in json.load(sys.stdin)]))"


@dataclass
class Workload:
    name: str
    source: str
    count: int
    side: int

    def __post_init__(self) -> None:
        self.grids: list[Grid] = np.random.default_rng(0).integers(10, size=(self.count, self.side, self.side)).tolist()
        self.expected = self.in_fresh_process()

    def in_fresh_process(self) -> list[Grid]:
        # With one BLAS thread, as in the sandbox: starting more would only slow the baseline.
        command, environment = [sys.executable, "-I", "-c", self.source + FRESH], {"OPENBLAS_NUM_THREADS": "1"}
        done = subprocess.run(
            command, input=json.dumps(self.grids), env=os.environ | environment, capture_output=True, text=True
        )
        grids: list[Grid] = json.loads(done.stdout)
        return grids

    def in_sandbox(self, sandbox: Sandbox) -> None:
        if sandbox.run(self.source, self.grids).grids != self.expected:
            sys.exit(f"{self.name}: the sandbox and the fresh process disagree")


def per_second(job: Callable[[], object], count: int, threads: int = 1) -> float:
    start = time.perf_counter()
    with ThreadPoolExecutor(threads) as pool:
        for done in [pool.submit(job) for _ in range(count)]:
            done.result()
    return count / (time.perf_counter() - start)


@contextmanager
def on_cores(count: int) -> Iterator[None]:
    """Processes started meanwhile inherit the pinning. Without it, one worker would overlap its work on two cores."""
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(cores)[:count])
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)


def compare(workload: Workload, cores: int) -> tuple[float, float]:
    """The sandbox's rate and its speed-up. The two take turns, so that other load on the machine hits both."""
    with on_cores(cores), Sandbox(workers=cores) as sandbox:
        per_second(lambda: workload.in_sandbox(sandbox), 200 * cores, cores)  # starts every worker's server
        rounds = [
            (
                per_second(lambda: workload.in_sandbox(sandbox), 100 * cores, cores),
                per_second(workload.in_fresh_process, 3 * cores, cores),
            )
            for _ in range(ROUNDS)
        ]
    rate, fresh = (statistics.median(rates) for rates in zip(*rounds, strict=True))
    print(f"{workload.name:<28}{cores:>6}{rate:>11.0f}{fresh:>9.1f}{rate / fresh:>9.1f}x", flush=True)
    return rate, rate / fresh


def resident_mb() -> float:
    """Of this process and its children, which are the servers."""
    statuses = [Path("/proc/self/status").read_text()]
    for path in Path("/proc").glob("[0-9]*/status"):
        try:
            status = path.read_text()
        except OSError:
            continue
        if f"\nPPid:\t{os.getpid()}\n" in status:
            statuses.append(status)
    return sum(int(status.split("VmRSS:")[1].split()[0]) for status in statuses) / 1024


def memory_growth(workload: Workload, programs: int) -> float:
    sizes = []
    with Sandbox() as sandbox:
        for index in range(programs):
            if sandbox.run(f"{workload.source}NUMBER = {index}", workload.grids).grids != workload.expected:
                sys.exit(f"program {index} gave a wrong result")
            if (index + 1) % (programs // 10) == 0:
                sizes.append(resident_mb())
    print(f"\nMB of the harness and servers, at each tenth of {programs} programs:", *(f"{mb:.1f}" for mb in sizes))
    return max(sizes) - sizes[0]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--programs", type=int, default=10_000, help="length of the run that watches memory")
    programs = max(10, parser.parse_args().programs)
    cores = len(os.sched_getaffinity(0))
    print(f"Python {platform.python_version()}, numpy {np.__version__}, {cores} cores, load {os.getloadavg()[0]:.1f}\n")
    print(f"{'programs per second':<28}{'cores':>6}{'sandbox':>11}{'fresh':>9}{'speed-up':>10}")

    single = Workload("numpy, one 30x30 grid", NUMPY, 1, 30)
    (alone, speedup_alone), (together, speedup_together) = compare(single, 1), compare(single, cores)
    on_thirty = {}
    for workload in (
        Workload("numpy, thirty 12x12 grids", NUMPY, 30, 12),
        Workload("numpy, thirty 30x30 grids", NUMPY, 30, 30),
        Workload("scipy, thirty 12x12 grids", SCIPY, 30, 12),
    ):
        on_thirty[workload.name] = min(compare(workload, count)[1] for count in sorted({1, cores}))
    growth = memory_growth(single, programs)

    speedup, efficiency = min(speedup_alone, speedup_together), together / alone / cores
    targets = {
        f"speed-up on one grid {speedup:.1f}x, target {TARGET_SPEEDUP}x": speedup >= TARGET_SPEEDUP,
        **{
            f"{name} {ratio:.1f}x, target {TARGET_SPEEDUP}x": ratio >= TARGET_SPEEDUP
            for name, ratio in on_thirty.items()
        },
        f"scaling on one grid {efficiency:.0%}, target {TARGET_EFFICIENCY:.0%}": efficiency >= TARGET_EFFICIENCY,
        f"memory growth {growth:.1f} MB, target at most {TARGET_GROWTH_MB}": growth <= TARGET_GROWTH_MB,
    }
    print()
    for target, met in targets.items():
        print("met   " if met else "MISSED", target)
    return not all(targets.values())


if __name__ == "__main__":
    sys.exit(main())
