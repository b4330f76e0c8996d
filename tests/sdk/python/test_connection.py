"""Lost replies, server failures and keys."""

import gc
import threading

import pytest
import zmq

import dialgym as client

TASK = "demo/env3"


class LossyProxy:
    """Forwards requests to a server. Drops the next `drop_count` replies, and answers `busy_count` with "busy"."""

    def __init__(self, server):
        self.backend = server.client()
        self.frontend = zmq.Context.instance().socket(zmq.ROUTER)
        self.frontend.bind("tcp://127.0.0.1:*")
        self.address = self.frontend.last_endpoint.decode()
        self.drop_count, self.busy_count, self.running = 0, 0, True
        self.thread = threading.Thread(target=self.run)
        self.thread.start()

    def run(self):
        while self.running:
            if self.frontend.poll(20):
                *envelope, request = self.frontend.recv_multipart()
                if self.busy_count:
                    self.busy_count -= 1
                    self.frontend.send_multipart([*envelope, b'{"error":"busy","message":"retry"}'])
                    continue
                reply = self.backend.send_frames(request)
                if self.drop_count:
                    self.drop_count -= 1
                else:
                    self.frontend.send_multipart([*envelope, reply])
        self.frontend.close(0)


@pytest.fixture
def proxy(serve):
    proxy = LossyProxy(serve("--max-sessions", 1))
    yield proxy
    proxy.running = False
    proxy.thread.join()


def test_a_lost_reply_never_steps_twice(proxy):
    with client.make(TASK, address=proxy.address) as env:
        connection = env._session.connection
        env.reset(seed=1)
        proxy.drop_count, connection.timeout = 1, 6
        env.step(0)
        assert env.transcript()["turn_count"] == 1

        for next_call, expected_turn_count in (lambda: env.step(1), 2), (env.reset, 0):
            proxy.drop_count, connection.timeout = 99, 0.3
            with pytest.raises(client.ServerUnavailable, match=r"no reply .* in 0\.3 s"):
                env.step(1)
            proxy.drop_count, connection.timeout = 0, 30
            next_call()
            assert env.transcript()["turn_count"] == expected_turn_count


def test_busy_reply_is_retried_until_the_timeout(proxy):
    with client.make(TASK, address=proxy.address) as env:
        env.reset(seed=1)
        proxy.busy_count = 2
        env.step(0)
        assert env.transcript()["turn_count"] == 1
        proxy.busy_count, env._session.connection.timeout = 999, 1
        with pytest.raises(client.RequestError, match="busy"):
            env.step(0)


def test_dead_server_raises(serve):
    server = serve(bind="tcp://127.0.0.1:*")
    with client.make(TASK, address=server.address) as env:
        env._session.connection.timeout = 0.3
        server.process.kill()
        server.process.wait()
        with pytest.raises(client.ServerUnavailable, match="no reply"):
            env.reset()


def test_error_messages_escape_control_characters():
    text = "bad\x1b]0;\x07\x9b"
    for keywords in {"encoder": text}, {"address": text}, {"task_options": {text: 1}}, {"render_mode": text}:
        with pytest.raises((client.DialgymError, ValueError), match="bad") as error:
            client.make(TASK, **keywords)
        assert not set(str(error.value)) & set("\x1b\x07\x9b")
    assert str(client.RequestError("failed", text)) == r"bad\x1b]0;\x07\x9b (failed)"


def test_garbage_collected_environment_closes_its_session(serve):
    address = serve("--max-sessions", 1).address
    client.make(TASK, address=address)
    gc.collect()
    env = client.make(TASK, address=address)
    env.close()
    with pytest.raises(client.DialgymError, match="closed"):
        env.step(0)


def test_invalid_address_raises():
    with pytest.raises(ValueError, match="tcp://HOST:PORT"):
        client.make(TASK, address="127.0.0.1:5555")


def test_curve_authentication(serve, dialgym, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in "server", "alice", "eve":
        dialgym("keys", name)
    server = serve("--key", "server.secret", "--allow", "alice.public", bind="tcp://127.0.0.1:*")
    server_options = {"address": server.address, "server_key": "server.public"}
    with client.make(TASK, key="alice.secret", **server_options) as env:
        assert env.reset()[0] in env.observation_space
    with pytest.raises(client.ServerUnavailable, match="rejected the client key"):
        client.make(TASK, key="eve.secret", timeout=600, **server_options)
    with pytest.raises(client.ServerUnavailable, match="keys"):
        client.make(TASK, address=server.address, key="alice.secret", server_key="eve.public", timeout=0.5)
    monkeypatch.setenv("HOME", str(tmp_path))
    client.make(TASK, address=server.address, key="~/alice.secret", server_key="~/server.public").close()
    with pytest.raises(client.ServerUnavailable, match="keys"):
        client.make(TASK, address=server.address, timeout=0.5)
    with pytest.raises(ValueError, match="secret key"):
        client.make(TASK, key="alice.public", **server_options)
