"""Reads the manual's pages, and runs the examples that they show."""

import re
import shlex
from pathlib import Path

from tests.stub_server import StubServer

ROOT = Path(__file__).parents[1]
DOCS = ROOT / "docs"
ENDPOINT = "http://127.0.0.1:8000/v1"
SMALL_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


def page_of(name):
    return (DOCS / f"{name}.md").read_text("utf-8")


def blocks(text):
    """Each fenced block's language and code."""
    return re.findall(r"```(\w+)\n(.*?)```", text, re.DOTALL)


def follow(cli, text, script=None, before=lambda line: None, scope=None):
    """Runs the `python` and `sh` blocks, against a stub that answers by `script`. Returns what each command did.

    `before` is told of each command, so that it can do what the page leaves to the reader. With a `scope`,
    the Python blocks share their names.
    """
    finished = []
    with StubServer(*[script] if script else []) as server:
        examples = blocks(text.replace(ENDPOINT, server.url))
        assert examples
        for language, code in examples:
            if language == "python":
                exec(code, scope or {"__name__": "example"})
            if language == "toml":
                Path("ensemble.toml").write_text(code)
            for line in code.splitlines() if language == "sh" else ():
                before(line)
                program, *arguments = shlex.split(line, comments=True)
                assert program == "causalarc", line
                finished.append(cli(*arguments))
                assert finished[-1].status == line.endswith("# exits with 1"), (line, finished[-1].err)
    return finished


def undocumented(page, *groups):
    return [key for group in groups for key in group if f"`{key}`" not in page]
