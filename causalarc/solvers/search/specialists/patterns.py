"""Specialists that find a regular pattern in the input, and repair it or carry it on."""

from collections.abc import Callable, Iterator
from functools import cache, partial
from itertools import product

import numpy as np

from causalarc.grids.checks import MAX_SIDE, Array
from causalarc.grids.colors import NAMES
from causalarc.solvers.search.compiled import helper, kernel
from causalarc.solvers.search.puzzle import Budget, Guess, Puzzle, as_cells
from causalarc.solvers.search.scenes import ORIENTATIONS, Box, GridScene, content_box, coordinates, oriented

# Symmetry

# The orientations that a family may use, and whether it takes every map in them or only the best of each.
_FAMILIES = {
    "symmetries and repeats": (tuple(range(8)), True),
    "repeats": ((0,), True),
    "best mirrors": ((1, 2), False),
    "best mirrors and turns": (tuple(range(1, 8)), False),
    "best left-right mirror": ((2,), False),
    "best up-down mirror": ((1,), False),
    "best half turn": ((3,), False),
    "best quarter turn": ((5, 6), False),
    "best diagonal mirrors": ((4, 7), False),
}
_MOST_MAPS = 80


def symmetry(puzzle: Puzzle, budget: Budget) -> Iterator[Guess]:
    """Pictures with cells hidden under one colour, repaired from their own mirrors, turns and repeats."""
    maps = cache(_maps)

    @cache
    def repaired(family: str, borrow: bool, hider: int | None, scene: GridScene) -> Array:
        if not budget.spend(500 if borrow else 20):
            return scene.grid
        hidden = _likeliest_hider(scene) if hider is None else hider
        grid = fill_from_maps(scene.grid, hidden, _of_family(maps(scene, hidden), family))
        return fill_from_lookalikes(grid, hidden) if borrow else grid

    def patch(family: str, borrow: bool, hider: int | None, orientation: int, scene: GridScene) -> Array | None:
        box = _hidden_box(scene, _likeliest_hider(scene) if hider is None else hider)
        return oriented(repaired(family, borrow, hider, scene)[box], orientation) if box else None

    def news(family: str, hider: int | None, scene: GridScene) -> Array:
        grid = repaired(family, False, hider, scene)
        return np.where(grid == scene.grid, 0, grid)

    for hider in _hiders(puzzle):
        cells = "the cells of the most solid colour" if hider is None else f"the {NAMES[hider]} cells"
        for rank, (family, borrow) in enumerate(
            [*((name, False) for name in _FAMILIES), (next(iter(_FAMILIES)), True)]
        ):
            if not budget.spend(100):
                return
            program = f"restore {cells} from the picture's {family}{', then from lookalike places' * borrow}"
            cost = 3 + rank / 10 + (hider is None) - borrow
            if puzzle.keeps_size:
                yield from puzzle.trial(program, cost, partial(repaired, family, borrow, hider))
                yield from puzzle.trial(f"{program}; show only them", cost + 1, partial(news, family, hider))
                continue
            for orientation in range(3):
                words = f"{program}; show that patch {ORIENTATIONS[orientation]}"
                yield from puzzle.trial(words, cost + orientation, partial(patch, family, borrow, hider, orientation))


def _hiders(puzzle: Puzzle) -> list[int | None]:
    """The colours that may hide cells in every demo. None stands for a colour that differs between the demos."""
    suspects = []
    for scene, output in puzzle.demos:
        if puzzle.keeps_size:
            changed = set(scene.grid[scene.grid != output].tolist())
            suspects.append(
                changed
                if len(changed) == 1
                else set(np.flatnonzero(scene.histogram).tolist()) - set(output.ravel().tolist())
            )
        else:
            boxes = {color: _hidden_box(scene, color) for color in range(10)}
            suspects.append({color for color, box in boxes.items() if box and scene.grid[box].shape == output.shape})
    shared: list[int | None] = [*sorted(set.intersection(*suspects))[:2]]
    return shared or ([None] if all(suspects) else [])


def _likeliest_hider(scene: GridScene) -> int:
    """The colour whose cells most nearly all lie in full 2 x 2 blocks, and in large ones; but not the background."""
    grid = scene.grid
    corner = grid[:-1, :-1]
    in_blocks = corner[(corner == grid[1:, :-1]) & (corner == grid[:-1, 1:]) & (corner == grid[1:, 1:])]
    solidity = np.bincount(in_blocks, minlength=10) / (scene.histogram + 2)
    return int((solidity * (2 * scene.histogram < grid.size)).argmax())


