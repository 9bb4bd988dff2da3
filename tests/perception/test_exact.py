"""Descriptions by code, against grids rebuilt from the words and against shapes whose properties are known."""

import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

import causalarc
from causalarc.methods.perception.exact import describe
from causalarc.problems.subjects import THINGS, Drawing, Scene
from tests.perception.support import acre_task, logo_task

GRIDS = st.integers(1, 12).flatmap(
    lambda width: st.lists(
        st.lists(st.sampled_from([0, 0, 1, 1, 8, 9, 14]), min_size=width, max_size=width), min_size=1, max_size=12
    )
)


def rebuilt(description):
    def numbers(spans):
        ends = [[int(end) for end in span.split("-")] for span in spans.split(", ")]
        return [number for end in ends for number in range(end[0], end[-1] + 1)]

    heading, *objects = description.split("\n")
    height, width, background, count = re.match(r"(\d+) rows? and (\d+) .*\((\d+)\), with (\w+)", heading).groups()
    grid = [[int(background)] * int(width) for _ in range(int(height))]
    assert (str(len(objects)) if objects else "no") == count
    for line in objects:
        color, *size = map(int, re.search(r"\((\d+)\), .*, (\d+) cells?, (\d+) high and (\d+) wide", line).groups())
        places = re.findall(r"rows? ([-\d]+), columns? ([-\d, ]+)", line)
        cells = [(y, x) for rows, columns in places for y in numbers(rows) for x in numbers(columns)]
        assert size == [len(cells), *(max(axis) - min(axis) + 1 for axis in zip(*cells, strict=True))]
        for y, x in cells:
            assert grid[y][x] == int(background) != color
            grid[y][x] = color
    return grid


@given(GRIDS)
def test_a_grid_can_be_rebuilt_from_its_description(grid):
    assert rebuilt(describe(grid)) == grid


def test_mini_arc_can_be_rebuilt(data):
    grids = [pair.output for task in causalarc.load(data / "mini_arc" / "MiniARC") for pair in task.test]
    assert len(grids) >= 149
    assert [rebuilt(describe(grid)) for grid in grids] == grids


@pytest.mark.parametrize(
    ("rows", "shape"),
    {
        "1": "a dot", "111": "a horizontal line", "1 1": "a vertical line", "01 10": "a diagonal line",
        "11 11": "a filled square", "111 111": "a filled rectangle", "111 101 111": "a hollow square",
        "1111 1001 1111": "a hollow rectangle", "010 111 010": "a cross", "10 11 10": "a T", "10 10 11": "an L",
        "101 111": "a U", "101 111 101": "an irregular shape", "110 011": "an irregular shape",
        "111 111 100": "an irregular shape", "101 010 101": "an irregular shape",
    }.items(),
)  # fmt: skip
def test_shapes_have_their_names(rows, shape):
    grid = [[*map(int, row), *[0] * 9] for row in rows.split()]
    [line] = describe(grid).split("\n")[1:]
    assert line.startswith(f"- blue (1), {shape}, ")


@pytest.mark.parametrize(
    ("row", "color"), [([1, 1, 0, 2], "black"), ([1, 1, 1, 0], "blue"), ([3, 2, 2, 1, 4], "red"), ([5], "grey")]
)
def test_the_background(row, color):
    assert f"The background is {color} " in describe([row])


def test_a_scene_tells_its_objects_and_neither_their_order_nor_the_light():
    things = THINGS["red metal cube"], THINGS["cyan rubber sphere"]
    expected = "2 objects:\n- a cyan rubber sphere\n- a red metal cube"
    assert describe(Scene(things, "on")) == describe(Scene(things[::-1])) == expected


def line(length, turn):
    return f"line_normal_{length:.3f}-{(turn + 180) / 360:.3f}"


def arc(sweep, turn):
    return f"arc_triangle_0.500_{(sweep + 360) / 720:.3f}-{(turn + 180) / 360:.3f}"


def facts(actions):
    said = describe(Drawing((tuple(actions),))).split("\n")[1]
    signs = {"closed": "; it ends where", "convex": "; a closed convex", "mirror": "; mirror", "half": "half turn"}
    return " ".join(name for name, words in signs.items() if words in said)


