import importlib
import json
from itertools import islice

import numpy as np
import pytest

from causalarc import InputError
from causalarc.training.streams import Stream
from tests.extras import needs
from tests.sandbox.support import needs_sandbox

pytestmark = [pytest.mark.slow, needs("reasoning_gym")]

SMALL = {"worlds": ["two-panel-gate"], "options": {"size": 6}}


@pytest.fixture(scope="module")
def gym():
    importlib.reload(importlib.import_module("causalarc.integrations.reasoning_gym"))
    return importlib.import_module("reasoning_gym")


def test_entries_are_the_stream_s_rows_in_any_order(gym):
    dataset = gym.create_dataset("causalarc", size=5, seed=4, **SMALL)
    entries, rows = list(dataset), Stream(**SMALL, seed=4, chat=False).rows(5)
    assert [(e["question"], e["answer"]) for e in entries] == [(row["prompt"], row["answer"]) for row in rows]
    assert gym.create_dataset("causalarc", size=5, seed=4, **SMALL)[3] == entries[3] == dataset[3]
    assert entries[3]["metadata"]["source_index"] == 3
    assert json.loads(json.dumps(gym.create_dataset("causalarc", size=5, seed=4, **SMALL)[np.int64(3)])) == entries[3]


def test_the_default_scorer_needs_only_the_entry(gym):
    score = gym.get_score_answer_fn("causalarc")
    entry = json.loads(json.dumps(gym.create_dataset("causalarc", size=1, seed=0, partial_credit=0.5, **SMALL)[0]))
    grid = json.loads(entry["answer"])
    grid[0][0] = (grid[0][0] + 1) % 10
    assert score(gym.utils.extract_answer(f"<think>[[1]]</think><answer>{entry['answer']}</answer>"), entry) == 1
    assert 0 < score(json.dumps(grid), entry) < 0.5
    # The scorer that reasoning-gym gives by default pays for any text that holds the answer.
    assert [score(reply, entry) for reply in (None, "", f"{grid} or {entry['answer']}")] == [0, 0, 0]


def test_it_mixes_with_other_datasets_and_reseeds(gym):
    from reasoning_gym.composite import DatasetSpec
    from reasoning_gym.dataset import ReseedingDataset

    specs = [DatasetSpec("causalarc", 1, SMALL), DatasetSpec("leg_counting", 1, {})]
    mixture = gym.create_dataset("composite", size=8, seed=0, datasets=specs)
    assert {entry["metadata"]["source_dataset"] for entry in mixture} == {"causalarc", "leg_counting"}
    assert [mixture.score_answer(entry["answer"], entry) for entry in mixture] == [1] * 8
    endless = ReseedingDataset(gym.create_dataset("causalarc", size=2, seed=0, **SMALL), chunk_size=2)
    assert len({entry["question"] for entry in islice(endless, 5)}) == 5


def test_the_curriculum_turns_the_dial(gym):
    curriculum = gym.factory.create_curriculum("causalarc")
    curriculum.set_global_level(3)
    config = curriculum.generate_configuration({"size": 1})
    assert gym.create_dataset("causalarc", **vars(config))[0]["metadata"]["difficulty"] == {"difficulty": 0.75}


def test_an_experiment_climbs_the_levels_of_circuit(gym):
    from reasoning_gym.coaching.curriculum_config import CurriculumAttributeConfig, CurriculumExperimentConfig
    from reasoning_gym.coaching.experiment import CurriculumExperiment

    def levels():
        entries = [experiment.get_dataset_entry(index) for index in range(20)]
        assert all(experiment.score_answer_with_id(e["answer"], e["metadata"]["entry_id"]) == 1 for e in entries)
        return {entry["metadata"]["difficulty"]["level"] for entry in entries}

    config = CurriculumExperimentConfig({"causalarc_circuit": CurriculumAttributeConfig({"level": 2})})
    experiment = CurriculumExperiment("climb", config, size=20, seed=1)
    assert levels() == {1, 2, 3}
    experiment.update_difficulty("causalarc_circuit", "increment")
    assert levels() == {2, 3, 4}


def test_a_bad_configuration_is_refused_at_once(gym):
    with pytest.raises(InputError, match="did you mean 'ladder'"):
        gym.create_dataset("causalarc", suite="lader")


@pytest.mark.parametrize("setting", ["open", "graph", "nested", "chance", pytest.param("wm", marks=needs_sandbox)])
def test_each_setting_of_one_turn_pays_its_answer_on_circuit(gym, setting):
    dataset = gym.create_dataset("causalarc_circuit", level=3, window=1, settings=[setting], size=1, seed=0)
    entry = json.loads(json.dumps(dataset[0]))
    assert (dataset.score_answer(entry["answer"], entry), dataset.score_answer("?", entry)) == (1, 0)


def test_a_lab_is_refused_as_no_single_prompt(gym):
    with pytest.raises(InputError, match="conversation"):
        gym.create_dataset("causalarc_circuit", settings=["lab"], size=1, seed=0)[0]
