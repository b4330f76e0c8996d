"""Full acts, n-best lists, database queries and sets of actions, on both transports."""

import contextlib
import copy
import json
import pickle
import random

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence

import dialgym as client
from dialgym import Act, ActItem

TASK = "demo/env3"


@pytest.fixture
def expert_run(dialgym, tmp_path):
    """The result and the transcripts of `handcrafted` on 20 test dialogues."""
    result = dialgym.json("run", "--task", TASK, "--policy", "handcrafted", "--test", 20, "--transcript", "t.jsonl")
    return result, list(map(json.loads, (tmp_path / "t.jsonl").read_text().splitlines()))


def test_act_text_round_trips_the_simulators_acts(expert_run):
    turns = [turn for dialogue in expert_run[1] for turn in dialogue["turns"]]
    texts = [text for turn in turns for text in (turn["reply"], turn["user"], *dict(turn["nbest"]))]
    assert [str(Act.parse(text)) for text in texts] == texts
    assert any("!=" in text for text in texts)


def test_act_round_trips_any_value():
    generator = random.Random(1)
    for _ in range(500):
        values = ["".join(generator.choices("a \"'\\,()=!;\n\u201cé", k=generator.randrange(6))) for _ in range(3)]
        act = Act("inform", [("a", values[0]), "b", (None, values[1]), ("c", values[2], True)])
        assert Act.parse(str(act)) == act == pickle.loads(pickle.dumps(act)) == eval(repr(act))
        compound = Act.parse(f"{act} ; bye();{act}")
        assert compound.parts == (act, Act("bye"), act) and str(compound) == f"{act};bye();{act}"


def test_act_parser_accepts_loose_text_and_rejects_malformed_text():
    expected = Act("inform", {"food": "modern european", "stars": 3})
    assert Act.parse(" Inform ( food = modern european, STARS='3' ) ") == expected
    assert Act.parse("bye") == Act("bye") and len({Act("bye()"), Act("bye")}) == 1
    assert Act.parse("inform(=dontcare)").items == (ActItem(None, "dontcare"),)
    for text in "", "inform(food", 'inform(food="thai)', 'inform(a="b" c)', "inform(,)", "two words":
        with pytest.raises(ValueError, match="cannot parse the act"):
            Act.parse(text)
    with pytest.raises(AttributeError):
        expected.type = "request"


def test_expert_acts_earn_the_experts_score(configure, expert_run, dialgym, tmp_path):
    local, dialogues = expert_run
    turns = (turn for dialogue in dialogues for turn in dialogue["turns"])

    def replay_act(observation, info, query_database):
        turn = next(turns)
        assert str(info["system_act"]) == turn["system"]
        assert [(str(act), pytest.approx(score, abs=1e-4)) for act, score in info["nbest"]] == list(
            map(tuple, turn["nbest"])
        )
        act = Act.parse(turn["reply"])
        assert act.get("name", "none") == "none" or query_database({"name": act.get("name")})
        return act

    keywords = configure(dialogues=20, out=tmp_path / "out")
    test = client.evaluate(replay_act, TASK, name="replay", action_mode="act", **keywords)["test"]
    assert (test["reward"], test["success"]) == (local["test"]["reward"], local["test"]["success"])
    assert test["own_acts"] and "holds" in dialgym("verify", *tmp_path.glob("out/*/result.json")).stdout


@pytest.mark.parametrize("act", ["reset", "", "inform(name=nowhere)", "request(colour)", "\ud800\0", "x" * 20_000])
def test_invalid_act_follows_on_masked(transport, act):
    with client.make(TASK, action_mode="act", **transport) as env:
        env.reset(seed=1)
        expected = env.step("request(food)")[0]
        observation, reward, *_ = env.step(act)
        assert np.array_equal(observation, expected) and reward == -1 and env.transcript()["turn_count"] == 2
    with contextlib.closing(client.make_vec(TASK, 2, action_mode="act", on_masked="error", **transport)) as envs:
        envs.reset(seed=1)
        with pytest.raises(client.RequestError, match=r"environment 1.*bad_action"):
            envs.step([Act("request", ["food"]), act])
        assert envs.transcript(0)["turn_count"] == 0


