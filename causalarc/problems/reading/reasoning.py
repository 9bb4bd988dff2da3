"""Parts a model's reasoning from what it finally says."""

import re

_NAMES = r"(?:\w{1,16}:)?(?:think|thinking|thought|reasoning|scratchpad)"
_LEFT, _RIGHT = r"[<\u25c1]", r"[>\u25b7]"  # some models write triangles
_MARK = re.compile(
    rf"(?P<open>{_LEFT}{_NAMES}{_RIGHT}|\[THINK\]|<\|channel\|>analysis|<\|begin_of_thought\|>)"
    rf"|{_LEFT}/{_NAMES}{_RIGHT}|\[/THINK\]|<\|channel\|>final(?:<\|message\|>)?|<\|end_of_thought\|>",
    re.IGNORECASE,
)


def finished_part(reply: str) -> str | None:
    """The reply without its reasoning; None if it ends in the middle of that."""
    said: list[str] = []
    position, inside = 0, None
    for mark in _MARK.finditer(reply):
        name = "".join(filter(str.isalpha, mark[0].lower()))
        if mark["open"]:
            if inside is None:
                said.append(reply[position : mark.start()])
                inside = name
        elif inside is None:  # the opening tag was in the prompt
            said, position = [], mark.end()
        elif name == inside or mark[0].startswith("<|"):
            inside, position = None, mark.end()
    return None if inside else "\n".join([*said, reply[position:]])
