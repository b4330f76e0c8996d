"""Runs that release 0.1.0 saved. Never regenerate them: they stand for those that its users have."""

import json
import shutil
from pathlib import Path

import pytest

needs_libtorch = pytest.mark.heavy


@pytest.mark.parametrize(
    "policy",
    ["gp-sarsa", "lspi", "slot-shared", *(pytest.param(name, marks=needs_libtorch) for name in ("dqn", "hrl"))],
)
def test_a_released_checkpoint_repeats_its_test_and_resumes(dialgym, tmp_path, policy):
    shutil.copytree(Path(__file__).with_name("released-0.1.0") / policy, tmp_path / "run")
    result_file = tmp_path / "run/result.json"
    expected_actions = json.loads(result_file.read_text())["test"]["actions"]
    assert dialgym.json("eval", "run")["test"]["actions"] == expected_actions
    result_file.unlink()
    assert dialgym.json("run", "--resume", "--out", "run")["test"]["actions"] == expected_actions
