"""The optional parts, whose packages are large."""

from importlib.util import find_spec

from causalarc.errors import InputError

_MODULES = {
    "local": ("torch", "transformers", "accelerate"),
    "train": ("torch", "transformers", "accelerate", "peft", "bitsandbytes"),
    "search": ("numba",),
    "parquet": ("pyarrow",),
    "cluster": ("distributed",),
    "inspect": ("inspect_ai",),
    "gymnasium": ("gymnasium",),
    "trl": ("trl", "datasets"),
    "openenv": ("openenv", "uvicorn"),
}


def require(extra: str, user: str) -> None:
    """Say how to install an extra that is missing. Nothing is imported, so this is quick."""
    if not all(find_spec(module) for module in _MODULES[extra]):
        raise InputError(f"{user} needs the extra `{extra}`: pip install 'causalarc[{extra}]'")
