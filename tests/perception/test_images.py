"""One stage: grids as pictures, and what a run keeps of them."""

import io
import json
import re
import zipfile
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, PngImagePlugin

import causalarc
from causalarc import InputError, Run
from causalarc.grids.render import grid_png
from causalarc.models.costs import estimate_prompt
from causalarc.problems.pictures import data_url, image_part, sound_png
from causalarc.prompts.cases import Composer
from tests.evaluators.support import read_rows, write_rows
from tests.perception.support import mirror_tasks, pngs_in, read_grid, words_in
from tests.stub_server import completion, failure

GRIDS = st.integers(1, 8).flatmap(
    lambda width: st.lists(st.lists(st.integers(0, 9), min_size=width, max_size=width), min_size=1, max_size=8)
)


@given(GRIDS)
def test_a_picture_holds_its_grid(grid):
    assert read_grid(grid_png(grid)) == grid


def test_values_above_9_are_told_apart_and_large_grids_shrink():
    assert read_grid(grid_png([[10, 3, 14]])) == [[None, 3, None]]
    assert len({grid_png([[value]]) for value in range(120)}) == 120
    wide = [[column % 10 for column in range(192)]]
    assert read_grid(grid_png(wide)) == wide
    assert Image.open(io.BytesIO(grid_png(wide))).width <= 2048
    with pytest.raises(InputError, match="1x700 is too large"):
        grid_png([[0] * 700])


@pytest.mark.parametrize(
    ("world", "settings"),
    [
        ("two-panel-gate", ["ar", "ir", "cr", "ps", "lr"]),
        ("drift", []),
        pytest.param("composed", [], marks=pytest.mark.slow),
    ],
)
def test_each_grid_of_a_prompt_becomes_a_picture_and_nothing_else_changes(world, settings):
    tasks = causalarc.generate(worlds=world, n=1, options={"size": 4} if settings else None)
    for plain, drawn in zip(*(Composer(settings, images=flag).cases(tasks) for flag in (False, True)), strict=True):
        text, content = (case.problem.messages[0]["content"] for case in (plain, drawn))
        written = re.findall(r"(Input|Output):\n(\[\[[^a-z]*\]\])", text)
        assert [read_grid(png) for png in pngs_in(content)] == [json.loads(grid) for _, grid in written]
        assert [picture.side for picture in drawn.problem.pictures] == [side.lower() for side, _ in written]
        before, after = re.sub(r"\[\[[^a-z]*\]\]", "<image>", text).split("\n"), words_in(content).split("\n")
        [(old, new)] = [(old, new) for old, new in zip(before, after, strict=True) if old != new]
        assert old.startswith("A grid is a list of rows")
        assert new.startswith("Each grid comes as a picture")
        assert "white" not in new


@pytest.mark.slow
def test_published_tasks_say_what_a_white_cell_is_and_fixed_prompts_are_refused(cli, data):
    tasks = (task for task in causalarc.load(data / "causalarc" / "static") if "14" in str(task.train))
    case = next(Composer(images=True).cases(tasks))
    assert "A white cell stands for the number" in words_in(case.problem.messages[0]["content"])
    fixed = min((data / "causalarc" / "prompts").rglob("*.json"))
    cli("prompts", fixed, "--images", "-o", "prompts.jsonl").refused("--images")


@pytest.mark.parametrize("api", ["chat", "responses"])
def test_a_batch_file_holds_the_images_and_its_replies_are_scored(cli, api):
    mirror_tasks(2)
    cli("prompts", "tasks.jsonl", "--images", "--batch", "--model", "m", "--api", api, "-o", "batch.jsonl")
    rows = []
    for row in read_rows("batch.jsonl"):
        [message] = row["body"].get("messages") or row["body"]["input"]
        reply = json.dumps([read_grid(pngs_in(message["content"])[-1])[0][::-1]])
        rows.append({"custom_id": row["custom_id"], "response": {"body": completion(reply).body}})
    done = cli("score", "tasks.jsonl", "--images", "--replies", write_rows("out.jsonl", rows), "-o", "run", "--json")
    assert (done.json["n"], done.json["correct"]) == (2, 2)
    assert len(zipfile.ZipFile("run/images.zip").namelist()) == 6


def test_an_estimate_grows_with_the_picture():
    def tokens(side):
        return estimate_prompt([{"role": "user", "content": [image_part(data_url(grid_png([[0] * side] * side)))]}]) - 8

    assert (tokens(5), tokens(20), tokens(30)) == (255, 765, 31 * 31)


