"""Turns a second of action_mode="text" from Python, by CPU time: handcrafted's tool calls as dicts, with its searches.

Usage: ./dev exec python benchmarks/python/text.py [TASK...]
"""

import sys
import time
from typing import Any

import dialgym

TASKS = ["demo/env1", "cr/env3", "sfr/env3", "lap11/env3", "travel-demo/b", "multiwoz/strict", "multiwoz/noisy"]
SEED = 101
DIALOGUE_COUNT = 300
REPEAT_COUNT = 5


def measure_seconds(env: dialgym.Env, dialogues: list[dict[str, Any]]) -> float:
    calls = [[step["call"] for step in dialogue["steps"]] for dialogue in dialogues]
    total_reward = 0.0
    start = time.process_time()
    for index, dialogue_calls in enumerate(calls):
        env.reset(seed=SEED if index == 0 else None)
        for call in dialogue_calls:
            total_reward += env.step(call)[1]
    seconds = time.process_time() - start
    assert total_reward == sum(dialogue["reward"] for dialogue in dialogues)
    return seconds


def main() -> None:
    available_tasks = dialgym.list_tasks()
    print(f"{'task':<18}{'turns/s':>10}{'calls/s':>10}")
    for task in sys.argv[1:] or [task for task in TASKS if task in available_tasks]:
        dialogues = dialgym.collect_dialogues(task, dialogues=DIALOGUE_COUNT, seed=SEED)
        with dialgym.make(task, action_mode="text") as env:
            seconds = min(measure_seconds(env, dialogues) for _ in range(REPEAT_COUNT))
        turn_count = sum(dialogue["turns"] for dialogue in dialogues)
        call_count = sum(len(dialogue["steps"]) for dialogue in dialogues)
        print(f"{task:<18}{turn_count / seconds:>10,.0f}{call_count / seconds:>10,.0f}")


if __name__ == "__main__":
    main()
