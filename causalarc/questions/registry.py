"""Finds a kind of question by name: among the files of this package, or by another package's entry point."""

import re
from collections.abc import Sequence
from functools import cache
from importlib import import_module
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from pkgutil import iter_modules
from typing import TypeVar

from causalarc.errors import InputError, brief, unknown
from causalarc.problems.forms import Form
from causalarc.questions.interface import Context, Question, QuestionType

K = TypeVar("K", bound=type[QuestionType])

ENTRY_POINTS = "causalarc.questions"
_FIRST = ("ar", "ir", "cr", "ps", "lr", "classify")
_NAME = re.compile("[a-z]([a-z0-9-]*[a-z])?")  # in a problem's id, a number follows it
_kinds: dict[str, QuestionType] = {}


def register(kind: K) -> K:
    """A decorator, which makes a class's name a setting."""
    name = getattr(kind, "name", None)
    if not isinstance(name, str) or not _NAME.fullmatch(name):
        raise InputError(
            f"{kind.__name__}: its name must be lower-case letters, with any digits and dashes between them, "
            f"not {brief(name)}"
        )
    if not isinstance(getattr(kind, "form", None), Form):
        raise InputError(f"{kind.__name__}: it needs a `form`, such as GridForm()")
    if not kind.__module__.startswith(f"{__package__}."):
        _load_built_in()
        if kind.template is None:
            raise InputError(f"{kind.__name__}: it needs a `template`")
    # A notebook's cell may be run twice, so a class may take the place of its namesake.
    if name in _kinds and repr(taken := type(_kinds[name])) != repr(kind):
        raise InputError(f"{kind.__name__}: the name {name} is taken by {taken.__module__}.{taken.__name__}")
    _kinds[name] = kind()
    return kind


@cache
def _load_built_in() -> None:
    for module in iter_modules([str(Path(__file__).parent)]):
        import_module(f"{__package__}.{module.name}")


def in_order(names: Sequence[str]) -> list[str]:
    """So that the order of the flags does not matter."""
    return [*(name for name in _FIRST if name in names), *sorted(set(names) - set(_FIRST))]


def built_in() -> list[QuestionType]:
    _load_built_in()
    kinds = (_kinds[name] for name in in_order(list(_kinds)))
    return [kind for kind in kinds if type(kind).__module__.startswith(f"{__package__}.")]


def _offered() -> dict[str, EntryPoint]:
    return {point.name.lower(): point for point in entry_points(group=ENTRY_POINTS)}


def setting_names() -> list[str]:
    _load_built_in()
    return in_order([*_kinds, *_offered()])


def question_type(name: str) -> QuestionType:
    """Another package is imported only when its setting is asked for, so a broken one stops nothing else."""
    _load_built_in()
    if name not in _kinds:
        point = _offered().get(name)
        if point is None:
            raise InputError(unknown("setting", name, setting_names()))
        try:
            found = point.load()
            if not (isinstance(found, type) and issubclass(found, QuestionType)):
                raise TypeError("it is not a subclass of QuestionType")
            if getattr(found, "name", None) != name:
                raise TypeError(f"its class must have the name {name!r}")
            register(found)
        except (Exception, SystemExit) as error:
            raise InputError(f"the setting {name} ({point.value}) failed: {type(error).__name__}: {error}") from error
    return _kinds[name]


class _NotInstalled(QuestionType):
    """Enough to report the verdicts of a run that was made with a plug-in."""

    def __init__(self, name: str) -> None:
        self.name = name

    def draw(self, context: Context) -> Sequence[Question]:
        raise InputError(f"the setting {self.name} is not installed")


def logged_type(name: str) -> QuestionType:
    """The kind of a problem in a stored run, which opens whatever is installed."""
    return _kinds.get(name) or _found_or_not(name)


@cache
def _found_or_not(name: str) -> QuestionType:
    try:
        return question_type(name)
    except InputError:
        return _NotInstalled(name)
