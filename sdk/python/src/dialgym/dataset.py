"""A policy's dialogues as arrays or as text, for supervised and offline learning."""

import contextlib
from collections.abc import Mapping
from typing import Any

from numpy.typing import NDArray

from .arguments import StrPath, convert_to_int, format_options, require_range
from .env import Env
from .errors import ExecutionError
from .local_session import resolve_plugin_name
from .native import import_native

_MAX_DIALOGUES = 10_000_000


def collect_dataset(
    task: str,
    *,
    policy: StrPath | type = "handcrafted",
    dialogues: int = 1000,
    seed: int = 1,
    task_options: Mapping[str, Any] | None = None,
) -> dict[str, NDArray[Any]]:
    """Runs a policy on the first training dialogues of `dialgym run --seed SEED`, and returns a row for each turn.

    `policy` is a saved run's directory, or the id, path or class of a policy that needs no training. It does not
    explore. The keys are "observations", "clean_targets" (if the task has them), "action_masks", "actions",
    "rewards" and "episode_starts".

    >>> arrays = collect_dataset("demo/env3", dialogues=10)
    >>> int(arrays["episode_starts"].sum()), arrays["observations"].shape[1]
    (10, 264)
    """
    arguments = _convert_arguments(task, policy, dialogues, seed, task_options)
    arrays: dict[str, NDArray[Any]] = import_native().collect_dataset(*arguments)
    return arrays


def collect_dialogues(
    task: str,
    *,
    policy: StrPath | type = "handcrafted",
    dialogues: int = 1000,
    seed: int = 1,
    task_options: Mapping[str, Any] | None = None,
) -> list[dict[str, Any]]:
    """Returns the dialogues of `collect_dataset` as action_mode "text" has them, with searches before the offers.

    Each has the first "observation", its "steps" (each with a "call", its "observation" and its "reward"), and its
    "success", "reward" and "turns". A decision that the policy wasted is left out.

    >>> dialogue = collect_dialogues("demo/env1", dialogues=1)[0]
    >>> dialogue["steps"][-1]["call"], dialogue["success"]
    ({'name': 'bye', 'arguments': {}}, True)
    """
    arguments = _convert_arguments(task, policy, dialogues, seed, task_options)
    options, act_lists = import_native().collect_acts(*arguments)
    options = {name: value for name, value in options.items() if value != ""} | {"on_masked": "waste"}
    with contextlib.closing(Env(task, action_mode="text", task_options=options)) as env:
        return [_replay_acts(env, acts, seed if index == 0 else None) for index, acts in enumerate(act_lists)]


def _replay_acts(env: Env, acts: list[str], seed: int | None) -> dict[str, Any]:
    first_observation, info = env.reset(seed=seed)
    steps = []
    for act in acts:
        for call in env.convert_to_tool_calls(act):
            observation, reward, _, _, info = env.step(call)
            if info["tool_error"]:
                raise ExecutionError(f"the task rejects the call {call} for its own act {act}: {observation}")
            steps.append({"call": call, "observation": observation, "reward": reward})
    return {
        "observation": first_observation,
        "steps": steps,
        "success": info.get("success", False),
        "reward": sum(step["reward"] for step in steps),
        "turns": info["turn_count"],
    }


def _convert_arguments(
    task: str, policy: StrPath | type, dialogues: int, seed: int, task_options: Mapping[str, Any] | None
) -> tuple[str, str, str, int, dict[str, str]]:
    if not isinstance(task, str):
        raise TypeError(f"task must be a string such as 'demo/env3', got {task!r}")
    dialogue_count = require_range("dialogues", dialogues, 1, _MAX_DIALOGUES)
    policy_name, seed_text = resolve_plugin_name("policy", policy), str(convert_to_int("seed", seed))
    return task, policy_name, seed_text, dialogue_count, format_options("task", task_options or {})
