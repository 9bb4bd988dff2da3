"""A task: one rule, demonstrations at each rung, and questions with their answers."""

from collections.abc import Iterator
from typing import Annotated, Any, Final, Literal, Self, TypeAlias

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    JsonValue,
    ModelWrapValidatorHandler,
    PlainSerializer,
    PlainValidator,
    ValidationInfo,
    WithJsonSchema,
    field_validator,
    model_validator,
)

from causalarc.display import Displayed
from causalarc.grids.checks import Grid
from causalarc.grids.colors import COLORS
from causalarc.grids.views import Symmetry, View
from causalarc.scms.interventions import Described
from causalarc.tasks.published import Published, fault_in_task, limits_for

FORMAT: Final = "causalarc-task/1"
GRID_MARK = "ARC grid"
# These change how a problem is counted, so only a setting may give them.
RESERVED_TAGS = ("ambiguous", "apart", "ceiling", "certified", "release")


def _legal(value: Any) -> Any:
    if fault := fault_in_task(value):
        raise ValueError(fault)
    return value


LegalGrid: TypeAlias = Annotated[
    Grid, PlainValidator(_legal), PlainSerializer(lambda grid: grid), WithJsonSchema({"title": GRID_MARK})
]


class Part(BaseModel):
    """Unknown keys are passed over: ARC files have them, and a later release may add some."""

    model_config = ConfigDict(frozen=True, extra="ignore")


class Certificate(Part):
    determined: bool = Field(description="Every rule and hidden value that fits the prompt gives this answer.")
    ceiling: float | None = Field(None, ge=0, le=1, description="The chance of the best guess from the rung below.")
    upper_bound: bool | None = Field(None, description="True where `ceiling` and `blind` are only upper bounds.")
    blind: float | None = Field(None, ge=0, le=1, description="At L2, the best chance without the intervention.")
    query: Literal["single", "joint", "mediator", "null"] | None = None


class Pair(Part):
    input: LegalGrid
    output: LegalGrid
    unit: str | None = Field(None, pattern="^[0-9a-f]{16}$", description="The key of the unit's noise.")
    certificate: Certificate | None = Field(None, description="On the questions of a certified world.")
    position: int | None = Field(None, description="Its place in the list of pairs that the task was drawn from.")


class Intervened(Pair):
    do: Described
    kind: str | None = Field(None, description="The name of the world's offer that chose the intervention.")
    label: str | None = Field(None, description="What a published task calls it. No prompt shows this.")


class Demo(Pair):
    counterfactuals: list[Intervened] = []
    reveals: bool = Field(False, description="It was drawn to show the rule, so every prompt keeps it.")


class InterventionalQuestion(Intervened):
    rung: Literal["L2"]


class CounterfactualQuestion(Intervened):
    rung: Literal["L3"]
    factual: Pair


class World(Part):
    name: str
    version: int
    theme: str
    rule: dict[str, JsonValue]
    options: dict[str, JsonValue] = {}
    logic: dict[str, JsonValue] | None = Field(None, description="The functions from parent to child cells.")
    ground_rules: str | None = Field(None, description="What prompts add to the ground rules of certified tasks.")


class Origin(Part):
    """With `world`, all that is needed to make the task again."""

    suite: str | None
    seed: int
    index: int
    release: str | None = Field(None, description="The frozen benchmark that the task belongs to.")
    options: dict[str, JsonValue]


class Lineage(BaseModel):
    """A variant of a variant records the first task, and the whole way from it."""

    model_config = ConfigDict(frozen=True, extra="ignore")

    of: str = Field(min_length=1, description="The id of the original task.")
    digest: str = Field(pattern="^[0-9a-f]{32}$", description="Of the original's pairs. Every variant has the same.")
    symmetry: Symmetry = "identity"
    colors: list[int] = Field(list(COLORS), description="The original's colour `c` is shown as `colors[c]`.")
    order: list[int] = Field(description="For each demo, its place in the original.")
    release: str | None = Field(None, description="The original's frozen benchmark, of which a variant is no part.")

    @field_validator("colors", "order")
    @classmethod
    def _permutation(cls, values: list[int], info: ValidationInfo) -> list[int]:
        if sorted(values) != list(COLORS if info.field_name == "colors" else range(len(values))):
            raise ValueError(
                f"it must hold {'the digits 0 to 9' if info.field_name == 'colors' else 'each place'} once"
            )
        return values

    @property
    def seen(self) -> View:
        return View(self.symmetry, tuple(self.colors))


class Task(Part, Displayed):
    """One rule's demos and questions, with the answers. With its extra keys dropped, it is an ARC task.

    `train` holds the factual demos, each with its `counterfactuals`, and `interventional` the L2 demos. `test` holds
    the L1 questions, and `questions` those at L2 and L3. `world` names the world and holds its rule.
    """

    format: Literal["causalarc-task/1"] = FORMAT
    id: str = Field(min_length=1)
    world: World | None = None
    origin: Origin | None = None
    train: list[Demo] = Field(min_length=1)
    interventional: list[Intervened] = []
    test: list[Pair]
    questions: list[Annotated[InterventionalQuestion | CounterfactualQuestion, Field(discriminator="rung")]] = []
    unanswered: list[LegalGrid] = Field([], description="In place of `test`: inputs whose outputs are not known.")
    tags: dict[str, str] = Field({}, description="What reports group by. `note` is printed, and `rule` joins tasks.")
    published: Published | None = Field(None, description="Marks the paper's own data, which breaks ARC's limits.")
    view: Lineage | None = Field(None, description="On a variant that `augment` made: of which task, and how.")

    @model_validator(mode="wrap")
    @classmethod
    def _checked(cls, record: Any, build: ModelWrapValidatorHandler[Self]) -> Self:
        with limits_for(record):
            task = build(record)
        if task.test and task.unanswered:
            raise ValueError("a task has either `test` or `unanswered`, not both")
        if not (task.test or task.unanswered or (task.published and task.published.prompt)):
            raise ValueError("test: [] should be non-empty")
        return task

    @field_validator("tags")
    @classmethod
    def _own_tags(cls, tags: dict[str, str]) -> dict[str, str]:
        for name in tags.keys() & RESERVED_TAGS:
            raise ValueError(f"the name {name!r} is reserved")
        return tags

    @property
    def answered(self) -> bool:
        return not self.unanswered

    @property
    def noisy(self) -> bool:
        """It was made with the option `noisy`, so nothing settles its outputs."""
        return bool(self.origin and self.origin.options.get("noisy"))

    def pairs(self) -> Iterator[tuple[str, Pair]]:
        """Every pair, with its place in the record."""
        for index, demo in enumerate(self.train):
            yield f"train[{index}]", demo
            yield from ((f"train[{index}].counterfactuals[{k}]", pair) for k, pair in enumerate(demo.counterfactuals))
        yield from ((f"interventional[{index}]", pair) for index, pair in enumerate(self.interventional))
        yield from ((f"test[{index}]", pair) for index, pair in enumerate(self.test))
        for index, question in enumerate(self.questions):
            if isinstance(question, CounterfactualQuestion):
                yield f"questions[{index}].factual", question.factual
            yield f"questions[{index}]", question

    def record(self) -> dict[str, Any]:
        """The task as JSON data."""
        return self.model_dump(mode="json", exclude_unset=True) | {"format": self.format}
