"""The kernels behind the language's operations. Each maps one image to another, and all have the same signature."""

import numpy as np

from causalarc.grids.checks import Array
from causalarc.solvers.search.compiled import helper
from causalarc.solvers.search.dsl.images import MOST_PARTS, Image, blank, histogram, main_color, operation, window
from causalarc.solvers.search.regions import label_regions

# The straight steps come first. Bit i of a variant of `rays` or `connect` stands for the i-th of these.
STEPS = ((-1, 0), (1, 0), (0, -1), (0, 1), (-1, -1), (1, 1), (-1, 1), (1, -1))


# Turning, moving, cropping and shrinking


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
    down, across = STEPS[(variant - 1) % 4]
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


# Choosing, changing and counting colours


@operation
def filter_color(cells: Array, top: int, left: int, variant: int, frame_height: int, frame_width: int) -> Image:
    """Variants 1 to 9 keep that colour, and -1 to -9 erase it."""
    kept = blank(cells.shape[0], cells.shape[1])
    color, keep = np.int8(abs(variant)), variant > 0
    for row in range(cells.shape[0]):
        for column in range(cells.shape[1]):
            kept[row, column] = cells[row, column] * ((cells[row, column] == color) == keep)
    return kept, top, left


@operation
def recolor(cells: Array, top: int, left: int, variant: int, frame_height: int, frame_width: int) -> Image:
    """Variants: invert; paint all in the main colour; keep or erase that colour; swap it with the rarest; fill."""
    counts, main = histogram(cells), main_color(cells)
    rare = main
    for color in range(1, 10):
        if 0 < counts[color] <= counts[rare]:
            rare = color
    # The counts have served, and become the table of new colours.
    for color in range(10):
        swapped = rare if color == main else main if color == rare else color
        choices = (
            max(main, 1) * (color == 0),
            main * (color != 0),
            color * (color == main),
            color * (color != main),
            swapped,
            main,
            rare * (color != 0),
        )
        counts[color] = choices[variant]
    painted = blank(cells.shape[0], cells.shape[1])
    for row in range(cells.shape[0]):
        for column in range(cells.shape[1]):
            painted[row, column] = counts[cells[row, column]]
    return painted, top, left


@operation
def tally(cells: Array, top: int, left: int, variant: int, frame_height: int, frame_width: int) -> Image:
    """Count cells, colours or figures (variant // 3), as a square, a row or a column. Variant 9 is one cell."""
    counts, number = histogram(cells), 0
    for color in range(1, 10):
        number += counts[color] if variant < 3 else int(counts[color] > 0)
    if variant >= 6:
        number = 1 if variant == 9 else label_regions(cells, 0, 1, 1)[1]
    shown = blank(1 if variant % 3 == 1 else number, 1 if variant % 3 == 2 else number)
    shown[:] = main_color(cells)
    return shown, 0, 0


# Insides, outsides and edges


@operation
def holes(cells: Array, top: int, left: int, variant: int, frame_height: int, frame_width: int) -> Image:
    """Variant 0 fills the enclosed black cells with the main colour, and 1 shows only those."""
    height, width = cells.shape
    gaps = blank(height, width)
    for row in range(height):
        for column in range(width):
            gaps[row, column] = cells[row, column] == 0
    labels, count = label_regions(gaps, 0, 0, 1)
    is_open = np.zeros(count + 1, np.int64)
    for row in range(height):
        is_open[labels[row, 0]] = is_open[labels[row, width - 1]] = 1
    for column in range(width):
        is_open[labels[0, column]] = is_open[labels[height - 1, column]] = 1
    is_open[0], color = 1, main_color(cells)
    for row in range(height):
        for column in range(width):
            gaps[row, column] = (0 if variant else cells[row, column]) if is_open[labels[row, column]] else color
    return gaps, top, left


