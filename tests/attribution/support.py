"""Scripted models that fail where they are told to, and runs whose labels are known."""

import json
import re
from base64 import b64decode
from io import BytesIO

from PIL import Image, ImageColor

from causalarc import Model, Reply
from causalarc.grids.colors import HEX
from causalarc.grids.render import CELL
from causalarc.methods.attribution.steps import STEPS
from tests.evaluators.support import problem, write_run

MIRROR = {
    "id": "mirror",
    "train": [
        {"input": [[1, 2, 0], [0, 3, 0]], "output": [[0, 2, 1], [0, 3, 0]]},
        {"input": [[4, 0, 0], [5, 5, 0]], "output": [[0, 0, 4], [0, 5, 5]]},
    ],
    "test": [{"input": [[6, 7, 0], [8, 0, 0]], "output": [[0, 7, 6], [0, 0, 8]]}],
}
RIGHT_RULE = "def transform(grid):\n    return [row[::-1] for row in grid]"
WRONG_RULE = "def transform(grid):\n    return grid[::-1]"


class Scripted(Model):
    def __init__(self, script, name="scripted"):
        self.script, self.name, self.asked = script, name, []

    def chat(self, messages, attempt=0):
        self.asked.append(messages)
        said = self.script(messages)
        return said if isinstance(said, Reply) else Reply(said, usage={"input_tokens": 100, "output_tokens": 10})


def text_of(messages):
    content = messages[-1]["content"]
    return content if isinstance(content, str) else "".join(part.get("text", "") for part in content)


def grids_in(messages):
    """From the prompt alone: its images if it has any, and else its text."""
    content = messages[-1]["content"]
    urls = [] if isinstance(content, str) else [part["image_url"]["url"] for part in content if "image_url" in part]
    return [_decoded(url) for url in urls] or [
        json.loads(it) for it in re.findall(r"\[\[[\d,\s\[\]]*\]\]", text_of(messages))
    ]


def _decoded(url):
    image = Image.open(BytesIO(b64decode(url.partition(",")[2]))).convert("RGB")
    colors = [ImageColor.getrgb(color) for color in HEX]
    xs, ys = (range(CELL // 2, side, CELL) for side in image.size)
    return [[colors.index(image.getpixel((x, y))) for x in xs] for y in ys]


def names_in(messages, section):
    return re.findall(r"^(.+): \.\.\.$", text_of(messages).split(f"<{section}>")[1].split("</")[0], re.MULTILINE)


def spoilt(grid):
    return [[(grid[0][0] + 1) % 10, *grid[0][1:]], *grid[1:]]


def sections(**parts):
    return "\n".join(f"<{name}>\n{text}\n</{name}>" for name, text in parts.items() if text is not None)


def working(messages, program, reply, faults=(), **replaced):
    """A reply that copies the prompt's grids, but for one cell in each section that `faults` names."""
    grids, demos, test = grids_in(messages), names_in(messages, "demos"), names_in(messages, "test")
    for fault, place in {"demo": len(demos) - 1, "test": -1}.items():
        if fault in faults:
            grids[place] = spoilt(grids[place])
    lines = [f"{name}: {grid}" for name, grid in zip([*demos, *test], grids, strict=True)]
    parts = {"demos": "\n".join(lines[: len(demos)]), "rule": f"```python\n{program}\n```"}
    parts |= {"test": "\n".join(lines[len(demos) :]), "answer": spoilt(reply) if faults else reply}
    return sections(**parts | replaced)


def mirroring(*faults, **replaced):
    def script(messages):
        answer = [row[::-1] for row in grids_in(messages)[-1]]
        return working(messages, WRONG_RULE if "inductive" in faults else RIGHT_RULE, answer, faults, **replaced)

    return Scripted(script)


def labelled_run(folder, labels, name="model", checked=True, **manifest):
    """A run whose problem K has label K: `correct`, a step, or a verdict. Its reply says which."""

    def one(number, label):
        asked, result = problem(number, "L1", label == "correct")
        if label in STEPS:
            steps = {step: {"right": step != label, "note": ""} for step in STEPS[:-1]}
            result["attempts"][0] |= {"reply": f"My fault is {label}.\n[[0]]", "findings": {"steps": steps}}
        elif label != "correct":
            result |= {"verdict": label, "attempts": [], "error": "it failed" if label == "error" else None}
        return asked, result

    problems = [one(number, label) for number, label in enumerate(labels)]
    return write_run(folder, problems, name, prompts={"checked": True} if checked else {}, **manifest)


def labels_in(found, method, run=0):
    return [entry["label"] for entry in found["runs"][run]["methods"][method]["labels"].values()]
