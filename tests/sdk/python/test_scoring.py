"""`evaluate`: scores, agent resets, budgets and default names."""

import functools
import json
import subprocess
import sys
import threading

import numpy as np
import pytest
from results import strip_timings

import dialgym as client

TASK = "demo/env3"


class ReplayAgent:
    """Replays the test actions of a result."""

    def __init__(self, result):
        self.dialogues = iter(result["test"]["actions"])

    def reset(self):
        self.actions = map(int, next(self.dialogues).split())

    def __call__(self, observation, mask):
        action = next(self.actions)
        assert mask[action]
        return action


def test_evaluate_matches_a_local_run(dialgym, serve, tmp_path):
    local = dialgym.json("run", "--task", TASK, "--policy", "random", "--test", 40)
    in_process = client.evaluate(ReplayAgent(local), TASK, dialogues=40, budget=7, out=tmp_path / "own")
    assert strip_timings(in_process["test"]) == strip_timings(local["test"])
    (file,) = tmp_path.glob("own/*/result.json")
    assert json.loads(file.read_text())["policy"] == in_process["policy"] == "ReplayAgent"

    address = serve("--out", "board", "--seed", 1, "--test", 40).address
    assert strip_timings(client.evaluate(ReplayAgent(local), TASK, budget=7, address=address)) == strip_timings(
        in_process
    )
    with pytest.raises(ValueError, match="operator"):
        client.evaluate(ReplayAgent(local), TASK, address=address, seed=2)


def test_masked_actions_are_counted_and_the_test_ends(configure):
    with client.ScoredEnv(TASK, name="idle", **configure(dialogues=2)) as env:
        for _ in range(env.dialogues):
            env.reset()
            while not env.step(env.action_names.index("restart"))[2]:
                pass
        assert env.result()["test"]["masked_actions"] == 50
        with pytest.raises(client.DialgymError, match="are finished"):
            env.reset()


def choose_first_action(observation, mask):
    return mask.argmax()


class CountingAgent:
    def __init__(self, offset=0):
        self.offset, self.reset_count = offset, 0

    def reset(self):
        self.reset_count += 1

    def act(self, observation, mask, unused=None):
        return np.flatnonzero(mask)[self.offset]

    __call__ = act


class CountingPredictor(CountingAgent):
    def predict(self, observation, state, episode_start, action_masks):
        assert episode_start[0] == (state is None)
        return action_masks.argmax(), "state"


def decorate(function):
    return functools.wraps(function)(lambda *arguments: function(*arguments))


@pytest.mark.parametrize(
    ("agent_class", "wrap"),
    [
        (CountingPredictor, lambda agent: agent),
        (CountingAgent, lambda agent: agent),
        (CountingAgent, lambda agent: agent.act),
        (CountingAgent, lambda agent: functools.partial(agent.act, unused=1)),
        (CountingAgent, lambda agent: functools.partial(CountingAgent.act, agent)),
        (CountingAgent, lambda agent: functools.partial(decorate(agent.act))),
    ],
)
def test_agent_is_reset_before_each_dialogue(agent_class, wrap):
    agent = agent_class()
    client.evaluate(wrap(agent), TASK, dialogues=3)
    assert agent.reset_count == 3


def test_omitted_budget_is_undeclared():
    for keywords, expected in ({}, None), ({"budget": 0}, 0), ({"budget": np.int64(9), "seed": np.int8(0)}, 9):
        result = client.evaluate(choose_first_action, TASK, dialogues=np.int32(1), **keywords)
        assert result["train"]["dialogues"] == expected
    with pytest.raises(TypeError, match=r"budget must be an integer, got 1\.5"):
        client.evaluate(choose_first_action, TASK, budget=1.5)


def get_default_name(agent, **keywords):
    return client.evaluate(agent, TASK, dialogues=1, **keywords)["policy"]


def test_different_unnamed_agents_get_different_names():
    def create_closure(offset):
        return lambda _, mask: np.flatnonzero(mask)[offset]

    agents = [lambda _, mask: mask.argmax(), lambda _, mask: mask.argmin(), create_closure(0), create_closure(1)]
    agents += [CountingAgent(0), CountingAgent(1), CountingAgent(0).act, CountingAgent(1).act]
    agents += [functools.partial(CountingAgent(0).act, unused=np.eye(2) * scale) for scale in (1, 2)]
    agents += [functools.partial(CountingAgent(0).act, unused=threading.Lock()) for _ in range(2)]
    names = [get_default_name(agent) for agent in agents]
    assert len(set(names)) == len(agents)
    assert [get_default_name(agent, seed=2) for agent in agents] == names
    assert get_default_name(create_closure(1)) == names[3]
    agents[4].offset = 2
    assert get_default_name(agents[4]) not in names


def test_default_names_are_consistent_across_processes(tmp_path):
    program = """
import sys, dialgym
class Agent:
    def __init__(self, offset): self.offset, self.tags = offset, {"a", "b", "c"}
    def __call__(self, observation, mask): return mask.nonzero()[0][self.offset]
for offset in map(int, sys.argv[1:]):
    for agent in Agent(offset), lambda _, mask: mask.nonzero()[0][offset]:
        print(dialgym.evaluate(agent, "demo/env1", dialogues=1, out="out")["policy"])
"""
    first, second = (
        subprocess.check_output([sys.executable, "-c", program, *offsets], cwd=tmp_path, text=True).split()
        for offsets in ("0", "10")
    )
    assert first[0] == "Agent" and second[2:] == first and len(set(second)) == 4


def test_scoring_again_keeps_the_earlier_file(tmp_path):
    for _ in range(2):
        client.evaluate(choose_first_action, TASK, dialogues=1, out=tmp_path)
    results = [json.loads(path.read_text()) for path in tmp_path.glob("*/result.json")]
    assert [(result["policy"], result["rescorable"]) for result in results] == [("choose_first_action", True)] * 2
