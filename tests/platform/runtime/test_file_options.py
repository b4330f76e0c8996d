"""Plugins that read a file: its checksum, and the pretraining budget that they declare."""

import hashlib
import json
import shutil

import pytest

RUN = ("run", "--task", "demo/env2", "--test", 5)
WEIGHTS = ("--set", "policy.weights=weights.txt")


@pytest.fixture(autouse=True)
def weights(build, tmp_path, monkeypatch, private_home):
    shutil.copytree(build / "mocks/pretrained", tmp_path / "plugins")
    monkeypatch.setenv("DIALGYM_PLUGIN_PATH", str(tmp_path / "plugins"))
    (tmp_path / "weights.txt").write_text("1 700")
    return tmp_path / "weights.txt"


def get_first_actions(result):
    return {actions.split()[0] for actions in result["test"]["actions"]}


def test_a_result_records_the_checksum_and_the_declared_budget(dialgym, weights):
    encoder = ("--encoder", "declared-encoder", "--set", "encoder.weights=weights.txt")
    result = dialgym.json(*RUN, "--policy", "declared", *WEIGHTS, *encoder)
    checksum = hashlib.sha256(weights.read_bytes()).hexdigest()
    assert result["files"] == {"encoder.weights": checksum, "policy.weights": checksum}
    assert result["config"]["options"]["policy"]["weights"] == str(weights)
    assert result["pretraining_dialogues"] == 1400


def test_a_file_without_a_declared_budget_makes_the_budget_undeclared(dialgym):
    assert dialgym.json(*RUN, "--policy", "undeclared", *WEIGHTS)["pretraining_dialogues"] is None
    assert "pretraining_dialogues" not in dialgym.json(*RUN, "--policy", "undeclared")


def test_bench_runs_again_when_the_file_changes(dialgym, tmp_path, weights):
    (tmp_path / "suites").mkdir()
    (tmp_path / "suites/suite.toml").write_text(
        'tasks = ["demo/env2"]\npolicies = ["declared"]\ntest = 5\n[set]\npolicy.weights = "../weights.txt"\n'
    )
    bench = ("bench", "suites/suite.toml", "--out", "runs")
    result_file = tmp_path / "runs/demo/env2/identity/declared/seed-1/result.json"
    dialgym(*bench)
    assert "1 done before" in dialgym(*bench).stdout
    assert get_first_actions(json.loads(result_file.read_text())) == {"1"}
    weights.write_text("2 700")
    assert "0 done before" in dialgym(*bench).stdout
    assert get_first_actions(json.loads(result_file.read_text())) == {"2"}


def test_a_saved_run_is_not_opened_with_a_changed_file(dialgym, weights):
    encoder = ("--encoder", "declared-encoder", "--set", "encoder.weights=weights.txt")
    dialgym(*RUN, "--policy", "random", *encoder, "--out", "a")
    dialgym("eval", "a")
    weights.write_text("2 700")
    assert "files/encoder.weights" in dialgym.error("run", "--resume", "--out", "a")
    for command in ("eval", "a"), ("verify", "a", "--retrain"), (*RUN, "--policy", "random", "--encoder", "./a"):
        assert "has changed since" in dialgym.error(*command)


def test_the_file_of_a_task_is_part_of_its_data(dialgym, weights):
    run = ("run", "--task", "one-turn/inherited", "--policy", "random", "--set", "task.weights=weights.txt")
    assert list(dialgym.json(*run, "--out", "a")["data"]) == ["task.weights"]
    dialgym("verify", "a")
    weights.write_text("2 700")
    assert "other data files" in dialgym.error("verify", "a")


def test_a_default_file_is_beside_the_library(dialgym, tmp_path):
    assert "plugins/bundled.txt" in dialgym.error(*RUN, "--policy", "bundled")
    assert get_first_actions(dialgym.json(*RUN, "--policy", "bundled", *WEIGHTS)) == {"1"}
    (tmp_path / "plugins/bundled.txt").write_text("3 0")
    assert get_first_actions(dialgym.json(*RUN, "--policy", "bundled")) == {"3"}


@pytest.mark.parametrize("path", ["absent.txt", "plugins"])
def test_a_path_that_is_no_file_is_rejected(dialgym, path):
    assert "policy.weights must name a file" in dialgym.error(
        *RUN, "--policy", "declared", "--set", f"policy.weights={path}"
    )


@pytest.mark.parametrize(("setting", "expected"), [("inherited", 11), ("replaced", 22), ("removed", 500)])
def test_a_task_replaces_or_removes_an_extension_of_its_plugin(dialgym, setting, expected):
    assert dialgym.json("describe", f"one-turn/{setting}")["default_budget"]["test"] == expected
