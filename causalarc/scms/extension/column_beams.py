from dataclasses import replace

from pydantic import Field

from causalarc.scms import WorldOptions
from causalarc.scms.extension.beams import Beams
from causalarc.scms.phrases import Phrase


class ColumnBeams(Beams):
    """A marker in the top row paints its column, and the speckles in that column take a third colour."""

    paper_id = "ig1o"
    lines = "columns"

    class Options(WorldOptions):
        size: int = Field(10, ge=4, le=30, description="the side of the input")
        difficulty: float = Field(0.5, ge=0, le=1, description="how many speckles there are")

    beams = replace(Beams.beams, entry=Phrase("the beam from the marker in <column {index}>"))
