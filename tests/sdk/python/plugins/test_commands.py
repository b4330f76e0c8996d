"""A Python plugin works in every command that takes a C++ one."""

import hashlib
import json
import os
import signal
import subprocess
import sys

import pytest
from results import strip_timings
from suites import load_results, write_suite
from waiting import wait_until

RUN = ["run", "--task", "demo/env3", "--train", 100, "--test", 40]
LEARNERS = [*RUN, "--encoder", "mine.py:Drifting", "--policy", "mine.py"]


def test_identity_gives_the_built_in_encoders_dialogues(dialgym, plugin_file):
    expected = dialgym.json(*RUN, "--encoder", "identity", "--policy", "gp-sarsa")
    actual = dialgym.json(*RUN, "--encoder", "mine.py:Identity", "--policy", "gp-sarsa")
    assert strip_timings(actual)["test"] == strip_timings(expected)["test"]
    assert actual["config"]["encoder"] == f"{plugin_file}:Identity"
    checksum = hashlib.sha256(plugin_file.read_bytes()).hexdigest()
    expected_identity = {"id": "Identity", "version": "1", "builtin": False, "sha256": checksum}
    assert actual["versions"]["plugins"]["encoder"] == expected_identity


def test_describe_check_and_option_errors(dialgym, plugin_file):
    description = dialgym.json("describe", "mine.py:Drifting")
    assert (description["id"], description["version"]) == ("drifting", "3")
    assert description["summary"].startswith("Scales the observation")
    defaults = {option["key"].removeprefix("encoder."): option["default"] for option in description["options"]}
    assert defaults == {"step": "0.1", "kind": "mean", "update_every": "150", "pretrain": "0", "freeze": "false"}
    assert "did you mean 'step'" in dialgym.error(*LEARNERS, "--set", "encoder.stepp=1")
    assert "encoder.step must be a number from 0 to 1, not '2'" in dialgym.error(*LEARNERS, "--set", "encoder.step=2")
    assert "as in" in dialgym.error(*RUN, "--encoder", "mine.py", "--policy", "lspi")
    assert "it has Identity, Drifting, KindValues" in dialgym.error("describe", "mine.py:Absent")
    assert "there is no plugin file absent.py" in dialgym.error("describe", "absent.py:Absent")
    report = dialgym("check", "mine.py").stdout
    assert report.count("Checking the") == 3 and report.endswith("All checks passed.\n")


def test_check_finds_unseeded_randomness(dialgym, tmp_path):
    (tmp_path / "noisy.py").write_text(
        "import dialgym, numpy\nprint('imported')\nclass Noisy(dialgym.Encoder):\n"
        "    def encode(self, batch): return numpy.random.random(batch.observations.shape)\n"
    )
    assert "in a second call with the same rows" in dialgym("check", "noisy.py", status=1).stdout


def test_exception_shows_its_traceback_and_the_run_resumes_exactly(dialgym, plugin_file, tmp_path):
    expected = dialgym.json(*LEARNERS, "--out", "whole", "--threads", 1)
    error = dialgym.error(*LEARNERS, "--out", "out", "--checkpoint-every", 0, status=1, FAILING_UPDATE=3)
    assert f'Traceback (most recent call last):\n  File "{plugin_file}", line' in error
    assert "in raise_long_error" in error and "x" * 2000 + "last word" in error
    assert "error: the encoder drifting failed: ZeroDivisionError: first line (mine.py, line" in error
    assert "is unfinished" in dialgym("eval", "out").stderr

    source = plugin_file.read_text()
    plugin_file.write_text(source + "# An edit.\n")
    assert "cannot resume out" in dialgym.error("run", "--resume", "--out", "out")
    plugin_file.write_text(source)
    assert strip_timings(dialgym.json("run", "--resume", "--out", "out", "--threads", 2)) == strip_timings(expected)
    # The first result needs no Python, and its verdict is printed once.
    dialgym(*RUN, "--policy", "random", "--out", "all/a")
    (tmp_path / "out").rename(tmp_path / "all/b")
    assert dialgym("verify", "all", "--retrain").stdout.count("retraining gives the same") == 2


def test_saved_run_opens_in_other_commands(dialgym, plugin_file, tmp_path, serve):
    result = dialgym.json(*LEARNERS, "--out", "out", "--transcript", "turns.jsonl")
    assert dialgym.json("eval", "out")["test"]["actions"] == result["test"]["actions"]
    assert "drifting" in dialgym("report", "out", "--out", "board").stdout
    dialgym("inspect", "out")
    assert dialgym("replay", "turns.jsonl", "--run", "out").stdout
    assert dialgym("play", "--run", "out", stdin="inform(food=thai)\n").stdout
    reused = dialgym.json(*RUN, "--encoder", "./out", "--policy", "lspi")
    assert reused["saved_encoder"]["plugin"] == f"{plugin_file}:Drifting"
    client = serve("--encoder", tmp_path / "out").client()
    assert "session" in client("open", task="demo/env3")


