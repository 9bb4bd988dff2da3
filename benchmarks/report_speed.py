"""The page for 10,000 problems beside that for 100; and the time to read awkward replies of two lengths.

    python -m benchmarks.report_speed

Needs a browser and its driver, as the pages' tests do. Exits with 1 if the large page takes over 2 s to show a problem
or over 0.2 s for the median filter, or if reading is not linear.
"""

import sys
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import causalarc
from causalarc.problems.forms import FORMS
from causalarc.problems.solving import read_reply
from tests.reports.browsers import PROGRAMS, browser, programs_of

MOST_TO_OPEN, MOST_TO_FILTER = 2.0, 0.2  # seconds
MOST_GROWTH = 16  # for a reply 8 times as long; a quadratic reader would take 64 times
AWKWARD = [
    "[", "[[1,", "[[1]] ", "[ #", "((1", "1 ", "1\n", " ", "\n", "|", "| 1 |\n", "\\boxed{", "\\begin{array}",
    "<table>", "<",
    "<answer>", "<output>1</output>", "<think>", "</think>", "Answer: ", "\\text{", "```", "/*", "['1", "array([",
]  # fmt: skip
# Seconds from each choice of each filter, and from a search for the last problem, until the page is laid out again.
FILTER_TIMES = """(async (last) => {
    const seconds = [];
    const time = async (field, value, event) => {
        const start = performance.now();
        const drawn = new Promise((done) => (history.replaceState = done));  // the page's last step
        field.value = value;
        field.dispatchEvent(new Event(event));
        await drawn;
        detail.getBoundingClientRect();
        seconds.push((performance.now() - start) / 1000);
    };
    for (const select of document.querySelectorAll("#filters select")) {
        for (const option of [...select.options].reverse()) await time(select, option.value, "change");
    }
    await time(document.querySelector("#filters input"), last, "input");
    return seconds;
})(arguments[0])"""


def timed(function, *arguments) -> float:
    start = time.perf_counter()
    function(*arguments)
    return time.perf_counter() - start


def processor_seconds(page) -> float:
    """Of Chromium's process for the page. Other work on the machine hardly changes this, unlike the time waited."""
    page.driver.execute_cdp_cmd("Performance.enable", {})
    metrics = page.driver.execute_cdp_cmd("Performance.getMetrics", {})["metrics"]
    return next(metric["value"] for metric in metrics if metric["name"] == "ProcessTime")


def page_is_quick(problems: int, folder: Path) -> bool:
    tasks = causalarc.generate("standard", n=-(-problems // 3))
    runs = [causalarc.evaluate(tasks, solver) for solver in ("nearest-demo", "copy-input")]
    path = folder / f"{problems}.html"
    written = timed(causalarc.report, runs, path)
    names = [asked.id for asked in runs[0].problems()]
    print(f"{len(names)} problems, 2 runs: {path.stat().st_size / 1e6:.1f} MB, written in {written:.1f} s")
    quick = []
    for name in filter(programs_of, PROGRAMS):
        with browser(name) as page:
            page.open(path)
            page.wait_for_problem(names[0])
            opened = page.run("performance.now()") / 1000
            to_open = name == "chromium" and processor_seconds(page)
            seconds = page.run(FILTER_TIMES, names[-1])
            page.wait_for_problem(names[-1])
            print(
                f"  {name}: first problem shown after {opened:.2f} s; "
                f"{len(seconds)} filters take {median(seconds):.3f} s at the median, and at most {max(seconds):.3f} s"
            )
            if to_open:
                each = (processor_seconds(page) - to_open) / len(seconds)
                print(f"    processor time: {to_open:.2f} s to open, and {each:.3f} s a filter")
        quick.append(opened <= MOST_TO_OPEN and median(seconds) <= MOST_TO_FILTER)
    return bool(quick) and all(quick)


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
        _, large = (page_is_quick(problems, Path(folder)) for problems in (100, 10_000))
    return int(not large or growth > MOST_GROWTH)


if __name__ == "__main__":
    sys.exit(main())
