"""Stable-Baselines3's vector interface, which MaskablePPO requires. Install `dialgym[sb3]`."""

import time
from collections.abc import Sequence
from typing import Any, cast

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode
from numpy.typing import NDArray
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import base_vec_env
from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices, VecEnvStepReturn

from .agents import convert_to_sb3_masks
from .arguments import convert_to_int
from .infos import select_env_info
from .registration import make_vec
from .replies import Flags, Observation
from .task_attributes import TaskAttributesMixin


class VecEnv(TaskAttributesMixin, base_vec_env.VecEnv):
    """`num_envs` environments in one session. Takes the keywords of `dialgym.make`.

    An info's "action_mask" belongs to the returned observation. The last info of a dialogue has "episode" and
    "is_success", as under a Monitor, so SB3 logs the episode reward, the episode length and the success rate.
    `dialogue_count` is the number of finished dialogues.
    """

    def __init__(self, task: str, num_envs: int = 1, **kwargs: Any) -> None:
        if kwargs.get("action_mode") == "text":
            raise ValueError('Stable-Baselines3 takes no strings as observations, so action_mode cannot be "text"')
        self._envs = make_vec(task, num_envs, autoreset_mode=AutoresetMode.SAME_STEP, **kwargs)
        self.render_mode = self._envs.render_mode
        super().__init__(self._envs.num_envs, *self._attach_session(self._envs._session, self._envs.action_mode))
        self.metadata["render_fps"] = self._envs.metadata["render_fps"]
        self.dialogue_count = 0
        self._batch_seed: int | None = None
        self._episode_returns = np.zeros(self.num_envs)
        self._episode_lengths = np.zeros(self.num_envs, np.int64)
        self._start_time = time.monotonic()

    def seed(self, seed: int | None = None) -> Sequence[int | None]:
        """Seeds the next reset. The session derives the streams of all but environment 0, so their entries are None."""
        self._batch_seed = super().seed(None if seed is None else convert_to_int("seed", seed))[0]
        self._reset_seeds()
        return [self._batch_seed, *self._seeds[1:]]

    def reset(self) -> Observation:
        observations, info = self._envs.reset(seed=self._batch_seed)
        self._batch_seed = None
        self._episode_returns[:] = self._episode_lengths[:] = 0
        self.reset_infos = [select_env_info(info, index) for index in range(self.num_envs)]
        return cast(Observation, observations)

    def step_async(self, actions: NDArray[Any]) -> None:
        self._actions = actions

    def step_wait(self) -> VecEnvStepReturn:
        result, optional_info = self._envs._send_actions(self._actions)
        self._episode_returns += result.rewards
        self._episode_lengths += 1
        infos: list[dict[str, Any]] = [{"action_mask": mask, "TimeLimit.truncated": False} for mask in result.masks]
        if optional_info:
            infos = [info | select_env_info(optional_info, index) for index, info in enumerate(infos)]
        for final_row, index in enumerate(np.flatnonzero(result.done).tolist()):
            self.reset_infos[index] = {"action_mask": result.masks[index], **select_env_info(optional_info, index)}
            infos[index] |= {
                "terminal_observation": result.final_observations[final_row].copy(),
                **self._session.describe_outcome(result.success[index], result.failures[index]),
                "episode": {
                    "r": float(self._episode_returns[index]),
                    "l": int(self._episode_lengths[index]),
                    "t": time.monotonic() - self._start_time,
                },
            }
            self._episode_returns[index] = self._episode_lengths[index] = 0
            self.dialogue_count += 1
        return result.observations, result.rewards.astype(np.float32), result.done, infos

    def action_masks(self) -> Flags:
        return self._envs.action_masks()

    def get_images(self) -> Sequence[NDArray[np.uint8] | None]:
        return list(self._envs.render()) if self.render_mode == "rgb_array" else [None] * self.num_envs

    def render(self, mode: str | None = None) -> Any:
        return super().render(mode) if self.render_mode == "rgb_array" else self._envs.render()

    def close(self, **kwargs: Any) -> None:
        self._envs.close()

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        return [getattr(self, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        raise AttributeError(
            f"cannot set attribute {attr_name!r}: the environments are one session, not separate objects"
        )

    def env_method(self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any) -> list[Any]:
        if method_name == "action_masks":
            masks = convert_to_sb3_masks(self.action_masks(), self.action_space)
            return [masks[index] for index in self._get_indices(indices)]
        if method_name == "transcript":
            return [self._envs.transcript(index, *args, **kwargs) for index in self._get_indices(indices)]
        raise AttributeError(f"method_name must be 'action_masks' or 'transcript', got {method_name!r}")

    def env_is_wrapped(
        self, wrapper_class: type[gymnasium.Wrapper[Any, Any, Any, Any]], indices: VecEnvIndices = None
    ) -> list[bool]:
        """True for Monitor, so that `evaluate_policy` reads "episode" and not normalised rewards."""
        return [wrapper_class is Monitor for _ in self._get_indices(indices)]
