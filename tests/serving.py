"""Servers for tests, and a client that follows docs/protocol.md on a bare socket."""

import contextlib
import json
import subprocess

import pytest
import zmq


class Server:
    def __init__(self, command, *arguments, bind="ipc://*", wrapper=()):
        command_line = [*wrapper, command.path, "serve", "--bind", bind, *map(str, arguments)]
        self.process = subprocess.Popen(command_line, cwd=command.directory, stdout=subprocess.PIPE, text=True)
        with self.process.stdout as output:
            self.address = output.readline().strip()
        assert self.address
        self.clients = []
        self.client_options = {}

    def client(self, socket_type=zmq.REQ, **options):
        self.clients.append(Client(self.address, socket_type, **self.client_options | options))
        return self.clients[-1]

    def stop(self):
        for client in self.clients:
            client.socket.close()
        if self.process.poll() is None:
            self.process.terminate()
            assert self.process.wait(60) == 0


class Client:
    def __init__(self, address, socket_type, **options):
        self.socket = zmq.Context.instance().socket(socket_type)
        for name, value in {"linger": 0, "rcvtimeo": 60_000, **options}.items():
            setattr(self.socket, name, value)
        self.socket.connect(address)
        self.session, self.seq, self.replies = None, 0, []

    def send_frames(self, *frames):
        self.socket.send_multipart(frames)
        self.replies.append(self.socket.recv())
        return self.replies[-1]

    def __call__(self, op, **fields):
        """Fills in the session and the next seq, unless they are given."""
        if op not in ("list", "describe", "open"):
            fields.setdefault("session", self.session)
        if op in ("reset", "step"):
            fields.setdefault("seq", self.seq + 1)
        reply = json.loads(self.send_frames(json.dumps({"op": op, **fields}).encode()))
        if "session" in reply:
            self.session, self.seq = reply["session"], 0
        self.seq = reply.get("seq", self.seq)
        return reply

    def play_attempt(self, task, options=None, **scored):
        """Plays a scored session with the first allowed action, and returns its result."""
        self("open", task=task, options=options, scored=scored)
        while (turn := self("reset"))["running"] == [True]:
            while turn["running"] == [True]:
                turn = self("step", actions=[turn["masks"][0].index(1)])
        return self("result")


def read_curve_options(directory, name):
    """The socket options of the client with the key pair `name`, for the server with the key pair "server"."""

    def read_key(file_name):
        return (directory / file_name).read_text().split()[1].encode()

    return {
        "curve_serverkey": read_key("server.public"),
        "curve_publickey": read_key(f"{name}.public"),
        "curve_secretkey": read_key(f"{name}.secret"),
    }


@pytest.fixture
def serve(dialgym):
    """Starts `dialgym serve` with these arguments. At the end, each must stop cleanly."""
    with contextlib.ExitStack() as stack:

        def start(*arguments, **keywords):
            server = Server(dialgym, *arguments, **keywords)
            stack.callback(server.stop)
            return server

        yield start
