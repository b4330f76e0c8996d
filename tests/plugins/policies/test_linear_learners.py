"""What gp-sarsa and lspi score in whole runs."""

from statistics import mean

import pytest

policies = pytest.mark.parametrize("policy", ["gp-sarsa", "lspi"])


def get_test_scores(dialgym, task, policy, *options, seed=1):
    return dialgym.json("run", "--task", task, "--policy", policy, "--seed", seed, "--threads", 1, *options)["test"]


@policies
def test_beats_the_handcrafted_policy_on_the_demo(dialgym, policy):
    learned = get_test_scores(dialgym, "demo/env3", policy, "--train", 1000)
    assert learned["reward"] > get_test_scores(dialgym, "demo/env3", "handcrafted")["reward"]


def test_the_gaussian_kernel_learns_the_demo(dialgym):
    kernel = ["--set", "policy.kernel=gaussian", "--set", "policy.dictionary=100"]
    assert get_test_scores(dialgym, "demo/env1", "gp-sarsa", "--train", 500, *kernel)["success"] >= 0.9


@pytest.mark.heavy
@policies
@pytest.mark.parametrize(("task", "reward"), [("cr/env3", 11.4), ("sfr/env3", 8), ("lap11/env4", 8)])
def test_defaults_on_the_benchmark(dialgym, data, policy, task, reward):
    assert get_test_scores(dialgym, task, policy)["reward"] >= reward


@pytest.mark.heavy
@policies
@pytest.mark.parametrize("encoder", ["identity", "sorted"])
def test_solves_a_task_without_errors(dialgym, data, policy, encoder):
    result = get_test_scores(dialgym, "cr/ser0", policy, "--encoder", encoder, "--train", 3000)
    assert result["success"] >= 0.97
    assert result["reward"] >= 12


@pytest.mark.heavy
def test_the_pydial_preset_scores_as_pydial_does(dialgym, data):
    runs = [
        get_test_scores(dialgym, "cr/env3", "gp-sarsa", "--set", "policy.preset=pydial", seed=seed)
        for seed in range(1, 6)
    ]
    assert mean(run["reward"] for run in runs) == pytest.approx(11.4, abs=0.7)
    assert mean(run["success"] for run in runs) == pytest.approx(0.964, abs=0.03)
