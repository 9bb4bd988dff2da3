"""Small datasets in the official layouts, so that the loaders are tested without the real ones."""

import json
from io import BytesIO
from pathlib import Path

from PIL import Image
from PIL.PngImagePlugin import PngInfo


def panel(objects, light):
    return {"light_state": light, "objects": objects}


def query(objects, label, kind, **more):
    return {"light_state": "no", "objects": objects, "label": label, "type": kind, **more}


def acre_problem(a=3, b=20, c=9, d=14, e=5):
    """`a` is a cause, `b` and `e` are not, and at least one of `c` and `d` is."""
    return [
        *(panel([a], "on"), panel([b], "off"), panel([b, a], "on")),
        *(panel([c, d, e], "on"), panel([e], "off"), panel([e, b], "off")),
        query([c], 1, "potential"),
        query([a], 2, "direct"),
        query([e, b], 0, "screen_off", ref=4),
        query([b, d, c], 2, "indirect", ref=1),
    ]


ACRE_LABELS = ["undetermined", "on", "off", "on"]


def write(path, content):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
    return path


def write_acre(root, regime="IID", split="test", problems=None):
    return write(Path(root, f"ACRE_{regime}", "config", f"{split}.json"), problems or [acre_problem()])


def png(shade, size=(8, 8), comment=None):
    info, file = PngInfo(), BytesIO()
    if comment:
        info.add_text("Comment", comment)
    Image.new("RGB", size, (shade, 0, 0)).save(file, "PNG", pnginfo=info)
    return file.getvalue()


def shade_of(data):
    return Image.open(BytesIO(data)).convert("RGB").getpixel((0, 0))[0]


def write_images(root, name):
    """A positive image's shade is 100 and its index; a negative one's is its index. Each names its side inside."""
    folder = Path(root, name[:2], "images", name)
    for side, word in enumerate(("negative", "positive")):
        for index in range(7):
            write(folder / str(side) / f"{index}.png", png(100 * side + index, comment=f"secret {word}"))
    return folder


TRIANGLE = ["line_normal_0.500-0.500", "line_zigzag_0.500-0.833", "line_square_0.500-0.833"]
HOOK = ["line_triangle_0.400-0.500", "arc_circle_0.300_0.250-0.500"]


def write_programs(root, *names):
    programs = {name: [[[TRIANGLE]] * 7, [[HOOK]] * 7] for name in names}
    return write(Path(root, names[0][:2], f"{names[0][:2]}_action_programs.json"), programs)


def write_bongard(root, splits):
    for names in splits.values():
        for name in names:
            write_images(root, name)
    write(Path(root, "ShapeBongard_V2_split.json"), splits)
    return Path(root)
