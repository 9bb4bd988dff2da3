"""A problem: what a solver may see of one question in one setting."""

from collections.abc import Callable, Mapping
from copy import deepcopy
from dataclasses import dataclass, field, replace
from typing import Any, Literal, TypeAlias

from causalarc.grids.checks import Grid
from causalarc.grids.views import UPRIGHT, View
from causalarc.problems.forms import Form
from causalarc.problems.pictures import PromptImage
from causalarc.problems.reasoning import Answering
from causalarc.problems.subjects import Labelled, Subject
from causalarc.scms.interventions import Described, Intervention
from causalarc.scms.model import SCM

Rung: TypeAlias = Literal["L1", "L2", "L3"]
Message: TypeAlias = dict[str, Any]

RUNGS: tuple[Rung, ...] = ("L1", "L2", "L3")


@dataclass(frozen=True)
class Example:
    """A demonstration. One at L3 is a counterfactual of the nearest L1 example before it."""

    rung: Rung
    input: Grid
    output: Grid
    do: Described | None = None


@dataclass(frozen=True)
class Query:
    """The input whose output is wanted. At L3, `factual` is the same unit as it really was."""

    input: Grid
    do: Described | None = None
    factual: Example | None = None


@dataclass(frozen=True)
class Rerun:
    """With the world and its rule, enough to make a pair again."""

    unit: int
    do: Intervention | None = None


@dataclass(frozen=True)
class Privileged:
    """What only a solver that declares its `access` is handed. Reports mark such solvers."""

    world_class: type[SCM]
    options: Mapping[str, Any]
    rule: Mapping[str, Any] | None = None
    unit: int | None = None
    reruns: tuple[Rerun, ...] = ()  # the pairs that a program is run on
    ground_rules: str = ""  # what the prompt says of this world, in the world's own frame
    secret: Any = None  # whatever else the kind of question gives its oracle
    queries: tuple[Query, ...] = ()  # what a program will be asked, without the answers


@dataclass(frozen=True)
class Problem:
    """All that a solver may see of one question. It has no answer, and no id or name that could give the rule away.

    `messages` is the prompt that a model gets. `examples` and `query` are the same demos and question as data, and
    `form` is the kind of answer that is wanted. A setting that asks for the rule itself has no query.
    """

    setting: str
    rung: Rung | None
    examples: tuple[Example, ...]
    query: Query | None
    messages: tuple[Message, ...]
    form: Form
    privileged: Privileged | None = None
    checks: tuple[Example, ...] = ()  # in `ps`, the examples that a right program reproduces
    labelled: tuple[Labelled, ...] = ()  # in `classify`, which has no grids: the demonstrations
    subject: Subject | None = None  # and what a label is wanted for
    pictures: tuple[PromptImage, ...] = ()  # the images in the messages, in their order
    view: View = UPRIGHT  # from the frame that the changes of its interventions speak of, to its grids
    fixed_colors: tuple[int, ...] = ()  # the prompt gives these a meaning, so no view may move them
    phrasing: "Callable[[Problem], Problem] | None" = field(default=None, compare=False, repr=False)
    given: Mapping[str, Any] = field(default_factory=dict, compare=False, repr=False)  # what else the prompt tells
    question_type: Answering = field(default_factory=Answering, compare=False, repr=False)
    lab: Any = field(default=None, compare=False, repr=False)  # in an episode, what the solver may act on

    def grids(self) -> list[Grid]:
        """The grids that it is made of, in the order of a prompt."""
        pairs = [*self.examples, *([self.query.factual] if self.query and self.query.factual else [])]
        return [grid for pair in pairs for grid in (pair.input, pair.output)] + (
            [self.query.input] if self.query else []
        )

    def copy(self) -> "Problem":
        """For one solver, which may then edit it in place without changing a task or another solver's problem."""
        # Left to itself, deepcopy would visit every cell, and every template.
        copied: dict[int, Any] = {id(grid): [row[:] for row in grid] for grid in self.grids()}
        return deepcopy(self, copied | {id(shared): shared for shared in (self.phrasing, self.question_type, self.lab)})

    def reworded(self, **changes: Any) -> "Problem":
        """With other examples or another query, and the messages that the same templates make of them."""
        if self.phrasing is None:
            raise ValueError("its prompt is fixed text, which cannot be written again for other grids")
        return self.phrasing(replace(self, **changes))
