from copy import deepcopy

import pytest

from causalarc.errors import InputError
from causalarc.tasks.schema import parse_task, schema_faults
from tests.generators.support import suite_records


def test_generated_records_have_no_fault_and_survive_the_models():
    for record in suite_records("standard")[:20]:
        assert schema_faults(record) == []
        assert parse_task(record).record() == record


@pytest.mark.parametrize(
    ("spoil", "fault"),
    [
        (lambda task: task.pop("test"), "'test' is a required property"),
        (lambda task: task["train"].clear(), "train: [] should be non-empty"),
        (lambda task: task["train"][1].update(input=[[1], [1, 2]]), "train[1].input: the grid is ragged"),
        (lambda task: task["test"][0].update(unit="7"), "test[0].unit: '7' does not match"),
        (lambda task: task["questions"][0].update(rung="L4"), "questions[0].rung: 'L4' is not one of"),
        (lambda task: task["questions"][1].pop("factual"), "questions[1]: 'factual' is a required property"),
        (
            lambda task: task["questions"][0]["do"].update(changes=[{"op": "recolor", "variable": "input", "old": 1}]),
            "questions[0].do.changes[0]: 'new' is a required property",
        ),
    ],
)
def test_the_schema_and_the_reader_name_the_same_fault(spoil, fault):
    record = deepcopy(suite_records("standard")[0])
    spoil(record)
    (found,) = schema_faults(record)
    assert found.startswith(fault)
    with pytest.raises(InputError) as raised:
        parse_task(record)
    assert str(raised.value) == found
