"""What the id of a published CausalARC task says: its world, its theme, and in a logical world its rule."""

import re
from typing import Any

from causalarc.scms.model import SCM
from causalarc.scms.registry import built_in

_ID = re.compile(r"SCM([0-9a-z]{4})(.*)")
_AXES = {"axis0": "row", "axis1": "column"}


def paper_world(task_id: str) -> type[SCM] | None:
    """Our world with the same rule."""
    match = _ID.fullmatch(task_id)
    return next((world for world in built_in().values() if world.paper_id == match[1]), None) if match else None


def theme_of(task_id: str) -> str | None:
    world = paper_world(task_id)
    return world.theme if world else None


def tags_of(task_id: str) -> dict[str, str]:
    world = paper_world(task_id)
    return {"world": world.name, "theme": world.theme} if world else {}


def logical_rule(task_id: str) -> dict[str, Any] | None:
    """The operators that an id such as SCMu3am!and!xor!axis0!4x4 names, in our world's terms."""
    match = _ID.fullmatch(task_id)
    words = re.findall("xor|and|or|axis[01]", match[2]) if match else []
    axes, operators = [_AXES[word] for word in words if word in _AXES], [word for word in words if word not in _AXES]
    match match and match[1], operators, axes:
        case "dky5", [operator], []:
            return {"operator": operator}
        case "u3am", [_, _], [axis]:
            return {"operators": operators, "axis": axis}
        case "tcbq", [first, second], []:
            return {"first": first, "second": second}
    return None
