"""`dialgym new` writes projects that build against the SDK alone, pass their test and learn."""

import os
import subprocess

import pytest


def build_and_test(name, directory):
    """Builds without CMAKE_PREFIX_PATH, so that CMake must find the SDK through PATH."""
    environment = {key: value for key, value in os.environ.items() if key != "CMAKE_PREFIX_PATH"}
    script = f"cmake -S {name} -B {name}/build && cmake --build {name}/build && ctest --test-dir {name}/build"
    completed = subprocess.run(script, shell=True, cwd=directory, env=environment, capture_output=True, text=True)
    assert completed.returncode == 0, completed.stdout + completed.stderr
    assert "100% tests passed out of 1" in completed.stdout
    assert "warning" not in completed.stderr.lower()
    assert "-O3" in (directory / name / "build/compile_commands.json").read_text()
    return directory / name / "build" / f"{name}.so"


def get_template_library(dialgym, kind):
    """Returns the library that the test build made of the source that `new` writes."""
    return dialgym.path.parents[1] / f"tests/sdk/templates/starter-{kind}.so"


# The tutorial's test builds an encoder.
@pytest.mark.heavy
@pytest.mark.parametrize(("kind", "name"), [("policy", "test"), ("domain", "2nd-cafe")])
def test_new_project_builds_and_passes_its_test(dialgym, tmp_path, kind, name):
    output = dialgym("new", kind, name).stdout
    assert dialgym.json("describe", build_and_test(name, tmp_path))["id"] == name
    subprocess.run(output.splitlines()[-1], shell=True, cwd=tmp_path, check=True)


@pytest.mark.parametrize("task", ["demo/env1", "cr/env1"])
def test_gp_sarsa_learns_on_the_template_encoder(dialgym, request, task):
    if task.startswith("cr"):
        request.getfixturevalue("data")
    run = ["run", "--task", task, "--encoder", get_template_library(dialgym, "encoder"), "--policy", "gp-sarsa"]
    assert dialgym.json(*run)["test"]["success"] > 0.9


def test_template_policy_learns(dialgym):
    run = ["run", "--task", "demo/env1", "--policy", get_template_library(dialgym, "policy")]
    assert dialgym.json(*run, "--train", 0)["test"]["success"] < 0.2
    assert dialgym.json(*run)["test"]["success"] > 0.9


def test_gp_sarsa_learns_the_template_domain(dialgym):
    def evaluate(setting, policy):
        run = ["run", "--task", f"plugin-name/{setting}", "--policy", policy]
        return dialgym.json(*run, DIALGYM_PLUGIN_PATH=get_template_library(dialgym, "domain"))["test"]

    # Without noise, the best policy asks about the two slots that the customer left out, and serves.
    assert evaluate("quiet", "gp-sarsa")["reward"] == pytest.approx(17, abs=0.1)
    # With it, one answer for each slot is right with probability 0.8 ** 3, so asking again must pay.
    assert evaluate("noisy", "gp-sarsa")["reward"] > 20 * 0.8**3 - 3


@pytest.mark.parametrize("name", ["", "two words", "a/b", "../up", "a.b", "é", "x" * 65, "a;b", "-x"])
def test_invalid_name_is_rejected(dialgym, tmp_path, name):
    assert "invalid plugin name" in dialgym.error("new", "encoder", "--", name)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(("kind", "name"), [("encoder", "sorted"), ("policy", "lspi"), ("domain", "cr")])
def test_built_in_name_is_rejected(dialgym, tmp_path, kind, name):
    assert "would shadow" in dialgym.error("new", kind, name)
    assert not list(tmp_path.iterdir())


def test_existing_paths_are_not_overwritten(dialgym, tmp_path):
    dialgym("new", "encoder", "mine")
    (tmp_path / "mine/encoder.cpp").write_text("my work")
    (tmp_path / "file").write_text("my notes")
    (tmp_path / "link").symlink_to("nowhere")
    for name in ["mine", "file", "link"]:
        assert "already exists" in dialgym.error("new", "encoder", name)
    assert (tmp_path / "mine/encoder.cpp").read_text() == "my work"
    assert (tmp_path / "file").read_text() == "my notes"
