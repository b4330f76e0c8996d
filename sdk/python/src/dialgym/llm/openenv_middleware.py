"""Lets a malformed tool call pass OpenEnv's validation, so that it gets a tool error and not an exception."""

import json
import re
from collections.abc import Awaitable, Callable, MutableMapping
from typing import Any

_AsgiMessage = MutableMapping[str, Any]
_Receive = Callable[[], Awaitable[_AsgiMessage]]
_Send = Callable[[_AsgiMessage], Awaitable[None]]

_WRAPPER_KEY = "dialgym:arguments"
# Only a message that matches is parsed a second time.
_MAY_BE_MALFORMED = re.compile(r'"(?:arguments"\s*:\s*[^\s{]|(?:tool_)?name"\s*:\s*[^\s"])|\\u[dD][89a-fA-F]')


class ToolCallMiddleware:
    """ASGI middleware for the text messages of a WebSocket."""

    def __init__(self, app: Callable[[_AsgiMessage, _Receive, _Send], Awaitable[None]]) -> None:
        self._app = app

    async def __call__(self, scope: _AsgiMessage, receive: _Receive, send: _Send) -> None:
        async def receive_repaired() -> _AsgiMessage:
            message = await receive()
            if (text := message.get("text")) and _MAY_BE_MALFORMED.search(text):
                message["text"] = _repair_request(text)
            return message

        await self._app(scope, receive_repaired if scope["type"] == "websocket" else receive, send)


def unwrap_arguments(arguments: dict[str, Any]) -> Any:
    """Returns a call's arguments as the client sent them."""
    return arguments.get(_WRAPPER_KEY, arguments)


def _repair_request(text: str) -> str:
    try:
        request = json.loads(text)
        body = request.get("data", request)
        call, name_key = (body["params"], "name") if body.get("method") == "tools/call" else (body, "tool_name")
        if not isinstance(call[name_key], str):
            call[name_key] = json.dumps(call[name_key])
        if not isinstance(call.get("arguments", {}), dict):
            call["arguments"] = {_WRAPPER_KEY: call["arguments"]}
        return json.dumps(request, ensure_ascii=False).encode(errors="replace").decode()  # Replaces lone surrogates.
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return text  # It is no tool call.
