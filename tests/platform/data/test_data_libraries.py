"""The host's side of abi/data.h."""

import re


def test_a_library_on_the_plugin_path_adds_data_commands(dialgym, build, monkeypatch):
    assert "echo" not in dialgym("data", "import", "--help").stdout
    monkeypatch.setenv("DIALGYM_PLUGIN_PATH", str(build / "mocks/echo"))
    assert re.search("echo +Print arguments", dialgym("data", "import", "--help").stdout)
    process = dialgym("data", "import", "echo", "--parts", "a,b", "in", "--parts", "c", "--fast", "--to", "out")
    assert process.stdout.replace("\n", " ") == "out directory in --parts a --parts b --parts c --fast true "
    assert "--fast" not in dialgym("data", "import", "echo", "in", "--fast=false").stdout
    assert dialgym("data", "get", "echo", "--from", "url").stdout == "url\n"
    assert "echo not in {multiwoz,pydial,frames}" in dialgym.error("data", "verify", "echo")


def test_a_broken_library_is_reported_and_skipped(dialgym, tmp_path):
    (tmp_path / "data").mkdir()
    (tmp_path / "data/broken.so").write_text("not a library")
    process = dialgym("data", "import", "--help", DIALGYM_PLUGIN_PATH=tmp_path)
    assert "frames" in process.stdout and "broken.so is no dialgym plugin" in process.stderr


def test_only_data_commands_load_the_data_libraries(dialgym):
    def list_libraries(*arguments):
        """Not ICU, which conda-forge's SQLite and Boost.Process load for every command."""
        log = dialgym(*arguments, LD_DEBUG="files").stderr
        return set(re.findall(r"file=\S*?(libcurl|dialgym/data/)", log))

    assert list_libraries("data", "--help") == {"libcurl", "dialgym/data/"}
    for task in "demo/env1", "travel-demo/a":
        assert list_libraries("run", "--task", task, "--policy", "random", "--test", 1) == set()


def test_doctor_lists_data_libraries_and_reports_a_truncated_one(dialgym, build, tmp_path):
    (tmp_path / "data").mkdir()
    (tmp_path / "data/echo.so").write_bytes((build / "mocks/echo/data/echo-data.so").read_bytes()[:5000])
    stdout = dialgym("doctor", status=1, DIALGYM_PLUGIN_PATH=tmp_path).stdout
    assert re.search(r"ok .*slot-filling-data.so: pydial, domain", stdout) and "libcurl.so" in stdout
    assert re.search(r"PROBLEM .*echo.so.*truncated", stdout)
