from itertools import combinations

import pytest

import causalarc
from causalarc import InputError, attribute
from causalarc.methods.attribution.scenes import check_causes, check_scenes
from causalarc.methods.attribution.steps import STEPS
from causalarc.problems.reading.sections import sections_in
from causalarc.prompts.cases import Composer
from causalarc.tasks.labelled import parse_label_task
from tests.attribution.support import Scripted, labels_in, sections

A, B, C, D = "red metal cube", "gray rubber sphere", "blue metal cylinder", "blue rubber cylinder"
TRIALS = [([A], "on"), ([B], "off"), ([B, C, D], "on")]


def task(things, label):
    train = [{"things": on_it, "label": light} for on_it, light in TRIALS]
    test = [{"things": things, "label": label, "rung": "L1"}]
    return parse_label_task({"id": "t", "kind": "acre", "train": train, "test": test})


def truth(things=(A,), label="on"):
    [case] = Composer(checked=True).cases([task(list(things), label)])
    return case.question.truth


@pytest.mark.parametrize("images", [False, True])
@pytest.mark.parametrize("faults", [(), *((step,) for step in STEPS), *combinations(STEPS, 2)])
def test_a_model_that_fails_at_one_step_or_two_gets_the_earliest(faults, images):
    reply = sections(
        demos=f"Trial 1: {A}; on\nTrial 2: {B}; off\nTrial 3: {B}, {C}, {B if 'demo' in faults else D}; on",
        rule=f"Causes: {B if 'inductive' in faults else A}\nUndecided: {C}, {D}",
        test=f"Question: {B}, {C if 'test' in faults else A}",
        answer="undetermined" if faults else "on",
    )
    run = causalarc.evaluate([task([A, B], "on")], Scripted(lambda _: reply), checked=True, images=images)
    assert labels_in(attribute(run), "checked") == [(*faults, "correct")[0]]
    assert run.manifest.sandbox is None


@pytest.mark.parametrize(
    ("causes", "undecided", "asked", "label", "right"),
    [
        (A, f"{C}, {D}", [C], "undetermined", True),
        (A, f"{C} and {D}", [C, D], "on", True),  # one of them must be a cause
        (f"{A}, {C}", "none", [A], "on", True),  # a guess that the evidence allows, and the question does not turn on
        (f"{A}, {C}", "none", [C], "undetermined", False),
        (f"{A}, {C}", "None.", [D], "undetermined", False),
        (A, "none", [A], "on", False),  # nothing lights the third trial
        (f"{A}, {B}", f"{C}, {D}", [A], "on", False),
        (A, f"{B}, {C}, {D}", [B], "off", False),
        ("the red cube", f"\n- {C}\n- {D}\nNot causes: {B}", [B], "off", True),
        (A, "blue cylinder", [A], "on", None),
        (f"{A}, but not the {B}", f"{C}, {D}", [A], "on", None),
        ("...", "...", [A], "on", None),
        (A, f"\n1. {C}\n\n2. {D}\n\nSo the {B} is not special.", [D], "undetermined", True),
        (A, f"{C}, \u2026", [D], "undetermined", None),
    ],
)
def test_a_set_of_causes_is_right_if_it_fits_and_gives_the_true_label(causes, undecided, asked, label, right):
    assert check_causes(f"**Causes:** {causes}\nUndecided: {undecided}", truth(asked, label), label).right is right


@pytest.mark.parametrize(
    ("line", "right"),
    [
        ("a shiny Blue cylinder, a matte grey ball and a blue rubber cylinder; light on.", True),
        (f"{B}, {C},\n{D}", True),
        (f"{B}, {C}, {D}; off", False),
        (f"{B}, {C}; on", False),
        (f"{B}, {C}, {D}, {D}; on", False),
        (f"{B}, {C}, orange rubber cylinder; on", False),
        ("gray sphere, blue cylinder, red cylinder; on", False),
        ("gray sphere, blue cylinder, blue cylinder; on", None),
        (f"as in trial 2, with {C}, {D}; on", None),
        (f"{B}, two blue cylinders; on", None),
        ("on", None),
        (f"\n* {B}\n\n* {C}\n\n* {D}\n\n**Light:** on", True),
        (f"\n- {B}\n- {C}\n- {D}\n\nLight: off", False),
        (f"{B}, {C}, {D}; lit\n\nThe {C} is on the machine.", True),
        (f"{B}, {C}, {D}; unlit", False),
        (f"light off; {B}, {C}, {D}", False),
        (f"{B}, ...; on", None),
    ],
)
def test_a_scene_is_read_in_other_words_and_never_guessed(line, right):
    assert check_scenes(f"Trial 1: {A}; on\nTrial 2: {B}; off\nTrial 3: {line}", truth()["demos"]).right is right


@pytest.mark.slow
def test_what_the_evidence_shows_is_a_right_rule_for_every_published_question(data):
    """Causes and undecided objects by brute force, over every set of objects that fits the trials."""
    cases = list(Composer(checked=True, limit=40).cases(causalarc.load(data / "acre/ACRE_IID/config/test.json")))
    assert len(cases) == 160
    for case in cases:
        trials = [({*map(str, demo.subject.things)}, demo.label == "on") for demo in case.problem.labelled]
        things = set().union(*(on_it for on_it, _ in trials))
        sets = [set(some) for size in range(len(things) + 1) for some in combinations(things, size)]
        fitting = [some for some in sets if all(bool(some & on_it) == lit for on_it, lit in trials)]
        causes, possible = set.intersection(*fitting), set.union(*fitting)
        rule = f"Causes: {', '.join(causes) or 'none'}\nUndecided: {', '.join(possible - causes) or 'none'}"
        assert check_causes(rule, case.question.truth, case.question.expected).right is True
        taught = sections_in(case.question.answer)["rule"]
        assert taught.split("\n")[1] == f"Causes: {', '.join(sorted(causes)) or 'none'}"
        assert check_causes(taught, case.question.truth, case.question.expected).right is True


def test_bongard_cannot_be_checked():
    sides = [{"label": side, "shapes": [["line_zigzag_0.200-0.667"]]} for side in ("positive", "negative")]
    drawn = parse_label_task({"id": "bd_x_0001", "kind": "logo", "train": sides, "test": sides[:1]})
    with pytest.raises(InputError, match=r"cannot check a rule about drawings.*with a judge"):
        causalarc.evaluate([drawn], Scripted(str), checked=True)
