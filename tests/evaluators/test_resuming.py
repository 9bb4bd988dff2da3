import json
import signal
import subprocess
import sys
from pathlib import Path
from threading import Event

import pytest

import causalarc
from causalarc import InputError, Run
from tests.evaluators.support import asked_about, read_rows, right_answer, write_rows, write_tasks
from tests.stub_server import completion, failure, in_turn

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs signals and resource limits")


def contents(folder="run"):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


def test_a_finished_run_makes_no_request_and_gives_the_same_summary(server, evaluate):
    first, before = evaluate("--no-cache"), contents()
    again = evaluate("--no-cache", "--workers", 3, "--retries", 0)
    assert (again.status, again.json, len(server.requests), contents()) == (0, first.json, 4, before)


def test_only_failed_attempts_are_redone(server, evaluate):
    options = ("--no-cache", "--attempts", 2, "--retries", 0, "--limit", 2)
    server.script = in_turn("[[1]]", failure(500), "[[2]]")
    assert evaluate(*options).status == 1  # though its first attempt was right
    done = evaluate(*options)
    assert (done.status, done.json["usage"]["calls"]) == (0, 4)
    assert list(map(asked_about, server.requests)) == [1, 1, 2, 2, 1]
    assert len(read_rows("run/results.jsonl")) == 2


def test_a_torn_log_resumes_to_the_totals_of_an_unbroken_run(server, evaluate):
    server.script = lambda r: completion(f"a\u2028b\x85c{right_answer(r)}", "length" if asked_about(r) == 2 else "stop")
    unbroken = evaluate("--no-cache").json
    for log in (Path("run/results.jsonl"), Path("run/calls.jsonl")):
        lines = log.read_bytes().split(b"\n")
        assert (len(lines), "\u2028".encode() in lines[0]) == (5, True)
        log.write_bytes(b"\n".join([*lines[:2], lines[2][:20]]))
    assert Run("run").summary["errors"] == 2
    done = evaluate("--no-cache")
    assert (done.json, list(map(asked_about, server.requests[4:]))) == (unbroken, [3, 4])
    assert "torn" in done.err
    assert len(read_rows("run/results.jsonl")) == len(read_rows("run/calls.jsonl")) == 4


def test_a_logged_reply_is_not_paid_for_again_when_its_result_is_lost(server, evaluate):
    unbroken = evaluate("--no-cache").json
    log = Path("run/results.jsonl")
    log.write_bytes(b"\0" * 40 + log.read_bytes()[40:-1])
    assert (evaluate("--no-cache").json, len(server.requests)) == (unbroken, 4)
    assert len(read_rows(log)) == 4


def start(server, *more, before=""):
    code = f"from causalarc.cli import main\n{before}\nmain()"
    arguments = ["evaluate", "tasks.jsonl", "--model", "m", "--base-url", server.url, "-o", "run", "--no-cache", *more]
    return subprocess.Popen([sys.executable, "-c", code, *arguments], stderr=subprocess.PIPE, text=True)


@posix
@pytest.mark.parametrize(("sent", "status"), [(signal.SIGINT, 130), (9, -9)])
@pytest.mark.slow
def test_a_stopped_process_loses_nothing_and_frees_the_folder(server, evaluate, sent, status):
    both_held, release = Event(), Event()

    def hold_the_last_two(request):
        if len(server.requests) == 4:
            both_held.set()
        if asked_about(request) > 2:
            release.wait(60)
        return right_answer(request)

    server.script = hold_the_last_two
    process = start(server, "--workers", "2", before="import signal; signal.signal(2, signal.default_int_handler)")
    try:
        assert both_held.wait(60)
        evaluate("--no-cache").refused("another process")
        evaluate("--overwrite").refused("another process")
        process.send_signal(sent)
        _, err = process.communicate(timeout=30)
    finally:
        process.kill()
        release.set()
    assert (process.returncode, "Traceback" in err, "same command resumes" in err) == (status, False, status == 130)
    assert evaluate("--no-cache").json["correct"] == 4
    assert list(map(asked_about, server.requests[4:])) == [3, 4]


