"""The name that a list of tasks has by its content, whichever format held it."""

from hashlib import sha256

import orjson

from causalarc.tasks.record import Part, Task


class Fingerprint:
    def __init__(self) -> None:
        self._hash = sha256()

    def add(self, task: Part) -> None:
        # A grid task's tags come from the names of folders, which are no part of its content.
        content = task.model_dump(exclude_defaults=True, exclude={"tags"} if isinstance(task, Task) else None)
        self._hash.update(orjson.dumps(content, option=orjson.OPT_SORT_KEYS))

    def __str__(self) -> str:
        return self._hash.hexdigest()[:16]
