"""Collects the pictures that a template asks for, and puts them between the parts of its text."""

import secrets
from collections.abc import Sequence
from typing import Any

from causalarc.grids.checks import Grid
from causalarc.grids.render import grid_png, uncolored
from causalarc.problems.pictures import PromptImage


class Album:
    def __init__(self, grids_as_pictures: bool, outputs: Sequence[Grid], inputs: Sequence[Grid] = ()) -> None:
        self.grids_as_pictures = grids_as_pictures
        self.has_numbers = grids_as_pictures and any(map(uncolored, (*inputs, *outputs)))
        self.pictures: list[PromptImage] = []
        self._outputs = set(map(id, outputs))
        self._added: list[PromptImage] = []
        self._mark = ""

    def add(self, picture: PromptImage) -> str:
        """Text that stands for the picture. It is random, so that no text from a file can pass for it."""
        self._mark = self._mark or secrets.token_hex(16)
        self._added.append(picture)
        return f"{self._mark}{len(self._added) - 1}{self._mark}"

    def add_grid(self, grid: Grid) -> str:
        return self.add(PromptImage(grid_png(grid), "grid", grid, "output" if id(grid) in self._outputs else "input"))

    def content(self, text: str) -> str | list[dict[str, Any]]:
        if not self._mark or self._mark not in text:
            return text
        parts = []
        for place, piece in enumerate(text.split(self._mark)):
            if place % 2:
                self.pictures.append(self._added[int(piece)])
                parts.append(self.pictures[-1].part())
            elif piece.strip():
                parts.append({"type": "text", "text": piece})
        return parts
