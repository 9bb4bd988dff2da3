"""The second route is itself checked against the specification's examples and the published tasks."""

import json
from pathlib import Path

import pytest

from tests.second_route import APPLY, LEARN, SOLVERS, AnyOf, InconsistentDemosError, Undetermined

STATIC_TASKS = Path(__file__).parents[3] / "shared" / "data" / "causalarc" / "static"

WORLD_OF_ID = {
    "m5ob": "color-histogram",
    "ev5t": "count-rectangles",
    "fuy3": "majority-tiles",
    "hlh2": "count-corners",
    "43rz": "rarest-color",
    "95ls": "stretch-by-count",
    "fwpq": "row-beams",
    "ig1o": "column-beams",
    "z750": "up-left-rays",
    "6cjq": "overlap-drips",
    "esea": "first-color-wins",
    "woev": "latest-color-wins",
    "dky5": "two-panel-gate",
    "u3am": "alternating-gate",
    "tcbq": "chained-gate",
    "v4bg": "column-index-fill",
    "ye7g": "complete-the-key",
    "swcs": "corner-echo",
    "tzlq": "sort-sprites",
    "ffb8": "color-by-size",
}


def parse(text):
    return [[int(digit) for digit in row] for row in text.split("/")]


def tiles(colors):
    patches = "".join(f"0{color * 3}0" for color in colors)
    border = "0" * len(patches)
    return "/".join([border, patches, patches, patches, border])


def above_size_key(scene):
    width = len(scene.split("/")[0])
    return "/".join([scene, *(row.ljust(width, "0") for row in ["0006", "0016", "0816", "3816"])])


BEAM_COLORS = {"speckle": 6, "marker": 7, "hit": 4}

# Where the specification describes an input in words, it is drawn here.
WORKED_EXAMPLES = [
    ("color-histogram", {"palette": (3, 8, 1, 6)}, "301/181/036", "0010/3010/3816"),
    ("count-rectangles", {}, "44044077/44044077/00000000/22202200/22202200", "70/22/44"),
    ("majority-tiles", {}, tiles("7274"), "777/777/777/000/020/000/777/777/777/000/040/000"),
    ("count-corners", {}, "410/191/404", "999"),
    ("rarest-color", {}, "113/231/020/000", "2/3"),
    ("stretch-by-count", {}, "0303008800", "00330033000088880000"),
    ("row-beams", BEAM_COLORS, "7060/0600", "7747/0600"),
    ("column-beams", BEAM_COLORS, "70/06/60", "70/76/40"),
    ("up-left-rays", {}, "000/002/040", "042/242/440"),
    ("overlap-drips", {}, "70/61/76/07", "30/41/36/43"),
    ("first-color-wins", {}, "5020580", "5022222"),
    ("latest-color-wins", {}, "5020580", "5022288"),
    ("two-panel-gate", {"operator": "xor", "color": 7}, "220/606", "077"),
    ("alternating-gate", {"first": "and", "second": "or", "axis": 1, "color": 3}, "1100/2022", "3303"),
    ("chained-gate", {"first": "xor", "second": "or", "color": 3}, "1100/4000/0020", "0330"),
    ("column-index-fill", {}, "0900/9090", "0923/9193"),
    ("complete-the-key", {}, "00800/00030/60000/00008/00000/38600", "03860/00038/60038/00008/00000/38600"),
    ("corner-echo", {}, "0000/0120/0340/0000", "1002/0120/0340/3004"),
    ("sort-sprites", {}, "2200444/2220404/0220444/0000000/4200000", "444220/404222/444022"),
    ("color-by-size", {}, above_size_key("5055/0055"), "3088/0088"),
]

BEYOND_THE_PUBLISHED_GENERATOR = [
    ("color-histogram", {"palette": (3, 8, 1, 6)}, "322/220", "3000"),
    ("majority-tiles", {}, tiles("707"), "777/777/777/000/000/000/777/777/777"),
    ("count-corners", {}, "4660/6166/6666/0604", "11"),
    ("count-corners", {}, "4000/0910/0000", "9"),
    ("row-beams", BEAM_COLORS, "0607/7260", "0607/7247"),
    ("complete-the-key", {"edges": "clipped"}, "60000/00008/00000/38600", "60000/00038/00000/38600"),
    ("sort-sprites", {}, "0000/0220/0200/0000/4200", "000220/000200/000000"),
    ("color-by-size", {}, above_size_key("5050550/0000055/5000050"), "3030110/0000011/3000010"),
    (
        "color-by-size",
        {},
        above_size_key("505500555005555/005500000005555/000000555005555/000000000005555"),
        "308800111006666/008800000006666/000000111006666/000000000006666",
    ),
]

OPEN_INPUTS = [
    ("count-rectangles", "44/40"),
    ("majority-tiles", tiles("7722")),
    ("count-corners", "410/101/404"),
    ("count-corners", "4000/0920/0000"),
    ("count-corners", "010/191/010"),
    ("rarest-color", "00/00"),
    ("stretch-by-count", "00/00"),
    ("column-index-fill", "99999999990"),
    ("complete-the-key", "0200/0000/3860"),
    ("complete-the-key", "3300/0000/3860"),
    ("sort-sprites", "4004/0000/4000"),
    ("sort-sprites", "4020/0000/4020"),
    ("color-by-size", above_size_key("505500555000555/005500555000555")),
    ("color-by-size", "5000/6000/6100/6180/6183"),
]


