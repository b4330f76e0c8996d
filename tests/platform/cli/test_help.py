"""`list`, `describe` and suggestions, and the libraries that they load."""

import re
import shutil
import subprocess

import pytest

RUN = ("run", "--task", "demo/env1", "--policy", "lspi")


@pytest.fixture
def dqn_library(build):
    if not (library := build / "lib/dialgym/policies/dqn.so").exists():
        pytest.skip("the LibTorch plugins are not built")
    return library


def test_list_explains_each_setting_once(dialgym):
    listing = dialgym("list", "tasks").stdout
    for number in range(1, 7):
        [summary] = re.findall(rf"(?m)^ +env{number} +(.*)", listing)
        error_rate = dialgym.json("describe", f"demo/env{number}")["error_rate"]
        assert summary.startswith(f"{error_rate:.0%} recognition errors" if error_rate else "no recognition errors")
        assert ("no action masks" in summary) == (number in (2, 4))


def test_list_names_the_ids_of_one_domain(dialgym, data):
    pairs = re.findall(r"(\S+): The same domain as (\w+)", dialgym("list", "tasks").stdout)
    assert len(pairs) == 3
    for pair in pairs:
        first, second = (dialgym.json("run", f"--task={name}/env3", "--policy=random", "--test=20") for name in pair)
        assert (first["data"], first["test"]["actions"]) == (second["data"], second["test"]["actions"])


def test_describe_gives_an_encoders_features(dialgym):
    features = dialgym.json("describe", "identity", "--task", "demo/ser15")["features"]
    assert features["labels"] == dialgym.json("describe", "demo/ser15")["observation_labels"]
    features = dialgym.json("describe", "sorted")["features"]
    assert sum(group["count"] for group in features["groups"]) == features["width"] == len(features["labels"])
    text = dialgym("describe", "sorted").stdout
    assert f"Features on {features['task']}" in text and all(group["name"] in text for group in features["groups"])
    assert "unknown option 'encoder.x'" in dialgym.error("describe", "sorted", "--set", "encoder.x=1")
    assert "lspi is no encoder" in dialgym.error("describe", "lspi", "--task", "demo/env1")


@pytest.mark.parametrize(
    ("key", "expected"),
    [("ridge", "policy.ridge"), ("error_rate", "task.error_rate"), ("polcy.ridge", "policy.ridge"), ("kernel", None)],
)
def test_a_suggestion_is_an_option_of_the_runs_plugins(dialgym, tmp_path, key, expected):
    (tmp_path / "keys.toml").write_text(f"{key} = 1\ntask = 'demo/env1'\npolicy = 'lspi'")
    (tmp_path / "flags.toml").write_text(f"{key} = 1")
    for arguments in [*RUN, "--set", f"{key}=1"], ["run", "keys.toml"], [*RUN, "flags.toml"]:
        suggested_keys = re.findall(r"(?:task|encoder|policy)\.\w+", dialgym.error(*arguments))
        assert suggested_keys == ([expected] if expected else [])


@pytest.mark.parametrize("command", ["list", "new policy mine", "doctor", "describe lspi", "doctor --full"])
def test_libtorch_is_initialised_only_on_request(dialgym, dqn_library, command):
    loader_log = dialgym(*command.split(), LD_DEBUG="files", DIALGYM_DATA="").stderr
    assert bool(re.search(r"calling init: .*libtorch", loader_log)) == (command == "doctor --full")


def test_manifests_equal_the_descriptors(dialgym, dqn_library):
    def list_libraries(*flags):
        return re.findall(r"ok +(.*/(?:encoders|policies)/.*)", dialgym("doctor", *flags, DIALGYM_DATA="").stdout)

    assert list_libraries() == list_libraries("--full")
    summary = dialgym.json("describe", "dqn")["summary"]
    assert re.search(rf"(?m)^  dqn +{re.escape(summary)}$", dialgym("list", "policies").stdout)
    assert "would shadow the policy dqn" in dialgym.error("new", "encoder", "dqn")


def test_a_manifest_follows_its_library(dialgym, dqn_library, tmp_path):
    subprocess.run(["strip", "-o", tmp_path / "hrl.so", dqn_library.with_name("hrl.so")], check=True)
    completed = dialgym("list", "policies", DIALGYM_PLUGIN_PATH=tmp_path, LD_DEBUG="files")
    assert re.search(rf"(?m)^  hrl .*\({re.escape(str(tmp_path))}/hrl.so\)$", completed.stdout)
    assert "libtorch" not in completed.stderr
    (tmp_path / "hrl.so").write_bytes(dqn_library.read_bytes()[:-100])
    assert "truncated" in dialgym("list", "policies", DIALGYM_PLUGIN_PATH=tmp_path).stderr


def test_doctor_finds_a_missing_libtorch_without_loading_it(dialgym, dqn_library, tmp_path):
    library = tmp_path / "copy/lib/dialgym/policies/dqn.so"
    library.parent.mkdir(parents=True)
    library.write_bytes(dqn_library.read_bytes().replace(b"libtorch_cpu.so", b"libtorch_xyz.so"))
    (tmp_path / "copy/bin").mkdir()
    dialgym.path = shutil.copy(dialgym.path, tmp_path / "copy/bin")
    assert re.search("PROBLEM +LibTorch cannot be loaded: .*libtorch_xyz.so", dialgym("doctor", status=1).stdout)
