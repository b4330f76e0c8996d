"""The lock on an output directory."""

import fcntl
import os
import stat
import subprocess

import pytest
from suites import write_suite
from waiting import wait_until

RUN = ["run", "--task", "demo/env1", "--policy", "gp-sarsa", "--test", "5", "--out", "out"]
LOCK_NAME = ".dialgym.lock"
# Makes root obey file permissions.
UNPRIVILEGED = ["setpriv", "--inh-caps=-all", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []


def test_lock_is_a_writable_regular_file_with_the_directory_permissions(dialgym, tmp_path):
    output_directory = tmp_path / "out"
    output_directory.mkdir()
    output_directory.chmod(0o770)
    if os.geteuid() == 0:
        os.chown(output_directory, -1, 4321)
    lock = output_directory / LOCK_NAME
    with subprocess.Popen([dialgym.path, *RUN, "--train", "10000000"], cwd=tmp_path, umask=0o077) as process:
        try:
            wait_until((output_directory / "run.json").exists)
            assert lock.stat().st_mode == stat.S_IFREG | 0o660
            assert lock.stat().st_gid == output_directory.stat().st_gid
            with lock.open() as file, pytest.raises(BlockingIOError):
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
            # NFS needs write access for an exclusive lock. The link's mode shows the descriptor's access mode.
            descriptors = (tmp_path / f"/proc/{process.pid}/fd").iterdir()
            assert any(link.resolve() == lock and link.lstat().st_mode & stat.S_IWUSR for link in descriptors)
        finally:
            process.kill()


@pytest.mark.parametrize("mode", [0o644, 0o444], ids=["writable", "read-only"])
def test_held_lock_excludes_and_stale_lock_is_removed(dialgym, tmp_path, mode):
    lock = tmp_path / "out" / LOCK_NAME
    lock.parent.mkdir()
    lock.touch(mode)
    command = [*UNPRIVILEGED, dialgym.path, *RUN, "--train", "5"]
    with lock.open() as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        rejected = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert rejected.returncode == 2 and "another dialgym process" in rejected.stderr
    assert list(lock.parent.iterdir()) == [lock]
    subprocess.run(command, cwd=tmp_path, check=True)
    assert sorted(path.name for path in lock.parent.iterdir()) == ["checkpoint.bin", "result.json", "run.json"]


def test_finished_run_opens_in_a_read_only_directory(dialgym, tmp_path):
    expected = dialgym(*RUN, "--train", "5").stdout
    (tmp_path / "out").chmod(0o555)
    command = [*UNPRIVILEGED, dialgym.path, *RUN, "--train", "5"]
    assert subprocess.check_output([*command, "--resume"], cwd=tmp_path, text=True) == expected
    assert "already holds a run" in subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stderr


def test_superseded_run_keeps_no_lock_file(dialgym, tmp_path):
    for train in (5, 6):
        dialgym("bench", write_suite(tmp_path, seeds=[1], train=train), "--out", "out")
    assert len(list(tmp_path.rglob("result.json"))) == 2
    assert not list(tmp_path.rglob(LOCK_NAME))
