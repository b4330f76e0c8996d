"""A session in this process: thread safety, copies and forks."""

import dataclasses
import json
import os
import sys
import threading
import warnings
import weakref
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np

from .arguments import StrPath, convert_to_int, format_options, make_absolute_path
from .errors import CopyError
from .native import import_native, preserve_torch_thread_count
from .plugins import loader
from .plugins.base import Plugin
from .plugins.definitions import register_class
from .replies import Flags, Observation, StepResult, TextStepResult
from .session import Commands, OpenRequest, Session, SingleStep, require_started
from .streams import ResetRequest
from .task_ids import resolve_task_id

if TYPE_CHECKING:
    from . import _native

_MAX_THREADS = 1024
_ATTACHED_NAMES = ("lock", "step_single", "reset_single")

_sessions: weakref.WeakSet["LocalSession"] = weakref.WeakSet()
_sessions_lock = threading.RLock()
_sessions_at_fork: list["LocalSession"] = []
_has_inherited_torch = False


class ScoringSettings(NamedTuple):
    """What a server's operator would set."""

    seed: int = 1
    dialogue_count: int = 0  # 0 for the task's.
    output_directory: StrPath = ""  # Empty to store nothing.


def list_local_tasks() -> list[dict[str, Any]]:
    return list(import_native().list_tasks()["tasks"])


