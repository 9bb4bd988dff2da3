"""The first stage of two: one picture goes in, and words come out."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from hashlib import sha256
from typing import Any, TypeAlias

from causalarc.errors import InputError, brief
from causalarc.grids.colors import NAMES
from causalarc.methods.perception import exact
from causalarc.models.chat import Model, Reply
from causalarc.models.metered import metered
from causalarc.problems.pictures import Kind, PromptImage, Side, data_url, image_part
from causalarc.problems.reading.reasoning import finished_part
from causalarc.problems.subjects import COLORS, SHAPES

_GRID = (
    "This picture is {} grid of square cells, with thin lines between them. Say how many rows and columns it has, "
    "and the colour of its background. Then list each object, with its colour, its shape, its size and the cells "
    "that it covers. Count rows from 0 at the top, and columns from 0 at the left. "
    f"The colours are {', '.join(NAMES)}; for a white cell, give the number in it. Say only what you see."
)
PROMPTS: Mapping[tuple[Kind, Side], str] = {
    ("grid", "input"): _GRID.format("an input"),
    ("grid", "output"): _GRID.format("an output"),
    ("acre", "input"): (
        f"List every object in this picture, with its colour ({', '.join(COLORS)}), its material (metal, which is "
        f"shiny, or rubber, which is matt) and its shape ({', '.join(SHAPES)}). Leave out whatever the objects "
        "stand upon. Say only what you see."
    ),
    ("logo", "input"): (
        "This picture is a drawing in black strokes. Say how many shapes it has. For each shape, say how many "
        "straight and curved strokes it has and at what angles they meet, whether it is closed, convex or "
        "symmetric, and the style of each stroke: a plain line, a zigzag, or a trail of small circles, squares or "
        "triangles. Say only what you see."
    ),
}


class Perceiver(ABC):
    """Describes a picture in words. Subclass it, set `name` and write `describe`.

    It is handed one picture and nothing else, so all induction is left to the reasoner.

    `describe` may be called from several threads at once.
    """

    name: str

    @abstractmethod
    def describe(self, picture: PromptImage) -> str:
        """The description. Raising `causalarc.models.chat.ChatError` fails the problem, to be tried again. Raising
        `InputError` stops the run.
        """

    def settings(self) -> dict[str, Any]:
        """All that changes its descriptions, and never a key."""
        return {}

    def close(self) -> None:  # noqa: B027
        """Let go of connections. It may be used again afterwards."""


class ModelPerceiver(Perceiver):
    """A `Perceiver` that sends a model the image and a fixed prompt.

    `prompts` replaces some of those prompts, by the picture's kind and side, as in `{("acre", "input"): text}`.
    """

    def __init__(self, model: Model, prompts: Mapping[tuple[Kind, Side], str] | None = None) -> None:
        self.model, self.name = metered(model), model.name
        self.prompts = {**PROMPTS, **(prompts or {})}
        for key in self.prompts.keys() - PROMPTS.keys():
            raise InputError(f"no picture has the kind and side {brief(key)}; choose from {list(PROMPTS)}")

    def settings(self) -> dict[str, Any]:
        return self.model.settings() | {"prompts": sha256(repr(self.prompts).encode()).hexdigest()[:8]}

    def close(self) -> None:
        self.model.close()

    def describe(self, picture: PromptImage) -> str:
        return self._ask(picture.png, self.prompts[picture.kind, picture.side])

    def _ask(self, png: bytes, prompt: str) -> str:
        content = [image_part(data_url(png)), {"type": "text", "text": prompt}]
        return _said(self.model.chat_once([{"role": "user", "content": content}], _fault)) or ""


def _said(reply: Reply) -> str | None:
    """Without any reasoning in think tags. None if that never ended."""
    text = finished_part(reply.text or "")
    return text and text.strip()


def _fault(reply: Reply) -> str | None:
    if reply.lapse == "refused":
        return f"it refused: {brief(reply.text, 200)}"
    if reply.lapse == "truncated" or _said(reply) is None:
        return "the description was cut off; a higher limit on the perceiver's tokens may help"
    return None if _said(reply) else "the description is empty"


class ExactPerceiver(Perceiver):
    """Describes by code what is known to be drawn, which gives the score under perfect perception."""

    name = "exact"

    def settings(self) -> dict[str, Any]:
        return {"version": exact.VERSION}

    def describe(self, picture: PromptImage) -> str:
        return exact.describe(picture.content)


PerceiverSpec: TypeAlias = str | Model | Perceiver


def as_perceiver(spec: PerceiverSpec) -> Perceiver:
    if isinstance(spec, Perceiver):
        return spec
    if isinstance(spec, Model):
        return ModelPerceiver(spec)
    if isinstance(spec, str) and spec.lower() == ExactPerceiver.name:
        return ExactPerceiver()
    raise InputError(f"a perceiver is a model, a Perceiver or 'exact', and not {brief(spec)}")
