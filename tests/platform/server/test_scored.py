"""Scored sessions."""

import json
import os
import resource
import shutil
import signal
import stat

import pytest
from disks import make_failing_disk_environment
from results import strip_timings
from waiting import wait_until

TASK = "demo/env3"
SEED = 987654321


def open_attempt(client, agent="mine", budget=0, **fields):
    return client("open", task=TASK, scored={"agent": agent, "budget": budget}, **fields)


def play_scripts(client, scripts, envs=1):
    """Plays dialogue k with scripts[k]; idle environments take the next dialogues in their order."""
    pending_scripts = [[int(action) for action in script.split()] for script in scripts]
    env_scripts = [[] for _ in range(envs)]
    while pending_scripts or any(env_scripts):
        actions = [env_script.pop(0) if env_script else "reset" for env_script in env_scripts]
        for env_script, action in zip(env_scripts, actions, strict=True):
            if action == "reset" and pending_scripts:
                env_script += pending_scripts.pop(0)
        assert client("step", actions=actions)["running"] == [bool(env_script) for env_script in env_scripts]


def read_attempts(directory):
    records = json.loads((directory / "board/attempts.json").read_text())["attempts"]
    return [(record["agent"], record["attempt"], record["status"]) for record in records]


def read_results(directory):
    return [json.loads(path.read_text()) for path in sorted(directory.glob("board/*/result.json"))]


@pytest.fixture
def local_result(dialgym):
    return dialgym.json("run", "--task", TASK, "--policy", "random", "--seed", SEED, "--test", 30)


@pytest.mark.parametrize(("envs", "bind"), [(1, "ipc://*"), (7, "tcp://127.0.0.1:*"), (40, "ipc://*")])
def test_plays_the_test_dialogues_of_a_local_run(serve, local_result, tmp_path, envs, bind):
    client = serve("--out", "board", "--seed", SEED, "--test", 30, bind=bind).client()
    assert open_attempt(client, "Zoë's <agent>", 1234, envs=envs)["dialogues"] == 30
    play_scripts(client, local_result["test"]["actions"], envs)

    (file,) = tmp_path.glob("board/*/result.json")
    result = json.loads(file.read_text())
    assert (
        strip_timings(result["test"]) == strip_timings(local_result["test"]) == strip_timings(client("result")["test"])
    )
    assert all(result[key] == local_result[key] for key in ("format", "task", "seed", "data", "leaks_hidden_state"))
    assert (result["policy"], result["encoder"], result["remote"]) == ("Zoë's <agent>", "remote", True)
    assert result["train"] == {"dialogues": 1234, "self_declared": True, "budget_declared": True}
    assert read_attempts(tmp_path) == [("Zoë's <agent>", 1, "finished")]
    assert not any(client("reset")["running"])
    assert not any(str(SEED).encode() in reply or b"seed" in reply for reply in client.replies)


@pytest.mark.parametrize(("task", "dialogues"), [(TASK, 500), ("travel-demo/a", 2000)])
def test_tests_on_as_many_dialogues_as_a_local_run(serve, dialgym, task, dialogues):
    opened = serve("--out", "board").client()("open", task=task, scored={"agent": "mine", "budget": 0})
    local_result = dialgym.json("run", "--task", task, "--policy", "random")
    assert opened["dialogues"] == local_result["test"]["dialogues"] == dialogues


def test_a_client_cannot_choose_its_dialogues_or_read_hidden_state(serve, tmp_path):
    client = serve("--out", "board").client()
    assert open_attempt(client, options={"leak_true_acts": True})["error"] == "forbidden"
    assert open_attempt(client, options={"error_rate": 0})["error"] == "forbidden"
    for name in "../up", "plugin.so", "", "two\nlines", "x" * 201:
        assert open_attempt(client, name)["error"] == "bad_request"
    assert open_attempt(client, budget=10**9)["error"] == "bad_request"
    assert read_attempts(tmp_path) == []

    open_attempt(client, options={"on_masked": "waste"})
    assert client("reset", seed=1)["error"] == "forbidden"
    client("reset")
    assert client("reset")["error"] == "forbidden"
    assert client("step", actions=["reset"])["error"] == "forbidden"
    assert client("result")["error"] == "unfinished"
    assert client("transcript", reveal_hidden=True)["error"] == "forbidden"
    transcript = client("transcript")["transcript"]
    assert "goal_start" not in transcript and "user" not in transcript["turns"][0]


