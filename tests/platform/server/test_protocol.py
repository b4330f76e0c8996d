"""The wire protocol, from a bare socket."""

import json
import struct
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import zmq
from waiting import wait_until

TASK = "demo/env3"


def test_lists_and_describes(serve):
    client = serve().client()
    listing = client("list")
    assert listing["protocol"] == 1
    assert {task["id"]: task["available"] for task in listing["tasks"]}[TASK]
    task = client("describe", task=TASK, options={"error_rate": 0.5})["task"]
    assert (task["error_rate"], task["observation_width"], len(task["action_names"])) == (0.5, 264, 16)


def decode_reply(reply, envs, width, actions, sparse):
    """As docs/protocol.md specifies, for autoreset same_step."""
    turn, offset = json.loads(reply[:31]), 32
    assert reply[31] == 0

    def read_array(dtype, count):
        nonlocal offset
        array = np.frombuffer(reply, dtype, count, offset)
        offset += array.nbytes
        return array

    for name, dtype in {"rewards": "<f4", "failures": "<i4", "done": "?", "success": "?", "running": "?"}.items():
        turn[name] = read_array(dtype, envs).tolist()
    rows = envs + sum(turn["done"])
    turn["masks"] = read_array("u1", rows * actions).reshape(rows, -1).tolist()
    offset += -offset % 4
    observations = np.zeros(rows * width, "f4")
    count = (len(reply) - offset) // 8 if sparse else rows * width
    positions = read_array("<u4", count) if sparse else slice(None)
    observations[positions] = read_array("<f4", count)
    assert offset == len(reply)
    return turn | {"observations": observations.reshape(rows, -1).tolist()}


@pytest.mark.parametrize("reply_format", ["dense", "sparse"])
def test_binary_replies_equal_json_replies(serve, reply_format):
    server = serve()
    plain, binary = server.client(), server.client()
    for client, client_format in (plain, "json"), (binary, reply_format):
        client("open", task=TASK, envs=3, autoreset="same_step", format=client_format, options={"on_masked": "waste"})
    plain("reset", seed=5)
    binary.send_frames(json.dumps({"op": "reset", "session": binary.session, "seq": 1, "seed": 5}).encode())
    done_count = 0
    for actions in np.random.default_rng(1).integers(16, size=(60, 3)):
        expected = plain("step", actions=actions.tolist())
        expected["observations"] = np.array(expected["observations"], "f4").tolist()
        header = json.dumps({"op": "step", "session": binary.session, "seq": plain.seq}).encode()
        assert (
            decode_reply(binary.send_frames(header + b"\0" + actions.tobytes()), 3, 264, 16, reply_format == "sparse")
            == expected
        )
        done_count += sum(expected["done"])
    assert done_count >= 6


