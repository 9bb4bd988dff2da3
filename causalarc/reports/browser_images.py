"""The images of a page's prompts: each once, in small packs, and only so many that the page stays easy to open."""

from base64 import b64encode
from collections.abc import Iterator, Sequence
from contextlib import suppress

from causalarc.errors import InputError
from causalarc.evaluators.images import name_in
from causalarc.evaluators.records import Asked
from causalarc.evaluators.runs import Run
from causalarc.problems.pictures import image_urls

MOST_BYTES = 12_000_000  # of PNG, in one page
_PACK_BYTES = 200_000


class ImagePacks:
    def __init__(self, runs: Sequence[Run]) -> None:
        sets = len({run.manifest.digest for run in runs if run.images.path.exists()})
        self.packs: list[dict[str, str]] = []
        self._places: dict[str, int] = {}
        self._share, self._room, self._in_pack = MOST_BYTES // max(1, sets), 0, _PACK_BYTES

    def begin_set(self, run: Run) -> None:
        """Each set of problems has an equal share of the room, and what those before it left."""
        self._room += self._share * run.images.path.exists()

    def places(self, run: Run, asked: Asked) -> dict[str, int]:
        """The pack of each of a problem's images that is in the page."""
        names = list(_names(asked))
        for name in names:
            if name not in self._places and self._room > 0:
                with suppress(InputError):  # the scores are worth showing without it
                    self._add(name, run.images.png(name))
        return {name: self._places[name] for name in names if name in self._places}

    def _add(self, name: str, png: bytes) -> None:
        if len(png) > self._room:
            self._room = 0
            return
        self._room -= len(png)
        if self._in_pack >= _PACK_BYTES:
            self.packs.append({})
            self._in_pack = 0
        self.packs[-1][name], self._places[name] = b64encode(png).decode(), len(self.packs) - 1
        self._in_pack += len(png)


def _names(asked: Asked) -> Iterator[str]:
    return filter(None, map(name_in, image_urls(asked.messages)))
