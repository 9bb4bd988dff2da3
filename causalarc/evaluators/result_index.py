"""Finds a problem's result in a log that is in any order, without holding the log in memory."""

from array import array
from io import BytesIO
from pathlib import Path
from typing import IO

import numpy as np

from causalarc.evaluators.journal import parse_row
from causalarc.evaluators.records import Result
from causalarc.evaluators.tally import number_of


class ResultIndex:
    """The file stays open, so a run that is resumed meanwhile cannot move its lines."""

    def __init__(self, path: Path) -> None:
        self._file: IO[bytes] = path.open("rb") if path.exists() else BytesIO()
        names, offsets, offset = array("Q"), array("Q"), 0
        for line in self._file:
            if result := parse_row(line, Result.model_validate_json):
                names.append(number_of(result.id))
                offsets.append(offset)
            offset += len(line)
        order = np.argsort(names, kind="stable")
        self._names, self._offsets = np.array(names)[order], np.array(offsets)[order]

    def get(self, name: str) -> Result | None:
        """The first whole line with this id."""
        number = np.uint64(number_of(name))
        for offset in self._offsets[self._names.searchsorted(number) : self._names.searchsorted(number, "right")]:
            self._file.seek(int(offset))
            result = parse_row(self._file.readline(), Result.model_validate_json)
            if result and result.id == name:
                return result
        return None

    def close(self) -> None:
        self._file.close()
