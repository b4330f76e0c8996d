"""The interface between `evaluate` and a language model."""

import abc
from collections.abc import Awaitable, Callable
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from typing import Any

from ..arguments import require_range
from .messages import Message, Tool

DEFAULT_MAX_ERRORS = 10
_MAX_CONCURRENCY = 1000  # The openai client's limit on connections.
_MAX_COUNT = 10**9


@dataclass(frozen=True)
class Completion:
    """A model's reply.

    Attributes:
        message: The assistant's message, as in OpenAI's chat API.
        prompt_tokens: The tokens that the model read, or None if unknown.
        completion_tokens: The tokens that it wrote, or None if unknown.
        is_truncated: Whether the reply reached its limit of tokens.
    """

    message: Message
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    is_truncated: bool = False


CompleteFunction = Callable[[list[Message], list[Tool]], Awaitable[Completion]]


class ModelAgent(abc.ABC):
    """An agent that `evaluate` and `validate` run on many dialogues at once. Derive from it to use your own backend.

    A dialogue that the agent forfeits loses its remaining turns, with no further requests.

    Args:
        model: The model's name, which the result records.
        concurrency: The number of dialogues in progress at once.
        max_errors: The agent forfeits a dialogue after this many consecutive replies with no valid tool call.
        max_dialogue_tokens: The agent forfeits a dialogue once a prompt and its reply have this many tokens.
    """

    def __init__(
        self,
        model: str,
        *,
        concurrency: int = 8,
        max_errors: int = DEFAULT_MAX_ERRORS,
        max_dialogue_tokens: int | None = None,
    ) -> None:
        if not isinstance(model, str) or not model.strip("/"):
            raise ValueError(f"model must be a name such as 'Qwen/Qwen3-8B', got {model!r}")
        self.model = model
        self.concurrency = require_range("concurrency", concurrency, 1, _MAX_CONCURRENCY)
        self.max_errors = require_range("max_errors", max_errors, 1, _MAX_COUNT)
        self.max_dialogue_tokens = (
            None
            if max_dialogue_tokens is None
            else require_range("max_dialogue_tokens", max_dialogue_tokens, 1, _MAX_COUNT)
        )

    @abc.abstractmethod
    def connect(self) -> AbstractAsyncContextManager[CompleteFunction]:
        """Returns a context whose value is `async def complete(messages, tools) -> Completion`.

        An exception from that function stops the evaluation, and is not scored.
        """

    def get_settings(self) -> dict[str, Any]:
        """Returns what decides the replies besides `model`, as JSON values. The result records the scalar ones."""
        return {}
