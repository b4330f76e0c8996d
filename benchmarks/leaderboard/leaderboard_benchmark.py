"""Times `dialgym bench` against bare runs, and `dialgym report` against Python's reading of the same files.

./dev exec python benchmarks/leaderboard/leaderboard_benchmark.py
"""

import json
import os
import random
import subprocess
import tempfile
import time
from collections.abc import Callable
from itertools import product
from pathlib import Path


def run_dialgym(*arguments: object) -> None:
    subprocess.run(["dialgym", *map(str, arguments)], check=True, capture_output=True)


def measure_time(function: Callable[[], object]) -> tuple[float, float]:
    """Wall and CPU seconds, with those of child processes."""
    start, cpu = time.perf_counter(), sum(os.times()[:4])
    function()
    return time.perf_counter() - start, sum(os.times()[:4]) - cpu


def time_suite(directory: Path, policy: str, run_count: int, jobs: int) -> tuple[float, float]:
    suite = directory / "suite.toml"
    suite.write_text(f"tasks = ['demo/env3']\npolicies = ['{policy}']\nseeds = {list(range(run_count))}\n")
    return measure_time(lambda: run_dialgym("bench", suite, "--out", directory / f"{policy}-{jobs}", "--jobs", jobs))


def time_bench(directory: Path) -> None:
    serial, parallel = (time_suite(directory, "gp-sarsa", 20, jobs)[0] for jobs in (1, 2))
    print(f"20 runs: {serial:.2f} s with one job, {parallel:.2f} s with two, {serial / parallel:.2f} times as fast")

    run_count = 100

    def run_bare() -> None:
        for seed in range(run_count):
            arguments = ["--task", "demo/env3", "--policy", "random", "--threads", 1, "--seed", seed]
            run_dialgym("run", *arguments, "--out", directory / f"bare/{seed}")

    for clock, bare, with_bench in zip(
        ["wall", "CPU"], measure_time(run_bare), time_suite(directory, "random", run_count, 1), strict=True
    ):
        print(
            f"a brief run: {1000 * bare / run_count:.1f} ms {clock} from a loop, "
            f"{1000 * with_bench / run_count:.1f} ms from bench"
        )


def time_report(directory: Path, task_count: int, entry_count: int, seed_count: int) -> None:
    """On copies of a real result of 4,000 and 500 dialogues, with other names and scores."""
    result = json.loads((directory / "gp-sarsa-1/demo/env3/sorted/gp-sarsa/seed-0/result.json").read_text())
    results = directory / f"results-{task_count}"
    generator = random.Random(1)
    for task, entry, seed in product(range(task_count), range(entry_count), range(seed_count)):
        result |= {"task": f"demo/{task}", "policy": f"policy-{entry}", "seed": seed}
        result["test"] |= {"reward": generator.gauss(entry / 10, 1), "success": generator.random()}
        run = results / f"{task}/{entry}/{seed}"
        run.mkdir(parents=True)
        (run / "result.json").write_text(json.dumps(result, indent=1))
    wall, cpu = measure_time(lambda: run_dialgym("report", results, "--out", directory / "report"))
    _, parse_seconds = measure_time(lambda: all(json.loads(file.read_bytes()) for file in results.rglob("result.json")))
    print(
        f"report on {task_count} tasks x {entry_count} entries x {seed_count} seeds: {wall:.2f} s, {cpu:.2f} s CPU; "
        f"Python's json.loads alone takes {parse_seconds:.2f} s CPU"
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary_directory:
        time_bench(Path(temporary_directory))
        for shape in [(20, 50, 10), (1, 10, 1000)]:
            time_report(Path(temporary_directory), *shape)
