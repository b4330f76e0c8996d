"""Steps a second through OpenEnv, beside environments that do nothing.

./dev exec python benchmarks/llm/openenv_rate.py [TASK]

Each server runs in a process of its own, and OpenEnv's client sends each the same calls, in alternating rounds.
All servers have WebSocket compression off, as `serve_openenv` does.
"""

import argparse
import asyncio
import contextlib
import multiprocessing
import socket
import statistics
import time
from collections.abc import AsyncIterator
from typing import Any

import psutil
import uvicorn
from openenv.core import GenericEnvClient
from openenv.core.env_server import Environment, State, create_app
from openenv.core.env_server.mcp_types import CallToolAction, CallToolObservation

import dialgym
import dialgym.llm

SESSION_COUNT = 256


class EmptyEnvironment(Environment):
    SUPPORTS_CONCURRENT_SESSIONS = True
    state = State()

    def reset(self, seed: int | None = None, episode_id: str | None = None, **kwargs: Any) -> Any:
        return CallToolObservation(tool_name="")

    def step(self, action: Any, timeout_s: float | None = None, **kwargs: Any) -> Any:
        return CallToolObservation(tool_name="", reward=0.0)


class AsyncEmptyEnvironment(EmptyEnvironment):
    """OpenEnv calls these methods without a thread, which is faster."""

    async def reset_async(self, seed: int | None = None, episode_id: str | None = None, **kwargs: Any) -> Any:
        return self.reset()

    async def step_async(self, action: Any, timeout_s: float | None = None, **kwargs: Any) -> Any:
        return self.step(action)


BASELINES = (EmptyEnvironment, AsyncEmptyEnvironment)


def run_server(listener: socket.socket, environment: str | type) -> None:
    if isinstance(environment, str):
        app = dialgym.llm.create_openenv_app(environment)
    else:
        app = create_app(environment, CallToolAction, CallToolObservation, max_concurrent_envs=SESSION_COUNT)
    uvicorn.Server(uvicorn.Config(app, log_level="warning", ws_per_message_deflate=False)).run([listener])


def collect_scripts(task: str, dialogue_count: int) -> list[list[dict[str, Any]]]:
    """Returns the handcrafted policy's calls in the first dialogue of each seed."""
    dialogues = [dialgym.collect_dialogues(task, dialogues=1, seed=seed)[0] for seed in range(dialogue_count)]
    calls = [[step["call"] for step in dialogue["steps"]] for dialogue in dialogues]
    return [
        [{"type": "call_tool", "tool_name": c["name"], "arguments": c["arguments"]} for c in each] for each in calls
    ]


@contextlib.asynccontextmanager
async def open_clients(port: int, count: int) -> AsyncIterator[list[Any]]:
    async with contextlib.AsyncExitStack() as stack:
        url = f"http://127.0.0.1:{port}"
        yield [await stack.enter_async_context(GenericEnvClient(base_url=url)) for _ in range(count)]


async def measure_rates(clients: list[Any], server: Any, scripts: list[list[dict[str, Any]]]) -> tuple[float, float]:
    """Returns the steps in a second of wall time, and in a second of the client's and the server's CPU time."""

    async def play_dialogues(client: Any, first_seed: int) -> None:
        for seed in range(first_seed, len(scripts), len(clients)):
            await client.reset(seed=seed)
            for action in scripts[seed]:
                await client.step(action)

    def get_cpu_seconds() -> float:
        return time.process_time() + float(sum(server.cpu_times()[:2]))

    start, cpu_start = time.perf_counter(), get_cpu_seconds()
    await asyncio.gather(*(play_dialogues(client, index) for index, client in enumerate(clients)))
    step_count = sum(map(len, scripts))
    return step_count / (time.perf_counter() - start), step_count / (get_cpu_seconds() - cpu_start)


async def compare_servers(servers: list[tuple[int, Any]], task: str, round_count: int) -> None:
    scripts = collect_scripts(task, SESSION_COUNT)
    for session_count in 1, SESSION_COUNT:
        async with contextlib.AsyncExitStack() as stack:
            targets = [
                (await stack.enter_async_context(open_clients(port, session_count)), process)
                for port, process in servers
            ]
            rounds = [[await measure_rates(*target, scripts) for target in targets] for _ in range(round_count)]
        for index, clock in enumerate(["wall", "CPU"]):
            rate, *empty_rates = (
                statistics.median(each[index] for each in rates) for rates in zip(*rounds, strict=True)
            )
            ratios = [
                f"{rate / empty_rate:.0%} of {baseline.__name__}'s {empty_rate:,.0f}"
                for baseline, empty_rate in zip(BASELINES, empty_rates, strict=True)
            ]
            print(f"{task}, {session_count} sessions, {clock} time: {rate:,.0f} steps/s, {', '.join(ratios)}")
        await asyncio.sleep(0.5)  # The servers close their sessions after the clients do.


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task", nargs="?", default="demo/env3")
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()
    with contextlib.ExitStack() as stack:
        servers = []
        for environment in arguments.task, *BASELINES:
            listener = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
            listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            process = multiprocessing.get_context("fork").Process(target=run_server, args=(listener, environment))
            process.start()
            stack.callback(process.terminate)
            servers.append((listener.getsockname()[1], psutil.Process(process.pid)))
        asyncio.run(compare_servers(servers, arguments.task, arguments.rounds))


if __name__ == "__main__":
    main()
