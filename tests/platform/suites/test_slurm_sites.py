"""`bench --executor slurm` under sites' limits and settings, against mock_slurm.py."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from suites import load_results, write_suite
from waiting import wait_until

BENCH = ["bench", "suite.toml", "--out", "out", "--executor", "slurm"]
FIRST_RUN = "out/demo/env1/identity/random/seed-0"


class MockSite:
    def __init__(self, directory):
        self.directory = directory

    def configure(self, run_count=3, **settings):
        write_suite(self.directory, policies=["random"], seeds=list(range(run_count)), test=1)
        (self.directory / "state.json").write_text(json.dumps({"queue": [], "arrays": []} | settings))

    def read_state(self):
        return json.loads((self.directory / "state.json").read_text())

    def get_array_sizes(self):
        return [array["size"] for array in self.read_state()["arrays"]]


@pytest.fixture
def site(tmp_path, monkeypatch):
    mock = Path(__file__).with_name("mock_slurm.py")
    for name in ("sbatch", "squeue"):
        (tmp_path / name).write_text(f'#!/bin/sh\nexec "{sys.executable}" -IS "{mock}" "{tmp_path}" {name} "$@"\n')
        (tmp_path / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    return MockSite(tmp_path)


def make_other_jobs(count, polls, **fields):
    task = {"id": 7, "name": "other", "cluster": "home", "polls": polls} | fields
    return [task | {"index": index} for index in range(count)]


@pytest.mark.parametrize(
    ("flags", "variables", "settings"),
    [
        (["--clusters=east,west", "--quiet"], {}, {}),
        (["-M", "west", "--quiet"], {"SLURM_CLUSTERS": "east"}, {}),
        (["-Mwest", "--wait"], {}, {}),
        (["--quiet"], {"SBATCH_CLUSTERS": "west"}, {"stdout": "2027\n{}"}),
        ([], {"SLURM_CLUSTERS": "west", "SQUEUE_STATES": "R", "SBATCH_WAIT": "1"}, {}),
        ([], {}, {"forced_cluster": "west", "polls": 12}),
        ([], {}, {"stdout": "Balance: 1200 hours\n42\n{}\n99\n7 days to maintenance", "hidden_partition": True}),
        ([], {}, {"failing_calls": [1, *range(3, 11)]}),
        ([], {}, {"failing_calls": list(range(3, 8)), "failure_status": 0}),
        ([], {}, {"stale_calls": list(range(2, 7)), "polls": 8}),
        ([], {}, {"lose_reply": True}),
    ],
)
def test_queued_jobs_are_not_reported_as_failed(dialgym, site, flags, variables, settings):
    site.configure(**{"polls": 5} | settings)
    output = dialgym(*BENCH, *(f"--sbatch={flag}" for flag in flags), **variables).stdout
    assert "3 done in" in output
    assert site.get_array_sizes() == [3]
    assert not list(site.directory.glob("out/.*"))


@pytest.mark.parametrize(
    ("settings", "max_size"),
    [
        ({"max_array_size": 3}, 3),
        ({"max_array_size": 0}, 1),
        ({"submit_limit": 4}, 4),
        ({"submit_limit": 2, "limit_message": "sbatch: error: Our policy allows 2 jobs each"}, 2),
        ({"submit_limit": 4, "queue": make_other_jobs(4, polls=5)}, 4),
        # Longer than the timeout for a limit that no queued job explains.
        (
            {"submit_limit": 4, "limit_reason": "AssocGrpSubmitJobsLimit"}
            | {"queue": make_other_jobs(4, polls=16, other_user=True)},
            4,
        ),
    ],
)
def test_arrays_adapt_to_site_limits(dialgym, site, settings, max_size):
    site.configure(run_count=7, **settings)
    assert "7 done in" in dialgym(*BENCH).stdout
    assert len(load_results(site.directory / "out")) == sum(site.get_array_sizes()) == 7
    assert max_size // 2 <= max(site.get_array_sizes()) <= max_size


@pytest.mark.parametrize(("flags", "expected_queued"), [([], 6), (["--jobs", 4], 4)])
def test_small_arrays_are_queued_together_up_to_jobs(dialgym, site, flags, expected_queued):
    site.configure(run_count=6, max_array_size=1, polls=8)
    dialgym(*BENCH, *flags)
    assert site.read_state()["max_queued"] == expected_queued


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"queue": make_other_jobs(1, polls=-1, id=55)}, "even one job under Slurm's submit limit"),
        ({"queue": make_other_jobs(1, polls=-1), "limit_reason": "QOSMaxWallDurationPerJobLimit"}, "QOSMaxWall"),
    ],
)
def test_permanent_rejection_is_an_error(dialgym, site, settings, message):
    site.configure(submit_limit=0, **settings)
    error = dialgym.error(*BENCH, status=1, SLURM_JOB_ID=55)
    assert message in error and "3 runs remaining" in error
    assert not list(site.directory.rglob("failure.txt")) and not list(site.directory.glob("out/.*"))


@pytest.mark.parametrize(
    ("message", "expected_cause"),
    [
        ("slurmstepd: error: *** JOB 100 ON n1 CANCELLED AT 2027-01-08T01:00:00 DUE TO TIME LIMIT ***\n", "TIME LIMIT"),
        ("slurmstepd: error: Detected 1 oom-kill event(s) in StepId=100.batch.\n", "oom-kill"),
        (
            "slurmstepd: error: StepId=100.batch exceeded memory limit (2097152 > 1048576), being killed\n"
            "slurmstepd: error: Exceeded job memory limit\n"
            "slurmstepd: error: *** JOB 100 ON n1 CANCELLED AT 2027-01-08T01:00:00 ***\n",
            "exceeded memory limit (2097152 > 1048576)",
        ),
    ],
)
def test_slurm_messages_reach_log_and_failure_cause(dialgym, site, message, expected_cause):
    site.configure(kill_message=message)
    assert dialgym.error(*BENCH, status=1, SBATCH_ERROR="/dev/null").count(expected_cause) == 3
    assert (site.directory / FIRST_RUN / "log.txt").read_text() == message
    assert expected_cause in (site.directory / FIRST_RUN / "failure.txt").read_text()


def test_next_bench_waits_for_jobs_on_another_cluster(dialgym, site):
    site.configure(polls=6)
    with subprocess.Popen([dialgym.path, *BENCH, "--sbatch=--clusters=west"], cwd=site.directory) as bench:
        wait_until(site.get_array_sizes)
        bench.kill()
    completed = dialgym("bench", "suite.toml", "--out", "out")
    assert "Waiting for 3 Slurm jobs" in completed.stderr and "scancel --clusters=west --name=" in completed.stderr
    assert "3 done before" in completed.stdout


def test_over_a_thousand_runs_use_several_arrays(dialgym, site):
    site.configure(run_count=1003, run_only=[0, 2, 999])
    error = dialgym.error(*BENCH, status=1)
    assert site.get_array_sizes() == [1000, 3]
    seeds = sorted(result["seed"] for result in load_results(site.directory / "out").values())
    assert seeds == [0, 2, 999, 1000, 1002]
    assert error.count("failed: ") == 998 and "seed-1001: Slurm's job 101_1 " in error


def test_missing_slurm_is_an_error(dialgym, tmp_path):
    write_suite(tmp_path)
    assert "squeue is not on PATH" in dialgym.error(*BENCH, PATH=tmp_path)


def test_directory_copied_from_a_cluster_names_the_file_to_delete(dialgym, tmp_path):
    (tmp_path / ".slurm-jobs.sh").touch()
    assert ".slurm-jobs.sh" in dialgym.error("bench", write_suite(tmp_path), "--out", ".", PATH=tmp_path)


@pytest.mark.parametrize(
    ("flags", "variable", "expected"), [([], None, "60"), ([], "5:00", "5:00"), (["--time", "7"], "5:00", "7")]
)
def test_time_limit_is_the_flag_then_the_variable_then_the_default(
    dialgym, site, monkeypatch, flags, variable, expected
):
    monkeypatch.delenv("SBATCH_TIMELIMIT", raising=False)
    site.configure(run_count=1, polls=1)
    dialgym(*BENCH, *flags, **({"SBATCH_TIMELIMIT": variable} if variable else {}))
    assert site.read_state()["time_limit"] == expected


def test_jobs_run_a_python_plugin(dialgym, site, tmp_path):
    pytest.importorskip("dialgym._native")
    site.configure(polls=1)
    (tmp_path / "first.py").write_text(
        "import dialgym\nclass First(dialgym.Policy):\n    def act(self, batch): return batch.masks.argmax(axis=1)\n"
    )
    write_suite(tmp_path, policies=["first.py"], seeds=[1])
    dialgym(*BENCH)
    assert list(load_results(tmp_path / "out")) == ["demo/env1/identity/First/seed-1"]


def test_tune_submits_the_test_runs_after_the_tuning_runs(dialgym, tmp_path, site):
    site.configure()
    write_suite(tmp_path, "[grid]\npolicy.ridge = [1000, 0.5]", policies=["lspi"], validation=20)
    dialgym("tune", *BENCH[1:])
    assert site.get_array_sizes() == [6, 2]
    dialgym("tune", "suite.toml", "--out", "local")
    assert load_results(tmp_path / "out") == load_results(tmp_path / "local")
    assert (tmp_path / "out/tuning.csv").read_text() == (tmp_path / "local/tuning.csv").read_text()
