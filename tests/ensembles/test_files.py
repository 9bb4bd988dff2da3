import re
from pathlib import Path

import pytest

from causalarc import Run
from causalarc.methods.ensembles.files import load_ensemble
from tests.ensembles.support import choosing
from tests.evaluators.support import right_answer, write_tasks
from tests.extras import needs
from tests.stub_server import StubServer, failure

EXAMPLES = Path(__file__).parents[2] / "examples" / "ensembles"
KEY = "sk-never-to-be-shown"
LIVE = """
[[members]]
model = "wrong"
base_url = "URL"
weight = 2

[[members]]
name = "inner"

[[members.members]]
model = "right"
base_url = "URL"
api_key_env = "TEST_KEY"
retries = 0

[reflector]
model = "judge"
base_url = "URL"
"""


def answer(request):
    model = request.body["model"]
    if model == "judge":
        return choosing("[[1]]", "[[2]]", "[[3]]")(request.prompt)
    return right_answer(request) if model == "right" else "[[0]]"


@pytest.fixture
def live(cli, monkeypatch):
    monkeypatch.setenv("TEST_KEY", KEY)
    with StubServer(answer) as server:
        write_tasks(3)
        Path("LIVE.TOML").write_bytes(LIVE.replace("URL", server.url).replace("\n", "\r\n").encode("utf-8-sig"))
        server.evaluate = lambda *more: cli("evaluate", "tasks.jsonl", "--solver", "LIVE.TOML", "-o", "run", *more)
        yield server


def test_a_live_ensemble_counts_every_models_calls_and_stores_no_key(live):
    assert live.evaluate("--dry-run", "--json").json["requests"] == 9
    summary = live.evaluate("--json").json
    assert (summary["correct"], summary["ensemble"]["vote"]["correct"]) == (3, 0)
    assert {name: used["calls"] for name, used in summary["models"].items()} == {"wrong": 3, "right": 3, "judge": 3}
    assert {r.body["model"] for r in live.requests if KEY in r.headers.get("authorization", "")} == {"right"}
    assert not any(KEY.encode() in file.read_bytes() for file in Path("run").iterdir())


def test_the_default_key_goes_only_to_the_default_endpoint(cli, monkeypatch):
    with StubServer() as default, StubServer() as other:
        monkeypatch.setenv("OPENAI_API_KEY", KEY)
        monkeypatch.setenv("OPENAI_BASE_URL", default.url)
        Path("e.toml").write_text(f'members = [{{ model = "a" }}, {{ model = "b", base_url = "{other.url}" }}]')
        assert cli("evaluate", write_tasks(1), "--solver", "e.toml", "-o", "run").status == 0
    assert [KEY in str(server.requests[0].headers) for server in (default, other)] == [True, False]


def test_an_augarc_member_is_asked_at_every_turn_of_one_attempt(cli):
    with StubServer() as server:
        Path("e.toml").write_text(f'members = [{{ model = "a", base_url = "{server.url}", augarc = true }}]')
        summary = cli("evaluate", write_tasks(1), "--solver", "e.toml", "-o", "run", "--json").json
    asked = [re.findall(r"\[\[.*?\]\]", "".join(request.prompt.split()))[-1] for request in server.requests]
    assert asked == ["[[1,0]]", "[[1],[0]]", "[[0],[1]]"]
    assert (summary["attempts"], summary["ensemble"]["members"][0]["attempts"]) == (1, 3)


def test_the_perceiver_exact_is_code_and_no_model(cli, monkeypatch):
    with StubServer() as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        monkeypatch.setenv("OPENAI_API_KEY", KEY)
        Path("e.toml").write_text(
            f'[[members]]\nmodel = "a"\nbase_url = "{server.url}"\nperceiver = {{ model = "exact" }}'
        )
        summary = cli("evaluate", write_tasks(1), "--solver", "e.toml", "--images", "-o", "run", "--json").json
    assert [request.body["model"] for request in server.requests] == ["a"]
    assert summary["ensemble"]["members"][0]["exact"]


