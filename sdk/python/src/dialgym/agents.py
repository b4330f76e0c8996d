"""One interface over the kinds of agent that `evaluate` accepts."""

import functools
import inspect
import sys
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from gymnasium import Space, spaces

from .env import Env
from .replies import Flags, Observation

_INPUT_NAMES = ("mask", "info", "query_database")
_TEXT_INPUT_NAMES = ("info", "query_database", "tools", "instructions")


def is_sb3_object(value: Any, module_name: str, class_name: str) -> bool:
    """Like isinstance for a class of stable_baselines3.common, without importing PyTorch."""
    module = sys.modules.get(f"stable_baselines3.common.{module_name}")
    return module is not None and isinstance(value, getattr(module, class_name))


def is_sb3_model(value: Any) -> bool:
    return is_sb3_object(value, "base_class", "BaseAlgorithm") or is_sb3_object(value, "policies", "BasePolicy")


def convert_to_sb3_masks(masks: Flags, action_space: Space[Any]) -> Flags:
    """For a MultiBinary space, MaskablePPO takes two flags for each action: whether it may be 0, and whether 1."""
    if not isinstance(action_space, spaces.MultiBinary):
        return masks
    return np.stack([np.ones_like(masks), masks], axis=-1).reshape(*masks.shape[:-1], -1)


def iterate_wrapped_objects(agent: Any) -> Iterator[Any]:
    """Yields `agent`, then whatever it wraps as a partial function, a bound method or a decorated function."""
    yield agent
    if isinstance(agent, functools.partial):
        yield from iterate_wrapped_objects(agent.func)
        if agent.args and getattr(type(agent.args[0]), getattr(agent.func, "__name__", ""), None) is agent.func:
            yield agent.args[0]  # partial(Class.method, instance)
    elif inspect.ismethod(agent):
        yield agent.__self__
    elif (wrapped := inspect.getattr_static(agent, "__wrapped__", None)) is not None:
        yield from iterate_wrapped_objects(wrapped)


def _find_reset_method(agent: Any) -> Callable[[], object] | None:
    for owner in iterate_wrapped_objects(agent):
        reset = getattr(owner, "reset", None)
        # A class method's owner is the class, whose plain methods need an instance.
        if callable(reset) and not (inspect.isclass(owner) and inspect.isfunction(reset)):
            return reset  # type: ignore[no-any-return]
    return None


def _find_predict_keywords(model: Any) -> set[str]:
    parameters = inspect.signature(model.predict).parameters
    keywords = set(parameters)
    if any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values()):
        keywords |= {"state", "deterministic"}
        for cls in type(model).__mro__:  # An override may forward its keywords to a base class.
            if inspect.isfunction(predict := vars(cls).get("predict")):
                keywords |= set(inspect.signature(predict).parameters)
    return keywords


def _find_input_names(function: Callable[..., Any]) -> tuple[str | None, list[str]]:
    """Returns the name of the second parameter, and those of the later ones that request an input."""
    try:
        parameters = list(inspect.signature(function).parameters.values())
    except ValueError:  # An extension function may have no signature.
        return None, []
    names = [parameter.name if parameter.name in _INPUT_NAMES else None for parameter in parameters]
    later_names = [each.name for each in parameters[2:] if each.name in _INPUT_NAMES and each.default is each.empty]
    return names[1] if len(names) > 1 else None, later_names


def _find_text_inputs(function: Callable[..., Any]) -> tuple[list[str], list[str]]:
    """Returns the inputs of a text agent after the observation: the positional ones, and those passed by name."""
    parameters = list(inspect.signature(function).parameters.values())[1:]
    names = [each.name for each in parameters if each.name in _TEXT_INPUT_NAMES and each.default is each.empty]
    is_required = [each.default is each.empty and each.kind <= each.POSITIONAL_OR_KEYWORD for each in parameters]
    return ["info"] if is_required[:1] == [True] and parameters[0].name not in names else [], names


class AgentAdapter:
    """Calls a function of (observation, mask) or (observation, info), or Stable-Baselines3's `predict` method."""

    def __init__(self, agent: Any) -> None:
        self._bound_keywords: dict[str, Any] = {}
        method = agent.func if isinstance(agent, functools.partial) else agent
        if inspect.ismethod(method) and method.__name__ == "predict" and is_sb3_model(method.__self__):
            # Its second parameter is the recurrent state, not the mask.
            agent, self._bound_keywords = method.__self__, getattr(agent, "keywords", {})
        if not hasattr(agent, "predict") and not callable(agent):
            raise TypeError(f"agent must be a function of (observation, mask) or have a predict method, got {agent!r}")
        self.agent = agent
        self.preprocess: Callable[[Observation, bool], Observation] = lambda observation, _: observation
        self._reset_agent = _find_reset_method(agent)
        self._predict_keywords = _find_predict_keywords(agent) if hasattr(agent, "predict") else None
        self._second_input, self._later_inputs = _find_input_names(agent) if callable(agent) else (None, [])
        self._state: Any = None
        self._is_first_turn = True

    def run_dialogue(self, env: Env, seed: int | None = None) -> dict[str, float]:
        """Resets `env`, and returns the scores of its next dialogue."""
        observation, info = env.reset(seed=seed)
        self._state, self._is_first_turn = None, True
        if self._reset_agent:
            self._reset_agent()
        select_action = self._select_tool_call if env.action_mode == "text" else self._select_action
        rewards, done = [], False
        while not done:
            observation, reward, done, _, info = env.step(select_action(env, observation, info))
            rewards.append(reward)
        return {"success": info["success"], "reward": sum(rewards), "turns": info.get("turn_count", len(rewards))}

    @functools.cached_property
    def _text_inputs(self) -> tuple[list[str], list[str]]:
        return _find_text_inputs(self.agent)

    def _select_tool_call(self, env: Env, observation: Any, info: dict[str, Any]) -> Any:
        def get_input(name: str) -> Any:
            return info if name == "info" else getattr(env, name)

        positional_names, names = self._text_inputs
        return self.agent(observation, *map(get_input, positional_names), **{name: get_input(name) for name in names})

    def _select_action(self, env: Env, observation: Observation, info: dict[str, Any]) -> Any:
        is_first_turn, self._is_first_turn = self._is_first_turn, False
        observation = self.preprocess(observation, is_first_turn)
        mask = info["action_mask"].astype(np.bool_)
        inputs = {"mask": mask, "info": info, "query_database": env.query_database}
        if self._predict_keywords is None:
            second_input = inputs[self._second_input or ("info" if env.action_mode == "act" else "mask")]
            return self.agent(observation, second_input, **{name: inputs[name] for name in self._later_inputs})
        arguments = {
            "state": self._state,
            "episode_start": np.array([is_first_turn]),
            "deterministic": True,
            "action_masks": convert_to_sb3_masks(mask, env.action_space) if is_sb3_model(self.agent) else mask,
            **inputs,
        }
        keywords = {name: value for name, value in arguments.items() if name in self._predict_keywords}
        action, self._state = self.agent.predict(observation, **keywords | self._bound_keywords)
        return int(action) if isinstance(env.action_space, spaces.Discrete) else action
