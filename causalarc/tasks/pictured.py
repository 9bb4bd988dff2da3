"""The pictures of a label task: the dataset's own where it has them, and otherwise drawn."""

from io import BytesIO

from causalarc.problems.pictures import PromptImage
from causalarc.problems.subjects import Scene, Subject
from causalarc.scms.keyed import Pick, key_of
from causalarc.tasks.drawing.logo import draw_shapes
from causalarc.tasks.drawing.scenes import draw_scene
from causalarc.tasks.labelled import LabelQuestion, LabelTask


def pictures_of(task: LabelTask) -> list[PromptImage]:
    """Those of the demonstrations, then those of the questions."""
    pictures = []
    for place, item in task.items():
        subject = item.subject(shown=not isinstance(item, LabelQuestion))
        png = item.image.png() if item.image else _drawn(subject, Pick(key_of(task.id, place)))
        pictures.append(PromptImage(png, task.kind, subject))
    return pictures


def _drawn(subject: Subject, pick: Pick) -> bytes:
    image = draw_scene(subject, pick) if isinstance(subject, Scene) else draw_shapes(subject.shapes or (), pick)
    file = BytesIO()
    image.save(file, "PNG", compress_level=3)
    return file.getvalue()
