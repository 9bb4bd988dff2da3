from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from causalarc.problems.strokes import STYLES, paths_of, stroke_of
from causalarc.problems.subjects import COLORS, THINGS, Scene
from causalarc.scms.keyed import Pick
from causalarc.tasks.pictures import SIDE, draw_scene, draw_shapes, laid_out
from tests.labels.support import HOOK, TRIANGLE


@pytest.mark.slow
def test_all_48_objects_look_different_and_keep_their_colour():
    floor = np.array(draw_scene(Scene(()), Pick(0)), np.int16)[::2, ::2]
    drawn = {thing: np.array(draw_scene(Scene((thing,)), Pick(0)), np.int16)[::2, ::2] for thing in THINGS.values()}
    rows, columns = np.nonzero(sum((image != floor).any(2) for image in drawn.values()))
    crops = [image[rows, columns] for image in drawn.values()]
    assert len(crops) == 48
    assert min((np.abs(a - b).max(1) > 30).sum() for a, b in combinations(crops, 2)) > 125
    hues = {name: np.array(rgb) / np.linalg.norm(rgb) for name, rgb in COLORS.items()}
    for thing, image in drawn.items():
        typical = np.median(image[(image != floor).any(2)], 0)
        assert max(hues, key=lambda name: hues[name] @ typical) == thing.color


@pytest.mark.parametrize("count", [1, 6, 12])
def test_no_object_hides_another(count):
    for seed in range(3):
        image = np.array(draw_scene(Scene(tuple(THINGS.values())[3::4][:count]), Pick(seed)))
        assert ndimage.label(ndimage.binary_fill_holes((image != image[0, 0]).any(2)))[1] == count


def test_the_machine_is_lit_unlit_or_absent():
    assert len({draw_scene(Scene((), light), Pick(0)).getpixel((240, 180)) for light in ("on", "off", None)}) == 3


@pytest.mark.parametrize(
    ("actions", "end"),
    [
        (["line_normal_0.500-0.750"], 0.5j),
        (["line_normal_0.500-0.250"], -0.5j),
        (["arc_normal_0.500_0.625-0.500"], 0.5 + 0.5j),
        (["arc_normal_0.500_0.375-0.500"], -0.5 + 0.5j),
        (["arc_normal_0.500_0.625-0.500", "line_normal_1.000-0.500"], 0.5 + 1.5j),
        (["arc_normal_0.500_0.375-0.500", "line_normal_1.000-0.500"], -0.5 - 0.5j),
    ],
)
def test_the_pen_turns_left_and_an_arc_can_run_backwards(actions, end):
    assert paths_of(actions)[-1][-1] == pytest.approx(end)


@pytest.mark.parametrize("action", ["line_normal_0.5_0.5-0.5", "arc_normal_0.5-0.5", "line_normal_1.5-0.5", "line"])
def test_what_is_no_action_is_refused(action):
    with pytest.raises(ValueError, match="is not an action"):
        stroke_of(action)


def test_the_five_styles_differ():
    inks = {style: np.array(draw_shapes([[f"line_{style}_1.000-0.500"]], Pick(1))) < 128 for style in STYLES}
    holes = {style: ndimage.label(~ink)[1] - 1 for style, ink in inks.items()}
    assert [style for style in STYLES if holes[style] > 8] == ["circle", "square", "triangle"]
    assert min((a != b).sum() for a, b in combinations(inks.values(), 2)) > 100


NUMBER = st.integers(0, 1000).map(lambda thousandths: f"{thousandths / 1000:.3f}")
ACTION = st.builds("line_normal_{}-{}".format, NUMBER, NUMBER) | st.builds("arc_circle_{}_{}-{}".format, *[NUMBER] * 3)


@given(st.lists(st.lists(ACTION, min_size=1, max_size=9), min_size=1, max_size=4), st.integers(0, 2**32))
def test_shapes_stay_apart_and_inside_and_are_never_mirrored(shapes, seed):
    points = [np.concatenate(paths) for paths in laid_out(shapes, Pick(seed))]
    for shape, placed in zip(shapes, points, strict=True):
        assert 10 < min(placed.real.min(), placed.imag.min()) <= max(placed.real.max(), placed.imag.max()) < SIDE - 10
        own = np.concatenate(paths_of(shape))
        if abs(own[far := np.abs(own).argmax()]) > 0.01:
            assert np.allclose(placed - placed[0], own * (placed[far] - placed[0]) / own[far], atol=1e-6)
    assert all(np.abs(a[:, None] - b).min() > 20 for a, b in combinations(points, 2))


def test_the_pose_follows_the_seed():
    first, again, other = (draw_shapes([TRIANGLE, HOOK], Pick(seed)).tobytes() for seed in (1, 1, 2))
    assert first == again != other
