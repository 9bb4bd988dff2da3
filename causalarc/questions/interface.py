"""What a kind of question provides. It needs a `name`, a `form`, a `template` and `draw`; the rest has defaults."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field
from functools import cached_property
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, Self, TypeAlias, TypeVar

from causalarc.errors import InputError, brief
from causalarc.grids.views import UPRIGHT, View
from causalarc.problems.forms import Form
from causalarc.problems.problem import Example, Problem, Query, Rerun, Rung
from causalarc.problems.reasoning import Answering, demos_of
from causalarc.problems.solving import Solution
from causalarc.problems.subjects import Labelled, Subject
from causalarc.questions.demos import choose_examples
from causalarc.sandbox.runner import Runner
from causalarc.scms.certified import CertifiedSCM
from causalarc.scms.glossary import Glossary
from causalarc.scms.inference.interface import Belief, Evidence, Inference
from causalarc.scms.inference.mistakes import Diagnosis
from causalarc.scms.keyed import Pick, key_of
from causalarc.scms.model import SCM
from causalarc.tasks.record import Certificate, Task
from causalarc.tasks.rerun import world_of
from causalarc.tasks.viewing import view_of

if TYPE_CHECKING:
    from causalarc.evaluators.answer_keys import AnswerKey
    from causalarc.evaluators.metrics import Metrics
    from causalarc.evaluators.records import Asked, Judged, ProblemResult

T = TypeVar("T")

ALWAYS = "always "  # begins the name of a baseline that gives one answer to every question
UPPER_BOUNDS = "Some ceilings are upper bounds: the best guess may be right less often."
_TYPES: dict[type, str] = {bool: "true or false", int: "a whole number", float: "a number", str: "text"}


@dataclass(frozen=True, kw_only=True)
class Question:
    """One thing to ask of a task."""

    # A solver may see these.
    query: Query | None = None
    given: Mapping[str, Any] = field(default_factory=dict)  # values for the template, and `problem.given`
    examples: tuple[Example, ...] | None = None  # in place of the context's
    checks: tuple[Example, ...] = ()  # the examples that a right program reproduces
    labelled: tuple[Labelled, ...] = ()  # the demonstrations, where they are no grids
    subject: Subject | None = None  # and what a label is wanted for
    form: Form | None = None  # in place of the kind's
    rung: Rung | None = None  # likewise
    images: bool = False  # it can be shown only in pictures

    # Only a solver that declares its `access` is given these.
    queries: tuple[Query, ...] = ()  # what a program will be asked

    # Only the oracle is given these, to run the world again.
    unit: str | None = None
    reruns: tuple[Rerun, ...] = ()
    secret: Any = None

    # No solver sees these.
    expected: Any = None  # what `score` compares an answer with, as JSON data; None where that is not known
    answer: str | None = None  # a reply that scores as correct; by default, `expected` as the form writes it
    unteachable: str = ""  # why that reply is not fit to train on, where others of its kind are
    certificate: Certificate | None = None
    tags: Mapping[str, Any] = field(default_factory=dict)
    parts: Mapping[str, "Question"] = field(default_factory=dict)  # each gets a result, in place of the whole
    truth: Mapping[str, Any] | None = None  # under --checked, what each step of a reply is compared with


# Hands a solver the problem of a question, and returns what it made of it.
Ask: TypeAlias = Callable[[Problem, Question], Solution]


@dataclass(frozen=True)
class Score:
    """From 0 to 1, and only 1 is correct. The run keeps `details`, which are JSON data."""

    value: float
    details: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Detail:
    """A number among a score's details, whose mean is reported. A score that lacks it is left out of that mean."""

    title: str
    unanswered: float | None = None  # what a problem with no readable answer counts as; None leaves it out
    share: bool = True  # it runs from 0 to 1, and is shown as a percentage with an interval


