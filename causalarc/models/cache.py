"""Raw replies that every run shares, one small file each, so that many processes can use it with no lock."""

import os
from collections.abc import Sequence
from hashlib import sha256
from pathlib import Path

import orjson
from platformdirs import user_cache_path
from pydantic import TypeAdapter, ValidationError

from causalarc.files import beside
from causalarc.models.chat import Model, Reply
from causalarc.problems.problem import Message

FORMAT = "replies-1"
_REPLY = TypeAdapter(Reply)


def request_key(model: Model, messages: Sequence[Message], attempt: int) -> str:
    request = [model.name, model.settings(), list(messages), attempt]
    return sha256(orjson.dumps(request, option=orjson.OPT_SORT_KEYS)).hexdigest()


class Cache:
    def __init__(self, folder: Path | str | None = None) -> None:
        chosen = folder or os.environ.get("CAUSALARC_CACHE") or user_cache_path("causalarc")
        self.folder = Path(chosen).expanduser() / FORMAT
        self._made: set[Path] = set()

    def _path(self, key: str) -> Path:
        return self.folder / key[:2] / f"{key}.json"

    def get(self, key: str) -> Reply | None:
        """An entry that is damaged is a miss."""
        try:
            return _REPLY.validate_json(self._path(key).read_bytes())
        except (OSError, ValidationError):
            return None

    def put(self, key: str, reply: Reply) -> None:
        path = self._path(key)
        if path.parent not in self._made:
            path.parent.mkdir(parents=True, exist_ok=True)
            self._made.add(path.parent)
        partial = beside(path)
        try:
            partial.write_bytes(orjson.dumps(reply, default=dict))
            partial.replace(path)
        except BaseException:
            self._made.discard(path.parent)  # someone may have cleared the cache
            partial.unlink(missing_ok=True)
            raise
