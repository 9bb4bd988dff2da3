"""A real Dask cluster of separate processes, on loopback alone."""

import json
import os
import subprocess
import sys
import time
from contextlib import contextmanager
from math import inf
from pathlib import Path
from tempfile import TemporaryDirectory

_DASK = [sys.executable, "-m", "dask"]
_LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


def wait_until(holds, seconds=120):
    deadline = time.monotonic() + seconds
    while not holds():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)


class LocalCluster:
    def __init__(self, folder):
        self.folder, self.workers = folder, []
        file = folder / "scheduler.json"
        self.scheduler = self._start("scheduler", "--port", "0", "--scheduler-file", file)
        wait_until(lambda: file.exists() and file.read_text().rstrip().endswith("}"))
        self.address = json.loads(file.read_text())["address"]

    def _start(self, *arguments):
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        environment = os.environ | {"OPENBLAS_NUM_THREADS": "1", "DASK_TEMPORARY_DIRECTORY": str(self.folder)}
        environment["DASK_DISTRIBUTED__WORKER__PROFILE__ENABLED"] = "False"  # as the manual advises
        return subprocess.Popen([*_DASK, *arguments, *_LOOPBACK], cwd=self.folder, env=environment, **quiet)

    def scale(self, n):
        """No nanny, so a worker that is killed stays dead."""
        self.workers = [worker for worker in self.workers if worker.poll() is None]
        while len(self.workers) < n:
            self.workers.append(self._start("worker", self.address, "--nthreads", "1", "--no-nanny"))
        with self._client() as client:
            wait_until(lambda: len(client.nthreads()) == n)

    def ration(self, calls):
        """Each worker does so many more calls, and then waits inside the next. So no job ends before a test strikes."""

        def on_worker():
            from causalarc.cluster import connection

            def rationed(*arguments, call=connection._call):
                while connection.calls_left <= 0:
                    time.sleep(0.01)
                connection.calls_left -= 1
                return call(*arguments)

            if not hasattr(connection, "calls_left"):
                connection._call = rationed
            connection.calls_left = calls

        with self._client() as client:
            client.run(on_worker)

    def worker_address(self):
        with self._client() as client:
            return next(iter(client.nthreads()))

    def kill_a_worker(self):
        """The others then go on at full speed."""
        victim = self.workers.pop(0)
        victim.kill()
        victim.wait()
        self.scale(len(self.workers))
        self.ration(inf)

    def _client(self):
        from distributed import Client

        return Client(self.address, set_as_default=False)

    def stop(self):
        for process in (*self.workers, self.scheduler):
            process.kill()
            process.wait()


@contextmanager
def local_cluster(workers):
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        cluster = LocalCluster(Path(folder))
        try:
            cluster.scale(workers)
            yield cluster
        finally:
            cluster.stop()
