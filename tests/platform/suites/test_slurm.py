"""`bench --executor slurm` on a real one-node Slurm."""

import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import pytest
from suites import load_results, write_suite
from waiting import wait_until

pytestmark = pytest.mark.heavy


def get_output(*command):
    return subprocess.run(command, capture_output=True, text=True, timeout=120).stdout.strip()


def find_free_ports():
    with socket.create_server(("127.0.0.1", 0)) as one, socket.create_server(("127.0.0.1", 0)) as other:
        return [str(server.getsockname()[1]) for server in (one, other)]


@pytest.fixture
def slurm(monkeypatch):
    if not all(shutil.which(name, path=os.environ["PATH"] + ":/usr/sbin") for name in ("slurmd", "sbatch", "munged")):
        pytest.skip("slurm-wlm and munge are not installed")
    # A short path, because it holds sockets.
    with tempfile.TemporaryDirectory(prefix="slurm-", ignore_cleanup_errors=True) as directory:
        monkeypatch.setenv("SLURM_CONF", f"{directory}/slurm.conf")
        with subprocess.Popen([Path(__file__).with_name("slurm_node.sh"), directory, *find_free_ports()]) as node:

            def is_ready():
                assert node.poll() is None, "Slurm did not start"
                started = Path(directory, "slurmd.pid").exists()
                return started and get_output("sinfo", "--noheader", "--partition=main", "--format=%t") == "idle"

            try:
                wait_until(is_ready)
                yield
                get_output("scancel", "--me")
                wait_until(lambda: not get_output("squeue", "--noheader"))
            finally:
                node.terminate()


def test_results_equal_local_results(dialgym, tmp_path, slurm):
    suite = write_suite(tmp_path, policies=["handcrafted", "gp-sarsa"])
    out = "it's $HOME; 100%j"
    options = ["--executor", "slurm", "--partition", "other", "--time", "7", "--memory", "300M", "--jobs", 2]
    assert "4 done in" in dialgym("bench", suite, "--out", out, *options).stdout
    job = get_output("scontrol", "show", "job")
    assert all(setting in job for setting in ["Partition=other", "TimeLimit=00:07:00", "MinMemoryNode=300M"])
    dialgym("bench", suite, "--out", "local")
    assert load_results(tmp_path / out) == load_results(tmp_path / "local")

    error = dialgym.error("bench", suite, "--out", "no", "--executor", "slurm", "--partition", "absent", status=1)
    assert "invalid partition" in error


def test_arrays_fit_max_array_size_with_quiet_sbatch_and_filtered_squeue(dialgym, tmp_path, slurm):
    suite = write_suite(tmp_path, policies=["random"], seeds=list(range(7)))
    options = ["--executor", "slurm", "--sbatch=--quiet"]
    variables = {"SQUEUE_PARTITION": "other", "SQUEUE_STATES": "failed", "SBATCH_WAIT": "1"}
    assert "7 done in" in dialgym("bench", suite, "--out", "out", *options, **variables).stdout


@pytest.mark.parametrize("out", ["100%j", "back\\slash"])
def test_cancelled_job_fails_alone_and_next_bench_waits_for_orphaned_jobs(dialgym, tmp_path, slurm, out):
    extra = "[variants.endless]\npolicy = 'gp-sarsa'\ntrain = 10_000_000"
    suite = write_suite(tmp_path, extra, policies=["endless", "random"], seeds=[1])
    command = [dialgym.path, "bench", suite, "--out", tmp_path / out, "--executor", "slurm"]
    endless = tmp_path / out / "demo/env1/sorted/endless/seed-1"

    def get_running_job():
        """Returns the lowest id, which is that of the endless run."""
        ids = get_output("squeue", "--noheader", "--array", "--states=running", "--format=%i").split()
        return min(ids, default=None)

    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as bench:
        wait_until((endless / "run.json").exists)
        get_output("scancel", wait_until(get_running_job))
        assert "endless/seed-1: Slurm's job" in bench.communicate(timeout=180)[1]
    assert bench.returncode == 1
    assert all("CANCELLED AT" in (endless / name).read_text() for name in ("log.txt", "failure.txt"))
    assert list(load_results(tmp_path / out)) == ["demo/env1/identity/random/seed-1"]

    with subprocess.Popen(command) as bench:
        job = wait_until(get_running_job)
        bench.kill()
    write_suite(tmp_path, extra.replace("10_000_000", "60"), policies=["endless", "random"], seeds=[1])
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as bench:
        first_line = bench.stderr.readline()
        get_output("scancel", job)
        bench.communicate(timeout=180)
    assert "Waiting for 1 Slurm jobs" in first_line
    assert bench.returncode == 0
    assert len(load_results(tmp_path / out)) == 2