def test_every_world_has_a_solver_and_a_worked_example():
    assert set(SOLVERS) == set(WORLD_OF_ID.values()) == {world for world, *_ in WORKED_EXAMPLES}


@pytest.mark.parametrize(("world", "learnt", "grid", "output"), WORKED_EXAMPLES + BEYOND_THE_PUBLISHED_GENERATOR)
def test_example(world, learnt, grid, output):
    given = parse(grid)
    assert APPLY[world](given, **learnt) == parse(output)
    assert given == parse(grid)


@pytest.mark.parametrize(("world", "grid"), OPEN_INPUTS)
def test_an_input_that_leaves_the_output_open_is_refused(world, grid):
    with pytest.raises(Undetermined):
        SOLVERS[world]([], parse(grid))


@pytest.mark.parametrize(
    ("world", "demo", "settled_pair", "open_input"),
    [
        ("color-histogram", ("38", "3800"), ("33", "3000/3000"), "31"),
        ("row-beams", ("70/06", "77/06"), ("66/70", "66/77"), "76"),
        ("two-panel-gate", ("20/06", "77"), ("20/00", "70"), "2/6"),
    ],
)
def test_a_value_left_open_is_refused_only_where_it_matters(world, demo, settled_pair, open_input):
    demos = [(parse(demo[0]), parse(demo[1]))]
    assert SOLVERS[world](demos, parse(settled_pair[0])) == parse(settled_pair[1])
    with pytest.raises(Undetermined):
        SOLVERS[world](demos, parse(open_input))


def test_speckle_is_read_from_the_input_only_if_it_varies_between_demos():
    solve = SOLVERS["row-beams"]
    speckled_with_6, speckled_with_9 = (parse("760"), parse("747")), (parse("709"), parse("774"))
    assert solve([speckled_with_6], parse("730")) == parse("737")
    assert solve([speckled_with_6, speckled_with_9], parse("730")) == parse("747")
    with pytest.raises(Undetermined):
        solve([speckled_with_6, speckled_with_9], parse("732"))


def test_equal_operators_leave_the_axis_open():
    demos = [(parse("1111/1111/2200/2200"), parse("0033/0033"))]
    assert LEARN["alternating-gate"](demos) == {"first": "xor", "second": "xor", "axis": AnyOf({0, 1}), "color": 3}


@pytest.mark.parametrize(
    ("world", "grid", "wrong_output"),
    [("color-histogram", "338", "3800"), ("row-beams", "700", "770"), ("two-panel-gate", "0/0", "7")],
)
def test_a_wrong_demo_is_an_error(world, grid, wrong_output):
    with pytest.raises(InconsistentDemosError):
        LEARN[world]([(parse(grid), parse(wrong_output))])


@pytest.fixture(scope="module")
def published_pairs():
    """Task id to its factual pairs, train then test."""
    if not STATIC_TASKS.is_dir():
        pytest.skip("the published tasks are not available")
    return {
        task_id: [(pair["input"], pair["output"]) for pair in task["train"] + task["test"]]
        for path in sorted(STATIC_TASKS.glob("*.json"))
        for task_id, task in json.loads(path.read_text(encoding="utf-8")).items()
    }


def world_of(task_id):
    return WORLD_OF_ID[task_id.removeprefix("SCM")[:4]]


def solve_held_out(world, pairs, index):
    grid = pairs[index][0]
    try:
        return SOLVERS[world](pairs[:index] + pairs[index + 1 :], grid)
    except Undetermined:
        return SOLVERS[world](pairs, grid)


def sprite_shapes(output):
    """The cells of each 3x3 frame, wherever in the frame they sit."""
    shapes = []
    for frame_left in range(0, len(output[0]), 3):
        cells = [(r, c) for r in range(3) for c in range(frame_left, frame_left + 3) if output[r][c] != 0]
        top, left = min(r for r, _ in cells), min(c for _, c in cells)
        shapes.append({(r - top, c - left, output[r][c]) for r, c in cells})
    return shapes


def test_published_pairs_are_reproduced_except_one_sprite_alignment(published_pairs):
    results = [
        (world_of(task_id), solve_held_out(world_of(task_id), pairs, index), published)
        for task_id, pairs in published_pairs.items()
        for index, (_, published) in enumerate(pairs)
    ]
    misses = [(world, solved, published) for world, solved, published in results if solved != published]

    assert len(results) == 228
    assert [world for world, _, _ in misses] == ["sort-sprites"]
    _, solved, published = misses[0]
    assert sprite_shapes(solved) == sprite_shapes(published)


def test_learnt_operators_and_axes_are_those_in_the_task_ids(published_pairs):
    gate_ids = [task_id for task_id in published_pairs if world_of(task_id) in ("alternating-gate", "chained-gate")]
    assert gate_ids
    for task_id in gate_ids:
        learnt = LEARN[world_of(task_id)](published_pairs[task_id])
        parameters = [learnt["first"], learnt["second"]]
        if "axis" in learnt:
            parameters.append(f"axis{learnt['axis']}")
        assert parameters == task_id.split("!")[1:-1]
