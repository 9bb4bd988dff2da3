"""What the solvers share: refusing to guess, learning by elimination, and a few grid helpers."""

from functools import wraps
from itertools import product

COLORS = range(1, 10)
GREY = 5


class Undetermined(Exception):  # noqa: N818
    """The demos and the input do not single out one output grid."""


class InconsistentDemosError(Exception):
    """No setting of the world explains the demos. Not an `Undetermined`, so a wrong demo is never waved through."""


class AnyOf(frozenset):
    """Stands for a learnt value that the demos narrow down to several candidates."""


def settle(settings):
    """Merge the settings that explain the demos into one dict, with an `AnyOf` wherever they differ."""
    if not settings:
        raise InconsistentDemosError("no setting of this world reproduces the demos")
    learnt = {}
    for name in settings[0]:
        candidates = {setting[name] for setting in settings}
        learnt[name] = candidates.pop() if len(candidates) == 1 else AnyOf(candidates)
    return learnt


def explains(apply, setting, demos):
    try:
        return all(apply(grid, **setting) == output for grid, output in demos)
    except Undetermined:
        return False


def accepts_open_values(apply):
    """Let `apply` take `AnyOf` values: it then answers only if all candidates give the same output."""

    @wraps(apply)
    def apply_every_candidate(grid, **learnt):
        choices = [value if isinstance(value, AnyOf) else [value] for value in learnt.values()]
        outputs = (apply(grid, **dict(zip(learnt, values, strict=True))) for values in product(*choices))
        first_output = next(outputs)
        if any(output != first_output for output in outputs):
            open_names = [name for name, value in learnt.items() if isinstance(value, AnyOf)]
            raise Undetermined(f"the output depends on what the demos leave open: {', '.join(open_names)}")
        return first_output

    return apply_every_candidate


def learn_nothing(demos):
    return {}


def copy_grid(grid):
    return [list(row) for row in grid]


def transpose(grid):
    return [list(column) for column in zip(*grid, strict=True)]


def colored_cells(grid):
    return [(r, c) for r, row in enumerate(grid) for c, value in enumerate(row) if value != 0]


def cells_of(grid, color):
    return [(r, c) for r, row in enumerate(grid) for c, value in enumerate(row) if value == color]


def colors_in(grid):
    """The non-zero colours present, ascending."""
    return sorted({value for row in grid for value in row if value != 0})


def extent(cells):
    """Height and width of the bounding box."""
    rows = [r for r, _ in cells]
    columns = [c for _, c in cells]
    return max(rows) - min(rows) + 1, max(columns) - min(columns) + 1


def components(cells, *, diagonal):
    steps = [(-1, 0), (1, 0), (0, -1), (0, 1)]
    if diagonal:
        steps += [(-1, -1), (-1, 1), (1, -1), (1, 1)]
    unvisited = set(cells)
    found = []
    while unvisited:
        component = []
        frontier = [unvisited.pop()]
        while frontier:
            r, c = frontier.pop()
            component.append((r, c))
            for down, right in steps:
                neighbor = (r + down, c + right)
                if neighbor in unvisited:
                    unvisited.remove(neighbor)
                    frontier.append(neighbor)
        found.append(component)
    return found
