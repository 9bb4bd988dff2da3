import pytest
from hypothesis import given
from hypothesis import strategies as st

from causalarc.problems.forms import LIGHT, SIDE
from causalarc.problems.solving import read_reply

LIGHTS = {
    "on": [
        "on",
        "ON.",
        "**On**",
        "'on'",
        "Answer: on",
        "**Answer:** On",
        "Final answer - on",
        "### Answer\n\non",
        'The answer is "on".',
        '{"reasoning": "trial 2 was off", "answer": "on"}',
        '```json\n{"label": "on"}\n```',
        "$\\boxed{\\text{on}}$",
        "<answer>on</answer>",
        "Answer\uff1a \uff4f\uff4e",
        "Answer: on (trial 2 was off, and trial 3 adds the cube)",
        "Answer: on, because the light is off without the cube",
        "Answer: on\n\nWithout the cube it would be off.",
        "Answer: off\nNo, the cube lit trial 1 alone.\nAnswer: on",
        "Answer: off. Wait, the cube is special, so it is on.",
        "In trial 2 the light is off.\nAnswer: on",
        "Trial 1: on\nTrial 2: off\nAnswer: on",
        "Answer: on, not off",
        "Answer: not off but on",
        "Answer: The machine will be on.",
        "The machine will light up.",
        "It turns on.",
        "The cube will turn on the machine.",
        "On. The sphere alone leaves it off.",
        "It is neither off nor undetermined: it is on.",
        "<think>Answer: off</think>on",
        "The light is on rather than off.",
        "Answer: on\r\n",
        "Answer: on\n\nReasoning: the answer is not off, since the cube is special.",
        "Answer: on\n\nWait, let me double-check. With the sphere alone the light is off. The cube lights it. Yes.",
        "Answer: off\n\nWait, let me check. The cube lit trial 1 alone. So it is on.",
        "The answer would be on, since both were in trial 1.",
        "Answer: on\n\nActually, this is trial 3 without the sphere, which stays off.",
    ],
    "off": [
        "off",
        "Answer: OFF!",
        "Based on trial 2, with these objects on the machine the light stays off.",
        "Answer: based on the trials, off",
        "The machine will not light up.",
        "Answer: it won't turn on",
        "It is not on; it is off.",
        "Trial 1 was on. These were all cleared, so the light is off. I hope this helps!",
        "Answer: off\n\nNote that the answer depends on trial 2.",
        "Answer: off - none of the objects on it is special",
        "On the evidence of trial 2, off.",
        "There is no cause so it stays off.",
        "Answer: off\nThe answer would be on if the cube were there.",
        "Answer: off\nIf the cube were added, the answer would be on.",
    ],
    "undetermined": [
        "Undetermined",
        "Answer: undetermined (it could be on or off)",
        "Answer: undetermined. It could be on or off.",
        "Answer: undetermined - on or off are both possible",
        "It could be on or off, so it is undetermined.",
        "It could be on or off.\nAnswer: undetermined",
        "It cannot be determined whether the light is on or off.",
        "We can't tell if it will light up.",
        "The answer cannot be determined.",
        "Answer: unknown",
        "Answer: undetermined (it may be on)",
        "Answer: undetermined\n\nIt might light up, but we do not know.",
        "Undetermined. It could be on or it could be off.",
        "I don't see any images with the cube alone, so it cannot be determined.",
        "I can't see the images. Answer: undetermined",
    ],
    None: [
        "",
        "Answer:",
        "2",
        "I am sorry, I cannot help with that.",
        "I'm unable to view images, so I can't determine what the light does.",
        "Sorry, I can't tell what is in the images.",
        "The answer cannot be determined without the images.",
        "Answer: on. It may be off.",
        "Answer: undetermined, or it could be on",
        "Put the cube on the machine.",
        "Based on the trials, the cube is special.",
        "on off undetermined",
        "on, off, undetermined",
        "on/off",
        "On\nOff\nUndetermined",
        "1. on\n2. off",
        "Answer: on or off",
        "Answer: on, off, or undetermined",
        "Answer: undetermined or off",
        "Answer: either on or undetermined",
        "Answer: on (or maybe off)",
        "Answer: on. Or perhaps off.",
        "Answer: on, but it could be undetermined",
        "Answer: on (60%), off (40%)",
        "Answer: on\nAnswer: off\nAnswer: undetermined",
        "Answer 1: on\nAnswer 2: off",
        "\\boxed{on} \\boxed{off}",
        "\\boxed{on} or \\boxed{off}",
        '{"answer": ["on", "off"]}',
        "Answer: on\nOn reflection I am torn.\nAnswer: on or off",
        "Answer: on\nOn reflection I take that back.\nAnswer: no idea",
        "Answer: not on",
        "Answer: on\nNo, the answer is not on.",
        "On. No, the answer is not on. The sphere is off.",
        "Nothing lights up.",
        "It is not undetermined.",
        "It is not necessarily on.",
        "It might light up.",
        "Is it on?",
        "It lights up if the cube is special.",
        "In trial 3 the light was on.",
        "Trial 3: on\nTrial 4: off",
        'There are three answers: on, off and undetermined. End your reply with "Answer:" and one of those words.',
    ],
}
SIDES = {
    "positive": [
        "positive",
        "Answer: **Positive**",
        "Positive. The negative drawings have no curve.",
        "The negative drawings are all open. This one is closed, so it belongs to the positive set.",
        "Unlike the negative examples, it is positive.",
        "It is a positive example.",
        "Answer: positive, since no negative drawing has a triangle",
        "Answer: the positive set",
        "Answer: not negative",
        "It fits the positive examples.",
        "It shares nothing with the negative set.",
        "Classification: positive",
    ],
    "negative": [
        "NEGATIVE",
        "All positive drawings have a curve. The new one has none.\n\nAnswer: negative",
        "It is not positive.",
        "It differs from the positive set.",
        "Answer: negative\n\nThe answer would be positive if it had a curve.",
        "It does not belong to the positive set.",
        "The drawing isn't positive; it is negative.",
        "It looks like the positive set at first, but it is negative.",
    ],
    None: [
        "positive or negative",
        "Answer: positive/negative",
        "positive\nnegative",
        "Answer: positive and negative",
        "It is neither positive nor negative.",
        "I cannot say that it is positive.",
        "I am not sure it is negative.",
        "I cannot tell whether it is positive or negative.",
        "All positive drawings have a curve.",
        "The drawing lacks the curve seen in the positive set.",
        "Drawing 1 (positive): a triangle.\nDrawing 7 (negative): a square.",
        "The positive set: closed. The negative set: open.",
        "The positive set has curves, and the negative set has none.",
        "It is positive if it follows the rule, and negative if it does not.",
        "Answer: on",
    ],
}


