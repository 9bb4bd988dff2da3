"""What a picture truly shows, in words that a run can keep for whoever reads its traces."""

from causalarc.grids.render import as_json
from causalarc.problems.pictures import PromptImage
from causalarc.problems.subjects import Drawing, Scene


def in_words(picture: PromptImage) -> str | None:
    """None for a drawing, whose truth is the image itself."""
    content = picture.content
    if isinstance(content, Scene):
        return ", ".join(map(str, content.things)) + (f"; the light is {content.light}" if content.light else "")
    return None if isinstance(content, Drawing) else as_json(content)
