import numpy as np
import pytest

import causalarc
from causalarc.generators.augmentation import Augmentation
from causalarc.prompts.cases import Composer
from causalarc.training.seen import Seen


@pytest.fixture(scope="module")
def made():
    return causalarc.generate(worlds="up-left-rays", n=4, options={"size": 6})


@pytest.fixture
def seen(made, tmp_path):
    """Of the first two tasks, with two of their demos shown; read back from its file."""
    noted = Seen()
    assert len(list(noted.noting(Composer(["ar"], ["l1"], pairs=2).cases(made[:2])))) == 2
    noted.save(tmp_path / "seen.npy")
    return Seen.load(tmp_path / "seen.npy")


def test_a_trained_task_is_known_in_another_view_and_under_another_name(seen, made):
    variant = list(Augmentation(2, "all", 1).variants(made[1]))[-1]
    disguised = variant.model_copy(update={"id": "other", "view": None, "world": None})
    warning = seen.warning(Composer(["ar"], ["l1"]).cases([made[2], disguised]))
    assert "1 of the 2 tasks were trained on, in some view (such as other)" in warning
    assert seen.warning(Composer().cases(made[2:])) is None


@pytest.mark.parametrize(("demo", "known"), [(1, True), (2, False)])
def test_a_question_is_known_if_a_prompt_showed_its_pair(seen, made, demo, known):
    task = made[3].model_copy(update={"test": [made[0].train[demo]]})
    warning = seen.warning(Composer(["ar"]).cases([task]))
    assert "1 of the 1 tasks ask for a pair that training showed" in warning if known else warning is None


def test_a_pickle_is_refused(tmp_path):
    np.save(tmp_path / "seen.npy", np.array([{}], object))
    with pytest.raises(causalarc.InputError, match="damaged"):
        Seen.load(tmp_path / "seen.npy")