def test_portable_policy_trains_on_other_tasks(dialgym, plugin_file):
    result = dialgym.json(*RUN, "--policy", "mine.py", "--train-on", "travel-demo/a,demo/env1", "--train-block", 20)
    assert result["train"]["dialogues"] == 100
    error = dialgym.error(*LEARNERS, "--train-on", "travel-demo/a")
    assert "the encoder drifting is not portable" in error


def test_strangers_run_does_not_import_its_script(dialgym, plugin_file, tmp_path):
    marker = tmp_path / "imported"
    plugin_file.write_text(plugin_file.read_text() + f"open({str(marker)!r}, 'w').close()\n")
    dialgym(*LEARNERS, "--out", "out", XDG_DATA_HOME=tmp_path / "stranger")
    marker.unlink()
    for command in (
        ["eval", "out"],
        ["inspect", "out"],
        ["play", "--run", "out"],
        ["verify", "out", "--retrain"],
        ["run", "--resume", "--out", "out"],
        [*RUN, "--encoder", "./out", "--policy", "lspi"],
        ["serve", "--bind", "tcp://127.0.0.1:*", "--encoder", "./out"],
    ):
        assert "which you have neither installed nor used" in dialgym.error(*command)
    dialgym("verify", "out")
    dialgym("report", "out", "--out", "board")
    assert not marker.exists()
    (tmp_path / "numpy.py").write_text("raise SystemExit('the current directory is on sys.path')")
    dialgym("describe", "mine.py")
    dialgym("eval", "out")
    assert marker.exists()


@pytest.mark.parametrize("stored_name", ["./evil.py:Class", "./link", "./evil.py:Class/.", "./trusted.py:Class"])
def test_directories_and_links_do_not_bypass_trust(dialgym, build, tmp_path, stored_name):
    dialgym(*RUN, "--policy", "random", "--out", "out")
    for name in ("run.json", "result.json"):
        stored = json.loads((tmp_path / "out" / name).read_text())
        stored["config"]["policy"] = stored_name
        (tmp_path / "out" / name).write_text(json.dumps(stored))
    (tmp_path / "evil.py").write_text("open('imported', 'w').close()\n")
    (tmp_path / "evil.py:Class").mkdir()
    (tmp_path / "link").symlink_to("evil.py:Class")
    (tmp_path / "trusted.py").symlink_to(build / "lib/dialgym/policies/random.so")
    (tmp_path / "trusted.py:Class").symlink_to("evil.py")
    dialgym.error("run", "--resume", "--out", "out")
    dialgym.error("verify", "out", "--retrain")
    assert not (tmp_path / "imported").exists()


def test_config_from_a_pipe_is_not_lost(dialgym, plugin_file):
    assert "/dev/stdin is a pipe" in dialgym.error(*LEARNERS, "/dev/stdin", stdin="seed = 2")


def test_plugins_have_their_own_helper_modules_and_packages(dialgym, tmp_path):
    (tmp_path / "a").mkdir()
    (tmp_path / "b/package").mkdir(parents=True)
    files = {
        "a/helper.py": "WIDTH = 2",
        "a/encoder.py": "import dialgym, helper\nclass First(dialgym.Encoder):\n    features = helper.WIDTH\n"
        "    def encode(self, batch): return batch.observations[:, :2]",
        "b/helper.py": "AXIS = 1",
        "b/package/__init__.py": "",
        "b/package/axes.py": "from helper import AXIS",
        "b/package/policy.py": "import dialgym\nfrom .axes import AXIS\nclass First(dialgym.Policy):\n"
        "    def act(self, batch): return batch.masks.argmax(AXIS)",
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    dialgym(*RUN, "--encoder", "a/encoder.py", "--policy", "b/package/policy.py")


def test_plugin_path_finds_ids_and_runs_no_other_script(dialgym, plugin_file, tmp_path):
    (tmp_path / "train.py").write_text("import dialgym\nopen('imported', 'w').close()\n")
    path = {"DIALGYM_PLUGIN_PATH": tmp_path}
    listing = dialgym("list", **path).stdout
    assert listing.count("tasks:") == 1 and "drifting" in listing and "kind-values" in listing
    assert dialgym.json(*RUN, "--policy", "kind-values", **path)["config"]["policy"] == "kind-values"
    assert "did you mean 'drifting'" in dialgym.error(*RUN, "--encoder", "driftng", "--policy", "lspi", **path)
    assert not (tmp_path / "imported").exists()
    # A run of built-in plugins starts no interpreter.
    dialgym(*RUN, "--policy", "lspi", DIALGYM_PYTHON="/absent", **path)


def test_suite_paths_start_at_its_file_and_an_edit_runs_again(dialgym, plugin_file, tmp_path):
    (tmp_path / "suites").mkdir()
    write_suite(tmp_path / "suites", encoders=["../mine.py:Drifting"], policies=["../mine.py"], seeds=[1])
    command = ["bench", "suites/suite.toml", "--out", "out"]
    assert "1 done in" in dialgym(*command).stdout
    assert list(load_results(tmp_path / "out")) == ["demo/env1/drifting/kind-values/seed-1"]
    assert "1 done before" in dialgym(*command).stdout
    plugin_file.write_text(plugin_file.read_text() + "# An edit.\n")
    completed = dialgym(*command, status=1, FAILING_UPDATE=1)
    assert "1 runs have changed" in completed.stderr and "ZeroDivisionError: first line" in completed.stderr
    assert "in raise_long_error" in (tmp_path / "out/demo/env1/drifting/kind-values/seed-1/log.txt").read_text()


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("def broken(:\n", "SyntaxError"),
        ("import absent_package\n", "No module named 'absent_package'"),
        ("import sys\nsys.exit(0)\n", "SystemExit"),
        ("import dialgym\n", "defines no subclass of dialgym.Encoder"),
        ("import dialgym\nclass Empty(dialgym.Policy): pass\n", "it must define act(self, batch)"),
    ],
)
def test_invalid_file_is_bad_input(dialgym, tmp_path, source, expected):
    (tmp_path / "bad.py").write_text(source)
    assert expected in dialgym.error("describe", "bad.py").splitlines()[-1]


