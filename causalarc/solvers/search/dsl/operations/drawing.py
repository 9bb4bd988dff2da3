"""Operations that draw lines from coloured cells, or spread their colours."""

import numpy as np

from causalarc.grids.checks import Array
from causalarc.solvers.search.dsl.images import Image, operation, window

# Bit i of a variant of `rays` stands for the i-th of these.
STEPS = ((-1, 0), (1, 0), (0, -1), (0, 1), (-1, -1), (1, 1), (-1, 1), (1, -1))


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
