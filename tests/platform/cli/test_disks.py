"""Every command that writes, on a disk that is full or read-only, and stopped in the middle of each file."""

import itertools
import json
import os
import shutil
import signal
import stat
import subprocess
from pathlib import Path

import pytest
from disks import make_failing_disk_environment
from frames import make_synthetic_corpus
from mirror import serve_directory
from results import strip_timings
from suites import write_suite

HOTELS = Path(__file__).parents[3] / "examples/domain/hotels.csv"
RUN = ["run", "--task", "demo/env1", "--policy", "gp-sarsa", "--train", "50", "--test", "5"]
BENCH = ["bench", "suite.toml", "--out", "runs", "--jobs", "1"]

# The setup commands, and the command whose write fails.
SCENARIOS = {
    "run": ([], [*RUN, "--out", "a", "--resume", "--checkpoint-every", "0", "--transcript", "t.jsonl"]),
    "eval": (
        [[*RUN, "--out", "a", "--transcript", "t.jsonl"]],
        ["eval", "a", "--seed", "2", "--transcript", "t.jsonl"],
    ),
    "bench": ([[*BENCH, "--only", "seed-1"]], BENCH),
    "report": (
        [[*BENCH, "--only", "seed-1"], ["report", "runs", "--out", "."], BENCH],
        ["report", "runs", "--out", "."],
    ),
    "inspect": ([[*RUN, "--out", "a"], ["inspect", "a"]], ["inspect", "a"]),
    "keys": ([["keys", "alice"]], ["keys", "bob"]),
    "new": ([], ["new", "policy", "mine"]),
    "import": ([], ["data", "import", "domain", str(HOTELS), "--to", "."]),
    "frames": ([], ["data", "import", "frames", "corpus", "--to", "."]),
    "data": ([], ["data", "get", "pydial", "--to", "."]),
}
# These write all of their files or none.
ALL_OR_NONE = {"eval", "report", "inspect", "keys", "new", "import", "frames"}


def read_content(path):
    """As far as it is the same each time."""
    if path.suffix == ".json":
        return strip_timings(json.loads(path.read_text()))
    return path.stat().st_size if path.suffix in (".public", ".secret") else path.read_bytes()


class Scenario:
    def __init__(self, dialgym, name, extra):
        self.dialgym, self.name = dialgym, name
        self.start, self.directory = dialgym.directory / "start", dialgym.directory / "work"
        dialgym.directory = self.directory
        self.directory.mkdir()
        write_suite(self.directory, train=25, test=5)
        (self.directory / "corpus").write_text(json.dumps(make_synthetic_corpus()))
        earlier, self.arguments = SCENARIOS[name][0], SCENARIOS[name][1] + extra
        for arguments in earlier:
            dialgym(*arguments)
        shutil.copytree(self.directory, self.start)
        self.before = self.read_files()
        self.after = self.finish()

    def read_files(self):
        """Those that anything reads. A checkpoint holds timings, so `finish` is what shows it to be whole."""
        paths = [path for path in self.directory.rglob("*") if path.is_file()]
        skipped = (".part", ".importing", ".lock", "log.txt", "failure.txt", "checkpoint.bin")
        return {path: read_content(path) for path in paths if not any(part.endswith(skipped) for part in path.parts)}

    def restore_files(self):
        shutil.rmtree(self.directory)
        shutil.copytree(self.start, self.directory)

    def run_command(self, *wrapper, **variables):
        command = [*wrapper, self.dialgym.path, *self.arguments]
        variables = os.environ | variables
        return subprocess.run(command, cwd=self.directory, env=variables, capture_output=True, text=True, timeout=900)

    def finish(self):
        self.dialgym(*self.arguments)
        return self.read_files()

    def assert_no_data_loss(self):
        now = self.read_files()
        assert self.before.keys() <= now.keys()
        assert [path for path in now if now[path] not in (self.before.get(path), self.after.get(path))] == []
        assert self.name not in ALL_OR_NONE or now == self.before

    def assert_failed(self, completed, cause):
        assert completed.returncode in (1, 2) and cause in completed.stderr, completed.stderr
        assert not list(self.directory.rglob("*.part"))
        self.assert_no_data_loss()


@pytest.fixture(params=SCENARIOS)
def scenario(request, dialgym):
    if request.param == "data":
        with serve_directory(request.getfixturevalue("data") / "pydial") as address:
            yield Scenario(dialgym, "data", ["--from", address])
    else:
        yield Scenario(dialgym, request.param, [])


