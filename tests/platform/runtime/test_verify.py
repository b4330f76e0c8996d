import json

import pytest


@pytest.fixture
def edit(dialgym, tmp_path):
    """Makes a run in run/, and returns a function that sets one key of its result."""
    dialgym("run", "--task", "demo/env3", "--policy", "gp-sarsa", "--train", 50, "--test", 40, "--out", "run")
    file = tmp_path / "run/result.json"

    def change(path, value):
        result = table = json.loads(file.read_text())
        *parents, last = path.split(".")
        for key in parents:
            table = table[key]
        table[last] = value(table[last]) if callable(value) else value
        file.write_text(json.dumps(result, sort_keys=True))

    return change


def test_a_result_verifies_without_its_checkpoint_and_in_any_key_order(dialgym, tmp_path, edit):
    edit("test.seconds", 5)
    (tmp_path / "run/checkpoint.bin").unlink()
    assert "holds" in dialgym("verify", "run").stdout
    assert "retraining gives the same" in dialgym("verify", "run/result.json", "--retrain").stdout


@pytest.mark.parametrize(
    ("path", "value", "finding"),
    [
        ("test.success", lambda old: old + 0.001, "test.success is"),
        ("test.reward", lambda old: old + 0.001, "test.reward is"),
        ("test.turns", "few", "test.turns is"),
        ("test.intervals.reward", [13, 14], "test.intervals"),
        ("test.failures", {"luck": 1}, "test.failures"),
        ("test.actions", lambda old: old[:-1], "test.dialogues is 40"),
        ("test.actions", lambda old: [old[0] + " 0", *old[1:]], "test dialogue 0"),
        ("test.actions", lambda old: ["99", *old[1:]], "test dialogue 0"),
        ("seed", 2, "seed is 2"),
        ("task", "demo/env6", "task is"),
        ("policy", "lspi", "policy is"),
        ("train.dialogues", 5, "train.dialogues is 5"),
    ],
)
def test_an_edited_result_fails_verification(dialgym, edit, path, value, finding):
    edit(path, value)
    verdict = dialgym("verify", "run", status=1).stdout
    assert "DOES NOT HOLD" in verdict
    assert finding in verdict


def test_retraining_detects_a_consistently_understated_budget(dialgym, edit):
    for path in ("train.dialogues", "config.train"):
        edit(path, 5)
    dialgym("verify", "run")
    assert "but retraining gives" in dialgym("verify", "run", "--retrain", status=1).stdout


def test_a_remote_result_replays_but_cannot_retrain(dialgym, edit):
    for path in ("policy", "config.policy"):
        edit(path, "my agent")
    edit("remote", True)
    dialgym("verify", "run")
    assert "trained elsewhere" in dialgym.error("verify", "run", "--retrain")


@pytest.mark.parametrize(("key", "value"), [("remote", True), ("leaks_hidden_state", False)])
def test_undeclared_assistance_fails_verification(dialgym, tmp_path, key, value):
    leak = ["--set", "task.leak_true_acts=true"]
    result = dialgym.json("run", "--task", "demo/env3", "--policy", "handcrafted", "--test", 5, *leak, "--out", "run")
    dialgym("verify", "run")
    (tmp_path / "run/result.json").write_text(json.dumps(result | {key: value}))
    dialgym("verify", "run", status=1)


@pytest.mark.parametrize(
    ("path", "value", "cause"),
    [("versions.task", 0, "version 0"), ("data", {"a": "b"}, "other data"), ("test", 1, "not a complete result")],
)
def test_an_unverifiable_result_reports_the_reason(dialgym, edit, path, value, cause):
    edit(path, value)
    assert cause in dialgym.error("verify", "run")
