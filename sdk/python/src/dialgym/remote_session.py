"""A session on the server: request sequencing, thread and fork safety, and recovery of a lost session."""

import contextlib
import dataclasses
import json
import os
import secrets
import threading
import weakref
from collections.abc import Iterator, Mapping
from typing import Any, NoReturn

import numpy as np

from .arguments import make_absolute_path
from .connection import Connection
from .errors import CopyError, DialgymError, RequestError
from .replies import (
    Flags,
    Observation,
    ReplyDecoder,
    StepResult,
    TextReplyDecoder,
    TextStepResult,
    decode_text_reply,
    select_format,
)
from .session import Commands, OpenRequest, Session, SingleStep, require_started
from .streams import ResetRequest, StreamPositions
from .task_ids import resolve_task_id

PROTOCOL_VERSION = 1
_CLOSE_TIMEOUT_SECONDS = 1
_BINARY_STEP = b'"op":"step"}\0'
_MAX_CALLS_BYTES = 200 << 10  # With a null for each other environment, a request stays under the protocol's 256 KiB.

_sessions: weakref.WeakSet["RemoteSession"] = weakref.WeakSet()


class RemoteSession(Session):
    """Owns its connection. A forked child does not share the server's session: its first `reset` opens a new one."""

    # The calls of step_text, and the replies so far, with which a repeat after a timeout continues.
    _interrupted_batch: tuple[list[str | None], list[bytes]]

    def __init__(self, request: OpenRequest, server_options: Mapping[str, Any]) -> None:
        self.request = request
        # The working directory may have changed when the session is reopened.
        key_paths = {
            name: make_absolute_path(path) for name in ("key", "server_key") if (path := server_options.get(name))
        }
        self._server_options = {**server_options, **key_paths}
        self._finalizer: weakref.finalize[..., RemoteSession] | None = None
        self._detach()

        reply = self._open()
        self.description, self.dialogue_count = reply["task"], reply["dialogues"]
        action_count = len(self.description["action_names"])
        decoder_class = TextReplyDecoder if request.action_mode == "text" else ReplyDecoder
        self.decoder = decoder_class(request.env_count, self.description["observation_width"], action_count)
        self.last_reply: bytes | None = None
        self._positions = StreamPositions(request.env_count)

    def __getstate__(self) -> NoReturn:
        raise CopyError(
            f"a remote environment cannot be copied or pickled, because its dialogues are on the server at "
            f"{self._server_options['address']}; call make in each process, or omit address"
        )

    def call(self, op: str, **fields: Any) -> dict[str, Any]:
        with self.lock:
            return self._get_connection().call(op, session=self._id, **fields)

    def step(self, commands: Commands) -> StepResult:
        body = _BINARY_STEP + commands.tobytes() if isinstance(commands, np.ndarray) else _encode_step(commands)
        with self.lock:
            return self._decode_reply(self._send_sequenced(body))

    def step_text(self, commands: list[str | None]) -> TextStepResult:
        """A model's calls must never raise, so a batch that exceeds one request's size takes several."""
        with self.lock:
            if self._interrupted_batch[0] != commands:
                self._interrupted_batch = commands, []
            replies, ranges = self._interrupted_batch[1], list(_split_calls(commands))
            for part in ranges[len(replies) :]:
                padded = [None] * part.start + commands[part.start : part.stop] + [None] * (len(commands) - part.stop)
                is_stepped = np.array([command is not None for command in padded])
                replies.append(self._send_sequenced(_encode_step(padded), is_stepped=is_stepped))
            self._interrupted_batch = [], []
        return _merge_text_results(list(map(decode_text_reply, replies)), ranges)

    def step_single(self, index: int) -> SingleStep:
        with self.lock:
            reply = self._send_sequenced(_BINARY_STEP + index.to_bytes(8, "little"))
        observation, mask, (reward, failure_index, done, success) = self.decoder.decode_single(reply)
        outcome = self.describe_outcome(success, failure_index) if done else {}
        return observation, reward, done, False, {"action_mask": mask, **outcome}

    def reset(self, request: ResetRequest) -> StepResult:
        return self._decode_reply(self._send_reset(request))

    def reset_text(self, request: ResetRequest) -> TextStepResult:
        return decode_text_reply(self._send_reset(request))

    def _send_reset(self, request: ResetRequest) -> bytes:
        with self.lock:
            self._interrupted_batch = [], []
            can_reopen = self.request.scored is None and request.mask is None
            if not can_reopen or (self.connection and not self.connection.closed):
                try:
                    return self._send_sequenced(request.encode(), request)
                except RequestError as error:
                    # A step that returns "failed" ends its session too.
                    if not can_reopen or error.code not in ("unknown_session", "failed"):
                        raise
            self._reopen(request)
            return self._send_sequenced(request.encode(), request)

    def close(self) -> None:
        with self.lock:
            if self._finalizer:
                self._finalizer()

    def get_masks(self) -> Flags:
        return self.decoder.decode_masks(require_started(self.last_reply))

    def get_observations(self) -> Observation:
        return self._decode_reply(require_started(self.last_reply)).observations

    def _decode_reply(self, reply: bytes) -> StepResult:
        return self.decoder.decode(reply, has_final_rows=self.request.autoreset == "same_step")

    def _get_connection(self) -> Connection:
        if self.connection is None:
            is_scored = self.request.scored is not None
            remedy = "use it in the process that created it" if is_scored else "call reset() to open a new session"
            raise RequestError("unknown_session", f"this remote environment is a copy made by fork; {remedy}")
        return self.connection

    def _detach(self) -> None:
        """Drops the connection without closing it. After a fork, a thread that no longer exists may hold the lock."""
        if self._finalizer:
            self._finalizer.detach()
        self.connection: Connection | None = None
        self.lock = threading.RLock()
        self._pending: tuple[bytes, ResetRequest | None, Flags | bool] | None = None
        self._interrupted_batch = [], []
        _sessions.add(self)

    def _open(self) -> dict[str, Any]:
        connection = Connection(**self._server_options)
        try:
            task = resolve_task_id(self.request.task, lambda: connection.call("list")["tasks"])
            self.request = dataclasses.replace(self.request, task=task)
            reply_format = "json" if self.request.action_mode == "text" else select_format(self.request.env_count)
            nonce = secrets.token_hex(16)
            reply = connection.call("open", **self.request.get_fields(), format=reply_format, nonce=nonce)
            if reply["protocol"] != PROTOCOL_VERSION:
                raise DialgymError(f"the server uses protocol {reply['protocol']}, expected {PROTOCOL_VERSION}")
        except BaseException:
            connection.close()
            raise
        self._id: str = reply["session"]
        self._request_template = b'{"session":"%b","seq":%%d,%%b' % self._id.encode()
        self._sequence = 1
        self._pending = None
        self._finalizer = weakref.finalize(self, _close_session, connection, self._id, self.lock)
        self.connection = connection
        return reply

    def _reopen(self, next_request: ResetRequest) -> None:
        self.close()
        description = self._open()["task"]
        try:
            if changed := [key for key, value in self.description.items() if description.get(key) != value]:
                raise DialgymError(
                    f"task {self.request.task!r} has changed on the server, in {changed}; make a new environment"
                )
            for request in self._positions.generate_replay_requests(next_request):
                self._get_connection().send_request(self._request_template % (self._sequence, request.encode()))
                self._sequence += 1
        except BaseException:
            self.close()
            raise

    def _send_sequenced(self, body: bytes, reset: ResetRequest | None = None, is_stepped: Flags | bool = True) -> bytes:
        connection = self.connection or self._get_connection()
        if self._pending and self._pending[0] != body:
            # The server may or may not have received an interrupted request. Repeating it removes the ambiguity.
            with contextlib.suppress(RequestError):
                self._send_sequenced(*self._pending)
        self._pending = body, reset, is_stepped
        try:
            reply = connection.send_request(self._request_template % (self._sequence, body))
        except RequestError as error:
            self._pending = None
            if error.code == "unknown_session" and self.request.scored is None:
                raise RequestError(error.code, f"{error.message}; reset() without a mask opens a new session") from None
            raise
        if reset is not None:
            self._positions.record_reset(reset)
        elif self.request.autoreset == "same_step":
            self._positions.record_new_dialogues(self.decoder.view_done(reply))
        elif self.request.autoreset == "next_step":
            self._positions.record_new_dialogues(
                ~self.decoder.view_running(require_started(self.last_reply)) & is_stepped
            )
        self._sequence, self._pending, self.last_reply = self._sequence + 1, None, reply
        return reply


