"""Eyes for a stub: it reads grids back from pixels, with nothing of the code that drew them."""

import base64
import io
import json

from PIL import Image

from causalarc.tasks.labelled import parse_label_task
from tests.evaluators.support import write_rows

PALETTE = ["000000", "0074d9", "ff4136", "2ecc40", "ffdc00", "aaaaaa", "f012be", "ff851b", "7fdbff", "870c25"]
LINE, WHITE = "555555", "ffffff"


def read_grid(png):
    """A white cell is None."""
    image = Image.open(io.BytesIO(png)).convert("RGB")
    pixels = image.load()

    def color(x, y):
        return bytes(pixels[x, y]).hex()

    left = [x for x in range(1, image.width) if color(x - 1, 2) == LINE != color(x, 2)]
    top = [y for y in range(1, image.height) if color(2, y - 1) == LINE != color(2, y)]
    return [[None if color(x, y) == WHITE else PALETTE.index(color(x, y)) for x in left] for y in top]


def parts_of(content):
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def pngs_in(content):
    urls = [part["image_url"] for part in parts_of(content) if "image_url" in part]
    return [base64.b64decode((url if isinstance(url, str) else url["url"]).partition(",")[2]) for url in urls]


def words_in(content):
    return "".join(part.get("text", "<image>") for part in parts_of(content))


def is_perception(request):
    return "Say only what you see" in words_in(request.prompt)


def seeing(request):
    """Describes a grid truly. Asked a question, it mirrors the last picture."""
    grids = [read_grid(png) for png in pngs_in(request.prompt)]
    if is_perception(request):
        return f"I see {json.dumps(grids[0])}"
    return json.dumps([row[::-1] for row in grids[-1]]) if grids else "I cannot see."


def mirror_tasks(n, path="tasks.jsonl"):
    """Task tK asks for the mirror image of [[K, 0]]. All show the same two demos, so there are 4 + n pictures."""
    demos = [{"input": [row], "output": [row[::-1]]} for row in ([1, 2, 3], [4, 5, 6])]
    rows = [{"id": f"t{k}", "train": demos, "test": [{"input": [[k, 0]], "output": [[0, k]]}]} for k in range(1, n + 1)]
    return write_rows(path, rows)


def acre_task():
    train = [
        {"label": "on", "things": ["red metal cube"]},
        {"label": "off", "things": ["red rubber cube", "gray metal sphere"]},
    ]
    test = [
        {"label": "on", "things": ["red metal cube"], "rung": "L1", "type": "direct"},
        {"label": "off", "things": ["gray metal sphere"], "rung": "L1", "type": "direct"},
    ]
    return parse_label_task({"id": "blickets", "kind": "acre", "train": train, "test": test})


def logo_task():
    def drawing(label, action):
        return {"label": label, "shapes": [["line_normal_1.000-0.500", action]]}

    train = [drawing("positive", "arc_circle_0.500_0.750-0.750"), drawing("negative", "line_zigzag_0.500-0.750")]
    test = [drawing("positive", "arc_normal_0.500_0.625-0.750")]
    return parse_label_task({"id": "hd_has_curve_0001", "kind": "logo", "train": train, "test": test})