@dataclass(frozen=True)
class Context:
    """A task with one choice of demos: all that questions are drawn from. Each property is worked out on first use."""

    task: Task
    setting: str
    demos: str = "all"
    pairs: int | None = None
    replicate: int = 0
    images: bool = False
    _of_task: dict[Any, Any] = field(default_factory=dict, repr=False)

    def once(self, make: Callable[[Any], T]) -> T:
        """`make(task)`, shared by all of the task's settings, choices of demos and replicates."""
        if make not in self._of_task:
            self._of_task[make] = make(self.task)
        made: T = self._of_task[make]
        return made

    @cached_property
    def examples(self) -> tuple[Example, ...]:
        """The demonstrations that the prompt shows."""
        return choose_examples(self.task, self.demos, self.pairs, self.replicate)

    @cached_property
    def pick(self) -> Pick:
        """Random choices, which depend on the task's id and the setting alone."""
        return Pick(key_of("question", self.setting, self.task.id))

    @property
    def world(self) -> SCM:
        """Under the task's rule."""
        return self.once(world_of)

    @property
    def inference(self) -> Inference:
        return self._certified().inference()

    @cached_property
    def evidence(self) -> Evidence:
        return Evidence(demos_of(self.examples), self._certified().ground_rules())

    @cached_property
    def belief(self) -> Belief:
        """What the prompt's examples and ground rules leave possible."""
        return self.inference.learn(self.evidence)

    def _certified(self) -> CertifiedSCM:
        if not isinstance(self.world, CertifiedSCM) or view_of(self.task) != UPRIGHT:
            raise InputError(f"the setting {self.setting} needs a certified world, and grids as that world drew them")
        return self.world


def is_certified(task: Task) -> bool:
    return any(pair.certificate for pair in task.test)


