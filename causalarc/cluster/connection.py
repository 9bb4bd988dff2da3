"""Runs functions and solvers on the workers of a Dask cluster."""

import asyncio
import logging
import pickle
import sys
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import closing
from functools import lru_cache, partial
from io import BytesIO
from threading import Lock
from typing import Any

from causalarc.errors import InputError, brief, notices
from causalarc.extras import require
from causalarc.models.chat import HaltError, Model
from causalarc.problems.problem import Problem
from causalarc.problems.solving import Solution, Solver
from causalarc.scms.registry import loaded_modules
from causalarc.version import __version__

_CONNECT_SECONDS = 10
_LEAST_IN_FLIGHT = 64  # so that workers who join later find something to do


class WorkerDiedError(Exception):
    """Every worker that was given this call died, so the call itself is the likely cause."""


class Cluster:
    """Dask gives the calls of a worker that dies to another. `call` may be used from many threads at once."""

    def __init__(self, address: str) -> None:
        require("cluster", "--scheduler")
        self.address, self._lock = address, Lock()
        self._client: Any = None

    @property
    def in_flight(self) -> int:
        """How many calls at a time keep every worker busy."""
        return max(_LEAST_IN_FLIGHT, 2 * sum(self.connect().nthreads().values()))

    def pack(self, value: object) -> bytes:
        """For a worker, which need not have the user's files of worlds."""
        import cloudpickle

        class Packer(cloudpickle.Pickler):  # type: ignore[misc]
            def persistent_id(self, part: object) -> None:
                if isinstance(part, Model):  # its key would travel, and its calls would escape the log and the budget
                    raise InputError("--scheduler is for solvers that call no model; for a model, raise --workers")

        for module in loaded_modules():
            cloudpickle.register_pickle_by_value(module)
        file = BytesIO()
        try:
            Packer(file).dump(value)
        except (pickle.PicklingError, TypeError) as error:
            raise InputError(f"the work cannot be sent to a cluster: {error}") from None
        return file.getvalue()

    def call(self, function: bytes, argument: object) -> Any:
        """The result of a packed function. A worker keeps the function between calls, with whatever it has cached."""
        from distributed import KilledWorker
        from distributed.comm.core import CommClosedError

        client, packed = self.connect(), self.pack(argument)
        try:
            return client.submit(_call, __version__, function, packed, pure=False).result()
        except KilledWorker:
            raise WorkerDiedError("every worker that tried it died; is memory short?") from None
        except (CancelledError, Exception) as error:
            if isinstance(error, CancelledError | CommClosedError) or client.status != "running":
                raise HaltError(f"the scheduler at {self.address} is gone; the same command resumes") from None
            raise

    def close(self) -> None:
        with self._lock:
            if self._client is not None:
                self._client.close()
                self._client = None

    def connect(self) -> Any:
        with self._lock:
            if self._client is None:
                self._client = self._new_client()
            return self._client

    def _new_client(self) -> Any:
        from distributed import Client

        # What it would log of a lost connection is a traceback, and is said here in one line.
        for name in ("distributed", "distributed.client"):  # each has a level of its own
            logging.getLogger(name).setLevel(logging.CRITICAL + 1)
        if not self.address.strip():  # Dask would take that as a wish for a cluster of its own
            raise InputError("--scheduler needs an address, such as tcp://127.0.0.1:8786")
        try:
            with ThreadPoolExecutor(1) as thread:  # this one may have a running event loop
                thread.submit(asyncio.run, _probe(self.address)).result()
            client = Client(self.address, timeout=_CONNECT_SECONDS, set_as_default=False)  # type: ignore[no-untyped-call]
        except Exception as error:  # another kind of server may send anything
            cause = str(error) or f"no reply in {_CONNECT_SECONDS} s"
            raise InputError(
                f"--scheduler {brief(self.address)}: no Dask scheduler answers there ({cause}); "
                "give the address that it prints after `Scheduler at`"
            ) from None
        try:
            self._check(client)
        except BaseException:
            client.close()  # type: ignore[no-untyped-call]
            raise
        return client

    def _check(self, client: Any) -> None:
        def release() -> str | None:  # nested, so that it travels whole and runs where the package is missing
            try:
                return str(__import__("causalarc").__version__)
            except ImportError:
                return None

        workers = client.run(release, on_error="ignore")
        for place, found in {self.address: client.run_on_scheduler(release), **workers}.items():
            if found != __version__:
                raise InputError(_other_release(place, found, __version__))
        if not workers:
            notices.warning(f"The scheduler at {self.address} has no workers yet; waiting for one.")
        elif max(client.nthreads().values(), default=1) > 1:
            notices.warning("Note: the threads of a worker share one core here; start workers with --nthreads 1.")


async def _probe(address: str) -> None:
    """A Client waits for ever on a port that is silent, as a dashboard's is; and one that fails hangs at exit."""
    import dask
    from distributed import Security, rpc

    if dask.config.get("distributed.client.security-loader", None):  # only a Client can get those credentials
        return
    credentials = Security().get_connection_args("client")  # type: ignore[no-untyped-call]
    async with rpc(address, connection_args=credentials) as server:  # type: ignore[no-untyped-call]
        identity = await asyncio.wait_for(server.identity(), _CONNECT_SECONDS)
    if "workers" not in identity:
        raise ValueError(f"it is a {str(identity.get('type')).lower()}")


def _other_release(place: str, found: str | None, wanted: str) -> str:
    return f"{place} has {f'causalarc {found}' if found else 'no causalarc'}; install {wanted} on the whole cluster"


def _call(release: str, function: bytes, argument: bytes) -> Any:
    if release != __version__:  # it joined after the check
        raise InputError(_other_release("a worker", __version__, release))
    try:
        return _unpacked(function)(pickle.loads(argument))
    except ModuleNotFoundError as error:
        raise InputError(f"a worker's Python ({sys.executable}) lacks the module {error.name}") from None


@lru_cache(maxsize=4)
def _unpacked(function: bytes) -> Any:
    return pickle.loads(function)


class RemoteSolver(Solver):
    """Only problems travel: answers, scoring and the log stay here.

    A run records it as the solver itself, so it may be resumed on another cluster, or on none.
    """

    def __init__(self, solver: Solver, cluster: Cluster) -> None:
        self.solver, self.cluster = solver, cluster
        self.name, self.access, self.sampled = solver.name, solver.access, solver.sampled
        self._job = cluster.pack(partial(_solve, solver))

    def settings(self) -> dict[str, Any]:
        return self.solver.settings()

    def check(self, problem: Problem) -> None:
        self.solver.check(problem)

    def solve(self, problem: Problem, attempts: int) -> Solution:
        solution: Solution = self.cluster.call(self._job, (problem, attempts))
        return solution

    def close(self) -> None:
        self.cluster.close()


def on_cluster(solver: Solver, address: str, workers: int) -> tuple[Solver, int]:
    """The solver, and how many problems to have in flight."""
    remote = RemoteSolver(solver, Cluster(address))
    with closing(remote):  # it connects again when it is used, and a run that never begins leaves nothing open
        in_flight = remote.cluster.in_flight
    return remote, workers if workers > 1 else in_flight


def _solve(solver: Solver, asked: tuple[Problem, int]) -> Solution:
    return solver.solve(*asked)
