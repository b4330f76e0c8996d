"""An agent behind an OpenAI-compatible chat endpoint."""

import asyncio
import contextlib
import functools
import json
import math
import os
from collections.abc import AsyncIterator
from typing import TYPE_CHECKING, Any, SupportsFloat

from ..arguments import require_range
from ..errors import DialgymError
from .agent import DEFAULT_MAX_ERRORS, CompleteFunction, Completion, ModelAgent
from .credentials import EndpointUrl, Redactor, get_ambient_headers, list_strings, remove_credentials
from .messages import Message, Tool
from .requirements import require_extra

if TYPE_CHECKING:
    import openai

_PLACEHOLDER_KEY = "EMPTY"  # The client requires a key, and a local server ignores it.
_RESERVED_OPTIONS = ("messages", "tools", "stream", "n")
_SECRET_OPTIONS = ("extra_headers", "extra_query")
_CALL_FINISH_REASONS = ("tool_calls", "tool_call", "tool_use", "function_call")
_LENGTH_FINISH_REASONS = ("length", "max_tokens")
# With these, the model itself ended the reply.
_STOP_FINISH_REASONS = ("stop", "stop_sequence", "end_turn", "eos", "eos_token", "malformed_function_call")
_MAX_BACKOFF_SECONDS = 8


class EndpointError(DialgymError, ConnectionError):
    """The endpoint failed after every retry, so the evaluation stopped and stored no score."""


class _UnusableReply(Exception):
    """The status was 200, but the body is not the model's complete reply."""


