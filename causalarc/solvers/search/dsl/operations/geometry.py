"""Operations that turn, move, crop or shrink an image."""

from causalarc.grids.checks import Array
from causalarc.solvers.search.dsl.images import Image, blank, operation, window


@operation
def orient(cells: Array, top: int, left: int, variant: int, frame_height: int, frame_width: int) -> Image:
    """The variant is an index into ORIENTATIONS."""
    height, width = (cells.shape[1], cells.shape[0]) if variant & 4 else cells.shape
    turned = blank(height, width)
    for row in range(height):
        source_row = height - 1 - row if variant & 1 else row
        for column in range(width):
            source_column = width - 1 - column if variant & 2 else column
            turned[row, column] = cells[source_column, source_row] if variant & 4 else cells[source_row, source_column]
    return turned, top, left


@operation
def move(cells: Array, top: int, left: int, variant: int, frame_height: int, frame_width: int) -> Image:
    """Variants: to the origin; one cell up, down, left or right; then the image's own size in those directions."""
    if not variant:
        return cells, 0, 0
    down, across = ((-1, 0), (1, 0), (0, -1), (0, 1))[(variant - 1) % 4]
    if variant > 4:
        down, across = down * cells.shape[0], across * cells.shape[1]
    return cells, top + down, left + across


@operation
def part(cells: Array, top: int, left: int, variant: int, frame_height: int, frame_width: int) -> Image:
    """Variants: the top, bottom, left or right half; all but the edge; the first cell; the centre cells."""
    height, width = cells.shape
    down, across, tall, wide = (
        (0, 0, height // 2, width),
        (height - height // 2, 0, height // 2, width),
        (0, 0, height, width // 2),
        (0, width - width // 2, height, width // 2),
        (1, 1, height - 2, width - 2),
        (0, 0, 1, 1),
        ((height - 1) // 2, (width - 1) // 2, 2 - height % 2, 2 - width % 2),
    )[variant]
    return window(cells, down, across, tall, wide), top + down, left + across


@operation
def crop(cells: Array, top: int, left: int, variant: int, frame_height: int, frame_width: int) -> Image:
    height, width = cells.shape
    first_row, last_row, first_column, last_column = height, -1, width, -1
    for row in range(height):
        for column in range(width):
            if cells[row, column]:
                first_row, last_row = min(first_row, row), row
                first_column, last_column = min(first_column, column), max(last_column, column)
    cropped = window(cells, first_row, first_column, last_row - first_row + 1, last_column - first_column + 1)
    return cropped, top + first_row, left + first_column


@operation
def squeeze(cells: Array, top: int, left: int, variant: int, frame_height: int, frame_width: int) -> Image:
    """Variant 0 drops the black rows and columns, 1 those that repeat the one before, and 2 those of one colour."""
    height, width = cells.shape
    rows, columns = blank(1, height)[0], blank(1, width)[0]
    for row in range(height):
        for column in range(width):
            color = cells[row, column]
            if variant == 0:
                rows[row] |= color != 0
                columns[column] |= color != 0
            elif variant == 1:
                rows[row] |= row == 0 or color != cells[row - 1, column]
                columns[column] |= column == 0 or color != cells[row, column - 1]
            else:
                rows[row] |= color != cells[row, 0]
                columns[column] |= color != cells[0, column]
    kept, tall, wide = blank(height, width), 0, 0
    for row in range(height):
        if rows[row]:
            wide = 0
            for column in range(width):
                if columns[column]:
                    kept[tall, wide] = cells[row, column]
                    wide += 1
            tall += 1
    return window(kept, 0, 0, tall, wide), 0, 0


@operation
def fall(cells: Array, top: int, left: int, variant: int, frame_height: int, frame_width: int) -> Image:
    """Cells drop to the top, bottom, left or right edge."""
    fallen = blank(cells.shape[0], cells.shape[1])
    length, lanes = (cells.shape[1], cells.shape[0]) if variant & 2 else cells.shape
    for lane in range(lanes):
        free, step = (length - 1, -1) if variant & 1 else (0, 1)
        for place in range(free, free + step * length, step):
            color = cells[lane, place] if variant & 2 else cells[place, lane]
            if color:
                fallen[(lane, free) if variant & 2 else (free, lane)] = color
                free += step
    return fallen, top, left


@operation
def slide(cells: Array, top: int, left: int, variant: int, frame_height: int, frame_width: int) -> Image:
    """The whole image goes to the top, bottom, left or right edge of the frame, or to its centre."""
    spare_height, spare_width = frame_height - cells.shape[0], frame_width - cells.shape[1]
    new_top, new_left = (
        (0, left),
        (spare_height, left),
        (top, 0),
        (top, spare_width),
        (spare_height // 2, spare_width // 2),
    )[variant]
    return cells, new_top, new_left
