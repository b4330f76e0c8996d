"""Compares a run with a Python encoder that does what `identity` does to a run with `identity`.

Usage: ./dev exec python benchmarks/python/plugin_overhead.py [TASK [REPETITIONS]]
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import dialgym

ENCODER_SOURCE = """
import dialgym

class Identity(dialgym.Encoder):
    def encode(self, batch):
        return batch.observations
"""


def measure_seconds(run: Callable[[str], object], encoder: str) -> tuple[float, float]:
    """Returns the wall time and the CPU time, which includes child processes."""

    def read_clocks() -> tuple[float, float]:
        times = os.times()
        return time.perf_counter(), time.process_time() + times.children_user + times.children_system

    start = read_clocks()
    run(encoder)
    end = read_clocks()
    return end[0] - start[0], end[1] - start[1]


def main() -> None:
    task = sys.argv[1] if len(sys.argv) > 1 else "cr/env3"
    repetition_count = int(sys.argv[2]) if len(sys.argv) > 2 else 7

    def run_in_process(encoder: str) -> None:
        dialgym.run(task, encoder=encoder, policy="gp-sarsa", progress=False)

    def run_command(encoder: str) -> None:
        command = ["dialgym", "run", "--task", task, "--encoder", encoder, "--policy", "gp-sarsa"]
        subprocess.run(command, check=True, capture_output=True)

    with tempfile.TemporaryDirectory() as directory:
        file = Path(directory, "identity.py")
        file.write_text(ENCODER_SOURCE)
        print(f"gp-sarsa on {task}, medians of {repetition_count} runs; the target ratio is at most 1.5")
        for name, run in (("dialgym.run", run_in_process), ("dialgym run", run_command)):
            pairs = [
                (measure_seconds(run, "identity"), measure_seconds(run, str(file))) for _ in range(repetition_count)
            ]
            for index, clock in enumerate(("wall", "CPU")):
                native, python = (statistics.median(pair[side][index] for pair in pairs) for side in (0, 1))
                print(
                    f"{name:12} {clock:4}  identity {native:.3f} s, Python {python:.3f} s, ratio {python / native:.2f}"
                )


if __name__ == "__main__":
    main()
