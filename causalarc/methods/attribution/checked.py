"""Asks for each step of the working as well as the answer, and keeps the truth to check the steps against."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any

from causalarc.errors import InputError
from causalarc.grids.checks import Grid
from causalarc.problems.problem import Example, Problem, Query
from causalarc.problems.reasoning import demos_of
from causalarc.problems.subjects import Scene, Thing
from causalarc.questions.interface import Question
from causalarc.scms.certified import CertifiedSCM
from causalarc.scms.inference.interface import Evidence, Observation
from causalarc.scms.registry import lookup
from causalarc.tasks.labelled import AnyTask
from causalarc.tasks.record import Task
from causalarc.tasks.rerun import world_of
from causalarc.tasks.viewing import view_of


def with_steps(task: AnyTask, question: Question, problem: Problem) -> tuple[Question, Problem]:
    """The template is given the names of what is to be written down, and nothing of its truth."""
    if question.expected is None and not question.parts:
        raise InputError("--checked needs the answers, and this task has none")
    if problem.query and problem.setting not in ("ar", "ir", "cr"):
        raise InputError(f"--checked has no steps for the setting {problem.setting}")
    if isinstance(task, Task) and problem.query:
        truth = _grid_truth(task, problem.examples, problem.query)
    elif isinstance(problem.subject, Scene):
        truth = _scene_truth(problem, problem.subject)
    elif problem.subject:
        raise InputError("--checked cannot check a rule about drawings; run without it, then use attribute --judge")
    else:
        raise InputError(f"--checked needs a question with a test input, and the setting {problem.setting} has none")
    names = {"kind": truth["kind"], "demos": list(truth["demos"]), "test": list(truth["test"])}
    form, answer = problem.form.in_sections(), question.answer and _reply(truth, question.answer)
    given = {**question.given, "steps": names}
    return replace(question, form=form, answer=answer, given=given, truth=truth), replace(problem, form=form)


def _grid_truth(task: Task, examples: Sequence[Example], query: Query) -> dict[str, Any]:
    demos: dict[str, Grid] = {}
    settled, names = _settled(task, examples), _names(examples)
    for name, example in zip(names, examples, strict=True):
        demos |= {f"{name} input": example.input, f"{name} output": example.output}
    test = {"Question input": query.input}
    arguments: list[Any] = [query.do.description] if query.do else []
    if factual := query.factual:
        test = {"Question input": factual.input, "Question output": factual.output, "Question again input": query.input}
        arguments.append([factual.input, factual.output])
    fits = [name for name, holds in zip(names, settled, strict=True) if holds]
    return {"kind": "grids", "demos": demos, "test": test, "fits": fits, "arguments": arguments}


def _names(examples: Sequence[Example]) -> list[str]:
    """As the prompt heads them."""
    names, case, again = [], 0, 0
    for example in examples:
        case, again = (case, again + 1) if example.rung == "L3" else (case + 1, 0)
        names.append(f"Example {case}" + " again" * (again > 0) + f" {again}" * (again > 1))
    return names


def _settled(task: Task, examples: Sequence[Example]) -> list[bool]:
    """Which examples a right rule must give from their inputs alone. Hidden noise excuses it from the others."""
    world_class = lookup(task.world.name) if task.world else None
    if not any(pair.certificate for pair in task.test) and not (world_class and world_class.separating):
        return [example.rung == "L1" for example in examples]
    try:
        world = world_of(task)
    except InputError:
        world = None
    if not isinstance(world, CertifiedSCM):
        return [False] * len(examples)
    back = view_of(task).inverse  # a world reads only the grids that it drew
    examples = [replace(e, input=back.grid(e.input), output=back.grid(e.output)) for e in examples]
    belief = world.inference().learn(Evidence(demos_of(examples), world.ground_rules()))
    return [example.rung == "L1" and belief.determines([Observation(example.input)]) for example in examples]


def _scene_truth(problem: Problem, asked: Scene) -> dict[str, Any]:
    def things(scene: object) -> list[dict[str, str]]:
        assert isinstance(scene, Scene)
        return [asdict(thing) for thing in scene.things]

    demos = {
        f"Trial {number}": {"things": things(demo.subject), "light": demo.label}
        for number, demo in enumerate(problem.labelled, 1)
    }
    return {"kind": "scenes", "demos": demos, "test": {"Question": {"things": things(asked), "light": None}}}


def _reply(truth: dict[str, Any], answer: str) -> str:
    """A reply that scores as correct. It states no rule for grids, since no task holds one as a program."""

    def written(content: Any) -> str:
        if truth["kind"] == "grids":
            return str(content).replace(" ", "")
        things = ", ".join("{color} {material} {shape}".format(**thing) for thing in content["things"])
        return "; ".join(filter(None, [things, content["light"]]))

    parts = {
        part: "\n".join(f"{name}: {written(it)}" for name, it in truth[part].items()) for part in ("demos", "test")
    }
    rule = {"rule": _causes(truth)} if truth["kind"] == "scenes" else {}
    sections = {"demos": parts["demos"], **rule, "test": parts["test"], "answer": answer}
    return "\n".join(f"<{name}>\n{text}\n</{name}>" for name, text in sections.items())


def _causes(truth: dict[str, Any]) -> str:
    """An object is a cause if nothing else could have lit its trial, and undecided if no dark trial clears it."""
    scenes = [*truth["demos"].values(), *truth["test"].values()]
    trials = [({str(Thing(**thing)) for thing in scene["things"]}, scene["light"]) for scene in scenes]
    cleared = {thing for things, light in trials if light == "off" for thing in things}
    possible = {thing for things, _ in trials for thing in things} - cleared
    causes = {min(left) for things, light in trials if light == "on" and len(left := things - cleared) == 1}
    lists = {"Causes": causes, "Undecided": possible - causes}
    return "\n".join(f"{name}: {', '.join(sorted(things)) or 'none'}" for name, things in lists.items())
