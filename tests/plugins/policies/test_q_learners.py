"""dqn and hrl in whole runs."""

import subprocess
import time

import pytest
from results import strip_timings

pytestmark = [pytest.mark.heavy, pytest.mark.parametrize("policy", ["dqn", "hrl"])]


def make_run_arguments(task, policy, *options):
    return ("run", "--task", task, "--policy", policy, "--seed", 101, "--threads", 1, *options)


def test_passes_the_checks(dialgym, policy):
    assert "FAILED" not in dialgym("check", policy, "--task", "travel-demo/a", "--set", "policy.replays=2").stdout


def test_solves_a_task_without_errors(dialgym, data, policy):
    test = dialgym.json(*make_run_arguments("cr/env1", policy))["test"]
    assert test["success"] >= 0.97
    assert test["reward"] >= 12


def test_learns_to_book_a_trip(dialgym, policy):
    assert (
        dialgym.json(*make_run_arguments("travel-demo/a", policy, "--train", 1500, "--test", 300))["test"]["success"]
        >= 0.9
    )


def test_a_killed_run_with_a_trainable_encoder_resumes_exactly(dialgym, mocks, tmp_path, policy):
    arguments = make_run_arguments(
        "demo/env3", policy, "--encoder", "mock-encoder", "--train", 200, "--test", 20, "--set", "policy.replays=4"
    )
    command = [dialgym.path, *map(str, arguments), "--out", "a", "--checkpoint-every", "0"]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None and not (tmp_path / "a/checkpoint.bin").exists():
            time.sleep(0.002)
        process.kill()
    assert not (tmp_path / "a/result.json").exists()
    assert strip_timings(dialgym.json("run", "--resume", "--out", "a")) == strip_timings(dialgym.json(*arguments))
