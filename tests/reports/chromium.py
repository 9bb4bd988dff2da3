"""Drives headless Chromium over its DevTools pipe, which opens no port."""

import json
import os
import shutil
import signal
import subprocess
from contextlib import contextmanager, suppress
from itertools import count
from tempfile import TemporaryDirectory

PROGRAM = shutil.which("chromium")
_FLAGS = [
    "--headless", "--remote-debugging-pipe", "--disable-gpu", "--no-first-run", "--disable-background-networking",
    "--disable-component-update", "--disable-sync", "--disable-dev-shm-usage", "--host-resolver-rules=MAP * ~NOTFOUND",
]  # fmt: skip


class Page:
    def __init__(self, process, unread, numbers):
        """Tabs share the pipe, so they share what was read of it and the numbers of their calls."""
        self._process, self._unread, self._numbers, self._session = process, unread, numbers, {}
        self.events = []
        target = self.call("Target.createTarget", url="about:blank")
        self._session = self.call("Target.attachToTarget", **target, flatten=True)
        for domain in ("Page", "Runtime", "Log", "Network"):
            self.call(f"{domain}.enable")

    def new_tab(self):
        return Page(self._process, self._unread, self._numbers)

    def _receive(self):
        while (end := self._unread.find(b"\0")) < 0:
            data = self._process.stdout.read(1 << 20)
            assert data, "Chromium has ended"
            self._unread += data
        text = self._unread[:end]
        del self._unread[: end + 1]
        self.events.append(json.loads(text))
        return self.events[-1]

    def call(self, method, **params):
        request = {"id": next(self._numbers), "method": method, "params": params, **self._session}
        self._process.stdin.write(json.dumps(request).encode() + b"\0")
        while (message := self._receive()).get("id") != request["id"]:
            pass
        return message["result"]

    def open(self, path):
        self.events.clear()
        self.call("Page.navigate", url=path.resolve().as_uri())
        while not self.heard("Page.loadEventFired"):
            self._receive()

    def heard(self, method):
        return [event["params"] for event in self.events if event.get("method") == method]

    def run(self, code):
        answer = self.call("Runtime.evaluate", expression=code, awaitPromise=True, returnByValue=True)
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def wait_for_problem(self, name):
        """Returns the text of its view."""
        shown = f"document.querySelector('#detail h3')?.textContent.startsWith({json.dumps(name + ' ')})"
        return self.run(f"""new Promise((done, fail) => {{
            setTimeout(() => fail(new Error('it was never shown')), 20000);
            const look = () => {shown} ? done(document.querySelector('#detail').textContent) : setTimeout(look, 2);
            look();
        }})""")

    def choose(self, name, value):
        self.run(f"""{{ const field = document.querySelector('#filters [name={name}]');
            field.value = {json.dumps(value)};
            for (const kind of ['input', 'change']) field.dispatchEvent(new Event(kind)); }}""")


@contextmanager
def chromium():
    with TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        flags = [*_FLAGS, f"--user-data-dir={profile}", *(["--no-sandbox"] if os.geteuid() == 0 else [])]
        # Chromium reads commands from descriptor 3, and answers on 4.
        command = ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', "sh", PROGRAM, *flags]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
        with subprocess.Popen(command, **pipes, start_new_session=True) as process:
            try:
                yield Page(process, bytearray(), count(1))
            finally:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