def _hidden_box(scene: GridScene, color: int) -> Box | None:
    """The box around the colour; or its largest block, where the picture uses that colour too."""
    box = content_box(scene.grid == color)
    if box is None or (scene.grid[box] == color).mean() > 0.6:
        return box
    areas = scene.objects("area")
    solid = areas.traits["size"] == areas.traits["box area"]
    sizes = areas.traits["size"] * (solid & (areas.traits["colour"] == color))
    return areas.boxes[int(sizes.argmax())] if sizes.max() > 3 else box


def _maps(scene: GridScene, hidden: int) -> Array:
    """The maps under which the visible cells agree, best supported first."""
    visible = np.where(np.arange(10) == hidden, 0, scene.histogram)
    # Agreeing on a rare colour is stronger evidence than agreeing on one that is everywhere.
    surprise = np.log((visible.sum() + 1) / np.maximum(visible, 1)) + 0.05
    maps = agreeing_maps(scene.grid, hidden, (100 * surprise).astype(np.int64))
    return np.asarray(maps[np.argsort(-maps[:, 3], kind="stable")])


def _of_family(maps: Array, family: str) -> Array:
    orientations, every = _FAMILIES[family]
    allowed = maps[np.isin(maps[:, 0], orientations)]
    if not every:
        allowed = allowed[np.sort(np.unique(allowed[:, 0], return_index=True)[1])]
    return np.ascontiguousarray(allowed[allowed[:, 3] * 12 >= allowed[:1, 3].sum()][:_MOST_MAPS])


# Kernels for the shifts, mirrors and turns of a picture. A map is a row: orientation, two offsets, support.

_WINDOW_RADIUS, _LEAST_LIKENESS = 4, 8


@helper
def _turned(orientation: int, row: int, column: int) -> tuple[int, int]:
    if orientation & 4:
        row, column = column, row
    return -row if orientation & 1 else row, -column if orientation & 2 else column


@kernel("i8[:,::1](i1[:,::1], i8, i8[::1])")
def agreeing_maps(cells: Array, hidden: int, weights: Array) -> Array:
    """Every map that takes no visible cell to one of another colour. Its support sums the weights of the rest."""
    height, width = cells.shape
    maps = np.empty((8 * (2 * max(height, width)) ** 2, 4), np.int64)
    count = 0
    for orientation in range(8):
        far_row, far_column = _turned(orientation, height - 1, width - 1)
        for down in range(-max(far_row, 0), height - min(far_row, 0)):
            for across in range(-max(far_column, 0), width - min(far_column, 0)):
                # Walk only the overlap: the cells that some cell is taken to.
                support = 0
                for row in range(max(down + min(far_row, 0), 0), min(down + max(far_row, 0) + 1, height)):
                    for column in range(
                        max(across + min(far_column, 0), 0), min(across + max(far_column, 0) + 1, width)
                    ):
                        source_row, source_column = abs(row - down), abs(column - across)
                        if orientation & 4:
                            source_row, source_column = source_column, source_row
                        color, other = cells[row, column], cells[source_row, source_column]
                        if color == hidden or other == hidden or (row == source_row and column == source_column):
                            continue
                        if color != other:
                            support = -1
                            break
                        support += weights[color]
                    if support < 0:
                        break
                if support > 0:
                    maps[count, 0], maps[count, 1], maps[count, 2], maps[count, 3] = orientation, down, across, support
                    count += 1
    return maps[:count]


@kernel("i1[:,::1](i1[:,::1], i8, i8[:,::1])")
def fill_from_maps(cells: Array, hidden: int, maps: Array) -> Array:
    """Fill hidden cells through the first map that can. A later map is used only when no earlier one helps."""
    height, width = cells.shape
    filled = cells.copy()
    index = 0
    while index < len(maps):
        helped = False
        for row in range(height):
            for column in range(width):
                to_row, to_column = _turned(maps[index, 0], row, column)
                to_row, to_column = to_row + maps[index, 1], to_column + maps[index, 2]
                if 0 <= to_row < height and 0 <= to_column < width:
                    here, there = filled[row, column], filled[to_row, to_column]
                    if (here == hidden) != (there == hidden):
                        filled[row, column] = filled[to_row, to_column] = there if here == hidden else here
                        helped = True
        index = 0 if helped else index + 1
    return filled


