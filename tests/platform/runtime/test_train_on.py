"""Runs that train on other tasks. `portable-policy` and `portable-encoder` are the mocks, marked portable."""

import csv
import json
import signal

import pytest
from results import strip_timings

pytestmark = pytest.mark.usefixtures("mocks")

CROSS_SHAPE = ("run", "--task", "demo/env6", "--train-on", "count/3,demo/env3", "--test", 20)
CROSS_SHAPE += ("--policy", "portable-policy")
SAME_SHAPE = ("run", "--task", "demo/env6", "--train-on", "demo/env1,demo/env3", "--train", 300, "--test", 20)


def test_tasks_alternate_at_update_boundaries_and_share_the_policy_state(dialgym):
    train = dialgym.json(*CROSS_SHAPE, "--train", 101, "--train-block", 20)["train"]
    assert train["tasks"] == {"count/3": 50, "demo/env3": 51}
    points = train["curves"]["policy"][1:]  # The first is from the corpus.
    assert all(point["stored"] == point["dialogues"] for point in points)
    on_count = [point["dialogues"] for point in points if point["action_count"] == 2]
    assert on_count == [7, 14, 21, 49, 56, 63, 91, 92]  # Blocks of 21, twice; then 8 of the last 17.


def test_training_on_one_other_task_is_that_tasks_run_evaluated_here(dialgym):
    run = ("run", "--policy", "gp-sarsa", "--train", 200, "--test", 50)
    own = dialgym.json(*run, "--task", "demo/env1", "--out", "own")
    moved = dialgym.json(*run, "--task", "demo/env6", "--train-on", "demo/env1", "--eval-every", 100, "--out", "moved")
    assert moved["train"]["curves"]["training"] == own["train"]["curves"]["training"]
    assert strip_timings(moved["test"]) == strip_timings(dialgym.json("eval", "own", "--task", "demo/env6")["test"])
    again = dialgym.json("eval", "moved")
    assert (again["train"]["task"], again["test"]["actions"]) == ("demo/env1", moved["test"]["actions"])
    assert strip_timings(dialgym.json(*run, "--task", "demo/env1", "--train-on", "demo/env1")) == strip_timings(own)


def test_tasks_of_one_shape_each_play_their_own_dialogues(dialgym):
    def steps(*tasks):  # Updates so rare that the dialogues depend on their task and number alone.
        run = ("run", "--policy", "portable-policy", "--set", "policy.update_every=100", "--test", 1, "--train", 200)
        return [point["turns"] for point in dialgym.json(*run, *tasks)["train"]["curves"]["training"]]

    mixed, first = steps("--task", "demo/env6", "--train-on", "demo/env1,demo/env3"), steps("--task", "demo/env1")
    assert mixed[:20] == first[:20]
    assert mixed[20:] != first[20:]


def test_a_non_portable_plugin_is_rejected_only_across_shapes(dialgym, data):
    across = ("run", "--task", "cr/env3", "--train-on", "demo/env3", "--train", 50, "--test", 5)
    assert "the policy mock-policy is not portable" in dialgym.error(*across, "--policy", "mock-policy")
    assert "the encoder mock-encoder is not portable" in dialgym.error(
        *across, "--policy", "portable-policy", "--encoder", "mock-encoder"
    )
    dialgym(*across, "--policy", "portable-policy", "--encoder", "portable-encoder")
    curves = dialgym.json(*SAME_SHAPE, "--policy", "mock-policy", "--encoder", "mock-encoder")["train"]["curves"]
    assert curves["encoder"][-1]["updates"] >= 8


def test_eval_runs_a_portable_policy_on_any_task(dialgym):
    for policy in ("portable-policy", "mock-policy"):
        dialgym("run", "--task", "demo/env3", "--policy", policy, "--train", 20, "--test", 5, "--out", policy)
    assert dialgym.json("eval", "portable-policy", "--task", "count/3")["test"]["turns"] == 3
    assert "mock-policy is not portable" in dialgym.error("eval", "mock-policy", "--task", "count/3")


def test_dialogues_of_every_shape_are_encoded_again_when_the_encoder_changes(dialgym, data):
    tasks = ("--task", "sfr/env3", "--train-on", "demo/env3,cr/env3", "--train-block", 20)
    result = dialgym.json(
        "run", *tasks, "--policy", "portable-policy", "--encoder", "portable-encoder", "--train", 150, "--test", 5
    )
    curves = result["train"]["curves"]
    assert curves["encoder"][-1]["updates"] >= 3
    assert all(point["stored"] == point["dialogues"] for point in curves["policy"])
    assert set(result["train_on"][1]["data"]) == {"CamRestaurants-rules.json", "CamRestaurants-dbase.db"}


