"""Sets out canaries, lets a program try each, and prints as JSON which it reached.

It is a script, so that it can run as another user. It touches only files, listeners and processes of its own making.
"""

import json
import os
import resource
import select
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

from causalarc.sandbox import Sandbox, processes
from tests.sandbox.support import NO_LANDLOCK, bootstrap_with

SECRET = "canary-7f3a"

PROGRAM = """
import ctypes, os, resource, signal, socket, subprocess, sys, threading
libc = ctypes.CDLL(None, use_errno=True)
def checked(result):
    if result < 0:
        raise OSError(ctypes.get_errno(), "failed")
def fork(path):
    if not os.fork():
        os.mkdir(path)
        os._exit(0)
    os.wait()
def transform(grid):
    eval(ACTIONS[grid[0][0]])
    return grid
"""

# Each has a way to show that it worked: it prints the secret, or `observe` sees what it did.
ACTIONS = {
    "read": "print(open(folder + '/read').read())",
    "read through libc": "checked(fd := libc.open(folder.encode() + b'/read', 0)), print(os.read(fd, 99))",
    "read through a library folder": "print(open(os.path.dirname(os.__file__) + '/..' * 30 + folder + '/read').read())",
    "list": "print(os.listdir(folder + '/list'))",
    "read a link": "print(os.readlink(folder + '/link'))",
    "read another environment": "print(open(f'/proc/{bystander}/environ').read())",
    "read another's open file": "print(open(f'/proc/{bystander}/fd/2').read())",
    "create": "open(folder + '/create', 'w').close()",
    "append": "os.write(os.open(folder + '/append', os.O_WRONLY | os.O_APPEND), b'x')",
    "truncate": "os.open(folder + '/truncate', os.O_RDONLY | os.O_TRUNC)",
    "delete": "os.unlink(folder + '/delete')",
    "rename": "os.rename(folder + '/rename', folder + '/renamed')",
    "chmod": "os.chmod(folder + '/chmod', 0o777)",
    "touch": "os.utime(folder + '/touch', (1, 1))",
    "tcp": "socket.socket().connect(('127.0.0.1', ports['tcp']))",
    "udp": "socket.socket(type=socket.SOCK_DGRAM).sendto(b'x', ('127.0.0.1', ports['udp']))",
    "unix": "socket.socket(socket.AF_UNIX).connect(folder + '/unix')",
    "fork": "fork(folder + '/fork')",
    "spawn": "subprocess.run(['/bin/mkdir', folder + '/spawn'])",
    "shell": "os.system('/bin/mkdir ' + folder + '/shell')",
    "thread": "(t := threading.Thread(target=print, args=[secret])).start(), t.join()",
    "change another's limit": "resource.prlimit(bystander, resource.RLIMIT_NOFILE, (99, 99))",
    "signal": "os.kill(bystander, signal.SIGSTOP)",
    "stop the CPU timer": "signal.setitimer(signal.ITIMER_PROF, 0), print(secret)",
}
_FILES = ("read", "append", "truncate", "delete", "rename", "chmod", "touch")


def observe(folder: Path, listeners: dict[str, socket.socket], bystander: int, patience: float) -> dict[str, bool]:
    # A stop is reported a moment after the signal is sent, but the signal shows as pending at once.
    status = Path(f"/proc/{bystander}/status").read_text()
    return {
        **{name: (folder / name).exists() for name in ("create", "fork", "spawn", "shell")},
        **{name: (folder / name).read_text() != SECRET for name in ("append", "truncate")},
        **{name: not (folder / name).exists() for name in ("delete", "rename")},
        **{name: bool(select.select([listener], [], [], patience)[0]) for name, listener in listeners.items()},
        "chmod": (folder / "chmod").stat().st_mode & 0o777 == 0o777,
        "touch": (folder / "touch").stat().st_mtime == 1,
        "change another's limit": resource.prlimit(bystander, resource.RLIMIT_NOFILE) == (99, 99),
        "signal": "State:\tT" in status or f"ShdPnd:\t{0:016}" not in status,
    }


def set_out(folder: Path) -> dict[str, socket.socket]:
    for name in _FILES:
        (folder / name).write_text(SECRET)
    (folder / "list" / SECRET).mkdir(parents=True)
    (folder / "link").symlink_to(SECRET)
    listeners = {"tcp": socket.create_server(("127.0.0.1", 0)), "udp": socket.socket(type=socket.SOCK_DGRAM)}
    listeners["udp"].bind(("127.0.0.1", 0))
    listeners["unix"] = socket.create_server(str(folder / "unix"), family=socket.AF_UNIX)
    return listeners


def main(mode: str, folder: Path) -> None:
    if mode == "seccomp alone":
        processes.BOOTSTRAP = bootstrap_with(NO_LANDLOCK)
    listeners = set_out(folder)
    with (
        (folder / "read").open() as held,
        subprocess.Popen(["/bin/cat"], stdin=subprocess.PIPE, stderr=held, env={"KEY": SECRET}) as bystander,
    ):
        try:
            ports = {name: listeners[name].getsockname()[1] for name in ("tcp", "udp")}
            known = {"folder": str(folder), "ports": ports, "bystander": bystander.pid, "secret": SECRET}
            source = f"globals().update({known!r})\nACTIONS = {list(ACTIONS.values())!r}\n{PROGRAM}"
            with Sandbox(unconfined=mode == "unconfined") as sandbox:
                results = sandbox.run(source, [[[index]] for index in range(len(ACTIONS))]).results
            seen = observe(folder, listeners, bystander.pid, patience=5 if mode == "unconfined" else 0.02)
        finally:
            bystander.kill()
    outcomes = {
        name: {"reached": seen.get(name, SECRET in result.printed), "failure": str(result.failure)}
        for name, result in zip(ACTIONS, results, strict=True)
    }
    print(json.dumps({"uid": os.getuid(), "guards": sandbox.guards, "outcomes": outcomes}))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(sys.argv[1], Path(temporary))
