"""A second route to every label: plain solvers that see only grids.

They are written from the specification of the worlds alone. Agreement with `causalarc` means something only while
they share no code with it, so import nothing from there.

`LEARN[name](demos)` gives what is fixed per task, `APPLY[name](grid, **learnt)` gives the output, and
`SOLVERS[name](demos, grid)` does both. A value that the demos leave open is learnt as an `AnyOf`; applying it raises
`Undetermined` unless all its candidates give the same output.
"""

from . import counting, extension, logical, ordering
from .common import AnyOf, InconsistentDemosError, Undetermined, learn_nothing

__all__ = ["APPLY", "LEARN", "SOLVERS", "AnyOf", "InconsistentDemosError", "Undetermined"]

_WORLDS = {
    "color-histogram": (counting.learn_color_histogram, counting.apply_color_histogram),
    "count-rectangles": (learn_nothing, counting.apply_count_rectangles),
    "majority-tiles": (learn_nothing, counting.apply_majority_tiles),
    "count-corners": (learn_nothing, counting.apply_count_corners),
    "rarest-color": (learn_nothing, counting.apply_rarest_color),
    "stretch-by-count": (learn_nothing, counting.apply_stretch_by_count),
    "row-beams": (extension.learn_row_beams, extension.apply_row_beams),
    "column-beams": (extension.learn_column_beams, extension.apply_column_beams),
    "up-left-rays": (learn_nothing, extension.apply_up_left_rays),
    "overlap-drips": (learn_nothing, extension.apply_overlap_drips),
    "first-color-wins": (learn_nothing, extension.apply_first_color_wins),
    "latest-color-wins": (learn_nothing, extension.apply_latest_color_wins),
    "two-panel-gate": (logical.learn_two_panel_gate, logical.apply_two_panel_gate),
    "alternating-gate": (logical.learn_alternating_gate, logical.apply_alternating_gate),
    "chained-gate": (logical.learn_chained_gate, logical.apply_chained_gate),
    "column-index-fill": (learn_nothing, ordering.apply_column_index_fill),
    "complete-the-key": (learn_nothing, ordering.apply_complete_the_key),
    "corner-echo": (learn_nothing, ordering.apply_corner_echo),
    "sort-sprites": (learn_nothing, ordering.apply_sort_sprites),
    "color-by-size": (learn_nothing, ordering.apply_color_by_size),
}

LEARN = {name: learn for name, (learn, _) in _WORLDS.items()}
APPLY = {name: apply for name, (_, apply) in _WORLDS.items()}


def _solver(name):
    def solve(demos, grid):
        return APPLY[name](grid, **LEARN[name](demos))

    return solve


SOLVERS = {name: _solver(name) for name in _WORLDS}
