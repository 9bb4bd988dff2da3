"""The kinds of question, one to a file. This is all that a new kind imports; docs/extending.md shows how."""

from causalarc.problems.forms import Form, GridForm
from causalarc.problems.problem import Example, Query
from causalarc.problems.reasoning import Reasoner, Review
from causalarc.questions.interface import Context, Detail, Question, QuestionType, Score
from causalarc.questions.outputs import GridQuestion
from causalarc.questions.registry import register
from causalarc.scms.inference.interface import Observation
from causalarc.tasks.record import Certificate

__all__ = [
    "Certificate",
    "Context",
    "Detail",
    "Example",
    "Form",
    "GridForm",
    "GridQuestion",
    "Observation",
    "Query",
    "Question",
    "QuestionType",
    "Reasoner",
    "Review",
    "Score",
    "register",
]