class LocalSession(Session):
    """A copy made by fork, deepcopy or pickle continues as the original would, unless the session is scored."""

    def __init__(
        self,
        request: OpenRequest,
        scoring: ScoringSettings,
        encoder: StrPath | type | None,
        encoder_options: Mapping[str, Any] | None,
        threads: int | None,
    ) -> None:
        self._thread_count = 0 if threads is None else convert_to_int("threads", threads)
        if threads is not None and not 1 <= self._thread_count <= _MAX_THREADS:
            raise ValueError(f"threads must be None or from 1 to {_MAX_THREADS}, got {threads!r}")
        if encoder_options and not encoder:
            raise ValueError(f"encoder_options requires an encoder, got {encoder_options!r} without one")
        self.request = dataclasses.replace(request, task=resolve_task_id(request.task, list_local_tasks))
        self._encoder = "" if encoder is None else resolve_plugin_name("encoder", encoder)
        self._encoder_options = dict(encoder_options or {})
        with loader.pin_classes([encoder] if isinstance(encoder, type) else []):
            self._attach(self._open(scoring))

        reply = self._native.describe()
        self.description, self.dialogue_count = reply["task"], reply["dialogues"]
        # A file option now has an absolute path, with which a copy can be opened from any working directory.
        options = {name: self.description["options"].get(name, value) for name, value in request.options.items()}
        self.request = dataclasses.replace(self.request, options=options)
        for name, value in self._encoder_options.items():
            self._encoder_options[name] = reply["encoder_options"].get(name, value)
        if self.description["encoder_untrained"]:
            message = (
                f"the encoder {self.description['encoder']} is untrained; pass the directory of a run that uses it"
            )
            warnings.warn(message, stacklevel=5)

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        self._require_copyable()
        with self.lock:
            native = self._native.copy()
        duplicate = object.__new__(type(self))
        vars(duplicate).update(vars(self))
        duplicate._attach(native)
        return duplicate

    def __getstate__(self) -> dict[str, Any]:
        self._require_copyable()
        with self.lock:
            state = {name: value for name, value in vars(self).items() if name not in _ATTACHED_NAMES}
            return state | {"_native": self._native.save_state()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        native = self._open(ScoringSettings())
        native.load_state(state["_native"])
        self._attach(native)

    def call(self, op: str, **fields: Any) -> dict[str, Any]:
        with self.lock:
            return self._native.answer_request(json.dumps({"op": op, "session": "local", **fields}))

    def step(self, commands: Commands) -> StepResult:
        with self.lock:
            if isinstance(commands, np.ndarray):
                return StepResult._make(self._native.step_indexes(commands))
            return StepResult._make(self._native.step_commands(commands, None, None))

    def reset(self, request: ResetRequest) -> StepResult:
        commands = request.list_commands(self.request.env_count)
        with self.lock:
            return StepResult._make(self._native.step_commands(commands, request.seed, request.seeds))

    def step_text(self, commands: list[str | None]) -> TextStepResult:
        with self.lock:
            return TextStepResult._make(self._native.step_text(commands, None, None))

    def reset_text(self, request: ResetRequest) -> TextStepResult:
        commands = request.list_commands(self.request.env_count)
        with self.lock:
            return TextStepResult._make(self._native.step_text(commands, request.seed, request.seeds))

    def step_single(self, index: int) -> SingleStep:
        with self.lock:
            return self._native.step_single(index)

    def reset_single(self) -> tuple[Observation, dict[str, Any]]:
        with self.lock:
            return self._native.reset_single()

    def close(self) -> None:
        with self.lock:
            self._native.close()

    def get_masks(self) -> Flags:
        with self.lock:
            return require_started(self._native.copy_masks())

    def get_observations(self) -> Observation:
        with self.lock:
            return require_started(self._native.copy_observations())

    def _open(self, scoring: ScoringSettings) -> "_native.Session":
        if self._encoder and _has_inherited_torch:
            sys.modules["torch"].set_num_threads(1)
        with preserve_torch_thread_count():
            native: _native.Session = import_native().Session(
                json.dumps({"op": "open", **self.request.get_fields()}),
                self._encoder,
                format_options("encoder", self._encoder_options),
                self._thread_count,
                scoring.output_directory and make_absolute_path(scoring.output_directory),
                str(scoring.seed),
                str(scoring.dialogue_count),
            )
        return native

    def _attach(self, native: "_native.Session") -> None:
        self._native = native
        self.lock: threading.RLock = threading.RLock()
        if not self._encoder:  # These native methods are then atomic, and the lock would add a tenth to a step.
            vars(self).update(step_single=native.step_single, reset_single=native.reset_single)
        with _sessions_lock:
            _sessions.add(self)

    def _require_copyable(self) -> None:
        if self.request.scored:
            raise CopyError("a scored environment cannot be copied or pickled, because each test dialogue runs once")


def resolve_plugin_name(parameter: str, name: StrPath | type) -> str:
    """Returns an id, an absolute path, or the name of a plugin class."""
    if isinstance(name, type) and issubclass(name, Plugin) and name.__module__ != Plugin.__module__:
        return register_class(name)
    if not isinstance(name, str | os.PathLike):
        raise TypeError(
            f"{parameter} must be an id, a plugin's path or class, or a saved run's directory, got {name!r}"
        )
    if isinstance(name, str) and not (name and import_native().is_plugin_path(name)):
        return name
    return str(make_absolute_path(name))


def _lock_sessions() -> None:
    """Waits for the calls of other threads, so that the child inherits no partial step."""
    _sessions_lock.acquire()
    for session in list(_sessions):
        session.lock.acquire()
        _sessions_at_fork.append(session)


def _unlock_sessions() -> None:
    while _sessions_at_fork:
        _sessions_at_fork.pop().lock.release()
    _sessions_lock.release()


def _adopt_sessions() -> None:
    """Replaces each lock, since the threads that were waiting for it do not exist in the child."""
    global _sessions_lock, _has_inherited_torch
    _sessions_lock, _has_inherited_torch = threading.RLock(), "torch" in sys.modules
    _sessions_at_fork.clear()
    for session in list(_sessions):
        session.lock = threading.RLock()
        if session.request.scored:
            session._native.detach()
        elif session._encoder and _has_inherited_torch:
            sys.modules["torch"].set_num_threads(1)  # OpenMP would wait for the parent's threads.


os.register_at_fork(before=_lock_sessions, after_in_parent=_unlock_sessions, after_in_child=_adopt_sessions)
