"""Loads local weights and writes their prompts, in the same way for training and for evaluation."""

import logging
import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from copy import deepcopy
from functools import cached_property
from hashlib import sha256
from importlib import import_module
from pathlib import Path
from threading import RLock
from typing import Any

from jinja2 import TemplateError

from causalarc.errors import InputError
from causalarc.extras import require
from causalarc.files import parse_json, read_text
from causalarc.models.adapters import Base, Quantization, adapter_in, digests_of
from causalarc.models.chat import Message

PREFIX = "hf:"
_CONTEXT_IF_UNSTATED = 8192

# torch has one random state for the whole process, so whoever seeds it holds this until the last draw.
TURN = RLock()


class Weights:
    """A name on the Hugging Face Hub, or the folder of a model or an adapter. Making one loads nothing.

    `to_train` is how to load a model that is to get an adapter. One that has an adapter keeps its own way.
    """

    def __init__(self, name: str, to_train: Quantization | None = None) -> None:
        self.source = name.removeprefix(PREFIX)
        self.name = PREFIX + self.source
        try:
            self.torch, self._transformers = import_module("torch"), import_module("transformers")
        except ImportError:
            raise InputError(f"{self.name} needs the extra `local`: pip install 'causalarc[local]'") from None
        self._transformers.logging.set_verbosity_error()
        self._transformers.logging.disable_progress_bar()
        self.adapter = adapter_in(Path(self.source))
        self._adapted = bool(self.adapter or to_train)
        if self._adapted:
            require("train", f"the adapter {self.source}" if self.adapter else "training")
            _import_bitsandbytes()
        base = self.adapter.base if self.adapter else Base(source=self.source, quantization=to_train or "none")
        self.base = base.model_copy(update={"revision": self._find_revision(base)})
        folder = Path(base.source)
        if self._adapted and folder.is_dir() and not any(folder.glob("*.safetensors")):
            raise self._unloadable(f"{folder} has no weights in safetensors")
        self._refuse_another_base(folder)
        self.device = "cuda" if self.torch.cuda.is_available() else "cpu"

    def identity(self) -> dict[str, Any]:
        """Tells these weights from others of the same name, so that the cache never answers for a new checkpoint."""
        known: dict[str, Any] = {"revision": self.base.revision, "device": self.device}
        if self.adapter:
            known |= {"adapter": self.adapter.digest, "base": self.base.source}
        return known | ({"quantization": "nf4"} if self.base.quantization == "nf4" else {})

    @cached_property
    def tokenizer(self) -> Any:
        tokenizer = self._loaded("AutoTokenizer")
        if not tokenizer.chat_template:
            raise self._unloadable("it has no chat template; choose an instruction-tuned model")
        return tokenizer

    @cached_property
    def context(self) -> int:
        config = self._loaded("AutoConfig").get_text_config()
        return int(getattr(config, "max_position_embeddings", _CONTEXT_IF_UNSTATED))

    @cached_property
    def generation_settings(self) -> dict[str, Any]:
        """What the checkpoint asks of `generate`. An older one has that in its configuration."""
        pinned = {} if Path(self.base.source).is_dir() else {"revision": self.base.revision}
        for name in ("generation_config.json", "config.json"):
            with suppress(OSError):
                if found := self._transformers.utils.cached_file(self.base.source, name, **pinned):
                    return dict(parse_json(read_text(Path(found)), found))
        return {}

    def dtype_to_train_in(self, wanted: str = "auto") -> Any:
        """Half precision wherever the hardware has it. Emulated, it is many times slower than float32."""
        torch = self.torch
        if wanted != "auto":
            return getattr(torch, wanted)
        if self.device == "cuda":
            return torch.bfloat16 if torch.cuda.is_bf16_supported(including_emulation=False) else torch.float16
        return torch.bfloat16 if getattr(torch.cpu, "_is_avx512_bf16_supported", bool)() else torch.float32

    def dtype_to_predict_in(self) -> Any:
        if self.device == "cpu":
            return self.torch.float32
        return self.dtype_to_train_in(self.adapter.dtype or "auto") if self.adapter else "auto"

    def network(self, dtype: Any) -> Any:
        """The base alone, on the device."""
        if self.base.quantization == "none":
            network = self._loaded("AutoModelForCausalLM", dtype=dtype)
            with self._loading():
                network = network.to(self.device)
        else:
            nf4 = self._transformers.BitsAndBytesConfig(
                load_in_4bit=True, bnb_4bit_quant_type="nf4", bnb_4bit_use_double_quant=True,
                bnb_4bit_compute_dtype=dtype,
            )  # fmt: skip
            network = self._loaded("AutoModelForCausalLM", dtype=dtype, quantization_config=nf4, device_map=self.device)
        for module in network.modules() if self._adapted else ():
            # Else, on such a processor, the first prediction repacks the weights into a form that has no gradient.
            if hasattr(module, "support_avx512bf16_for_cpu"):
                module.support_avx512bf16_for_cpu = False
        return network

    def whole(self, dtype: Any) -> Any:
        """With the adapter, if there is one, on the base as it was trained.

        A processor gets both as one set of plain weights: the same numbers, but not unpacked again for every token.
        """
        plain, wide = self.device == "cpu", self.torch.float32
        stored = self.dtype_to_train_in(self.adapter.dtype or "float32") if plain and self.adapter else dtype
        network = self.network(stored)
        # Some models are published in 4 bits, whatever was asked for here.
        if plain and self._adapted and getattr(network, "is_loaded_in_4bit", False):
            with self._loading():
                network.dequantize(dtype=stored)
        if self.adapter is None:
            return network
        if (now := adapter_in(self.adapter.folder)) is None or now.digest != self.adapter.digest:
            raise self._unloadable("the adapter changed after the run began; wait for its training, or use a copy")
        with self._loading(), warnings.catch_warnings():
            warnings.filterwarnings("error", "Found missing adapter keys")  # else it would run half trained
            warnings.filterwarnings("ignore", ".*`tie_word_embeddings")  # see `_untied`
            network = import_module("peft").PeftModel.from_pretrained(network, str(self.adapter.folder))
            if plain:
                network = _cast(_untied(_cast(network, wide)).merge_and_unload(), dtype)
                vars(network).pop("peft_config", None)
        return network

    def _refuse_another_base(self, folder: Path) -> None:
        """The adapter would load on it all the same, and be scored as if it were what was trained."""
        then = self.adapter.base_digests if self.adapter else {}
        now = digests_of(folder) if then else {}
        for part in ("weights", "tokenizer"):  # a configuration is edited on purpose, as for a longer context
            if now and then.get(part, now[part]) != now[part]:
                raise self._unloadable(f"the {part} in {folder} changed after it was trained; restore or train again")

    def _find_revision(self, base: Base) -> str:
        folder = Path(base.source)
        if folder.is_dir():
            files = sorted((p.name, p.stat().st_size, p.stat().st_mtime_ns) for p in folder.iterdir() if p.is_file())
            return sha256(repr([str(folder.resolve()), files]).encode()).hexdigest()[:16]
        if folder.is_absolute() or base.source.startswith(".") or folder.exists():
            raise self._unloadable(f"there is no folder {base.source}")
        try:
            config = self._transformers.utils.cached_file(base.source, "config.json", revision=base.revision)
        except (OSError, ValueError) as error:
            raise self._unloadable(f"there is no folder {base.source}, and on the Hub: {error}") from None
        return Path(config).parent.name  # the Hub's cache names a snapshot's folder after its commit

    def _loaded(self, auto: str, **options: Any) -> Any:
        pinned = {} if Path(self.base.source).is_dir() else {"revision": self.base.revision}
        with self._loading():
            loader = getattr(self._transformers, auto)
            return loader.from_pretrained(self.base.source, trust_remote_code=False, **pinned, **options)

    @contextmanager
    def _loading(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # transformers, peft, safetensors and torch each have their own
            raise self._unloadable("out of memory" if out_of_memory(error) else error) from None

    def _unloadable(self, cause: object) -> InputError:
        return InputError(f"{self.name}: cannot load it: {str(cause).strip().partition(chr(10))[0][:300]}")


def prompt_tokens(tokenizer: Any, messages: Sequence[Message]) -> list[int]:
    """Training and prediction both come here, so a model is asked in the very tokens that it was trained on."""
    if not all(isinstance(message["content"], str) for message in messages):
        raise InputError("these prompts hold pictures, and local weights take text only")
    try:
        encoded = tokenizer.apply_chat_template(list(messages), add_generation_prompt=True, return_dict=True)
    except TemplateError as error:
        raise InputError(f"the model's chat template refuses these prompts: {error}") from None
    return list(encoded["input_ids"])


def end_of_turn(tokenizer: Any) -> int:
    """In many models it is not the tokenizer's end of sequence, so it is read from the chat template."""
    turns = [{"role": "user", "content": "?"}, {"role": "assistant", "content": "[[0]]"}]
    tail = tokenizer.apply_chat_template(turns, tokenize=False).rpartition("[[0]]")[2]
    added = tokenizer.added_tokens_decoder
    marks = [t for t in tokenizer.encode(tail, add_special_tokens=False) if t in added and added[t].content.strip()]
    return int(marks[0] if marks else tokenizer.eos_token_id)


def _cast(network: Any, dtype: Any) -> Any:
    """Not its buffers: rotary frequencies need float32."""
    for parameter in network.parameters():
        parameter.data = parameter.data.to(dtype)
    return network


def _untied(network: Any) -> Any:
    """Where the head and the embeddings share their weights, what is merged into one must not reach the other."""
    ends = [network.get_input_embeddings(), network.get_output_embeddings()]
    if any(hasattr(end, "base_layer") for end in ends):
        head = getattr(ends[1], "base_layer", ends[1])
        head.weight = deepcopy(head.weight)
    return network


def _import_bitsandbytes() -> None:
    """On some processors its import asks the Hub for compiled code, through `kernels`. None of that is used here."""
    logging.getLogger("bitsandbytes").setLevel(logging.ERROR)
    kernels = sys.modules.get("kernels")
    sys.modules["kernels"] = None  # type: ignore[assignment]
    try:
        import_module("bitsandbytes")
    finally:
        del sys.modules["kernels"]
        sys.modules.update({"kernels": kernels} if kernels else {})


def out_of_memory(error: BaseException) -> bool:
    """A processor's allocator raises a plain RuntimeError."""
    said = isinstance(error, RuntimeError) and any(text in str(error) for text in ("out of memory", "allocate memory"))
    return said or isinstance(error, MemoryError) or type(error).__name__ == "OutOfMemoryError"
