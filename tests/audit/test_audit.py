from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"
STONES, LAMPS = (EXAMPLES / "falling_stones.py").read_text(), (EXAMPLES / "three_lamps.py").read_text()


def audit_edited(cli, source, old, new, *options):
    assert old in source
    Path("broken.py").write_text(source.replace(old, new))
    return cli("audit", "--world", "broken.py", "--json", *options)


@pytest.mark.slow
@pytest.mark.parametrize("suite", ["standard", "paper"])
def test_the_built_in_worlds_pass(cli, suite):
    done = cli("audit", "--suite", suite, "-n", 6, "--json")
    assert (done.status, done.json["violations"]) == (0, [])
    worlds = done.json["worlds"]
    assert len(worlds) == 20
    assert all(all(world["laws"].values()) and world["legal_grids"] and world["duplicates"] == 0 for world in worlds)
    carried = sum(world["shortcuts"]["carry-over"]["L3"] for world in worlds) / 20
    assert carried > 0.5 if suite == "paper" else carried == 0


@pytest.mark.slow
def test_it_measures_counterfactuals_without_effect(cli):
    # Of the paper's mix for count-corners, the flips keep the output, and so do two of the three recolourings.
    [world] = cli(
        "audit", "--world", "hlh2", "--set", "interventions=paper", "--set", "shortcuts=allow", "--json"
    ).json["worlds"]
    assert world["no_effect"] == pytest.approx(5 / 6, abs=0.06)


@pytest.mark.slow
def test_sound_worlds_of_ones_own_pass(cli):
    done = cli("audit", "--world", EXAMPLES / "falling_stones.py", "--world", EXAMPLES / "three_lamps.py", "-n", 20)
    assert done.status == 0
    assert "falling-stones" in done.out
    assert "No violations" in done.out


FALL = "fallen = np.sort(input, axis=1)"


@pytest.mark.parametrize(
    ("old", "new", "violation"),
    [
        (FALL, f"{FALL} * (np.random.default_rng().random(input.shape) < 0.9)", "a counterfactual draws no noise"),
        (FALL, f"{FALL} * (input.sum(0) > 3)", "depends on the other units in its batch"),
        (FALL, f"{FALL} + 5", "not a colour 0-9"),
        ("stones * color[:, None, None]", "(stones * color[:, None, None]).repeat(4, axis=2)", "a side over 30"),
        (FALL, "input.sort(axis=1); fallen = input", "read-only"),
        (
            "rng.chance(self.dial(0.1, 0.2, 0.4), (self.size, self.size))",
            "rng.chance(2, (3, 1)) & np.array([[False], [True], [False]])",
            "too few different",
        ),
        ('rule(Choice(["down", "up"])', 'exogenous(Choice(["down", "up"])', "gravity changes the output and not the"),
    ],
)
def test_a_broken_world_is_caught(cli, old, new, violation):
    done = audit_edited(cli, STONES, old, new, "-n", 5, "--set", "demos=12")
    assert done.status == 1
    assert violation in " ".join(done.json["violations"])


def test_a_cause_that_is_missing_from_the_graph_is_caught(cli):
    smuggled = STONES.replace("return stones * color", "self.kept = color\n        return stones * color")
    smuggled = smuggled.replace("def output(self, input, gravity)", "def output(self, stones, gravity)")
    done = audit_edited(cli, smuggled, FALL, "fallen = np.sort(stones * self.kept[:, None, None], axis=1)", "-n", 5)
    assert "output changed with color, which is not among its causes" in " ".join(done.json["violations"])


@pytest.mark.slow
def test_a_filter_that_gives_the_answer_away_is_caught(cli):
    # Covered cases are kept only if they are long, so the stated ceiling of 1/4 is really 1/2.
    leak = "@requirement\n    def long(self, covered, length):\n        return ~covered | (length > 2)\n\n    def read("
    done = audit_edited(cli, LAMPS.replace("offer, rule", "offer, requirement, rule"), "def read(", leak, "-n", 5)
    assert done.status == 1
    [violation] = done.json["violations"]
    assert "on L3, above the ceiling of 25%" in violation
    assert done.json["worlds"][0]["guesser"]["L3"]["accuracy"] == pytest.approx(0.5, abs=0.1)


@pytest.mark.slow
def test_a_bias_towards_one_rule_is_caught(cli):
    bias = 'def draw_rules(self, keys):\n        return {"lever": np.zeros(len(keys), int)}\n\n    def read('
    [violation] = audit_edited(cli, LAMPS, "def read(", bias, "-n", 5).json["violations"]
    assert "on L2, above the ceiling of 33%" in violation


@pytest.mark.parametrize(
    ("source", "old", "new", "legal"),
    [(LAMPS, "Switch(0.4)", "Switch(0)", True), (STONES, FALL, f"{FALL} + 9", False), (STONES, FALL, "1 / 0", None)],
    ids=["no question", "no colour", "no grid"],
)
def test_grids_are_called_illegal_only_if_they_are(cli, source, old, new, legal):
    done = audit_edited(cli, source, old, new, "-n", 2)
    [world] = done.json["worlds"]
    assert (done.status, world["tasks"], world["legal_grids"]) == (1, 0, legal)
