"""Bad input gets one line and exit 2, and leaves the folder as it was."""

from pathlib import Path

import pytest

GENERATE = "generate -n 2 -o out.jsonl"
KEYLESS = '{"train": [{"input": [[1]], "output": [[1]]}]}'
FILES = {"old.png": "old", "broken.json": '{"train": [', "keyless.json": KEYLESS, "empty.py": ""}


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("genrate", "did you mean 'generate'"),
        (f"{GENERATE} --world color-histgram", "did you mean 'color-histogram'"),
        (f"{GENERATE} --suite standrd", "did you mean 'standard'"),
        (f"{GENERATE} --suite standard --world dky5", "either a suite"),
        (GENERATE, "either a suite"),
        (f"{GENERATE} --world dky5 --sed 1", "--seed"),
        (f"{GENERATE} --world dky5 --seed -1", "the seed must be"),
        (f"{GENERATE} --world dky5 --set sise=4", "did you mean 'size'"),
        (f"{GENERATE} --world dky5 --set size", "KEY=VALUE"),
        (f"{GENERATE} --world dky5 --set size=16", "from 3 to 15"),
        (f"{GENERATE} --world dky5 --set size=4.5", "whole number"),
        (f"{GENERATE} --suite standard --set size=31", "size=31 is impossible"),
        (f"{GENERATE} --world dky5 --set difficulty=nan", "difficulty"),
        (f"{GENERATE} --world dky5 --set operator=nand", "not one of and, or, xor"),
        (f"{GENERATE} --world dky5 --set demos=0", "demos=0 is impossible"),
        (f"{GENERATE} --world gone.py", "gone.py: no such"),
        (f"{GENERATE} --world empty.py", "defines no subclass"),
        ("generate --world dky5 -n 0 -o out.jsonl", "-n"),
        ("generate --world dky5 -n 1 -o old.png", "already exists"),
        ("generate --world dky5 -n 1 -o . --overwrite", "a folder"),
        ("validate gone.jsonl", "gone.jsonl: no such file"),
        ("validate broken.json", "broken.json, line 1, column 12: the JSON is cut off"),
        ("show keyless.json", "keyless.json: 'test' is a required property"),
        ("show TASKS --id corner-echo-3", "did you mean 'corner-echo-3-"),
        ("show TASKS -o out.gif", ".png, .svg or .html"),
        ("show TASKS -o old.png", "already exists"),
        ("prompts TASKS -o old.png", "already exists"),
        ("prompts TASKS -o TASKS --overwrite", "it is the source"),
        ("prompts TASKS --setting crr -o out.jsonl", "did you mean 'cr'"),
        ("prompts TASKS --demos l1 --pairs 6 -o out.jsonl", "not --pairs 6"),
        ("prompts broken.json -o old.png --overwrite", "cut off"),
    ],
)
def test_bad_input(cli, task_file, command, words):
    for name, text in FILES.items():
        Path(name).write_text(text)
    cli(*(task_file if word == "TASKS" else word for word in command.split())).refused(words)
    assert {path.name: path.read_text() for path in Path().iterdir()} == FILES
