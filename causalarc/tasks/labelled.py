"""A task whose answers are labels, as in ACRE and Bongard-LOGO."""

from typing import TypeAlias

from pydantic import Field

from causalarc.tasks.record import Part, Task


class LabelTask(Part):
    id: str = Field(min_length=1)


AnyTask: TypeAlias = Task | LabelTask
