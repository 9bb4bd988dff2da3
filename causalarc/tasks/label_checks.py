"""The faults of a label task that reading it does not find."""

from collections.abc import Iterator

from causalarc.errors import InputError
from causalarc.problems.blickets import light_for
from causalarc.tasks.labelled import LabelTask


def label_faults(task: LabelTask) -> list[str]:
    return [*_image_faults(task), *(_rule_faults(task) if task.kind == "acre" else _repeats(task))]


def _image_faults(task: LabelTask) -> Iterator[str]:
    for _, item in task.items():
        try:
            if item.image:
                item.image.png()
        except InputError as error:
            yield str(error)


def _rule_faults(task: LabelTask) -> Iterator[str]:
    trials = [(item.things or (), item.label) for item in task.train]
    for index, (things, light) in enumerate(trials):
        if light == "on" and light_for(trials, things) == "off":
            yield f"train[{index}]: its light is on, but each of its objects is in a trial whose light is off"
    for index, question in enumerate(task.test):
        if (light := light_for(trials, question.things or ())) != question.label:
            yield f"test[{index}]: its label is {question.label}, but the trials give {light}"


def _repeats(task: LabelTask) -> Iterator[str]:
    """A question's image that is also a demonstration's has its answer shown."""
    try:
        shown = {item.image for item in task.train if item.image}
        yield from (
            f"test[{k}]: its image is also a demonstration" for k, q in enumerate(task.test) if q.image in shown
        )
    except InputError:  # a file that cannot be read is among the image faults
        return
