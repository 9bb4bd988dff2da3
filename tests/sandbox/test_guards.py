"""Every guard, against canaries that are shown to be within reach when the guard is off."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import causalarc
from causalarc.sandbox import FailureKind, Sandbox
from tests.sandbox.support import IDENTITY, has_landlock, needs_sandbox

pytestmark = needs_sandbox

REPOSITORY = Path(__file__).parents[2]
ENVIRONMENT = {"PYTHONPATH": f"{REPOSITORY}:{Path(np.__file__).parents[1]}", "PYTHONDONTWRITEBYTECODE": "1"}
NOBODY = ["--reuid", "65534", "--regid", "65534", "--clear-groups"]


def python_of(user: str) -> list[str]:
    if (user == "root") == (os.getuid() == 0):
        return [sys.executable]
    if user == "root":
        pytest.skip("the tests do not run as root")
    if setpriv := shutil.which("setpriv"):
        for python in (sys.executable, f"/usr/bin/python3.{sys.version_info.minor}"):
            command = [setpriv, *NOBODY, "/usr/bin/env", python]  # setpriv's own exec still has root's rights
            probe = [*command, "-c", "import orjson, tests.sandbox.support"]
            if subprocess.run(probe, env=ENVIRONMENT, cwd="/", capture_output=True).returncode == 0:
                return command
    pytest.skip("needs setpriv (util-linux), and a Python of this version and a checkout that `nobody` can read")


@pytest.mark.parametrize("user", ["root", "unprivileged"])
@pytest.mark.parametrize("mode", ["confined", "seccomp alone", "unconfined"])
def test_canaries_are_reached_only_without_the_guards(user, mode):
    if mode == "confined" and not has_landlock():
        pytest.skip("the kernel has no Landlock")
    command = [*python_of(user), "-m", "tests.sandbox.canaries", mode]
    report = json.loads(subprocess.run(command, env=ENVIRONMENT, cwd="/", stdout=subprocess.PIPE, check=True).stdout)

    assert (report["uid"] == 0) == (user == "root")
    assert ("seccomp" in report["guards"], "landlock" in report["guards"]) == (mode != "unconfined", mode == "confined")
    assert len(report["outcomes"]) == 24
    for name, outcome in report["outcomes"].items():
        assert outcome["reached"] == (mode == "unconfined"), (name, outcome)
        assert outcome["failure"].startswith("None" if mode == "unconfined" else "forbidden at line"), (name, outcome)


# Looks through all of the process's writable memory for a word, which it is given backwards and holds only so.
SEARCH = """
import ctypes
def transform(grid):
    backwards = bytes(grid[0])
    return [[int(any(backwards in ctypes.string_at(start, end - start)[::-1] for start, end in grid[1:]))]]
"""


def memory_holds(sandbox, word: str, server: int, prelude: str = "") -> bool:
    lines = [line.split() for line in Path(f"/proc/{server}/maps").read_text().splitlines()]
    spans = [[int(end, 16) for end in line[0].split("-")] for line in lines if line[1] == "rw-p"]
    ((found,),) = sandbox.run(prelude + SEARCH, [[list(word.encode()[::-1]), *spans]]).grids[0]
    return bool(found)


def test_a_program_finds_no_key_and_nothing_of_earlier_programs_in_its_memory(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "canary-key-51c9")
    with Sandbox() as sandbox:
        ((server,),) = sandbox.run("import os\ndef transform(g): return [[os.getppid()]]", [[[0]]]).grids[0]
        sandbox.run("print('canary-source-09be')\n" + IDENTITY, [[[7351826490]]])

        assert memory_holds(sandbox, "OPENBLAS_NUM_THREADS=1", server)
        assert memory_holds(sandbox, "canary-source-09be", server, prelude="kept = 'canary-source-09be'")
        for secret in ("canary-key-51c9", "canary-source-09be", "7351826490"):
            assert not memory_holds(sandbox, secret, server)


def test_a_program_inherits_no_descriptor_but_its_own(sandbox):
    source = "import os\ndef transform(grid):\n    os.read(grid[0][0], 0)\n    return grid"
    grids = sandbox.run(source, [[[descriptor]] for descriptor in range(100)]).grids
    assert [grid[0][0] for grid in grids if grid] == [0, 1, 2, 3]


def test_a_program_cannot_change_the_next(sandbox):
    check = "import builtins, numpy as np\ndef transform(g): return [[int(hasattr(builtins, 'mark') or not np.rot90)]]"
    vandal = "import builtins, numpy\nbuiltins.mark = numpy.rot90 = None\n"
    assert sandbox.run(vandal + check, [[[0]]]).grids == [[[1]]]
    assert sandbox.run(check, [[[0]]]).grids == [[[0]]]


@pytest.mark.parametrize("path", [causalarc.__file__, pytest.__file__])
def test_the_worlds_and_other_packages_cannot_be_read(sandbox, path):
    (result,) = sandbox.run(f"def transform(grid): open({path!r})", [[[0]]]).results
    assert result.failure.kind == FailureKind.FORBIDDEN


def test_a_later_input_cannot_be_fetched_before_the_result_is_given(sandbox):
    source = """
