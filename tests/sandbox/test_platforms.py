"""Where a mechanism is missing, a right program is scored right with a notice, or the sandbox does not start."""

import re
import subprocess
import sys

import pytest

from causalarc.sandbox import FailureKind, Limits, Sandbox, SandboxError
from tests.manual import page_of
from tests.sandbox.support import IDENTITY, LOOP, NO_LANDLOCK, has_landlock, needs_sandbox, refusing

NO_RESOURCE = "sys.modules['resource'] = None"
BAD_SETRLIMIT = "import resource\nresource.setrlimit = lambda *_: int('not allowed')"
LIKE_WINDOWS = f"""{NO_RESOURCE}
import os, signal
for name in ('SIGALRM', 'SIGPROF', 'SIGCHLD', 'setitimer', 'alarm', 'pthread_sigmask'): vars(signal).pop(name, None)
for name in ('fork', 'register_at_fork'): vars(os).pop(name, None)"""


def names_the_ways_out(error: SandboxError) -> bool:
    return all(way in str(error) for way in ("Linux container", "WSL2", "no_sandbox=True")) and "\n" not in str(error)


@pytest.mark.parametrize("platform", ["darwin", "win32"])
def test_other_systems_are_told_the_ways_out(monkeypatch, platform):
    monkeypatch.setattr(sys, "platform", platform)
    with pytest.raises(SandboxError, match=f"needs Linux, and this is {platform}") as caught:
        Sandbox()
    assert names_the_ways_out(caught.value)


@needs_sandbox
@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("import ctypes.util\nctypes.util.find_library = lambda name: None", "libseccomp is not installed"),
        ("sys.modules['pyseccomp'] = None", "pyseccomp"),
        ("sys.modules['scipy'] = None", "scipy"),
        (refusing("'prctl', s.Arg(0, s.EQ, 22)"), "the kernel refused"),
        (BAD_SETRLIMIT, "ValueError"),
        ("import inside.guards as s\ns.SyscallFilter.install = lambda self: None", "was not forbidden to"),
        ("import inside.program as p\np._as_json = lambda *_: b'[[1]]'", "a correct program failed"),
    ],
    ids=["libseccomp", "pyseccomp", "scipy", "seccomp", "setrlimit", "idle guard", "broken runner"],
)
@pytest.mark.slow
def test_a_fault_of_the_platform_stops_the_start(break_platform, fault, cause):
    break_platform(fault)
    with pytest.raises(SandboxError, match=cause) as caught:
        Sandbox()
    assert names_the_ways_out(caught.value)


@pytest.mark.parametrize("fault", [LIKE_WINDOWS, BAD_SETRLIMIT], ids=["like Windows", "setrlimit raises"])
@pytest.mark.slow
def test_without_rlimits_or_signals_the_wall_clock_still_holds(break_platform, monkeypatch, fault):
    if fault == BAD_SETRLIMIT:
        pytest.importorskip("resource")
    else:
        monkeypatch.delattr("os.killpg", raising=False)
    break_platform(fault)
    with Sandbox(Limits(wall_seconds=0.5), unconfined=True) as sandbox:
        assert sandbox.run(IDENTITY, [[[1]]]).grids == [[[1]]]
        assert sandbox.run(LOOP, [[[1]]]).results[0].failure.kind == FailureKind.TIMEOUT
    assert sandbox.guards == ("wall-clock", "output")
    assert re.match("programs ran without a sandbox.*cpu limit is not.*memory limit is not", " ".join(sandbox.notices))


def test_an_unconfined_process_that_cannot_start_is_an_error(break_platform):
    break_platform("sys.modules['numpy'] = None")
    with pytest.raises(SandboxError, match=r"even without the sandbox: .*numpy"):
        Sandbox(unconfined=True)


@needs_sandbox
def test_without_landlock_a_module_that_cannot_be_loaded_is_not_the_programs_fault(break_platform):
    break_platform(NO_LANDLOCK)
    with Sandbox() as sandbox:
        assert "no Landlock" in sandbox.notices[0]
        usual = "import statistics, scipy.signal, numpy as np\ndef transform(g): return np.unique(g)[None]"
        assert sandbox.run(usual, [[[1]]]).grids == [[[1]]]
        for real in ("import colorsys", "from numpy.lib import recfunctions"):
            with pytest.raises(SandboxError, match=f"needs .*{real.split()[-1]}, which cannot be imported"):
                sandbox.run(real, [[[1]]])
        for invented in ("import scipy.arc", "from numpy import arc", "import networkx"):
            assert sandbox.run(invented, [[[1]]]).results[0].failure.kind == FailureKind.EXCEPTION


@pytest.mark.skipif(not has_landlock(), reason="the kernel has no Landlock")
def test_with_everything_in_force_there_is_no_notice(sandbox):
    assert sandbox.guards == ("seccomp", "landlock", "cpu", "memory", "wall-clock", "output")
    assert sandbox.notices == ()


def test_importing_needs_nothing_heavy_and_nothing_of_linux():
    blocked = ("numpy", "scipy", "resource", "fcntl", "pyseccomp", "landlock", "ctypes")
    script = f"import sys\nsys.modules.update(dict.fromkeys({blocked}))\nimport causalarc.sandbox"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


@needs_sandbox
def test_the_manuals_example_prints_what_it_says(capsys):
    manual = page_of("sandbox")
    example, printed = re.search(r"^````python\n(.*?)^````\s+```text\n(.*?)^```", manual, re.S | re.M).groups()
    exec(example, {})
    assert capsys.readouterr().out == printed