class ChatAgent(ModelAgent):
    """A model behind an OpenAI-compatible chat endpoint, for `dialgym.evaluate` and `dialgym.validate`.

    Needs the extra `dialgym[openai]`.

    Args:
        base_url: The endpoint, such as "http://127.0.0.1:8000/v1".
        model: The model's name at the endpoint.
        api_key: The endpoint's key. The default is OPENAI_API_KEY if `base_url` is OPENAI_BASE_URL, or OpenAI's own
            when that variable is unset. Any other endpoint gets no key by default.
        timeout: Seconds to wait for each reply.
        max_retries: How often a request is repeated after a timeout, a lost connection, a status of 408, 409, 429 or
            5xx, or a reply that is not a completion.
        concurrency: As for `ModelAgent`.
        max_errors: As for `ModelAgent`.
        max_dialogue_tokens: As for `ModelAgent`.
        **request_options: Arguments of `chat.completions.create`, such as `temperature` or `max_tokens`.
    """

    def __init__(
        self,
        base_url: str,
        model: str,
        *,
        api_key: str | None = None,
        timeout: float = 600,
        max_retries: int = 5,
        concurrency: int = 8,
        max_errors: int = DEFAULT_MAX_ERRORS,
        max_dialogue_tokens: int | None = None,
        **request_options: Any,
    ) -> None:
        require_extra("ChatAgent", "openai", "openai")
        self._url = EndpointUrl(base_url)
        super().__init__(model, concurrency=concurrency, max_errors=max_errors, max_dialogue_tokens=max_dialogue_tokens)
        if not (isinstance(timeout, SupportsFloat) and 0 < float(timeout) < math.inf):
            raise ValueError(f"timeout must be a positive, finite number of seconds, got {timeout!r}")
        if reserved := [name for name in _RESERVED_OPTIONS if name in request_options]:
            raise TypeError(f"ChatAgent sets {reserved} itself; remove them from its arguments")
        self._timeout = float(timeout)
        self._max_retries = require_range("max_retries", max_retries, 0, 1000)
        self._request_options = request_options

        if api_key is None and self._url.owns_ambient_credentials():
            api_key = os.environ.get("OPENAI_API_KEY")
        api_key = "" if api_key is None else api_key
        if not (isinstance(api_key, str) and api_key.isascii() and api_key.strip().isprintable()):
            raise ValueError("api_key must be a string of printable ASCII characters; its value is not shown")
        self._api_key = api_key.strip()

        secrets = [self._api_key, *self._url.secrets]
        for values in get_ambient_headers(), *(request_options.get(name) or {} for name in _SECRET_OPTIONS):
            secrets += [word for value in values.values() for word in str(value).split()[-1:]]  # After "Bearer".
        public_strings = set(list_strings(self.get_settings()))
        body_strings = list(list_strings(request_options.get("extra_body")))
        for text in set(list_strings(request_options)) - public_strings:
            secrets += text.split()[-1:]
        # A key may have any name in extra_body, but a correct reply may contain the other strings.
        self._error_redactor = Redactor([*secrets, *(text for text in body_strings if len(text) >= 12)], min_length=3)
        # A placeholder key such as "none" may be a word of a correct tool call.
        self._reply_redactor = Redactor(secrets, min_length=12)

    def __repr__(self) -> str:
        return f"ChatAgent({self._url.origin!r}, {self.model!r})"

    def get_settings(self) -> dict[str, Any]:
        options = {name: value for name, value in self._request_options.items() if name not in _SECRET_OPTIONS}
        settings: dict[str, Any] = remove_credentials(options)
        return settings

    @contextlib.asynccontextmanager
    async def connect(self) -> AsyncIterator[CompleteFunction]:
        import openai

        api_key = self._api_key or _PLACEHOLDER_KEY
        headers: dict[str, Any] = {}
        if not self._url.owns_ambient_credentials():
            headers = dict.fromkeys(get_ambient_headers(), openai.omit) | {"Authorization": f"Bearer {api_key}"}
        client = openai.AsyncOpenAI(
            base_url=self._url.without_query,
            api_key=api_key,
            admin_api_key="",
            default_headers=headers,
            default_query=self._url.query,
            timeout=self._timeout,
            max_retries=self._max_retries,
        )
        # These log each URL and each request's options.
        with self._error_redactor.filter_logger("httpx2"), self._error_redactor.filter_logger("openai._base_client"):
            async with client:
                yield functools.partial(self._complete, client)

    async def _complete(self, client: "openai.AsyncOpenAI", messages: list[Message], tools: list[Tool]) -> Completion:
        import openai

        request: dict[str, Any] = {"model": self.model, "messages": messages, "tools": tools, **self._request_options}
        for retry_index in range(self._max_retries + 1):  # The client itself retries all other failures.
            if retry_index > 0:
                await asyncio.sleep(min(2 ** (retry_index - 2), _MAX_BACKOFF_SECONDS))
            try:
                response = await client.chat.completions.with_raw_response.create(**request)
                return self._parse_completion(self._reply_redactor.redact(response.text))
            except _UnusableReply as error:
                failure = str(error)
            except openai.APIStatusError as error:
                failure = self._describe_status(error.status_code, error.response.text)
                break
            except openai.APITimeoutError:
                failure = f"no reply came within the timeout of {self._timeout:g} seconds"
                break
            except openai.APIError as error:
                failure = f"{error.message} {self._error_redactor.redact(str(error.__cause__ or ''))}"
                break
        # Raised outside the handlers, so that it has no context: the client's exceptions hold the request's headers.
        raise EndpointError(f"the endpoint {self._url.origin} failed for the model {self.model!r}: {failure}")

    def _quote_body(self, body: str) -> str:
        return self._error_redactor.redact(body.replace("\\/", "/"))[:500]

    def _describe_status(self, status: int, body: str) -> str:
        description = f"status {status}: {self._quote_body(body)}"
        if status in (401, 403) and not self._api_key:
            return f"{description}; no key was sent, so pass api_key"
        if status in (400, 413, 422):
            return f"{description}; if the dialogue exceeds the context, enlarge that or set max_dialogue_tokens"
        return description

    def _parse_completion(self, body: str) -> Completion:
        try:
            reply = json.loads(body)
            choice = reply["choices"][0]
            message, finish_reason = choice["message"], (choice.get("finish_reason") or "").lower()
            is_valid = all(isinstance(call["function"], dict) for call in message.get("tool_calls") or ())
            prompt_tokens, completion_tokens = _parse_token_counts(reply.get("usage") or {})
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError, OverflowError):
            is_valid = False
        if not is_valid:
            raise _UnusableReply(f"its reply is not a chat completion: {self._quote_body(body)}")
        if error := reply.get("error") or choice.get("error"):
            raise _UnusableReply(f"its reply has an error: {self._quote_body(json.dumps(error))}")
        is_truncated = finish_reason in _LENGTH_FINISH_REASONS
        if is_truncated:
            self._validate_truncation(message, completion_tokens)
        elif finish_reason in _CALL_FINISH_REASONS:
            if not message.get("tool_calls"):
                raise _UnusableReply(f"its reply has the finish_reason {finish_reason!r}, but no tool_calls")
        elif not finish_reason:
            if not message.get("tool_calls") and not message.get("content"):
                raise _UnusableReply("its reply has no finish_reason, content or tool_calls")
        elif finish_reason not in _STOP_FINISH_REASONS:
            raise _UnusableReply(f"it stopped the reply with the finish_reason {self._quote_body(finish_reason)!r}")
        return Completion(message, prompt_tokens, completion_tokens, is_truncated)

    def _validate_truncation(self, message: Message, completion_tokens: int | None) -> None:
        """Raises _UnusableReply if the server's context, and not the model's verbosity, truncated the reply."""
        limit = self._request_options.get("max_completion_tokens") or self._request_options.get("max_tokens")
        advice = "enlarge its context or set max_dialogue_tokens"
        if limit and completion_tokens is not None and completion_tokens < limit:
            raise _UnusableReply(f"it truncated a reply at {completion_tokens} of the {limit} tokens allowed; {advice}")
        if not completion_tokens and not any(value for key, value in message.items() if key != "role"):
            raise _UnusableReply(f"it truncated a reply before its first token; {advice}")


def _parse_token_counts(usage: dict[str, Any]) -> tuple[int | None, int | None]:
    """Returns the tokens of the prompt and of the reply. Some servers omit reasoning from completion_tokens."""
    prompt_tokens, completion_tokens = (
        None if usage.get(name) is None else int(usage[name]) for name in ("prompt_tokens", "completion_tokens")
    )
    if completion_tokens is None:
        return prompt_tokens, None
    reasoning_tokens = int((usage.get("completion_tokens_details") or usage).get("reasoning_tokens") or 0)
    if reasoning_tokens > completion_tokens:
        completion_tokens += reasoning_tokens
    if prompt_tokens is not None:
        completion_tokens = max(completion_tokens, int(usage.get("total_tokens") or 0) - prompt_tokens)
    return prompt_tokens, completion_tokens
