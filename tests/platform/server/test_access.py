"""Binding, authentication and shutdown."""

import json
import os
import signal
import stat
from pathlib import Path

import pytest
import zmq
from serving import read_curve_options

LOOPBACK = "tcp://127.0.0.1:*"


@pytest.fixture
def keys(dialgym, tmp_path):
    """Gives the socket options of a named client."""
    for name in "server", "alice", "bob", "eve":
        dialgym("keys", name)
    return lambda name: read_curve_options(tmp_path, name)


@pytest.mark.parametrize("address", ["tcp://*:*", "tcp://0.0.0.0:*", "tcp://[::]:*", "tcp://lo:*", "ipc://@open"])
def test_a_public_address_needs_keys(dialgym, address):
    assert "--key and --allow" in dialgym.error("serve", "--bind", address)


@pytest.mark.parametrize("address", ["5555", "tcp://127.0.0.1", "tcp://127.0.0.1:70000", "inproc://a", "ipc://"])
def test_the_error_names_an_invalid_address(dialgym, address):
    assert address in dialgym.error("serve", "--bind", address)


def test_binding_replaces_only_a_stale_socket(serve, dialgym, tmp_path):
    (tmp_path / "notes").write_text("mine")
    assert "not a socket" in dialgym.error("serve", "--bind", "ipc://notes")
    assert (tmp_path / "notes").read_text() == "mine"

    first = serve(bind="ipc://socket")
    assert stat.S_IMODE((tmp_path / "socket").stat().st_mode) & 0o077 == 0
    assert "another server" in dialgym.error("serve", "--bind", "ipc://socket")
    first.process.kill()
    first.process.wait()
    serve(bind="ipc://socket")
    assert "in use" in dialgym.error("serve", "--bind", serve(bind="tcp://localhost:*").address)


@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_stops_cleanly_in_the_middle_of_work(serve, signal_number):
    server = serve()
    client = server.client()
    client("open", task="demo/env3", envs=1000)
    client.socket.send_json({"op": "reset", "session": client.session, "seq": 1})
    server.process.send_signal(signal_number)
    assert server.process.wait(60) == 0
    assert not Path(server.address.removeprefix("ipc://")).parent.exists()


def test_only_allowed_keys_get_replies(serve, keys, tmp_path):
    key_lines = "".join("\ufeff" + (tmp_path / f"{name}.public").read_text() for name in ("alice", "bob"))
    (tmp_path / "allowed").write_text(f"# The team\n\n{key_lines}", newline="\r\n")
    server = serve("--key", "server.secret", "--allow", "allowed", bind=LOOPBACK)
    unauthorized_clients = [server.client(sndtimeo=500, **options) for options in ({}, keys("eve"))]
    sent = []
    for unauthorized in unauthorized_clients:
        try:
            unauthorized.socket.send_json({"op": "list"})
            sent.append(unauthorized)
        except zmq.Again:
            pass  # The server has already rejected it.

    alice, bob = server.client(**keys("alice")), server.client(**keys("bob"))
    open_fields = {"task": "demo/env1", "nonce": "the same for both"}
    assert alice("open", **open_fields)["session"] != bob("open", **open_fields)["session"]
    for op in "reset", "transcript", "close":
        assert bob(op, session=alice.session)["error"] == "unknown_session"
    assert alice("reset")["running"] == [True]
    assert not any(unauthorized.socket.poll(500) for unauthorized in sent)


def test_key_files_are_private_and_validated(dialgym, keys, tmp_path):
    secret = tmp_path / "server.secret"
    assert stat.S_IMODE(secret.stat().st_mode) == 0o600
    before = secret.read_text()
    assert "exists" in dialgym.error("keys", "server")
    assert secret.read_text() == before

    (tmp_path / "empty").write_text("# Nobody yet.\n")
    (tmp_path / "truncated").write_text((tmp_path / "alice.public").read_text()[:50])
    for expected_message, *arguments in [
        ("go together", "--key", "server.secret"),
        ("go together", "--allow", "alice.public"),
        ("line 1 of server.public", "--key", "server.public", "--allow", "alice.public"),
        ("line 1 of alice.secret", "--key", "server.secret", "--allow", "alice.secret"),
        ("line 1 of truncated", "--key", "server.secret", "--allow", "truncated"),
        ("holds no key", "--key", "server.secret", "--allow", "empty"),
    ]:
        assert expected_message in dialgym.error("serve", "--bind", LOOPBACK, *arguments)


