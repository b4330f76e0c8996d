"""Requests and replies, with retries and a timeout."""

import contextlib
import json
import time
from collections.abc import Iterator
from typing import Any, Literal

import zmq
from zmq.utils.monitor import recv_monitor_message

from .arguments import StrPath, make_absolute_path
from .errors import DialgymError, RequestError, ServerUnavailable

_MAX_SEND_COUNT = 3
_POLL_INTERVAL_MS = 100  # Between checks of the deadline.
_PROBE_INTERVAL_MS = 1000  # Between the connection attempts that diagnose a silent server.
_HANDSHAKE_FAILURES = (
    zmq.EVENT_HANDSHAKE_FAILED_AUTH | zmq.EVENT_HANDSHAKE_FAILED_PROTOCOL | zmq.EVENT_HANDSHAKE_FAILED_NO_DETAIL
)
_ERROR_PREFIX = b'{"error"'


def read_key(path: StrPath, key_type: Literal["public", "secret"]) -> bytes:
    """Reads the key from a file that `dialgym keys` wrote."""
    text = make_absolute_path(path).read_text("utf-8-sig", errors="replace")
    lines = [line.split() for line in text.splitlines()]
    match [tokens for tokens in lines if tokens and not tokens[0].startswith("#")]:
        case [[label, key, *_]] if label == f"dialgym-{key_type}-1" and len(key) == 40 and key.isascii():
            return key.encode()
    raise ValueError(f"invalid key file {str(path)!r}: expected one {key_type} key in UTF-8, from `dialgym keys`")


class Connection:
    """A connection to the server at `address`.

    `timeout` is the number of seconds to wait for a reply, including retries. `key` and `server_key` are the paths
    of this client's secret key and the server's public key. A connection is neither thread-safe nor fork-safe;
    RemoteSession adds both.
    """

    def __init__(
        self, address: str, timeout: float = 30, key: StrPath | None = None, server_key: StrPath | None = None
    ) -> None:
        self.timeout = float(timeout)
        self._keys = (read_key(key, "secret"), read_key(server_key, "public")) if key and server_key else None
        self._socket: zmq.Socket[bytes] | None = None
        self._has_received_reply = False
        self.closed = False
        self.address = address

    def call(self, op: str, **fields: Any) -> dict[str, Any]:
        reply: dict[str, Any] = json.loads(self.send_request(json.dumps({"op": op, **fields}).encode()))
        return reply

    def send_request(self, request: bytes) -> bytes:
        """Returns the reply, or raises RequestError for an error reply. The request may be sent several times."""
        deadline = None
        while (reply := self._send_and_receive(request)).startswith(_ERROR_PREFIX):
            error = json.loads(reply)
            deadline = deadline or time.monotonic() + self.timeout
            if error["error"] != "busy" or time.monotonic() > deadline:
                raise RequestError(error["error"], error["message"])
            time.sleep(_POLL_INTERVAL_MS / 1000)
        return reply

    def close(self) -> None:
        self.closed = True
        self._disconnect()

    def _send_and_receive(self, request: bytes) -> bytes:
        socket = self._socket or self._connect()
        try:
            try:
                socket.send(request)
                reply = socket.recv()
            except zmq.Again:
                reply = self._retry_until_timeout(request, socket)
        except BaseException:
            self._disconnect()  # A REQ socket cannot send while it awaits a reply.
            raise
        self._has_received_reply = True
        return reply

    def _retry_until_timeout(self, request: bytes, socket: zmq.Socket[bytes]) -> bytes:
        start_time = time.monotonic() - _POLL_INTERVAL_MS / 1000
        hint = "" if self._has_received_reply else "; check that the server is running and accepts these keys"
        with contextlib.ExitStack() as stack:
            monitor = None if self._has_received_reply else stack.enter_context(self._monitor_handshakes())
            for send_count in range(1, _MAX_SEND_COUNT + 1):
                if send_count > 1:
                    self._disconnect()
                    socket = self._connect()
                    with contextlib.suppress(zmq.Again):  # The server has already rejected this key.
                        socket.send(request)
                while time.monotonic() < start_time + self.timeout * send_count / _MAX_SEND_COUNT:
                    if socket.poll(_POLL_INTERVAL_MS):
                        return socket.recv()
                    while monitor and monitor.poll(0):
                        hint = self._diagnose_handshake_failure(recv_monitor_message(monitor)["event"])
        raise ServerUnavailable(f"no reply from {self.address} in {self.timeout:g} s{hint}")

    @contextlib.contextmanager
    def _monitor_handshakes(self) -> Iterator[zmq.Socket[bytes]]:
        """Opens a second connection, which sends no request. Yields a socket that receives its failed handshakes."""
        with self._create_socket() as probe, probe.get_monitor_socket(_HANDSHAKE_FAILURES) as monitor:
            try:
                probe.reconnect_ivl = _PROBE_INTERVAL_MS
                self._start_connection(probe)
                yield monitor
            finally:
                probe.disable_monitor()

    def _diagnose_handshake_failure(self, event: int) -> str:
        """Raises ServerUnavailable if the server rejected the key. Otherwise returns a hint for the timeout's message.

        A server that cannot decrypt the handshake just disconnects, as does a tunnel whose server is still starting.
        """
        if event == zmq.EVENT_HANDSHAKE_FAILED_AUTH:
            raise ServerUnavailable(
                f"{self.address} rejected the client key; the operator must add your public key to --allow"
            )
        if self._keys:
            return "; its handshake failed, so check that the server uses keys, and that server_key is its public key"
        return "; its handshake failed, so check whether the server requires keys (key and server_key)"

    def _create_socket(self) -> zmq.Socket[bytes]:
        socket: zmq.Socket[bytes] = zmq.Context.instance().socket(zmq.REQ)
        socket.linger = 0
        socket.rcvtimeo = _POLL_INTERVAL_MS
        socket.sndtimeo = _POLL_INTERVAL_MS
        socket.ipv6 = self.address.startswith("tcp://[")
        return socket

    def _start_connection(self, socket: zmq.Socket[bytes]) -> None:
        if self._keys:
            socket.curve_secretkey, socket.curve_serverkey = self._keys
            socket.curve_publickey = zmq.curve_public(self._keys[0])
        socket.connect(self.address)

    def _connect(self) -> zmq.Socket[bytes]:
        if self.closed:
            raise DialgymError("the environment is closed")
        socket = self._create_socket()
        try:
            self._start_connection(socket)
        except zmq.ZMQError as error:
            socket.close()
            raise ValueError(
                f"cannot connect to address {self.address!r}, expected tcp://HOST:PORT or ipc://PATH: "
                f"{zmq.strerror(error.errno or 0)}"
            ) from None
        self._socket = socket
        return socket

    def _disconnect(self) -> None:
        if self._socket is not None:
            self._socket.close()
            self._socket = None
