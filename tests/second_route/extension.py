"""The six extension worlds."""

from itertools import permutations

from .common import COLORS, GREY, Undetermined, accepts_open_values, colors_in, copy_grid, explains, settle, transpose

# The published beam tasks fix the marker and hit colours, but change the speckle colour from pair to pair.
PER_PAIR = "per pair"


def learn_row_beams(demos):
    input_colors = {color for grid, _ in demos for color in colors_in(grid)}
    beyond_first_column = {color for grid, _ in demos for color in colors_in([row[1:] for row in grid])}
    settings = []
    for marker, hit in permutations(COLORS, 2):
        if marker in beyond_first_column or hit in input_colors:
            continue
        # Factual inputs hold only markers and speckle. That names the speckle even if no beam hits one.
        speckles = input_colors - {marker}
        if len(speckles) > 1:
            speckles = {PER_PAIR}
        elif not speckles:
            speckles = set(COLORS) - {marker, hit}
        settings += [{"speckle": speckle, "marker": marker, "hit": hit} for speckle in speckles]
    return settle([setting for setting in settings if explains(apply_row_beams, setting, demos)])


def read_speckle(grid, marker):
    candidates = [color for color in colors_in(grid) if color != marker]
    if len(candidates) > 1:
        raise Undetermined(f"any of the colours {candidates} could be the speckle")
    return candidates[0] if candidates else None


@accepts_open_values
def apply_row_beams(grid, *, speckle, marker, hit):
    if speckle == PER_PAIR:
        speckle = read_speckle(grid, marker)
    output = copy_grid(grid)
    for r, row in enumerate(grid):
        if row[0] != marker:
            continue
        for c in range(1, len(row)):
            if row[c] == 0:
                output[r][c] = marker
            elif row[c] == speckle:
                output[r][c] = hit
    return output


def learn_column_beams(demos):
    return learn_row_beams([(transpose(grid), transpose(output)) for grid, output in demos])


def apply_column_beams(grid, *, speckle, marker, hit):
    return transpose(apply_row_beams(transpose(grid), speckle=speckle, marker=marker, hit=hit))


def apply_up_left_rays(grid):
    output = copy_grid(grid)
    for r, row in enumerate(grid):
        for c in range(len(row)):
            seeds_below = [lower_row[c] for lower_row in grid[r + 1 :] if lower_row[c] != 0]
            seeds_to_the_right = [value for value in row[c + 1 :] if value != 0]
            if seeds_below:
                output[r][c] = seeds_below[-1]
            elif seeds_to_the_right:
                output[r][c] = seeds_to_the_right[-1]
    return output


def apply_overlap_drips(grid):
    overlap, source, drip = 7, 3, 4
    output = copy_grid(grid)
    for r, row in enumerate(grid):
        for c, value in enumerate(row):
            if value == overlap:
                output[r][c] = source
            elif any(higher_row[c] == overlap for higher_row in grid[:r]):
                output[r][c] = drip
    return output


def sources_up_to(row, column):
    return [value for value in row[: column + 1] if value not in (0, GREY)]


def apply_first_color_wins(grid):
    output = copy_grid(grid)
    for r, row in enumerate(grid):
        for c in range(len(row)):
            if sources := sources_up_to(row, c):
                output[r][c] = sources[0]
    return output


def apply_latest_color_wins(grid):
    output = copy_grid(grid)
    for r, row in enumerate(grid):
        for c in range(len(row)):
            if sources := sources_up_to(row, c):
                output[r][c] = sources[-1]
    return output