def _encode_step(commands: list[Any]) -> bytes:
    """Returns the JSON fields and the closing brace."""
    return json.dumps({"op": "step", "actions": commands}, ensure_ascii=False, separators=(",", ":")).encode()[1:]


def _split_calls(commands: list[str | None]) -> Iterator[range]:
    """Yields ranges of environment indexes whose calls fit in one request."""
    start, byte_count = 0, 0
    for index, command in enumerate(commands):
        call_bytes = len(json.dumps(command, ensure_ascii=False).encode())
        if byte_count + call_bytes > _MAX_CALLS_BYTES:
            yield range(start, index)
            start, byte_count = index, 0
        byte_count += call_bytes
    yield range(start, len(commands))


def _merge_text_results(results: list[TextStepResult], ranges: list[range]) -> TextStepResult:
    """Takes the environments of each range from the result of its request."""
    if len(results) == 1:
        return results[0]
    merged = TextStepResult._make([] for _ in TextStepResult._fields)
    for result, part in zip(results, ranges, strict=True):
        for name in TextStepResult._fields:
            getattr(merged, name).extend(getattr(result, name)[part.start : part.stop])
    for result in results:
        merged.observations.extend(result.observations[len(result.done) :])
    return merged


def _close_session(connection: Connection, session_id: str, lock: contextlib.AbstractContextManager[Any]) -> None:
    with lock, contextlib.closing(connection):  # At exit, a daemon thread may still be using the socket.
        connection.timeout = min(connection.timeout, _CLOSE_TIMEOUT_SECONDS)
        with contextlib.suppress(DialgymError):  # The session no longer exists, or will expire.
            connection.call("close", session=session_id)


def _detach_sessions() -> None:
    for session in list(_sessions):
        session._detach()


os.register_at_fork(after_in_child=_detach_sessions)