@operation
def rim(cells: Array, top: int, left: int, variant: int, frame_height: int, frame_width: int) -> Image:
    """Variant 0 keeps the cells that touch black or the edge, and 1 the others. 2 keeps those in a 2 x 2 block."""
    height, width = cells.shape
    kept = blank(height, width)
    for row in range(height):
        for column in range(width):
            color = cells[row, column]
            if not color:
                continue
            if variant == 2:
                if (
                    row
                    and column
                    and color == cells[row - 1, column] == cells[row, column - 1] == cells[row - 1, column - 1]
                ):
                    kept[row, column] = kept[row - 1, column] = kept[row, column - 1] = kept[row - 1, column - 1] = (
                        color
                    )
                continue
            inside = 0 < row < height - 1 and 0 < column < width - 1
            for near in range(9 * inside):
                inside &= cells[row - 1 + near // 3, column - 1 + near % 3] != 0
            kept[row, column] = color * (inside == variant)
    return kept, top, left


@operation
def halo(cells: Array, top: int, left: int, variant: int, frame_height: int, frame_width: int) -> Image:
    """The black cells next to coloured ones take their colour: on all sides, the straight ones or the diagonals."""
    grown = blank(cells.shape[0] + 2, cells.shape[1] + 2)
    if grown.size:
        for row in range(cells.shape[0]):
            for column in range(cells.shape[1]):
                for near in range(9 if cells[row, column] else 0):
                    if not variant or near % 2 == variant % 2:
                        grown[row + near // 3, column + near % 3] = cells[row, column]
        for row in range(cells.shape[0]):
            for column in range(cells.shape[1]):
                if cells[row, column]:
                    grown[row + 1, column + 1] = 0
    return grown, top - 1, left - 1


@operation
def border(cells: Array, top: int, left: int, variant: int, frame_height: int, frame_width: int) -> Image:
    """Add a border that is black, in the main colour, or a copy of the edge; variant 3 is the box's own outline."""
    margin = int(variant < 3)
    height, width = cells.shape[0] + 2 * margin, cells.shape[1] + 2 * margin
    framed, color = window(cells, -margin, -margin, height, width), main_color(cells) if variant else 0
    for row in range(framed.shape[0]):
        for column in range(width):
            if 0 < row < height - 1 and 0 < column < width - 1:
                framed[row, column] *= margin
            elif variant == 2:
                framed[row, column] = cells[min(max(row - 1, 0), height - 3), min(max(column - 1, 0), width - 3)]
            else:
                framed[row, column] = color
    return framed, top - margin, left - margin


# Drawing lines from coloured cells, and spreading their colours


@operation
def rays(cells: Array, top: int, left: int, variant: int, frame_height: int, frame_width: int) -> Image:
    """Each coloured cell shines across the frame, as far as the next coloured cell."""
    placed = window(cells, -top, -left, frame_height, frame_width)
    drawn = window(placed, 0, 0, frame_height, frame_width)
    for row in range(frame_height):
        for column in range(frame_width):
            color = placed[row, column]
            for direction in range(8 if color else 0):
                if variant >> direction & 1:
                    down, across = STEPS[direction]
                    at_row, at_column = row + down, column + across
                    while 0 <= at_row < frame_height and 0 <= at_column < frame_width and not placed[at_row, at_column]:
                        drawn[at_row, at_column] = color
                        at_row, at_column = at_row + down, at_column + across
    return drawn, 0, 0


@operation
def connect(cells: Array, top: int, left: int, variant: int, frame_height: int, frame_width: int) -> Image:
    """Join cells of one colour that see each other, in the directions that the variant's bits give."""
    height, width = cells.shape
    drawn = window(cells, 0, 0, height, width)
    for row in range(height):
        for column in range(width):
            color = cells[row, column]
            for direction in range(8 if color else 0):
                if variant >> direction & 1:
                    down, across = STEPS[direction]
                    at_row, at_column, length = row + down, column + across, 0
                    while 0 <= at_row < height and 0 <= at_column < width and not cells[at_row, at_column]:
                        at_row, at_column, length = at_row + down, at_column + across, length + 1
                    if 0 <= at_row < height and 0 <= at_column < width and cells[at_row, at_column] == color:
                        for step in range(1, length + 1):
                            drawn[row + step * down, column + step * across] = color
    return drawn, top, left


@operation
def flood(cells: Array, top: int, left: int, variant: int, frame_height: int, frame_width: int) -> Image:
    """Black cells take the nearest colour, by straight steps or (variant 1) diagonal ones too. Ties stay black."""
    height, width = cells.shape
    flooded = window(cells, 0, 0, height, width)
    queue, distances, queued = np.zeros(cells.size, np.int64), np.zeros(cells.size, np.int64), 0
    for row in range(height):
        for column in range(width):
            if cells[row, column]:
                queue[queued], distances[row * width + column] = row * 64 + column, 1
                queued += 1
    for index in range(cells.size):
        if index == queued:
            break
        row, column = queue[index] >> 6, queue[index] & 63
        distance = distances[row * width + column] + 1
        for direction in range(8 if variant else 4):
            at_row, at_column = row + STEPS[direction][0], column + STEPS[direction][1]
            if 0 <= at_row < height and 0 <= at_column < width:
                place = at_row * width + at_column
                if not distances[place]:
                    queue[queued], distances[place] = at_row * 64 + at_column, distance
                    flooded[at_row, at_column] = flooded[row, column]
                    queued += 1
                elif distances[place] == distance and flooded[at_row, at_column] != flooded[row, column]:
                    flooded[at_row, at_column] = 0
    return flooded, top, left


# Filling a frame, which has the size of the input or of the output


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


# Cutting an image up. Each of these returns a map that numbers the parts from 1.


@operation
def connected(cells: Array, top: int, left: int, variant: int, frame_height: int, frame_width: int) -> Image:
    """Bit 0 of the variant joins corners, bit 1 joins colours; the rest of it, less 1, is the colour left out."""
    labels, count = label_regions(cells, (variant >> 2) - 1, variant & 1, variant & 2)
    parts = blank(cells.shape[0] * (count <= MOST_PARTS), cells.shape[1])
    for row in range(parts.shape[0]):
        for column in range(parts.shape[1]):
            parts[row, column] = labels[row, column]
    return parts, top, left


@operation
def strips(cells: Array, top: int, left: int, variant: int, frame_height: int, frame_width: int) -> Image:
    """Variants: by colour, into rows, into columns."""
    parts = blank(cells.shape[0], cells.shape[1])
    for row in range(cells.shape[0]):
        for column in range(cells.shape[1]):
            parts[row, column] = cells[row, column] if variant == 0 else 1 + (row, column)[variant - 1]
    return parts, top, left


@operation
def panels(cells: Array, top: int, left: int, variant: int, frame_height: int, frame_width: int) -> Image:
    """The boxes between the full lines of one colour. Of several such colours, it takes the one most used in lines."""
    height, width = cells.shape
    rows, columns, in_lines = blank(1, height)[0], blank(1, width)[0], np.zeros(10, np.int64)
    for row in range(height):
        for column in range(width):
            rows[row] |= cells[row, column] != cells[row, 0]
            columns[column] |= cells[row, column] != cells[0, column]
    for row in range(height):
        in_lines[cells[row, 0]] += width * (not rows[row])
    for column in range(width):
        in_lines[cells[0, column]] += height * (not columns[column])
    counts, ruler, best = histogram(cells), 0, 0.0
    for color in range(1, 10):
        if in_lines[color] > best * counts[color]:
            ruler, best = color, in_lines[color] / counts[color]
    between = blank(height, width)
    for row in range(height):
        for column in range(width):
            between[row, column] = (rows[row] or cells[row, 0] != ruler) and (
                columns[column] or cells[0, column] != ruler
            )
    return connected(between, top, left, 4, frame_height, frame_width)
