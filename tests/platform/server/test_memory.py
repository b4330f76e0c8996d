"""The bounds on the server's memory, with and without CURVE, and other clients' service meanwhile."""

import contextlib
import json
import socket
from pathlib import Path

import pytest
import zmq
from serving import Server, read_curve_options

TASK = "demo/env3"


@pytest.fixture(params=["ipc", "tcp-curve"])
def server(request, serve, dialgym, tmp_path):
    if request.param == "ipc":
        return serve("--threads", 2)
    for name in "server", "client":
        dialgym("keys", name)
    started = serve("--threads", 2, "--key", "server.secret", "--allow", "client.public", bind="tcp://127.0.0.1:*")
    started.client_options = read_curve_options(tmp_path, "client")
    return started


@contextlib.contextmanager
def assert_peak_growth_below(server, megabytes):
    def get_peak_megabytes():
        return int(Path(f"/proc/{server.process.pid}/status").read_text().split("VmHWM:")[1].split()[0]) >> 10

    baseline = get_peak_megabytes()
    yield
    # The sanitizers keep freed memory, so under them only the behaviour is checked.
    is_sanitized = "san.so" in Path(f"/proc/{server.process.pid}/maps").read_text()
    assert is_sanitized or get_peak_megabytes() - baseline < megabytes


def open_large_session(server):
    """Returns the client, whose dense replies have over 4 MB."""
    client = server.client()
    client("open", task=TASK, envs=4096, format="dense")
    assert len(client.send_frames(encode_reset(client, 1))) > 4 << 20
    return client


def encode_reset(client, sequence):
    return json.dumps({"op": "reset", "session": client.session, "seq": sequence}).encode()


def open_stalled_socket(server):
    """A DEALER that stops reading after one reply."""
    return server.client(zmq.DEALER, rcvhwm=1, rcvbuf=65536, reconnect_ivl=-1).socket


def test_pipelined_replies_wait_for_a_slow_reader(server):
    client = open_large_session(server)
    dealer = open_stalled_socket(server)
    with assert_peak_growth_below(server, 32):
        for _ in range(30):
            dealer.send_multipart([b"", encode_reset(client, 1)])
        for _ in range(100):
            assert "tasks" in client("list")
        assert all(dealer.recv_multipart()[1] == client.replies[1] for _ in range(30))


def test_many_stalled_connections_do_not_disturb_a_reading_client(server):
    flooding, healthy = open_large_session(server), open_large_session(server)
    with assert_peak_growth_below(server, 96):
        dealers = [open_stalled_socket(server) for _ in range(40)]
        for dealer in dealers:
            for _ in range(6):
                dealer.send_multipart([b"", encode_reset(flooding, 1)])
        for sequence in range(2, 12):
            assert healthy.send_frames(encode_reset(healthy, sequence)).startswith(b'{"seq":%d}' % sequence)
        assert flooding.send_frames(encode_reset(flooding, 2)).startswith(b'{"seq":2}')


@pytest.mark.parametrize(("frame_bytes", "frame_count"), [(1 << 20, 128), (0, 200_000)])
def test_the_frames_of_a_multipart_request_are_not_buffered(server, frame_bytes, frame_count):
    client = server.client()
    client("open", task=TASK)
    with assert_peak_growth_below(server, 10):
        assert json.loads(client.send_frames(*[bytes(frame_bytes)] * frame_count))["error"] == "malformed"
    assert client("reset")["running"] == [True]


def test_many_large_requests_are_answered(server):
    request = b'{"op":"list"' + b" " * 250_000 + b"}"
    healthy = server.client()
    healthy("open", task=TASK)
    with assert_peak_growth_below(server, 64):
        dealers = [server.client(zmq.DEALER).socket for _ in range(8)]
        for dealer in dealers:
            for _ in range(60):
                dealer.send(request, copy=False)
        assert healthy("reset")["running"] == [True]
        assert all("tasks" in dealer.recv_json() for dealer in dealers for _ in range(60))


def test_sessions_do_not_keep_padded_requests(serve):
    server = serve("--threads", 2)
    client = server.client()
    client("open", task=TASK)
    padding = b" " * 250_000
    with assert_peak_growth_below(server, 20):
        for _ in range(100):
            client.session = json.loads(client.send_frames(b'{"op":"open","task":"demo/env3"}' + padding))["session"]
            assert json.loads(client.send_frames(encode_reset(client, 1) + padding))["running"] == [True]


def connect_raw_socket(server):
    raw_socket = socket.socket(socket.AF_UNIX)
    raw_socket.connect(server.address.removeprefix("ipc://"))
    return raw_socket


def test_unfinished_frames_are_evicted(serve):
    server = serve()
    client = server.client()
    client("open", task=TASK)
    handshake = b"\xff" + bytes(8) + b"\x7f\3\1NULL".ljust(55, b"\0") + b"\4\6\5READY"
    unfinished_frame = b"\2" + (4 << 20).to_bytes(8) + bytes(3 << 20)
    with assert_peak_growth_below(server, 48), contextlib.ExitStack() as stack:
        for _ in range(50):
            stack.enter_context(connect_raw_socket(server)).sendall(handshake + unfinished_frame)
        assert client("reset")["running"] == [True]


def test_silent_connections_do_not_exhaust_the_descriptors(dialgym):
    server = Server(dialgym, "--out", "board", "--test", 1, wrapper=["prlimit", "--nofile=128"])
    with contextlib.ExitStack() as stack:
        stack.callback(server.stop)
        earlier = server.client()
        earlier("open", task=TASK)
        for _ in range(300):
            assert stack.enter_context(connect_raw_socket(server)).recv(1) == b"\xff"
        assert earlier("reset")["running"] == [True]
        assert server.client().play_attempt(TASK, agent="later")["test"]["dialogues"] == 1
