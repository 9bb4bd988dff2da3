"""The page for 10,000 problems beside that for 100; and the time to read awkward replies of two lengths.

    python -m benchmarks.report_speed

Needs chromium. Exits with 1 if the large page takes over 2 s to show a problem, or reading is not linear.
"""

import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import causalarc
from causalarc.problems.forms import FORMS
from causalarc.problems.solving import read_reply
from tests.reports.chromium import chromium

MOST_SECONDS, MOST_GROWTH = 2.0, 16  # for a reply 8 times as long; a quadratic reader would take 64 times
AWKWARD = [
    "[", "[[1,", "[[1]] ", "[ #", "((1", "1 ", "1\n", " ", "\n", "|", "| 1 |\n", "\\boxed{", "\\begin{array}",
    "<table>", "<",
    "<answer>", "<output>1</output>", "<think>", "</think>", "Answer: ", "\\text{", "```", "/*", "['1", "array([",
]  # fmt: skip


def timed(function, *arguments) -> float:
    start = time.perf_counter()
    function(*arguments)
    return time.perf_counter() - start


def page_seconds(problems: int, folder: Path) -> float:
    tasks = causalarc.generate("standard", n=-(-problems // 3))
    run, path = causalarc.evaluate(tasks, "nearest-demo"), folder / f"{problems}.html"
    written = timed(causalarc.report, run, path)
    first, last = run.marks[0].id, run.marks[-1].id
    with chromium() as page:
        opened = timed(lambda: (page.open(path), page.wait_for_problem(first)))
        found = timed(lambda: (page.choose("id", last), page.wait_for_problem(last)))
    print(
        f"{len(run.marks)} problems: {path.stat().st_size / 1e6:.1f} MB, written in {written:.1f} s; "
        f"first problem shown after {opened:.2f} s; the last found and shown in {found:.3f} s"
    )
    return opened


def reading_growth() -> float:
    def seconds(piece: str, length: int) -> float:
        reply = "[[" * (piece in ("/*", " ")) + piece * (length // len(piece))
        return min(timed(read_reply, FORMS["grid"], reply) for _ in range(2))

    times = {piece: (seconds(piece, 12_500), seconds(piece, 100_000)) for piece in AWKWARD}
    growth, piece = max((long / short, piece) for piece, (short, long) in times.items() if long > 0.005)
    slowest = max(long for _, long in times.values())
    print(f"8 times the reply takes at most {growth:.1f} times as long ({piece!r}); 100 kB, at most {slowest:.2f} s")
    return growth


def main() -> int:
    growth = reading_growth()
    with TemporaryDirectory() as folder:
        _, large = (page_seconds(problems, Path(folder)) for problems in (100, 10_000))
    return int(large > MOST_SECONDS or growth > MOST_GROWTH)


if __name__ == "__main__":
    sys.exit(main())
