"""The five ordering worlds."""

from .common import COLORS, Undetermined, cells_of, colored_cells, components, copy_grid, extent

KEY_LENGTH = 3
ECHO_TILE_SIDE = 4
FRAME_SIDE = 3
SPRITE_SIZES = (1, 2, 3, 4)


def apply_column_index_fill(grid):
    output = copy_grid(grid)
    for r, c in cells_of(grid, 0):
        if c > max(COLORS):
            raise Undetermined(f"there is no colour for column {c}")
        output[r][c] = c
    return output


def apply_complete_the_key(grid, *, edges="published"):
    if edges not in ("published", "clipped"):
        raise ValueError(f"edges must be 'published' or 'clipped', not {edges!r}")
    width = len(grid[0])
    if width < KEY_LENGTH:
        raise Undetermined("the last row is too short to hold the key")
    key = grid[-1][:KEY_LENGTH]

    output = copy_grid(grid)
    for r, seed_column in colored_cells(grid[:-2]):
        seed = grid[r][seed_column]
        if key.count(seed) != 1:
            raise Undetermined(f"seed colour {seed} has no single place in the key {key}")
        place = key.index(seed)
        if edges == "published" and place == 1 and seed_column == width - 1:
            continue
        for offset, color in enumerate(key):
            c = seed_column - place + offset
            if edges == "published" and c < 0:
                c += width
            if not 0 <= c < width or color == 0:
                continue
            if output[r][c] not in (0, color):
                raise Undetermined(f"two seeds compete for cell {(r, c)}")
            output[r][c] = color
    return output


def apply_corner_echo(grid):
    if len(grid) % ECHO_TILE_SIDE != 0 or len(grid[0]) % ECHO_TILE_SIDE != 0:
        raise Undetermined("the input is not made of 4x4 tiles")
    output = copy_grid(grid)
    for top in range(0, len(grid), ECHO_TILE_SIDE):
        for left in range(0, len(grid[0]), ECHO_TILE_SIDE):
            output[top][left] = grid[top + 1][left + 1]
            output[top][left + 3] = grid[top + 1][left + 2]
            output[top + 3][left] = grid[top + 2][left + 1]
            output[top + 3][left + 3] = grid[top + 2][left + 2]
    return output


def apply_sort_sprites(grid):
    key = [color for color in grid[-1] if color != 0]
    if not key or grid[-1][: len(key)] != key:
        raise Undetermined("the last row does not start with an unbroken key")
    output = [[0] * (FRAME_SIDE * len(key)) for _ in range(FRAME_SIDE)]
    for place, color in enumerate(key):
        sprite = cells_of(grid[:-2], color)
        if not sprite:
            continue
        if max(extent(sprite)) > FRAME_SIDE:
            raise Undetermined(f"the cells of colour {color} do not fit one 3x3 frame")
        # A sprite that does not span its frame is aligned top left, as the specification prescribes.
        top = min(r for r, _ in sprite)
        left = min(c for _, c in sprite)
        for r, c in sprite:
            output[r - top][FRAME_SIDE * place + c - left] = color
    return output


def apply_color_by_size(grid):
    key_height = len(SPRITE_SIZES)
    if len(grid) <= key_height or len(grid[0]) < len(SPRITE_SIZES):
        raise Undetermined("the input is too small for a scene and a key")
    scene = grid[:-key_height]
    color_of_size = read_size_key(grid[-key_height:])

    pieces = components(colored_cells(scene), diagonal=True)
    if all(is_whole_sprite(piece) for piece in pieces):
        sprites = [(extent(piece)[0], piece) for piece in pieces]
    else:
        groupings = group_into_four_sprites(pieces, {size: [] for size in SPRITE_SIZES})
        if len(groupings) != 1:
            raise Undetermined(f"the pieces form four sprites in {len(groupings)} ways")
        sprites = groupings[0].items()

    output = copy_grid(scene)
    for size, cells in sprites:
        for r, c in cells:
            output[r][c] = color_of_size[size]
    return output


def read_size_key(key_rows):
    color_of_size = {size: key_rows[-1][size - 1] for size in SPRITE_SIZES}
    bars = [[0] * len(row) for row in key_rows]
    for size, color in color_of_size.items():
        for row in bars[-size:]:
            row[size - 1] = color
    if key_rows != bars or not any(color_of_size.values()):
        raise Undetermined("the last four rows are not a key of rising bars")
    return color_of_size


def is_whole_sprite(piece):
    height, width = extent(piece)
    return height == width and height in SPRITE_SIZES and has_enough_cells(piece, height)


def has_enough_cells(cells, size):
    """Sprites of sizes 1 and 2 are solid; larger ones may have holes."""
    return len(cells) == size * size if size <= 2 else len(cells) > 0


def group_into_four_sprites(pieces, cells_by_size):
    """Every way to add the pieces to `cells_by_size` that ends with one sprite of each size."""
    if not pieces:
        complete = all(has_enough_cells(cells, size) for size, cells in cells_by_size.items())
        return [cells_by_size] if complete else []
    groupings = []
    for size, cells in cells_by_size.items():
        grown = cells + pieces[0]
        if max(extent(grown)) <= size:
            groupings += group_into_four_sprites(pieces[1:], {**cells_by_size, size: grown})
    return groupings
