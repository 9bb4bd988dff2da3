from dataclasses import replace

from pydantic import Field

from causalarc.scms import WorldOptions
from causalarc.scms.extension.beams import Beams
from causalarc.scms.phrases import Phrase


class RowBeams(Beams):
    """A marker in the first column paints its row, and the speckles in that row take a third colour."""

    paper_id = "fwpq"
    lines = "rows"

    class Options(WorldOptions):
        size: int = Field(8, ge=4, le=30, description="the side of the input")
        difficulty: float = Field(0.5, ge=0, le=1, description="how many speckles there are")

    beams = replace(Beams.beams, entry=Phrase("the beam from the marker in <row {index}>"))
