"""Real model servers, on loopback."""

import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

HOST = "127.0.0.1"


def free_port():
    with socket.socket() as probe:
        probe.bind((HOST, 0))
        return probe.getsockname()[1]


@contextmanager
def running(command, port, folder, env=(), ready="/health"):
    """Yields the endpoint's address. The server runs in `folder`, and leaves its log there."""
    log = folder / "log"
    with log.open("w") as output:
        process = subprocess.Popen(
            [str(word) for word in command], env=os.environ | {"OMP_NUM_THREADS": "1"} | dict(env),
            cwd=folder, stdout=output, stderr=output, start_new_session=True,
        )  # fmt: skip
    try:
        deadline = time.monotonic() + 400
        while not _answers(f"http://{HOST}:{port}{ready}"):
            assert process.poll() is None, log.read_text()
            assert time.monotonic() < deadline, log.read_text()
            time.sleep(0.3)
        yield f"http://{HOST}:{port}/v1"
    finally:
        process.terminate()  # Ollama's runner is in a group of its own, and only Ollama can stop it
        with suppress(subprocess.TimeoutExpired):
            process.wait(3)
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)  # the server has children
        process.wait()


def served(name, folder):
    """Behind `transformers serve`."""
    program, port = Path(sys.executable).with_name("transformers"), free_port()
    options = ["--host", HOST, "--port", port, "--device", "cpu", "--dtype", "float32"]
    return running([program, "serve", name, *options], port, folder)


def _answers(url):
    try:
        build_opener(ProxyHandler({})).open(url, timeout=5).close()
    except OSError:
        return False
    return True
