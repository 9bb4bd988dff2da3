"""The six counting worlds."""

from itertools import permutations

from .common import (
    COLORS,
    Undetermined,
    accepts_open_values,
    cells_of,
    colored_cells,
    colors_in,
    components,
    explains,
    extent,
    settle,
)

PALETTE_SIZE = 4
TILE_SIDE = 5
DEFAULT_FILLER = 1


def learn_color_histogram(demos):
    # Every bar stands on the bottom row, so that row shows the column of each colour present.
    column_of = {color: column for _, output in demos for column, color in enumerate(output[-1]) if color != 0}
    input_colors = {color for grid, _ in demos for color in colors_in(grid)}
    settings = [
        {"palette": palette}
        for palette in permutations(COLORS, PALETTE_SIZE)
        if input_colors.issubset(palette)
        and all(column_of.get(color, column) == column for column, color in enumerate(palette))
    ]
    return settle([setting for setting in settings if explains(apply_color_histogram, setting, demos)])


@accepts_open_values
def apply_color_histogram(grid, *, palette):
    counts = {color: len(cells_of(grid, color)) for color in palette}
    tallest = max(counts.values())
    if tallest == 0:
        raise Undetermined("no palette colour is present, so the output has no rows")
    return [[color if counts[color] >= level else 0 for color in palette] for level in range(tallest, 0, -1)]


def apply_count_rectangles(grid):
    bars = []
    for color in colors_in(grid):
        shapes = components(cells_of(grid, color), diagonal=False)
        for shape in shapes:
            height, width = extent(shape)
            if len(shape) != height * width:
                raise Undetermined(f"a shape of colour {color} is not a solid rectangle")
        bars.append((len(shapes), color))
    if not bars:
        raise Undetermined("there is no rectangle, so the output has no rows")
    longest = max(count for count, _ in bars)
    return [[color] * count + [0] * (longest - count) for count, color in sorted(bars)]


def apply_majority_tiles(grid):
    if len(grid) != TILE_SIDE or len(grid[0]) % TILE_SIDE != 0:
        raise Undetermined("the input is not one row of 5x5 tiles")
    tile_colors = []
    for left in range(0, len(grid[0]), TILE_SIDE):
        present = colors_in([row[left : left + TILE_SIDE] for row in grid])
        if len(present) > 1:
            raise Undetermined("a tile has several colours")
        tile_colors.append(present[0] if present else 0)

    tile_counts = {color: tile_colors.count(color) for color in tile_colors if color != 0}
    commonest = [color for color, count in tile_counts.items() if count == max(tile_counts.values())]
    if len(commonest) > 1:
        raise Undetermined(f"colours {commonest} tie for the majority")

    output = []
    for color in tile_colors:
        rim = color if color in commonest else 0
        output += [[rim, rim, rim], [rim, color, rim], [rim, rim, rim]]
    return output


def apply_count_corners(grid):
    height, width = len(grid), len(grid[0])
    corners = {(r, c) for r in (0, height - 1) for c in (0, width - 1)}
    central = {(r, c) for r in ((height - 1) // 2, height // 2) for c in ((width - 1) // 2, width // 2)}
    body = [cell for cell in colored_cells(grid) if cell not in corners]

    # A colour can be the filler if it leaves exactly one other cell, and that cell is central.
    center_color_by_filler = {}
    for filler in COLORS:
        others = [(r, c) for r, c in body if grid[r][c] != filler]
        if len(others) == 1 and others[0] in central:
            r, c = others[0]
            center_color_by_filler[filler] = grid[r][c]
    filler = next(iter(center_color_by_filler)) if len(center_color_by_filler) == 1 else DEFAULT_FILLER
    if filler not in center_color_by_filler:
        raise Undetermined("no single central cell stands out from the filler")

    lit_corners = sum(grid[r][c] != 0 for r, c in corners)
    if lit_corners == 0:
        raise Undetermined("no corner is lit, so the output has no columns")
    return [[center_color_by_filler[filler]] * lit_corners]


def apply_rarest_color(grid):
    counts = {color: len(cells_of(grid, color)) for color in colors_in(grid)}
    if not counts:
        raise Undetermined("the input is blank, so the output has no rows")
    return [[color] for color in sorted(counts) if counts[color] == min(counts.values())]


def apply_stretch_by_count(grid):
    repeats = len(colors_in(grid))
    if repeats == 0:
        raise Undetermined("the input is blank, so the output has no columns")
    return [[value for value in row for _ in range(repeats)] for row in grid]
