"""Operations that make an image fill a frame, which has the size of the input or of the output."""

from causalarc.grids.checks import Array
from causalarc.solvers.search.compiled import helper
from causalarc.solvers.search.dsl.images import Image, blank, main_color, operation, window


@operation
def embed(cells: Array, top: int, left: int, variant: int, frame_height: int, frame_width: int) -> Image:
    return window(cells, -top, -left, frame_height, frame_width), 0, 0


@helper
def _source(place: int, length: int, gap: int, mirror: int) -> int:
    """Which row or column of the tile lands on a place; -1 in a gap."""
    copy, within = divmod(place, length + gap)
    return -1 if within >= length else length - 1 - within if mirror and copy & 1 else within


@operation
def tile(cells: Array, top: int, left: int, variant: int, frame_height: int, frame_width: int) -> Image:
    """Repeat the image outward from its place. Bit 0 of the variant leaves gaps, and bit 1 mirrors."""
    tiled, columns = blank(frame_height, frame_width), blank(1, frame_width)[0]
    for column in range(frame_width):
        columns[column] = _source(column - left, cells.shape[1], variant & 1, variant & 2)
    for row in range(frame_height):
        source_row = _source(row - top, cells.shape[0], variant & 1, variant & 2)
        for column in range(frame_width if source_row >= 0 else 0):
            if columns[column] >= 0:
                tiled[row, column] = cells[source_row, columns[column]]
    return tiled, 0, 0


@operation
def rescale(cells: Array, top: int, left: int, variant: int, frame_height: int, frame_width: int) -> Image:
    """Scale by whole factors, up or down. A shrunken block takes its main colour."""
    height, width = cells.shape
    if (frame_height % height and height % frame_height) or (frame_width % width and width % frame_width):
        return blank(0, 0), 0, 0
    scaled, tall, wide = blank(frame_height, frame_width), max(height // frame_height, 1), max(width // frame_width, 1)
    for row in range(frame_height):
        for column in range(frame_width):
            down, across = row * height // frame_height, column * width // frame_width
            block = cells[down, across] if tall * wide == 1 else main_color(window(cells, down, across, tall, wide))
            scaled[row, column] = block
    return scaled, 0, 0


@operation
def magnify(cells: Array, top: int, left: int, variant: int, frame_height: int, frame_width: int) -> Image:
    """Variant 0 puts the image in place of each of its coloured cells. Others scale by that factor."""
    height, width = cells.shape
    tall, wide = (variant, variant) if variant else (height, width)
    grown = blank(height * tall, width * wide)
    for row in range(grown.shape[0]):
        for column in range(grown.shape[1]):
            color = cells[row // tall, column // wide]
            grown[row, column] = cells[row % tall, column % wide] if color and not variant else color
    return grown, top * variant, left * variant


@operation
def reflow(cells: Array, top: int, left: int, variant: int, frame_height: int, frame_width: int) -> Image:
    """Write the coloured cells into the frame, like text."""
    page, written = blank(frame_height, frame_width), 0
    for row in range(cells.shape[0]):
        for column in range(cells.shape[1]):
            if cells[row, column] and written < page.size:
                page[written // frame_width, written % frame_width] = cells[row, column]
                written += 1
    return page, 0, 0


@operation
def extend_period(cells: Array, top: int, left: int, variant: int, frame_height: int, frame_width: int) -> Image:
    """Fill the frame with the shortest repeat, down and across, that the coloured cells agree with."""
    height, width = cells.shape
    tall, wide = height, width
    for axis in range(2):
        for period in range(cells.shape[axis] - 1, 0, -1):
            down, across = (0, period) if axis else (period, 0)
            matches, clash = 0, False
            for row in range(down, height):
                for column in range(across, width):
                    color, earlier = cells[row, column], cells[row - down, column - across]
                    clash |= color != earlier and (not variant or (color != 0 and earlier != 0))
                    matches += color != 0 and color == earlier
                if clash:
                    break
            if matches and not clash:
                tall, wide = (tall, period) if axis else (period, wide)
    unit = blank(tall, wide)
    for row in range(height):
        for column in range(width):
            if cells[row, column]:
                unit[row % tall, column % wide] = cells[row, column]
    return tile(unit, top, left, 0, frame_height, frame_width)
