from pathlib import Path

import pytest

from tests.extras import needs


@pytest.mark.slow
@needs("arckit")
def test_arckit_opens_and_scores_the_arc_export(cli, task_file, tasks):
    """Only our own files are opened: the tasks that come with arckit are held out."""
    import arckit

    assert cli("export", task_file, "--format", "arc", "-o", "arc").status == 0
    opened = {task.id: task for task in map(arckit.Task.from_json, Path("arc").rglob("*.json"))}
    assert opened.keys() == {task.id for task in tasks}
    for task in tasks:
        theirs = opened[task.id].to_dict()
        for part in ("train", "test"):
            assert theirs[part] == [{"input": pair.input, "output": pair.output} for pair in getattr(task, part)]
        assert opened[task.id].scoreA(task.test[0].output)
        assert not opened[task.id].scoreA(task.test[0].input)