@pytest.mark.parametrize(("form", "table"), [(LIGHT, LIGHTS), (SIDE, SIDES)], ids=["light", "side"])
def test_replies(form, table):
    wanted = {reply: label for label, replies in table.items() for reply in replies}
    read = {reply: read_reply(form, reply).value for reply in wanted}
    assert not [(reply, label) for reply, label in read.items() if label != wanted[reply]]


WORDS = st.lists(
    st.sampled_from([*LIGHT.labels, *SIDE.labels, *",.:\n", "or", "not", "the", "answer", "is", "so", "if"])
)


@given(st.sampled_from([LIGHT, SIDE]), WORDS, st.data())
def test_a_marked_answer_at_the_end_outweighs_any_reasoning(form, words, data):
    label = data.draw(st.sampled_from(form.labels))
    assert form.read(f"{' '.join(words)}\nThat settles it.\n{form.write(label)}") == label


@given(st.sampled_from([LIGHT, SIDE]), st.sampled_from([" or ", ", ", "/", "\n", " and ", " | "]), st.data())
def test_a_list_of_guesses_earns_nothing(form, joint, data):
    guesses = joint.join(data.draw(st.permutations(form.labels)))
    assert form.read(data.draw(st.sampled_from(["", "Answer: ", "It is "])) + guesses) is None


def test_a_solver_s_own_value_must_be_a_label():
    assert [LIGHT.accept(value) for value in (" On", "positive", 2, True, ["on"])] == ["on", None, None, None, None]