@kernel("i1[:,::1](i1[:,::1], i8)")
def fill_from_lookalikes(cells: Array, hidden: int) -> Array:
    """Fill each hidden cell from the place whose surroundings, in any orientation, agree with its own the furthest."""
    height, width = cells.shape
    filled = cells.copy()
    for row in range(height):
        for column in range(width):
            best = _LEAST_LIKENESS
            for source in range(8 * height * width if cells[row, column] == hidden else 0):
                source_row, source_column = divmod(source >> 3, width)
                if cells[source_row, source_column] == hidden:
                    continue
                likeness, radius, differs = 0, 0, False
                while radius < _WINDOW_RADIUS and not differs:
                    radius += 1
                    for step in range(8 * radius):
                        down, across = _turned((0, 5, 3, 6)[step & 3], -radius, (step >> 2) - radius)
                        turned_down, turned_across = _turned(source & 7, down, across)
                        near_row, near_column = row + down, column + across
                        far_row, far_column = source_row + turned_down, source_column + turned_across
                        if min(near_row, near_column, far_row, far_column) < 0:
                            continue
                        if max(near_row, far_row) >= height or max(near_column, far_column) >= width:
                            continue
                        near, far = filled[near_row, near_column], cells[far_row, far_column]
                        if near != hidden and far != hidden:
                            if near != far:
                                differs = True
                                break
                            likeness += 1
                if likeness > best:
                    best, filled[row, column] = likeness, cells[source_row, source_column]
                    if likeness == 4 * _WINDOW_RADIUS * (_WINDOW_RADIUS + 1):
                        break
    return filled


# Periods

_GROUPS = {"both mirrors": (0, 1, 2, 3), "all mirrors and turns": tuple(range(8))}


def periods(puzzle: Puzzle, budget: Budget) -> Iterator[Guess]:
    """Outputs that are a repeating or mirrored pattern, found in the input by vote: cleaned of noise, or carried on."""

    @cache
    def unit(blanks: bool, scene: GridScene) -> Array:
        return _voted_tile(scene.grid, blanks)

    def carried_on(
        blanks: bool, size: Callable[[GridScene], Array], shift: tuple[int, int], scene: GridScene
    ) -> Array | None:
        (height, width), tile = size(scene), unit(blanks, scene)
        rows, columns = np.arange(height) + shift[0], np.arange(width) + shift[1]
        return tile[np.ix_(rows % len(tile), columns % tile.shape[1])] if max(height, width) <= MAX_SIDE else None

    for blanks in (False, True):
        opening = f"find the repeating tile{', ignoring black' * blanks}"
        if not budget.spend(300):
            return
        yield from puzzle.trial(f"{opening}; show it", 3.5, partial(unit, blanks))
        for size in _sizes(puzzle):
            for shift in ((0, 0), (0, 1), (1, 0)):
                words = f"{opening}; fill the output with it" + f", shifted by {shift}" * any(shift)
                yield from puzzle.trial(words, 3.5 + sum(shift), partial(carried_on, blanks, size, shift))
    if not puzzle.keeps_size:
        return
    cleaners: dict[str, Callable[[Array], Array]] = {
        f"vote under {name}": partial(_by_symmetry, group) for name, group in _GROUPS.items()
    }
    cleaners |= {"vote on a repeating tile": _by_period, "vote in each row": _by_rows}
    cleaners["vote in each column"] = lambda grid: _by_rows(grid.T).T
    for words, clean in cleaners.items():
        for cut in ("", "object", "panel"):
            if not budget.spend(100):
                return
            yield from puzzle.trial(
                words + f", in each {cut}" * bool(cut), 4 + bool(cut), partial(_cleaned, clean, cut)
            )


def _sizes(puzzle: Puzzle) -> Iterator[Callable[[GridScene], Array]]:
    before, after = np.array(puzzle.inputs[0].shape), np.array(puzzle.outputs[0].shape)
    rules: list[Callable[[GridScene], Array]] = [
        lambda scene: scene.grid.shape * after // before,
        lambda scene: np.where(before == after, scene.grid.shape, after),
        lambda scene: np.maximum(scene.grid.shape + after - before, 1),
    ]
    fitting = (rule for rule in rules if all(tuple(rule(scene)) == output.shape for scene, output in puzzle.demos))
    return iter({tuple(rule(puzzle.scenes[-1])): rule for rule in fitting}.values())


def _period(grid: Array, blanks: bool) -> int:
    """The number of rows after which the grid repeats, by the shortest description of the rows and their errors."""
    known = grid != 0 if blanks else np.ones(grid.shape, bool)
    both = known[:, None] & known
    clashes, compared = ((grid[:, None] != grid) & both).sum(-1), both.sum(-1)
    lags = np.abs(np.subtract.outer(*[np.arange(len(grid))] * 2)).ravel()
    clashes, compared = (np.bincount(lags, counts.ravel())[1:] for counts in (clashes, compared))
    if not compared.any():
        return len(grid)
    # A lag that compares few cells is credited with some of the clashes of an average lag.
    typical = clashes.sum() / compared.sum()
    rates = (clashes + 3 * typical) / (compared + 3)
    return int(rates.argmin()) + 1 if rates.min() <= 0.62 * typical else len(grid)


