"""Ensembles in the settings whose questions have parts."""

import pytest

import causalarc


class Silent(causalarc.Model):
    name = "silent"

    def chat(self, messages, attempt=0):
        raise AssertionError("it must not be asked")


def test_an_episode_is_not_shared_among_members_nor_judged_without_its_question(cli):
    causalarc.save(causalarc.generate("circuit", n=1, options={"level": 1}), "tasks.jsonl")
    with pytest.raises(causalarc.InputError, match="cannot share one episode of lab"):
        causalarc.evaluate("tasks.jsonl", causalarc.Ensemble([Silent(), "ideal"]), settings=["lab"])
    runs = [causalarc.evaluate("tasks.jsonl", name, name, settings=["lab"]) for name in ("oracle", "guess")]
    with pytest.raises(causalarc.InputError, match="a reflector has no one prompt"):
        causalarc.combine(runs, "reflected", reflector=Silent())
    assert causalarc.combine(runs, "voted").summary["accuracy"] == 1
    cli("play", "tasks.jsonl", "--setting", "lab").refused("is a conversation")


@pytest.mark.slow
def test_a_world_model_is_as_good_in_an_ensemble_and_is_tried_with_its_interventions():
    tasks, ensemble = causalarc.generate("circuit", n=1), causalarc.Ensemble(["guess", "ideal"], evidence=True)
    run = causalarc.evaluate(tasks, ensemble, settings=["wm"])
    assert run.summary["accuracy"] == 1
    assert all(
        result.attempts[0].evidence["fit"] == result.attempts[0].evidence["demos"] for _, result in run.records()
    )
    alone = causalarc.Ensemble(["ideal"])
    assert causalarc.evaluate(causalarc.generate("ladder", n=1), alone, settings=["wm"]).summary["accuracy"] == 1
