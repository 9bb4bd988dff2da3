"""Weights that run in this process, through transformers."""

from collections.abc import Sequence
from hashlib import sha256
from importlib import import_module
from pathlib import Path
from threading import Lock
from typing import Any

from causalarc.errors import InputError
from causalarc.models.chat import ChatError, Reply
from causalarc.models.metered import MeteredModel, Traffic
from causalarc.models.sampling import Sampling
from causalarc.problems.problem import Message

PREFIX = "hf:"
_CONTEXT_IF_UNSTATED = 8192


class LocalModel(MeteredModel):
    """A name on the Hugging Face Hub, or a folder. It decodes greedily unless a temperature is given."""

    def __init__(self, name: str, *, traffic: Traffic | None = None, **sampling: Any) -> None:
        self.source = name.removeprefix(PREFIX)
        super().__init__(PREFIX + self.source, traffic)
        self.sampling = Sampling(**sampling)
        if self.sampling.reasoning_effort:
            raise InputError(f"{self.name}: --reasoning-effort needs a server; local weights have no such setting")
        try:
            self._torch, self._transformers = import_module("torch"), import_module("transformers")
        except ImportError:
            raise InputError(f"{self.name} needs the extra `local`: pip install 'causalarc[local]'") from None
        self._transformers.logging.set_verbosity_error()
        self._transformers.logging.disable_progress_bar()
        self._revision = self._find_revision()
        self._device = "cuda" if self._torch.cuda.is_available() else "cpu"
        self._loaded: tuple[Any, Any] | None = None
        self._lock = Lock()

    def settings(self) -> dict[str, Any]:
        return {"revision": self._revision, "device": self._device, **self.sampling.record()}

    def close(self) -> None:
        self._loaded = None

    def send(self, messages: Sequence[Message], attempt: int) -> Reply:
        if not all(isinstance(message["content"], str) for message in messages):
            raise InputError(f"{self.name}: local weights take text only; put a model for images behind a server")
        with self._lock:
            tokenizer, network = self._loaded = self._loaded or self._load()
            prompt = tokenizer.apply_chat_template(
                list(messages), add_generation_prompt=True, return_tensors="pt", return_dict=True
            ).to(self._device)
            length = prompt["input_ids"].shape[1]
            context = getattr(network.config.get_text_config(), "max_position_embeddings", _CONTEXT_IF_UNSTATED)
            if length >= context:
                raise ChatError(f"the prompt has {length} tokens, and the model takes at most {context}")
            room = min(context - length, self.sampling.max_tokens or context)
            tokens = self._generate(network, prompt, room, attempt)[length:]
        stops = network.generation_config.eos_token_id
        cut_off = len(tokens) >= room and tokens[-1] not in (stops if isinstance(stops, list) else [stops])
        # Special tokens stay in the text, since some models mark their reasoning with them.
        text = tokenizer.decode(tokens[:-1] if tokens[-1] in tokenizer.all_special_ids else tokens)
        return Reply(text, "truncated" if cut_off else None, {"input_tokens": length, "output_tokens": len(tokens)})

    def _generate(self, network: Any, prompt: Any, room: int, attempt: int) -> list[int]:
        temperature, seed = self.sampling.temperature, self.sampling.seed_for(attempt)
        decoding = {"do_sample": True, "temperature": temperature} if temperature else {"do_sample": False}
        if seed is not None:
            self._torch.manual_seed(seed)
        try:
            output = network.generate(**prompt, **{"max_new_tokens": room, **decoding, **self.sampling.extra})
        except self._torch.OutOfMemoryError:
            raise ChatError("out of memory") from None
        except (TypeError, ValueError) as error:
            raise InputError(f"{self.name}: {error}") from None
        return list(output[0].tolist())

    def _find_revision(self) -> str:
        """Tells these weights from others of the same name, so that the cache never answers for a new checkpoint."""
        folder = Path(self.source)
        if folder.is_dir():
            files = sorted((p.name, p.stat().st_size, p.stat().st_mtime_ns) for p in folder.iterdir() if p.is_file())
            return sha256(repr([str(folder.resolve()), files]).encode()).hexdigest()[:16]
        try:
            config = self._transformers.utils.cached_file(self.source, "config.json")
        except (OSError, ValueError) as error:
            raise self._unloadable(error) from None
        return Path(config).parent.name  # the Hub's cache names a snapshot's folder after its commit

    def _load(self) -> tuple[Any, Any]:
        pinned = {} if Path(self.source).is_dir() else {"revision": self._revision}
        # Half precision is many times slower on most processors.
        dtype = "auto" if self._device == "cuda" else self._torch.float32
        try:
            tokenizer = self._transformers.AutoTokenizer.from_pretrained(self.source, trust_remote_code=False, **pinned)
            if not tokenizer.chat_template:
                raise ValueError("it has no chat template; choose an instruction-tuned model")
            network = self._transformers.AutoModelForCausalLM.from_pretrained(
                self.source, dtype=dtype, trust_remote_code=False, **pinned
            )
        except (OSError, ValueError) as error:
            raise self._unloadable(error) from None
        return tokenizer, network.to(self._device)

    def _unloadable(self, error: Exception) -> InputError:
        return InputError(f"{self.name}: cannot load it: {str(error).strip().partition(chr(10))[0][:300]}")
