"""One HTTP request: within a time for the whole of it, of a bounded size, and with its credentials kept at home."""

import socket
import time
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from threading import Timer
from typing import Any, NamedTuple

import httpx2

from causalarc.models.chat import ChatError, TransientError, UnreachableError
from causalarc.version import __version__

MOST_BYTES = 32 * 2**20  # of a response; a reply of a million tokens takes about 4 MB
_SECONDS_TO_CONNECT = 10
# A router forgets a connection that is silent for a few minutes, as one is while a model reasons.
_KEEP_ALIVE = {"TCP_KEEPIDLE": 30, "TCP_KEEPALIVE": 30, "TCP_KEEPINTVL": 15, "TCP_KEEPCNT": 6}  # each system has some


class Received(NamedTuple):
    status: int
    headers: Mapping[str, str]
    text: str


class Transport:
    """Posts JSON to one address, from any number of threads. `name` stands for the address in messages."""

    def __init__(self, url: str, credentials: Mapping[str, str], timeout: float, name: str) -> None:
        self._url, self._credentials, self._timeout, self._name = httpx2.URL(url), credentials, timeout, name
        self._client = httpx2.Client(
            headers={"Content-Type": "application/json", "User-Agent": f"causalarc/{__version__}", **credentials},
            timeout=httpx2.Timeout(timeout, connect=min(_SECONDS_TO_CONNECT, timeout)),
            limits=httpx2.Limits(max_connections=None, max_keepalive_connections=None),
            follow_redirects=True,
            event_hooks={"request": [self._withhold_credentials_elsewhere]},
        )

    def close(self) -> None:
        self._client.close()

    def post(self, body: bytes) -> Received:
        deadline = time.monotonic() + self._timeout
        try:
            with self._client.stream("POST", self._url, content=body, extensions={"trace": _keep_alive}) as response:
                text = _read(response, deadline).decode(errors="replace")
        except (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.ProxyError) as error:
            raise UnreachableError(f"cannot reach {self._name}: {error}") from None
        except httpx2.RequestError as error:
            if isinstance(error, httpx2.TimeoutException) or time.monotonic() >= deadline:
                raise TransientError(f"no reply within {self._timeout:g} s; see --timeout") from None
            raise TransientError(f"the connection to {self._name} broke: {error}") from None
        return Received(response.status_code, response.headers, text)

    def _withhold_credentials_elsewhere(self, request: httpx2.Request) -> None:
        """A redirect may lead to another server."""
        if request.url.netloc != self._url.netloc:
            for name in self._credentials:
                request.headers.pop(name, None)


def _read(response: httpx2.Response, deadline: float) -> bytearray:
    """The client's own timeout is for each silence, and so never fires while a server sends blanks."""
    content, watched = bytearray(), False
    response.request.extensions["timeout"]["read"] = max(deadline - time.monotonic(), 0.001)
    with ExitStack() as stack:
        for chunk in response.iter_bytes():
            content += chunk
            if len(content) > MOST_BYTES:
                raise ChatError(f"the server's answer is past the limit of {MOST_BYTES // 2**20} MB")
            # Most responses come in one piece, and are spared the thread.
            if not watched and response.headers.get("content-length") != str(response.num_bytes_downloaded):
                watched, watch = True, Timer(deadline - time.monotonic(), _hang_up, [response])
                watch.daemon = True
                watch.start()
                stack.callback(watch.cancel)
    if watched and time.monotonic() >= deadline:  # a body of no stated length ends with its connection
        raise httpx2.ReadTimeout("")
    return content


def _hang_up(response: httpx2.Response) -> None:
    with suppress(OSError):
        response.extensions["network_stream"].get_extra_info("socket").shutdown(socket.SHUT_RDWR)


def _keep_alive(event: str, details: Mapping[str, Any]) -> None:
    """Set here, because a client that is given socket options no longer takes its proxy from the environment."""
    if event.endswith("connect_tcp.complete"):
        connection = details["return_value"].get_extra_info("socket")
        with suppress(OSError):
            connection.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
            for name, value in _KEEP_ALIVE.items():
                if hasattr(socket, name):
                    connection.setsockopt(socket.IPPROTO_TCP, getattr(socket, name), value)
