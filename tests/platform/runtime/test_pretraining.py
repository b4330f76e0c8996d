"""Corpora and demonstrations. The mock `pretraining-policy` reports the length and action sum of each sequence."""

import json
import signal

import pytest
from results import strip_timings

pytestmark = pytest.mark.usefixtures("mocks")

PRETRAINING_RUN = ("run", "--task", "demo/env3", "--policy", "pretraining-policy", "--train", 40, "--test", 10)


def test_demonstrations_are_the_experts_dialogues_and_count_toward_the_budget(dialgym):
    train = dialgym.json(*PRETRAINING_RUN)["train"]
    points = train["curves"]["pretraining"]
    assert points[0]["sequences"] == 10
    assert [point["length"] for point in points] == [point["turns"] for point in train["curves"]["training"][:10]]
    assert all(point["sum"] > 0 for point in points)
    assert sum(point["success"] for point in train["curves"]["training"][:10]) >= 8
    assert (train["dialogues"], train["curves"]["policy"][-1]["stored"]) == (40, 30)


def test_no_demonstrations_means_no_pretraining_and_too_many_are_rejected(dialgym):
    assert "pretraining" not in dialgym.json(*PRETRAINING_RUN, "--set", "policy.demonstrations=0")["train"]["curves"]
    assert "more than the 40" in dialgym.error(*PRETRAINING_RUN, "--set", "policy.demonstrations=41")
    assert "more than the 9" in dialgym.error(
        *PRETRAINING_RUN, "--encoder", "mock-encoder", "--set", "encoder.pretrain=31"
    )


@pytest.mark.parametrize("options", [(), ("--encoder", "mock-encoder", "--set", "encoder.pretrain=5")])
@pytest.mark.parametrize("kill_at", [0, 14])
def test_a_killed_run_resumes_and_retrains_exactly(dialgym, options, kill_at):
    run = (*PRETRAINING_RUN, *options, "--set", "policy.error_mode=kill", "--set", f"policy.error_from={kill_at}")
    dialgym(*run, "--out", "a", "--checkpoint-every", 0, status=-signal.SIGKILL)
    assert strip_timings(dialgym.json("run", "--resume", "--out", "a", NO_INJECTED_ERROR=1)) == strip_timings(
        dialgym.json(*run, NO_INJECTED_ERROR=1)
    )
    assert "retraining gives the same" in dialgym("verify", "a", "--retrain", NO_INJECTED_ERROR=1).stdout


def test_a_run_on_a_corpus_alone_pretrains_once_and_is_saved(dialgym, tmp_path):
    run = ("run", "--task", "count/3", "--train", 0, "--test", 50)
    result = dialgym.json(*run, "--policy", "pretraining-policy", "--out", "a")
    assert result["train"]["curves"]["pretraining"] == [
        {"sequences": 2, "length": 1, "sum": 0},
        {"length": 1, "sum": 1},
    ]
    assert result["test"]["actions"] != dialgym.json(*run, "--policy", "mock-policy")["test"]["actions"]
    assert dialgym.json("eval", "a")["test"]["actions"] == result["test"]["actions"]
    (tmp_path / "a/result.json").unlink()
    assert strip_timings(dialgym.json("run", "--resume", "--out", "a")) == strip_timings(result)


def test_a_task_sets_the_default_budgets(dialgym, tmp_path):
    def budgets(result):
        return result["train"]["dialogues"], result["test"]["dialogues"]

    run = ("run", "--task", "count/3", "--policy", "mock-policy")
    assert budgets(dialgym.json(*run)) == (21, 9)
    assert budgets(dialgym.json(*run, "--train", 4000)) == (4000, 9)
    assert budgets(dialgym.json(*run, "--test", 500)) == (21, 500)
    assert dialgym.json("describe", "count/3")["default_budget"] == {"train": 21, "test": 9}
    assert "4000 training and 500 test" in dialgym("describe", "demo/env1").stdout
    assert "out of range" in dialgym.error(*run, "--set", "task.error_mode=budget", status=1)
    (tmp_path / "suite.toml").write_text('tasks = ["count/3", "demo/env1"]\npolicies = ["mock-policy"]\n')
    dialgym("bench", "suite.toml", "--out", "runs", "--jobs", 1)
    results = sorted((tmp_path / "runs").rglob("result.json"))
    assert [budgets(json.loads(path.read_text())) for path in results] == [(21, 9), (4000, 500)]
