"""Text dialogues for trainers that call tools at any time, also outside a dialogue.

They use a session directly, which steps and copies faster than an Env.
"""

import copy
import secrets
from collections.abc import Mapping
from typing import Any

from ..actions import encode_tool_call
from ..session import OpenRequest
from ..streams import create_reset_request
from ..transports import open_session
from .messages import NO_CALL, Tool


class TextTask:
    """A loaded task, which the copies of its `session` share."""

    def __init__(self, task: str, split: str, task_options: Mapping[str, Any] | None) -> None:
        self.session = open_session(OpenRequest(task, 1, task_options or {}, split=split, action_mode="text"))
        self.id: str = self.session.description["id"]
        reply = self.session.call("tools")
        self.instructions: str = reply["instructions"]
        self.tools: list[Tool] = reply["tools"]


class ToolDialogue:
    """One dialogue at a time. `outcome` has the entries of `info` for its last step, and is empty until then."""

    def __init__(self, task: TextTask) -> None:
        self._session = copy.deepcopy(task.session)
        self._total_reward = 0.0
        self.is_started = False
        self.done = False
        self.outcome: dict[str, Any] = {}

    def reset(self, seed: int | None) -> str:
        if seed is None and not self.is_started:
            seed = secrets.randbits(53)  # Otherwise all copies would have the same dialogues.
        observation = self._session.reset_text(create_reset_request(1, seed)).observations[0]
        self.is_started, self.done, self.outcome, self._total_reward = True, False, {}, 0.0
        return observation

    def call_tool(self, name: str, arguments: Any) -> tuple[str, float, bool]:
        """Returns the tool's result, the reward, and whether the result is an error."""
        if self.done or not self.is_started:
            return f"Error: the dialogue has {'ended' if self.done else 'not started'}.", 0.0, True
        result = self._session.step_text([encode_tool_call({"name": name, "arguments": arguments})])
        self._total_reward += result.rewards[0]
        if result.done[0]:
            self.done = True
            self.outcome = self._session.describe_outcome(result.success[0], result.failures[0])
            self.outcome["turn_count"] = result.turn_counts[0]
        return result.observations[0], result.rewards[0], result.tool_errors[0]

    def compute_final_reward(self) -> float:
        """Returns the total reward if the agent made no further call, and so lost every remaining turn."""
        total_reward = self._total_reward
        if self.is_started and not self.done:
            session, done = copy.deepcopy(self._session), False
            while not done:
                result = session.step_text([NO_CALL])
                total_reward, done = total_reward + result.rewards[0], result.done[0]
        return total_reward

    def close(self) -> None:
        self._session.close()
