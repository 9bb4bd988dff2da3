import json
import shutil

import pytest

from causalarc import LocalModel
from tests.extras import needs
from tests.training.tiny import tiny, tiny_weights  # noqa: F401

ZEROS = [{"role": "user", "content": "[0,0,0]"}]


@pytest.mark.slow
@needs("torch", "transformers")
@pytest.mark.parametrize("sampling", [{}, {"temperature": 1.0, "seed": 3}])
def test_a_checkpoints_own_decoding_settings_apply_only_when_asked_for(tiny, tmp_path, sampling):  # noqa: F811
    shipped = {"repetition_penalty": 9.0, "no_repeat_ngram_size": 1, "top_k": 2, "top_p": 0.1}
    config = shutil.copytree(tiny, tmp_path / "opinionated") / "generation_config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | shipped | {"do_sample": True}))
    plain, same, asked = (
        LocalModel(str(folder), max_tokens=40, extra=extra, **sampling)
        for folder, extra in [(tiny, {}), (config.parent, {}), (config.parent, shipped)]
    )
    assert plain.chat(ZEROS).text == same.chat(ZEROS).text != asked.chat(ZEROS).text
    uncut = {"top_k": 0, "top_p": 1.0} if sampling else {}
    assert same.settings()["decoding"] == {"repetition_penalty": 1.0, "no_repeat_ngram_size": 0, **uncut}
    assert (asked.settings()["extra"], "decoding" in asked.settings()) == (shipped, False)
