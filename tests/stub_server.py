"""A scripted OpenAI-compatible server on loopback. It proves plumbing, never a score."""

import json
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any


@dataclass
class Request:
    path: str
    body: dict
    headers: dict
    time: float

    @property
    def prompt(self):
        return (self.body.get("messages") or self.body["input"])[-1]["content"]


@dataclass
class Answer:
    body: Any  # JSON data, or bytes to send as they are, or an iterator of them; None drops the connection
    status: int = 200
    headers: dict = field(default_factory=dict)


def completion(content, finish_reason="stop", tokens=(100, 10), **message):
    choice = {
        "index": 0,
        "finish_reason": finish_reason,
        "message": {"role": "assistant", "content": content, **message},
    }
    usage = {"usage": {"prompt_tokens": tokens[0], "completion_tokens": tokens[1]}} if tokens else {}
    return Answer({"object": "chat.completion", "model": "stub-2026", "choices": [choice], **usage})


def failure(status, message="it failed", wait="0", **details):
    """It asks for no wait by default, so that tests of retries are quick."""
    return Answer({"error": {"message": message, **details}}, status, {} if wait is None else {"Retry-After": wait})


def in_turn(*answers):
    """A script that gives these answers in order, and then the last for ever."""
    left = list(answers)
    return lambda request: left.pop(0) if len(left) > 1 else left[0]


class StubServer(ThreadingHTTPServer):
    """`script` turns a request into an Answer, or into the text of a reply. Use it in a `with` block."""

    request_queue_size = 256

    def __init__(self, script: Callable[[Request], Answer | str] = lambda request: "[[1]]"):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.script, self.requests = script, []
        self.url = f"http://127.0.0.1:{self.server_port}/v1"

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.005,), daemon=True).start()
        return self

    def __exit__(self, *exception):
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        """Tests kill their clients on purpose."""


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        request = Request(self.path, body, {k.lower(): v for k, v in self.headers.items()}, time.monotonic())
        self.server.requests.append(request)
        answer = self.server.script(request)
        answer = completion(answer) if isinstance(answer, str) else answer
        if answer.body is None:
            self.close_connection = True
            return
        if isinstance(answer.body, Iterator):
            self.send_response(answer.status)
            self.send_header("Connection", "close")
            self.end_headers()
            for piece in answer.body:
                self.wfile.write(piece)
            return
        data = answer.body if isinstance(answer.body, bytes) else json.dumps(answer.body).encode()
        self.send_response(answer.status)
        for name, value in {"Content-Type": "application/json", "Content-Length": len(data), **answer.headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *arguments):
        pass