def test_action_of_the_other_mode_is_rejected(transport):
    for action_mode, action in ("index", "request(food)"), ("index", Act("bye")), ("index", "reset"), ("act", 0):
        env = client.make(TASK, action_mode=action_mode, **transport)
        envs = client.make_vec(TASK, 1, action_mode=action_mode, **transport)
        for each, argument in (env, action), (envs, [action]):
            with contextlib.closing(each):
                each.reset()
                with pytest.raises(client.RequestError, match="bad_action"):
                    each.step(argument)


def test_batch_of_acts_matches_single_environments(transport):
    envs = client.make_vec(TASK, 3, action_mode="act", info_keys=["expert_action"], **transport)
    singles = gymnasium.vector.SyncVectorEnv([lambda: client.make(TASK, action_mode="act")] * 3)
    info = envs.reset(seed=[1, 2, 3])[1]
    singles.reset(seed=1)
    for _ in range(40):
        acts = tuple(act or "ignored" for act in info["expert_action"])
        assert acts in envs.action_space
        (*arrays, info), (*expected_arrays, expected_info) = envs.step(acts), singles.step(acts)
        assert data_equivalence(arrays, expected_arrays) and list(info["nbest"]) == list(expected_info["nbest"])
    envs.close()


def test_act_environment_passes_the_env_checker_and_copies():
    env = client.make(TASK, action_mode="act")
    check_env(env)
    env.reset()
    for act in "request(food)", "invalid", "request(area)":
        env.step(act)
    assert data_equivalence(copy.deepcopy(env).step("reqmore()"), env.step("reqmore()"), exact=True)


def test_query_database_filters_rows_and_costs_no_turn(transport):
    with client.make(TASK, action_mode="act", **transport) as env:
        env.reset()
        rows = env.query_database({})
        expected = [row for row in rows if row["food"] == rows[0]["food"]]
        assert env.query_database({"food": rows[0]["food"].upper(), "area": "dontcare"}) == expected != rows
        assert env.query_database({"food": "no such food"}) == [] and env.transcript()["turn_count"] == 0
        with pytest.raises(client.RequestError, match="colour"):
            env.query_database({"colour": "red"})


def test_multi_binary_task_steps_by_sets(configure, build, monkeypatch):
    """The reward of bits/4 is the sum of 2^index over the set, and its action 3 is always masked."""
    monkeypatch.setenv("DIALGYM_PLUGIN_PATH", str(build / "mocks/actions"))
    transport = configure()
    with client.make("bits/4", **transport) as env:
        assert env.action_space == gymnasium.spaces.MultiBinary(4)
        check_env(env, skip_render_check=True)
        env.reset()
        for action in 1, [0, 2], [0, 2, 0, 0], [0.5, 0, 0, 0], "1010":
            with pytest.raises(client.RequestError, match="4 zeros and ones"):
                env.step(action)
        assert [env.step(action)[1] for action in (np.float32([1, 0, 1, 0]), [0, 1, 0, 1])] == [5, 2]
    with contextlib.closing(client.make_vec("bits/4", 3, on_masked="error", **transport)) as envs:
        envs.reset()
        with pytest.raises(client.RequestError, match="forbidden by the mask"):
            envs.step(np.ones((3, 4), np.int8))
        assert envs.step([[1, 1, 0, 0], [0, 0, 0, 0], [0, 0, 1, 0]])[1].tolist() == [3, 0, 4]
    assert client.evaluate(lambda _, mask: mask, "bits/4", **configure(dialogues=2))["test"]["reward"] == 14
    with pytest.raises(client.RequestError, match=r"acts extension.*unavailable"):
        client.make("bits/4", action_mode="act", **transport)
