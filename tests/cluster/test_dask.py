import re
import shlex
import shutil
import signal
import socket
import subprocess
import sys
from contextlib import contextmanager
from math import inf
from pathlib import Path

import pytest

import causalarc
from causalarc.cluster.connection import Cluster
from causalarc.cluster.shards import ShardFolder, make_on
from causalarc.generators.recipes import make_plan
from tests.cluster.local import local_cluster, wait_until
from tests.cluster.test_arrays import inodes, joined
from tests.extras import needs
from tests.manual import page_of

pytestmark = [pytest.mark.slow, needs("distributed")]
ROOT = Path(__file__).parents[2]
GENERATE = ("generate", "--suite", "standard", "-n", "600")


@pytest.fixture(scope="module")
def shared_cluster():
    with local_cluster(2) as cluster:
        yield cluster


@pytest.fixture
def cluster(shared_cluster):
    shared_cluster.scale(2)
    shared_cluster.ration(inf)
    return shared_cluster


@contextmanager
def begun(*arguments):
    # A suite that runs in the background of a shell ignores Ctrl-C, and so would its children.
    code = "import signal; signal.signal(signal.SIGINT, signal.SIG_DFL); from causalarc.cli import main; main()"
    with subprocess.Popen([sys.executable, "-c", code, *arguments], stderr=subprocess.PIPE, text=True) as job:
        try:
            yield job
        finally:
            job.kill()


def test_a_killed_worker_and_an_interrupt_lose_nothing(cli, cluster):
    command = (*GENERATE, "--scheduler", cluster.address, "--shard-size", "20", "-o", "shards")
    cluster.ration(2)
    with begun(*command) as job:
        wait_until(lambda: len(inodes()) >= 2)
        job.send_signal(signal.SIGINT)
        assert (job.wait(60), job.stderr.read().strip()) == (130, "causalarc: interrupted")
    before = inodes()
    cluster.ration(4)
    with begun(*command) as job:
        wait_until(lambda: len(inodes()) >= len(before) + 4)
        assert len(inodes()) <= 12
        cluster.kill_a_worker()
        assert (job.wait(120), len(job.stderr.readlines())) == (0, 1)
    assert before.items() <= inodes().items()
    cli(*GENERATE, "-o", "whole.jsonl")
    assert joined() == Path("whole.jsonl").read_bytes()


@pytest.mark.parametrize("copied", [False, True], ids=["nothing", "a copy"])
def test_workers_need_not_see_the_folder(cli, cluster, copied):
    plan = make_plan(worlds=["corner-echo"])
    folder = ShardFolder(Path("shards"), plan, range(7), 3)
    folder.prepare()
    if copied:
        shutil.copytree("shards", cluster.folder / "shards")
    # In each process this link leads to its own working folder, and the workers have another.
    folder.path = Path("/proc/self/cwd/shards")
    remote = Cluster(cluster.address)
    assert len(list(make_on(remote, plan, folder, folder.shards))) == 3
    remote.close()
    cli("generate", "--world", "corner-echo", "-n", 7, "-o", "whole.jsonl")
    assert joined() == Path("whole.jsonl").read_bytes()


def test_a_users_world_travels_with_the_job(cli, cluster):
    Path("lamps.py").write_text((ROOT / "examples" / "three_lamps.py").read_text())
    command = ("generate", "--world", "lamps.py", "-n", 6)
    assert cli(*command, "--scheduler", cluster.address, "--shard-size", 2, "-o", "shards").status == 0
    cli(*command, "-o", "whole.jsonl")
    assert joined() == Path("whole.jsonl").read_bytes()
    done = cli("evaluate", "shards", "--solver", "ideal", "--scheduler", cluster.address, "-o", "run", "--json")
    assert (done.json["correct"], done.json["n"]) == (18, 18)


def test_an_evaluation_outlives_a_worker_and_scores_the_same(cli, cluster):
    cli("generate", "--suite", "ladder", "-n", 64, "-o", "tasks.jsonl")
    command = ("evaluate", "tasks.jsonl", "--solver", "ideal-below")
    cluster.ration(5)
    with begun(*command, "--scheduler", cluster.address, "-o", "spread") as job:
        log = Path("spread/results.jsonl")
        wait_until(lambda: log.exists() and log.stat().st_size)
        assert log.read_text().count("\n") <= 10
        cluster.kill_a_worker()
        assert job.wait(120) == 0
    assert causalarc.Run("spread").summary == causalarc.evaluate("tasks.jsonl", "ideal-below").summary


def test_a_function_runs_on_the_workers(cluster, tasks):
    def process(problem):
        return causalarc.Solution(evidence={"pid": __import__("os").getpid()})

    class Where(causalarc.Solver):
        name = "where"

        def solve(self, problem, attempts):
            return process(problem)

    run = causalarc.evaluate(tasks, Where(), scheduler=cluster.address)
    assert {result.evidence["pid"] for _, result in run.records()} <= {worker.pid for worker in cluster.workers}


def test_a_model_and_its_key_stay_here(cli, cluster, task_file):
    model = ("--model", "m", "--base-url", "http://127.0.0.1:9/v1")
    cli("evaluate", task_file, *model, "--scheduler", cluster.address, "-o", "run").refused("call no model")


def test_another_release_is_refused(cli, cluster, monkeypatch):
    monkeypatch.setattr("causalarc.cluster.connection.__version__", "99")
    cli(*GENERATE, "--scheduler", cluster.address, "-o", "shards").refused(causalarc.__version__, "install 99")


@pytest.mark.parametrize("silent", [False, True], ids=["closed", "silent"])
def test_a_scheduler_that_is_not_there(cli, monkeypatch, silent):
    monkeypatch.setattr("causalarc.cluster.connection._CONNECT_SECONDS", 0.3)
    with socket.socket() as port:
        port.bind(("127.0.0.1", 0))
        if silent:
            port.listen()
        address = f"tcp://127.0.0.1:{port.getsockname()[1]}"
        cli(*GENERATE, "--scheduler", address, "-o", "shards").refused(address, "no Dask scheduler")
    assert not Path("shards").exists()


def test_a_workers_address_is_not_taken_for_the_schedulers(cli, cluster):
    cli(*GENERATE, "--scheduler", cluster.worker_address(), "-o", "shards").refused("it is a worker", "Scheduler at")


@needs("numba")
def test_the_manual(cli, cluster):
    text = page_of("scaling").replace("tcp://127.0.0.1:8786", cluster.address)
    lines = re.findall(r"^causalarc (.*)", text, re.MULTILINE)
    assert lines
    for line in lines:
        small = line.replace("-n 100000", "-n 4").replace("--time-limit 2", "--time-limit 0.05")
        for job in range(4 if "$JOB" in line else 1):
            assert cli(*shlex.split(small.replace("$JOB", str(job)))).status == 0, line


def test_a_scheduler_that_dies_stops_the_job_cleanly(cli, cluster):
    """It ends the shared cluster, so it comes last."""
    cluster.ration(1)
    with begun(*GENERATE, "--scheduler", cluster.address, "--shard-size", "10", "-o", "shards") as job:
        wait_until(inodes)
        cluster.scheduler.kill()
        status, said = job.wait(120), job.stderr.read()
    assert (status, len(said.splitlines()), "resumes" in said) == (1, 1, True), said
