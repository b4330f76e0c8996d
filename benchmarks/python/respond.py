"""Measures the CPU time of `dialogue.respond` on the n-best lists of a run's test dialogues.

Usage: respond.py [TASK [POLICY]]
"""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import dialgym

REPETITION_COUNT = 5


def measure_turns(system: dialgym.DialogueSystem, recordings: list[list[list[tuple[str, float]]]]) -> float:
    """Returns the mean microseconds of a call."""
    dialogues = [system.start_dialogue(index) for index in range(len(recordings))]
    call_count = 0
    start = time.process_time()
    for dialogue, nbest_lists in zip(dialogues, recordings, strict=True):
        for nbest in nbest_lists:
            call_count += 1
            if dialogue.respond(nbest).done:
                break
    return (time.process_time() - start) / call_count * 1e6


def main(task: str = "cr/env3", policy: str = "slot-shared") -> None:
    with tempfile.TemporaryDirectory() as directory:
        run, transcript = Path(directory, "run"), Path(directory, "transcript.jsonl")
        arguments = ["--task", task, "--policy", policy, "--seed", "101", "--train", "300", "--test", "1000"]
        command = ["dialgym", "run", *arguments, "--out", str(run), "--transcript", str(transcript)]
        subprocess.run(command, check=True, capture_output=True)
        transcripts = map(json.loads, transcript.read_text().splitlines())
        recordings = [[turn["nbest"] for turn in dialogue["turns"]] for dialogue in transcripts]
        start = time.process_time()
        system = dialgym.load(run)
        print(f"load: {(time.process_time() - start) * 1e3:.0f} ms")

    start = time.process_time()
    for _ in range(1000):
        system.start_dialogue()
    print(f"start_dialogue: {(time.process_time() - start) * 1e3:.1f} us")
    noisy_recordings = [[[*nbest, ("inform(food=klingon)", 0.01)] for nbest in lists] for lists in recordings]
    for name, inputs in ("respond", recordings), ("respond, with an unknown value in each list", noisy_recordings):
        times = sorted(measure_turns(system, inputs) for _ in range(REPETITION_COUNT))
        print(f"{name}: {times[REPETITION_COUNT // 2]:.1f} us (median of {REPETITION_COUNT}; {policy} on {task})")


if __name__ == "__main__":
    main(*sys.argv[1:])