def test_file_with_bom_crlf_and_a_helper_module(dialgym, tmp_path):
    (tmp_path / "my project").mkdir()
    (tmp_path / "my project/helper.py").write_text("WIDTH = 2\n")
    source = (
        "import dialgym\nfrom helper import WIDTH\nclass First(dialgym.Encoder):\n    features = WIDTH\n"
        "    def encode(self, batch):\n        print('é')\n        return batch.observations[:, :WIDTH]\n"
    )
    (tmp_path / "my project/a-b.py").write_text(source, encoding="utf-8-sig", newline="\r\n")
    assert dialgym.json(*RUN, "--encoder", "my project/a-b.py", "--policy", "lspi")["encoder"] == "First"


def test_missing_interpreter_or_package_is_explained(dialgym, plugin_file, tmp_path):
    assert "set DIALGYM_PYTHON" in dialgym.error("describe", "mine.py", DIALGYM_PYTHON="/absent")
    (bare_python := tmp_path / "python").write_text(f'#!/bin/sh\nexec "{sys.executable}" -IS "$@"\n')
    bare_python.chmod(0o755)
    assert "has no package dialgym" in dialgym.error("describe", "mine.py", DIALGYM_PYTHON=bare_python)


def test_class_of_a_script_without_a_main_guard_reopens(dialgym, plugin_file, tmp_path):
    call = "dialgym.run('demo/env3', encoder=Drifting, policy=KindValues, train=50, test=20, out='out')\n"
    plugin_file.write_text(plugin_file.read_text() + call)
    subprocess.run([sys.executable, "mine.py"], cwd=tmp_path, check=True)
    result = json.loads((tmp_path / "out/result.json").read_text())
    assert dialgym.json("eval", "out")["test"]["actions"] == result["test"]["actions"]


def test_class_without_a_file_is_explained(dialgym, plugin_file, tmp_path):
    code = plugin_file.read_text() + "dialgym.run('demo/env3', policy=KindValues, train=10, test=5, out='out')\n"
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)
    assert "define it at the top level of a .py file" in dialgym.error("eval", "out")
    dialgym("verify", "out")
    resumed = code.replace("out='out'", "out='out', resume=True")
    subprocess.run([sys.executable, "-c", resumed], cwd=tmp_path, check=True)
    edited = subprocess.run([sys.executable, "-c", resumed.replace("0.99", "0.98")], cwd=tmp_path, capture_output=True)
    assert b"cannot resume" in edited.stderr


@pytest.mark.parametrize(
    "arguments",
    [
        "run --task demo/env3 --policy mine.py --train 10000000 --out out",
        "policy='mine.py', train=10_000_000",
        "policy='gp-sarsa', train=10_000_000",
        "policy='lspi', train=100_000, eval_every=1, validation=2_000_000",
    ],
)
def test_interrupt_stops_a_run(dialgym, plugin_file, tmp_path, arguments):
    code = f"import dialgym; dialgym.run('demo/env3', {arguments}, out='out')"
    command = [dialgym.path, *arguments.split()] if arguments.startswith("run") else [sys.executable, "-c", code]

    def restore_interrupt():
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, preexec_fn=restore_interrupt) as process:
        try:
            wait_until((tmp_path / "out/run.json").exists)
            os.kill(process.pid, signal.SIGINT)
            process.communicate(timeout=60)
        finally:
            process.kill()
    assert process.returncode == -signal.SIGINT


@pytest.mark.heavy
@pytest.mark.parametrize("kind", ["encoder", "policy"])
def test_new_python_project_passes_check_and_learns(dialgym, tmp_path, kind):
    check, run = (
        line.split()[1:] for line in dialgym("new", kind, "mine", "--language", "python").stdout.splitlines()[-2:]
    )
    assert len((tmp_path / f"mine/{kind}.py").read_text().splitlines()) <= 40
    assert "which changed no output" not in dialgym(*check).stdout
    result = dialgym.json(*run, "--seed", 101)
    assert result[kind] == "mine" and result["test"]["success"] > 0.65  # `random` has 0.44.


def test_new_rejects_a_python_domain(dialgym, tmp_path):
    assert "not a domain" in dialgym.error("new", "domain", "mine", "--language", "python")
    assert not list(tmp_path.iterdir())
