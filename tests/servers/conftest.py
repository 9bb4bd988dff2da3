"""SmolLM2-135M-Instruct behind Ollama and llama.cpp, each with a small context. `.ci/run` installs both."""

import os
import re
import shutil
import subprocess
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

import pytest

from tests.served import HOST, free_port, running

REPOSITORY = "HuggingFaceTB/SmolLM2-135M-Instruct"
FILES = ("config.json", "model.safetensors", "special_tokens_map.json", "tokenizer.json", "tokenizer_config.json")
MODEL, CONTEXT = "smol", 512


@dataclass
class RealServer:
    url: str
    folder: Path
    weights: Path
    model: str = MODEL
    context: int = CONTEXT

    def log(self):
        return (self.folder / "log").read_text()


def _require(found, what):
    if not found:
        (pytest.fail if os.environ.get("CAUSALARC_REQUIRE_EXTRAS") else pytest.skip)(f"it needs {what}")


@pytest.fixture(scope="session")
def ollama(tmp_path_factory):
    _require(shutil.which("ollama"), "ollama on the PATH")
    _require(find_spec("huggingface_hub"), "the extra `local`")
    from huggingface_hub import hf_hub_download

    folder, port = tmp_path_factory.mktemp("ollama"), free_port()
    for name in FILES:  # Ollama follows no link that leaves the folder
        shutil.copyfile(hf_hub_download(REPOSITORY, name), folder / name)
    (folder / "Modelfile").write_text("FROM .\nPARAMETER num_thread 1\n")
    env = {
        "HOME": str(folder),
        "OLLAMA_MODELS": str(folder / "models"),
        "OLLAMA_HOST": f"{HOST}:{port}",
        "OLLAMA_NO_CLOUD": "1",
        "OLLAMA_CONTEXT_LENGTH": str(CONTEXT),
    }

    def command(*words):
        done = subprocess.run(["ollama", *words], cwd=folder, env=os.environ | env, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr[-2000:]
        return done.stdout

    with running(["ollama", "serve"], port, folder, env, ready="/api/version") as url:
        command("create", MODEL, "--quantize", "q8_0")
        [weights] = re.findall(r"^FROM (.+)$", command("show", MODEL, "--modelfile"), re.MULTILINE)
        yield RealServer(url, folder, Path(weights))


@pytest.fixture(scope="session")
def llama_cpp(ollama, tmp_path_factory):
    """It serves the GGUF file that Ollama made. By default, its four slots share the context."""
    _require(shutil.which("llama-server"), "llama-server on the PATH")
    folder, port = tmp_path_factory.mktemp("llama.cpp"), free_port()
    model = ["--model", ollama.weights, "--alias", MODEL, "--ctx-size", CONTEXT, "--threads", 1, "--offline"]
    with running(["llama-server", *model, "--host", HOST, "--port", port], port, folder) as url:
        yield RealServer(url, folder, ollama.weights)


@pytest.fixture
def llama_cpp_with_tools(llama_cpp, tmp_path_factory):
    """The address of a second server, with room for an episode and a template for tool calls."""
    folder, port = tmp_path_factory.mktemp("tools"), free_port()
    model = ["--model", llama_cpp.weights, "--alias", MODEL, "--ctx-size", 4096, "--parallel", 1, "--threads", 1]
    model += ["--offline", "--chat-template-file", Path(__file__).with_name("tools.jinja")]
    with running(["llama-server", *model, "--host", HOST, "--port", port], port, folder) as url:
        yield url