def test_the_test_seed_gives_a_training_session_other_dialogues(serve):
    server = serve("--out", "board", "--seed", SEED)
    tested, training = server.client(), server.client()
    open_attempt(tested, envs=20)
    training("open", task=TASK)
    first_turns = [training("reset", seed=None if k else SEED)["observations"][0] for k in range(20)]
    assert sum(a == b for a, b in zip(tested("reset")["observations"], first_turns, strict=True)) < 10


def test_every_attempt_is_listed_across_a_kill(serve, dialgym, local_result, tmp_path):
    server = serve("--out", "board", "--seed", SEED, "--test", 2, bind="tcp://127.0.0.1:*")
    assert "another dialgym process" in dialgym.error("serve", "--bind", "ipc://*", "--out", "board")
    client = server.client()
    open_attempt(client)
    client("close")
    open_attempt(client)
    play_scripts(client, local_result["test"]["actions"][:2])
    open_attempt(client, "other")
    server.process.kill()
    server.process.wait()

    server = serve("--out", "board", "--test", 2)  # It keeps the directory's seed.
    client = server.client()
    open_attempt(client)
    play_scripts(client, local_result["test"]["actions"][:2])
    open_attempt(client)
    server.stop()
    assert read_attempts(tmp_path) == [
        ("mine", 1, "abandoned"),
        ("mine", 2, "finished"),
        ("other", 1, "abandoned"),
        ("mine", 3, "finished"),
        ("mine", 4, "abandoned"),
    ]
    assert len(list(tmp_path.glob("board/*/result.json"))) == 2


def test_a_long_log_loses_no_attempt_across_a_kill(serve, tmp_path):
    def abandon_attempts(client, count):
        for _ in range(count):
            open_attempt(client)
            client("close")

    def list_expected(count):
        return [("mine", number + 1, "abandoned") for number in range(count)]

    journal = tmp_path / "board/attempts.json.journal"
    server = serve("--out", "board")
    client = server.client()
    abandon_attempts(client, 40)
    wait_until(lambda: read_attempts(tmp_path) == list_expected(40) and not journal.exists())

    count = 40
    while not journal.exists():  # The server may merge it at any time, until it is stopped.
        server.process.send_signal(signal.SIGCONT)
        abandon_attempts(client, 1)
        count += 1
        server.process.send_signal(signal.SIGSTOP)
        os.waitpid(server.process.pid, os.WUNTRACED)
    server.process.kill()
    server.process.wait()
    assert stat.S_IMODE(journal.stat().st_mode) == 0o600
    with journal.open("a") as file:
        file.write('{"agent":"interrupted wri')

    server = serve("--out", "board")
    abandon_attempts(server.client(), 2)
    server.stop()
    assert read_attempts(tmp_path) == list_expected(count + 2) and not journal.exists()


def test_an_idle_attempt_is_abandoned(serve, tmp_path):
    open_attempt(serve("--out", "board", "--idle", 0.1).client())
    wait_until(lambda: read_attempts(tmp_path) == [("mine", 1, "abandoned")])


def test_the_default_seed_is_secret(serve, tmp_path):
    for directory in "one", "two":
        serve("--out", directory)
    seeds = {json.loads(file.read_text())["seed"] for file in tmp_path.glob("*/attempts.json")}
    assert len(seeds) == 2


@pytest.mark.parametrize("text", ["{", "[]", '{"format": 2, "seed": 1, "attempts": []}'])
def test_a_damaged_log_is_rejected_and_preserved(dialgym, tmp_path, text):
    (tmp_path / "attempts.json").write_text(text)
    assert "attempts.json" in dialgym.error("serve", "--bind", "ipc://*", "--out", ".")
    assert (tmp_path / "attempts.json").read_text() == text


@pytest.mark.parametrize("next_op", ["result", "close"])
def test_a_full_disk_loses_no_attempt(serve, dialgym, local_result, tmp_path, next_op):
    server = serve("--out", "board", "--seed", SEED, "--test", 30)
    client, late = server.client(), server.client()
    open_attempt(client)
    original_limits = resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (0, original_limits[1]))
    play_scripts(client, local_result["test"]["actions"])
    assert client("result")["error"] == open_attempt(late, "late")["error"] == "failed"
    file_names = {path.name for path in tmp_path.glob("board/**/*") if path.is_file()}
    assert file_names == {"attempts.json", ".dialgym.lock"}

    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, original_limits)
    assert "error" not in client(next_op)
    open_attempt(late, "late")
    assert read_attempts(tmp_path) == [("mine", 1, "finished"), ("late", 1, "open")]
    dialgym("verify", "board")


