"""What a picture of a label task holds: a card for each demonstration and question."""

from dataclasses import dataclass, field
from io import BytesIO

from PIL import Image

from causalarc.problems.pictures import data_url
from causalarc.problems.subjects import Scene, Thing
from causalarc.tasks.labelled import LabelQuestion, LabelTask
from causalarc.tasks.pictured import pictures_of


@dataclass(frozen=True)
class Card:
    rung: str
    title: str
    label: str
    png: bytes = field(repr=False)
    things: tuple[Thing, ...] = ()

    @property
    def url(self) -> str:
        return data_url(self.png)

    def image(self) -> Image.Image:
        return Image.open(BytesIO(self.png)).convert("RGB")


def cards_of(task: LabelTask) -> dict[str, list[Card]]:
    sections: dict[str, list[Card]] = {}
    for number, ((_, item), picture) in enumerate(zip(task.items(), pictures_of(task), strict=True), 1):
        heading, rung, title = f"The {item.label} set", "L1", f"drawing {number}"
        if isinstance(item, LabelQuestion):
            heading, rung, title = "Questions, with their answers", item.rung, item.type or "question"
        elif task.kind == "acre":
            heading, title = "Trials", f"trial {number}"
        things = picture.content.things if isinstance(picture.content, Scene) else ()
        sections.setdefault(heading, []).append(Card(rung, title, item.label, picture.png, things))
    return sections


def about(task: LabelTask) -> str:
    tags = [f"{name.replace('_', ' ')} = {value}" for name, value in task.tags.items() if name not in ("rule", "note")]
    return "; ".join([*tags, "the dataset's own images" if task.has_images else "the pictures are drawn, not its own"])
