"""Raw replies that runs share on request, one small file each, so that many processes can use it with no lock."""

import os
from collections.abc import Sequence
from hashlib import sha256
from pathlib import Path

import orjson
from platformdirs import user_cache_path
from pydantic import TypeAdapter, ValidationError

from causalarc.files import atomic_write
from causalarc.models.chat import Message, Model, Reply

FORMAT = "replies-1"
_REPLY = TypeAdapter(Reply)


def request_key(model: Model, messages: Sequence[Message], attempt: int) -> str:
    request = [model.name, model.settings(), list(messages), attempt]
    return sha256(orjson.dumps(request, option=orjson.OPT_SORT_KEYS)).hexdigest()


class Cache:
    def __init__(self, folder: Path | str | None = None) -> None:
        chosen = folder or os.environ.get("CAUSALARC_CACHE") or user_cache_path("causalarc")
        self.folder = Path(chosen).expanduser() / FORMAT

    def _path(self, key: str) -> Path:
        return self.folder / key[:2] / f"{key}.json"

    def get(self, key: str) -> Reply | None:
        """An entry that is damaged is a miss."""
        try:
            return _REPLY.validate_json(self._path(key).read_bytes())
        except (OSError, ValidationError):
            return None

    def put(self, key: str, reply: Reply) -> None:
        with atomic_write(self._path(key), overwrite=True) as file:
            file.write(orjson.dumps(reply, default=dict))
