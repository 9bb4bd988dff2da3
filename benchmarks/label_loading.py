"""Loads a made-up Bongard-LOGO of the full size, 12,000 problems and 168,000 images, beside reading every file.

    python -m benchmarks.label_loading

Each figure comes from a process of its own. Exits with 1 if going through every task takes over 500 MB.
"""

import os
import subprocess
import sys
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory

import orjson

from causalarc.scms.keyed import Pick
from causalarc.tasks.pictures import draw_shapes

FAMILIES = {"ff": 3600, "bd": 4000, "hd": 4400}
MOST_MB = 500
SHAPE = ["line_zigzag_0.500-0.500", "arc_circle_0.300_0.625-0.750", "line_square_0.400-0.833"] * 2
WAYS = {
    "baseline: every file read into memory": "[path.read_bytes() for path in Path(root).rglob('*.*')]",
    "the first task": "next(iter(causalarc.load(root)))",
    "every task": "assert sum(1 for _ in causalarc.load(root)) == 12_000",
    "20 tasks posed and scored": "causalarc.evaluate(root, 'majority', limit=20)",
}
MEASURE = """
import sys, time
from pathlib import Path
import causalarc
root = sys.argv[1]
{}
print(time.process_time(), Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0])
"""


def build(root: Path) -> None:
    """The images are links to 14 files, so that the folder is quick to make."""
    originals = {}
    for side in "01":
        for index in range(7):
            file = BytesIO()
            draw_shapes([SHAPE], Pick(7 * int(side) + index)).convert("RGB").save(file, "PNG")
            originals[side, index] = root / f".{side}{index}"
            originals[side, index].write_bytes(file.getvalue())
    splits = {f"test_{family}": [f"{family}_shape{k}_0000" for k in range(size)] for family, size in FAMILIES.items()}
    (root / "ShapeBongard_V2_split.json").write_bytes(orjson.dumps(splits))
    for family, names in zip(FAMILIES, splits.values(), strict=True):
        for name in names:
            for (side, index), original in originals.items():
                folder = f"{root}/{family}/images/{name}/{side}"
                if not index:
                    Path(folder).mkdir(parents=True)
                os.link(original, f"{folder}/{index}.png")
        programs = dict.fromkeys(names, [[[SHAPE, SHAPE]] * 7] * 2)
        (root / family / f"{family}_action_programs.json").write_bytes(orjson.dumps(programs))


def main() -> int:
    peaks = {}
    with TemporaryDirectory() as folder:
        build(Path(folder))
        for name, code in WAYS.items():
            seconds, kilobytes = subprocess.check_output([sys.executable, "-c", MEASURE.format(code), folder]).split()
            peaks[name] = int(kilobytes) / 1024
            print(f"{name}: {float(seconds):.1f} CPU s, {peaks[name]:.0f} MB at most", flush=True)
    return int(peaks["every task"] > MOST_MB)


if __name__ == "__main__":
    sys.exit(main())
