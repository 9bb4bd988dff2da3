"""Small files in each dataset's layout. All of it is made up."""

import json
import zipfile
from pathlib import Path


def pair(given, output):
    return {"input": given, "output": output}


def arc(color):
    return {"train": [pair([[color, 0]], [[0]])], "test": [pair([[1]], [[color]])]}


def write(folder, files):
    for name, content in files.items():
        path = Path(folder, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(as_bytes(content))
    return Path(folder)


def zipped(path, files):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, as_bytes(content))
    return Path(path)


def as_bytes(content):
    return content if isinstance(content, bytes) else json.dumps(content).encode()


def challenges(*colors):
    return {f"t{color}": arc(color) | {"test": [{"input": [[1]]}]} for color in colors}


def solutions(*colors):
    return {f"t{color}": [[[color]]] for color in colors}


def static(answer):
    demo = pair([[1.0, 12]], [[12]]) | {
        "cf_types": ["do_hard (secret = 0)", "do_soft (<function fliplr at 0x1>)"],
        "cf_inputs": [[[0, 12]], [[12, 1]]],
        "cf_outputs": [[[12]], [[1]]],
    }
    return {"SCMesea!1x2": {"scm": "raise SystemExit", "train": [demo], "test": [pair([[3, 4]], answer)]}}


def cr_prompts():
    text = "Guess.\nA pair:\n[[1, 2]] -> [[3, 4]]\nCounterfactual: a flip.\n[[2, 1]] -> "
    return {"SCMz750": {"L1": {"Replicate 0": {"prompt": text, "test": pair([[2, 1]], [[4, 3]])}}}}


def ps_prompts():
    texts = {f"Replicate {k}": f"Give a program.\nA pair:\n[[{k}, 9]] -> [[9, {k}]]\n" for k in range(2)}
    return {"SCMz750": {"L1": texts}}


def shards(*counts):
    listed = [{"name": f"part-0000{k}.jsonl", "start": 0, "n": n} for k, n in enumerate(counts)]
    lines = {
        shard["name"]: b"".join(as_bytes(arc(1) | {"id": f"{k}-{i}"}) + b"\n" for i in range(shard["n"]))
        for k, shard in enumerate(listed)
    }
    return lines | {"manifest.json": {"format": "causalarc-shards/1", "shards": listed}}


LAYOUTS = {
    "arc": {"training/a.json": arc(2), "training/b.json": arc(3)},
    "kaggle": {"x_challenges.json": challenges(2, 3), "x_solutions.json": solutions(2, 3)},
    "re-arc": {"tasks/a.json": [pair([[k]], [[k, k]]) for k in range(6)]},
    "causalarc-published": {"static.json": static([[11]])},
    "causalarc-prompts": {"cr.json": cr_prompts(), "ps.json": ps_prompts()},
    "shards": shards(2, 1),
}
