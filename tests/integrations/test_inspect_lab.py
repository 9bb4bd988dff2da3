"""The lab through Inspect, beside our own evaluator. A script proves plumbing, never a score."""

import json
import shlex
import subprocess
import sys

import pytest

import causalarc
from causalarc import InputError
from causalarc.prompts.cases import Composer
from tests.extras import needs
from tests.integrations.episodes import BUDGET, CALLS, LINES, SCORES, answers, circuits, evaluated, examples
from tests.sandbox.support import needs_sandbox
from tests.stub_server import StubServer, completion

pytestmark = [pytest.mark.slow, needs("inspect_ai")]


@pytest.fixture
def play(tmp_path):
    """Has the mock model make these moves in one lab. Gives the log, and what each request held."""
    from anyio import sleep_forever
    from inspect_ai import eval
    from inspect_ai.model import ContentReasoning, ContentText, ModelOutput, ModelUsage, get_model

    def run(moves, actions="text", ending="stop", setting="lab", **eval_options):
        moves, requests = iter(moves), []

        def reply(messages, tools, choice, config):
            requests.append((messages, tools, choice))
            if (move := next(moves)) is None:
                return sleep_forever()
            if isinstance(move, str):
                output = ModelOutput.from_content("mockllm", move, ending)
                output.message.content = [ContentReasoning(reasoning="I wonder."), ContentText(text=move)]
            else:
                output = ModelOutput.for_tool_call("mockllm", *move)
            output.usage = ModelUsage(total_tokens=10)
            return output

        causalarc.save(circuits()[0], path := tmp_path / "lab.jsonl", overwrite=True)
        options = {"experiments": BUDGET, "actions": actions}
        [log] = eval(
            "causalarc/source",
            task_args={"path": str(path), "settings": setting, "setting_options": options},
            model=get_model("mockllm/model", custom_outputs=reply, memoize=False),
            **{"display": "none", "log_dir": str(tmp_path / "logs"), "ctl_server": False, **eval_options},
        )
        assert log.status == "success", log.error
        return log, requests

    return run


def rungs(log):
    return {name: log.results.scores[0].metrics[f"lab {name}"].value for name in SCORES}


def verdicts(log):
    return [part["verdict"] for part in log.samples[0].scores["verdict"].metadata.values()]


@pytest.mark.parametrize(("actions", "moves"), [("text", LINES), ("tools", CALLS)])
def test_the_requests_and_scores_are_the_evaluator_s(play, actions, moves):
    moves = [*moves, *answers(circuits()[0])]
    log, requests = play(moves, actions)
    scores, ours = evaluated(circuits()[0], moves, actions=actions)
    assert rungs(log) == scores == SCORES
    for (messages, tools, choice), own in zip(requests, ours, strict=True):
        told = [(message.role, message.text) for message in messages if message.role != "assistant"]
        assert told == [(m["role"], m["content"]) for m in own.body["messages"] if m["role"] != "assistant"]
        assert len(messages) == len(own.body["messages"])
        assert (choice == "none") == (own.body.get("tool_choice", "auto" if actions == "tools" else "none") == "none")
        if choice != "none":
            assert [tool.name for tool in tools] == [tool["function"]["name"] for tool in own.body["tools"]]
    assert ("I wonder." in str(requests[-1][0][1])) == (actions == "text")


def test_an_episode_that_is_broken_off_keeps_only_its_answers(play):
    moves = [*LINES, *answers(circuits()[0])]
    log, _ = play(moves, token_limit=55)
    assert (log.samples[0].limit.type, verdicts(log)) == ("token", ["correct", "error", "error"])
    log, _ = play(LINES[:1], fail_on_error=False)
    assert (log.samples[0].error is not None, verdicts(log)) == (True, ["error"] * 3)
    log, requests = play(LINES * 2, ending="max_tokens")
    assert (len(requests), verdicts(log)) == (5, ["truncated"] * 3)


def test_a_time_limit_ends_an_episode_and_is_no_error(play):
    [sample] = play([None], time_limit=2)[0].samples
    assert (sample.limit.type, sample.error) == ("time", None)
    assert set(sample.scores["verdict"].value.values()) == {"I"}


@needs_sandbox
@needs("gymnasium")
def test_a_program_after_the_lab_scores_alike_here_and_in_gymnasium(play):
    from causalarc.integrations.gymnasium import LabEnv

    [case] = Composer(["lab-wm"]).cases(circuits()[:1])
    deaf = "_whole = predict\ndef predict(grid, intervention=None, factual=None):\n    return _whole(grid)\n```"
    moves = ["ACTION: stop", case.question.parts["L1"].answer.rpartition("```")[0] + deaf]
    assert verdicts(play(moves, setting="lab-wm")[0]) == ["correct", "wrong", "wrong"]
    env = LabEnv(circuits(), setting="lab-wm")
    env.reset(options={"task": 0})
    assert list(map(env.step, moves))[-1][-1]["scores"] == {"L1": True, "L2": False, "L3": False}


def test_attempts_are_refused():
    from inspect_ai.util import registry_create

    with pytest.raises(InputError, match="no attempts"):
        registry_create("task", "causalarc/circuit", n=1, settings="lab", attempts=2)


def test_the_command_in_the_manual_calls_tools_at_a_server_and_its_log_can_be_scored_again(tmp_path, monkeypatch):
    from inspect_ai import score
    from inspect_ai.log import read_eval_log

    from causalarc.integrations.inspect import verdict

    monkeypatch.setenv("LOCAL_API_KEY", "none")
    [task] = causalarc.generate("circuit", n=1, options={"level": 4})
    moves = iter([*CALLS, ("stop", {}), *answers(task)])

    def script(request):
        if isinstance(move := next(moves), str):
            answer = completion(move)
        else:
            function = {"name": move[0], "arguments": json.dumps(move[1])}
            call = {"id": f"call{len(request.body['messages'])}", "type": "function", "function": function}
            answer = completion(None, "tool_calls", tool_calls=[call])
        answer.body |= {"id": "1", "created": 0}
        answer.body["usage"]["total_tokens"] = 110
        return answer

    with StubServer(script) as server:
        shown = shlex.split(*examples("The lab in Inspect"))[1:]
        words = [{"http://127.0.0.1:8000/v1": server.url, "n=40": "n=1"}.get(word, word) for word in shown]
        assert server.url in words
        quiet = ["--ctl-server=false", "--display", "plain", "--log-dir", "logs"]
        subprocess.run([sys.executable, "-m", "inspect_ai", *words, *quiet], cwd=tmp_path, check=True)
    tools = {tool["function"]["name"]: tool["function"] for tool in server.requests[0].body["tools"]}
    assert list(tools) == ["observe", "intervene", "stop"]
    assert "a0" in tools["intervene"]["parameters"]["properties"]["do"]["properties"]
    assert not tools["intervene"].get("strict")  # which would have every control set in every experiment
    log = read_eval_log(next((tmp_path / "logs").glob("*.eval")))
    assert rungs(log) == SCORES
    assert rungs(score(log, verdict(), model="mockllm/model", action="overwrite", display="none")) == SCORES
