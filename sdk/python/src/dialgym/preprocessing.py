"""Reproduces the observation preprocessing that a Stable-Baselines3 model was trained with, or rejects the model."""

import copy
import re
from collections.abc import Callable, Iterator
from typing import Any, NoReturn

import gymnasium
import numpy as np
from gymnasium import wrappers
from numpy.typing import NDArray
from stable_baselines3.common import vec_env
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.on_policy_algorithm import OnPolicyAlgorithm
from stable_baselines3.common.policies import BasePolicy

from .env import Env
from .task_attributes import TaskAttributesMixin

# Maps an observation, and whether it is the first of its dialogue, to the next wrapper's input.
Transform = Callable[[NDArray[Any], bool], NDArray[Any]]

# These change neither observations nor actions.
_PASSIVE_WRAPPERS = (
    vec_env.VecCheckNan,
    vec_env.VecMonitor,
    vec_env.VecVideoRecorder,
    Monitor,
    gymnasium.RewardWrapper,
    wrappers.NormalizeReward,
    wrappers.OrderEnforcing,
    wrappers.PassiveEnvChecker,
    wrappers.RecordEpisodeStatistics,
    wrappers.RecordVideo,
    wrappers.RenderCollection,
    wrappers.TimeLimit,
)
_PASSIVE_WRAPPER_NAMES = {"ActionMasker", "ClipReward", "TransformReward", *(cls.__name__ for cls in _PASSIVE_WRAPPERS)}


def create_preprocessor(model: Any, training_env: Any, raw_env: Env) -> Transform:
    """Returns the map from `raw_env`'s observations to the model's inputs. It never modifies a wrapper.

    `training_env` is the caller's, or None for the model's own. Raises ValueError if the inputs cannot be reproduced.
    """
    is_explicit = training_env is not None
    if not is_explicit:
        if isinstance(model, BasePolicy):
            _reject_model("a policy does not record its wrappers, unlike the model that owns it")
        training_env = model.get_env()
    layers = list(_iterate_layers(training_env))[::-1]
    if not is_explicit:
        _check_for_lost_normalization(model, layers, raw_env)

    space: gymnasium.Space[Any] = raw_env.observation_space
    transforms: list[Transform] = []
    unknown_wrappers: list[str] = []
    for layer in layers:
        if isinstance(layer, TaskAttributesMixin):
            if (encoder := layer.description["encoder"]) != raw_env.description["encoder"]:
                _reject_model(f"it was trained with encoder {encoder!r}, not {raw_env.description['encoder']!r}")
        elif transform := _create_transform(layer, model):
            transforms.append(transform)
            space = layer.observation_space
        else:
            unknown_wrappers += _list_unknown_wrappers(layer)

    def preprocess(observation: NDArray[Any], is_first: bool) -> NDArray[Any]:
        for transform in transforms:
            observation = transform(observation, is_first)
        return observation

    if unknown_wrappers and not _reproduces_last_input(preprocess, model, layers):
        _reject_model(f"the wrappers {unknown_wrappers} may change observations")
    if getattr(model, "observation_space", space) != space:
        model_space = model.observation_space
        _reject_model(f"its observation space, of shape {model_space.shape}, is not the task's, of shape {space.shape}")
    return preprocess


def _reject_model(reason: str) -> NoReturn:
    raise ValueError(
        f"cannot reproduce the model's training inputs: {reason}. Pass training_env, wrapped as in training (such as "
        "VecNormalize.load(path, envs)), or pass a function of (observation, mask) that preprocesses its input."
    )


def _iterate_layers(layer: Any) -> Iterator[Any]:
    """Yields the wrappers from the outermost inwards, then the environment if it is in this process."""
    while layer is not None:
        if not isinstance(layer, vec_env.VecEnv | gymnasium.Env):
            raise TypeError(f"training_env must be an SB3 VecEnv or a gymnasium.Env, got {layer!r}")
        yield layer
        if isinstance(layer, vec_env.VecEnvWrapper):
            layer = layer.venv
        elif isinstance(layer, vec_env.DummyVecEnv):
            layer = layer.envs[0]
        else:
            layer = layer.env if isinstance(layer, gymnasium.Wrapper) else None


