"""A task whose answers are labels, as in ACRE and Bongard-LOGO."""

from collections.abc import Iterator
from typing import Annotated, Any, ClassVar, Final, Literal, Self, TypeAlias, get_args

from pydantic import AfterValidator, Field, ValidationError, model_validator

from causalarc.display import Displayed
from causalarc.errors import InputError, brief
from causalarc.problems.forms import LIGHT, SIDE, LabelForm
from causalarc.problems.strokes import stroke_of
from causalarc.problems.subjects import THINGS, Drawing, Scene, Subject, Thing, light_for
from causalarc.tasks.images import InlineImage
from causalarc.tasks.record import Part, Task

LABELS_FORMAT: Final = "causalarc-labels/1"
MOST_THINGS, MOST_SHAPES, MOST_STROKES, MOST_ITEMS = 12, 4, 64, 100
QueryType: TypeAlias = Literal["direct", "indirect", "screen_off", "potential"]
QUERY_TYPES: tuple[QueryType, ...] = get_args(QueryType)


def _action(text: str) -> str:
    stroke_of(text)
    return text


def _thing(name: str) -> str:
    if name not in THINGS:
        raise ValueError(f"{brief(name)} is not a colour, material and shape of ACRE, such as 'red metal cube'")
    return name


_Things: TypeAlias = Annotated[
    list[Annotated[str, AfterValidator(_thing)]], Field(min_length=1, max_length=MOST_THINGS)
]
_Shape: TypeAlias = Annotated[
    list[Annotated[str, AfterValidator(_action)]], Field(min_length=1, max_length=MOST_STROKES)
]


class Item(Part):
    """A scene of ACRE has `things`. A drawing has `shapes` or an `image`, or both."""

    label: str
    things: _Things | None = None
    shapes: Annotated[list[_Shape], Field(min_length=1, max_length=MOST_SHAPES)] | None = None
    image: InlineImage | None = None

    def subject(self, shown: bool = False) -> Subject:
        """What is to be seen. Only a demonstration is `shown` with its light."""
        if self.things is None:
            return Drawing(tuple(map(tuple, self.shapes)) if self.shapes else None)
        # Sorted, since a file's order may follow from which objects are the causes.
        things: list[Thing] = [THINGS[name] for name in sorted(self.things)]
        return Scene(tuple(things), ("on" if self.label == "on" else "off") if shown else None)


class LabelQuestion(Item):
    rung: Literal["L1", "L2"] = "L1"
    type: QueryType | None = None


class LabelTask(Part, Displayed):
    """A task of ACRE or Bongard-LOGO, whose answers are labels. `train` holds its demos, and `test` its questions."""

    format: Literal["causalarc-labels/1"] = LABELS_FORMAT
    id: str = Field(min_length=1)
    kind: Literal["acre", "logo"]
    train: list[Item] = Field(min_length=1, max_length=MOST_ITEMS)
    test: list[LabelQuestion] = Field(min_length=1, max_length=MOST_ITEMS)
    tags: dict[str, str | int] = Field({}, description="What reports group by, such as the split.")

    world: ClassVar[None] = None

    @property
    def form(self) -> LabelForm:
        return LIGHT if self.kind == "acre" else SIDE

    @property
    def has_images(self) -> bool:
        return self.train[0].image is not None

    def items(self) -> Iterator[tuple[str, Item]]:
        """Every demonstration and question, with its place in the record."""
        yield from ((f"train[{index}]", item) for index, item in enumerate(self.train))
        yield from ((f"test[{index}]", item) for index, item in enumerate(self.test))

    def record(self) -> dict[str, Any]:
        """The task as JSON data, with its images."""
        return {"format": self.format} | self.model_dump(exclude_defaults=True)

    @model_validator(mode="after")
    def _whole(self) -> Self:
        for place, item in self.items():
            labels = self.form.labels if isinstance(item, LabelQuestion) else self.form.labels[:2]
            if item.label not in labels:
                raise ValueError(f"{place}.label: {brief(item.label)} is not one of {', '.join(labels)}")
            if (item.things is None) == (self.kind == "acre"):
                raise ValueError(f"{place}: every item of the kind acre has things, and no other does")
            if not (item.things or item.shapes or item.image):
                raise ValueError(f"{place}: it has neither an image nor shapes to draw")
            # Otherwise the look of a picture could tell its label.
            if (item.image is not None) != self.has_images:
                raise ValueError(f"{place}: either every item has an image, or none does")
        return self


AnyTask: TypeAlias = Task | LabelTask


def parse_label_task(record: object) -> LabelTask:
    """Read a record, or raise its first fault."""
    try:
        return LabelTask.model_validate(record)
    except ValidationError as error:
        first = error.errors()[0]
        place = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in first["loc"])
        cause = first["msg"].removeprefix("Value error, ")
        raise InputError(f"{place.removeprefix('.')}: {cause}" if place else cause) from None


def label_faults(task: LabelTask) -> list[str]:
    return [*_image_faults(task), *(_rule_faults(task) if task.kind == "acre" else _repeats(task))]


def _image_faults(task: LabelTask) -> Iterator[str]:
    for _, item in task.items():
        try:
            if item.image:
                item.image.png()
        except InputError as error:
            yield str(error)


def _rule_faults(task: LabelTask) -> Iterator[str]:
    trials = [(item.things or (), item.label) for item in task.train]
    for index, (things, light) in enumerate(trials):
        if light == "on" and light_for(trials, things) == "off":
            yield f"train[{index}]: its light is on, but each of its objects is in a trial whose light is off"
    for index, question in enumerate(task.test):
        if (light := light_for(trials, question.things or ())) != question.label:
            yield f"test[{index}]: its label is {question.label}, but the trials give {light}"


def _repeats(task: LabelTask) -> Iterator[str]:
    """A question's image that is also a demonstration's has its answer shown."""
    try:
        shown = {item.image for item in task.train if item.image}
        yield from (
            f"test[{k}]: its image is also a demonstration" for k, q in enumerate(task.test) if q.image in shown
        )
    except InputError:  # a file that cannot be read is among the image faults
        return
