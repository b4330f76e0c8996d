"""Benchmarks the server against a bare ZeroMQ echo of the same bytes, from Python and from C++.

./dev build wire-benchmark && ./dev exec python benchmarks/server/measure.py --task cr/env3

The measurements are interleaved, and each result is the median over the rounds. On a busy machine, `--clock cpu`
counts the CPU seconds of the client and the server together, instead of wall-clock seconds.
"""

import argparse
import contextlib
import itertools
import re
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple, cast

import gymnasium
import numpy as np
import zmq

import dialgym
from dialgym.remote_session import RemoteSession

REQUEST_ACTIONS = [0, 3, 6]  # As in wire_benchmark.cpp.
STEP_HEADER_BYTES = 70

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--task", default="demo/env3")
parser.add_argument("--transport", choices=["ipc", "tcp"], default="ipc")
parser.add_argument("--clock", choices=["wall", "cpu"], default="wall")
parser.add_argument("--shared", action="store_true", help="keep another session open, so that batches go to workers")
parser.add_argument("--seconds", type=float, default=1, help="the duration of one measurement")
parser.add_argument("--rounds", type=int, default=5)
parser.add_argument("--memory-steps", type=int, default=10_000_000)
arguments = parser.parse_args()


class Server(NamedTuple):
    address: str
    pid: int


@contextlib.contextmanager
def start_process(*command: object) -> Iterator[Server]:
    """The argument ENDPOINT is replaced by a free endpoint."""
    with tempfile.TemporaryDirectory() as directory:
        endpoint = f"ipc://{directory}/socket" if arguments.transport == "ipc" else "tcp://127.0.0.1:*"
        argv = [endpoint if argument == "ENDPOINT" else str(argument) for argument in command]
        with subprocess.Popen(argv, stdout=subprocess.PIPE, text=True) as process:
            try:
                assert process.stdout is not None
                yield Server(process.stdout.readline().strip(), process.pid)
            finally:
                process.terminate()


def get_cpu_seconds(server: Server | None) -> float:
    threads = Path(f"/proc/{server.pid}/task").iterdir() if server else ()
    return sum(int((thread / "schedstat").read_text().split()[0]) for thread in threads) / 1e9


def measure_native_rate(task: str, env_count: int, server: Server | None = None, clients: int = 1) -> float:
    mode, server_arguments = ("clients", [server.address, clients]) if server else ("local", [])
    start_cpu_seconds = get_cpu_seconds(server)
    line = subprocess.check_output(
        ["wire-benchmark", mode, *map(str, (task, env_count, arguments.seconds, *server_arguments))]
    )
    steps, wall, cpu = map(float, line.split())
    return steps / (wall if arguments.clock == "wall" else cpu + get_cpu_seconds(server) - start_cpu_seconds)


def measure_python_rate(step: Callable[[], object], env_count: int, server: Server | None) -> float:
    start_cpu_seconds = get_cpu_seconds(server) + time.process_time()
    start, call_count = time.perf_counter(), 0
    while (wall := time.perf_counter() - start) < arguments.seconds:
        for _ in range(10):
            step()
        call_count += 10
    return (
        call_count
        * env_count
        / (wall if arguments.clock == "wall" else time.process_time() + get_cpu_seconds(server) - start_cpu_seconds)
    )


def measure_medians(**measurements: Callable[[], float]) -> dict[str, float]:
    rounds = [{name: measure() for name, measure in measurements.items()} for _ in range(arguments.rounds)]
    return {name: statistics.median(rates[name] for rates in rounds) for name in measurements}


@contextlib.contextmanager
def create_step_function(address: str, env_count: int) -> Iterator[tuple[Callable[[], object], int]]:
    """Yields a function that steps through the Python client, and the mean reply size in bytes."""
    actions = np.random.default_rng(1).choice(REQUEST_ACTIONS, size=(997, env_count))
    env: dialgym.Env | dialgym.VectorEnv
    step: Callable[[], object]
    if env_count == 1:
        env = single = dialgym.make(arguments.task, address=address)
        action = itertools.cycle(actions[:, 0].tolist())
        step = lambda: single.step(next(action))[2] and single.reset()  # noqa: E731
    else:
        env = vector = dialgym.make_vec(arguments.task, env_count, address=address, autoreset_mode="SameStep")
        row = itertools.cycle(actions)
        step = lambda: vector.step(next(row))  # noqa: E731
    with contextlib.closing(env):
        env.reset(seed=1)
        sizes = []
        for _ in range(50):
            step()
            sizes.append(len(cast(RemoteSession, env._session).last_reply or b""))
        yield step, int(statistics.mean(sizes))


@contextlib.contextmanager
def start_server() -> Iterator[Server]:
    with (
        start_process("dialgym", "serve", "--bind", "ENDPOINT") as server,
        dialgym.make(arguments.task, address=server.address) if arguments.shared else contextlib.nullcontext(),
    ):
        yield server


