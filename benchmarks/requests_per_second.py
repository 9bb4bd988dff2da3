"""Throughput of an evaluation, beside a bare loop over the openai client with the same prompts.

    python -m benchmarks.requests_per_second [--tasks 320]

The server is a stub on loopback, in a process of its own, that answers after 200 ms. Exits with 1 if the target is
missed.
"""

import argparse
import os
import statistics
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from multiprocessing import Pipe, Process
from multiprocessing.connection import Connection
from pathlib import Path
from tempfile import TemporaryDirectory

import openai

import causalarc
from causalarc.evaluators.evaluator import Evaluation, Watcher
from causalarc.evaluators.records import Manifest
from causalarc.evaluators.respondents import respondent_of
from causalarc.prompts.cases import Composer
from causalarc.solvers.model import ModelSolver
from tests.stub_server import StubServer

DELAY, WORKERS, TARGET, ROUNDS = 0.2, 64, 0.85, 3


def serve(pipe: Connection) -> None:
    def answer(request: object) -> str:
        time.sleep(DELAY)
        server.requests.clear()
        return f"The output is {[[1] * 10] * 10}"

    with StubServer(answer) as server:
        pipe.send(server.url)
        pipe.recv()


def bare_loop(url: str, prompts: list) -> float:
    start = time.perf_counter()
    with openai.OpenAI(base_url=url, api_key="none") as client, ThreadPoolExecutor(WORKERS) as pool:
        list(pool.map(lambda messages: client.chat.completions.create(model="m", messages=messages), prompts))
    return len(prompts) / (time.perf_counter() - start)


class Stopwatch(Watcher):
    def start(self, manifest: Manifest) -> None:
        self.posed = time.perf_counter()


def evaluation(url: str, tasks: list[causalarc.Task]) -> tuple[float, float]:
    """Requests a second with an empty cache: once the prompts are ready, as the bare loop's are; and from the file."""
    with TemporaryDirectory() as folder:
        os.environ["CAUSALARC_CACHE"] = folder
        source, watch = Path(folder, "tasks.jsonl"), Stopwatch()
        causalarc.save(tasks, source)
        start = time.perf_counter()
        respondent = respondent_of(ModelSolver(causalarc.Endpoint("m", url, api_key="none")))
        run = Evaluation(causalarc.load(source), "tasks", Composer(), respondent).run(
            Path(folder, "run"), WORKERS, watcher=watch
        )
        summary, end = run.summary, time.perf_counter()
    if summary["errors"]:
        sys.exit(f"{summary['errors']} requests failed")
    return summary["n"] / (end - watch.posed), summary["n"] / (end - start)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tasks", type=int, default=320)
    ours, theirs = Pipe()
    Process(target=serve, args=(theirs,), daemon=True).start()
    url, tasks = ours.recv(), causalarc.generate("standard", n=parser.parse_args().tasks)
    prompts = [list(case.problem.messages) for case in Composer().cases(tasks)]
    bare_loop(url, prompts[:WORKERS])  # both import what they need before they are timed
    evaluation(url, tasks[:WORKERS])
    ratios = []
    for _ in range(ROUNDS):
        bare, (sending, whole) = bare_loop(url, prompts), evaluation(url, tasks)
        ratios.append(sending / bare)
        print(
            f"{len(prompts)} requests: bare loop {bare:.0f}/s; causalarc {sending:.0f}/s ({sending / bare:.0%}), "
            f"or {whole:.0f}/s ({whole / bare:.0%}) with reading the tasks and writing the prompts"
        )
    print(f"median {statistics.median(ratios):.0%}; the target is {TARGET:.0%}")
    return int(statistics.median(ratios) < TARGET)


if __name__ == "__main__":
    sys.exit(main())