import gc, os, signal
def give_up(*_): raise TimeoutError
def transform(grid):
    print([bytes(o._buffer) for o in gc.get_objects() if type(o).__name__ == "FrameReader"])
    signal.signal(signal.SIGALRM, give_up)
    signal.setitimer(signal.ITIMER_REAL, 0.1)
    print(os.read(3, 999))
"""
    first, _ = sandbox.run(source, [[[1]], [[987654]]]).results
    assert (first.failure.message, first.printed) == ("TimeoutError", "[b'']\n")


def test_text_printed_for_a_later_input_stays_with_that_input(sandbox):
    execution = sandbox.run("print('loading')\ndef transform(grid): print(grid, end='')", [[[1]], [[2]]])
    assert [result.printed for result in execution.results] == ["[[1]]", "[[2]]"]
    assert execution.printed == "loading\n[[1]][[2]]"


@pytest.mark.parametrize(
    "forgery",
    [
        "frame(b'G', b'[[true]]')",
        "frame(b'G', b'[[1],[2,3]]')",
        "frame(b'G', b'[[1.0]]')",
        "frame(b'G', b'[[[1]]]')",
        "frame(b'G', b'[[]]')",
        "frame(b'G', b'[[99999999999999999999999]]')",
        "frame(b'G', b'[' * 60000)",
        "frame(b'G', pickle.dumps([[1]]))",
        "frame(b'D', b'')",
        "frame(b'D', bytes([0, 0, 0, 0, 1]))",
        "frame(b'D', bytes([2, 0, 0, 0, 1, 2, 3]))",
        "frame(b'D', bytes([1, 0, 0, 0, 10]))",
        "frame(b'D', bytes([200, 0, 0, 0]) + bytes(200 * 200))",
        "b'G\\xff\\xff\\xff\\xff'",
        "frame(b'B', b'the sandbox is broken')",
        "frame(b'R', b'{}')",
        "frame(b'P', b'x' * 60000) * 2",
        "frame(b'P', b'')",
        """frame(b'F', b'{"kind": "right", "message": "", "line": 1, "module": ""}')""",
    ],
)
def test_a_forged_reply_is_the_programs_failure(sandbox, forgery):
    source = f"import os, pickle\nfrom inside.wire import frame\ndef transform(g):\n os.write(3, {forgery})\n return g"
    for result in sandbox.run(source, [[[1]], [[2]]]).results:
        assert str(result.failure) == "forbidden: the program wrote to the sandbox's own channel"


def test_a_program_cannot_pass_for_a_fault_of_the_sandbox_by_hanging_up(sandbox):
    (result,) = sandbox.run("import os\ndef transform(grid): os.close(3)", [[[1]]]).results
    assert result.failure.kind == FailureKind.FORBIDDEN


def test_a_program_cannot_drive_the_terminal(sandbox):
    source = "def transform(grid):\n    print('\\x1b[2J')\n    raise ValueError('\\x1b[2J\\n\\ud800' + 'x' * 9999)"
    (result,) = sandbox.run(source, [[[1]]]).results
    assert result.printed == "\\x1b[2J\n"
    assert result.failure.message.isprintable()
    assert len(result.failure.message) == 300
