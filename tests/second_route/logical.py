"""The three logical worlds."""

from itertools import product

from .common import COLORS, Undetermined, accepts_open_values, colors_in, explains, settle

OPERATORS = {
    "and": lambda a, b: a and b,
    "or": lambda a, b: a or b,
    "xor": lambda a, b: a != b,
}


def split_panels(grid, count):
    """The stacked panels, top first, as truth values."""
    if len(grid) % count != 0:
        raise Undetermined(f"{len(grid)} rows do not split into {count} equal panels")
    height = len(grid) // count
    truth = [[value != 0 for value in row] for row in grid]
    return [truth[index * height : (index + 1) * height] for index in range(count)]


def learn_gate(apply, demos, **candidates):
    """Try every combination of the candidates with every possible output colour."""
    candidates["color"] = {color for _, output in demos for color in colors_in(output)} or COLORS
    settings = [dict(zip(candidates, values, strict=True)) for values in product(*candidates.values())]
    return settle([setting for setting in settings if explains(apply, setting, demos)])


def learn_two_panel_gate(demos):
    return learn_gate(apply_two_panel_gate, demos, operator=OPERATORS)


@accepts_open_values
def apply_two_panel_gate(grid, *, operator, color):
    top, bottom = split_panels(grid, 2)
    output = [[0] * len(row) for row in top]
    for r, row in enumerate(top):
        for c in range(len(row)):
            if OPERATORS[operator](top[r][c], bottom[r][c]):
                output[r][c] = color
    return output


def learn_alternating_gate(demos):
    return learn_gate(apply_alternating_gate, demos, first=OPERATORS, second=OPERATORS, axis=(0, 1))


@accepts_open_values
def apply_alternating_gate(grid, *, first, second, axis, color):
    top, bottom = split_panels(grid, 2)
    output = [[0] * len(row) for row in top]
    for r, row in enumerate(top):
        for c in range(len(row)):
            position = (r, c)[axis]
            operator = first if position % 2 == 0 else second
            if OPERATORS[operator](top[r][c], bottom[r][c]):
                output[r][c] = color
    return output


def learn_chained_gate(demos):
    return learn_gate(apply_chained_gate, demos, first=OPERATORS, second=OPERATORS)


@accepts_open_values
def apply_chained_gate(grid, *, first, second, color):
    top, middle, bottom = split_panels(grid, 3)
    output = [[0] * len(row) for row in top]
    for r, row in enumerate(top):
        for c in range(len(row)):
            intermediate = OPERATORS[first](top[r][c], middle[r][c])
            if OPERATORS[second](intermediate, bottom[r][c]):
                output[r][c] = color
    return output
