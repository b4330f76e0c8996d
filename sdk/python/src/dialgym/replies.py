"""The result of a step, and its decoding from the protocol's replies."""

import json
import struct
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Flags = NDArray[np.bool_]
Observation = NDArray[np.float32]

_HEADER_BYTES = 32
_SINGLE_OUTCOME = struct.Struct("<fi??")
_FLOAT32 = np.dtype("<f4")
_MIN_SPARSE_ENVS = 8  # The dense format is faster for fewer environments.


class StepResult(NamedTuple):
    """Each array has a row for each environment. With SAME_STEP, the final ones have one for each that is done."""

    rewards: NDArray[np.float64]
    failures: NDArray[np.int32]
    done: Flags
    success: Flags
    running: Flags
    masks: NDArray[np.int8]
    observations: Observation
    final_masks: NDArray[np.int8]
    final_observations: Observation


class TextStepResult(NamedTuple):
    """Each list has an entry per environment. With SAME_STEP, `observations` has one more for each that is done."""

    rewards: list[float]
    failures: list[int]
    done: list[bool]
    success: list[bool]
    running: list[bool]
    tool_errors: list[bool]
    turn_counts: list[int]
    observations: list[str]


def decode_text_reply(reply: bytes) -> TextStepResult:
    fields = json.loads(reply)
    fields["rewards"] = list(map(float, fields["rewards"]))
    return TextStepResult._make(fields[name] for name in TextStepResult._fields)


def select_format(env_count: int) -> str:
    return "sparse" if env_count >= _MIN_SPARSE_ENVS else "dense"


class ReplyDecoder:
    def __init__(self, env_count: int, observation_width: int, action_count: int) -> None:
        self._env_count = env_count
        self._observation_width = observation_width
        self._action_count = action_count
        self._is_sparse = select_format(env_count) == "sparse"
        self._done_offset = _HEADER_BYTES + 8 * env_count
        self._running_offset = _HEADER_BYTES + 10 * env_count
        self._masks_offset = _HEADER_BYTES + 11 * env_count

    def _get_observations_offset(self, row_count: int) -> int:
        return (self._masks_offset + row_count * self._action_count + 3) // 4 * 4

    def view_done(self, reply: bytes) -> Flags:
        return np.frombuffer(reply, np.bool_, self._env_count, self._done_offset)

    def view_running(self, reply: bytes) -> Flags:
        return np.frombuffer(reply, np.bool_, self._env_count, self._running_offset)

    def decode_masks(self, reply: bytes) -> Flags:
        masks = np.frombuffer(reply, np.bool_, self._env_count * self._action_count, self._masks_offset)
        return masks.reshape(self._env_count, -1).copy()

    def decode_single(self, reply: bytes) -> tuple[Observation, NDArray[np.int8], tuple[float, int, bool, bool]]:
        """For one environment, in less time than `decode`. The tuple is (reward, failure, done, success)."""
        observation = np.frombuffer(reply, _FLOAT32, -1, self._get_observations_offset(1)).copy()
        mask = np.frombuffer(reply, np.int8, self._action_count, self._masks_offset).copy()
        return observation, mask, _SINGLE_OUTCOME.unpack_from(reply, _HEADER_BYTES)

    def decode(self, reply: bytes, has_final_rows: bool = False) -> StepResult:
        """Returns newly allocated arrays."""
        env_count = self._env_count
        flags = np.frombuffer(reply, np.bool_, 3 * env_count, self._done_offset)
        done, success, running = flags.reshape(3, env_count).copy()
        row_count = env_count + int(np.count_nonzero(done)) if has_final_rows else env_count
        offset = self._get_observations_offset(row_count)
        if self._is_sparse:
            nonzero_count = (len(reply) - offset) // 8
            observations = np.zeros(row_count * self._observation_width, np.float32)
            indices = np.frombuffer(reply, "<u4", nonzero_count, offset).astype(np.intp)
            observations[indices] = np.frombuffer(reply, _FLOAT32, nonzero_count, offset + 4 * nonzero_count)
        else:
            observations = np.frombuffer(reply, _FLOAT32, -1, offset).copy()
        masks = np.frombuffer(reply, np.int8, row_count * self._action_count, self._masks_offset)
        mask_rows, observation_rows = masks.reshape(row_count, -1).copy(), observations.reshape(row_count, -1)
        return StepResult(
            np.frombuffer(reply, _FLOAT32, env_count, _HEADER_BYTES).astype(np.float64),
            np.frombuffer(reply, "<i4", env_count, _HEADER_BYTES + 4 * env_count).copy(),
            done,
            success,
            running,
            mask_rows[:env_count],
            observation_rows[:env_count],
            mask_rows[env_count:],
            observation_rows[env_count:],
        )


class TextReplyDecoder(ReplyDecoder):
    """Reads the flags of a text session's replies, which are JSON."""

    def view_done(self, reply: bytes) -> Flags:
        return np.array(decode_text_reply(reply).done)

    def view_running(self, reply: bytes) -> Flags:
        return np.array(decode_text_reply(reply).running)
