"""Messages in the format of OpenAI's chat API."""

import json
import re
from typing import Any

Message = dict[str, Any]
Tool = dict[str, Any]

NO_CALL = ""  # As an action, it gets a tool error that asks for a tool call.
_TOOL_NAME = re.compile(r"[a-zA-Z0-9_-]{1,64}")


def create_prompt(instructions: str, user_turn: str) -> list[Message]:
    return [{"role": "system", "content": instructions}, {"role": "user", "content": user_turn}]


def create_call_id(message_index: int, call_index: int = 0) -> str:
    """Mistral's chat templates accept only nine letters and digits."""
    return f"c{message_index:05}{call_index:03}"


def create_tool_message(call_id: str, result: str) -> Message:
    return {"role": "tool", "tool_call_id": call_id, "content": result}


def repair_message(message: Message, message_index: int) -> Message:
    """Returns a model's reply in a form that a server accepts in the next request.

    Servers parse the tool calls of earlier messages, so a malformed one would make every later request fail.
    """
    repaired = {key: value for key, value in message.items() if value}
    repaired |= {"role": "assistant", "content": message.get("content") or ""}
    if calls := message.get("tool_calls"):
        repaired["tool_calls"] = [
            _repair_call(call, create_call_id(message_index, index)) for index, call in enumerate(calls)
        ]
    # A lone surrogate cannot be sent as UTF-8.
    encodable: Message = json.loads(json.dumps(repaired, ensure_ascii=False).encode(errors="replace"))
    return encodable


def _repair_call(call: dict[str, Any], default_id: str) -> dict[str, Any]:
    name, arguments = call["function"].get("name"), call["function"].get("arguments")
    if isinstance(arguments, dict):
        arguments = json.dumps(arguments, ensure_ascii=False)
    function = {
        "name": name if isinstance(name, str) and _TOOL_NAME.fullmatch(name) else "invalid_name",
        "arguments": arguments if _is_json_object(arguments) else "{}",
    }
    return call | {"id": call.get("id") or default_id, "type": "function", "function": function}


def _is_json_object(text: Any) -> bool:
    try:
        value = json.loads(text)
        json.dumps(value, ensure_ascii=False, allow_nan=False).encode()
    except (TypeError, ValueError, RecursionError):
        return False
    return isinstance(value, dict)
