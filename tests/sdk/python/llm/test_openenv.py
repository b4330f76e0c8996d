"""The OpenEnv server, with OpenEnv's own clients."""

import asyncio
import contextlib
import json
import re
import subprocess
import sys
import urllib.request

import pytest
from waiting import wait_until

import dialgym

TASK = "demo/env3"
pytestmark = pytest.mark.heavy


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    log_path = tmp_path_factory.mktemp("openenv") / "log.txt"
    script = f"import dialgym.llm; dialgym.llm.serve_openenv({TASK!r}, port=0)"
    with log_path.open("w") as log, subprocess.Popen([sys.executable, "-c", script], stderr=log) as process:
        try:
            wait_until(lambda: "running on" in log_path.read_text() or process.poll() is not None)
            yield re.search(r"running on (\S+)", log_path.read_text())[1]
        finally:
            process.terminate()


def create_action(call):
    return {"type": "call_tool", "tool_name": call["name"], "arguments": call["arguments"]}


def test_binds_to_loopback_and_describes_itself(url):
    assert url.startswith("http://127.0.0.1:")
    schema, metadata = (json.load(urllib.request.urlopen(f"{url}/{path}")) for path in ("schema", "metadata"))
    assert "tool_name" in schema["action"]["properties"] and "text" in schema["reset_observation"]["properties"]
    assert metadata["name"] == TASK


def test_256_concurrent_sessions_have_their_own_dialogues(url):
    from openenv.core import GenericEnvClient

    async def play_dialogue(client, seed):
        (expected,) = dialgym.collect_dialogues(TASK, dialogues=1, seed=seed)
        assert (await client.reset(seed=seed)).observation["text"] == expected["observation"]
        for step in expected["steps"]:
            result = await client.step(create_action(step["call"]))
            assert (result.observation["result"], result.reward) == (step["observation"], step["reward"])
        assert result.done and result.observation["metadata"]["success"] == expected["success"]

    async def play_all():
        async with contextlib.AsyncExitStack() as stack:
            clients = [await stack.enter_async_context(GenericEnvClient(base_url=url)) for _ in range(256)]
            unseeded = await asyncio.gather(*(client.reset() for client in clients))
            assert len({result.observation["text"] for result in unseeded}) > 100
            await asyncio.gather(*map(play_dialogue, clients, range(256)))

    asyncio.run(play_all())


def test_mcp_client_lists_and_calls_tools(url):
    from openenv.core import MCPToolClient
    from openenv.core.env_server.mcp_types import CallToolAction, ListToolsAction

    env = dialgym.make(TASK, action_mode="text")
    with MCPToolClient(base_url=url).sync() as client:
        expected_schemas = {each["function"]["name"]: each["function"]["parameters"] for each in env.tools}
        for tools in client.list_tools(), client.step(ListToolsAction()).observation.tools:
            assert {tool.name: tool.input_schema for tool in tools} == expected_schemas
        assert "send reset first" in client.step(CallToolAction(tool_name="bye")).observation.error.message

        observation = client.reset(seed=4, episode_id="mine").observation
        assert (observation.instructions, observation.text) == (env.instructions, env.reset(seed=4)[0])
        expected = env.step({"name": "request", "arguments": {"slot": "food"}})[0]
        assert client.call_tool("request", slot="food")["result"] == expected

        result = client.step(CallToolAction(tool_name="dance", arguments={"style": [1]}))
        assert result.observation.result.startswith("Error") and result.observation.metadata["tool_error"]
        assert (result.observation.error, result.reward, result.done) == (None, 0, False)
        assert client.step(CallToolAction(tool_name="\ud800")).observation.metadata["tool_error"]
        assert client.step(CallToolAction(tool_name="bye")).done
        result = client.step(CallToolAction(tool_name="bye"))
        assert (result.reward, result.done) == (0, True)
        assert client.state().episode_id == "mine"


def test_any_name_and_arguments_give_the_environments_result(url):
    from openenv.core import GenericEnvClient

    env = dialgym.make(TASK, action_mode="text")
    calls = [("request", '{"slot": "food"}'), ("reqmore", None), ("request", '{"slot": "fo'), ("request", [1])]
    calls += [("\ud800", {}), ("request", {"slot": "\udc00"}), ("request", {"slot": "\N{SLICE OF PIZZA}"})]
    with GenericEnvClient(base_url=url).sync() as client:
        for name, arguments in calls:
            client.reset(seed=4), env.reset(seed=4)
            call = {"name": name, "arguments": arguments}
            assert client.step(create_action(call)).observation["result"] == env.step(call)[0]
        result = client.step(create_action({"name": None, "arguments": {}}))
        assert result.observation["result"].startswith("Error: unknown tool 'null'")
