"""The results of slot-shared in whole runs, and on domains that it never saw."""

import subprocess
import sys

import pytest


def get_test_scores(dialgym, task, policy, *options):
    return dialgym.json("run", "--task", task, "--policy", policy, "--seed", 101, *options)["test"]


@pytest.mark.parametrize("task", ["demo/env3", "demo/env4", "demo/ser30"])
def test_beats_the_handcrafted_policy_after_few_dialogues(dialgym, task):
    learned = get_test_scores(dialgym, task, "slot-shared", "--train", 1500, "--test", 3000)
    assert learned["reward"] > get_test_scores(dialgym, task, "handcrafted", "--test", 3000)["reward"]


@pytest.mark.parametrize("encoder", ["history", "identity"])
def test_learns_to_book_travel(dialgym, encoder):
    assert (
        get_test_scores(dialgym, "travel-demo/a", "slot-shared", "--encoder", encoder, "--train", 600)["success"] > 0.8
    )


def test_the_result_does_not_depend_on_the_thread_count(dialgym):
    command = ("run", "--task", "demo/env3", "--policy", "slot-shared", "--train", 60, "--test", 50, "--threads")
    serial, parallel = (dialgym.json(*command, thread_count) for thread_count in (1, 2))
    assert parallel["train"]["curves"] == serial["train"]["curves"]
    assert parallel["test"]["actions"] == serial["test"]["actions"]


def test_a_forked_child_trains_after_parallel_updates(tmp_path):
    script = """
import multiprocessing
import dialgym

def train_policy():
    return dialgym.run("demo/env3", policy="slot-shared", train=30, test=20, threads=2)["test"]["actions"]

expected = train_policy()
with multiprocessing.get_context("fork").Pool(1) as pool:
    assert pool.apply_async(train_policy).get(timeout=120) == expected
"""
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True, timeout=300)


@pytest.mark.heavy
def test_a_policy_saved_on_the_demo_works_on_laptops(dialgym, data):
    dialgym("run", "--task", "demo/env3", "--policy", "slot-shared", "--train", 600, "--out", "demo")
    transferred = dialgym.json("eval", "demo", "--task", "lap11/env3")["test"]
    assert transferred["success"] > 2 * get_test_scores(dialgym, "lap11/env3", "random")["success"]


def test_a_task_of_another_family_is_rejected(dialgym):
    dialgym("run", "--task", "demo/env3", "--policy", "slot-shared", "--train", 10, "--out", "demo")
    assert "general features" in dialgym.error("eval", "demo", "--task", "travel-demo/a")


def test_training_for_another_family_is_rejected_before_it_starts(dialgym, tmp_path):
    run = ("run", "--task", "travel-demo/a", "--train-on", "demo/env3", "--policy", "slot-shared", "--out", "a")
    assert "cannot train on demo/env3 for travel-demo/a" in dialgym.error(*run)
    assert not (tmp_path / "a").exists()