@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGKILL])
@pytest.mark.parametrize("interrupted_file", ["result", "list"])
def test_an_interrupted_save_leaves_a_consistent_log(
    serve, build, local_result, tmp_path, monkeypatch, signal_number, interrupted_file
):
    arguments = ("--out", "board", "--seed", SEED, "--test", 1)
    with monkeypatch.context() as patch:
        # It writes the list as it starts and for `open`, next_op the result, next_op the list.
        for name, value in make_failing_disk_environment(
            build, 3 if interrupted_file == "result" else 4, signal_number
        ).items():
            patch.setenv(name, value)
        server = serve(*arguments)
    client = server.client()
    open_attempt(client)
    *first, last = map(int, local_result["test"]["actions"][0].split())
    for action in "reset", *first:
        client("step", actions=[action])
    client.socket.send_json({"op": "step", "session": client.session, "seq": client.seq + 1, "actions": [last]})
    assert server.process.wait(60) == (0 if signal_number == signal.SIGINT else -signal_number)

    serve(*arguments)
    is_lost = (signal_number, interrupted_file) == (signal.SIGKILL, "result")
    assert read_attempts(tmp_path) == [("mine", 1, "abandoned" if is_lost else "finished")]
    results = [json.loads(file.read_text())["test"]["actions"] for file in tmp_path.glob("board/*/result.json")]
    assert results == ([] if is_lost else [local_result["test"]["actions"][:1]])


def test_an_undeclared_budget_is_null_and_differs_from_zero(serve, tmp_path):
    client = serve("--out", "board", "--test", 1).client()
    for fields in {}, {"budget": None}, {"budget": 0}:
        client.play_attempt(TASK, agent="mine", **fields)
    results = read_results(tmp_path)
    assert [result["train"]["dialogues"] for result in results] == [None, None, 0]
    assert [(result["learns"], result["attempt"]) for result in results] == [(True, 1), (True, 2), (False, 1)]
    assert all(result["rescorable"] and result["train"]["self_declared"] for result in results)


def test_attempts_count_only_under_equal_conditions(serve):
    def play_attempt(*arguments, budget=5, options=None):
        server = serve("--out", "board", *arguments)
        result = server.client().play_attempt(TASK, options, agent="mine", budget=budget)
        server.stop()
        return result["attempt"]

    assert play_attempt("--seed", 1, "--test", 1) == 1
    assert play_attempt("--test", 2) == 1
    assert play_attempt(budget=6) == 1
    assert play_attempt(options={"on_masked": "waste"}) == 1
    assert play_attempt("--seed", 2) == 1
    assert play_attempt("--seed", 1) == 2


def test_a_restart_keeps_the_scoring_settings(serve, dialgym, mocks):
    dialgym(
        "run", "--task", TASK, "--encoder", "mock-encoder", "--policy", "mock-policy", "--train", 9, "--out", "saved"
    )

    def get_settings(*arguments):
        server = serve("--out", "board", *arguments)
        reply = open_attempt(server.client())
        server.stop()
        return reply["dialogues"], reply["task"]["encoder"]

    assert get_settings("--test", 7, "--encoder", "saved") == (7, "mock-encoder")
    assert "missing" in dialgym.error("serve", "--bind", "ipc://*", "--out", "board", "--encoder", "missing")
    assert get_settings() == (7, "mock-encoder")
    assert get_settings("--parent", os.getpid()) == (7, "mock-encoder")
    assert get_settings("--encoder", "") == (7, None)
    assert get_settings("--test", 0) == get_settings() == (500, None)


def test_files_that_hold_the_seed_are_private(serve, tmp_path):
    def get_modes():
        files = [path for path in tmp_path.glob("board/**/*") if path.is_file() and str(SEED) in path.read_text()]
        return {path: stat.S_IMODE(path.stat().st_mode) for path in files}

    server = serve("--out", "board", "--seed", SEED, "--test", 1)
    server.client().play_attempt(TASK, agent="mine")
    server.stop()
    assert list(get_modes().values()) == [0o600] * 2

    # As version 0.1.0 left them, after a kill in the middle of a write.
    for path in get_modes():
        path.chmod(0o664)
        shutil.copy(path, f"{path}.123.part")
    (tmp_path / "board/notes.txt").touch(0o644)
    notes_mode = (tmp_path / "board/notes.txt").stat().st_mode
    serve("--out", "board")
    assert list(get_modes().values()) == [0o600] * 4
    assert (tmp_path / "board/notes.txt").stat().st_mode == notes_mode
