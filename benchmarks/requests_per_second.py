"""Throughput of an evaluation, beside a bare loop over the openai client with the same prompts.

    python -m benchmarks.requests_per_second [--tasks 320]

The server is a stub on loopback, in a process of its own, that answers after 200 ms. Exits with 1 if the target is
missed.
"""

import argparse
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
from causalarc.prompts.cases import Composer
from tests.stub_server import StubServer

DELAY, WORKERS, TARGET, ROUNDS = 0.2, 64, 0.9, 3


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


def evaluation(url: str, tasks: list[causalarc.Task]) -> float:
    """Requests a second, from the task file to the summary."""
    with TemporaryDirectory() as folder:
        source = Path(folder, "tasks.jsonl")
        causalarc.save(tasks, source)
        start = time.perf_counter()
        model = causalarc.Endpoint("m", url, api_key="none")
        summary = causalarc.evaluate(source, model, workers=WORKERS, progress=False).summary
        seconds = time.perf_counter() - start
    if summary["errors"]:
        sys.exit(f"{summary['errors']} requests failed")
    return summary["n"] / seconds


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
        bare, whole = bare_loop(url, prompts), evaluation(url, tasks)
        ratios.append(whole / bare)
        print(f"{len(prompts)} requests: bare loop {bare:.0f}/s; causalarc {whole:.0f}/s ({whole / bare:.0%})")
    print(f"median {statistics.median(ratios):.0%}; the target is {TARGET:.0%}")
    return int(statistics.median(ratios) < TARGET)


if __name__ == "__main__":
    sys.exit(main())