@pytest.mark.parametrize("signal_number", [0, signal.SIGINT, signal.SIGKILL], ids=["full", "SIGINT", "SIGKILL"])
def test_write_failure_in_any_file_loses_nothing_and_a_rerun_completes(scenario, build, signal_number):
    for number in itertools.count(1):
        scenario.restore_files()
        # A shell starts background jobs with SIGINT ignored.
        completed = scenario.run_command(
            "env", "--default-signal=INT", **make_failing_disk_environment(build, number, signal_number)
        )
        if completed.returncode == 0:
            break
        if signal_number:
            assert completed.returncode == -signal_number or "ended by a signal" in completed.stderr, completed.stderr
            scenario.assert_no_data_loss()
        else:
            scenario.assert_failed(completed, "No space left on device")
        assert scenario.finish() == scenario.after
    assert number > 1


def test_a_limit_on_the_size_of_files_is_an_error(scenario):
    scenario.restore_files()
    scenario.assert_failed(scenario.run_command("prlimit", "--fsize=20"), "File too large")


def get_unprivileged_wrapper():
    """A wrapper under which root too must keep to permissions."""
    return ["setpriv", "--inh-caps=-all", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []


def test_a_read_only_directory_is_an_error(scenario):
    scenario.restore_files()
    subprocess.run(["chmod", "-R", "a-w", scenario.directory], check=True)
    completed = scenario.run_command(*get_unprivileged_wrapper())
    subprocess.run(["chmod", "-R", "u+w", scenario.directory], check=True)
    scenario.assert_failed(completed, "Permission denied")
    assert "filesystem error" not in completed.stderr
    assert scenario.read_files() == scenario.before


def test_a_transcript_that_cannot_be_written_is_rejected_before_the_training(dialgym, tmp_path):
    (tmp_path / "locked").mkdir(0o555)
    command = [*get_unprivileged_wrapper(), dialgym.path, *RUN, "--out", "a", "--transcript", "locked/t.jsonl"]
    assert subprocess.run(command, cwd=tmp_path, timeout=900).returncode == 2
    assert not list(tmp_path.glob("a/*"))


def run_redirected(dialgym, redirection, *arguments):
    command = ["sh", "-c", f'exec "$@" {redirection}', "sh", dialgym.path, *arguments]
    return subprocess.run(command, cwd=dialgym.directory, capture_output=True, text=True, timeout=900)


def test_output_that_cannot_be_written_is_a_failure(dialgym, tmp_path):
    write_suite(tmp_path, seeds=list(range(200)))
    for arguments in [
        [*RUN, "--out", "a", "--transcript", "t.jsonl"],
        ["eval", "a", "--json", "--test", "1000"],
        ["replay", "t.jsonl", "--task", "demo/env1"],
        ["bench", "suite.toml", "--dry-run"],
        ["report", "a", "--out", "report"],
        ["verify", "a"],
        ["describe", "demo/env1", "--json"],
        ["--help"],
    ]:
        completed = run_redirected(dialgym, ">/dev/full", *arguments)
        assert completed.returncode == 1 and completed.stderr.endswith("error: cannot write to standard output\n"), (
            arguments
        )


def test_a_log_that_cannot_be_written_changes_nothing(dialgym):
    assert run_redirected(dialgym, "2>/dev/full", "run", "--task", "none").returncode == 2
    dialgym(*RUN, "--out", "a")
    assert run_redirected(dialgym, "2>/dev/full", "report", "a", "--out", "report").returncode == 0


def test_a_transcript_on_standard_output_adds_to_what_is_there(dialgym, tmp_path):
    (tmp_path / "log").write_text("earlier\n")
    assert run_redirected(dialgym, ">>log", *RUN, "--transcript", "/dev/stdout").returncode == 0
    lines = (tmp_path / "log").read_text().splitlines()
    assert lines[0] == "earlier" and json.loads(lines[5])["task"] == "demo/env1" and lines[6].startswith("demo/env1")


def test_a_file_that_is_replaced_stays_private_and_linked(dialgym, tmp_path):
    (tmp_path / "private").touch(0o600)
    (tmp_path / "link").symlink_to("private")
    dialgym(*RUN, "--transcript", "link")
    status = (tmp_path / "private").stat()
    assert (tmp_path / "link").is_symlink() and status.st_size > 0 and stat.S_IMODE(status.st_mode) == 0o600
