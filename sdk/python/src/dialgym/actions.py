"""The kinds of action, with their spaces and their conversion to the protocol's commands."""

import json
import operator
import string
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from gymnasium import Space, spaces
from gymnasium.vector.utils import batch_space

from .acts import Act
from .errors import RequestError
from .session import Commands

ACTION_MODES = ["index", "act", "text"]
_MAX_ACT_BYTES = 16384
_MAX_TOOL_CALL_BYTES = 16384
_MAX_OBSERVATION_LENGTH = 1 << 20
_PRINTABLE_CHARACTERS = string.ascii_letters + string.digits + string.punctuation + " "
_INDEX_DTYPE = np.dtype("<i8")


class ActSpace(spaces.Text):
    """Any text or Act. A sample is random text, which no task accepts as an act."""

    def __init__(self) -> None:
        super().__init__(_MAX_ACT_BYTES, charset=_PRINTABLE_CHARACTERS)

    def contains(self, x: Any) -> bool:
        return isinstance(x, str | Act) and len(str(x)) <= self.max_length

    def __repr__(self) -> str:
        return "ActSpace()"


class ToolCallSpace(spaces.Text):
    """Any text or dict. A sample is random text, which gets a tool error."""

    def __init__(self) -> None:
        super().__init__(_MAX_TOOL_CALL_BYTES, charset=_PRINTABLE_CHARACTERS)

    def contains(self, x: Any) -> bool:
        return isinstance(x, str | Mapping)

    def __repr__(self) -> str:
        return "ToolCallSpace()"


class TextObservationSpace(spaces.Text):
    """Any text, since a domain's values may have any character."""

    def __init__(self) -> None:
        super().__init__(_MAX_OBSERVATION_LENGTH, min_length=0, charset=_PRINTABLE_CHARACTERS + "\n")

    def contains(self, x: Any) -> bool:
        return isinstance(x, str) and len(x) <= self.max_length

    def __repr__(self) -> str:
        return "TextObservationSpace()"


class IndexActions:
    """The index of one action."""

    def __init__(self, action_count: int) -> None:
        self._action_count = action_count

    def create_space(self) -> Space[Any]:
        return spaces.Discrete(self._action_count)

    def convert_action(self, action: Any) -> Commands:
        try:
            index = operator.index(action)
        except TypeError:
            index = -1
        if not 0 <= index < 2**63:  # Negative values are the protocol's commands.
            raise self._create_error("action must be an integer", action)
        return np.array([index])

    def convert_batch(self, actions: Any, env_count: int) -> Commands:
        array = np.asarray(actions)
        _check_length(array.size, env_count)
        if array.dtype.kind in "iu":
            indexes = array.astype(_INDEX_DTYPE, copy=False).ravel()
            if indexes.item(indexes.argmin()) >= 0:  # min() takes several times as long.
                return indexes
        raise self._create_error("actions must be integers", array)

    def _create_error(self, requirement: str, value: Any) -> RequestError:
        is_act = isinstance(value, str | Act) or (isinstance(value, np.ndarray) and value.dtype.kind == "U")
        hint = '; a full act needs action_mode="act"' if is_act else ""
        return RequestError(
            "bad_action", f"{requirement} in the range 0..{self._action_count - 1}, got {value!r}{hint}"
        )


class SetActions:
    """A 0 or a 1 for each action of a multi-binary task."""

    def __init__(self, action_count: int) -> None:
        self._action_count = action_count

    def create_space(self) -> Space[Any]:
        return spaces.MultiBinary(self._action_count)

    def convert_action(self, action: Any) -> Commands:
        return [np.flatnonzero(self._convert_flags("action", action, 1)).tolist()]

    def convert_batch(self, actions: Any, env_count: int) -> Commands:
        flags = self._convert_flags("each row of actions", actions, 2)
        _check_length(len(flags), env_count)
        commands: list[Any] = [[] for _ in range(env_count)]
        env_indexes, indexes = np.nonzero(flags)
        for env_index, index in zip(env_indexes.tolist(), indexes.tolist(), strict=True):
            commands[env_index].append(index)
        return commands

    def _convert_flags(self, parameter: str, value: Any, dimension_count: int) -> np.ndarray[Any, Any]:
        try:
            array = np.asarray(value)
        except ValueError:  # Its rows differ in length.
            array = np.array(None)
        has_shape = array.ndim == dimension_count and array.shape[-1] == self._action_count
        if has_shape and array.dtype.kind in "biuf" and np.array_equal(flags := array.astype(np.bool_), array):
            return flags
        raise RequestError("bad_action", f"{parameter} must be {self._action_count} zeros and ones, got {value!r:.200}")