def compare_with_echo(env_count: int) -> None:
    with (
        start_server() as server,
        start_server() as cpp_server,
        create_step_function(server.address, env_count) as (step, reply_bytes),
        start_process("wire-benchmark", "echo", "ENDPOINT", reply_bytes) as echo,
        zmq.Socket[bytes](zmq.Context.instance(), zmq.REQ) as socket,
    ):
        socket.connect(echo.address)
        request = bytes(STEP_HEADER_BYTES + 8 * env_count)
        rates = measure_medians(
            local=partial(measure_native_rate, arguments.task, env_count),
            python=partial(measure_python_rate, step, env_count, server),
            python_echo=partial(measure_python_rate, lambda: (socket.send(request), socket.recv()), env_count, echo),
            cpp=partial(measure_native_rate, arguments.task, env_count, cpp_server),
            cpp_echo=partial(measure_native_rate, "-", env_count, echo),
        )
    for language in ("python", "cpp"):
        rate, echo_rate, local_rate = rates[language], rates[f"{language}_echo"], rates["local"]
        print(
            f"{env_count:4} envs, {language:6} {rate:11,.0f} steps/s; "
            f"echo of {reply_bytes:,} bytes {echo_rate:,.0f}; "
            f"in process {local_rate:,.0f}; {rate / min(echo_rate, local_rate):.2f} of the lower"
        )


def measure_cartpole(env_count: int) -> None:
    """Measures Gymnasium's CartPole in this process. A batch uses its fastest implementation, in NumPy."""
    step: Callable[[], object]
    actions = np.random.default_rng(1).integers(2, size=(997, env_count))
    if env_count == 1:
        single, action = gymnasium.make("CartPole-v1"), itertools.cycle(actions[:, 0].tolist())
        single.reset(seed=1)
        step = lambda: single.step(next(action))[2] and single.reset()  # noqa: E731
    else:
        vector, row = gymnasium.make_vec("CartPole-v1", env_count), itertools.cycle(actions)
        vector.reset(seed=1)
        step = lambda: vector.step(next(row))  # noqa: E731
    rate = measure_medians(cartpole=partial(measure_python_rate, step, env_count, None))["cartpole"]
    print(f"{env_count:4} envs, Gymnasium's CartPole {rate:,.0f} steps/s")


def measure_many_clients(server: Server, env_count: int) -> None:
    clients = partial(measure_native_rate, arguments.task, env_count, server)
    rates = measure_medians(one=partial(clients, 1), many=partial(clients, 64))
    print(
        f"{env_count:4} envs, 64 clients {rates['many']:,.0f} steps/s; "
        f"{rates['many'] / rates['one']:.2f} times one client"
    )


def measure_latency_under_load(address: str) -> None:
    def measure_median_microseconds(step: Callable[[], object]) -> float:
        times = []
        for _ in range(2000):
            start = time.perf_counter()
            step()
            times.append(time.perf_counter() - start)
        return statistics.median(times) * 1e6

    with create_step_function(address, 1) as (step, _bytes):
        idle_us = measure_median_microseconds(step)
        command = ["wire-benchmark", "clients", arguments.task, "4096", "3", address, "1"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as batch_client:
            time.sleep(0.5)
            concurrent_us = measure_median_microseconds(step)
            steps, wall, _ = map(float, batch_client.communicate()[0].split())
    batch_us = 4096e6 * wall / steps
    print(
        f"a single step takes {idle_us:.0f} us alone, "
        f"and {concurrent_us:.0f} us beside batches of 4,096 ({batch_us:.0f} us each)"
    )


def measure_memory() -> None:
    with start_server() as (address, pid), create_step_function(address, 256) as (step, _):
        resident_sizes = []
        for _ in range(10):
            for _ in range(arguments.memory_steps // 2560 + 1):
                step()
            resident_sizes += re.findall(r"VmRSS:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
    print(f"resident kB after each tenth of {arguments.memory_steps:,} steps:", *resident_sizes)


def measure_scored_attempts(attempt_count: int) -> float:
    """Returns the seconds that one server takes for so many attempts of one dialogue each."""
    with (
        tempfile.TemporaryDirectory() as directory,
        start_process("dialgym", "serve", "--bind", "ENDPOINT", "--out", directory, "--test", 1) as server,
    ):
        start = time.perf_counter()
        for _ in range(attempt_count):
            dialgym.evaluate(lambda _, mask: mask.argmax(), arguments.task, name="first", address=server.address)
        return time.perf_counter() - start


for size in (1, 256, 4096):
    compare_with_echo(size)
    measure_cartpole(size)
with start_server() as shared_server:
    for size in (1, 256):
        measure_many_clients(shared_server, size)
    measure_latency_under_load(shared_server.address)
few_seconds, many_seconds = map(measure_scored_attempts, (200, 2000))
print(f"200 scored attempts take {few_seconds:.2f} s, and 2,000 take {many_seconds / few_seconds:.1f} times as long")
measure_memory()
