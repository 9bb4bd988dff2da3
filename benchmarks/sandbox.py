"""CPU time for a program in the sandbox, beside a fresh Python process; scaling with cores; memory over a long run.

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
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from causalarc.grids.checks import Grid
from causalarc.sandbox import Sandbox

TARGET_SPEEDUP = 20
TARGET_EFFICIENCY = 0.75  # of perfect scaling
TARGET_GROWTH_MB = 2
ROUNDS = 5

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


def per_second(job: Callable[[], object], count: int, threads: int) -> float:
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


def own_processes() -> list[list[str]]:
    """The fields of /proc/PID/stat, from the state on, for this process and its children, which are the servers."""
    found = []
    for path in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            fields = path.read_text().rpartition(")")[2].split()
            if str(os.getpid()) in (path.parent.name, fields[1]):
                found.append(fields)
    return found


def cpu_ms(job: Callable[[], object], count: int) -> float:
    """For each call, in every process that takes part, with those that have ended."""

    def ticks() -> int:
        return sum(int(field) for fields in own_processes() for field in fields[11:15])

    start = ticks()
    for _ in range(count):
        job()
    return 1000 * (ticks() - start) / os.sysconf("SC_CLK_TCK") / count


def speedup(workload: Workload) -> float:
    """The two take turns, so that other load on the machine hits both."""
    with on_cores(1), Sandbox() as sandbox:
        rounds = [
            (cpu_ms(lambda: workload.in_sandbox(sandbox), 100), cpu_ms(workload.in_fresh_process, 5))
            for _ in range(ROUNDS)
        ]
    confined, fresh = (statistics.median(times) for times in zip(*rounds, strict=True))
    print(f"{workload.name:<28}{confined:>9.1f}{fresh:>9.0f}{fresh / confined:>9.1f}x", flush=True)
    return float(fresh / confined)


def throughput(workload: Workload, cores: int) -> float:
    with on_cores(cores), Sandbox(workers=cores) as sandbox:
        # The first round starts every worker's server.
        _, *rates = (per_second(lambda: workload.in_sandbox(sandbox), 200 * cores, cores) for _ in range(4))
    return statistics.median(rates)


def resident_mb() -> float:
    return sum(int(fields[21]) for fields in own_processes()) * os.sysconf("SC_PAGE_SIZE") / 2**20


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
    print(f"{'CPU ms for a program':<28}{'sandbox':>9}{'fresh':>9}{'speed-up':>10}")
    single = Workload("numpy, one 30x30 grid", NUMPY, 1, 30)
    speedups = {
        workload.name: speedup(workload)
        for workload in (
            single,
            Workload("numpy, thirty 12x12 grids", NUMPY, 30, 12),
            Workload("numpy, thirty 30x30 grids", NUMPY, 30, 30),
            Workload("scipy, thirty 12x12 grids", SCIPY, 30, 12),
        )
    }
    efficiency = throughput(single, cores) / throughput(single, 1) / cores
    growth = memory_growth(single, programs)

    targets = {
        f"{name}: {found:.1f}x, target {TARGET_SPEEDUP}x": found >= TARGET_SPEEDUP for name, found in speedups.items()
    }
    targets |= {
        f"scaling on one grid {efficiency:.0%}, target {TARGET_EFFICIENCY:.0%}": efficiency >= TARGET_EFFICIENCY,
        f"memory growth {growth:.1f} MB, target at most {TARGET_GROWTH_MB}": growth <= TARGET_GROWTH_MB,
    }
    print()
    for target, met in targets.items():
        print("met   " if met else "MISSED", target)
    return not all(targets.values())


if __name__ == "__main__":
    sys.exit(main())