def test_a_key_that_tries_again_under_a_new_name_is_marked_and_can_be_limited(serve, dialgym, keys):
    key_arguments = ("--key", "server.secret", "--allow", "alice.public", "bob.public")
    server = serve(*key_arguments, "--out", "board", "--test", 1, "--max-attempts", 2, bind=LOOPBACK)
    alice, bob = server.client(**keys("alice")), server.client(**keys("bob"))
    for client, name in (alice, "one"), (alice, "two"), (bob, "three"):
        client("open", task="demo/env1", scored={"agent": name, "budget": 0})
        turn = client("reset")
        while turn["running"] == [True]:
            turn = client("step", actions=[turn["masks"][0].index(1)])
    assert alice("open", task="demo/env1", scored={"agent": "four", "budget": 0})["error"] == "too_many_attempts"
    assert "session" in alice("open", task="demo/env2", scored={"agent": "four", "budget": 0})

    rows = [row for row in dialgym("report", "board", "--out", "report").stdout.splitlines() if "of its key" in row]
    assert len(rows) == 1 and "two (remote)" in rows[0] and "attempt 2 of its key" in rows[0]


def test_attempts_are_limited_by_default_and_the_limit_survives_a_restart(serve, keys):
    def count_accepted(*arguments):
        server = serve("--key", "server.secret", "--allow", "alice.public", "--out", "board", *arguments)
        client = server.client(**keys("alice"))
        replies = [client("open", task="demo/env1", scored={"agent": f"a{n}", "budget": n}) for n in range(6)]
        server.stop()
        assert all("session" in reply or reply["error"] == "too_many_attempts" for reply in replies)
        return sum("session" in reply for reply in replies)

    assert count_accepted() == 3
    assert count_accepted() == 0
    assert count_accepted("--max-attempts", 0) == 6
    assert count_accepted() == 6


def test_another_client_cannot_take_over_an_agents_name(serve, keys, tmp_path):
    server = serve("--key", "server.secret", "--allow", "alice.public", "bob.public", "--out", "board", "--test", 1)
    for name in "alice", "bob", "bob", "alice":
        server.client(**keys(name)).play_attempt("demo/env1", agent="ppo", budget=0)
    server.stop()
    serve("--out", "board").client().play_attempt("demo/env1", agent="ppo", budget=0)

    results = [json.loads(path.read_text()) for path in sorted(tmp_path.glob("board/*/result.json"))]
    second_name = results[1]["policy"]
    assert second_name.startswith("ppo [key ")
    assert [(result["policy"], result["attempt"], "rescorable" in result) for result in results] == [
        ("ppo", 1, False),
        (second_name, 1, False),
        (second_name, 2, False),
        ("ppo", 2, False),
        ("ppo [no key]", 1, True),
    ]


@pytest.mark.parametrize(
    ("bind", "expected"),
    [
        ("tcp://*:*", "tcp://0.0.0.0:"),
        ("tcp://lo:0", "tcp://127.0.0.1:"),
        pytest.param(f"ipc://@dialgym-{os.getpid()}", "ipc://@", id="abstract"),
    ],
)
def test_binds_wildcards_interfaces_and_abstract_sockets(serve, keys, bind, expected):
    server = serve("--key", "server.secret", "--allow", "alice.public", bind=bind)
    assert server.address.startswith(expected)
    server.address = server.address.replace("0.0.0.0", "127.0.0.1")
    assert "tasks" in server.client(**keys("alice"))("list")


@pytest.mark.parametrize("uses_curve", [False, True])
def test_answers_heartbeats_and_correlated_requests(serve, keys, uses_curve):
    server = serve(*["--key", "server.secret", "--allow", "alice.public"] * uses_curve)
    options = keys("alice") if uses_curve else {}
    client = server.client(heartbeat_ivl=50, heartbeat_timeout=1000, req_correlate=1, identity=b"named", **options)
    assert "tasks" in client("list")
    with client.socket.get_monitor_socket(zmq.EVENT_DISCONNECTED) as monitor:
        assert not monitor.poll(1500)
        client.socket.disable_monitor()
    assert "tasks" in client("list")


def test_two_ids_of_one_task_share_the_attempt_limit(serve, keys, data):
    server = serve("--key", "server.secret", "--allow", "alice.public", "--out", "board", "--max-attempts", 1)
    client = server.client(**keys("alice"))
    replies = [
        client("open", task=task, scored={"agent": "a"}) for task in ("cr/env3", "CamRestaurants/env3", "cr/env1")
    ]
    assert [reply.get("error") for reply in replies] == [None, "too_many_attempts", None]


def test_a_wide_environment_counts_several_times_toward_the_limit(serve):
    client = serve("--max-envs", 3).client()
    assert client("open", task="oracle/lstm", envs=2, options={"tokens": 5000})["error"] == "too_many_sessions"
    assert "session" in client("open", task="demo/env3", envs=3)
