"""The name that a list of tasks has by its content, whichever format held it."""

from hashlib import sha256

import orjson

from causalarc.tasks.record import Part


class Fingerprint:
    def __init__(self) -> None:
        self._hash = sha256()

    def add(self, task: Part) -> None:
        self._hash.update(orjson.dumps(task.model_dump(exclude_defaults=True), option=orjson.OPT_SORT_KEYS))

    def __str__(self) -> str:
        return self._hash.hexdigest()[:16]