def test_a_run_keeps_each_image_once_and_gives_the_messages_back(evaluate, server, cli):
    assert evaluate("--images").json["correct"] == 3
    assert "base64" not in Path("run/problems.jsonl").read_text()
    assert len(zipfile.ZipFile("run/images.zip").namelist()) == 7
    sent = [request.body["messages"] for request in server.requests]
    cli("prompts", "tasks.jsonl", "--images", "-o", "prompts.jsonl")
    assert [row["messages"] for row in read_rows("prompts.jsonl")] == sent
    assert cli("score", "run", "-o", "again").status == 0
    for run in (Run("run"), Run("again")):
        assert [run.messages(asked) for asked, _ in run.records()] == sent

    stored = Path("run/images.zip").read_bytes()
    evaluate("--images", "--limit", 1).refused("differs in its limit")
    evaluate().refused("differs in its images")
    assert Path("run/images.zip").read_bytes() == stored
    assert evaluate("--overwrite").status == 0
    assert [path.name for path in Path("run").iterdir() if "images" in path.name] == []


@pytest.mark.slow
@pytest.mark.parametrize(
    ("harm", "cause"),
    [
        (Path.unlink, "cannot read the run's images"),
        (lambda path: path.write_bytes(path.read_bytes()[:-40]), "damaged"),
        (lambda path: path.write_bytes(path.read_bytes().replace(b"IDAT", b"IDAX")), "damaged"),
        (lambda path: zipfile.ZipFile(path, "w").close(), "lacks the image"),
    ],
)
def test_lost_images_leave_the_scores_and_come_back_on_resuming(evaluate, harm, cause):
    evaluate("--images")
    harm(Path("run/images.zip"))
    run = Run("run")
    assert run.summary["correct"] == 3
    with pytest.raises(InputError, match=cause):
        run.messages(next(run.problems()))
    evaluate("--images")
    assert len(pngs_in(Run("run").messages(next(run.problems()))[0]["content"])) == 5


@pytest.mark.parametrize(
    ("status", "reason"),
    [
        (400, "Invalid content type. image_url is only supported by certain models."),
        (400, "w is not a multimodal model"),
        (422, "messages[0]: unknown variant `image_url`, expected `text`"),
        (404, "No endpoints found that support image input"),
        (500, "image input is not supported - hint: you may need to provide the mmproj"),
        (400, "Model does not support images."),
    ],
)
def test_a_server_that_takes_no_images_stops_the_run_at_once(evaluate, server, status, reason):
    server.script = lambda request: failure(status, reason)
    evaluate("--images").refused("cannot take images", reason, "--descriptions-only")
    assert len(server.requests) == 1
    assert not Path("run").exists()


@pytest.mark.parametrize(
    ("status", "reason"),
    [(413, "Payload Too Large"), (400, "image exceeds 5 MB maximum"), (500, "cannot identify image file")],
)
def test_an_image_that_the_server_rejects_fails_its_problem_alone(evaluate, server, status, reason):
    server.script = lambda request: failure(status, reason) if len(server.requests) == 1 else "[[0,2]]"
    done = evaluate("--images")
    assert (done.status, done.json["errors"], done.json["correct"], len(server.requests)) == (1, 1, 1, 3)
    assert f"{reason}; the request held 5 images of up to 98x34 pixels" in done.err


@pytest.mark.parametrize(("per_image", "warnings"), [(0, 1), (64, 0)])
def test_a_server_that_counts_no_tokens_for_images_is_suspected(evaluate, server, per_image, warnings):
    def counting(request):
        words = estimate_prompt([{"role": "user", "content": words_in(request.prompt).replace("<image>", "")}])
        return completion("[[1]]", tokens=(words + 5 * per_image, 1))

    server.script = counting
    assert evaluate("--images").err.count("is dropping them") == warnings


def encoded(image, kind="PNG", **details):
    file = io.BytesIO()
    image.save(file, kind, **details)
    return file.getvalue()


def test_an_image_from_a_file_keeps_its_pixels_and_loses_all_else():
    image = Image.linear_gradient("L").convert("RGB")
    bare, comment, private = encoded(image), PngImagePlugin.PngInfo(), PngImagePlugin.PngInfo()
    comment.add_text("label", "positive")
    private.add(b"prVt", b"positive")
    assert sound_png(bare, "0.png") is bare
    for data in (encoded(image, pnginfo=comment), encoded(image, pnginfo=private), bare + b"positive"):
        assert b"positive" in data
        assert sound_png(data, "0.png") == bare
    assert Image.open(io.BytesIO(sound_png(encoded(Image.new("RGBA", (2, 2))), ""))).getpixel((0, 0)) == (255,) * 3
    assert sound_png(encoded(image, "JPEG"), "0.png").startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: b"", "not a PNG"),
        (lambda: b"<html>404</html>", "not a PNG"),
        (lambda: encoded(Image.linear_gradient("L"))[:200], "damaged"),
        (lambda: encoded(Image.new("1", (5000, 1))), "5000x1, and a side may be at most 4096"),
        (lambda: b"GIF89a\xff\xff\xff\xff\0\0\0,\0\0\0\0\xff\xff\xff\xff\0\2", "huge"),
        (lambda: bytes(20_000_001), "at most 20,000,000"),
    ],
)
def test_a_corrupt_or_huge_image_is_named(make, cause):
    with pytest.raises(InputError, match=f"^1/0.png: .*{cause}"):
        sound_png(make(), "1/0.png")
