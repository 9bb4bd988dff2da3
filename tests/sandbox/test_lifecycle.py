"""Starting, sharing, losing and closing the sandbox's processes."""

import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import pytest

from causalarc.errors import InputError
from causalarc.sandbox import Sandbox, SandboxError
from tests.sandbox.support import IDENTITY, eventually, needs_sandbox

pytestmark = needs_sandbox

WHO = "import os\ndef transform(grid): return [[os.getppid(), os.getpid()]]"
ASLEEP = "import time\ntime.sleep(999)"
NAP = "import time\ntime.sleep(0.5)\n"


def read(pid: int, name: str) -> str:
    with suppress(OSError):
        return Path(f"/proc/{pid}/{name}").read_text()
    return ""


def descendants(parent: int) -> set[int]:
    pids = [int(path.name) for path in Path("/proc").glob("[0-9]*")]
    children = {pid for pid in pids if f"\nPPid:\t{parent}\n" in read(pid, "status")}
    return children.union(*map(descendants, children))


def alive(pids: set[int]) -> set[int]:
    return {pid for pid in pids if (status := read(pid, "status")) and "State:\tZ" not in status}


def sleepers(pids: set[int]) -> set[int]:
    if read(os.getpid(), "wchan") == "":
        pytest.skip("the kernel does not say what a process waits for")
    return {pid for pid in pids if "nanosleep" in read(pid, "wchan")}


def server_of(sandbox: Sandbox) -> int:
    return sandbox.run(WHO, [[[0]]]).grids[0][0][0]


def test_threads_share_the_workers_and_get_their_own_results():
    source = "import os\ndef transform(grid): return [[grid[0][0] + {}, os.getppid()]]"
    with Sandbox(workers=2) as sandbox, ThreadPoolExecutor(6) as threads:
        rows = list(threads.map(lambda n: sandbox.run(source.format(n), [[[n]]]).grids[0][0], range(60)))
    assert [total for total, _ in rows] == list(range(0, 120, 2))
    assert len({server for _, server in rows}) == 2


@pytest.mark.parametrize("unconfined", [False, True])
@pytest.mark.slow
def test_closing_ends_running_programs_and_leaves_no_process(unconfined):
    before = descendants(os.getpid())
    with ThreadPoolExecutor(3) as threads, Sandbox(workers=2, unconfined=unconfined) as sandbox:
        runs = [threads.submit(sandbox.run, ASLEEP, [[[0]]]) for _ in range(3)]
        assert eventually(lambda: len(sleepers(descendants(os.getpid()) - before)) == 2)
        started = descendants(os.getpid()) - before
    assert not [pid for pid in started if Path(f"/proc/{pid}").exists()]
    for run in runs:
        with pytest.raises(SandboxError, match="closed"):
            run.result()
    with pytest.raises(SandboxError, match="closed"):
        sandbox.run(IDENTITY, [[[0]]])


def test_a_server_that_dies_while_idle_is_replaced(sandbox):
    server = server_of(sandbox)
    family = {server, *descendants(server)}
    os.kill(server, signal.SIGKILL)
    assert eventually(lambda: not alive(family))
    assert server_of(sandbox) != server


@pytest.mark.parametrize("victim", ["server", "program"])
def test_a_program_killed_from_outside_is_run_again(sandbox, victim):
    server = server_of(sandbox)
    with ThreadPoolExecutor(1) as thread:
        run = thread.submit(sandbox.run, NAP + WHO, [[[0]]])
        children = Path(f"/proc/{server}/task/{server}/children")  # a scan of every process can outlast the nap
        assert eventually(lambda: sleepers(set(map(int, children.read_text().split()))))
        (program,) = sleepers(set(map(int, children.read_text().split())))
        os.kill(server if victim == "server" else program, signal.SIGKILL)
        ((_, second_try),) = run.result().grids[0]
    assert second_try != program
    assert not alive({program})


def test_a_program_killed_twice_is_an_error_and_no_result():
    before = descendants(os.getpid())
    with ThreadPoolExecutor(1) as thread, Sandbox() as sandbox:
        run = thread.submit(sandbox.run, ASLEEP, [[[0]]])

        def kill_until_done():
            for pid in sleepers(descendants(os.getpid()) - before):
                with suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
            return run.done()

        assert eventually(kill_until_done)
        with pytest.raises(SandboxError, match="ended from outside, by SIGKILL"):
            run.result()


def test_a_harness_that_is_killed_leaves_no_process():
    script = f"from causalarc.sandbox import Sandbox\nSandbox().run({ASLEEP!r}, [[[0]]])"
    with subprocess.Popen([sys.executable, "-c", script]) as harness:
        try:
            assert eventually(lambda: sleepers(descendants(harness.pid)))
            started = descendants(harness.pid)
        finally:
            harness.kill()
    assert eventually(lambda: not alive(started))


def test_a_fork_of_the_harness_neither_uses_nor_closes_its_parents_sandbox():
    script = f"""
import os
from causalarc.sandbox import Sandbox, SandboxError
with Sandbox() as sandbox:
    server = lambda: sandbox.run({WHO!r}, [[[0]]]).grids[0][0][0]
    first = server()
    if os.fork():
        os.wait()
        print(server() == first)
    else:
        try:
            server()
        except SandboxError as error:
            print(error)
"""
    printed = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert printed == "a sandbox cannot be used after a fork; make one in each process\nTrue\n"


def test_descriptors_do_not_pile_up(sandbox):
    def open_descriptors():
        return len(list(Path("/proc/self/fd").iterdir()))

    server, before = server_of(sandbox), open_descriptors()
    # The server may hold only 32, so it would have to be replaced if it leaked any.
    assert {server_of(sandbox) for _ in range(50)} == {server}
    assert open_descriptors() <= before


@pytest.mark.parametrize("workers", [0, 1.5, True])
def test_a_bad_number_of_workers_is_refused(workers):
    with pytest.raises(InputError, match="workers must be"):
        Sandbox(workers=workers)
