"""Checks what a reply says of ACRE: the objects that it sees, and which of them it takes for causes."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from itertools import permutations
from typing import Any, TypeAlias

from causalarc.methods.attribution.steps import Finding

_Thing: TypeAlias = frozenset[tuple[str, str]]  # an object's attributes, or as many as the reply gives

_WORDS = {
    "shape": "cube block box, sphere ball, cylinder, cone, pyramid",
    "material": "metal metallic shiny, rubber matt matte",
    "color": "gray grey, red, blue, green, brown, purple violet, cyan teal, yellow, orange, pink, black, white",
}
_ATTRIBUTES = {
    word: (kind, words.split()[0])
    for kind, all_ in _WORDS.items()
    for words in all_.split(",")
    for word in words.split()
}
_NAME = re.compile(r"^[ \t#>-]*+(?:(?:trial|example|panel)[ #]*+(\d{1,4})|question|test)[^\n:]{0,12}+:", re.I | re.M)
_LIST = re.compile(r"(?:^|(?<=[.;]))[ \t#>-]*+([a-z][a-z -]{0,30}+):", re.I | re.M)
_BETWEEN = re.compile(r"[,;\n+&]|\band\b")
_NONE = re.compile(r"\W*+(?:none|nothing|no objects?|empty|\[\]|\{\})\W*+")
_BULLET = re.compile(r"[ \t]*+(?:[-+\u2022]|\d+[.)])[ \t]")
_LIGHT = re.compile(r"\b(on|off|lit|unlit)\W*+$|\blight\W*+(?:is )?(on|off)\b")
_FILL = set(re.findall(r"\w+", "a an one the small large objects, light machine state is lit unlit on off"))
_MOST_MATCHED = 7  # objects whose orders are all tried


def check_scenes(section: str | None, truth: Mapping[str, Any]) -> Finding:
    if section is None:
        return Finding(None, "the section is missing")
    text, said = _plain(section), defaultdict(list)
    for mark, part in _parts(_NAME, text):
        said[f"Trial {int(mark[1])}" if mark[1] else "Question"].append(part)
    if not said and len(truth) == 1:
        said[next(iter(truth))].append(text)
    verdicts = {name: {_same(part, scene) for part in said[name]} for name, scene in truth.items()}
    for name, found in verdicts.items():
        if found == {False}:
            light = f"; {truth[name]['light']}" if truth[name]["light"] else ""
            return Finding(False, f"{name} is: {', '.join(sorted(map(_called, _things(truth[name]))))}{light}")
    doubt = next((name for name, found in verdicts.items() if found != {True}), None)
    return Finding(None, f"{doubt} is missing, or not a plain list of objects") if doubt else Finding(True)


def check_causes(section: str | None, truth: Mapping[str, Any], expected: str) -> Finding:
    """The evidence may leave the causes open. So any that fit it will do, if they give the question's true label."""
    lists = {mark[1].strip().lower(): part for mark, part in _parts(_LIST, _plain(section or ""))}
    panels = {name: (_things(scene), scene["light"] == "on") for name, scene in truth["demos"].items()}
    asked, seen = _things(truth["test"]["Question"]), set().union(*(things for things, _ in panels.values()))
    causes, undecided = (_identified(lists.get(name), seen | asked) for name in ("causes", "undecided"))
    if causes is None or undecided is None:
        return Finding(None, "the rule does not list both the causes and the undecided objects")
    possible = causes | undecided | (asked - seen)
    for name, (things, lit) in panels.items():
        if lit and not things & possible:
            return Finding(False, f"the rule has no cause for the light in {name}")
        if not lit and things & causes:
            return Finding(False, f"the rule would light the machine in {name}")
    # Some object of a lit panel is a cause, even if none of them is known to be.
    sure = asked & causes or any(lit and things & possible <= asked for things, lit in panels.values())
    label = "on" if sure else "undetermined" if asked & possible else "off"
    return Finding(True) if label == expected else Finding(False, f"the rule gives {label} for the question")


def _plain(text: str) -> str:
    """Without emphasis, but with its bullets."""
    return re.sub(r"(?m)^([ \t]*+)\*(?=[ \t])", r"\1-", text).replace("*", "")


def _parts(heading: re.Pattern[str], text: str) -> list[tuple[re.Match[str], str]]:
    """What follows each heading: up to a blank line, since a list may wrap."""
    marks = list(heading.finditer(text))
    ends = [*(mark.start() for mark in marks[1:]), len(text)]
    parts = [text[mark.end() : end].lower().replace("\r", "") for mark, end in zip(marks, ends, strict=False)]
    return [(mark, _first_list(part)) for mark, part in zip(marks, parts, strict=True)]


def _first_list(text: str) -> str:
    """A blank line between two bullets, or before the light, does not end it."""
    first, *others = re.split(r"\n\s*\n", text.strip())
    kept = [first]
    for block in others:
        loose = _BULLET.match(kept[-1].rpartition("\n")[2]) and _BULLET.match(block)
        if not (loose or re.fullmatch(r"\W*+light\W++(?:on|off)\W*+", block)):
            break
        kept.append(block)
    return "\n".join(kept)


def _listed(text: str) -> list[_Thing] | None:
    """None unless each piece is one object, or no object at all. Prose could be about objects that are absent."""
    if "..." in text or "\u2026" in text:
        return None
    things = []
    for piece in _BETWEEN.split(text):
        words = re.findall(r"[a-z]+", piece)
        found = {_ATTRIBUTES[word] for word in words if word in _ATTRIBUTES}
        kinds = [kind for kind, _ in found]
        if found:
            if "shape" not in kinds or len(set(kinds)) < len(kinds) or len(set(words) - _ATTRIBUTES.keys() - _FILL):
                return None
            things.append(frozenset(found))
        elif set(words) - _FILL and not _NONE.fullmatch(piece):
            return None
    return things if things or _NONE.fullmatch(text.partition(";")[0]) else None


def _same(text: str, scene: Mapping[str, Any]) -> bool | None:
    listed, true = _listed(text), _things(scene)
    if listed is None:
        return None
    light = ["on" if "".join(said) in ("on", "lit") else "off" for said in _LIGHT.findall(text)[-1:]]
    if len(listed) != len(scene["things"]) or (scene["light"] and light and light != [scene["light"]]):
        return False
    if set(listed) == true:
        return True
    vague = len(true) > _MOST_MATCHED or any(
        all(map(frozenset.issubset, listed, order)) for order in permutations(true)
    )
    return None if vague and any(len(thing) < len(_WORDS) for thing in listed) else False


def _identified(text: str | None, known: set[_Thing]) -> set[_Thing] | None:
    """Part of a name will do, if it fits only one object."""
    listed = None if text is None else _listed(text)
    if listed is None:
        return None
    fits = [[it] if len(it) == len(_WORDS) else [thing for thing in known if it <= thing] for it in listed]
    return {fit[0] for fit in fits} if all(len(fit) == 1 for fit in fits) else None


def _things(scene: Mapping[str, Any]) -> set[_Thing]:
    return {frozenset(_ATTRIBUTES.get(word, (kind, word)) for kind, word in it.items()) for it in scene["things"]}


def _called(thing: Iterable[tuple[str, str]]) -> str:
    return "{color} {material} {shape}".format(**dict(thing))
