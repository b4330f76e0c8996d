"""The interface between the environment classes and a batch of dialogues, in this process or on a server."""

import abc
import contextlib
import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from .arguments import convert_option, convert_to_int
from .errors import DialgymError
from .replies import Flags, Observation, StepResult, TextStepResult
from .streams import ResetRequest

# For each environment: an index; or an entry of the protocol's `actions`.
Commands = NDArray[np.int64] | list[Any]
SingleStep = tuple[Observation, float, bool, bool, dict[str, Any]]
_Value = TypeVar("_Value")


def require_started(last_value: _Value | None) -> _Value:
    if last_value is None:
        raise DialgymError("there is no action mask or observation before the first reset()")
    return last_value


@dataclasses.dataclass(frozen=True)
class OpenRequest:
    """The fields of the protocol's `open`."""

    task: str
    env_count: int
    options: Mapping[str, Any]
    autoreset: str = "disabled"
    split: str = "training"
    info_keys: Sequence[str] = ()
    scored: Mapping[str, Any] | None = None
    action_mode: str = "index"

    def __post_init__(self) -> None:
        if not isinstance(self.task, str):
            raise TypeError(f"task must be a string such as 'demo/env3', got {self.task!r}")

    def get_fields(self) -> dict[str, Any]:
        options = {name: convert_option("task_options", name, value) for name, value in self.options.items()}
        fields = {"task": self.task, "envs": self.env_count, "options": options, "autoreset": self.autoreset}
        # A server of version 0.1.0 rejects these three fields.
        if self.split != "training":
            fields["split"] = self.split
        if self.info_keys:
            fields["keys"] = self.info_keys
        if self.action_mode == "text":
            fields["action_mode"] = self.action_mode
        return fields | {"scored": self.scored}


class Session(abc.ABC):
    """Every public method is thread-safe. Hold `lock` to make several calls atomic."""

    request: OpenRequest
    description: dict[str, Any]
    dialogue_count: int | None  # Of a scored session.
    lock: contextlib.AbstractContextManager[Any]

    @abc.abstractmethod
    def call(self, op: str, **fields: Any) -> dict[str, Any]:
        """Sends a request that changes no dialogue."""

    @abc.abstractmethod
    def step(self, commands: Commands) -> StepResult: ...

    @abc.abstractmethod
    def reset(self, request: ResetRequest) -> StepResult:
        """A reset of all environments reopens a session that is closed or lost, unless it is scored."""

    @abc.abstractmethod
    def step_text(self, commands: list[str | None]) -> TextStepResult:
        """In text mode, in place of `step`. An entry is a result of `encode_tool_call`, "reset" or None."""

    @abc.abstractmethod
    def reset_text(self, request: ResetRequest) -> TextStepResult:
        """In text mode, in place of `reset`."""

    @abc.abstractmethod
    def step_single(self, index: int) -> SingleStep:
        """Gymnasium's `step`, for a session of one environment and an index from 0."""

    def reset_single(self) -> tuple[Observation, dict[str, Any]]:
        """Gymnasium's `reset`, without a seed."""
        result = self.reset(ResetRequest())
        return result.observations[0], {"action_mask": result.masks[0]}

    @abc.abstractmethod
    def close(self) -> None: ...

    @abc.abstractmethod
    def get_masks(self) -> Flags: ...

    @abc.abstractmethod
    def get_observations(self) -> Observation: ...

    def describe_outcome(self, success: bool, failure_index: int) -> dict[str, Any]:
        """Returns the entries of `info` for a dialogue's last step."""
        failure = self.description["failure_causes"][failure_index] if failure_index >= 0 else None
        return {"success": bool(success), "is_success": bool(success), "failure": failure}

    def get_transcript(self, env_index: int, reveal_hidden: bool) -> dict[str, Any]:
        reply = self.call("transcript", env=convert_to_int("env", env_index), reveal_hidden=bool(reveal_hidden))
        return cast(dict[str, Any], reply["transcript"])

    def query_database(self, constraints: Mapping[str, Any]) -> list[dict[str, str]]:
        if not isinstance(constraints, Mapping):
            raise TypeError(f"constraints must be a dict such as {{'food': 'thai'}}, got {constraints!r}")
        values = {name: convert_option("constraints", name, value) for name, value in constraints.items()}
        rows: list[dict[str, str]] = []
        while True:
            reply = self.call("query", constraints=values, offset=len(rows))
            rows += reply["rows"]
            if not reply["more"]:
                return rows
