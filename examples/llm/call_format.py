"""Chat messages as plain text, in few tokens, since a CPU trains on only about 100 tokens a second.

I'd like thai food.
> request(slot="area")
The north, please.
> search(food="thai", area="north")
"""

import ast
import json
from typing import Any

Message = dict[str, Any]


def format_message(message: Message) -> str:
    if message["role"] != "assistant":
        return f"{message['content']}\n>"
    if not message.get("tool_calls"):
        return f" {message['content']}\n"
    function = message["tool_calls"][0]["function"]
    arguments = ", ".join(f"{name}={json.dumps(value)}" for name, value in json.loads(function["arguments"]).items())
    return f" {function['name']}({arguments})\n"


def parse_reply(line: str) -> Message:
    """Returns an assistant's message, with a tool call if `line` has the syntax of one. Nothing is executed."""
    try:
        match ast.parse(line.strip(), mode="eval").body:
            case ast.Call(func=ast.Name(id=name), args=[], keywords=keywords):
                arguments = json.dumps({each.arg: ast.literal_eval(each.value) for each in keywords})
                return {"role": "assistant", "tool_calls": [{"function": {"name": name, "arguments": arguments}}]}
    except (SyntaxError, ValueError, TypeError):
        pass
    return {"role": "assistant", "content": line.strip()}


def format_one_shot_prompt(dialogue: dict[str, Any]) -> str:
    """Returns the instructions, the tools and an exported dialogue, for a model that is not fine-tuned."""
    system_message, *messages = dialogue["messages"]
    functions = [tool["function"] for tool in dialogue["tools"]]
    tools = [
        f"{each['name']}({', '.join(each['parameters']['properties'])}): {each['description']}" for each in functions
    ]
    example = "".join(map(format_message, messages[:-1]))
    return "\n".join([system_message["content"], "\nTools:", *tools, "\nDialogue:", example, "Dialogue:\n"])
