import json
import shutil
import subprocess
from pathlib import Path

import pytest
from results import strip_timings
from suites import load_results, write_suite
from waiting import wait_until

ROOT = Path(__file__).parents[3]
FIRST_RUN = "demo/env1/sorted/gp-sarsa/seed-1"


def list_run_states(dialgym, *args):
    """Returns the state of each run, in execution order."""
    lines = dialgym("bench", *args, "--dry-run").stdout.splitlines()
    return {line[11:]: line[:11].strip() for line in lines}


def test_result_equals_dialgym_run_and_is_not_recomputed(dialgym, tmp_path):
    suite = write_suite(tmp_path, encoders=["sorted", "identity"], policies=["handcrafted", "gp-sarsa"])
    assert "6 runs: 0 done before, 6 done" in dialgym("bench", suite, "--out", "out").stdout
    expected = dialgym.json("run", "--task", "demo/env1", "--policy", "gp-sarsa", "--train", 50, "--test", 20)
    assert load_results(tmp_path / "out")[FIRST_RUN] == strip_timings(expected)
    assert "6 runs: 6 done before, 0 done" in dialgym("bench", suite, "--out", "out").stdout


def test_variants_skip_rules_and_patterns_select_runs_in_seed_order(dialgym, tmp_path):
    extra = """
        [variants]
        low-scale.policy = { id = "gp-sarsa", scale = 0.25 }
        [[skip]]
        tasks = ["*/env3"]
        policies = ["low-scale"]
    """
    suite = write_suite(tmp_path, extra, tasks=["demo/env1", "demo/env3"], policies=["gp-sarsa", "low-scale"])
    cells = ["demo/env1/sorted/gp-sarsa", "demo/env1/sorted/low-scale", "demo/env3/sorted/gp-sarsa"]
    assert list(list_run_states(dialgym, suite, "--out", "out")) == [
        f"{cell}/seed-{n}" for n in (1, 2) for cell in cells
    ]
    assert not (tmp_path / "out").exists()
    assert "matches no run" in dialgym.error("bench", suite, "--out", "out", "--only", "sarsa")

    dialgym("bench", suite, "--out", "out", "--only", "low-scale", "--skip", "seed-1")
    ((name, result),) = load_results(tmp_path / "out").items()
    assert name == "demo/env1/sorted/low-scale/seed-2"
    assert result["config"]["options"]["policy"]["scale"] == 0.25


@pytest.mark.parametrize(
    ("keys", "extra", "message"),
    [
        ({"policies": ["random", "gp-sara"]}, "", "did you mean 'gp-sarsa'"),
        ({"tasks": ["demo/env1", "demo/env9"]}, "", "unknown task 'demo/env9'"),
        ({"policies": ["random"], "encoders": ["./sortd.so"]}, "", "sortd.so"),
        ({"polices": ["random"]}, "", "did you mean 'policies'"),
        ({"tasks": None}, "", "lists no tasks"),
        ({"seeds": []}, "", "seeds is empty"),
        ({"seeds": [1, 1]}, "", "seeds lists 1 twice"),
        ({"seeds": [-1]}, "", "seed must be a whole number"),
        ({"train": [10, 20]}, "", "train takes one value"),
        ({"seeds": list(range(60_000)), "policies": ["random", "lspi"]}, "", "limit of 100000"),
        ({}, "[set]\npolicy.sigmaa = 1", "did you mean 'sigma'"),
        ({}, "[variants.gp-sarsa]\nseed = 7", "only `seeds`"),
        ({}, "[[skip]]\npolicies = ['lspi']", "matches none of the policies"),
        ({}, "[[skip]]\ntasks = ['demo/*']", "leaves no run"),
    ],
)
def test_invalid_suite_is_rejected_before_any_run(dialgym, tmp_path, keys, extra, message):
    error = dialgym.error("bench", write_suite(tmp_path, extra, **keys), "--out", "out")
    assert "suite.toml" in error
    assert message in error
    assert not (tmp_path / "out").exists()


def test_changed_run_is_repeated_and_its_old_result_is_archived(dialgym, tmp_path, build):
    plugin = Path(shutil.copy(build / "lib/dialgym/policies/gp-sarsa.so", tmp_path))
    keys = {"policies": ["./gp-sarsa.so"], "seeds": [1]}
    suite = write_suite(tmp_path, **keys)
    dialgym("bench", suite, "--out", "out")
    file = tmp_path / "out" / FIRST_RUN / "result.json"
    result = json.loads(file.read_text())

    def get_state_with(**parts):
        file.write_text(json.dumps(result | parts))
        return list_run_states(dialgym, suite, "--out", "out")[FIRST_RUN]

    assert get_state_with(data={"rules.json": "0"}) == "changed"
    assert get_state_with(versions=result["versions"] | {"build": "0"}) == "done"
    plugin.write_bytes(plugin.read_bytes() + b"\0")
    assert get_state_with() == "changed"
    dialgym("bench", suite, "--out", "out")
    dialgym("bench", write_suite(tmp_path, train=75, **keys), "--out", "out")
    assert load_results(tmp_path / "out")[FIRST_RUN]["train"]["dialogues"] == 75
    assert set(load_results(tmp_path / "out/.superseded")) == {f"{FIRST_RUN}.1", f"{FIRST_RUN}.2"}
    assert "50 training" not in dialgym("report", "out", "--out", "report").stdout

    file.write_text("{")
    assert "1 done in" in dialgym("bench", suite, "--out", "out").stdout