def test_a_failed_member_is_retried_on_resuming_and_no_other_is_asked_again(live):
    live.script = lambda r: failure(500) if r.body["model"] == "right" and "[[2,0]]" in r.prompt else answer(r)
    done = live.evaluate("--json")
    assert (done.status, done.json["correct"], done.json["unfinished"]) == (1, 2, 1)
    assert done.json["ensemble"]["members"][1]["lapses"] == {"error": 1}
    assert [result.attempts[0].value for _, result in Run("run").records()] == [[[1]], [[0]], [[3]]]
    live.script = answer
    live.requests.clear()
    assert live.evaluate("--json").json["correct"] == 3
    assert [request.body["model"] for request in live.requests] == ["right", "judge"]
    Path("LIVE.TOML").write_bytes(Path("LIVE.TOML").read_bytes().replace(b"weight = 2", b"weight = 3"))
    live.evaluate().refused("weights")


MEMBER = '[[members]]\nsolver = "copy-input"\n'
MODEL = '[[members]]\nmodel = "m"\nbase_url = "http://127.0.0.1:9/v1"\n'


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "[[members]]"),
        ("[[members]\n", "line 1"),
        ("a = " + "[" * 5000, "not valid TOML"),
        ('format = "causalarc-ensemble/2"\n' + MEMBER, "this release reads"),
        ('[members]\nsolver = "search"', "each under [[members]]"),
        ('members = ["search"]', "member 1: write each member as a table"),
        (MEMBER + "wieght = 2", "member 1: unknown key 'wieght'; did you mean 'weight'?"),
        (MEMBER + "weight = 0", "above 0"),
        (MEMBER + "weight = inf", "above 0"),
        (MEMBER + "attempts = true", "attempts must be a whole number"),
        (MEMBER + "augarc = true\nattempts = 1", "member 1: augarc makes 3 attempts"),
        (MEMBER + "temperature = 1", "unknown key 'temperature'"),
        (MEMBER + "time_limit = 1", "search"),
        (MEMBER + 'model = "m"', "exactly one of"),
        (MEMBER + '[[members]]\nsolver = "serch"', "member 2: unknown solver 'serch'"),
        (MODEL + MODEL, "member 2: it is the same as member 1"),
        (MODEL + f'api_key = "{KEY}"', "api_key_env"),
        (MODEL + f'api_key_env = "{KEY}"', "is not set"),
        (MEMBER + "[reflector]\nseed = 1", "reflector: it needs the name of a model"),
        (MEMBER + '[reflector]\nmodel = "m"\nevidence = true', "reflector: evidence is the ensemble's: put it at"),
        ('reflector = "m"\n' + MEMBER, 'reflector = { model = "NAME" }'),
        (MODEL + "extra = { version = 2024-01-01 }", "member 1: extra is sent as JSON"),
        (MODEL + 'perceiver = { model = "exact", seed = 1 }', "takes no other key"),
        ("order_seed = 1\n" + MEMBER, "goes with a [reflector]"),
        ("".join(f"[[{'.'.join(['members'] * n)}]]\n" for n in range(1, 12)), "at most 8 deep"),
    ],
    ids=range(25),
)
def test_a_bad_file_gets_one_line(cli, text, words):
    write_tasks(1)
    Path("bad.toml").write_text(text)
    done = cli("evaluate", "tasks.jsonl", "--solver", "bad.toml", "-o", "run")
    done.refused("bad.toml: ", words)
    assert KEY not in done.err


@needs("numba")
@pytest.mark.slow
@pytest.mark.parametrize(("name", "members"), [("two_solvers", 2), ("three_solvers", 3)])
def test_the_papers_set_ups_run_against_a_stub(cli, monkeypatch, name, members):
    for variable in ("OPENAI_API_KEY", "ANTHROPIC_API_KEY"):
        monkeypatch.setenv(variable, KEY)
    text = (EXAMPLES / f"{name}.toml").read_text()
    with StubServer(lambda request: "Choice: 1" if "Candidate 1" in request.prompt else "[[7,8]]") as server:
        text, count = re.subn(r'(?m)^base_url = ".*"', f'base_url = "{server.url}"', text)
        assert count == len(re.findall(r"(?m)^model = ", text)) == members
        Path("own.toml").write_text(text)
        assert len(load_ensemble("own.toml").members) == members
        summary = cli("evaluate", write_tasks(1), "--solver", "own.toml", "--attempts", 3, "-o", "run", "--json").json
    assert (summary["errors"], summary["ensemble"]["reflection"]["asked"]) == (0, 1)
    assert len(server.requests) == 3 * (members - 1) + 1
