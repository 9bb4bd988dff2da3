"""What a program is graded on, held against solvers that see only the grids."""

import pytest

import causalarc
from causalarc.grids.checks import grid_fault
from causalarc.grids.render import as_json
from causalarc.prompts.cases import Composer
from causalarc.questions.trials import keeps_mechanism
from causalarc.scms import SCM, Intervention, Set, exogenous, mechanism, offer
from tests.evaluators.support import write_rows
from tests.second_route import APPLY, LEARN


@pytest.fixture(scope="module")
def cases():
    return list(Composer(["ps"]).cases(causalarc.generate("standard", n=20, seed=3)))


def test_a_right_program_is_marked_down_nowhere(cases):
    left_out = 0
    for case in cases:
        name = case.task.world.name
        learnt = LEARN[name]([(demo.input, demo.output) for demo in case.task.train])
        learnt |= {"edges": "clipped"} if name == "complete-the-key" else {}
        for group, pairs in case.question.expected.items():
            assert pairs, (name, group)
            assert [APPLY[name](given, **learnt) for given, _ in pairs] == [output for _, output in pairs], name
        left_out += len(case.problem.examples) - len(case.problem.checks)
    intervened = sum(example.do is not None for case in cases for example in case.problem.examples)
    assert 0 < left_out < intervened / 2


def test_fresh_units_are_new_legal_and_the_same_every_time(cases):
    again = Composer(["ps"], ["l1"]).cases(causalarc.Task.model_validate(case.task.record()) for case in cases)
    for case, other in zip(cases, again, strict=True):
        fresh, prompt = case.question.expected["fresh"], case.problem.messages[-1]["content"]
        assert fresh == other.question.expected["fresh"]
        assert len({repr(given) for given, _ in fresh}) == 20
        assert not any(grid_fault(grid) for pair in fresh for grid in pair)
        assert as_json(case.task.train[0].input) in prompt
        assert not any(as_json(given) in prompt for given, _ in [*fresh, *case.question.expected["test"]])


@pytest.mark.parametrize(
    ("world", "kept", "changed"),
    [
        ("chained-gate", ["top", "middle"], ["first", "colors", "inner", "result", "output", "input"]),
        ("color-histogram", ["scatter", "input"], ["palette", "background", "counts"]),
        ("color-by-size", ["key", "spots"], ["orientation", "scene", "input"]),
    ],
)
def test_which_variables_keep_the_mechanism(world, kept, changed):
    structure = causalarc.world(world).structure
    assert [name for name in kept + changed if keeps_mechanism(structure, Intervention.of(**{name: 0}))] == kept
    assert not keeps_mechanism(structure, Intervention.of(**{kept[0]: 0, changed[0]: 0}))
    assert not keeps_mechanism(structure, Intervention())


def test_what_cannot_be_graded_is_refused(cli, tasks):
    def prompts(*records):
        write_rows("tasks.jsonl", records)
        return cli("prompts", "tasks.jsonl", "--setting", "ps", "-o", "p.jsonl", "--overwrite")

    separating = causalarc.generate("ladder", n=1)[0].record()
    prompts(separating).refused("setting ps", "certified worlds")
    assert "Wrote 1 prompts" in prompts(separating, tasks[0].record()).err
    record = tasks[0].record()
    prompts(record | {"world": record["world"] | {"name": "gone"}}).refused("not installed")
    prompts(record | {"test": [record["test"][0] | {"output": [[7]]}]}).refused("differ from what its world gives")


class _Dots(SCM):
    abstract = True

    @exogenous
    def input(self, rng):
        return rng.integers(1, 4, (1, 2))

    @offer
    def repaint(self, pick):
        return Set(variable="input", value=pick.between(5, 9))


class FewDots(_Dots):
    @mechanism
    def output(self, input):
        return input[:, :, :1]


class NoisyDots(_Dots):
    @exogenous
    def output(self, rng):
        return rng.integers(1, 9, (1, 1))


@pytest.mark.parametrize(("world", "cause"), [(FewDots, "20 fresh inputs"), (NoisyDots, "different outputs")])
def test_a_world_that_cannot_grade_a_program_is_refused(world, cause, monkeypatch):
    monkeypatch.setattr("causalarc.tasks.rerun.lookup", lambda name: world)
    options = {"demos": 1, "counterfactuals": 0, "interventional": 0, "shortcuts": "allow"}
    with pytest.raises(causalarc.InputError, match=cause):
        list(Composer(["ps"]).cases(causalarc.generate(worlds=world, n=1, options=options)))
