"""Whole runs with the encoder neural-tracker."""

import signal
import subprocess
import time

import pytest
from results import strip_timings
from test_docs import read_table


def make_run_arguments(policy="lspi", task="demo/ser30", train=60, encoder="neural-tracker", test=200):
    budget = ("--train", train, "--test", test, "--seed", 101)
    return ("run", "--task", task, "--encoder", encoder, "--policy", policy, *budget)


def test_passes_the_conformance_checks(dialgym):
    dialgym("check", "neural-tracker")


def test_earns_more_than_history_under_heavy_noise(dialgym):
    tracked, untracked = (
        dialgym.json(*make_run_arguments("slot-shared", "demo/ser45", 400, encoder, 2000), "--set=policy.members=1")[
            "test"
        ]
        for encoder in ("neural-tracker", "history")
    )
    assert tracked["reward"] > untracked["reward"] + 0.5


def test_verify_replays_a_result(dialgym):
    assert dialgym.json(*make_run_arguments("gp-sarsa"), "--out", "a")["test"]["own_acts"]
    dialgym("verify", "a")


def test_noise_in_place_of_clean_targets_changes_training_but_no_action_in_evaluation(dialgym, build):
    noise = {"DIALGYM_PLUGIN_PATH": build / "mocks/noise", "REAL_DOMAIN": build / "lib/dialgym/domains/slot-filling.so"}
    actions = dialgym.json(*make_run_arguments(), "--out", "a")["test"]["actions"]
    evaluated = dialgym.json("eval", "a", **noise)
    assert not evaluated["versions"]["plugins"]["domain"]["builtin"]
    assert evaluated["test"]["actions"] == actions
    assert dialgym.json(*make_run_arguments(), **noise)["test"]["actions"] != actions


@pytest.mark.parametrize("options", [(), ("--train-on=demo/env6,demo/ser45", "--set=train_block=20")])
def test_a_killed_run_resumes_exactly(dialgym, tmp_path, options):
    run = (*make_run_arguments("slot-shared", train=200), "--set=policy.members=1", *options)
    with subprocess.Popen(
        [dialgym.path, *map(str, run), "--out", "a", "--checkpoint-every", "0"], cwd=tmp_path
    ) as process:
        while not (tmp_path / "a/checkpoint.bin").exists():
            assert process.poll() is None
            time.sleep(0.01)
        process.kill()
    assert process.returncode == -signal.SIGKILL
    assert strip_timings(dialgym.json("run", "--resume", "--out", "a")) == strip_timings(dialgym.json(*run))


def test_evaluation_does_not_depend_on_the_thread_count(dialgym):
    actions = dialgym.json(*make_run_arguments(), "--out", "a", "--threads", 1)["test"]["actions"]
    assert dialgym.json("eval", "a", "--threads", 3)["test"]["actions"] == actions


def test_a_tracker_saved_on_one_domain_keeps_learning_on_travel(dialgym):
    dialgym(*make_run_arguments(), "--out", "a")
    result = dialgym.json(*make_run_arguments("lspi", "travel-demo/a", 200, "a/"), "--set=encoder.freeze=false")
    losses = [point["held_out_loss"] for point in result["train"]["curves"]["encoder"]]
    assert result["saved_encoder"]["task"] == "demo/ser30"
    assert losses[-1] < losses[0] / 2


@pytest.mark.heavy
def test_a_system_saved_on_the_demo_beats_the_handcrafted_policy_on_laptops(dialgym, data):
    dialgym(*make_run_arguments("slot-shared", "demo/env6", 600), "--out", "a")
    transferred = dialgym.json("eval", "a", "--task", "lap11/env6")["test"]
    handcrafted = dialgym.json("run", "--task", "lap11/env6", "--policy", "handcrafted", "--test", 200, "--seed", 101)
    assert transferred["success"] > handcrafted["test"]["success"]


def test_the_documented_defaults_are_the_plugins(dialgym):
    documented = dict(read_table("docs/encoders.md", "Tracker option", "Default"))
    options = dialgym.json("describe", "neural-tracker")["options"]
    actual = {option["key"].removeprefix("encoder."): str(option["default"]).lower() for option in options}
    assert documented == {name: value for name, value in actual.items() if name not in ("pretrain", "freeze")}


@pytest.mark.heavy
def test_dqn_learns_on_it(dialgym):
    assert dialgym.json(*make_run_arguments("dqn", train=400))["test"]["success"] > 0.8
