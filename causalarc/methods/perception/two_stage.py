"""Has each picture described alone, and then hands the problem with those words to a reasoner."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any

from causalarc.errors import InputError
from causalarc.methods.perception.perceivers import PerceiverSpec, as_perceiver
from causalarc.models.chat import ChatError, Model
from causalarc.problems.pictures import PromptImage, Side, image_name, image_urls, url_in
from causalarc.problems.problem import Message, Problem
from causalarc.problems.solving import Solution, Solver
from causalarc.solvers.model import ModelSolver

_BESIDE = "After each picture comes a description of it, written from that picture alone.\n\n"
_INSTEAD = "You are not shown the pictures. In place of each is a description, written from that picture alone.\n\n"

_Key = tuple[bytes, Side]


class TwoStage(Solver):
    """A solver in two stages: a `perceiver` describes each picture alone, and a `reasoner` then solves the problem.

    With `descriptions_only`, the reasoner gets no pictures. It has the reasoner's name, and its settings name the
    perceiver.
    """

    def __init__(self, reasoner: Solver, perceiver: PerceiverSpec, descriptions_only: bool = False) -> None:
        self.reasoner, self.perceiver, self.descriptions_only = reasoner, as_perceiver(perceiver), descriptions_only
        self.name, self.access, self.sampled = reasoner.name, reasoner.access, reasoner.sampled
        self._begun: set[_Key] = set()  # by any thread; it only steers them to different pictures

    def settings(self) -> dict[str, Any]:
        return {
            **self.reasoner.settings(),
            "perceiver": self.perceiver.name,
            **{f"perceiver_{name}": value for name, value in self.perceiver.settings().items()},
            **({"descriptions_only": True} if self.descriptions_only else {}),
        }

    def close(self) -> None:
        try:
            self.reasoner.close()
        finally:
            self.perceiver.close()

    def solve(self, problem: Problem, attempts: int) -> Solution:
        seen: dict[_Key, str] = {}
        try:
            solution = self.reasoner.solve(self._described(problem, seen), attempts)
        except ChatError as error:
            solution = Solution(error=str(error))
        # The prompt's pictures in their order, and then any that a reasoner had drawn.
        shown = [key for key in map(_key, problem.pictures) if key in seen]
        keys = [*shown, *(key for key in seen if key not in shown)]
        descriptions = [{"image": image_name(png), "side": side, "text": seen[png, side]} for png, side in keys]
        return replace(solution, evidence={**solution.evidence, "descriptions": descriptions})

    def _described(self, problem: Problem, seen: dict[_Key, str]) -> Problem:
        if not problem.pictures:
            raise InputError("a perceiver needs prompts with pictures, and these have none: make them with --images")
        if sum(1 for _ in image_urls(problem.messages)) != len(problem.pictures):
            raise InputError("a perceiver needs one of the problem's pictures for each image in its messages")
        self._look(problem.pictures, seen)
        words = (seen[_key(picture)] for picture in problem.pictures)
        messages = [self._with_words(message, words) for message in problem.messages]
        first = next(place for place, message in enumerate(problem.messages) if any(image_urls([message])))
        messages[first] = _prefaced(messages[first], _INSTEAD if self.descriptions_only else _BESIDE)
        return replace(
            problem,
            messages=tuple(map(_joined, messages)),
            pictures=() if self.descriptions_only else problem.pictures,
            phrasing=problem.phrasing and self._rephrasing(problem.phrasing, seen),
        )

    def _rephrasing(
        self, phrasing: Callable[[Problem], Problem], seen: dict[_Key, str]
    ) -> Callable[[Problem], Problem]:
        """A reasoner that turns the task gets descriptions of the turned pictures."""
        return lambda problem: self._described(phrasing(problem), seen)

    def _look(self, pictures: Sequence[PromptImage], seen: dict[_Key, str]) -> None:
        left = {_key(picture): picture for picture in pictures if _key(picture) not in seen}
        while left:
            key = min(left, key=self._begun.__contains__)
            self._begun.add(key)
            try:
                text = self.perceiver.describe(left.pop(key))
                if not text.strip():
                    raise ChatError("the description is empty")
            except ChatError as error:
                raise ChatError(f"{self.perceiver.name} could not describe a picture: {error}") from None
            finally:
                self._begun.discard(key)
            seen[key] = text

    def _with_words(self, message: Message, words: Iterator[str]) -> Message:
        if isinstance(message["content"], str):
            return message
        parts = []
        for part in message["content"]:
            if not (url_in(part) and self.descriptions_only):
                parts.append(part)
            if url_in(part):
                parts.append(
                    _text("\n" * (not self.descriptions_only) + f"<description>\n{next(words)}\n</description>")
                )
        return message | {"content": parts}


def configurations(
    weak: Model, strong: Model | None = None, *, exact: bool = False, descriptions_only: bool = False
) -> dict[str, Solver]:
    """The solvers that tell perception from reasoning, for prompts with pictures."""
    reasoner = ModelSolver(weak)
    solvers: dict[str, Solver] = {"a": reasoner, "b": TwoStage(reasoner, weak, descriptions_only)}
    if strong:
        solvers |= {"c": TwoStage(reasoner, strong, descriptions_only), "d": ModelSolver(strong)}
    return solvers | ({"exact": TwoStage(reasoner, "exact", descriptions_only)} if exact else {})


def _key(picture: PromptImage) -> _Key:
    return picture.png, picture.side


def _text(text: str) -> dict[str, str]:
    return {"type": "text", "text": text}


def _prefaced(message: Message, preface: str) -> Message:
    return message | {"content": [_text(preface), *message["content"]]}


def _joined(message: Message) -> Message:
    """With each stretch of text in one part. Text alone is a plain string, which any server takes."""
    if isinstance(message["content"], str):
        return message
    parts: list[dict[str, Any]] = []
    for is_text, some in groupby(message["content"], lambda part: part["type"] == "text"):
        alike = list(some)
        parts += [_text("".join(part["text"] for part in alike))] if is_text else alike
    return message | {"content": parts[0]["text"] if [part["type"] for part in parts] == ["text"] else parts}
