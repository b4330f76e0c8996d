"""One OpenEnv session. Importing this module needs the openenv package."""

import uuid
from typing import Any

from openenv.core.env_server import mcp_types
from openenv.core.env_server.interfaces import Environment
from openenv.core.env_server.types import Action, EnvironmentMetadata, Observation, State
from pydantic import Field

from .openenv_middleware import unwrap_arguments
from .tool_dialogue import TextTask, ToolDialogue


class ResetObservation(Observation):
    instructions: str = Field(description="The system prompt")
    text: str = Field(description="The user's first turn")


class DialogueEnvironment(Environment[Action, Observation, State]):
    SUPPORTS_CONCURRENT_SESSIONS = True

    def __init__(self, task: TextTask) -> None:
        super().__init__()
        self._task = task
        self._dialogue = ToolDialogue(task)
        self._episode_id: str | None = None
        self._step_count = 0

    def reset(self, seed: int | None = None, episode_id: str | None = None, **kwargs: Any) -> Observation:
        text = self._dialogue.reset(seed)
        self._episode_id, self._step_count = episode_id, 0
        return ResetObservation(instructions=self._task.instructions, text=text)

    def step(self, action: Action, timeout_s: float | None = None, **kwargs: Any) -> Observation:
        dialogue = self._dialogue
        if not isinstance(action, mcp_types.CallToolAction):
            return mcp_types.ListToolsObservation(tools=self._list_tools(), reward=0.0, done=dialogue.done)
        name = action.tool_name.encode(errors="replace").decode()  # A reply cannot hold a lone surrogate.
        if not dialogue.is_started:
            message = "the session has no dialogue; send reset first, on the same WebSocket"
            error = mcp_types.ToolError(error_type=mcp_types.ToolErrorType.EXECUTION_ERROR, message=message)
            return mcp_types.CallToolObservation(tool_name=name, error=error, reward=0.0)
        # A model's mistake is a result, since OpenEnv's clients raise an exception for an `error`.
        text, reward, is_error = dialogue.call_tool(name, unwrap_arguments(action.arguments))
        self._step_count += 1
        # OpenEnv sends metadata twice, so an ordinary step has none.
        metadata = dialogue.outcome | {"tool_error": is_error} if is_error or dialogue.done else {}
        return mcp_types.CallToolObservation(
            tool_name=name, result=text, reward=reward, done=dialogue.done, metadata=metadata
        )

    # Without these two, OpenEnv runs each call on another thread, which takes longer than the call.
    async def reset_async(self, seed: int | None = None, episode_id: str | None = None, **kwargs: Any) -> Observation:
        return self.reset(seed, episode_id)

    async def step_async(self, action: Action, timeout_s: float | None = None, **kwargs: Any) -> Observation:
        return self.step(action)

    @property
    def state(self) -> State:
        self._episode_id = self._episode_id or str(uuid.uuid4())
        return State(episode_id=self._episode_id, step_count=self._step_count)

    def get_metadata(self) -> EnvironmentMetadata:
        version = self._task.session.description["version"]
        return EnvironmentMetadata(name=self._task.id, description=self._task.instructions, version=str(version))

    def close(self) -> None:
        self._dialogue.close()

    def _list_tools(self) -> list[mcp_types.Tool]:
        functions = [tool["function"] for tool in self._task.tools]
        return [
            mcp_types.Tool(name=each["name"], description=each["description"], input_schema=each["parameters"])
            for each in functions
        ]
