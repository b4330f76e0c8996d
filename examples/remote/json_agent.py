"""A random agent on a bare REQ socket, using only JSON.

dialgym serve &
python examples/remote/json_agent.py tcp://127.0.0.1:5555 demo/env1
"""

import itertools
import random
import sys
from typing import Any

import zmq

DIALOGUE_COUNT = 200

address, task = sys.argv[1:]
socket = zmq.Context().socket(zmq.REQ)
socket.rcvtimeo, socket.linger = 30_000, 0
socket.connect(address)


def send_request(**request: Any) -> Any:
    socket.send_json(request)
    reply: Any = socket.recv_json()
    if "error" in reply:
        sys.exit(f"{reply['error']!r}: {reply['message']!r}")
    return reply


session = send_request(op="open", task=task)["session"]
sequence = itertools.count(1)
rng = random.Random(1)
success_count = 0
for seed in range(DIALOGUE_COUNT):
    turn = send_request(op="reset", session=session, seq=next(sequence), seed=seed)
    while turn["running"][0]:
        allowed_actions = [action for action, is_allowed in enumerate(turn["masks"][0]) if is_allowed]
        turn = send_request(op="step", session=session, seq=next(sequence), actions=[rng.choice(allowed_actions)])
    success_count += turn["success"][0]
send_request(op="close", session=session)
print(f"{success_count} of {DIALOGUE_COUNT} dialogues succeeded")
