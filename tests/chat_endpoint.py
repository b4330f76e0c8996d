"""A chat endpoint on loopback whose replies a test scripts, and a model for it that reads keywords."""

import contextlib
import http.server
import json
import re
import threading
from typing import NamedTuple

import dialgym

USAGE = {"prompt_tokens": 100, "completion_tokens": 7}


class Request(NamedTuple):
    path: str
    headers: dict
    body: dict


def create_call(name, /, **arguments):
    return {"id": "call_1", "type": "function", "function": {"name": name, "arguments": json.dumps(arguments)}}


def create_reply(*calls, content=None, finish_reason="stop", usage=USAGE):
    message = {"role": "assistant", "content": content, "tool_calls": list(calls) or None}
    return 200, {"choices": [{"index": 0, "message": message, "finish_reason": finish_reason}], "usage": usage}


def check_history(messages):
    """Checks what real servers require of earlier messages."""
    open_ids = []
    for message in messages:
        json.dumps(message, ensure_ascii=False).encode()
        if message["role"] == "tool":
            assert message["tool_call_id"] == open_ids.pop(0)
        else:
            assert not open_ids and isinstance(message["content"], str)
        for call in message.get("tool_calls", ()):
            assert re.fullmatch(r"[\w-]+", call["function"]["name"])
            assert isinstance(json.loads(call["function"]["arguments"]), dict)
            open_ids.append(call["id"])
    assert not open_ids


class KeywordModel:
    """A function of the messages that succeeds in some dialogues of the demo domain."""

    def __init__(self):
        with dialgym.make("demo/env1", action_mode="text") as env:
            self.rows = env.query_database({})
        self.constraint_slots = ["area", "food", "pricerange"]
        self.other_slots = [slot for slot in self.rows[0] if slot not in [*self.constraint_slots, "name", "id"]]

    def __call__(self, request):
        return create_reply(self.select_call([each["content"] for each in request.body["messages"][1::2]]))

    def select_call(self, observations):
        if re.search(r"bye|that's all", observations[-1], re.IGNORECASE):
            return create_call("bye")
        text = " ".join(observations).lower()
        constraints = {}
        for slot in self.constraint_slots:
            value = max(sorted({row[slot] for row in self.rows}), key=text.rfind)
            if value in text:
                constraints[slot] = value
            elif len(observations) <= 3:
                return create_call("request", slot=self.constraint_slots[len(observations) - 1])
        rows = [row for row in self.rows if constraints.items() <= row.items()]
        if not rows:
            return create_call("no_match", **constraints)
        slots = self.other_slots if len(observations) % 2 else self.constraint_slots
        return create_call("inform", name=rows[0]["name"], slots=slots[:8])


class ChatEndpoint(http.server.ThreadingHTTPServer):
    """`respond(request)` returns a status and a body, or None to close the connection."""

    request_queue_size = 64

    def __init__(self, respond):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.respond, self.requests = respond, []
        self.url = f"http://127.0.0.1:{self.server_port}/v1"


class _Handler(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        request = Request(self.path, {name.lower(): value for name, value in self.headers.items()}, body)
        self.server.requests.append(request)
        check_history(body["messages"])
        if (reply := self.server.respond(request)) is None:
            return
        status, content = reply
        with contextlib.suppress(ConnectionError):  # The client has cancelled the request.
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.send_header("Retry-After-Ms", "1")
            self.end_headers()
            self.wfile.write((content if isinstance(content, str) else json.dumps(content)).encode())

    def log_message(self, *arguments):
        pass


@contextlib.contextmanager
def run_endpoint(respond):
    with ChatEndpoint(respond) as endpoint:
        threading.Thread(target=endpoint.serve_forever, args=(0.01,)).start()
        try:
            yield endpoint
        finally:
            endpoint.shutdown()
