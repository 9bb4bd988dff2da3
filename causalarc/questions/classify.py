"""The setting `classify`: give a label. Each question is asked alone, since Bongard-LOGO's two always differ."""

from collections import Counter
from collections.abc import Mapping
from typing import Any, cast

from causalarc.errors import InputError
from causalarc.problems.forms import LIGHT, SIDE, Form, LabelForm
from causalarc.problems.problem import Problem
from causalarc.problems.reasoning import Reasoner
from causalarc.problems.subjects import Labelled, Scene, light_for
from causalarc.questions.demos import DEMOS
from causalarc.questions.interface import ALWAYS, Context, Question, QuestionType
from causalarc.questions.registry import register
from causalarc.scms.keyed import Pick, key_of
from causalarc.tasks.labelled import LabelTask
from causalarc.tasks.pictures import pictures_of

_DRAWN = {
    "acre": "ACRE's scenes were drawn from its config, so scores are not comparable with those on its 3-D renders.",
    "logo": "Bongard-LOGO was drawn from its action programs, so scores are not comparable with those on its images.",
}


@register
class Classification(QuestionType):
    name, form, task_class = "classify", LIGHT, LabelTask
    needs = "it needs ACRE or Bongard-LOGO"
    by_default = few_answers = True

    def applies(self, task: object) -> bool:
        return True

    def draw(self, context: Context) -> list[Question]:
        task = cast(LabelTask, context.task)
        images = context.images or task.kind == "logo"
        shown = _shown(task, context.demos, context.pairs, context.replicate)
        labelled = tuple(Labelled(task.train[index].subject(shown=True), task.train[index].label) for index in shown)
        questions = []
        for index, item in enumerate(task.test, len(task.train)):
            given: dict[str, Any] = {"kind": task.kind}
            tags: dict[str, Any] = {}
            if images:
                pictures = context.once(pictures_of)
                given |= {"shown": [pictures[place] for place in shown], "asked": pictures[index]}
                tags = {"images": "real"} if task.has_images else {"images": "drawn", "note": _DRAWN[task.kind]}
            questions.append(
                Question(
                    given=given,
                    examples=(),
                    labelled=labelled,
                    subject=item.subject(),
                    form=task.form,
                    rung=item.rung,
                    images=images,
                    expected=item.label,
                    tags=tags | ({"query_type": item.type} if item.type else {}),
                )
            )
        return questions

    def form_of(self, name: str, expected: Any) -> Form:
        return SIDE if name == SIDE.name else LIGHT

    def baselines(self, problem: Problem) -> Mapping[str, Any]:
        """The majority is that of the problem's own demonstrations, since no solver can see the dataset's."""
        assert isinstance(problem.form, LabelForm)
        [(commonest, _)] = Counter(demo.label for demo in problem.labelled).most_common(1)
        return {ALWAYS + label: label for label in problem.form.labels} | {"majority": commonest}

    def ideal(self, problem: Problem, reasoner: Reasoner, attempts: int) -> str:
        """ACRE's rule, applied to the trials that the problem shows."""
        if not isinstance(problem.subject, Scene):
            raise InputError(f"{reasoner.name} knows no rule for Bongard-LOGO; try the solver majority")
        if reasoner.lacks:
            raise InputError(f"{reasoner.name} needs certified worlds; for ACRE, use the solver ideal")
        trials = [(demo.subject.things, demo.label) for demo in problem.labelled if isinstance(demo.subject, Scene)]
        return light_for(trials, problem.subject.things)


def _shown(task: LabelTask, demos: str, pairs: int | None, replicate: int) -> list[int]:
    """Which demonstrations, in which order. A replicate after the first makes its own seeded choice."""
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