class QuestionType(Answering, ABC):
    """A kind of question, which `--setting` chooses by its name.

    One object serves every task and thread, and solvers can reach it, so it must keep nothing of any task.
    """

    rung: Rung | None = None
    form: Form  # how an answer is found in a reply, and how one is written
    template: str | None = None  # the prompt, in Jinja; without it, the built-in template of the kind's name
    title = ""  # a few words, for the heading of a chart
    meaning = ""  # reports explain it by its name, its title and this, as in "asks for a program"
    needs = "it needs unturned tasks of a certified world, such as the suite circuit"  # said where it never applies
    details: Mapping[str, Detail] = MappingProxyType({})
    options: Mapping[str, Any] = MappingProxyType({})  # each with its default; `evaluate` takes them by name
    summary_key: str | None = None  # under which the summary has what `summarise` returns

    task_class: type = Task
    by_default = False  # asked when no setting is named, and reported under the bare name of its rung
    arc_test = False  # its problems are ARC's test inputs
    few_answers = False  # several attempts could name them all, so that counts as a shortcut
    names_mistakes = False  # its wrong answers to certified questions are counted by what `diagnose` finds
    runs_programs = False  # scoring needs the sandbox
    follow_ups: tuple[str, ...] = ()  # the settings whose questions it goes on to ask
    unreadable: Mapping[str, Any] = MappingProxyType({})  # the details of a reply that holds no answer
    unteachable = ""  # why its `answer` is not fit to train on
    answer_tokens: int | None = None  # for a dry run, where `answer` is not of the usual length

    def with_options(self, options: Mapping[str, Any]) -> Self:
        """Each must be of its default's type. Override it to check more, and raise InputError."""
        for name, value in options.items():
            wanted = type(self.options[name])
            if wanted in _TYPES and type(value) not in (wanted, *[int] * (wanted is float)):
                raise InputError(f"the setting {self.name}: {name} must be {_TYPES[wanted]}, not {brief(value)}")
        chosen = copy(self)
        chosen.options = {**self.options, **options}
        return chosen

    # Drawing

    def applies(self, task: Task) -> bool:
        """Whether to try `draw`."""
        return task.world is not None and is_certified(task) and view_of(task) == UPRIGHT

    @abstractmethod
    def draw(self, context: Context) -> Sequence[Question]:
        """The task's questions, which may be none. They must be the same every time."""

    def certify(self, context: Context, question: Question) -> Certificate | None:
        """What is proved of a question or a part. Reports show its ceiling, and mark one that is not determined."""
        return question.certificate

    def later_problems(self, task: Task, question: Question, problem: Problem) -> Mapping[str, Problem]:
        """For each part that an episode asks in a prompt of its own, that prompt. It too must hold its evidence."""
        return {}

    def worded(self, given: Mapping[str, Any], view: View, template: str) -> Mapping[str, Any]:
        """The values for the template, where the grids are in this view."""
        return given

    def turned(
        self, form: Form, given: Mapping[str, Any], glossary: Glossary, old: View, new: View
    ) -> tuple[Form, Mapping[str, Any]]:
        """The form and values that are true of the grids in another view."""
        raise InputError(f"the setting {self.name} cannot be worded again for turned grids")

    # Scoring

    def administer(self, task: Task, question: Question, problem: Problem, ask: Ask) -> Solution:
        """Get a solver's answers. An episode may `ask` several times, and give each part a solution of its own."""
        return ask(problem, question)

    def form_of(self, name: str, expected: Any) -> Form:
        """The form of a logged question, from its name and what was expected. Needed where questions have their own."""
        return self.form

    def score(self, expected: Any, answer: Any, runner: Runner) -> Score:
        """`answer` is as the form gives it. Programs are run by `runner`, and nowhere else."""
        return Score(answer == expected)

    def diagnose(self, task: Task, question: Question, answer: Any) -> Diagnosis | None:
        """Which faulty reasoners would give this wrong answer. It is asked once the solver has finished."""
        return None

    def fit(self, details: Mapping[str, Any]) -> float:
        """Attempts are ranked by this, the highest first, so it must rest only on what the prompt shows."""
        return 0

    def shortcuts(self, question: Question, problem: Problem, runner: Runner) -> dict[str, bool]:
        """Whether each baseline is right."""
        guesses = {name: problem.form.accept(guess) for name, guess in self.baselines(problem).items()}
        return {
            name: guess is not None and self.score(question.expected, guess, runner).value == 1
            for name, guess in guesses.items()
        }

    def logged(self, task: Task, question: Question, problem: Problem) -> dict[str, Any]:
        """Further fields of the problem's line in a run. A report's page draws these."""
        query = problem.query
        if query is None:
            return {}
        fields: dict[str, Any] = {"input": query.input}
        if query.do:
            fields["intervention"] = query.do.description
        if query.factual:
            fields |= {"factual_input": query.factual.input, "factual_output": query.factual.output}
        return fields

    # Adding up

    def column(self, rung: Rung | None) -> str:
        """The heading of its scores. Two kinds may share a rung, and never a column."""
        return rung if rung and self.by_default else " ".join(filter(None, [self.name, rung]))

    def measure(self, asked: "Asked", result: "ProblemResult") -> dict[str, float]:
        """A result's value for each of `details`: that of its best attempt."""
        scored = [attempt for attempt in result.attempts if attempt.verdict in ("correct", "wrong")]
        unanswered = {name: detail.unanswered for name, detail in self.details.items()}
        found = max(scored, key=lambda attempt: attempt.points).findings if scored else unanswered
        return {name: float(value) for name in self.details if (value := found.get(name)) is not None}

    def outcome(self, asked: "Asked", result: "ProblemResult") -> Any:
        """The little that `summarise` needs of a result, as `row.outcome`. Equal ones must have the same repr."""
        return None

    def summarise(self, metrics: "Metrics") -> Any:
        """JSON data about the rows of this kind, of which there is at least one."""
        return None

    # Rewards

    def hedges(self, said: str, key: "AnswerKey") -> bool:
        """Whether a reply offers several answers, and so earns nothing."""
        return False

    def credit(self, key: "AnswerKey", judged: "Judged") -> float:
        """The share of the partial credit that a wrong answer earns, from 0 up to, but not including, 1."""
        return judged.points

    def rewards_only_work(self, key: "AnswerKey") -> bool:
        """A stream leaves out the questions for which this is false."""
        return not key.shows(key.asked.expected)
