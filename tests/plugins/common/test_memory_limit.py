"""Option values that are valid one by one, but together need more memory than the limit."""

import re
import subprocess

import pytest

WIDE = "-".join(["4096"] * 8)

# The task, the plugin's scope and id, and its options. The error must name the last option.
OVERSIZED = [
    ("demo/env1", "policy", "slot-shared", {"slot_units": 1024, "context_units": 1024, "members": 64}),
    ("demo/env1", "policy", "dqn", {"layers": 8, "hidden": 4096}),
    ("demo/env1", "policy", "dqn", {"hidden": 2048, "batch": 65536}),
    ("travel-demo/a", "policy", "hrl", {"hidden": 4096, "layers": 8}),
    ("demo/env1", "policy", "gp-sarsa", {"kernel": "gaussian", "dictionary": 4096}),
    ("demo/env1", "encoder", "ae", {"layers": WIDE}),
    ("demo/env1", "encoder", "vdae", {"decoder_layers": WIDE}),
    ("demo/env1", "encoder", "waae", {"adversary_layers": WIDE}),
    ("demo/env1", "encoder", "vae", {"latent": 4096, "interval": 60000, "batch": 65536}),
    ("demo/env1", "policy", "cas-gan", {"demonstrations": 10, "rounds": 1, "round_batch": 16384, "rollouts": 64}),
    ("demo/env1", "policy", "cas-gan", {"demonstrations": 10, "units": 512, "sample_buffer": 1000000}),
    ("demo/env1", "policy", "cas-gan", {"batch": 4096, "widths": 20, "filters": 200}),
    ("demo/env1", "policy", "reinforce", {"hidden": 2048, "update_every": 10000}),
    ("oracle/lstm", "policy", "reinforce", {"epochs": 100000, "stage_every": 1}),
]


def create_command(task, scope, plugin, options):
    command = ["run", "--task", task, f"--{scope}", plugin, "--threads", "1", "--train", "20", "--test", "2"]
    if scope == "encoder":
        command += ["--policy", "lspi"]
    return command + [word for key, value in options.items() for word in ("--set", f"{scope}.{key}={value}")]


@pytest.mark.parametrize(("task", "scope", "plugin", "options"), OVERSIZED)
def test_oversized_options_are_rejected(dialgym, build, task, scope, plugin, options):
    if plugin not in ("slot-shared", "gp-sarsa") and not (build / "lib/dialgym/policies/dqn.so").exists():
        pytest.skip("built without LibTorch")
    message = dialgym.error(*create_command(task, scope, plugin, options))
    key, value = list(options.items())[-1]
    assert f"{scope}.{key}={value}" in message
    assert float(re.search(r"estimated ([\d.]+) GiB", message)[1]) > 4
    assert "limit of 4.00 GiB (DIALGYM_MEMORY_LIMIT_GIB)" in message


def test_the_variable_sets_the_limit(dialgym):
    command = create_command("demo/env1", "policy", "slot-shared", {"slot_units": 256, "samples": 1})
    assert "limit of 0.01 GiB" in dialgym.error(*command, DIALGYM_MEMORY_LIMIT_GIB=0.01)
    assert dialgym.json(*command, DIALGYM_MEMORY_LIMIT_GIB=0.1)["test"]["dialogues"] == 2
    for value in ("lots", "0", "-1", "nan", "4GiB"):
        assert f'DIALGYM_MEMORY_LIMIT_GIB is "{value}"' in dialgym.error(*command, DIALGYM_MEMORY_LIMIT_GIB=value)


def test_the_oracles_corpus_is_within_the_limit(dialgym):
    command = ["run", "--task", "oracle/lstm", "--policy", "random", "--set", "task.sequences=1000000"]
    assert "task.sequences=1000000" in dialgym.error(*command, DIALGYM_MEMORY_LIMIT_GIB=0.5)


@pytest.mark.parametrize("policy", ["gp-sarsa", "lspi"])
def test_a_growing_basis_stops_at_the_limit(dialgym, policy):
    command = create_command("demo/env3", "policy", policy, {"nu": 0, "update_every": 10})
    assert "policy.nu" in dialgym.error(*command, DIALGYM_MEMORY_LIMIT_GIB=1e-4)


@pytest.mark.heavy  # A sanitizer reserves terabytes of address space.
@pytest.mark.parametrize("flag", ["-v", "-d"])
def test_a_resource_limit_lowers_the_limit(dialgym, tmp_path, flag):
    options = {"slot_units": 1024, "context_units": 1024, "members": 12}
    command = create_command("demo/env1", "policy", "slot-shared", options)
    shell = ["bash", "-c", f'ulimit {flag} 1000000 && exec "$@"', "bash"]
    process = subprocess.run([*shell, dialgym.path, *command], cwd=tmp_path, capture_output=True, text=True)
    assert process.returncode == 2
    assert f"ulimit {flag}" in process.stderr
