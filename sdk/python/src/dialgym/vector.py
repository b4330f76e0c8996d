"""A batch of environments, stepped by one call."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Unpack, cast

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode
from numpy.typing import ArrayLike, NDArray

from .actions import ToolCalls, create_batch_space, validate_action_mode
from .arguments import convert_to_int
from .env import Env
from .errors import DialgymError
from .infos import list_info_keys
from .rendering import render_transcript, validate_render_mode
from .replies import Flags, StepResult, TextStepResult
from .session import OpenRequest
from .streams import create_reset_request
from .task_attributes import TaskAttributesMixin
from .transports import SessionOptions, open_session


class VectorEnv(TaskAttributesMixin, gymnasium.vector.VectorEnv[Any, Any, NDArray[Any]]):
    """`num_envs` environments in one session. See `dialgym.make_vec`."""

    def __init__(
        self,
        task: str,
        num_envs: int = 1,
        *,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        action_mode: str = "index",
        info_keys: Iterable[str] | None = None,
        split: str = "training",
        on_masked: str = "waste",
        task_options: Mapping[str, Any] | None = None,
        render_mode: str | None = None,
        **session_options: Unpack[SessionOptions],
    ) -> None:
        self.num_envs = convert_to_int("num_envs", num_envs)
        self.autoreset_mode = AutoresetMode(autoreset_mode)
        self.metadata = {**Env.metadata, "autoreset_mode": self.autoreset_mode}
        self.render_mode = validate_render_mode(render_mode)
        options = {"on_masked": on_masked, **(task_options or {})}
        keys = list_info_keys(info_keys, validate_action_mode(action_mode))
        request = OpenRequest(
            task, self.num_envs, options, self.autoreset_mode.name.lower(), split, keys, action_mode=action_mode
        )
        session = open_session(request, **session_options)
        self.single_observation_space, self.single_action_space = self._attach_session(session, action_mode)
        self.observation_space = create_batch_space(self.single_observation_space, self.num_envs)
        self.action_space = create_batch_space(self.single_action_space, self.num_envs)
        self._all_envs_mask = np.ones(self.num_envs, np.bool_)
        self._no_envs_mask = ~self._all_envs_mask

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        """With one seed s, environment 0 gets the stream of s, and environment i a stream derived from (s, i).

        A list gives each environment its own seed. `options={"reset_mask": flags}` resets a subset.
        If the session is lost, a reset of all environments opens a new one.
        """
        if self.closed:
            raise DialgymError("the environment is closed")
        if unknown_options := set(options or {}) - {"reset_mask"}:
            raise ValueError(f"reset takes only the option reset_mask, got {sorted(unknown_options)}")
        mask = np.array(options["reset_mask"]) if options else self._all_envs_mask.copy()
        if mask.shape != (self.num_envs,) or mask.dtype != np.bool_:
            raise ValueError(f"reset_mask must be {self.num_envs} booleans, got {mask.dtype} of shape {mask.shape}")
        if np.ndim(cast(ArrayLike, seed)) > 0:
            request = create_reset_request(self.num_envs, seeds=cast(Sequence[int | None], seed), mask=mask)
        else:
            batch_seed = None if seed is None else convert_to_int("seed", seed)
            super().reset(seed=batch_seed)
            request = create_reset_request(self.num_envs, batch_seed, mask=mask)
        observations: Any
        with self._session.lock:
            if self.action_mode == "text":
                text_result = self._session.reset_text(request)
                observations, info = tuple(text_result.observations), self._create_text_info(text_result)
            else:
                result = self._session.reset(request)
                observations, info = result.observations, {"action_mask": result.masks, "_action_mask": mask}
            info |= self._fetch_info()
        for key in info:
            if key.startswith("_"):
                info[key] &= mask
        return observations, info

    def step(self, actions: Any) -> tuple[Any, NDArray[np.float64], Flags, Flags, dict[str, Any]]:
        """Executes one action in each environment, and returns (observations, rewards, terminated, truncated, info)."""
        if isinstance(self._action_kind, ToolCalls):
            return self._step_text(self._action_kind.convert_batch(actions, self.num_envs))
        result, optional_info = self._send_actions(actions)
        done = result.done
        info: dict[str, Any] = {
            "action_mask": result.masks,
            "_action_mask": self._all_envs_mask.copy(),
            **optional_info,
        }
        if done.item(done.argmax()):  # any() takes several times as long.
            outcome = _describe_outcomes(done, result.success, result.failures)
            info |= outcome
            if self.autoreset_mode is AutoresetMode.SAME_STEP:
                final_masks = _scatter_rows(result.final_masks, done)
                info |= {
                    "final_obs": _scatter_rows(result.final_observations, done),
                    "_final_obs": done.copy(),
                    "final_info": {"action_mask": final_masks, "_action_mask": done.copy(), **outcome},
                    "_final_info": done.copy(),
                }
        return result.observations, result.rewards, done, self._no_envs_mask.copy(), info

    def _step_text(self, commands: list[str | None]) -> tuple[Any, NDArray[np.float64], Flags, Flags, dict[str, Any]]:
        with self._session.lock:
            result, optional_info = self._session.step_text(commands), self._fetch_info()
        done = np.array(result.done)
        info = self._create_text_info(result) | optional_info
        if any(result.done):
            outcome = _describe_outcomes(done, np.array(result.success), np.array(result.failures, np.int32))
            info |= outcome
            if self.autoreset_mode is AutoresetMode.SAME_STEP:
                final_observations = np.full(self.num_envs, None, object)
                final_observations[done] = result.observations[self.num_envs :]
                info |= {"final_obs": final_observations, "_final_obs": done.copy()}
                info |= {"final_info": self._create_text_info(result) | outcome, "_final_info": done.copy()}
        observations = tuple(result.observations[: self.num_envs])
        return observations, np.array(result.rewards), done, self._no_envs_mask.copy(), info

    def _create_text_info(self, result: TextStepResult) -> dict[str, Any]:
        return {
            "tool_error": np.array(result.tool_errors),
            "_tool_error": self._all_envs_mask.copy(),
            "turn_count": np.array(result.turn_counts),
            "_turn_count": self._all_envs_mask.copy(),
        }

    def _send_actions(self, actions: Any) -> tuple[StepResult, dict[str, NDArray[Any]]]:
        """Also returns the entries of `info_keys`."""
        commands = self._action_kind.convert_batch(actions, self.num_envs)
        with self._session.lock:
            return self._session.step(commands), self._fetch_info()

    def action_masks(self) -> Flags:
        """Returns a row for each environment, with True for each action that is currently allowed."""
        return self._get_masks()

    def transcript(self, env: int, reveal_hidden: bool = False) -> dict[str, Any]:
        """As `Env.transcript`, for the environment with the index `env`."""
        return self._session.get_transcript(env, reveal_hidden)

    def render(self) -> Any:
        """Returns the current dialogue of each environment, as `Env.render` does."""
        if self.render_mode is None:
            return None
        return tuple(render_transcript(self.transcript(index), self.render_mode) for index in range(self.num_envs))

    def close_extras(self, **kwargs: Any) -> None:
        self._session.close()


def _describe_outcomes(done: Flags, success: Flags, failures: NDArray[np.int32]) -> dict[str, Any]:
    return {
        "success": success,
        "_success": done.copy(),
        "is_success": success.copy(),
        "_is_success": done.copy(),
        "failure": failures,
        "_failure": done.copy(),
    }


def _scatter_rows(rows: NDArray[Any], mask: Flags) -> NDArray[Any]:
    """Returns an array with `rows` where `mask` is true, and zeros elsewhere."""
    array = np.zeros((len(mask), rows.shape[1]), rows.dtype)
    array[mask] = rows
    return array
