"""Times every command and plugin at a usual size and at ten times that size, with peak memory.

./dev exec python benchmarks/commands/scaling.py [WORD...]

With words, only the cases whose name or size contains one of them are timed. Times are CPU time, including that of
child processes.
"""

import csv
import os
import random
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

SCALES = (1, 10)
POLICIES = ["gp-sarsa", "lspi", "slot-shared", "dqn", "hrl", "reinforce", "cas-gan"]
ENCODERS = ["identity", "history", "ae", "dae", "vae", "vdae", "aae", "waae", "daae"]
FIXED_SIZE_COMMANDS = [
    "list",
    "describe sfr/env3",
    "doctor",
    "data verify",
    "new encoder mine",
    "keys mine",
    "check gp-sarsa",
]


class Case(NamedTuple):
    name: str
    size: str
    # Both return command lines for a scale. Those of `setup` are not timed.
    command: Callable[[int], str]
    setup: Callable[[int], list[str]] = lambda _: []


def measure_command(command: str) -> tuple[float, float]:
    """Returns CPU seconds and peak MB. GNU time forks the command, so that Python's own memory does not count."""
    arguments = ["time", "--format=%U %S %M", "dialgym", *shlex.split(command)]
    completed = subprocess.run(arguments, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, check=False)
    if completed.returncode != 0:
        raise SystemExit(f"dialgym {command}\n{completed.stderr}")
    user, system, kilobytes = map(float, completed.stderr.splitlines()[-1].split())
    return user + system, kilobytes / 1024


def prepare_import_command(scale: int) -> str:
    """Rows and the values of a slot both grow with the scale."""
    generator = random.Random(scale)
    with Path("shops.csv").open("w", newline="", encoding="utf-8") as file:
        table = csv.writer(file)
        table.writerow(["name", "area", "kind", "price", "size", "phone"])
        for row in range(1000 * scale):
            values = [f"v{generator.randrange(count)}" for count in (20 * scale, 10 * scale, 4, 3)]
            table.writerow([f"shop {row}", *values, 5550000 + row])
    return "data import domain shops.csv --constraints area,kind,price,size"


def prepare_bench_command(scale: int) -> str:
    lists = {"tasks": ["cr/env3", "sfr/env3"], "policies": ["random", "handcrafted"], "seeds": list(range(10 * scale))}
    Path("suite.toml").write_text("".join(f"{key} = {value}\n" for key, value in lists.items()), encoding="utf-8")
    return "bench suite.toml --out suite --jobs 1"


def make_run_command(task: str, policy: str, train: int, extra_flags: str = "") -> str:
    return f"run --threads 1 --task {task} --policy {policy} --train {train} {extra_flags}"


def list_command_cases() -> Iterator[Case]:
    def make_test_command(scale: int) -> str:
        return make_run_command("sfr/env3", "gp-sarsa", 1000, f"--test {5000 * scale} --out run --transcript run.jsonl")

    def make_training_command(scale: int) -> str:
        return make_run_command(
            "sfr/env3", "gp-sarsa", 4000 * scale, "--encoder aae --eval-every 200 --validation 20 --out run"
        )

    size = "5,000 dialogues"
    yield Case("`run --out --transcript`", size, make_test_command)
    yield Case("`eval`", size, lambda _: "eval run --threads 1", lambda scale: [make_test_command(scale)])
    yield Case("`verify`", size, lambda _: "verify run", lambda scale: [make_test_command(scale)])
    yield Case("`replay`", size, lambda _: "replay run.jsonl --task sfr/env3", lambda scale: [make_test_command(scale)])
    yield Case(
        "`inspect`", "4,000 training dialogues", lambda _: "inspect run", lambda scale: [make_training_command(scale)]
    )
    yield Case(
        "`generate`",
        "1,000 samples",
        lambda scale: f"generate run --count {1000 * scale}",
        lambda _: [make_run_command("travel-demo/a", "reinforce", 0, "--set policy.epochs=10 --test 1 --out run")],
    )
    yield Case("`bench`", "40 runs", prepare_bench_command)
    yield Case(
        "`report`", "40 runs", lambda _: "report suite --out report", lambda scale: [prepare_bench_command(scale)]
    )
    yield Case("`data import domain`", "1,000 rows", prepare_import_command)


def list_plugin_cases() -> Iterator[Case]:
    def make_training_case(name: str, task: str, policy: str, extra_flags: str = "") -> Case:
        return Case(
            name,
            f"4,000 dialogues of `{task}`",
            lambda scale: make_run_command(task, policy, 4000 * scale, extra_flags),
        )

    def make_table_case(name: str, policy: str, extra_flags: str = "") -> Case:
        command = make_run_command("shops/env3", policy, 400, extra_flags)
        return Case(name, "1,000 rows, 37 values", lambda _: command, lambda scale: [prepare_import_command(scale)])

    for policy in POLICIES:
        yield make_training_case(f"`{policy}`", "sfr/env3" if policy in POLICIES[:3] else "travel-demo/a", policy)
    for encoder in ENCODERS:
        yield make_training_case(f"`{encoder}`, `gp-sarsa`", "sfr/env3", "gp-sarsa", f"--encoder {encoder}")
    for policy in ["handcrafted", *POLICIES]:
        yield make_table_case(f"`{policy}`", policy)
    for encoder in ["identity", "aae"]:
        yield make_table_case(f"`{encoder}`, `gp-sarsa`", "gp-sarsa", f"--encoder {encoder}")


def measure_case(case: Case, scale: int) -> tuple[float, float]:
    with tempfile.TemporaryDirectory() as directory:
        os.chdir(directory)
        os.environ["XDG_DATA_HOME"] = directory
        for command in case.setup(scale):
            measure_command(command)
        return measure_command(case.command(scale))


def is_selected(text: str) -> bool:
    return len(sys.argv) == 1 or any(word in text for word in sys.argv[1:])


def main() -> None:
    print("| What | Usual size | Seconds | MB | At ten times: seconds | MB |\n" + "|---" * 6 + "|")
    for case in [*list_command_cases(), *list_plugin_cases()]:
        if is_selected(f"{case.name} {case.size}"):
            measurements = [
                f"{seconds:.2f} | {memory:.0f}" for seconds, memory in (measure_case(case, n) for n in SCALES)
            ]
            print("|", " | ".join([case.name, case.size, *measurements]), "|", flush=True)
    for command in filter(is_selected, FIXED_SIZE_COMMANDS):
        seconds, memory = measure_case(Case(command, "", lambda _, words=command: words), 1)  # type: ignore[misc]
        print(f"| `{command}` | | {seconds:.2f} | {memory:.0f} | | |", flush=True)


if __name__ == "__main__":
    main()