def test_crashed_runs_fail_independently_and_are_retried(dialgym, tmp_path, mocks):
    error_modes = ["crash", "kill", "throw"]
    extra = "".join(
        f"[variants.{mode}]\npolicy = {{ id = 'mock-policy', error_mode = '{mode}' }}\n" for mode in error_modes
    )
    suite = write_suite(tmp_path, extra, policies=[*error_modes, "gp-sarsa"], seeds=[1])
    completed = dialgym("bench", suite, "--out", "out", status=1)
    assert "3 failed" in completed.stdout
    assert "kill/seed-1: ended by a signal (Killed)" in completed.stderr
    assert list(load_results(tmp_path / "out")) == [FIRST_RUN]
    assert "injected error" in dialgym("report", "out", "--out", "report").stdout

    assert "1 done before, 3 done" in dialgym("bench", suite, "--out", "out", NO_INJECTED_ERROR=1).stdout
    assert not list((tmp_path / "out").rglob("failure.txt"))


def test_run_fails_after_timeout(dialgym, tmp_path):
    suite = write_suite(tmp_path, seeds=[1], train=10_000_000)
    assert "not finished within --timeout" in dialgym.error("bench", suite, "--out", "out", "--timeout", 0.3, status=1)


def list_child_processes(process):
    ids = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()
    return [Path(f"/proc/{child}") for child in ids]


def is_alive(process):
    try:
        return (process / "stat").read_text().rpartition(") ")[2][0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


def test_bench_locks_its_directory_and_its_children_exit_with_it(dialgym, tmp_path, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "8")
    suite = write_suite(tmp_path, seeds=[1, 2, 3], train=10_000_000)
    with subprocess.Popen([dialgym.path, "bench", suite, "--out", tmp_path / "out", "--jobs", "2"]) as bench:
        try:
            wait_until(lambda: len(list((tmp_path / "out").rglob("run.json"))) == 2)
            runs = list_child_processes(bench)
            assert len(runs) == 2
            variables = (runs[0] / "environ").read_text().split("\0")
            assert [text for text in variables if text.startswith("OMP_NUM_THREADS=")] == ["OMP_NUM_THREADS=1"]
            assert "another dialgym process" in dialgym.error("bench", suite, "--out", "out")
        finally:
            bench.kill()
    wait_until(lambda: not any(map(is_alive, runs)), timeout=20)
    assert list(list_run_states(dialgym, suite, "--out", "out").values()) == ["to resume", "to resume", "to run"]


def test_killed_bench_resumes_to_the_same_results(dialgym, tmp_path):
    suite = write_suite(tmp_path, seeds=[1, 2, 3, 4], train=500)
    with subprocess.Popen([dialgym.path, "bench", suite, "--out", tmp_path / "interrupted", "--jobs", "1"]) as bench:
        wait_until(lambda: (tmp_path / "interrupted/demo/env1/sorted/gp-sarsa/seed-2/run.json").exists())
        bench.kill()
    assert " 0 done before" not in dialgym("bench", suite, "--out", "interrupted").stdout
    dialgym("bench", suite, "--out", "complete")
    assert load_results(tmp_path / "interrupted") == load_results(tmp_path / "complete")


@pytest.mark.heavy
def test_quick_suite_runs_offline(dialgym):
    dialgym("bench", ROOT / "examples/suites/quick.toml", "--out", "out", DIALGYM_DATA="")
    assert "60 hold" in dialgym("verify", "out").stdout


@pytest.mark.heavy
def test_example_suites_have_the_expected_cells(dialgym, data):
    suites = {
        name: list_run_states(dialgym, ROOT / f"examples/suites/{name}.toml")
        for name in ("pydial", "thesis", "thesis-preset", "leak")
    }
    assert len(suites["pydial"]) == 18 * 5 * 10
    rows = [line.split(",") for line in (ROOT / "scripts/results/thesis_figures.csv").read_text().splitlines()[1:]]
    tables = {f"{'/'.join(row[:3])}/seed-{seed}" for row in rows for seed in range(1, 6)}
    assert {run for run in suites["thesis"] if not any(extra in run for extra in ("handcrafted", "sorted"))} == tables
    preset_runs = {
        run.replace("-thesis", "") for run in suites["thesis-preset"] if "untrained" not in run and "weak" not in run
    }
    assert (
        {run for run in tables if "/ser0/" in run and "gp-sarsa" in run and "/vae/" not in run} < preset_runs < tables
    )
    assert set(suites["leak"]) < set(suites["thesis"])
