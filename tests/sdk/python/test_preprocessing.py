"""`evaluate` gives a Stable-Baselines3 model its training inputs, or rejects it."""

import copy
import functools
import pickle
import types

import gymnasium
import numpy as np
import pytest
from gymnasium import wrappers

import dialgym

pytestmark = pytest.mark.heavy
TASK = "demo/env3"


@pytest.fixture(scope="module")
def sb3():
    """Imported on demand, because it loads PyTorch."""
    import sb3_contrib
    import stable_baselines3
    import torch
    from stable_baselines3.common import vec_env

    import dialgym.sb3

    torch.set_num_threads(1)
    return types.SimpleNamespace(
        **vars(vec_env) | vars(stable_baselines3) | vars(sb3_contrib) | {"VecEnv": dialgym.sb3.VecEnv}
    )


def train(algorithm, envs, policy="MlpPolicy", seed=1):
    is_on_policy = algorithm.__name__ != "DQN"
    keywords = {"n_steps": 32, "batch_size": 32, "n_epochs": 1} if is_on_policy else {"buffer_size": 100}
    return algorithm(policy, envs, seed=seed, **keywords).learn(32)


def get_actions(agent, **keywords):
    return dialgym.evaluate(agent, TASK, dialogues=4, **keywords)["test"]["actions"]


def create_function(model, preprocess=lambda observation: observation):
    return lambda observation, _: int(model.predict(preprocess(observation), deterministic=True)[0])


class RewardShaping(gymnasium.Wrapper):
    def step(self, action):
        observation, reward, *rest = self.env.step(action)
        return observation, reward + 0.5, *rest


class ObservationScaling(gymnasium.Wrapper):
    def reset(self, **keywords):
        observation, info = self.env.reset(**keywords)
        return observation / 2, info

    def step(self, action):
        observation, *rest = self.env.step(action)
        return observation / 2, *rest


@pytest.mark.parametrize("algorithm_name", ["PPO", "DQN"])
def test_vec_normalize_is_applied_or_required(sb3, tmp_path, algorithm_name):
    algorithm = getattr(sb3, algorithm_name)
    envs = sb3.VecNormalize(sb3.VecEnv(TASK, 2))
    model = train(algorithm, sb3.VecCheckNan(envs))
    statistics = copy.deepcopy(envs.obs_rms)
    expected = get_actions(create_function(model, envs.normalize_obs))
    assert get_actions(model) == get_actions(model.predict) == expected != get_actions(create_function(model))
    assert get_actions(functools.partial(model.predict, deterministic=True)) == expected
    assert envs.training and envs.obs_rms.count == statistics.count

    model.save(tmp_path / "model")
    envs.save(tmp_path / "statistics")
    loaded_model = algorithm.load(tmp_path / "model")
    loaded_envs = sb3.VecNormalize.load(tmp_path / "statistics", sb3.VecEnv(TASK))
    assert get_actions(loaded_model, training_env=loaded_envs) == expected
    assert get_actions(loaded_model, training_env=pickle.loads(pickle.dumps(envs))) == expected
    assert get_actions(algorithm.load(tmp_path / "model", loaded_envs)) == expected
    rejected = [loaded_model, model.policy, algorithm.load(tmp_path / "model", sb3.VecNormalize(sb3.VecEnv(TASK)))]
    if algorithm_name == "PPO":  # Only an on-policy model records that it had a VecNormalize.
        rejected.append(algorithm.load(tmp_path / "model", sb3.VecEnv(TASK)))
    for agent in rejected:
        with pytest.raises(ValueError, match="training_env"):
            get_actions(agent, out=tmp_path / "out")
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("algorithm_name", ["PPO", "DQN"])
def test_loaded_model_with_raw_inputs_is_scored(sb3, tmp_path, algorithm_name):
    algorithm = getattr(sb3, algorithm_name)
    for envs in sb3.VecEnv(TASK, 2), sb3.VecNormalize(sb3.VecEnv(TASK, 2), norm_obs=False):
        model = train(algorithm, envs)
        model.save(tmp_path / "model")
        loaded_models = [algorithm.load(tmp_path / "model"), algorithm.load(tmp_path / "model", envs)]
        expected = get_actions(create_function(model))
        assert all(get_actions(agent) == expected for agent in [model, *loaded_models])


def test_nested_wrappers_and_recurrent_state_match_the_wrappers_themselves(sb3):
    def wrap(envs):
        return sb3.VecNormalize(sb3.VecFrameStack(sb3.VecMonitor(sb3.VecNormalize(envs)), 3))

    model = train(sb3.RecurrentPPO, wrap(sb3.DummyVecEnv([lambda: dialgym.make(TASK)])), "MlpLstmPolicy")
    actions = get_actions(model)

    scored_env = dialgym.ScoredEnv(TASK, name="reference", dialogues=5)
    envs = wrap(sb3.DummyVecEnv([lambda: scored_env]))
    sb3.sync_envs_normalization(model.get_env(), envs)
    envs.training = envs.venv.venv.venv.training = False
    observations, state, done = envs.reset(), None, np.array([True])
    for expected_action in " ".join(actions).split():
        action, state = model.predict(observations, state, done, deterministic=True)
        assert action[0] == int(expected_action)
        observations, _, done, _ = envs.step(action)
    assert len(set(" ".join(actions).split())) > 1


def test_normalize_observation_is_applied_and_frozen(sb3):
    env = wrappers.NormalizeObservation(dialgym.make(TASK))
    model = train(sb3.PPO, env)
    count = env.obs_rms.count
    actions = get_actions(model)
    assert env.obs_rms.count == count and env.update_running_mean
    env.update_running_mean = False
    assert actions == get_actions(create_function(model, env.observation))


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.parametrize("in_subprocess", [False, True])
def test_other_wrappers_are_rejected_if_they_change_observations(sb3, in_subprocess):
    def train_with(wrap):
        factories = [lambda: wrap(dialgym.make(TASK))]
        return train(sb3.PPO, sb3.SubprocVecEnv(factories, "fork") if in_subprocess else sb3.DummyVecEnv(factories))

    model = train_with(RewardShaping)
    assert get_actions(model) == get_actions(create_function(model))
    model.get_env().close()
    for wrap in ObservationScaling, lambda env: wrappers.TransformObservation(env, np.sqrt, None):
        model = train_with(wrap)
        with pytest.raises(ValueError, match=r"wrapper.*(ObservationScaling|TransformObservation)"):
            get_actions(model)
        model.get_env().close()


def test_default_name_identifies_the_weights(sb3, tmp_path):
    first, second = (train(sb3.MaskablePPO, sb3.VecEnv(TASK), seed=seed) for seed in (1, 2))
    first.save(tmp_path / "model")
    agents = [first, sb3.MaskablePPO.load(tmp_path / "model"), second]
    names = [dialgym.evaluate(agent, TASK, dialogues=1, seed=seed)["policy"] for seed, agent in enumerate(agents)]
    assert names[0] == names[1] != names[2] and names[0].startswith("MaskablePPO-")
