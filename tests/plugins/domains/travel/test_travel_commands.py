"""The travel domain under each command, on its synthetic corpus."""

import json
import tomllib
from pathlib import Path

import gymnasium
import pytest

import dialgym as client

TASK = "travel-demo/b"


def parse_turns(lines):
    return [turn for line in lines.splitlines() for turn in json.loads(line)["turns"]]


def test_the_demo_is_described_as_synthetic(dialgym):
    assert "synthetic" in dialgym("describe", TASK).stdout


def test_the_plugin_passes_its_checks(dialgym, build):
    assert "dialgym.corpus/1" in dialgym("check", build / "lib/dialgym/domains/travel.so").stdout


@pytest.mark.parametrize("task", [TASK, "travel-demo/hard-b"])
def test_a_run_verifies_and_its_transcripts_replay(dialgym, tmp_path, task):
    run = ("run", "--task", task, "--policy", "gp-sarsa", "--train", 100, "--test", 50)
    test = dialgym.json(*run, "--out", "r", "--transcript", "t.jsonl")["test"]
    assert test["reward"] == pytest.approx(180 * test["success"] - 60 - test["turns"])
    dialgym("verify", "r")
    assert dialgym.json("eval", "r")["test"]["actions"] == test["actions"]
    recorded = parse_turns((tmp_path / "t.jsonl").read_text())
    replayed = parse_turns(dialgym("replay", "t.jsonl", "--task", task).stdout)
    for old, new in zip(recorded, replayed, strict=True):
        assert new == old | {"belief": pytest.approx(old["belief"], abs=1e-6)}


def measure_success(dialgym, task, policy, **options):
    settings = [f"--set=policy.{key}={value}" for key, value in options.items()]
    return dialgym.json("run", "--task", task, "--policy", policy, "--seed", 102, *settings)["test"]["success"]


def read_suite_order(variant):
    suite = tomllib.loads((Path(__file__).parents[4] / "examples/suites/fixed-order.toml").read_text())
    return {key: value for key, value in suite["variants"][variant]["policy"].items() if key != "id"}


@pytest.mark.parametrize("task", ["travel-demo/hard-a", "travel-demo/hard-b", "travel-demo/hard-c"])
def test_the_hard_settings_need_more_than_the_mask(dialgym, task):
    assert measure_success(dialgym, task, "random") < 0.1
    assert 0.02 < measure_success(dialgym, task, "fixed-order", **read_suite_order("hard-order")) < 0.3
    assert measure_success(dialgym, task, "handcrafted") > 0.35


def test_fixed_order_follows_its_options(dialgym, tmp_path):
    def list_actions(mode):
        options = ["--set=policy.order=close, reqmore request_budget", f"--set=policy.mode={mode}"]
        run = ("run", "--task", TASK, "--policy", "fixed-order", "--test", 1, "--set=task.error_rate=0")
        dialgym(*run, *options, "--transcript", f"{mode}.jsonl")
        return [turn["action"] for turn in parse_turns((tmp_path / f"{mode}.jsonl").read_text())]

    assert list_actions("priority") == ["reqmore"] * 30  # The mask forbids close until both are booked.
    assert list_actions("sequence")[:3] == ["reqmore", "request_budget", "reqmore"]
    assert measure_success(dialgym, "travel-demo/a", "fixed-order", **read_suite_order("order")) > 0.9
    failed = dialgym("run", "--task", TASK, "--policy", "fixed-order", "--set=policy.order=fly", status=2)
    assert "'fly', which is not an action" in failed.stderr


@pytest.mark.heavy
@pytest.mark.parametrize("encoder", ["aae", "daae"])
def test_encoders_train_on_it(dialgym, encoder):
    result = dialgym.json("run", "--task", TASK, "--encoder", encoder, "--policy", "lspi", "--train", 100, "--test", 20)
    assert result["train"]["curves"]["encoder"]


def test_a_person_plays_either_side(dialgym):
    assert "not booked" in dialgym("play", "--task", TASK, stdin="reqmore\n" * 30).stdout
    dialgym("run", "--task", TASK, "--policy", "handcrafted", "--test", 1, "--out", "r")
    user_input = "inform(destination=Cormouth, origin=fennwick, party=2)\naffirm\naffirm\nack\nthankyou\n"
    output = dialgym("play", "--run", "r", stdin=user_input).stdout
    assert "book(flight=" in output and "book(stay=" in output and "system: bye()" in output


def test_the_python_client_exposes_its_subtasks():
    assert "dialgym/travel-c" in gymnasium.registry
    with gymnasium.make("dialgym/travel-demo-a") as env:
        env.reset(seed=1)
        assert env.unwrapped.structure["subtasks"] == ["flight", "hotel"]
        assert {"flight.done", "hotel.done"} <= set(env.unwrapped.observation_labels)
    with client.make(TASK) as env:
        env.reset(seed=1)
        forbidden = env.action_names.index("close")
        assert sum(env.step(forbidden)[1] for _ in range(30)) == -90
