from hypothesis import strategies as st

from causalarc.grids.views import SYMMETRIES, View
from causalarc.tasks.record import Task


def arc_task(name, pairs, tests=1):
    records = [{"input": given, "output": output} for given, output in pairs]
    return Task.model_validate({"id": name, "train": records[:-tests], "test": records[-tests:]})


def grids_of(side, colors):
    rows = st.integers(1, side).map(lambda width: st.lists(st.integers(0, colors - 1), min_size=width, max_size=width))
    return rows.flatmap(lambda row: st.lists(row, min_size=1, max_size=side))


grids = grids_of(4, 10)
pair_lists = st.lists(st.tuples(grids, grids), min_size=2, max_size=4)
views = st.builds(View, st.sampled_from(SYMMETRIES), st.permutations(range(10)).map(tuple))