@posix
@pytest.mark.slow
def test_a_full_disk_stops_the_run_and_the_same_command_resumes(server, evaluate):
    server.script = lambda request: "hm " * 10_000 + right_answer(request)
    process = start(server, before="import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (75_000, 75_000))")
    _, err = process.communicate(timeout=60)
    assert (process.returncode, len(err.splitlines()), "cannot write" in err) == (2, 1, True)
    assert evaluate("--no-cache").json["correct"] == 4
    assert list(map(asked_about, server.requests)) == [1, 2, 3, 3, 4]


def test_replies_in_flight_are_kept_when_another_request_stops_the_run(server, evaluate):
    second_is_sent, first_has_failed = Event(), Event()

    def script(request):
        if asked_about(request) == 2:
            second_is_sent.set()
            first_has_failed.wait(20)
            Event().wait(0.1)
            return "[[2]]"
        second_is_sent.wait(20)
        first_has_failed.set()
        return failure(401)

    server.script = script
    evaluate("--workers", 2).refused("401")
    assert Run("run").summary["correct"] == 1


@pytest.mark.parametrize(
    ("change", "words"),
    [("--temperature 1", "temperature"), ("--model n", "solver"), ("--attempts 2", "attempts"), ("--limit 2", "limit")],
)
def test_other_settings_are_refused_unless_overwriting(evaluate, change, words):
    evaluate()
    before = contents()
    evaluate(*change.split()).refused(words, "--overwrite")
    assert contents() == before
    assert evaluate(*change.split(), "--overwrite").json["n"] == len(read_rows("run/results.jsonl"))


def test_one_changed_cell_is_other_data_but_another_layout_is_not(server, evaluate):
    evaluate()
    rows = read_rows("tasks.jsonl")
    Path("tasks.jsonl").write_text("\r\n\r\n".join(json.dumps(row | {"name": "x"}, sort_keys=True) for row in rows))
    assert evaluate().status == 0
    rows[3]["train"][0]["output"] = [[5]]
    write_rows("tasks.jsonl", rows)
    evaluate().refused("fingerprint")
    assert len(server.requests) == 4


def test_other_templates_are_refused(evaluate):
    evaluate()
    Path("mine").mkdir()
    Path("mine/system.txt").write_text("Be brief.")
    evaluate("--templates", "mine").refused("templates")


def test_what_is_not_a_run_is_never_overwritten(evaluate):
    Path("run").mkdir()
    Path("run/run.json").write_text('{"mine": 1}')
    evaluate("--overwrite").refused("not a run")
    evaluate("--overwrite", out="tasks.jsonl").refused("not a run")
    assert contents() == {"run.json": b'{"mine": 1}'}


def test_a_function_never_resumes_since_its_name_does_not_identify_it(tmp_path):
    tasks = write_tasks(1, tmp_path / "tasks.jsonl")
    causalarc.evaluate(tasks, lambda problem: [[1]], tmp_path / "run")
    with pytest.raises(InputError, match="already exists"):
        causalarc.evaluate(tasks, lambda problem: [[2]], tmp_path / "run")


def test_a_run_is_scored_again_from_its_raw_replies(server, evaluate, cli):
    server.script = in_turn("[[1]]", "[[9]]", completion("[[3]]", "length"), "[[4]]")
    true_summary = evaluate().json
    rows = read_rows("run/results.jsonl")
    rows[0]["verdict"] = "unreadable"  # as a worse reader would have left it
    rows[0]["attempts"][0] |= {"verdict": "unreadable", "value": None}
    write_rows("run/results.jsonl", rows)
    Path("tasks.jsonl").unlink()
    assert (cli("score", "run", "-o", "again", "--json").json, len(server.requests)) == (true_summary, 4)
    assert (Run("run").summary["correct"], Run("again").summary["correct"]) == (1, 2)
    cli("score", "run", "-o", "again").refused("already exists")
    cli("score", "run", "-o", "run", "--overwrite").refused("being read")
    cli("score", "run", "--limit", 1).refused("--limit")
