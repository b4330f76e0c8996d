"""The tutorial of docs/writing-plugins.md, and the plugins in examples/."""

import json
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).parents[2]


def shell(script, directory):
    done = subprocess.run(["bash", "-ec", script], cwd=directory, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def as_script(kind, block):
    """A block of commands as it stands; a diff as the command that applies it."""
    if kind == "sh":
        return block.replace(" && ", "\n")  # -e passes over a failure before &&.
    lines = block.splitlines(keepends=True)
    old = "".join(line[1:] for line in lines if line[0] != "+")
    new = "".join(line[1:] for line in lines if line[0] != "-")
    return f"""python - <<'END'
from pathlib import Path
source = Path("mine/encoder.cpp")
assert source.read_text().count({old!r}) == 1
source.write_text(source.read_text().replace({old!r}, {new!r}))
END
"""


@pytest.mark.heavy
def test_the_tutorial_goes_from_new_to_a_comparison_with_aae(dialgym, tmp_path):
    if "aae" not in dialgym("list", "encoders").stdout.split():
        pytest.skip("dialgym was built without LibTorch")
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    blocks = re.findall(r"^```(sh|diff)\n(.*?)^```", (ROOT / "docs/writing-plugins.md").read_text(), re.M | re.S)
    shell("".join(as_script(*block) for block in blocks), tmp_path)
    for encoder in ["mine", "pca", "aae"]:
        result = json.loads((tmp_path / f"runs/{encoder}-1/result.json").read_text())
        assert result["encoder"] == encoder
        assert result["test"]["success"] > 0.7


@pytest.mark.heavy
def test_the_c_encoder_builds_alone_and_serves_a_policy(dialgym, tmp_path):
    shell(f"cmake -S '{ROOT}/examples/c-encoder' -B c; cmake --build c; ctest --test-dir c --no-tests=error", tmp_path)
    result = dialgym.json("run", "--task", "demo/env1", "--encoder", "c/confidence.so", "--policy", "gp-sarsa")
    assert result["test"]["success"] > 0.85


def test_pca_reconstruction_error_matches_numpy(dialgym, tmp_path):
    # Only test dialogues have transcripts, so this compares two samples of dialogues with random actions.
    dialgym("run", "--task", "demo/env3", "--policy", "random", "--test", 600, "--transcript", "turns.jsonl")
    lines = (tmp_path / "turns.jsonl").read_text().splitlines()
    labels = dialgym.json("describe", "demo/env3")["observation_labels"]
    beliefs = [turn["belief"] for line in lines for turn in json.loads(line)["turns"]]
    rows = np.array([[belief.get(label, 0) for label in labels] for belief in beliefs])
    expected = np.linalg.eigvalsh(np.cov(rows.T))[:-10].sum()

    library = dialgym.path.parents[1] / "examples/pca-encoder/pca.so"
    options = [
        word for option in ["latent=10", "sort=false", "pretrain=600"] for word in ["--set", f"encoder.{option}"]
    ]
    result = dialgym.json(
        "run", "--task", "demo/env3", "--encoder", library, "--policy", "gp-sarsa", "--train", 600, *options
    )
    assert result["train"]["curves"]["encoder"][-1]["reconstruction"] == pytest.approx(expected, rel=0.05)


@pytest.mark.heavy
def test_the_act_policy_builds_alone(dialgym, tmp_path):
    shell(f"cmake -S '{ROOT}/examples/act-policy' -B a; cmake --build a; ctest --test-dir a --no-tests=error", tmp_path)
    assert dialgym.json("run", "--task", "demo/env3", "--policy", "a/own-acts.so")["test"]["success"] > 0.85


@pytest.mark.parametrize("task", ["demo/env3", "travel-demo/b"])
def test_the_act_policy_succeeds_only_by_listening(dialgym, build, task):
    run = ("run", "--task", task, "--policy", build / "examples/act-policy/own-acts.so", "--test", 200)
    assert dialgym.json(*run, "--out", "r")["test"]["success"] > 0.85
    dialgym("verify", "r")
    for strategy in ["list-names", "list-slots", "best-entity", "confirm", "false-claims", "empty", "bye"]:
        test = dialgym.json(*run, f"--set=policy.strategy={strategy}", "--set=task.on_masked=waste")["test"]
        assert test["success"] < 0.3 and test["reward"] < 0, strategy
        assert (test["masked_actions"] > 0) == (strategy in ["false-claims", "empty"]), strategy
