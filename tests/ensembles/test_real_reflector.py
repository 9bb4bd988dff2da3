import pytest

import causalarc
from causalarc.methods.ensembles.solver import Ensemble
from tests.ensembles.support import Fixed
from tests.evaluators.support import write_tasks
from tests.extras import needs


@needs("torch", "transformers")
@pytest.mark.real_model
def test_whatever_a_real_model_says_the_answer_is_a_candidate(tmp_path):
    model = causalarc.LocalModel("hf:HuggingFaceTB/SmolLM2-135M-Instruct", max_tokens=16)
    run = causalarc.evaluate(write_tasks(2, tmp_path / "tasks.jsonl"), Ensemble([Fixed(1), Fixed(2)], model))
    assert (run.summary["errors"], run.summary["usage"]["calls"]) == (0, 2)
    for _, result in run.records():
        assert result.evidence["ensemble"]["reflection"]["reply"]
        assert result.attempts[0].value in ([[1]], [[2]])