def test_bad_requests_get_their_codes_and_change_nothing(serve):
    server = serve()
    client, reference = server.client(), server.client()
    for each in client, reference:
        restart = each("open", task=TASK, envs=2)["task"]["action_names"].index("restart")
        assert each("step", actions=[0, 0])["error"] == "not_running"
        assert each("transcript")["error"] == "not_running"
        each("reset", seed=3)
    step = json.dumps({"op": "step", "session": client.session, "seq": 2}).encode()

    for code, *frames in [
        ("malformed", b""),
        ("malformed", b"\xff\xfe"),
        ("malformed", step[:-4]),
        ("malformed", b"[" * 10_000),
        ("malformed", step, struct.pack("<2q", 0, 0)),
        ("too_large", b" " * 300_000),
        ("too_large", b"[" + b"{}," * 80_000 + b"0]"),
        ("bad_request", b"[1]"),
        ("bad_request", step),
        ("bad_request", b'{"op":"list"}\0x'),
        ("wrong_length", step + b"\0" + bytes(15)),
        ("wrong_length", step + b"\0" + bytes(24)),
        ("bad_action", step + b"\0" + struct.pack("<2q", 0, -1)),
        ("bad_action", step + b"\0" + struct.pack("<2q", 0, -2)),
        ("bad_action", step + b"\0" + struct.pack("<2q", 0, 2**32)),
    ]:
        assert json.loads(client.send_frames(*frames))["error"] == code, frames[0][:80]

    for code, op, fields in [
        ("bad_request", "stop", {}),
        ("bad_request", "reset", {"sed": 1}),
        ("bad_request", "reset", {"seed": -1}),
        ("bad_request", "step", {"actions": [0, 0], "seed": 1}),
        ("bad_request", "open", {"task": TASK, "envs": 0}),
        ("bad_request", "open", {"task": TASK, "envs": 4097}),
        ("bad_request", "transcript", {"env": 2}),
        ("bad_request", "result", {}),
        ("wrong_length", "step", {"actions": [0]}),
        ("wrong_length", "reset", {"seeds": [1]}),
        ("bad_action", "step", {"actions": [0, 16]}),
        ("bad_action", "step", {"actions": ["reset", 1.5]}),
        ("masked_action", "step", {"actions": [0, restart]}),
        ("out_of_order", "step", {"actions": [0, 0], "seq": 3}),
        ("out_of_order", "step", {"actions": [0, 0], "seq": 1}),
        ("unknown_session", "step", {"actions": [0, 0], "session": "0" * 32}),
        ("unknown_task", "open", {"task": "demo/env9"}),
        ("unknown_task", "describe", {"task": "../plugin.so"}),
        ("bad_option", "open", {"task": TASK, "options": {"error_rate": 2}}),
        ("bad_option", "open", {"task": TASK, "options": {"encoder": "./plugin.so"}}),
        ("forbidden", "open", {"task": TASK, "scored": {"agent": "a", "budget": 0}}),
    ]:
        assert client(op, **fields)["error"] == code, (op, fields)

    assert client("step", actions=[0, 3]) == reference("step", actions=[0, 3]) and client.seq == 2
    assert client("transcript", reveal_hidden=True) == reference("transcript", reveal_hidden=True)


def test_an_oversized_frame_closes_only_its_connection(serve):
    server = serve()
    other = server.client()
    other("open", task=TASK)
    with pytest.raises(zmq.Again):
        server.client(rcvtimeo=300).send_frames(bytes(5 << 20))
    assert other("reset")["running"] == [True]


def test_the_error_for_missing_data_names_the_download_command(serve, monkeypatch):
    monkeypatch.delenv("DIALGYM_DATA", raising=False)
    reply = serve().client()("open", task="cr/env1")
    assert reply["error"] == "unavailable" and "dialgym data get" in reply["message"]


def test_a_client_cannot_set_a_free_text_option(serve, mocks):
    client = serve().client()
    assert client("open", task="count/3", options={"error_mode": "nan"})["error"] == "forbidden"
    client("open", task="count/3")
    assert client("reset")["observations"] == [[0]]
    assert client("transcript")["error"] == "unavailable"


def test_a_retry_never_opens_or_steps_twice(serve):
    server = serve("--max-sessions", 1)
    first, second = server.client(), server.client()
    open_fields = {"task": TASK, "nonce": "sixteen letters or more"}
    assert first("open", **open_fields) == second("open", **open_fields)
    assert second("open", **open_fields, envs=2)["error"] == "out_of_order"
    assert first("reset") == second("reset")
    assert first("step", actions=[0]) == second("step", actions=[0])
    assert first("transcript")["transcript"]["turn_count"] == 1


def test_limits_on_sessions(serve):
    server = serve("--max-sessions", 2, "--max-envs", 10)
    first, second, third = (server.client() for _ in range(3))
    first("open", task=TASK, envs=6)
    assert second("open", task=TASK, envs=5)["error"] == "too_many_sessions"
    second("open", task=TASK)
    assert third("open", task=TASK)["error"] == "too_many_sessions"
    assert first("close") == {}
    assert first("reset")["error"] == "unknown_session"
    assert "session" in third("open", task=TASK, envs=9)
    assert second("reset")["running"] == [True]


def test_the_cache_of_tasks_is_bounded(serve):
    client = serve().client()
    for variant in range(64):
        assert "session" in client("open", task=TASK, options={"error_rate": variant / 100})
    assert client("describe", task=TASK)["error"] == "too_many_sessions"
    client("close")
    assert "task" in client("describe", task=TASK)


def test_an_idle_session_expires(serve):
    server = serve("--idle", 0.2, "--max-sessions", 1)
    expiring, waiting = server.client(), server.client()
    expiring("open", task=TASK)
    wait_until(lambda: "session" in waiting("open", task=TASK))
    assert expiring("reset")["error"] == "unknown_session"