@pytest.mark.parametrize("kill_at", [21, 30, 70])
@pytest.mark.parametrize("encoder", ["identity", "portable-encoder"])
def test_a_killed_run_resumes_exactly(dialgym, request, encoder, kill_at):
    other = "count/3" if encoder == "identity" else request.getfixturevalue("data") and "cr/env3"
    run = ("run", "--task", "demo/env6", "--train-on", f"demo/env1,{other},demo/env3", "--train-block", 20)
    run += ("--policy", "portable-policy", "--encoder", encoder, "--train", 150, "--test", 20, "--eval-every", 50)
    run += ("--validation", 5, "--set", "policy.error_mode=kill", "--set", f"policy.error_from={kill_at}")
    dialgym(*run, "--out", "a", "--checkpoint-every", 0, status=-signal.SIGKILL)
    assert strip_timings(dialgym.json("run", "--resume", "--out", "a", NO_INJECTED_ERROR=1)) == strip_timings(
        dialgym.json(*run, NO_INJECTED_ERROR=1)
    )


def test_a_run_stopped_before_its_test_resumes_and_retrains(dialgym, tmp_path):
    result = dialgym.json(*CROSS_SHAPE, "--train", 60, "--out", "a")
    (tmp_path / "a/result.json").unlink()
    assert strip_timings(dialgym.json("run", "--resume", "--out", "a")) == strip_timings(result)
    assert "retraining gives the same" in dialgym("verify", "a", "--retrain").stdout
    result["train_on"][0]["version"] += 1
    (tmp_path / "a/result.json").write_text(json.dumps(result))
    assert "other versions or data" in dialgym.error("verify", "a", "--retrain")


def test_resuming_cannot_add_or_drop_training_tasks(dialgym):
    run = ("run", "--task", "demo/env3", "--policy", "mock-policy", "--train", 10, "--test", 1)
    dialgym(*run, "--out", "own")
    dialgym(*run, "--train-on", "demo/env1", "--out", "moved")
    assert "train_on" in dialgym.error("run", "--resume", "--out", "own", "--train-on", "demo/env1")
    assert "train_on" in dialgym.error("run", "--resume", "--out", "moved", "--train-on", "")


@pytest.mark.parametrize(
    ("tasks", "message"),
    [("demo/env1,demo/env1", "twice"), ("demo/env1,,demo/env2", "empty name"), ("demo/env1,demo/evn2", "demo/evn2")],
)
def test_a_bad_list_is_rejected_before_anything_is_saved(dialgym, tmp_path, tasks, message):
    assert message in dialgym.error("run", "--task", "demo/env3", "--policy", "lspi", "--train-on", tasks, "--out", "a")
    assert not (tmp_path / "a").exists()


def test_a_report_ranks_them_apart_from_runs_on_the_task_itself(dialgym, tmp_path):
    (tmp_path / "suite.toml").write_text(
        'tasks = ["demo/env5", "demo/env6"]\npolicies = ["mock-policy", "moved", "random"]\ntrain = 20\ntest = 5\n'
        '[variants.moved]\npolicy = "mock-policy"\ntrain_on = ["demo/env1", "demo/env3"]\n'
    )
    dialgym("bench", "suite.toml", "--out", "runs", "--jobs", 1)
    assert "6 done before" in dialgym("bench", "suite.toml", "--out", "runs").stdout
    dialgym("report", "runs", "--out", "report")
    tables = {}
    for row in csv.DictReader((tmp_path / "report/leaderboard.csv").read_text().splitlines()):
        tables.setdefault((row["task"], " on demo/env1,demo/env3" in row["conditions"]), set()).add(row["entry"])
    assert tables == {
        (task, moved): {"random", "identity + moved" if moved else "identity + mock-policy"}
        for task in ("demo/env5", "demo/env6", "2 tasks")
        for moved in (False, True)
    }


def test_check_verifies_declared_portability(dialgym):
    assert "dialgym.portable/1                  ok, on " in dialgym("check", "portable-policy").stdout
    assert (
        "the saved state does not load on"
        in dialgym("check", "portable-policy", "--set", "policy.error_mode=not_portable", status=1).stdout
    )