class FullActs:
    """A full act, as text or as an Act."""

    def create_space(self) -> Space[Any]:
        return ActSpace()

    def convert_action(self, action: Any) -> Commands:
        return [self._convert_act(action)]

    def convert_batch(self, actions: Any, env_count: int) -> Commands:
        if isinstance(actions, str) or not isinstance(actions, Iterable):
            raise RequestError("bad_action", f"actions must be a list of {env_count} acts, got {actions!r:.200}")
        commands: list[Any] = list(map(self._convert_act, actions))
        _check_length(len(commands), env_count)
        return commands

    def _convert_act(self, action: Any) -> str:
        if not isinstance(action, str | Act):
            raise RequestError("bad_action", f'action must be text or an Act in action_mode "act", got {action!r:.200}')
        text = str(action).encode(errors="replace").decode()
        return "reset()" if text == "reset" else text  # The same act, and not the protocol's command.


class ToolCalls:
    """A tool call, as a dict or as JSON text."""

    def create_space(self) -> Space[Any]:
        return ToolCallSpace()

    def convert_action(self, action: Any) -> list[str | None]:
        return [encode_tool_call(action)]

    def convert_batch(self, actions: Any, env_count: int) -> list[str | None]:
        if isinstance(actions, str | bytes | Mapping) or not isinstance(actions, Iterable):
            raise RequestError("bad_action", f"actions must be a list of {env_count} tool calls, got {actions!r:.200}")
        commands: list[str | None] = list(map(encode_tool_call, actions))
        _check_length(len(commands), env_count)
        return commands


def _convert_to_json(value: Any) -> Any:
    """For the objects that a call may hold besides JSON's own."""
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    if hasattr(value, "model_dump"):  # A call of the `openai` package.
        return value.model_dump()
    raise TypeError(f"{type(value)} is not JSON")


_encode_json = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), default=_convert_to_json).encode


def encode_tool_call(call: Any) -> str:
    """Returns the protocol's command for a model's output. It never raises: what is no call gets a tool error."""
    try:
        text = call if isinstance(call, str) else _encode_json(call)
    except (TypeError, ValueError, RecursionError):
        return ""
    text = text[: _MAX_TOOL_CALL_BYTES + 1]  # A longer call gets the same error.
    if not text.isascii():
        text = text.encode(errors="replace").decode()
    return "" if text == "reset" else text  # The same error, and not the protocol's command.


ActionKind = IndexActions | SetActions | FullActs | ToolCalls


def validate_action_mode(action_mode: str) -> str:
    if action_mode not in ACTION_MODES:
        raise ValueError(f"action_mode must be one of {ACTION_MODES}, got {action_mode!r}")
    return action_mode


def select_action_kind(action_mode: str, description: Mapping[str, Any]) -> ActionKind:
    if action_mode == "act":
        return FullActs()
    if action_mode == "text":
        return ToolCalls()
    return (SetActions if description.get("multi_binary") else IndexActions)(len(description["action_names"]))


def create_batch_space(space: Space[Any], env_count: int) -> Space[Any]:
    # Gymnasium would copy a Text space and its tables for each environment.
    return spaces.Tuple([space] * env_count) if isinstance(space, spaces.Text) else batch_space(space, env_count)


def _check_length(action_count: int, env_count: int) -> None:
    if action_count != env_count:
        raise RequestError("wrong_length", f"expected {env_count} actions, got {action_count}")
