"""Dialogues as chat messages."""

import json

import jsonschema
import pytest
from chat_endpoint import check_history

import dialgym
from dialgym.llm import export_dialogues


@pytest.mark.parametrize(("task", "policy"), [("demo/env3", "handcrafted"), ("demo/env1", "random")])
def test_exported_calls_replay_to_the_exported_results(task, policy):
    rows = json.loads(json.dumps(export_dialogues(task, policy=policy, dialogues=20, seed=3)))
    env = dialgym.make(task, action_mode="text")
    schemas = {tool["function"]["name"]: tool["function"]["parameters"] for tool in env.tools}
    for index, row in enumerate(rows):
        check_history(row["messages"])
        system, user, *messages = row["messages"]
        assert (system["content"], row["tools"]) == (env.instructions, env.tools)
        assert user == {"role": "user", "content": env.reset(seed=None if index else 3)[0]}
        for assistant, tool in zip(messages[::2], messages[1::2], strict=True):
            (call,) = assistant["tool_calls"]
            jsonschema.validate(json.loads(call["function"]["arguments"]), schemas[call["function"]["name"]])
            observation, _, done, _, info = env.step(call)
            assert observation == tool["content"]
        assert done and info["success"] == row["success"]
    rewards = dialgym.collect_dataset(task, policy=policy, dialogues=20, seed=3)["rewards"]
    assert sum(row["reward"] for row in rows) == rewards.sum()


def test_transformers_format_has_arguments_as_dicts():
    first, second = (
        export_dialogues("demo/env1", dialogues=1, format=name)[0]["messages"][2]["tool_calls"][0]["function"]
        for name in ("openai", "transformers")
    )
    assert json.loads(first["arguments"]) == second["arguments"]
    with pytest.raises(ValueError, match=r"format must be one of .*, got 'hf'"):
        export_dialogues("demo/env1", format="hf")