@pytest.mark.parametrize(
    ("actions", "expected"),
    [
        ([line(1, 90)] * 4, "closed convex mirror half"),
        ([line(1, 120)] * 3, "closed convex mirror"),
        ([line(1, 120), line(0.5, 60)] * 2, "closed convex half"),  # a parallelogram
        ([line(0.3, 17), line(0.4, 90), line(0.5, 143.1)], "closed convex"),  # a triangle of 3, 4 and 5
        ([line(1, 144)] * 5, "closed mirror"),  # a star
        ([line(1, 0), line(0.5, 90), line(0.5, 90), line(0.5, -90), line(0.5, 90), line(1, 90)], "closed mirror"),
        ([line(1, 90)] * 3, "mirror"),
        ([line(0.5, 0), line(1, 90), line(0.5, -90)], "half"),
        ([line(1, 0), line(0.9, 90)], ""),
        ([line(1, 0), line(0.3, 180)], "mirror half"),  # a line, part of it drawn twice
        ([arc(360, 0)], "closed convex mirror half"),
        ([arc(180, 30), line(1, 90)], "closed convex mirror"),
        ([arc(-180, 30), line(1, 90)], "closed convex mirror"),
        ([line(0, 0)], "closed mirror half"),
    ],
)
def test_closure_convexity_and_symmetry(actions, expected):
    assert facts(actions) == expected


def test_strokes_are_told_as_the_eye_follows_them():
    """Both draw the letter D, the second with the pen running backwards along the arc."""
    forwards, backwards = (describe(Drawing(((line(1, 40), arc(sweep, 90)),))).split("\n")[2:] for sweep in (180, -180))
    curve = "an arc of radius 0.50 that bends {0} through 180 degrees, made of small triangles"
    assert forwards == ["- a plain line of length 1.00", f"- turn 90 degrees left, then {curve.format('left')}"]
    assert backwards[1] == f"- turn 90 degrees right, then {curve.format('right')}"


def test_the_descriptions_agree_with_the_concepts_of_real_problems(data):
    problems = json.loads((data / "bongard_logo/programs_only/hd/hd_action_programs.json").read_text())
    for name, fact in [
        ("hd_convex-has_four_straight_lines_0010", "convex"),
        ("hd_closed_shape-has_obtuse_angle_0001", "closed"),
    ]:
        positive, negative = ([fact in facts(shape) for [shape] in side] for side in problems[name])
        assert all(positive)
        assert not all(negative)


def test_a_reader_of_the_descriptions_alone_gets_every_answer(tmp_path, cli):
    def reader(problem):
        text = problem.messages[0]["content"]
        asked = re.findall(r"<description>\n(.*?)\n</description>", text, re.DOTALL)[-1]
        if problem.form.name == "grid":
            return rebuilt(asked)
        yes, no = ("on", "off") if problem.form.name == "light" else ("positive", "negative")
        return f"Answer: {yes if 'red metal cube' in asked or '1 curved' in asked else no}"

    run = causalarc.evaluate([acre_task(), logo_task()], reader, "labels", perceiver="exact", descriptions_only=True)
    assert (run.summary["correct"], run.summary["n"]) == (3, 3)
    tasks = causalarc.generate(worlds="drift", n=1)
    run = causalarc.evaluate(tasks, reader, perceiver="exact", descriptions_only=True)
    assert [result.attempts[0].value == asked.input for asked, result in run.records()] == [True] * 3
    shown = " ".join(cli("report", "labels").out.split())
    assert "reader, only descriptions by code ¶" in shown
    assert "¶ Each picture was described by code" in shown


def test_an_image_without_its_program_is_refused_before_any_request(cli, data, server):
    source, asked = data / "bongard_logo" / "ShapeBongard_V2", ("--model", "w", "--base-url", server.url, "--limit", 1)
    cli("evaluate", source, *asked, "--perceiver", "exact", "-o", "run").refused("action program")
    cli("perception", source, *asked, "--exact", "-o", "runs").refused("action program")
    assert server.requests == []