def _is_instance_of_unmodified(layer: Any, classes: tuple[type, ...]) -> bool:
    """Like isinstance, but false for a subclass that overrides stepping or resetting."""
    methods = ("reset", "step", "step_async", "step_wait")
    return any(
        isinstance(layer, cls) and all(getattr(type(layer), name, None) is getattr(cls, name, None) for name in methods)
        for cls in classes
    )


def _create_transform(layer: Any, model: Any) -> Transform | None:
    if _is_instance_of_unmodified(layer, (vec_env.VecNormalize,)):
        # Loading a model with an environment, or replacing its environment, clears _last_obs.
        is_reattached = isinstance(model, BaseAlgorithm) and model.num_timesteps > 0 and model._last_obs is None
        if is_reattached and layer.norm_obs and layer.obs_rms.count < 1:
            _reject_model("its VecNormalize is new and has no statistics")
        return lambda observation, _: layer.normalize_obs(observation)
    if _is_instance_of_unmodified(layer, (wrappers.NormalizeObservation,)):
        frozen = copy.copy(layer)
        frozen.update_running_mean = False
        return lambda observation, _: frozen.observation(observation)
    if _is_instance_of_unmodified(layer, (vec_env.VecFrameStack,)):
        stack = vec_env.StackedObservations(1, layer.stacked_obs.n_stack, layer.stacked_obs.observation_space)

        def stack_frames(observation: NDArray[Any], is_first: bool) -> NDArray[Any]:
            batch = observation[np.newaxis]
            frames = stack.reset(batch) if is_first else stack.update(batch, np.array([False]), [{}])[0]
            return np.array(frames[0])

        return stack_frames
    return None


def _list_unknown_wrappers(layer: Any) -> list[str]:
    """Returns the names of the wrappers in `layer` whose effect on observations is unknown."""
    name = type(layer).__name__
    if isinstance(layer, vec_env.SubprocVecEnv):
        if layer.closed:
            return []
        *wrapper_names, _ = re.findall(r"<(\w+)(?![\w/])", layer.env_method("__str__", indices=0)[0])
        return [name for name in wrapper_names if name not in _PASSIVE_WRAPPER_NAMES]
    if isinstance(layer, wrappers.FlattenObservation) or name == "ActionMasker":
        return []
    if isinstance(layer, gymnasium.ObservationWrapper | gymnasium.ActionWrapper):
        _reject_model(f"the wrapper {name} changes observations or actions")
    return [] if _is_instance_of_unmodified(layer, (vec_env.DummyVecEnv, *_PASSIVE_WRAPPERS)) else [name]


def _reproduces_last_input(preprocess: Transform, model: Any, layers: list[Any]) -> bool:
    """Tests whether the known wrappers alone map the environment's last observation to the model's last input."""
    last_inputs = getattr(model, "_last_obs", None)
    if last_inputs is None:
        return False
    if isinstance(layers[0], TaskAttributesMixin):
        observations = layers[0]._get_last_observations()
    elif isinstance(layers[0], vec_env.SubprocVecEnv):
        observations = layers[0].env_method("_get_last_observations", indices=0)[0]
    else:
        return False
    return np.array_equal(preprocess(observations[0], True), last_inputs[0])


def _check_for_lost_normalization(model: BaseAlgorithm, layers: list[Any], raw_env: Env) -> None:
    """A saved model has no wrappers, but its last input and last unnormalised observation show whether it had any."""
    if any(isinstance(layer, vec_env.VecNormalize | wrappers.NormalizeObservation) for layer in layers):
        return
    last_inputs, last_observations = model._last_obs, model._last_original_obs
    space = raw_env.observation_space
    assert isinstance(space, gymnasium.spaces.Box)
    if last_inputs is None:
        # An on-policy algorithm sets _last_original_obs only under VecNormalize.
        if isinstance(model, OnPolicyAlgorithm) and last_observations is not None:
            _reject_model("it was trained under VecNormalize, which its current environment lacks")
    elif isinstance(last_inputs, np.ndarray) and last_inputs.shape[1:] == space.shape:
        tolerance = 1e-4
        if np.any((last_inputs < space.low - tolerance) | (last_inputs > space.high + tolerance)):
            _reject_model("its last training input is outside the task's observation space, as under VecNormalize")
        # An encoder's features may have no bounds to exceed.
        is_unverified = not layers and not np.any(space.low == 0) and last_observations is not None
        if is_unverified and not np.array_equal(last_inputs, np.asarray(last_observations)):
            _reject_model("it has no environment, and may have been trained under VecNormalize")
