"""`collect_dataset`, against environments that are stepped with its actions."""

import numpy as np
import pytest

import dialgym as client

TASK = "demo/env3"


@pytest.mark.parametrize(("task", "options"), [(TASK, {"error_rate": 0.3}), ("travel-demo/a", {})])
def test_rows_are_the_turns_of_an_environment(task, options):
    arrays = client.collect_dataset(task, policy="random", dialogues=70, seed=5, task_options=options)
    env, done = client.make(task, info_keys=["clean_target"], task_options=options), True
    for turn, action in enumerate(arrays["actions"]):
        assert arrays["episode_starts"][turn] == done
        if done:
            observation, info = env.reset(seed=None if turn else 5)
        assert np.array_equal(arrays["observations"][turn], observation)
        assert np.array_equal(arrays["clean_targets"][turn], info["clean_target"])
        assert np.array_equal(arrays["action_masks"][turn], info["action_mask"])
        observation, reward, done, _, info = env.step(action)
        assert arrays["rewards"][turn] == reward
    assert done and arrays["episode_starts"].sum() == 70 and len({len(array) for array in arrays.values()}) == 1


def test_handcrafted_actions_are_the_expert_action_of_an_environment():
    arrays = client.collect_dataset(TASK, dialogues=1100)
    assert arrays["episode_starts"].sum() == 1100 and (arrays["rewards"] == 19).sum() > 1000
    index_env = client.make(TASK, info_keys=["expert_action"])
    first_actions = [index_env.reset(seed=None if index else 1)[1]["expert_action"] for index in range(1100)]
    assert arrays["actions"][arrays["episode_starts"]].tolist() == first_actions


def test_saved_run_is_a_policy(dialgym, tmp_path):
    result = dialgym.json("run", "--task", "demo/env1", "--policy", "lspi", "--train", 300, "--out", "saved")
    arrays = client.collect_dataset("demo/env1", policy=tmp_path / "saved", dialogues=500)
    assert arrays["rewards"].sum() / 500 == pytest.approx(result["test"]["reward"], abs=1.5)


def test_multi_binary_actions_are_rows_of_flags(dialgym, build, tmp_path, monkeypatch):
    monkeypatch.setenv("DIALGYM_PLUGIN_PATH", str(build / "mocks/actions"))
    dialgym("run", "--task", "bits/4", "--policy", "fixed-set", "--train", 5, "--test", 1, "--out", "saved")
    arrays = client.collect_dataset("bits/4", policy=tmp_path / "saved", dialogues=2)
    assert arrays["actions"].tolist() == [[1, 0, 1, 0]] * 4 and "clean_targets" not in arrays


def test_invalid_arguments_are_named():
    for keywords, message in (
        ({"policy": "lspi"}, "'lspi', which must be trained"),
        ({"policy": "handcrafed"}, "did you mean 'handcrafted'"),
        ({"dialogues": 0}, "dialogues must be from 1"),
        ({"seed": -1}, "seed"),
        ({"task_options": {"eror_rate": 1}}, "eror_rate"),
    ):
        with pytest.raises(ValueError, match=message):
            client.collect_dataset(TASK, **keywords)