def _voted_tile(grid: Array, blanks: bool) -> Array:
    tall, wide = _period(grid, blanks), _period(grid.T, blanks)
    rows, columns = np.indices(grid.shape)
    slots = (rows % tall * wide + columns % wide) * 10 + grid
    votes = np.bincount(slots.ravel(), minlength=tall * wide * 10).reshape(tall, wide, 10)
    votes[..., 0] *= not blanks
    return as_cells(votes.argmax(-1))


def _by_period(grid: Array) -> Array:
    tile = _voted_tile(grid, False)
    return np.pad(tile, [(0, rest) for rest in np.subtract(grid.shape, tile.shape)], "wrap")


def _by_rows(grid: Array) -> Array:
    return np.vstack([_by_period(row[None]) if row.min() < row.max() else row for row in grid])


def _by_symmetry(group: tuple[int, ...], grid: Array) -> Array:
    """Ties go to the colour that is commoner in the whole grid."""
    images = np.stack([image for each in group if (image := oriented(grid, each)).shape == grid.shape])
    votes = (images[..., None] == np.arange(10)).sum(0) + np.bincount(grid.ravel(), minlength=10) / (grid.size + 1)
    return as_cells(votes.argmax(-1))


def _cleaned(clean: Callable[[Array], Array], cut: str, scene: GridScene) -> Array | None:
    if not cut:
        return clean(scene.grid)
    objects = scene.objects(cut)
    if not 0 < objects.count <= 10:
        return None
    grid = scene.grid.copy()
    for box in objects.boxes:
        grid[box] = clean(scene.grid[box])
    return grid


# Stripes

# Each takes twice the distance down and across from a centre, as a centre may lie between cells.
_BANDS: dict[str, Callable[[Array, Array], Array]] = {
    "rows": lambda down, across: down,
    "columns": lambda down, across: across,
    "rising diagonals": np.add,
    "falling diagonals": np.subtract,
}
_RINGS: dict[str, Callable[[Array, Array], Array]] = {
    "squares": lambda down, across: np.maximum(abs(down), abs(across)),
    "diamonds": lambda down, across: abs(down) + abs(across),
}
_CENTRES: dict[str, Callable[[Array], Array]] = {
    "the content": lambda grid: np.argwhere(grid).min(0) + np.argwhere(grid).max(0),
    "the grid": lambda grid: np.subtract(grid.shape, 1),
    "the nearest corner": lambda grid: 2 * np.subtract(grid.shape, 1) * (2 * np.argwhere(grid).mean(0) > grid.shape),
}
_REPEATS = ("once", "repeating", "repeating onward", "repeating evenly", "repeating evenly onward")


def stripes(puzzle: Puzzle, budget: Budget) -> Iterator[Guess]:
    """Outputs that carry a few coloured cells on into stripes or rings, which may repeat."""
    if not puzzle.keeps_size or not all(scene.inks for scene in puzzle.scenes):
        return
    layouts = {name: (band, _CENTRES["the grid"]) for name, band in _BANDS.items()}
    for (name, ring), (middle, centre) in product(_RINGS.items(), _CENTRES.items()):
        layouts[f"{name} round {middle}"] = ring, centre
    for (name, (band, centre)), repeat in product(layouts.items(), _REPEATS):
        if not budget.spend(15):
            return
        yield from puzzle.trial(f"spread the colours along {name}, {repeat}", 4, partial(_spread, band, centre, repeat))


def _spread(
    band: Callable[[Array, Array], Array], centre: Callable[[Array], Array], repeat: str, scene: GridScene
) -> Array | None:
    grid = scene.grid
    (rows, columns), (middle_row, middle_column) = coordinates(grid), centre(grid)
    stripes = band(2 * rows - middle_row, 2 * columns - middle_column) // 2
    stripes -= stripes.min()
    colors = np.zeros(stripes.max() + 1, np.int8)
    colors[stripes[grid != 0]] = grid[grid != 0]
    if (colors[stripes] != grid)[grid != 0].any():
        return None
    return np.asarray((colors if repeat == "once" else _repeated(colors, repeat))[stripes])


def _repeated(colors: Array, repeat: str) -> Array:
    """With the shortest period that the known stripes allow; or, `evenly`, the shortest that keeps their spacing."""
    known = np.flatnonzero(colors)
    gap = int(np.diff(known).min()) if known.size > 1 else 1
    shortest = gap * len(set(colors[known].tolist())) if "evenly" in repeat else 1
    for period in range(shortest, len(colors)):
        unit = np.zeros(period, np.int8)
        unit[known % period] = colors[known]
        if (unit[known % period] == colors[known]).all():
            places = np.arange(len(colors))
            return np.asarray(unit[places % period] * ((places >= known[0]) | ("onward" not in repeat)))
    return colors
