"""A policy's dialogues as chat messages, for supervised fine-tuning."""

import json
from collections.abc import Mapping
from typing import Any, Literal

from ..arguments import StrPath
from ..dataset import collect_dialogues
from ..env import Env
from .messages import Message, create_call_id, create_prompt, create_tool_message

_FORMATS = ("openai", "transformers")


def export_dialogues(
    task: str,
    *,
    policy: StrPath | type = "handcrafted",
    dialogues: int = 1000,
    seed: int = 1,
    task_options: Mapping[str, Any] | None = None,
    format: Literal["openai", "transformers"] = "openai",
) -> list[dict[str, Any]]:
    """Runs a policy on training dialogues, and returns them as chat messages with tool calls.

    Args:
        task: A task's id, such as "demo/env1".
        policy: As for `collect_dataset`.
        dialogues: The number of dialogues.
        seed: They are the first training dialogues of `dialgym run --seed SEED`.
        task_options: As for `make`.
        format: A call's arguments are JSON text with "openai", and a dict with "transformers", for chat templates.

    Returns:
        A dict for each dialogue, with "messages", "tools", "success" and "reward". They share one list of tools.
    """
    if format not in _FORMATS:
        raise ValueError(f"format must be one of {_FORMATS}, got {format!r}")
    with Env(task, action_mode="text", task_options=task_options) as env:
        instructions, tools = env.instructions, env.tools
    return [
        {
            "messages": _convert_to_messages(instructions, dialogue, format == "openai"),
            "tools": tools,
            "success": dialogue["success"],
            "reward": dialogue["reward"],
        }
        for dialogue in collect_dialogues(
            task, policy=policy, dialogues=dialogues, seed=seed, task_options=task_options
        )
    ]


def _convert_to_messages(instructions: str, dialogue: dict[str, Any], encode_arguments: bool) -> list[Message]:
    messages = create_prompt(instructions, dialogue["observation"])
    for step in dialogue["steps"]:
        name, arguments = step["call"]["name"], step["call"]["arguments"]
        if encode_arguments:
            arguments = json.dumps(arguments, ensure_ascii=False)
        call_id = create_call_id(len(messages))
        call = {"id": call_id, "type": "function", "function": {"name": name, "arguments": arguments}}
        messages.append({"role": "assistant", "content": "", "tool_calls": [call]})
        messages.append(create_tool_message(call_id, step["observation"]))
    return messages
