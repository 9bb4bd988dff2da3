"""The setting `classify`: give a label. Each question is asked alone, since Bongard-LOGO's two always differ."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

from causalarc.errors import InputError
from causalarc.problems.pictures import PromptImage
from causalarc.problems.problem import Problem
from causalarc.problems.subjects import Labelled
from causalarc.prompts.demos import DEMOS
from causalarc.prompts.setting import Question
from causalarc.scms.keyed import Pick, key_of
from causalarc.tasks.labelled import LabelTask
from causalarc.tasks.pictures import pictures_of

NAME = "classify"
NEEDS = "it needs ACRE or Bongard-LOGO"
_DRAWN = {
    "acre": "ACRE's scenes were drawn from its config, so scores are not comparable with those on its 3-D renders.",
    "logo": "Bongard-LOGO was drawn from its action programs, so scores are not comparable with those on its images.",
}


class Classification:
    """One task's questions. Its pictures are made once, however often they are shown."""

    def __init__(self, task: LabelTask, images: bool) -> None:
        self.task, self.images = task, images or task.kind == "logo"

    @cached_property
    def _pictures(self) -> list[PromptImage]:
        return pictures_of(self.task)

    def posed(self, demos: str, pairs: int | None, replicate: int) -> Iterator[tuple[Question, Problem]]:
        """Each question with its problem, which is not worded yet."""
        task, form = self.task, self.task.form
        shown = self._shown(demos, pairs, replicate)
        labelled = tuple(Labelled(task.train[index].subject(shown=True), task.train[index].label) for index in shown)
        for index, item in enumerate(task.test, len(task.train)):
            wording: dict[str, Any] = {"kind": task.kind}
            if self.images:
                wording |= {"shown": [self._pictures[place] for place in shown], "asked": self._pictures[index]}
            tags = self._tags() | ({"query_type": item.type} if item.type else {})
            question = Question(None, form.write(item.label), item.label, form, tags=tags, wording=wording)
            yield question, Problem(NAME, item.rung, (), None, (), form, labelled=labelled, subject=item.subject())

    def _tags(self) -> dict[str, Any]:
        if not self.images:
            return {}
        return {"images": "real"} if self.task.has_images else {"images": "drawn", "note": _DRAWN[self.task.kind]}

    def _shown(self, demos: str, pairs: int | None, replicate: int) -> list[int]:
        """Which demonstrations, in which order. A replicate after the first makes its own seeded choice."""
        task = self.task
        if demos != "all" and len(DEMOS[demos]) > 1:
            raise InputError(f"it has no {DEMOS[demos][1]} demonstrations, which --demos {demos} needs")
        order = list(range(len(task.train)))
        if replicate:
            order = Pick(key_of(task.id, replicate)).several(order, len(order))
        if task.kind == "acre":
            if pairs not in (None, len(order)):
                raise InputError(f"its labels follow from all {len(order)} trials, so --pairs {pairs} cannot be shown")
            return order
        sides = [[index for index in order if task.train[index].label == label] for label in task.form.labels]
        most = 2 * min(map(len, sides))
        if pairs is not None and (pairs % 2 or pairs > most):
            raise InputError(f"its sides are shown equally, so --pairs must be even and at most {most}, not {pairs}")
        return [index for side in sides for index in side[: pairs and pairs // 2]]