def test_concurrent_clients_get_their_own_dialogues(serve):
    server = serve()

    def play_steps(client, envs):
        client("open", task=TASK, envs=envs, autoreset="next_step")
        client("reset", seed=9)
        return [client("step", actions=[turn % 3 * 3] * envs)["observations"][0] for turn in range(40)]

    sizes = [1, 2, 40, 1, 70, 1, 5, 1]
    with ThreadPoolExecutor(len(sizes)) as pool:
        played = list(pool.map(play_steps, [server.client() for _ in sizes], sizes))
    assert all(each == played[0] for each in played)


@pytest.mark.parametrize("autoreset", ["same_step", "next_step"])
def test_a_large_batch_is_the_same_on_any_number_of_threads(serve, autoreset):
    def play_steps(threads):
        client = serve("--threads", threads).client()
        client("open", task=TASK, envs=500, autoreset=autoreset, format="sparse", options={"on_masked": "waste"})
        requests = [{"op": "reset", "seed": 3}]
        requests += [{"op": "step", "actions": row} for row in np.random.default_rng(1).choice(16, (30, 500)).tolist()]
        return [
            client.send_frames(json.dumps(request | {"session": client.session, "seq": seq}).encode())
            for seq, request in enumerate(requests, 1)
        ]

    single_threaded = play_steps(1)
    assert single_threaded[-1].startswith(b'{"seq":31}') and play_steps(4) == single_threaded


def test_a_dealer_socket_may_pipeline_requests(serve):
    socket = serve().client(zmq.DEALER).socket
    for tag in range(50):
        socket.send_multipart([b"%d" % tag, b"", b'{"op":"list"}'])
    assert [int(socket.recv_multipart()[0]) for _ in range(50)] == list(range(50))


def test_serves_a_saved_encoder_with_its_recurrent_state(serve, dialgym, mocks):
    dialgym(
        "run", "--task", TASK, "--encoder", "mock-encoder", "--policy", "mock-policy", "--train", 99, "--out", "saved"
    )
    client = serve("--encoder", "saved").client()
    task = client("open", task="demo/env1", envs=2, autoreset="same_step")["task"]
    assert (task["encoder"], len(task["observation_labels"])) == ("mock-encoder", task["observation_width"])
    updates = client("reset", seed=1)["observations"][0][0]
    assert updates > 0
    # The mock's features are its updates, the turns that it remembers, and the previous action.
    for turn in range(1, 26):
        reply = client("step", actions=[None, 3])
        rows = [row[:3] for row in reply["observations"]]
        assert rows[0] == [updates, 0, -1] and rows[-1] == [updates, turn, 3]
        if reply["done"][1]:
            break
    assert len(rows) == 3 and rows[1] == [updates, 0, -1]
    assert client("open", task="count/3")["error"] == "unavailable"
    assert "nowhere" in dialgym.error("serve", "--bind", "ipc://*", "--encoder", "nowhere")


def derive_seed(seed, index):
    """As docs/protocol.md defines it."""

    def mix(bits):
        bits %= 2**64
        bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9 % 2**64
        bits = (bits ^ bits >> 27) * 0x94D049BB133111EB % 2**64
        return bits ^ bits >> 31

    def draw(state):
        return mix(mix(state) + 0x9E3779B97F4A7C15)

    return draw(draw(seed) + index)


def test_batches_with_adjacent_seeds_share_no_dialogue_stream(serve):
    client = serve().client()
    client("open", task=TASK, envs=32)

    def get_streams(**seeding):
        """The first three goals of each environment."""
        goals = []
        for fields in seeding, {}, {}:
            client("reset", **fields)
            transcripts = [client("transcript", env=index, reveal_hidden=True)["transcript"] for index in range(32)]
            goals.append([json.dumps(transcript["goal_start"]) for transcript in transcripts])
        return list(zip(*goals, strict=True))

    first = get_streams(seed=1)
    assert len({*first, *get_streams(seed=2), *get_streams(seed=3)}) == 96
    assert get_streams(seeds=[1] + [derive_seed(derive_seed(1, 16), index) >> 11 for index in range(1, 32)]) == first
