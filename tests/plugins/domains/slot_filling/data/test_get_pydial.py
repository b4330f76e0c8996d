import shutil

import pytest
from mirror import serve_directory


@pytest.fixture
def local_mirror(data, tmp_path):
    """A copy of the data, and the url of a local server that has it."""
    directory = tmp_path / "local_mirror"
    shutil.copytree(data / "pydial", directory, copy_function=shutil.copyfile)
    directory.chmod(0o755)
    with serve_directory(directory) as url:
        yield directory, url


def test_get_makes_the_benchmark_run(dialgym, local_mirror):
    _, url = local_mirror
    assert "missing" in dialgym("data", "verify", status=2, DIALGYM_DATA="").stdout
    assert "14 files downloaded" in dialgym("data", "get", "pydial", "--from", url).stdout
    assert "0 files downloaded" in dialgym("data", "get", "pydial", "--from", url).stdout
    dialgym("data", "verify", DIALGYM_DATA="")
    dialgym("run", "--task", "sfr/env1", "--policy", "handcrafted", DIALGYM_DATA="")


def test_a_wrong_or_absent_download_is_not_kept(dialgym, local_mirror, tmp_path):
    directory, url = local_mirror
    get_command = ("data", "get", "pydial", "--from", url, "--to", "d")
    (directory / "TV-rules.json").write_text("{}")
    assert "TV-rules.json: its checksum is wrong" in dialgym.error(*get_command, status=1)
    (directory / "TV-rules.json").unlink()
    assert "404" in dialgym.error(*get_command, status=1)
    assert not list(tmp_path.glob("d/pydial/TV-rules*"))


def test_a_file_that_the_user_edited_is_kept(dialgym, local_mirror, tmp_path):
    get_command = ("data", "get", "pydial", "--from", local_mirror[1], "--to", "d")
    dialgym(*get_command)
    (tmp_path / "d/pydial/TV-rules.json").write_text("mine")
    assert "changed" in dialgym("data", "verify", "--in", "d", status=2).stdout
    dialgym(*get_command)
    dialgym("data", "verify", "--in", "d")
    assert (tmp_path / "d/pydial/TV-rules.json.old").read_text() == "mine"
