"""Tells an intervention, or other words of a world, again for grids in another view."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache

from causalarc.errors import InputError, WorldError, brief
from causalarc.grids.views import UPRIGHT, Shape, View
from causalarc.scms.certified import CertifiedSCM
from causalarc.scms.changes import Copy
from causalarc.scms.domains import Picture
from causalarc.scms.interventions import Described
from causalarc.scms.model import SCM
from causalarc.scms.phrases import PLAIN, Phrase, UnsayableError, Voice
from causalarc.scms.structure import GRIDS, Structure
from causalarc.scms.variables import Alternative, Variable

_OF_ANY_WORLD = {name: Variable("mechanism", Picture(), f"the {name}") for name in GRIDS}


def frame_note(view: View) -> str:
    """Keeps any words true, by saying which grids they speak of."""
    return "" if view == UPRIGHT else f" (This speaks of the grids as they were before they were {view.words()}.)"


@dataclass(frozen=True)
class Glossary:
    """The words of a world that are known to hold in every view. It has no mechanism, and no value.

    Whatever it cannot say anew keeps its upright wording, and gets a `frame_note`.
    """

    variables: Mapping[str, Variable] = field(default_factory=lambda: _OF_ANY_WORLD)
    phrases: tuple[Phrase, ...] = ()
    name: str = "the world"

    @classmethod
    def of(cls, world: SCM | None) -> "Glossary":
        if world is None or not world.viewable:
            return cls()
        texts = [function.get("cells") for function in (world.logic(world.rule) or {}).get("functions", [])]
        texts.append(world.ground_rules() if isinstance(world, CertifiedSCM) else "")
        return cls(_bare(world.structure), tuple(text for text in texts if isinstance(text, Phrase)))

    def only(self, interventions: Collection[Described], texts: Collection[str], view: View) -> "Glossary":
        """Without the words that these do not use, so that a problem can hold it and give nothing away."""
        changes = [change for do in interventions for change in do.changes]
        names = {change.variable for change in changes} | {c.source for c in changes if isinstance(c, Copy)}
        phrases = tuple(phrase for phrase in self.phrases if Voice(view).say(phrase) in texts)
        return Glossary({name: self.variables[name] for name in sorted(names & self.variables.keys())}, phrases)

    def variable(self, name: str) -> Variable:
        if name not in self.variables:
            raise UnsayableError(name)
        return self.variables[name]

    def alternative(self, variable: str, name: str) -> Alternative:
        raise UnsayableError(name)

    def retold(self, do: Described, shape: Shape, old: View, new: View) -> Described:
        """`do` is described in the view `old`, in which its pair's input has this shape."""
        shape = old.shape(shape)
        plain = self._said(do, shape, UPRIGHT)
        if do.description.endswith(frame_note(old)):
            text = do.description.removesuffix(frame_note(old))
        elif plain is not None and do.description == self._said(do, shape, old):
            text = plain
        else:
            raise _strange(do.description)
        said = self._said(do, shape, new) if text == plain else None
        return do.model_copy(update={"description": text + frame_note(new) if said is None else said})

    def reworded(self, text: str, old: View, new: View) -> str:
        """Ground rules, or the cells that a logical function decides."""
        for phrase in self.phrases:
            if Voice(old).say(phrase) == text:
                return str(Voice(new).say(phrase))
        if text in ("", "every cell"):
            return text
        if not text.endswith(frame_note(old)):
            raise _strange(text)
        return text.removesuffix(frame_note(old)) + frame_note(new)

    def _said(self, do: Described, shape: Shape, view: View) -> str | None:
        # One change may alter the shape that another meets.
        voice = PLAIN if view == UPRIGHT else Voice(view, shape if len(do.changes) == 1 else None)
        with suppress(UnsayableError, WorldError):
            return " ".join(change.words(self, voice) for change in do.changes) or None
        return None


def _strange(text: str) -> InputError:
    return InputError(f"{brief(text)} is not what its world says in this view, so it cannot be turned; run validate")


@cache
def _bare(structure: Structure) -> dict[str, Variable]:
    bare = {"function": None, "parents": (), "value": None, "formula": None, "visible": False, "role": "mechanism"}
    return {name: replace(variable, **bare) for name, variable in structure.variables.items()}  # type: ignore[arg-type]
