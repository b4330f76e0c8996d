"""Stable-Baselines3 on the client. Its imports are inside the tests, because they load PyTorch."""

import copy
import warnings

import numpy as np
import pytest

import dialgym

pytestmark = pytest.mark.heavy
TASK = "demo/env1"


def test_passes_sb3_env_checker():
    from stable_baselines3.common.env_checker import check_env

    with dialgym.make(TASK) as env, warnings.catch_warnings(action="error"):
        check_env(env, skip_render_check=False)


def test_vec_env_matches_dummy_vec_env(transport):
    from sb3_contrib.common.maskable.utils import get_action_masks
    from stable_baselines3.common.monitor import Monitor
    from stable_baselines3.common.vec_env import DummyVecEnv

    from dialgym.sb3 import VecEnv

    envs, reference_envs = VecEnv(TASK, 9, **transport), DummyVecEnv([lambda: Monitor(dialgym.make(TASK))] * 9)
    envs._envs.reset(seed=range(3, 12))  # The seeds that DummyVecEnv computes.
    reference_envs.seed(3)
    reference_envs.reset()
    assert np.array_equal(envs.reset(), reference_envs.reset())
    for actions in np.random.default_rng(1).integers(16, size=(60, 9)):
        (*arrays, infos), (*expected_arrays, expected_infos) = envs.step(actions), reference_envs.step(actions)
        assert all(map(np.array_equal, arrays, expected_arrays))
        assert np.array_equal(get_action_masks(envs), get_action_masks(reference_envs))
        for info, expected, mask in zip(infos, expected_infos, get_action_masks(reference_envs), strict=True):
            expected["action_mask"] = mask  # It belongs to the returned observation, also after a dialogue's end.
            if "episode" in expected:
                expected["episode"]["t"] = info["episode"]["t"]
            assert all(np.array_equal(info[key], value) for key, value in expected.items()), expected
    envs.close()
    reference_envs.close()


def test_plain_ppo_trains_without_masks():
    import torch
    from stable_baselines3 import PPO

    torch.set_num_threads(1)
    with dialgym.make(TASK) as env:
        model = PPO("MlpPolicy", env, n_steps=128, n_epochs=1, seed=1).learn(256)
    assert len(model.ep_info_buffer) >= 256 // 25
    assert dialgym.evaluate(model, TASK, dialogues=3)["test"]["dialogues"] == 3


def test_vec_env_seeds_as_make_vec_does():
    from dialgym.sb3 import VecEnv

    envs, expected_envs = VecEnv("demo/env3", 16), dialgym.make_vec("demo/env3", 16)
    assert envs.seed(np.int64(3))[0] == 3
    assert np.array_equal(envs.reset(), expected_envs.reset(seed=3)[0])
    assert np.array_equal(envs.reset(), expected_envs.reset()[0])


@pytest.mark.parametrize("kind", ["id", "make_vec_env", "VecEnv"])
def test_training_logs_episode_reward_and_success(kind):
    from stable_baselines3 import PPO
    from stable_baselines3.common.env_util import make_vec_env
    from stable_baselines3.common.evaluation import evaluate_policy

    from dialgym.sb3 import VecEnv

    envs = "dialgym/demo-env1"
    if kind != "id":
        envs = make_vec_env(envs, 2) if kind == "make_vec_env" else VecEnv(TASK, 2, render_mode="rgb_array")
    model = PPO("MlpPolicy", envs, n_steps=64, n_epochs=1, seed=1).learn(64)
    assert len(model.ep_info_buffer) == len(model.ep_success_buffer) >= 2
    for episode, success in zip(model.ep_info_buffer, model.ep_success_buffer, strict=True):
        assert episode["r"] == 20 * success - episode["l"]
    with warnings.catch_warnings(action="error"):
        evaluate_policy(model, model.get_env(), n_eval_episodes=2)
    assert model.get_env().render().shape[1:] == (640, 3)


def test_maskable_ppo_trains_and_is_scored_on_sets_of_actions(build, monkeypatch):
    from sb3_contrib import MaskablePPO

    from dialgym.sb3 import VecEnv

    monkeypatch.setenv("DIALGYM_PLUGIN_PATH", str(build / "mocks/actions"))
    # The last action of bits/4 is always masked, so a misread mask raises.
    model = MaskablePPO("MlpPolicy", VecEnv("bits/4", 4, on_masked="error"), n_steps=16, n_epochs=1, seed=1).learn(64)
    assert dialgym.evaluate(model, "bits/4", dialogues=2, on_masked="error")["test"]["dialogues"] == 2


def test_vec_env_has_info_keys_and_copies():
    from dialgym.sb3 import VecEnv

    envs = VecEnv(TASK, 3, info_keys=["expert_action"])
    envs.seed(1)
    envs.reset()
    duplicate, infos, successes = copy.deepcopy(envs), envs.reset_infos, []
    for _ in range(40):
        actions = np.array([info["expert_action"] for info in infos])
        observations, _, _, infos = envs.step(actions)
        assert np.array_equal(observations, duplicate.step(actions)[0])
        successes += [info["success"] for info in infos if "success" in info]
    assert np.mean(successes) > 0.7
