"""Encoders that replace the task's belief tracker. `biased-tracker` copies the task's belief by default."""

import json
import random
import subprocess
import time

import pytest
from results import strip_timings

RUN = ("run", "--task", "demo/ser30", "--test", 100)
BIASED = (*RUN, "--encoder", "biased-tracker", "--set", "encoder.bias=0.001", "--policy", "gp-sarsa", "--train", 300)


@pytest.fixture(autouse=True)
def tracking_mock(build, monkeypatch, private_home):
    monkeypatch.setenv("DIALGYM_PLUGIN_PATH", str(build / "mocks/tracking"))


def read_replies(path):
    return [[turn.get("reply") for turn in json.loads(line)["turns"]] for line in path.read_text().splitlines()]


@pytest.mark.parametrize("policy", ["handcrafted", "random"])
def test_a_copy_of_the_belief_gives_the_same_dialogues(dialgym, tmp_path, policy):
    plain = dialgym.json(*RUN, "--policy", policy, "--transcript", "plain.jsonl")["test"]
    tracked = dialgym.json(
        *RUN, "--policy", policy, "--encoder", "biased-tracker", "--train", 0, "--transcript", "tracked.jsonl"
    )["test"]
    assert (tracked["reward"], tracked["own_acts"]) == (plain["reward"], True)
    assert read_replies(tmp_path / "tracked.jsonl") == read_replies(tmp_path / "plain.jsonl")


def test_the_expert_acts_on_the_supplied_belief(dialgym):
    empty_belief = ("--encoder", "biased-tracker", "--set", "encoder.scale=0", "--train", 0)
    test = dialgym.json(*RUN, "--policy", "handcrafted", *empty_belief)["test"]
    assert {act for actions in test["actions"] for act in actions.split()} == {'"request(area)"'}


def test_a_run_trains_and_is_verified_and_evaluated_again(dialgym):
    result = dialgym.json(*BIASED, "--out", "run")
    assert result["train"]["curves"]["encoder"][-1]["updates"] > 10
    assert result["test"]["own_acts"] is True
    assert "retraining gives the same" in dialgym("verify", "run", "--retrain").stdout
    assert strip_timings(dialgym.json("eval", "run")["test"]) == strip_timings(result["test"])


def test_a_killed_run_resumes_to_the_same_result(dialgym, tmp_path):
    expected = strip_timings(dialgym.json(*BIASED))
    command = [dialgym.path, *map(str, BIASED), "--out", "run", "--resume", "--checkpoint-every", "0"]
    delays = random.Random(1)
    for _ in range(4):
        with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
            while process.poll() is None and not (tmp_path / "run/checkpoint.bin").exists():
                time.sleep(0.001)
            time.sleep(delays.uniform(0.01, 0.1))
            process.kill()
    assert strip_timings(dialgym.json(*BIASED, "--out", "run", "--resume")) == expected


def test_check_passes(dialgym):
    dialgym("check", "biased-tracker")
