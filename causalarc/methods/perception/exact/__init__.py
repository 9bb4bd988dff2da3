"""Descriptions by code. Each is made from what one picture shows, and from nothing else."""

from causalarc.errors import InputError
from causalarc.grids.checks import Grid
from causalarc.methods.perception.exact.drawings import describe_drawing
from causalarc.methods.perception.exact.grids import describe_grid
from causalarc.methods.perception.exact.words import counted
from causalarc.problems.subjects import Drawing, Scene, Subject

VERSION = 1  # of the wording
NO_PROGRAM = (
    "exact descriptions of Bongard-LOGO need each image's action program, and one has none; "
    "put the dataset's *_action_programs.json beside its images folder, or let a model be the perceiver"
)


def describe(content: Grid | Subject) -> str:
    if isinstance(content, Scene):
        # Sorted, since the order in a file tells which objects a question added to an earlier trial.
        things = sorted(map(str, content.things))
        return "\n".join([f"{counted(len(things), 'object')}:", *(f"- a {thing}" for thing in things)])
    if not isinstance(content, Drawing):
        return describe_grid(content)
    if content.shapes is None:
        raise InputError(NO_PROGRAM)
    return describe_drawing(content.shapes)
